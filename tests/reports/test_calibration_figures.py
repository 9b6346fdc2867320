"""`calibrate` and --temperature, against scipy's minimiser and scikit-learn's isotonic regression."""

import math

import numpy as np
import pytest
from report_reading import as_csv, cells, close, field, line, names, panels, read, read_csv, shows
from scipy import optimize, special, stats
from sklearn.isotonic import IsotonicRegression

import xentcli
from xentcli.core import isotonic

RNG = np.random.default_rng(3)
ROWS = 600
HONEST = RNG.normal(0, 1.5, ROWS)
Y = (RNG.random(ROWS) < special.expit(HONEST)).astype(int)
WEIGHTS, ONES = RNG.integers(0, 5, ROWS).astype(float), np.ones(ROWS)
TOO_SURE = special.expit(2.5 * HONEST)
YES_NO = {
    "plain": (Y, TOO_SURE, ONES, ""),
    "weights": (Y, TOO_SURE, WEIGHTS, ""),
    "ties": (Y, TOO_SURE.round(1).clip(0.05, 0.95), ONES, ""),
    "soft": (special.expit(HONEST + RNG.normal(size=ROWS)), TOO_SURE, WEIGHTS, ""),
    "logits": (Y, special.expit(0.4 * HONEST), ONES, "--logits"),
}


def best_temperature(truth, logits, weights=None):
    def slope(inverse):
        residuals = special.softmax(inverse * logits, axis=1) - truth
        return np.average((residuals * logits).sum(axis=1), weights=weights)

    return 1 / optimize.brentq(slope, 1e-3, 1e3, xtol=1e-14)


def two(yes):
    return np.column_stack((1 - yes, yes))


def log_loss(y, q, weights):
    return -np.average(special.xlogy(y, q) + special.xlogy(1 - y, 1 - q), weights=weights)


def brier(y, q, weights):
    return np.average((y - q) ** 2, weights=weights)


def command_and_table(y, q, weights, option):
    return f"calibrate --weight-col w {option}", as_csv(y=y, pred=special.logit(q) if option else q, w=weights)


@pytest.mark.parametrize("values_at_a_time", [7, 1 << 15])
@pytest.mark.parametrize("case", YES_NO)
def test_one_probability(xent, case, values_at_a_time, monkeypatch):
    monkeypatch.setattr(isotonic, "_VALUES_AT_A_TIME", values_at_a_time)
    monkeypatch.setattr(isotonic, "_MOST_SIMULATIONS", 3)
    y, q, weights, _ = YES_NO[case]
    found, report = xent.json(*command_and_table(*YES_NO[case])), read(xent, *command_and_table(*YES_NO[case]))
    temperature = best_temperature(two(y), np.log(two(q)), weights)
    before, after = (log_loss(y, each, weights) for each in (q, special.expit(special.logit(q) / temperature)))
    assert found["value"] == pytest.approx(temperature, rel=1e-7) and report.answer == shows(temperature)
    assert [found["loss"], found["calibrated_loss"]] == close([before, after])
    assert report.saying("Saving") == shows(before, after, before - after, 1 - after / before)

    rising = IsotonicRegression(out_of_bounds="clip").fit(q, y, weights).predict(q).clip(1e-300, 1 - 1e-16)
    for measure, keys, heading in ((log_loss, found, "log loss"), (brier, found["brier"], "Brier")):
        flat, best, own = (measure(y, each, weights) for each in (np.average(y, weights=weights), rising, q))
        parts = [flat, flat - best, own - best]
        assert [keys[name] for name in ("uncertainty", "discrimination", "miscalibration")] == close(parts)
        assert report.table("Brier")[heading] == cells([*parts, own])
    assert report.saying("by chance alone") == shows(found["chance_miscalibration"])


def test_the_bins(xent):
    table, bins = as_csv(y=Y, p=TOO_SURE), np.floor(10 * TOO_SURE).astype(int)
    rows, yes = np.bincount(bins), np.bincount(bins, Y)
    predicted, observed = np.bincount(bins, TOO_SURE) / rows, yes / rows
    ends = np.array([stats.binomtest(int(k), n).proportion_ci(method="wilson") for k, n in zip(yes, rows)])
    found, report = xent.json("calibrate", table), read(xent, "calibrate", table)
    for key, expected in {"rows": rows, "predicted": predicted, "observed": observed, "interval": ends}.items():
        assert field(found["bins"], key) == close(expected)
    shown = report.table("observed")
    assert shown["predicted"] == cells([*predicted, TOO_SURE.mean()])
    assert (shown["rows"], shown["observed"]) == (cells([*rows, ROWS]), cells([*observed, Y.mean()]))
    assert shown["interval"][:-1] == [f"{low:.0%} to {high:.0%}" for low, high in ends]
    error = rows @ abs(predicted - observed) / ROWS
    assert found["ece"] == close(error) and report.saying("Calibration error") == shows(error)
    before, after = (line(panel, "markers") for panel in panels(xent, "calibrate", table))
    assert [before.x, before.y, *before.ends] == close([predicted, observed, *ends.T])
    assert abs(after.x - after.y).mean() < abs(before.x - before.y).mean() / 2


def test_the_miscalibration_of_chance(xent):
    q, rng = special.expit(HONEST), np.random.default_rng(0)
    draws = [(rng.random(ROWS) < q).astype(float) for _ in range(150)]
    gaps = [log_loss(y, q, None) - log_loss(y, IsotonicRegression().fit_transform(q, y), None) for y in draws]
    assert xent.json("calibrate", as_csv(y=Y, p=q))["chance_miscalibration"] == pytest.approx(np.mean(gaps), rel=0.1)


def test_many_classes_in_many_blocks(xent):
    rng = np.random.default_rng(5)
    logits = rng.normal(0, 2, (40_000, 4))
    labels = (logits / 1.7 + rng.gumbel(size=logits.shape)).argmax(axis=1)
    table, q = as_csv(label=labels, **{f"logit_{i}": logits[:, i] for i in range(4)}), special.softmax(logits, axis=1)
    found, temperature = xent.json("calibrate --logits", table), best_temperature(np.eye(4)[labels], logits)
    assert found["value"] == pytest.approx(temperature, rel=1e-7) == xentcli.fit_temperature(labels, q)
    assert field(found["bins"], "rows") == np.bincount((10 * q.max(axis=1)).astype(int)).tolist()
    assert xent.value(f"xent --logits --temperature {temperature}", table) == close(found["calibrated_loss"])
    mended = read_csv(xent, "calibrate --logits", table).iloc[:, 1:]
    assert np.allclose(mended, special.softmax(logits / temperature, axis=1), rtol=1e-6)


@pytest.mark.parametrize(
    ("logits", "sureness", "biased", "advice"),
    [
        (2.5 * HONEST, "too sure", [], "Apply the temperature"),
        (0.4 * HONEST, "too timid", [], "Apply the temperature"),
        (HONEST, None, [], "Keep the probabilities"),
        (HONEST + 1, None, ["1"], "No temperature mends"),
    ],
    ids=["sure", "timid", "honest", "shifted"],
)
def test_the_verdict(xent, logits, sureness, biased, advice):
    table = as_csv(y=Y, p=special.expit(logits))
    found, report = xent.json("calibrate", table), read(xent, "calibrate", table)
    assert field(found["biased_classes"], "name") == biased and report.saying(advice)
    assert biased or found["sureness"] == sureness
    if biased:
        stated = special.expit(logits / found["value"]).mean()
        assert report.saying("too often") == shows(stated, Y.mean())
    assert bool(read(xent, "xent", table).all_saying("xent calibrate")) == ("Keep" not in advice)


def test_the_command_that_it_gives_runs(xent):
    xent.write("NEW_DATA", table := as_csv(won=Y, elo=TOO_SURE))
    options = "--true-col won --pred-col elo"
    command = xent.text(f"calibrate {options}", table).split("  xent ")[-1]
    assert xent.value(command) == pytest.approx(xent.json(f"calibrate {options}", table)["calibrated_loss"])


@pytest.mark.parametrize(
    ("rows", "temperature"),
    [("1,.9\n0,.2\n", 0), ("0,.9\n1,.2\n", math.inf), ("1,.5\n0,.5\n1,.5\n", 1), ("1,.9\n" * 3 + "0,.9\n1,0\n", 2)],
)
def test_the_ends(xent, rows, temperature):
    assert xent.value("calibrate", "y,p\n" + rows) == pytest.approx(temperature)
    assert read(xent, "calibrate", "y,p\n" + rows).answer == shows(temperature)


def test_an_infinite_row_is_named_as_left_out_of_the_fit(xent):
    assert read(xent, "calibrate", "y,p\n1,.9\n0,.9\n1,.9\n1,0\n").saying("fitted on the rest") == names("1 row")


@pytest.mark.parametrize("scale", ["--pred 0.7,0.2,0.1", "--logits --pred 1.9459101490553132,0.6931471805599453,0"])
def test_a_temperature_is_the_same_from_probabilities_and_logits(xent, scale):
    q, p = special.softmax(np.log([0.7, 0.2, 0.1]) / 3), [0.5, 0.3, 0.2]
    assert xent.value(f"kl --true 0.5,0.3,0.2 {scale} --temperature 3") == close(stats.entropy(p, q))


def test_under_true_logits_a_temperature_is_for_both_sides(xent):
    p, q = special.softmax(np.array([[3, 1, -1], [2, 2, 0]]) / 2, axis=1)
    assert xent.value("kl 3,1,-1 2,2,0 --true-logits --logits --temperature 2") == close(stats.entropy(p, q))


def test_probabilities_of_0_and_1(xent):
    assert xent.json("calibrate", "y,p\n1,0\n0,.2\n1,.7\n0,.6\n")["miscalibration"] == "inf"
    assert read(xent, "calibrate --binary", "y,p\n1,1\n0,0\n").saying("no temperature changes")
    assert "nothing to fit" in xent.refusal("calibrate --binary -q", "y,p\n1,0\n0,1\n")


def test_each_question_is_tested_by_itself(xent):
    xent.write("true.csv", as_csv(a=Y, b=1 - Y))
    xent.write("pred.csv", as_csv(a=special.expit(HONEST + 1), b=special.expit(-HONEST - 1)))
    found = xent.json("calibrate true.csv pred.csv --binary")["biased_classes"]
    assert {each["name"]: each["observed"] for each in found} == pytest.approx({"a": Y.mean(), "b": 1 - Y.mean()})


def test_repeats_in_a_cluster_do_not_narrow_a_bin(xent):
    plain, repeated = (
        as_csv(y=np.tile(Y[:30], n), p=np.tile(TOO_SURE[:30], n), doc=np.tile(range(30), n)) for n in (1, 50)
    )
    bins = xent.json("calibrate", plain)["bins"], xent.json("calibrate --cluster doc", repeated)["bins"]
    for one, other in zip(*bins):
        assert not one["rows"] or other["interval"] == close(one["interval"])
