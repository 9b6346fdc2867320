"""Every figure of `xent` and `kl` on a table of predictions, against scikit-learn and scipy."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pytest
from report_reading import (
    BIT,
    as_csv,
    assert_spread,
    by_group,
    cells,
    close,
    comes_to,
    evaluate,
    field,
    highest,
    in_each_unit,
    line,
    mean_interval,
    names,
    panels,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import special, stats
from scipy.spatial.distance import jensenshannon
from sklearn import metrics
from sklearn.calibration import calibration_curve

PETS = ("cat", "dog", "bird")  # not in sorted order, so that matching by position would show


@dataclass
class Case:
    """A table, the options that read it, and the distributions that it stands for."""

    stdin: str
    options: str
    classes: np.ndarray
    p: np.ndarray
    q: np.ndarray
    weights: np.ndarray | None
    groups: np.ndarray

    def __post_init__(self):
        self.true, self.picked = self.p.argmax(axis=1), self.q.argmax(axis=1)
        self.entropy, self.kl = stats.entropy(self.p, axis=1), stats.entropy(self.p, self.q, axis=1)
        self.values = {"xent": self.entropy + self.kl, "kl": self.kl}
        self.w = np.ones(len(self.p)) if self.weights is None else self.weights

    def mean(self, values):
        return np.average(values, axis=0, weights=self.w)


def make(*, soft=False, weighted=False, classes=PETS, rows=48, groups=3, skill=1.5):
    """Classes of unequal frequency, and a model that knows something but is often wrong."""
    rng, count = np.random.default_rng(8), len(classes)
    labels = rng.choice(count, rows, p=special.softmax(np.linspace(1, 0, count)))
    one_hot = np.eye(count)[labels]
    p = special.softmax(2 * one_hot + rng.normal(size=(rows, count)), axis=1) if soft else one_hot
    q = special.softmax(skill * one_hot + rng.normal(0, 1.2, (rows, count)), axis=1)
    weights, areas = rng.integers(1, 9, rows) / 2, rng.choice([f"g{i}" for i in range(groups)], rows)
    if count == 2:
        columns, options = {"y": p[:, 1], "q": q[:, 1]}, "--true-col y --pred-col q"
    else:
        truth = {f"t_{name}": each for name, each in zip(classes, p.T)} if soft else {"y": np.array(classes)[labels]}
        columns, options = truth | dict(zip(classes, q.T)), f"--true-col {typed(truth)} --pred-col {typed(classes)}"
    options += " --weight-col w" * weighted
    stdin = as_csv(**columns, w=weights, area=areas)
    return Case(stdin, options, np.array(classes), p, q, weights if weighted else None, areas)


def changed(case, options, **changes):
    return replace(case, options=f"{case.options} {options}", **changes)


HARD, SOFT = make(), make(soft=True)
CASES = {
    "hard": HARD,
    "soft": SOFT,
    "weighted hard": make(weighted=True),
    "weighted soft": make(soft=True, weighted=True),
    "binary": make(classes=("0", "1")),
    "weighted soft binary": make(classes=("0", "1"), soft=True, weighted=True),
    "worse than the baseline": make(skill=0),
    "class weights": changed(HARD, "--class-weights cat=1,dog=3,bird=2", weights=np.array([1.0, 3, 2])[HARD.true]),
    "smoothed": changed(HARD, "--smooth 0.15", p=0.85 * HARD.p + 0.05),
}
on_each_table = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
on_plain_and_weighted = pytest.mark.parametrize("case", [HARD, CASES["weighted soft"]], ids=["hard", "weighted soft"])
for_each_measure = pytest.mark.parametrize("command", ["xent", "kl"])
NOUN, KEY = {"xent": "loss", "kl": "KL"}, {"xent": "cross_entropy", "kl": "kl_divergence"}


def summary(case, command):
    """The figures under the answer, in nats."""
    frequencies = np.broadcast_to(case.mean(case.p), case.p.shape)
    baseline = case.mean(stats.entropy(case.p, frequencies, axis=1) + (case.entropy if command == "xent" else 0))
    # One yes/no probability has one squared error, not one for each of its two classes.
    squared = metrics.mean_squared_error(case.p, case.q, sample_weight=case.w, multioutput="raw_values")
    return {
        "value": case.mean(case.values[command]),
        "baseline": baseline,
        "perplexity": math.exp(case.mean(case.values["xent"])),
        "accuracy": metrics.accuracy_score(case.true, case.picked, sample_weight=case.w),
        "brier": squared[1] if len(squared) == 2 else squared.sum(),
    }


def by_class(case, command):
    precision, recall, f1, weight = metrics.precision_recall_fscore_support(
        case.true, case.picked, sample_weight=case.w, zero_division=np.nan
    )
    loss = np.bincount(case.true, case.values[command] * case.w) / weight
    return {"weight": weight, "value": loss, "precision": precision, "recall": recall, "f1": f1}


# Bits show a missed conversion as well as a wrong value, so the tests of every table use them.


@on_each_table
@for_each_measure
def test_the_summary(xent, case, command):
    report, expected = read(xent, f"{command} {case.options} --bits", case.stdin), summary(case, command)
    facts, mean, baseline = report.facts, expected["value"], expected["baseline"]
    assert report.answer == shows(mean * case.w.sum() / BIT, case.w.sum(), mean / BIT, mean)
    assert report.answer == comes_to(mean, BIT)
    assert facts["interval"] == shows(*mean_interval(case.values[command], case.weights) / BIT)
    if case.weights is not None:
        assert facts["interval"] == shows(round(case.w.sum() ** 2 / (case.w**2).sum()))
    assert facts["Baseline"] == shows(baseline / BIT, abs(1 - mean / baseline))
    assert ("worse" in facts["Baseline"]) == (mean > baseline)
    assert facts["Perplexity"] == shows(expected["perplexity"])
    assert facts["Accuracy"] == shows(expected["accuracy"])
    assert facts["Squared error"] == shows(expected["brier"])
    if command == "xent":
        assert report.saying("geometric") == shows(math.exp(-mean))


@on_each_table
@for_each_measure
def test_json(xent, case, command):
    document = xent.json(f"{command} {case.options} --bits", case.stdin)
    assert document["rows"] == len(case.p)
    assert xent.value(f"{command} {case.options} --bits", case.stdin) == close(case.mean(case.values[command]) / BIT)
    for key, value in summary(case, command).items():
        assert document[key] == close(value / BIT if key in ("value", "baseline") else value), key
    assert document["interval"] == pytest.approx(mean_interval(case.values[command], case.weights) / BIT, abs=1e-5)
    assert field(document["classes"], "name") == list(case.classes)
    for key, values in by_class(case, command).items():
        assert field(document["classes"], key) == close(values / BIT if key == "value" else values), key


def test_the_plain_figures_are_those_of_scikit_learn(xent):
    report = read(xent, f"xent {HARD.options}", HARD.stdin)
    assert report.answer == comes_to(metrics.log_loss(HARD.true, HARD.q))
    assert report.facts["Squared error"] == shows(metrics.brier_score_loss(HARD.true, HARD.q))
    assert report.facts["Baseline"] == shows(metrics.d2_log_loss_score(HARD.true, HARD.q))


@in_each_unit
@pytest.mark.parametrize("name", ["soft", "weighted soft", "weighted soft binary", "smoothed"])
def test_a_soft_truth_splits_the_loss_into_entropy_and_kl(xent, option, unit, name):
    case = CASES[name]
    entropy, kl = case.mean(case.entropy) / unit, case.mean(case.kl) / unit
    reverse = case.mean(stats.entropy(case.q, case.p, axis=1)) / unit
    symmetric = case.mean(jensenshannon(case.p, case.q, axis=1) ** 2) / unit
    split = read(xent, f"xent {case.options} {option}", case.stdin).facts["Split"]
    assert split == shows(entropy, kl)
    assert split == comes_to((entropy + kl) * unit, unit)
    facts = read(xent, f"kl {case.options} {option}", case.stdin).facts
    assert facts["Cross-entropy"] == shows(entropy + kl, entropy, kl)
    assert facts["Cross-entropy"] == comes_to((entropy + kl) * unit, unit)
    assert (facts["Q‖P"], facts["Jensen"]) == (shows(reverse), shows(symmetric))
    document = xent.json(f"kl {case.options} {option}", case.stdin)
    assert [document["reverse"], document["jensen_shannon"]] == close([reverse, symmetric])


@on_plain_and_weighted
def test_the_sum_in_place_of_the_mean(xent, case):
    command, losses = f"xent {case.options} --sum --by area --bits", case.values["xent"]
    report, (*_, sums) = read(xent, command, case.stdin), by_group(case.groups, losses, case.weights, summed=True)
    assert report.answer == shows(len(losses), losses @ case.w / BIT)
    assert report.answer == comes_to(losses @ case.w)
    assert report.facts["Mean"] == shows(losses @ case.w / BIT, case.w.sum(), case.mean(losses) / BIT)
    assert report.table("group")["loss"] == cells(sums / BIT)
    document = xent.json(command, case.stdin)
    assert document["value"] == close(losses @ case.w / BIT)
    assert field(document["groups"], "value") == close(sums / BIT)


@on_each_table
@for_each_measure
def test_the_classes_and_their_confusion(xent, case, command):
    report, expected = read(xent, f"{command} {case.options} --bits", case.stdin), by_class(case, command)
    table = report.table("precision")
    assert table.names == list(case.classes)
    assert table["rows" if case.weights is None else "weight"] == cells(expected["weight"])
    assert table[NOUN[command]] == cells(expected["value"] / BIT)
    for key in ("precision", "recall", "f1"):
        assert table[key] == cells(expected[key]), key
    confusion, matrix = report.table("picked"), metrics.confusion_matrix(case.true, case.picked, sample_weight=case.w)
    assert not np.array_equal(matrix, matrix.T)  # or a transposed matrix would pass
    assert confusion.names == list(case.classes)
    beside = "picked " if confusion is table else ""  # with few classes, one table holds both
    assert [confusion[beside + name] for name in case.classes] == [cells(column) for column in matrix.T]


@pytest.mark.parametrize("weighted", [False, True])
def test_many_classes_are_cut_to_those_that_add_most(xent, weighted):
    case = make(classes=[f"k{letter}" for letter in "abcdefghijklmnopqrstuv"], rows=300, weighted=weighted, skill=2.5)
    expected, size = by_class(case, "xent"), "weight" if weighted else "rows"
    weight, loss = expected["weight"], expected["value"] / BIT
    table = read(xent, f"xent {case.options} --bits", case.stdin).table("precision")
    top = highest(weight * loss, len(table.names))
    assert (table.names, table[size], table["loss"]) == (list(case.classes[top]), cells(weight[top]), cells(loss[top]))
    assert table.left_out == 22 - len(top)
    assert table.rest[size] == shows(np.delete(weight, top).sum())
    assert table.rest["loss"] == shows(np.average(np.delete(loss, top), weights=np.delete(weight, top)))
    table = read(xent, f"xent {case.options} --all", case.stdin).table("precision")
    for key in ("precision", "recall", "f1"):
        assert table[key] == cells(expected[key]), key


def test_a_class_that_is_never_true_or_never_picked_has_no_ratio(xent):
    true, picked = np.repeat([0, 0, 1], [14, 6, 4]), np.repeat([0, 2, 0], [14, 6, 4])
    stdin = as_csv(y=np.array(PETS)[true], **dict(zip(PETS, (0.2 + 0.4 * np.eye(3)[picked]).T)))
    table = read(xent, f"xent {HARD.options}", stdin).table("precision")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(true, picked, zero_division=np.nan)
    assert (table["precision"], table["recall"], table["F1"]) == (cells(precision), cells(recall), cells(f1))


def test_a_tied_truth_counts_in_the_loss_but_not_by_class(xent):
    case = make(classes=("0", "1"))
    y, q = np.where(np.arange(48) % 10 == 3, 0.5, case.p[:, 1]), case.q[:, 1]
    losses, clear = -y * np.log(q) - (1 - y) * np.log(1 - q), y != 0.5
    report = read(xent, f"xent {case.options} --weight-col w --all", as_csv(y=y, q=q, w=(w := np.arange(48) % 3 + 1)))
    assert report.answer == comes_to(np.average(losses, weights=w))
    assert report.facts["Accuracy"] == shows(metrics.accuracy_score(y[clear], q[clear] > 0.5, sample_weight=w[clear]))
    assert report.table("precision")["loss"] == cells([np.average(losses[y == k], weights=w[y == k]) for k in (0, 1)])
    assert report.saying("a tie") == shows(5)
    assert ["tie" in cell for cell in report.table("working")["true"]] == list(~clear)


def assert_rows(table, case, command, rows):
    values, true = case.values[command][rows] / BIT, case.true[rows]
    assert table["line"] == cells(rows + 2)  # the header is line 1
    assert (table["true"], table["picked"]) == (list(case.classes[true]), list(case.classes[case.picked[rows]]))
    assert table[NOUN[command]] == cells(values)
    assert table.total[NOUN[command]] == shows(case.values[command] @ case.w / BIT)
    if case.weights is not None:
        assert table["weight"] == cells(case.weights[rows])
    if not case.entropy.any():
        assert table["working"] == cells(case.q[rows, true])
        # The log of a probability that is rounded to four decimals is only roughly the loss.
        assert [evaluate(working) for working in table["working"]] == pytest.approx(values, abs=0.02)
    elif command == "kl":
        assert table["working"] == cells(case.values["xent"][rows] / BIT, case.entropy[rows] / BIT)
        assert table["working"] == [comes_to(each, BIT) for each in case.kl[rows]]
    elif len(case.classes) == 2:
        assert table["working"] == cells(-case.p[rows, 0], case.q[rows, 0], case.p[rows, 1], case.q[rows, 1])
    else:  # only the term of the likeliest class has room
        assert table["working"] == cells(-case.p[rows, true], case.q[rows, true])


@on_each_table
@for_each_measure
def test_the_worst_rows(xent, case, command):
    table, values = read(xent, f"{command} {case.options} --bits", case.stdin).table("working"), case.values[command]
    worst = highest(values, len(table.names))
    assert_rows(table, case, command, worst)
    if case.weights is None:
        assert table.left_out == len(values) - len(worst)
        assert table.rest[NOUN[command]] == shows(np.delete(values, worst).sum() / BIT)


@for_each_measure
@pytest.mark.parametrize("soft", [False, True], ids=["hard", "soft"])
@pytest.mark.parametrize(("rows", "option"), [(12, ""), (48, "--all"), (120, "--all")])  # each is written another way
def test_every_row_in_its_order(xent, command, soft, rows, option):
    case = make(soft=soft, rows=rows, weighted=rows == 48)
    table = read(xent, f"{command} {case.options} --bits {option}", case.stdin).table("working")
    assert_rows(table, case, command, np.arange(rows))


@pytest.mark.parametrize("binary", [False, True], ids=["softmax", "sigmoid"])
def test_rows_show_the_logit_behind_their_loss(xent, binary):
    case = CASES["binary" if binary else "hard"]
    z = special.logit(case.q[:, 1]) if binary else np.log(case.q) + 3
    stdin = as_csv(y=case.classes[case.true], **({"q": z} if binary else dict(zip(PETS, z.T))))
    table = read(xent, f"xent {case.options} --logits --bits", stdin).table("working")
    worst = highest(case.kl, len(table.names))
    assert_rows(table, case, "xent", worst)
    assert table["logit"] == cells(z[worst] if binary else z[worst, case.true[worst]])


def test_a_typed_batch(xent):
    report = read(xent, "xent --label 2,0 --pred '[[.3,.3,.4],[.2,.7,.1]]'")
    assert report.table("working")["loss"] == cells(-np.log([0.4, 0.2]))
    assert report.answer == comes_to(metrics.log_loss([2, 0], [[0.3, 0.3, 0.4], [0.2, 0.7, 0.1]], labels=[0, 1, 2]))


@on_plain_and_weighted
@for_each_measure
def test_csv_has_each_row(xent, case, command):
    rows = read_csv(xent, f"{command} {case.options} --bits", case.stdin)
    assert list(rows.line) == list(range(2, len(case.p) + 2))
    assert list(rows[KEY[command]]) == close(case.values[command] / BIT)
    if case.weights is not None:
        assert list(rows.weight) == close(case.weights)
        assert xent.run(f"{command} {case.options} -q", case.stdin).err == shows(case.weights.sum())


@on_plain_and_weighted
@for_each_measure
def test_groups(xent, case, command):
    arguments = f"{command} {case.options} --by area --bits"
    areas, sizes, means = by_group(case.groups, case.values[command] / BIT, case.weights)
    table = read(xent, arguments, case.stdin).table("group")
    assert (table.names, table["rows"], table[NOUN[command]]) == (list(areas), cells(sizes), cells(means))
    expected, groups = (list(areas), list(sizes), close(means)), xent.json(arguments, case.stdin)["groups"]
    assert (field(groups, "name"), field(groups, "rows"), field(groups, "value")) == expected
    rows = read_csv(xent, arguments, case.stdin)
    assert (list(rows.group), list(rows.rows), list(rows[KEY[command]])) == expected


def test_many_groups_are_cut_to_the_highest(xent):
    case = make(rows=150, groups=26)
    areas, sizes, means = by_group(case.groups, case.values["xent"])
    table = read(xent, f"xent {case.options} --by area", case.stdin).table("group")
    top = highest(means, len(table.names))
    assert (table.names, table["rows"], table["loss"]) == (list(areas[top]), cells(sizes[top]), cells(means[top]))
    assert (table.left_out, table.rest["rows"]) == (26 - len(top), shows(np.delete(sizes, top).sum()))
    assert read(xent, f"xent {case.options} --by area --all", case.stdin).table("group")["loss"] == cells(means)


@pytest.mark.parametrize("count", [2, 5, 7])  # fewer than the worst rows that are shown, as many, and more
def test_infinite_rows(xent, count):
    case, ruled_out = make(classes=("0", "1")), np.arange(count) * 3 + 4
    y, q = case.true.copy(), case.q[:, 1].copy()
    y[ruled_out], q[ruled_out] = 1, 0
    finite, stdin = np.delete(case.kl, ruled_out) / BIT, as_csv(y=y, q=q, area=np.where(np.arange(48) < 30, "a", "b"))
    report = read(xent, f"xent {case.options} --by area --bits", stdin)
    assert report.answer == comes_to(math.inf)
    assert report.saying("probability 0") == shows(0, count, *ruled_out[:5] + 2)
    assert report.saying("other rows") == shows(finite.mean())
    assert report.table("group")["loss"] == cells([math.inf, case.kl[30:].mean() / BIT])
    assert report.table("precision")["loss"] == cells([case.kl[y == 0].mean() / BIT, math.inf])
    table, ranked = report.table("working"), np.array([*[math.inf] * count, *sorted(finite, reverse=True)])
    shown = len(table.names)
    assert (table["loss"], table.rest["loss"]) == (cells(ranked[:shown]), shows(ranked[shown:].sum()))
    document = xent.json(f"xent {case.options} --bits", stdin)
    assert [document["infinite_rows"], document["finite_mean"]] == close([count, finite.mean()])
    _, spread = panels(xent, f"xent {case.options}", stdin)
    assert spread.title == shows(count / 48)
    assert line(spread, "steps").y.sum() == close(100 * (1 - count / 48))


def test_a_row_of_no_weight_is_not_among_the_worst(xent):
    case = make(classes=("0", "1"))
    order = highest(case.kl)
    stdin = as_csv(y=case.true, q=case.q[:, 1], w=np.where(np.arange(48) == order[0], 0, 0.5))
    table = read(xent, f"xent {case.options} --weight-col w", stdin).table("working")
    assert table["line"] == cells(order[1 : len(table.names) + 1] + 2)


def test_the_notes_count_the_rows_that_were_changed_or_left_out(xent):
    lines = ["cat,0.5,0.3,0.2"] * 20 + ["dog,0.5,0.3,0.19"] * 3 + ["cat,0.5,0.3,0.205"]
    lines += ["dog,,0.3,0.2"] * 2 + ["skip,0.5,0.3,0.2"] * 5
    stdin = "\n".join(["y,cat,dog,bird", *lines])
    report = read(xent, f"xent {HARD.options} --skip-missing --ignore-label skip", stdin)
    assert report.saying("add up") == shows(4, 0.99)
    assert (report.saying("missing"), report.saying("ignored")) == (shows(2), shows(5))


def test_a_table_of_several_blocks(xent):
    # Over a megabyte, so that the tallies of more than one block have to merge.
    case = make(rows=30_000, weighted=True)
    report, expected = read(xent, f"xent {case.options} --by area --bits", case.stdin), summary(case, "xent")
    assert report.answer == comes_to(expected["value"], BIT)
    assert report.facts["interval"] == shows(*mean_interval(case.kl, case.weights) / BIT)
    assert report.facts["Baseline"] == shows(expected["baseline"] / BIT)
    assert report.table("precision")["precision"] == cells(by_class(case, "xent")["precision"])
    assert report.table("group")["loss"] == cells(by_group(case.groups, case.kl / BIT, case.weights)[2])
    table = report.table("working")
    assert_rows(table, case, "xent", highest(case.kl, len(table.names)))


@on_each_table
@for_each_measure
def test_the_picture(xent, case, command):
    reliability, spread = panels(xent, f"{command} {case.options} --bits", case.stdin)
    assert_spread(spread, case.values[command] / BIT, case.weights)
    # With two classes the diagram is of the second, and with more it is of the one that was picked.
    subject = np.arange(len(case.p)), 1 if len(case.classes) == 2 else case.picked
    stated, happened = case.q[subject], case.p[subject]
    weight, *sums = stats.binned_statistic(stated, [case.w, case.w * stated, case.w * happened], "sum", 10, (0, 1))[0]
    model, ideal = line(reliability, "markers"), line(reliability, "guide")
    assert np.array([model.x, model.y]) == close(np.array(sums)[:, weight > 0] / weight[weight > 0])
    assert list(ideal.x) == list(ideal.y) == [0, 1]
    assert reliability.x_label == names("1" if len(case.classes) == 2 else "picked")


def test_a_stated_certainty_is_in_the_top_band_of_the_picture(xent):
    y, q = [1, 1, 0, 1, 0, 0], [1, 0.92, 0.95, 0.25, 0.22, 0.27]
    model = line(panels(xent, "xent --true-col y --pred-col q", as_csv(y=y, q=q))[0], "markers")
    assert np.array([model.y, model.x]) == close(calibration_curve(y, q, n_bins=10))


def test_a_mean_beyond_the_histogram_has_no_line(xent):
    # One loss of 50 nats is off the scale, and drags the mean past the others in bits as in nats.
    z = np.array([*np.linspace(-2, 2, 24), -50])
    losses = -special.log_expit(z)
    assert losses.mean() * BIT < losses[:-1].max() + 0.2 < losses.mean()
    _, spread = panels(xent, "xent --true-col y --pred-col z --logits --bits", as_csv(y=np.ones(25, int), z=z))
    assert ([each.style for each in spread.lines], spread.title) == (["steps"], shows(1 / 25))
