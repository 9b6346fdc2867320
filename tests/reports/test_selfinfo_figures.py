"""Every figure of `selfinfo`, against −log p."""

import math

import numpy as np
import pytest
from report_reading import (
    as_csv,
    assert_spread,
    by_group,
    cells,
    close,
    comes_to,
    field,
    highest,
    in_each_unit,
    line,
    names,
    panels,
    points,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import special

NAMES, P = ["rain", "snow", "sun"], np.array([0.3, 0.05, 0.6])
RNG = np.random.default_rng(1)
ROWS = 36
EVENTS = np.array([f"e{i}" for i in range(ROWS)])
CHANCES = RNG.uniform(0.02, 0.98, (ROWS, 3))
WEIGHTS, GROUPS = RNG.integers(1, 9, ROWS) / 2, RNG.choice(["north", "south", "east"], ROWS)


def table(rows=ROWS):
    columns = {"event": EVENTS, "w": WEIGHTS, "area": GROUPS, **dict(zip("abc", CHANCES.T))}
    return as_csv(**{name: values[:rows] for name, values in columns.items()})


def assert_summary(report, total, count, unit):
    assert report.answer == comes_to(total)
    assert report.facts["Mean"] == shows(total / unit, count, total / count / unit)
    assert report.facts["Mean"] == comes_to(total / count, unit)
    assert report.facts["Perplexity"] == shows(math.exp(total / count))


@in_each_unit
@pytest.mark.parametrize(("text", "p"), [("0.3", 0.3), ("2/7", 2 / 7)])
def test_one_event(xent, option, unit, text, p):
    report = read(xent, f"selfinfo {text} {option}")
    assert report.answer == comes_to(-math.log(p), unit)
    assert report.answer == shows(p, -math.log(p) / unit)
    assert report.saying("coin") == shows(-math.log2(p))
    document = xent.json(f"selfinfo {text} {option}")
    assert document["value"] == close(-math.log(p) / unit)
    assert document["exact"] == comes_to(-math.log(p))


@in_each_unit
def test_several_events(xent, option, unit):
    command, nats = f"selfinfo {typed(P, NAMES)} {option}", -np.log(P)
    report = read(xent, command)
    terms = report.table("event")
    assert terms.names == NAMES
    assert terms["p"] == cells(P)
    assert terms["−l"] == cells(nats / unit)
    assert terms.total["−l"] == shows(nats.sum() / unit)
    assert_summary(report, nats.sum(), 3, unit)

    document = xent.json(command)
    assert field(document["results"], "name") == NAMES
    assert field(document["results"], "value") == close(nats / unit)
    assert field(document["results"], "exact") == [comes_to(each) for each in nats]
    assert [document["total"], document["mean"]] == close([nats.sum() / unit, nats.mean() / unit])
    assert document["perplexity"] == close(math.exp(nats.mean()))
    assert list(read_csv(xent, command).self_information) == close(nats / unit)


def test_many_typed_events_are_cut_to_the_most_surprising(xent):
    p = CHANCES[:, 0].round(3)
    terms = read(xent, f"selfinfo {typed(p)}").table("event")
    top = highest(-np.log(p), len(terms.names))
    assert terms.names == [str(i + 1) for i in top]  # events without names count from 1
    assert terms["−l"] == cells(-np.log(p[top]))
    assert terms.left_out == ROWS - len(top)
    assert terms.rest["−l"] == shows(-np.log(np.delete(p, top)).sum())
    assert read(xent, f"selfinfo {typed(p)} --all").table("event")["−l"] == cells(-np.log(p))


def test_events_from_logits(xent):
    z = np.array([0.4, -1.5, 2])
    report = read(xent, f"selfinfo {typed(z, NAMES)} --logits")
    assert report.table("z")["exp / sum"] == cells(special.softmax(z))
    assert report.table("event")["−l"] == cells(-special.log_softmax(z))
    report = read(xent, f"selfinfo {typed(z)} --logits")
    assert report.table("z").names == report.table("event").names == ["1", "2", "3"]
    report = read(xent, "selfinfo 0.4 --logits --binary")
    assert report.table("z")["exp"] == [shows(special.expit(0.4))]
    assert report.answer == comes_to(-special.log_expit(0.4))


def test_an_impossible_event_still_counts_as_an_event(xent):
    report = read(xent, "selfinfo --col a,b,c", "a,b,c\n0.5,0,0.1\n0.2,0.3,0.9\n")
    assert report.facts["Mean"] == shows(math.inf, 6, math.inf)


@in_each_unit
def test_a_short_table_shows_every_event(xent, option, unit):
    p = CHANCES[:7, 0]
    report = read(xent, f"selfinfo --col a --by area {option}", table(7))
    terms = report.table("event")
    assert terms.names == list(EVENTS[:7])
    assert terms["p"] == cells(p)
    assert terms["−l"] == cells(-np.log(p) / unit)
    assert terms.total["−l"] == shows(-np.log(p).sum() / unit)
    assert_summary(report, -np.log(p).sum(), 7, unit)


@in_each_unit
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_a_long_table(xent, option, unit, weights):
    command = f"selfinfo --col a --by area {option}" + ("" if weights is None else " --weight-col w")
    nats, count = -np.log(CHANCES[:, 0]), ROWS if weights is None else weights.sum()
    mean = np.average(nats, weights=weights)
    report = read(xent, f"{command} --all", table())
    assert_summary(report, mean * count, count, unit)
    for title, order in (("most", highest(nats)), ("least", highest(-nats))):
        shown = report.table(title=title)
        rows = order[: len(shown.names)]
        assert shown.names == list(EVENTS[rows])
        assert shown["p"] == cells(CHANCES[rows, 0])
        assert shown["−l"] == cells(nats[rows] / unit)
    assert report.table(title="every").names == list(EVENTS)
    assert report.table(title="every")["−l"] == cells(nats / unit)
    areas, sizes, means = by_group(GROUPS, nats, weights)
    groups = report.table("group")
    assert (groups.names, groups["rows"], groups["mean"]) == (list(areas), cells(sizes), cells(means / unit))

    document = xent.json(command, table())
    assert [document["total"], document["mean"]] == close([mean * count / unit, mean / unit])
    assert [document["rows"], document["perplexity"]] == close([ROWS, math.exp(mean)])
    assert field(document["results"], "value") == close(nats / unit)
    assert field(document["groups"], "value") == close(means / unit)
    assert_spread(*panels(xent, command, table()), nats / unit, weights)


@in_each_unit
def test_several_events_in_each_row(xent, option, unit):
    command, nats = f"selfinfo --col a,b,c {option}", -np.log(CHANCES)
    report = read(xent, f"{command} --all", table())
    assert_summary(report, nats.sum(), nats.size, unit)
    most = report.table(title="most")
    rows = highest(nats.mean(axis=1), len(most.names))
    assert most.names == list(EVENTS[rows])
    assert most["mean"] == cells(nats[rows].mean(axis=1) / unit)
    for name, column in zip("abc", nats.T):
        assert most[f"({name})"] == cells(column[rows] / unit)
        assert report.table(title="every")[name] == cells(column / unit)
    assert read_csv(xent, command, table())[list("abc")].to_numpy() == close(nats / unit)
    results = xent.json(command, table())["results"]
    assert field(results, "name") == [names(event, column) for event in EVENTS for column in "abc"]
    assert field(results, "value") == close(nats.ravel() / unit)


@in_each_unit
@pytest.mark.parametrize(
    ("arguments", "stdin", "labels", "p"),
    [(typed(P, NAMES), "", NAMES, P), ("--col a --by area", table(7), EVENTS[:7], CHANCES[:7, 0])],
    ids=["typed", "table"],
)
def test_the_picture_puts_each_event_on_the_curve(xent, option, unit, arguments, stdin, labels, p):
    (panel,) = panels(xent, f"selfinfo {arguments} {option}", stdin)
    curve = line(panel, "curve")
    assert curve.y == close(-np.log(curve.x) / unit)
    assert points(panel) == close([p, -np.log(p) / unit])
    assert [name for *_, name in panel.points] == list(labels)


def test_the_curve_reaches_from_certainty_to_the_rarest_event(xent):
    (panel,) = panels(xent, "selfinfo 0.4 0.0002")
    assert line(panel, "curve").x.max() == 1 and line(panel, "curve").x.min() <= 0.0002
    assert [name for *_, name in panel.points] == cells([0.4, 0.0002])
