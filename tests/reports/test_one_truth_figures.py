"""Every figure of `compare` for predictions of one truth, against scipy."""

import math

import numpy as np
import pytest
from report_reading import (
    BIT,
    as_csv,
    assert_spread,
    bars,
    by_group,
    cells,
    close,
    comes_to,
    field,
    highest,
    in_each_unit,
    names,
    panels,
    points,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import stats

CLASSES, P = ["cat", "dog", "bird"], np.array([0.2, 0.7, 0.1])
# The best is in the middle and the worst is first, so the ranking is neither the given order nor its reverse.
Q = np.array([[0.5, 0.2, 0.3], [0.1, 0.6, 0.3], [0.45, 0.4, 0.15]])
MODELS = np.array(["A", "B", "C"])


def compare(truth, predictions):
    return f"compare --true {typed(truth, CLASSES)} " + " ".join(f"--pred {typed(q, CLASSES)}" for q in predictions)


def losses(p, q):
    return stats.entropy(p) + stats.entropy(np.broadcast_to(p, q.shape), q, axis=1)


def models(count):
    q, labels = np.random.default_rng(10).dirichlet([3, 3, 3], count), np.array([f"m{i}" for i in range(count)])
    areas = np.random.default_rng(11).choice(["north", "south"], count)
    return labels, q, areas, as_csv(name=labels, area=areas, **dict(zip(CLASSES, q.T)))


ON_A_TABLE = f"compare --true {typed(P, CLASSES)} --pred-col {typed(CLASSES)}"


def assert_ranking(table, labels, q, order):
    rows = order[: len(table.names)]
    assert table.names == list(labels[rows])
    assert (table["nats"], table["bits"]) == (cells(losses(P, q)[rows]), cells(losses(P, q)[rows] / BIT))
    assert table["H(P,Q)"] == [shows(-0.7, dog) for dog in q[rows, 1]]


@in_each_unit
def test_a_few_predictions(xent, option, unit):
    command, nats = f"{compare(P, Q)} {option}", losses(P, Q)
    report = read(xent, command)
    terms = report.table("class")
    assert (terms.names, terms["true"]) == (CLASSES, cells(P))
    for name, q in zip(MODELS, Q):
        assert (terms[f"{name}: q"], terms.after(f"{name}: q")) == (cells(q), cells(-P * np.log(q) / unit))
    assert " ".join(terms.total.values) == shows(*nats / unit)
    assert_ranking(report.table(title="best"), MODELS, Q, np.argsort(nats))
    assert report.saying("closest") == names("B")
    assert report.saying("closest") == shows((nats[2] - nats[1]) / unit)
    assert report.saying("own entropy") == shows(stats.entropy(P) / unit)

    document = xent.json(command)
    assert document["best"] == "B"
    assert field(document["results"], "value") == close(nats / unit)
    assert field(document["results"], "rank") == list(stats.rankdata(nats))
    assert field(document["results"], "difference") == close((nats - nats.min()) / unit)
    rows = read_csv(xent, command)
    assert (list(rows.name), list(rows.cross_entropy)) == (list(MODELS), close(nats / unit))
    beside, scores = panels(xent, command)
    assert bars(beside) == close([P, *Q])
    assert [name for name, _ in beside.bars[1:]] == list(MODELS)
    assert (list(scores.categories), bars(scores)) == (list(MODELS), close([nats / unit]))


@in_each_unit
def test_a_certain_truth(xent, option, unit):
    command, nats = f"{compare([0, 1, 0], Q)} {option}", -np.log(Q[:, 1])
    assert read(xent, command).table(title="best")["H(P,Q)"] == [comes_to(each, unit) for each in sorted(nats)]
    assert field(xent.json(command)["results"], "exact") == [comes_to(each) for each in nats]
    _, panel = panels(xent, command)
    assert points(panel) == close([Q[:, 1], nats / unit])
    assert [name for *_, name in panel.points] == list(MODELS)


@in_each_unit
@pytest.mark.parametrize(
    ("model", "picked", "verdict"), [(0, ["cat", "dog"], "worse"), (1, ["right", "dog"], "better")]
)
def test_a_lone_prediction_is_set_against_an_even_guess(xent, option, unit, model, picked, verdict):
    report = read(xent, f"{compare([0, 1, 0], [Q[model]])} {option}")
    assert report.answer == comes_to(-math.log(Q[model, 1]), unit)
    assert report.saying("picks") == names(*picked)
    assert report.saying("picks") == shows(Q[model, 1])
    assert report.saying("even guess") == names(verdict)
    assert report.saying("even guess") == shows(3, math.log(3) / unit)


@pytest.mark.parametrize(
    ("first", "second", "keyword", "order"),
    [
        ([0.2, 0.5, 0.3], [0.1, 0.8, 0.1], "accuracy cannot", ["pick", "dog", "B"]),
        ([0.6, 0.1, 0.3], [0.6, 0.3, 0.1], "accuracy cannot", ["miss", "dog", "B"]),
        ([0.3, 0.4, 0.3], [0.5, 0.45, 0.05], "disagrees", ["A", "dog", "B"]),
        ([0.6, 0.3, 0.1], [0.1, 0.8, 0.1], "does not", ["It", "dog", "A"]),
    ],
    ids=["both right", "both wrong", "only the loser right", "only the winner right"],
)
def test_the_verdict_says_who_picks_the_right_class(xent, first, second, keyword, order):
    report = read(xent, compare([0, 1, 0], [first, second]))
    assert report.saying("closer") == names("B")
    assert report.saying(keyword) == names(*order)


def test_equal_and_infinite_losses(xent):
    command = compare([0, 1, 0], [[1, 0, 0], [0.1, 0.6, 0.3], [0.5, 0.2, 0.3], [0.3, 0.6, 0.1]])
    report, results = read(xent, command), xent.json(command)["results"]
    assert report.table(title="best").names == ["B", "D", "C", "A"]
    assert (report.saying("equally"), report.saying("infinite")) == (names("B", "D"), names("A", "dog"))
    assert field(results, "rank") == [4, 1, 3, 1]
    assert field(results, "difference") == close([math.inf, 0, math.log(3), 0])


def test_the_rows_of_a_table_are_ranked_and_cut(xent):
    labels, q, _, stdin = models(30)
    table = read(xent, ON_A_TABLE, stdin).table(title="best")
    assert_ranking(table, labels, q, np.argsort(losses(P, q)))
    assert table.left_out == 30 - len(table.names)
    assert read(xent, f"{ON_A_TABLE} --all", stdin).table(title="best")["nats"] == cells(np.sort(losses(P, q)))


@in_each_unit
def test_a_very_long_table_shows_its_two_ends(xent, option, unit):
    labels, q, areas, stdin = models(1100)
    command, nats = f"{ON_A_TABLE} {option}", losses(P, q)
    report = read(xent, f"{command} --all --by area", stdin)
    assert report.answer == names(labels[nats.argmin()])
    assert report.answer == shows(1100, nats.min() / unit)
    assert_ranking(report.table(title="closest"), labels, q, highest(-nats))
    assert_ranking(report.table(title="furthest"), labels, q, highest(nats))
    assert report.table(title="every")["H(P,Q)"] == cells(nats / unit)
    assert report.table("group")["loss"] == cells(by_group(areas, nats / unit)[2])
    assert field(xent.json(command, stdin)["results"], "value") == close(nats / unit)
    assert_spread(*panels(xent, command, stdin), nats / unit)
