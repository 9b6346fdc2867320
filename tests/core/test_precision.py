"""Every measure against exact arithmetic: from floats (arrays and tables), and from typed decimals."""

import itertools
import math

import exact_reference as exact
import numpy as np
import pytest
from exact_reference import assert_close, assert_divergence, mp

import xentcli


def ordinary(rng, classes):
    return rng.dirichlet(np.ones(classes))


def nearly_certain(rng, classes):
    p = ordinary(rng, classes) * 10 ** -rng.uniform(1, 25)
    top = rng.integers(classes)
    p[top] = 0
    p[top] = 1 - p.sum()
    return p


def with_zeros(rng, classes):
    p = ordinary(rng, classes)
    p[rng.integers(classes)] = 0
    return p / p.sum()


def with_subnormal(rng, classes):
    p = with_zeros(rng, classes)
    return np.where(p == 0, 10 ** -rng.uniform(295, 323), p)


def rounded(rng, classes):
    return ordinary(rng, classes).round(2)


KINDS = [ordinary, nearly_certain, with_zeros, with_subnormal, rounded]


def nudged(rng, p):
    q = p * (1 + rng.normal(size=len(p)) * 10 ** -rng.uniform(2, 15))
    return q / q.sum()


def float_pairs(kind, count):
    rng = np.random.default_rng(KINDS.index(kind))
    for case in range(count):
        classes = rng.integers(2, 7)
        p = kind(rng, classes)
        yield p, nudged(rng, p) if case % 2 else KINDS[case // 2 % len(KINDS)](rng, classes)


def logit_vectors(count):
    rng = np.random.default_rng(7)
    for case in range(count):
        scores = rng.normal(size=rng.integers(2, 7)) * [1e-9, 1, 20, 300, 1e300][case % 5]
        scores += [0, 1e6, -1e15][case % 3]
        if case % 7 < 2:
            scores[rng.integers(len(scores))] = [-np.inf, np.inf][case % 7]
        yield rng, scores


def texts(values):
    return [repr(float(value)) for value in values]


def typed(values):
    return ",".join(values)


def table(*rows):
    """Twice over, since a single row is reported as a typed one is."""
    columns = [f"{side}{i}" for side, row in zip("tq", rows) for i in range(len(row))]
    return ",".join(columns) + "\n" + (typed(texts(np.concatenate(rows))) + "\n") * 2


COLUMNS = "--true-col 't*' --pred-col 'q*'"


@pytest.mark.parametrize("kind", KINDS)
def test_arrays_of_probabilities(kind):
    for true, pred in float_pairs(kind, 60):
        p, q = exact.shares(true), exact.shares(pred)
        assert_close(xentcli.entropy(true), exact.entropy(p))
        assert_close(xentcli.cross_entropy(true, pred), exact.cross_entropy(p, q))
        assert_divergence(xentcli.kl_divergence(true, pred), exact.kl(p, q))
        assert_close(xentcli.log_loss(int(pred.argmax()), pred), -mp.log(max(q)))
        assert_close(xentcli.log_loss(int(pred.argmin()), pred), -mp.log(min(q)))


@pytest.mark.parametrize("kind", KINDS)
def test_tables_of_probabilities(xent, kind):
    for true, pred in float_pairs(kind, 8):
        p, q = exact.shares(true), exact.shares(pred)
        assert_close(xent.value(f"xent {COLUMNS}", table(true, pred)), exact.cross_entropy(p, q))
        assert_divergence(xent.value(f"kl {COLUMNS}", table(true, pred)), exact.kl(p, q))


def assert_divergences(report, p, q):
    assert_close(report["value"], exact.kl(p, q))
    assert_close(report["reverse"], exact.kl(q, p))
    assert_close(report["jensen_shannon"], exact.jensen_shannon(p, q))


@pytest.mark.parametrize("kind", KINDS)
def test_typed_probabilities(xent, kind):
    for true, pred in (map(texts, pair) for pair in float_pairs(kind, 12)):
        p, q, sides = exact.shares(true), exact.shares(pred), f"--true {typed(true)} --pred {typed(pred)}"
        report = xent.json(f"xent {sides}")
        assert_close(report["value"], exact.cross_entropy(p, q))
        assert_close(report["entropy"], exact.entropy(p))
        assert_divergences(xent.json(f"kl {sides}"), p, q)


@pytest.mark.parametrize(
    ("true", "pred"),
    [
        ("0.5,0.5", f"0.5{'0' * 40}1,0.4{'9' * 41}"),
        ("1/3,2/3", f"0.{'3' * 100},0.{'6' * 99}7"),
        ("0.5,0.5", "1,1e-400"),
        ("1,1e-400", "1,0"),
        ("0.999999999999,1e-12", "0.999999999998,2e-12"),
        ("1,1e-250", "1,1.000001e-250"),
    ],
)
def test_typed_numbers_that_floats_cannot_hold(xent, true, pred):
    p, q = exact.shares(true.split(",")), exact.shares(pred.split(","))
    assert_divergences(xent.json(f"kl --true {true} --pred {pred}"), p, q)
    assert_close(xent.value(f"xent --true {true} --pred {pred}"), exact.cross_entropy(p, q))


def test_arrays_of_logits():
    for rng, scores in logit_vectors(105):
        q, true = exact.softmax(scores), with_zeros(rng, len(scores))
        for got, expected in zip(xentcli.softmax(scores), q):
            assert_close(got, expected)
        for label, share in enumerate(q):
            assert_close(xentcli.log_loss(label, scores, logits=True), -mp.log(share))
        assert_close(xentcli.entropy(scores, logits=True), exact.entropy(q))
        assert_close(xentcli.cross_entropy(true, scores, logits=True), exact.cross_entropy(exact.shares(true), q))
        for near in (true, nudged(rng, np.array(q, float))):
            assert_divergence(xentcli.kl_divergence(near, scores, logits=True), exact.kl(exact.shares(near), q))


def test_typed_logits(xent):
    for case, (rng, scores) in enumerate(logit_vectors(35)):
        q = exact.softmax(texts(scores))
        nearly_q = [mp.nstr(share, 30) if share > 1e-300 else "0" for share in q]
        true = nearly_q if case % 2 else texts(ordinary(rng, len(q)))
        p, sides = exact.shares(true), f"--true {typed(true)} --pred {typed(texts(scores))} --logits"
        assert_close(xent.value(f"xent {sides}"), exact.cross_entropy(p, q))
        assert_divergences(xent.json(f"kl {sides}"), p, q)


def test_temperature(xent):
    for case, (_, scores) in enumerate(logit_vectors(21)):
        temperature = [0.003, 0.7, 1e299, 40.0][case % 4]
        for got, expected in zip(xentcli.softmax(scores, temperature=temperature), exact.softmax(scores, temperature)):
            assert_close(got, expected)
        values = xent.values(f"softmax {typed(texts(scores))} --temperature {temperature}")
        for got, expected in zip(values, exact.softmax(texts(scores), repr(temperature)), strict=True):
            assert_close(got, expected)


@pytest.mark.parametrize("command", ["xent", "kl"])
def test_a_probability_below_floats_counts_against_a_huge_logit(xent, command):
    assert_close(xent.value(f"{command} --true 1,1e-400 --pred 0,-1e300 --logits"), mp.mpf("1e-100"))


def test_integer_logits_do_not_wrap_round(xent):
    np.save("scores.npy", np.array([[100, -100, 1]] * 2, np.int8))
    for got, expected in zip(xent.values("softmax scores.npy"), exact.softmax([100, -100, 1]) * 2, strict=True):
        assert_close(got, expected)


def test_logprobs(xent):
    for _, pred in float_pairs(nearly_certain, 6):
        with np.errstate(divide="ignore"):
            logs = np.log(pred)
        true = np.eye(len(pred))[pred.argmax()]
        got = xent.value(f"xent {COLUMNS} --logprobs", table(true, logs))
        assert_close(got, -mp.log(max(exact.softmax(logs))))
        assert_close(
            xent.value(f"entropy --logprobs [{typed(texts(logs))}]"), exact.entropy(exact.softmax(texts(logs)))
        )


YES = [0.0, 5e-324, 1e-300, 1e-20, 1e-9, 0.3, 0.3 + 1e-9, 0.5, 1 - 1e-9, 1 - 2**-53, 1.0]


def test_one_probability_of_yes():
    for true in YES:
        p = exact.yes_no(true)
        assert_close(xentcli.entropy(true), exact.entropy(p))
        for pred in YES:
            assert_close(xentcli.cross_entropy(true, pred), exact.cross_entropy(p, exact.yes_no(pred)))
            assert_divergence(xentcli.kl_divergence(true, pred), exact.kl(p, exact.yes_no(pred)))
        for score in [-math.inf, -1e300, -800, -45, -1e-9, 0, 3, 45, 1e300, math.inf]:
            got = xentcli.cross_entropy(true, score, logits=True)
            assert_close(got, exact.cross_entropy(p, exact.softmax([0, score])))


@pytest.mark.parametrize("log", ["0", "-1e-400", "-1e-70", "-1e-20", "-0.693147180559945309", "-40", "-900", "-inf"])
def test_one_log_of_yes(xent, log):
    for true in ("0", "0.5", "1"):
        p, q = exact.yes_no(true), exact.yes_no(mp.exp(exact.number(log)))
        assert_close(xent.value(f"kl --true {true} --pred {log} --logprobs"), exact.kl(p, q))
    rows = f"y,logp\n0,{log}\n0.5,{log}\n"
    q = exact.yes_no(mp.exp(float(log)))
    assert_close(xent.value("xent --logprobs --binary", rows), exact.cross_entropy(exact.yes_no(0.25), q))


@pytest.mark.parametrize("limit", [1e-200, 1e-15, 1e-7, 0.01, 0.4])
def test_clip(xent, limit):
    for case, (true, pred) in enumerate([*float_pairs(nearly_certain, 20), *float_pairs(with_zeros, 10)]):
        p, q = exact.shares(true), exact.clipped(exact.shares(pred), limit)
        assert_close(xentcli.cross_entropy(true, pred, clip=limit), exact.cross_entropy(p, q))
        assert_divergence(xentcli.kl_divergence(true, pred, clip=limit), max(exact.kl(p, q), 0))
        if case % 5 == 0:
            p, q = exact.shares(texts(true)), exact.clipped(exact.shares(texts(pred)), repr(limit))
            got = xent.value(f"kl --true {typed(texts(true))} --pred {typed(texts(pred))} --clip {limit}")
            assert_close(got, max(exact.kl(p, q), 0))


def test_a_truth_nearly_at_the_clip(xent):
    true = "1.000000001e-7"
    expected = exact.kl(exact.yes_no(true), exact.yes_no("1e-7"))
    assert_close(xent.value(f"kl --true {true} --pred 0 --clip 1e-7"), expected)
    assert_divergence(xentcli.kl_divergence(1e-9, 0, clip=1e-7), exact.kl(exact.yes_no(1e-9), exact.yes_no(1e-7)))


@pytest.mark.parametrize("amount", ["1e-20", "0.1", "1"])
def test_smoothing(xent, amount):
    for true, pred in float_pairs(nearly_certain, 4):
        p, q = exact.smoothed(exact.shares(true), amount), exact.shares(pred)
        assert_close(xent.value(f"xent {COLUMNS} --smooth {amount}", table(true, pred)), exact.cross_entropy(p, q))
        p, q = exact.smoothed(exact.shares(texts(true)), amount), exact.shares(texts(pred))
        got = xent.value(f"kl --true {typed(texts(true))} --pred {typed(texts(pred))} --smooth {amount}")
        assert_close(got, exact.kl(p, q))


@pytest.mark.parametrize("counts", [[1e308, 1e308, 1e-290], [5e-324, 1e-323, 0], [1e300, 1e-300, 1], [2**62, 2**62, 1]])
def test_counts_at_the_ends_of_the_float_range(counts):
    p = exact.shares(counts)
    assert_close(xentcli.entropy(counts, normalize=True), exact.entropy(p))
    for got, share in zip(xentcli.self_information(counts, normalize=True), p):
        assert_close(got, -mp.log(share))


@pytest.mark.parametrize("order", ["C", "F"])
def test_many_classes(order):
    values, times = np.array([0.1, 0.7, 1.3]), 200_000
    many = np.asarray([np.repeat(values, times), np.repeat(values[::-1], times)], order=order)
    p, q = exact.shares(values), exact.shares(values[::-1])
    assert_close(xentcli.entropy(many, normalize=True)[0], exact.entropy(p) + mp.log(times))
    assert_close(xentcli.kl_divergence(many[0], many, normalize=True)[1], exact.kl(p, q))
    assert_close(xentcli.entropy(many, logits=True)[1], exact.entropy(exact.softmax(values)) + mp.log(times))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_narrow_floats(kind, order):
    rng, times = np.random.default_rng(3), 12_000
    for lead, level in itertools.product((0, 5, 15.7, 17.3, 40, 120, 6e4), (-100, -10, 0, 29)):
        few = (rng.normal(size=4) * 0.1 + [lead, 0, 0, 0] + level).astype(kind)
        scores = np.asarray([np.repeat(few, [1, times, times, times])] * 3, order=order)
        top, *others = map(exact.number, few)
        log_total = mp.log1p(times * mp.fsum(mp.exp(score - top) for score in others))
        assert_close(xentcli.log_loss([0] * 3, scores, logits=True), log_total, 1e-6)
        assert_close(xentcli.log_loss([1] * 3, scores, logits=True), log_total + top - others[0], 1e-6)
        assert_close(xentcli.entropy(few, logits=True), exact.entropy(exact.softmax(few)))
    pred = nearly_certain(rng, 4).astype(kind)
    assert_close(xentcli.log_loss(int(pred.argmax()), pred), -mp.log(max(exact.shares(pred))))


@pytest.mark.parametrize("kind", [ordinary, nearly_certain])
def test_squared_error(xent, kind):
    for pred, _ in float_pairs(kind, 6):
        true = np.eye(len(pred))[pred.argmax()]
        expected = exact.brier(exact.shares(true), exact.shares(pred))
        assert_close(xent.json(f"xent {COLUMNS}", table(true, pred))["brier"], expected)
        scores = np.log(pred)
        expected = exact.brier(exact.shares(true), exact.softmax(scores))
        assert_close(xent.json(f"xent {COLUMNS} --logits", table(true, scores))["brier"], expected)


def test_squared_error_of_nearly_equal_sides(xent):
    report = xent.json("xent --binary", "y,p\n0.6,0.600000001\n0.6,0.600000001\n")
    assert_close(report["brier"], (exact.number(0.600000001) - 0.6) ** 2)
    report = xent.json("xent --true [[.6,.4],[.6,.4]] --pred [[.600000001,.399999999],[.600000001,.399999999]]")
    assert_close(report["brier"], mp.mpf("2e-18"))


WEIGHTS = [[1, 2, 0.5, 0], [1e300, 3e299, 1e-300, 0], [5e-324, 1e-323, 5e-324, 0], [1e-300, 1e-300, 1e300, 0]]


@pytest.mark.parametrize("weights", WEIGHTS)
def test_weights_of_any_size(xent, weights):
    pred = [0.9, 1e-200, 1.0, 0.0]
    expected = exact.mean([-mp.log(each) for each in pred], weights)
    assert_close(xentcli.log_loss([1] * 4, pred, weights=weights), expected)
    rows = "y,p,w\n" + "".join(f"1,{each},{weight}\n" for each, weight in zip(pred, weights))
    report = xent.json("xent --weight-col w", rows)
    assert_close(report["value"], expected)
    assert_close(report["brier"], exact.mean([(1 - exact.number(each)) ** 2 for each in pred], weights))
    assert_close(report["accuracy"], exact.mean([1, 0, 1, 0], weights))
    total = expected * mp.fsum(map(exact.number, weights))
    assert_close(xent.value("xent --weight-col w --sum", rows), total)


def test_weights_whose_sum_is_beyond_floats(xent):
    rows = "y,p,w\n1,0.5,1e308\n0,0.5,1e308\n"
    assert_close(xent.value("xent --weight-col w", rows), mp.log(2))
    assert "Divide them all" in xent.refusal("xent --weight-col w", rows)
    assert "Divide them all" in xent.refusal("gain --target y --weight-col w", rows)
    assert xentcli.log_loss([1, 1, 1], [0, 0, 0.5], weights=[1e308] * 3) == math.inf


@pytest.mark.parametrize("kind", KINDS)
def test_cross_entropy_is_entropy_plus_a_divergence(kind):
    for true, pred in float_pairs(kind, 100):
        divergence = xentcli.kl_divergence(true, pred)
        assert divergence >= 0
        assert xentcli.kl_divergence(true, true) == 0
        expected = pytest.approx(xentcli.entropy(true) + divergence, rel=1e-12, abs=1e-18)
        assert xentcli.cross_entropy(true, pred) == expected


def test_information_of_independent_events_adds():
    for p, q in float_pairs(ordinary, 40):
        assert xentcli.entropy(np.outer(p, q).ravel()) == pytest.approx(xentcli.entropy(p) + xentcli.entropy(q), 1e-12)
        apart = xentcli.self_information(p) + xentcli.self_information(q)
        np.testing.assert_allclose(xentcli.self_information(p * q), apart, rtol=1e-12)


def test_softmax_ignores_a_shift(xent):
    scores = np.random.default_rng(5).integers(-200, 200, (50, 6)) / 8
    for shift in (-1e9, 3, 2**40):
        assert (xentcli.softmax(scores + shift) == xentcli.softmax(scores)).all()
    far = [f"{10**30}.1", f"{10**30}.2", f"{10**30 - 3}"]
    assert xent.values(f"softmax {typed(far)}") == xent.values("softmax 0.1,0.2,-3")
