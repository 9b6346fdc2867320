"""Every figure of `compare` for several models on one table, against scikit-learn and scipy."""

import math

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
    field,
    in_each_unit,
    mean_interval,
    names,
    paired_interval,
    panels,
    read,
    read_csv,
    shows,
)
from scipy import special, stats
from sklearn import metrics

RNG = np.random.default_rng(12)
ROWS = 60
Y = (RNG.random(ROWS) < 0.35).astype(int)
SIGNAL = 2.4 * Y - 1.3 + RNG.normal(0, 1.2, ROWS)
WEIGHTS, GROUPS = RNG.integers(1, 9, ROWS) / 2, RNG.choice(["north", "south", "east"], ROWS)
# The best model is neither first nor last, so a difference is taken in both directions.
MODELS = {
    "noisy": special.expit(RNG.normal(0, 1.5, ROWS)),
    "good": special.expit(SIGNAL),
    "near": special.expit(SIGNAL + RNG.normal(0, 0.4, ROWS)),
    "timid": special.expit(0.1 * SIGNAL - 0.2),
}
LOSSES = {name: -stats.bernoulli.logpmf(Y, q) for name, q in MODELS.items()}
RANKED = ["good", "near", "timid", "noisy"]
TABLE = as_csv(y=Y, w=WEIGHTS, area=GROUPS, **MODELS)
plain_and_weighted = pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])


def compare(models=MODELS, weights=None):
    columns = " ".join(f"--pred-col {name}" for name in models)
    return f"compare --true-col y {columns}" + ("" if weights is None else " --weight-col w")


def figures(models, weights, unit):
    """For each figure, its value for each of these models."""

    def of(name):
        q, gaps = MODELS[name], LOSSES[name] - LOSSES["good"]
        return {
            "value": metrics.log_loss(Y, q, sample_weight=weights) / unit,
            "interval": mean_interval(LOSSES[name], weights) / unit,
            "accuracy": metrics.accuracy_score(Y, q > 0.5, sample_weight=weights),
            "brier": metrics.brier_score_loss(Y, q, sample_weight=weights),
            "difference": np.average(gaps, weights=weights) / unit,
            "paired": paired_interval(gaps, weights, pairs=6) / unit if gaps.any() else [math.nan] * 2,
        }

    rows = [of(name) for name in models]
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def baseline(weights):
    return metrics.log_loss(Y, np.full(ROWS, np.average(Y, weights=weights)), sample_weight=weights)


def near(expected):
    """The ends of an interval rest on a series for Student's t, and so are not exact."""
    return pytest.approx(expected, abs=1e-5, nan_ok=True)


@in_each_unit
@plain_and_weighted
def test_the_report(xent, option, unit, weights):
    report, expected = read(xent, f"{compare(weights=weights)} {option}", TABLE), figures(RANKED, weights, unit)
    ranking, best = report.table("accuracy"), expected["value"][0] * unit
    assert list(expected["value"]) == sorted(expected["value"])
    assert (ranking.names, ranking.title) == (RANKED, shows(ROWS))
    assert (ranking["loss"], ranking["interval"]) == (cells(expected["value"]), cells(*expected["interval"].T))
    assert (ranking["accuracy"], ranking["Brier"]) == (cells(expected["accuracy"]), cells(expected["brier"]))
    count = ROWS if weights is None else weights.sum()
    assert report.answer == names("good")
    assert report.answer == shows(best * count / unit, count)
    assert report.answer == comes_to(best, unit)

    gaps = report.table("paired")
    assert (gaps.names, gaps.title) == (RANKED[1:], names("good"))
    assert (gaps["extra"], gaps["paired"]) == (cells(expected["difference"][1:]), cells(*expected["paired"][1:].T))
    assert ["worse" in row for row in zip(*gaps.values)] == list(expected["paired"][1:, 0] > 0) == [False, True, True]
    assert report.saying("better than") == names("good", "timid", "noisy")
    assert report.saying("cannot tell") == names("good", "near")
    assert report.saying("frequencies") == shows(baseline(weights) / unit, 1 - best / baseline(weights))
    assert report.saying("frequencies") == names("good")


def test_the_paired_interval_is_that_of_the_paired_t_test(xent):
    ends = stats.ttest_rel(LOSSES["noisy"], LOSSES["good"]).confidence_interval()
    assert read(xent, compare(["noisy", "good"]), TABLE).table("paired")["paired"] == [shows(*ends)]


@in_each_unit
@plain_and_weighted
def test_json_and_csv_keep_the_given_order(xent, option, unit, weights):
    command, expected = f"{compare(weights=weights)} {option}", figures(MODELS, weights, unit)
    document, rows = xent.json(command, TABLE), read_csv(xent, command, TABLE)
    results = document["results"]
    assert (document["best"], document["rows"], document["baseline"]) == ("good", ROWS, close(baseline(weights) / unit))
    assert document["verdict"] == names("good", "timid", "noisy", "near")
    assert field(results, "name") == list(rows.name) == list(MODELS)
    assert field(results, "rank") == [RANKED.index(name) + 1 for name in MODELS]
    assert field(results, "perplexity") == close(np.exp(expected["value"] * unit))
    for key in ("value", "accuracy", "brier", "difference"):
        assert field(results, key) == close(expected[key]), key
        assert list(rows["cross_entropy" if key == "value" else key]) == close(expected[key]), key
    assert np.array(field(results, "interval")) == near(expected["interval"])
    assert np.array([each["difference_interval"] or [math.nan] * 2 for each in results]) == near(expected["paired"])
    assert rows[["difference_low", "difference_high"]].to_numpy() == near(expected["paired"])
    assert xent.values(command, TABLE) == close(expected["value"])


@in_each_unit
@plain_and_weighted
def test_the_picture(xent, option, unit, weights):
    expected = figures(RANKED, weights, unit)
    losses, gaps = panels(xent, f"{compare(weights=weights)} {option}", TABLE)
    for panel, middle, ends in ((losses, "value", "interval"), (gaps, "difference", "paired")):
        assert list(panel.categories) == RANKED
        assert [value for value, _ in panel.intervals] == close(expected[middle])
        assert np.array([each or [math.nan] * 2 for _, each in panel.intervals]) == near(expected[ends])


@plain_and_weighted
@pytest.mark.parametrize("summed", [False, True], ids=["mean", "sum"])
def test_groups(xent, weights, summed):
    command = f"{compare(weights=weights)} --by area --bits" + " --sum" * summed
    table, rows = read(xent, command, TABLE).table("group"), read_csv(xent, command, TABLE)
    for name, result in zip(MODELS, xent.json(command, TABLE)["results"], strict=True):
        areas, sizes, values = by_group(GROUPS, LOSSES[name] / BIT, weights, summed=summed)
        assert (table.names, table["rows"], table[name]) == (list(areas), cells(sizes), cells(values))
        expected, groups, own = (list(areas), list(sizes), close(values)), result["groups"], rows[rows.name == name]
        assert (field(groups, "name"), field(groups, "rows"), field(groups, "value")) == expected
        assert (list(own.group), list(own.rows), list(own.cross_entropy)) == expected


def test_totals(xent):
    report, totals = read(xent, f"{compare()} --sum", TABLE), [LOSSES[name].sum() for name in RANKED]
    assert report.table("accuracy")["loss"] == cells(totals)
    assert report.answer == comes_to(totals[0])


def test_every_row_has_a_loss_for_each_model(xent):
    table = read(xent, f"{compare()} --all --bits", TABLE).table(title="every")
    assert (table["line"], table["true"]) == (cells(range(2, ROWS + 2)), cells(Y))
    assert [table[name] for name in MODELS] == [cells(losses / BIT) for losses in LOSSES.values()]


def test_one_model_is_reported_as_xent_would(xent):
    report, expected = read(xent, compare(["near"]), TABLE), figures(["near"], None, 1)
    assert report.answer == comes_to(expected["value"][0])
    assert report.facts["Accuracy"] == shows(expected["accuracy"][0])
    assert_spread(panels(xent, compare(["near"]), TABLE)[1], LOSSES["near"])


def test_accuracy_can_disagree_with_the_loss(xent):
    # Barely on the right side of 0.5 in all but three rows: very accurate, and a poor loss.
    shy = np.where((np.arange(ROWS) >= 3) == Y, 0.51, 0.49)
    report = read(xent, compare(["shy", "good", "noisy"]), as_csv(y=Y, shy=shy, **MODELS))
    assert report.saying("disagrees") == names("shy")
    assert report.saying("disagrees") == shows(57 / 60, metrics.accuracy_score(Y, MODELS["good"] > 0.5))


def test_accuracy_can_be_the_same(xent):
    report = read(xent, compare(["noisy", "soft", "good"]), as_csv(y=Y, soft=special.expit(SIGNAL / 4), **MODELS))
    assert report.saying("the same") == names("good", "soft")
    assert not read(xent, compare(["noisy", "good"]), TABLE).all_saying("the same")


def test_an_infinite_loss_comes_last(xent):
    stdin, command = as_csv(y=Y, rash=np.where(np.arange(ROWS) == 7, 1 - Y, 0.5), **MODELS), compare(["rash", "good"])
    report = read(xent, command, stdin)
    assert report.table("accuracy").names == ["good", "rash"]
    assert report.table("paired")["extra"] == [shows(math.inf)]
    assert report.saying("probability 0") == names("rash", "1", "9")
    assert field(xent.json(command, stdin)["results"], "difference") == [math.inf, 0]


def test_files_of_several_classes_with_a_soft_truth(xent):
    rng, pets = np.random.default_rng(13), ["cat", "dog", "bird"]
    p = rng.dirichlet([3, 2, 1], 40)
    models = {
        name: special.softmax(np.log(p) + rng.normal(0, noise, p.shape), axis=1)
        for name, noise in [("far", 2), ("close", 1)]
    }
    for name, values in {"truth": p, **models}.items():
        xent.write(f"{name}.csv", as_csv(**dict(zip(pets, values.T))))
    report = read(xent, "compare --true truth.csv --pred far.csv --pred close.csv")
    ranking, q = report.table("accuracy"), np.array([models["close"], models["far"]])
    losses = -special.xlogy(p, q).sum(axis=2)
    assert (ranking.names, ranking["loss"]) == ([names("close"), names("far")], cells(losses.mean(axis=1)))
    assert ranking["accuracy"] == cells([metrics.accuracy_score(p.argmax(axis=1), each.argmax(axis=1)) for each in q])
    assert ranking["Brier"] == cells([3 * metrics.mean_squared_error(p, each) for each in q])
    assert report.table("paired")["paired"] == [shows(*stats.ttest_rel(losses[1], losses[0]).confidence_interval())]
    assert report.saying("frequencies") == shows(stats.entropy(p.mean(axis=0)))
