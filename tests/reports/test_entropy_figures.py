"""Every figure of `entropy`, against scipy."""

import math
from collections import Counter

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
    line,
    names,
    panels,
    points,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import special, stats

OUTCOMES, P = ["rice", "soup", "pie"], np.array([0.2, 0.7, 0.1])
RNG = np.random.default_rng(3)
ROWS = 34
NAMES = np.array([f"r{i}" for i in range(ROWS)])
COUNTS = RNG.integers(1, 60, (ROWS, 5))
WEIGHTS, GROUPS = RNG.integers(1, 9, ROWS) / 2, RNG.choice(["north", "south", "east"], ROWS)


def shares(counts):
    return counts / counts.sum(axis=-1, keepdims=True)


def table(values):
    rows = len(values)
    return as_csv(name=NAMES[:rows], w=WEIGHTS[:rows], area=GROUPS[:rows], **dict(zip("abcde", values.T)))


def assert_terms(terms, p, unit):
    assert terms["p"] == cells(p)
    assert terms["−l"] == cells(-np.log(p) / unit)
    assert terms["−p·"] == cells(special.entr(p) / unit)
    assert (terms.total["p"], terms.total["−p·"]) == (shows(1), shows(stats.entropy(p) / unit))


@in_each_unit
@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [(typed(P, OUTCOMES), ""), ("", "rice,soup,pie\n0.2,0.7,0.1\n"), ("", as_csv(food=OUTCOMES, p=P))],
    ids=["typed", "row", "column"],
)
def test_one_distribution(xent, option, unit, arguments, stdin):
    command, nats = f"entropy {arguments} {option}", stats.entropy(P)
    report = read(xent, command, stdin)
    assert report.table("outcome").names == OUTCOMES
    assert_terms(report.table("outcome"), P, unit)
    assert report.answer == comes_to(nats, unit)
    assert report.saying("perplexity") == shows(math.exp(nats), nats / math.log(3), 3, 3, math.log(3) / unit)
    assert xent.json(command, stdin)["value"] == close(nats / unit)
    assert list(read_csv(xent, command, stdin).entropy) == close([nats / unit])
    (panel,) = panels(xent, command, stdin)
    assert (list(panel.categories), bars(panel)) == (OUTCOMES, close([P]))
    assert panel.title == comes_to(nats)


@in_each_unit
def test_counts(xent, option, unit):
    counts, nats = np.array([1, 4, 3]), stats.entropy([1, 4, 3])
    report, document = read(xent, f"entropy 1 4 3 {option}"), xent.json(f"entropy 1 4 3 {option}")
    terms = report.table("outcome")
    assert (terms["count"], terms.total["count"]) == (cells(counts), shows(8))
    assert_terms(terms, counts / 8, unit)
    assert report.answer == comes_to(nats, unit)
    assert document["exact"] == comes_to(nats)
    assert [document["perplexity"], document["maximum"]] == close([math.exp(nats), math.log(3) / unit])


def test_the_two_ends_of_the_scale(xent):
    assert read(xent, "entropy 0 1 0 --bits").saying("most") == shows(3, 3, math.log2(3))
    assert read(xent, "entropy 2 2 2 2 2").saying("maximum") == shows(5, 5, 5)


@in_each_unit
def test_one_number_is_the_chance_of_yes(xent, option, unit):
    terms = read(xent, f"entropy 0.3 {option}").table("outcome")
    assert terms.names == ["no", "yes"]
    assert_terms(terms, np.array([0.7, 0.3]), unit)
    chances, panel = panels(xent, f"entropy 0.3 {option}")
    assert (list(chances.categories), bars(chances)) == (["no", "yes"], close([[0.7, 0.3]]))
    curve, nats = line(panel, "curve"), stats.bernoulli.entropy(0.3)
    assert (curve.x.min(), curve.x.max()) == (0, 1)
    assert curve.y == close(stats.bernoulli.entropy(curve.x) / unit)
    assert points(panel) == close([[0.3], [nats / unit]])
    assert (panel.x_label, panel.points[0][2]) == (names("yes"), shows(nats / unit))


def test_a_named_number_is_the_chance_of_that_name(xent):
    terms = read(xent, "entropy rain=0.3").table("outcome")
    assert dict(zip(terms.names, terms["p"])) == {"not rain": shows(0.7), "rain": shows(0.3)}


@in_each_unit
def test_several_yes_no_questions(xent, option, unit):
    command, nats = f"entropy {typed(P, OUTCOMES)} --binary {option}", stats.bernoulli.entropy(P)
    report = read(xent, command)
    terms = report.table("question")
    assert (terms["p"], terms["H("], terms.total["H("]) == (cells(P), cells(nats / unit), shows(nats.sum() / unit))
    assert report.answer == shows(nats.sum() / unit, 3)
    assert report.answer == comes_to(nats.mean(), unit)
    (panel,) = panels(xent, command)
    assert (list(panel.categories), bars(panel)) == (OUTCOMES, close([nats / unit]))


def test_many_outcomes_are_cut_to_the_likeliest(xent):
    counts = np.random.default_rng(4).permutation(ROWS) + 1
    p, command = shares(counts), f"entropy {typed(counts, NAMES)}"
    terms = read(xent, command).table("outcome")
    top = highest(counts, len(terms.names))
    assert (terms.names, terms["−p·"]) == (list(NAMES[top]), cells(special.entr(p[top])))
    assert terms.left_out == ROWS - len(top)
    for heading, values in (("count", counts), ("p", p), ("−p·", special.entr(p))):
        assert terms.rest[heading] == shows(np.delete(values, top).sum())
        assert terms.total[heading] == shows(values.sum())
    assert_terms(read(xent, f"{command} --all").table("outcome"), p, 1)


@pytest.mark.parametrize(
    ("arguments", "stdin"),
    [("--text abbcbdcbbc", ""), ("--observed --col v", as_csv(v=list("abbcbdcbbc"), other=range(10)))],
    ids=["text", "column"],
)
def test_observations_are_counted_commonest_first(xent, arguments, stdin):
    letters, counts = zip(*Counter("abbcbdcbbc").most_common())
    report, document = read(xent, f"entropy {arguments}", stdin), xent.json(f"entropy {arguments}", stdin)
    terms = report.table("outcome")
    assert (terms.names, terms["count"]) == ([names(letter) for letter in letters], cells(counts))
    assert_terms(terms, shares(np.array(counts)), 1)
    assert document["exact"] == comes_to(stats.entropy(counts))
    assert report.facts["Counted"] == shows(10, 4)
    assert [document["observations"], document["distinct"], document["value"]] == close([10, 4, stats.entropy(counts)])


def test_many_observed_values_keep_their_names(xent):
    counts = np.random.default_rng(5).permutation(ROWS) + 1
    terms = read(xent, "entropy --observed --col v", as_csv(v=np.repeat(NAMES, counts))).table("outcome")
    top = highest(counts, len(terms.names))
    assert (terms.names, terms["count"]) == (list(NAMES[top]), cells(counts[top]))


@in_each_unit
def test_several_distributions(xent, option, unit):
    lists = [np.array([0.3, 0.7]), np.array([0.25, 0.35, 0.4]), np.array([0.85, 0.05, 0.04, 0.06])]
    command, nats = f"entropy {' '.join(map(typed, lists))} {option}", np.array([stats.entropy(p) for p in lists])
    report = read(xent, command)
    for terms, p in zip(report.tables("outcome"), lists, strict=True):
        assert_terms(terms, p, unit)
    assert report.all_saying("H(list") == [comes_to(each, unit) for each in nats]
    side = report.table("perplexity")
    assert (side["H"], side.total["H"]) == (cells(nats / unit), shows(nats.sum() / unit))
    assert side["maximum"] == cells(np.log([2, 3, 4]) / unit)
    assert side["perplexity"] == cells(np.exp(nats))
    assert report.answer == shows(nats.sum() / unit, 3)
    assert report.answer == comes_to(nats.mean(), unit)
    assert report.saying("most uncertain") == names(side.names[nats.argmax()], side.names[nats.argmin()])
    document = xent.json(command)
    assert document["mean"] == close(nats.mean() / unit)
    assert field(document["results"], "value") == close(nats / unit)
    assert field(document["results"], "perplexity") == close(np.exp(nats))
    assert field(document["results"], "maximum") == close(np.log([2, 3, 4]) / unit)
    assert bars(*panels(xent, command)) == close([nats / unit])


def test_several_coins_lie_on_the_curve(xent):
    _, panel = panels(xent, "entropy 0.3,0.7 0.9,0.1 --bits")
    assert points(panel) == close([[0.7, 0.1], stats.bernoulli.entropy([0.7, 0.1]) / BIT])


@in_each_unit
@pytest.mark.parametrize("rows", [3, 8])
@pytest.mark.parametrize("source", ["typed", "table"])
def test_lists_of_counts_give_the_conditional_entropy(xent, option, unit, rows, source):
    counts = COUNTS[:rows, :3]
    arguments, stdin = (" ".join(map(typed, counts)), "") if source == "typed" else ("--col a,b,c", table(counts))
    nats, share = stats.entropy(counts, axis=1), shares(counts.sum(axis=1))
    report = read(xent, f"entropy {arguments} {option}", stdin)
    side = report.table("share")
    assert (side["H"], side["perplexity"]) == (cells(nats / unit), cells(np.exp(nats)))
    assert (side["share"], side.total["share"]) == (cells(share), shows(1))
    assert (side["share·H"], side.total["share·H"]) == (cells(share * nats / unit), shows(share @ nats / unit))
    assert report.answer == comes_to(share @ nats, unit)
    assert xent.json(f"entropy {arguments} {option}", stdin)["conditional_entropy"] == close(share @ nats / unit)


@in_each_unit
def test_a_short_table_shows_every_row(xent, option, unit):
    p = shares(COUNTS[:9, :3])
    nats, report = stats.entropy(p, axis=1), read(xent, f"entropy --col a,b,c {option}", table(p))
    side = report.table("perplexity")
    assert (side.names, side["H"]) == (list(NAMES[:9]), cells(nats / unit))
    assert side["terms"] == cells(*special.entr(p).T / unit)
    assert side["terms"] == [comes_to(each, unit) for each in nats]
    assert report.answer == comes_to(nats.mean(), unit)
    (panel,) = panels(xent, f"entropy --col a,b,c {option}", table(p))
    assert (list(panel.categories), bars(panel)) == (list(NAMES[:9]), close([nats / unit]))


@in_each_unit
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_a_long_table(xent, option, unit, weights):
    command = f"entropy --col a,b,c,d,e {option}" + ("" if weights is None else " --weight-col w")
    p, count = shares(COUNTS), ROWS if weights is None else weights.sum()
    nats = stats.entropy(p, axis=1)
    mean, report = np.average(nats, weights=weights), read(xent, f"{command} --all --by area", table(p))
    assert report.answer == shows(mean * count / unit, count)
    assert report.answer == comes_to(mean, unit)
    assert report.facts["Perplexity"] == shows(math.exp(mean))
    assert report.facts["Maximum"] == shows(5, math.log(5) / unit, 5)
    for title, order in (("most", highest(nats)), ("least", highest(-nats))):
        shown = report.table(title=title)
        rows = order[: len(shown.names)]
        assert shown.names == list(NAMES[rows])
        assert (shown["H ("], shown["perplexity"]) == (cells(nats[rows] / unit), cells(np.exp(nats[rows])))
        terms = -np.sort(-special.entr(p[rows])) / unit
        assert shown["terms"] == cells(terms[:, 0], terms[:, 1], terms[:, 2:].sum(axis=1))
        assert shown["terms"] == [comes_to(each, unit) for each in nats[rows]]
    every = report.table(title="every")
    assert (every.names, every["H"]) == (list(NAMES), cells(nats / unit))
    areas, sizes, means = by_group(GROUPS, nats, weights)
    groups = report.table("group")
    assert (groups.names, groups["rows"], groups["mean"]) == (list(areas), cells(sizes), cells(means / unit))

    document = xent.json(command, table(p))
    assert [document["mean"], document["rows"]] == close([mean / unit, ROWS])
    assert field(document["results"], "name") == list(NAMES)
    assert field(document["results"], "value") == close(nats / unit)
    rows = read_csv(xent, command, table(p))
    assert (list(rows.line), list(rows.name)) == (list(range(2, ROWS + 2)), list(NAMES))
    assert list(rows.entropy) == close(nats / unit)
    rows = read_csv(xent, f"{command} --by area", table(p))
    assert (list(rows.group), list(rows.rows), list(rows.entropy)) == (list(areas), list(sizes), close(means / unit))
    assert_spread(*panels(xent, command, table(p)), nats / unit, weights)


@in_each_unit
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_a_long_table_of_counts_has_both_means(xent, option, unit, weights):
    command = f"entropy --col a,b,c,d,e {option}" + ("" if weights is None else " --weight-col w")
    nats = stats.entropy(COUNTS, axis=1)
    mean = np.average(nats, weights=weights)
    conditional = np.average(nats, weights=COUNTS.sum(axis=1) * (1 if weights is None else weights))
    report, document = read(xent, command, table(COUNTS)), xent.json(command, table(COUNTS))
    assert report.answer == comes_to(mean, unit)
    assert report.facts["H(D|A)"] == shows(conditional / unit)
    assert report.facts["Perplexity"] == shows(math.exp(mean))
    assert [document["mean"], document["conditional_entropy"]] == close([mean / unit, conditional / unit])
    assert_spread(*panels(xent, command, table(COUNTS)), nats / unit, weights)


def test_a_long_table_of_yes_no_questions(xent):
    p = COUNTS[:, :3] / 61
    nats, report = stats.bernoulli.entropy(p), read(xent, "entropy --col a,b,c --binary", table(p))
    assert report.answer == shows(nats.sum(), nats.size, nats.mean())
    assert report.facts["Maximum"] == shows(2, math.log(2))
    shown = report.table(title="most")
    rows = highest(nats.mean(axis=1), len(shown.names))
    assert (shown["terms"], shown["H ("]) == (cells(*nats[rows].T / 3), cells(nats[rows].mean(axis=1)))


def test_rows_without_names_go_by_their_line(xent):
    p = shares(COUNTS[:, :3])
    report = read(xent, "entropy --all", as_csv(**dict(zip("abc", p.T))))
    most = report.table(title="most")
    assert most.names == cells(highest(stats.entropy(p, axis=1), len(most.names)) + 2)
    assert report.table(title="every").names == cells(range(2, ROWS + 2))
