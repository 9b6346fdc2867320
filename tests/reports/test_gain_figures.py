"""Every figure of `gain` and its tree, against scipy and scikit-learn."""

import math

import numpy as np
import pandas as pd
import pytest
from report_reading import (
    BIT,
    as_csv,
    bars,
    cells,
    close,
    comes_to,
    field,
    highest,
    in_each_unit,
    names,
    panels,
    read,
    read_csv,
    shows,
)
from scipy import special, stats
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

RNG = np.random.default_rng(16)
ROWS = 90
DAYS = pd.DataFrame(
    {
        "wind": RNG.choice(["calm", "gusty"], ROWS, p=[0.7, 0.3]),
        "sky": RNG.choice(["clear", "cloud", "rain", "fog"], ROWS),
        "degrees": (RNG.permutation(ROWS) + 2) / 4,
        "w": RNG.integers(1, 5, ROWS),
    }
)
LIKING = (
    DAYS.sky.map({"clear": 2, "cloud": 1, "rain": -2, "fog": -1}) + 2.5 * (DAYS.degrees > 18) + RNG.normal(size=ROWS)
)
DAYS["travel"] = np.select([LIKING > 2, LIKING > -1], ["walk", "bike"], "bus")
FEATURES = ["wind", "sky", "degrees"]
plain_and_weighted = pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])


def given(weighted):
    """The command, its input, and the same days with the weight that each has."""
    if weighted:
        return "gain --target travel --weight-col w", DAYS.to_csv(index=False), DAYS
    return "gain --target travel", DAYS.drop(columns="w").to_csv(index=False), DAYS.assign(w=1)


class Split:
    def __init__(self, days, feature):
        self.feature, self.threshold, self.branches = feature, math.nan, days[feature]
        if feature == "degrees":
            stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(days[[feature]], days.travel, days.w)
            self.threshold = stump.tree_.threshold[0]
            self.branches = (days.degrees > self.threshold).map({False: "≤", True: ">"}) + f" {self.threshold:g}"
        self.counts = days.w.groupby([self.branches, days.travel]).sum().unstack(fill_value=0)
        self.gain = mutual_info_score(None, None, contingency=self.counts.to_numpy())
        self.whole, self.spread = stats.entropy(self.counts.sum()), stats.entropy(self.counts.sum(axis=1))
        self.left, self.ratio = self.whole - self.gain, self.gain / self.spread if self.spread else 0


def each(splits, figure):
    return np.array([getattr(split, figure) for split in splits])


def assert_branches(table, split, unit):
    counts = split.counts.loc[table.names]
    entropies, shares = stats.entropy(counts, axis=1) / unit, counts.sum(axis=1) / split.counts.sum().sum()
    assert (table["H(branch)"], table["share"]) == (cells(entropies), cells(shares))
    assert (table["share·H"], table.total["share·H"]) == (cells(shares * entropies), shows(split.left / unit))
    assert table.total["share"] == shows(1)


@in_each_unit
@plain_and_weighted
def test_the_working(xent, option, unit, weighted):
    command, stdin, days = given(weighted)
    report, totals = read(xent, f"{command} {option}", stdin), days.w.groupby(days.travel).sum()
    assert report.facts["Target"] == shows(3, ROWS)
    target = report.table("count")
    counts = totals[target.names]
    assert (target["count"], target["p"]) == (cells(counts), cells(counts / totals.sum()))
    assert target["−p·"] == cells(special.entr(counts / totals.sum()) / unit)
    assert (target.total["count"], target.total["−p·"]) == (shows(totals.sum()), shows(stats.entropy(totals) / unit))
    assert report.saying("H(D)") == comes_to(stats.entropy(totals), unit)
    for feature in FEATURES:
        split, table = Split(days, feature), report.table(feature, "share")
        assert sorted(table.names) == sorted(split.counts.index)
        assert_branches(table, split, unit)
        for name, total in totals.items():
            assert (table[name], table.total[name]) == (cells(split.counts.loc[table.names, name]), shows(total))
        assert report.saying(f",{feature})") == shows(split.whole / unit, split.left / unit, split.gain / unit)
        assert report.saying(f",{feature})") == comes_to(split.gain, unit)


@in_each_unit
@plain_and_weighted
def test_the_ranking(xent, option, unit, weighted):
    command, stdin, days = given(weighted)
    splits = sorted((Split(days, feature) for feature in FEATURES), key=lambda split: -split.gain)
    report, best = read(xent, f"{command} {option}", stdin), splits[0]
    table = report.table("ratio")
    assert table.names == [names(split.feature) for split in splits]
    assert table.names == cells(each(splits, "threshold"))
    assert names("degrees", "≤") in table.names
    for heading, figure in (("H(D|A)", "left"), ("gain", "gain"), ("H(A)", "spread")):
        assert table[heading] == cells(each(splits, figure) / unit), heading
    assert table["ratio"] == cells(each(splits, "ratio"))
    assert (report.answer, report.saying("ID3")) == (names(best.feature), names(best.feature))
    assert (report.answer, report.saying("ID3")) == (comes_to(best.gain), shows(best.gain / best.whole))


@pytest.mark.parametrize("counts", [(1, 2, 4), (3, 5, 11), (2, 7, 13), (1, 9, 10)])
def test_a_perfect_feature_leaves_exactly_nothing(xent, counts):
    travel = np.repeat(["walk", "bike", "bus"], counts)
    (result,) = xent.json("gain --target travel", as_csv(ticket=travel, travel=travel))["results"]
    assert (result["value"], result["conditional_entropy"]) == (close(stats.entropy(counts, base=2)), 0)


def test_the_gain_ratio_can_choose_another_feature(xent):
    days = pd.DataFrame({"many": list("aabbccddeeff"), "few": list("xxxxxyyyyyyy"), "travel": list("ppppppqqqqqq")})
    many, few = (Split(days.assign(w=1), feature) for feature in ("many", "few"))
    assert many.gain > few.gain and many.ratio < few.ratio
    report = read(xent, "gain --target travel", days.to_csv(index=False))
    assert (report.saying("ID3"), report.saying("C4.5")) == (names("many"), names("few"))


@in_each_unit
@plain_and_weighted
def test_json_csv_and_the_picture_keep_the_order_of_the_columns(xent, option, unit, weighted):
    command, stdin, days = given(weighted)
    command, splits = f"{command} {option}", [Split(days, feature) for feature in FEATURES]
    document, rows, gains = xent.json(command, stdin), read_csv(xent, command, stdin), each(splits, "gain") / unit
    results = document["results"]
    assert (document["entropy"], document["rows"]) == (close(splits[0].whole / unit), ROWS)
    assert document["best"] == FEATURES[gains.argmax()]
    assert field(results, "name") == list(rows.name) == FEATURES
    assert field(results, "split_entropy") == close(each(splits, "spread") / unit)
    assert results[2]["threshold"] == splits[2].threshold
    assert list(rows.threshold) == close(each(splits, "threshold"))
    for key, column, expected in (
        ("value", "information_gain", gains),
        ("conditional_entropy", "conditional_entropy", each(splits, "left") / unit),
        ("gain_ratio", "gain_ratio", each(splits, "ratio")),
    ):
        assert (field(results, key), list(rows[column])) == (close(expected), close(expected)), key
    assert xent.values(command, stdin) == close(gains)
    (panel,) = panels(xent, command, stdin)
    assert (list(panel.categories), bars(panel)) == (FEATURES, close([gains]))


def test_many_branches_and_classes_are_cut_to_the_largest(xent):
    rng = np.random.default_rng(17)
    days = pd.DataFrame(
        [(f"t{town}", f"k{way}") for town in range(24) for way in range(10)], columns=["town", "travel"]
    )
    days["w"] = rng.integers(1, 900, len(days))
    split = Split(days, "town")
    table = read(xent, "gain --target travel --weight-col w", days.to_csv(index=False)).table("share")
    sizes, totals = split.counts.sum(axis=1), split.counts.sum()
    assert table.names == list(sizes.nlargest(len(table.names)).index)
    assert_branches(table, split, BIT)
    ways = [label for label in table.labels if label in totals]
    assert ways == list(totals.nlargest(len(ways)).index)
    counts = split.counts[ways].assign(others=split.counts.drop(columns=ways).sum(axis=1))
    for way, column in counts.items():
        assert table[way] == cells(column[table.names])
        assert (table.rest[way], table.total[way]) == (shows(column.drop(table.names).sum()), shows(column.sum()))
    rest = split.counts.drop(table.names)
    shares = rest.sum(axis=1) / sizes.sum()
    assert (table.left_out, table.rest["share"]) == (len(rest), shows(shares.sum()))
    assert table.rest["share·H"] == shows(shares @ stats.entropy(rest, axis=1, base=2))


def test_many_features_are_cut_to_the_best(xent):
    rng = np.random.default_rng(18)
    features = {f"f{i}": rng.choice(list("abc"), ROWS) for i in range(24)}
    gains = np.array([mutual_info_score(DAYS.travel, values) for values in features.values()]) / BIT
    report = read(xent, "gain --target travel", as_csv(**features, travel=DAYS.travel))
    table = report.table("ratio")
    top = highest(gains, len(table.names))
    assert (table.names, table["gain"]) == ([f"f{i}" for i in top], cells(gains[top]))
    assert table.left_out == 24 - len(top)
    assert [working.labels[0] for working in report.tables("share")] == [f"f{top[0]}"]


def nodes(node, days, depth=0):
    """Each node of the JSON tree, depth first, with the days that reach it and the split that ID3 would make."""
    best = None
    if depth < 2 and days.travel.nunique() > 1:
        best = max((Split(days, feature) for feature in FEATURES), key=lambda split: split.gain)
    yield node, depth, days.w.groupby(days.travel).sum(), best
    children = node.get("children", [])
    assert sorted(child["branch"] for child in children) == (sorted(best.counts.index) if best else [])
    for child in children:
        yield from nodes(child, days[best.branches == child["branch"]], depth + 1)


@in_each_unit
@plain_and_weighted
def test_the_tree(xent, option, unit, weighted):
    command, stdin, days = given(weighted)
    command += f" --tree --max-depth 2 {option}"
    report, rows = read(xent, command, stdin), read_csv(xent, command, stdin).to_dict("records")
    walk = list(nodes(xent.json(command, stdin)["tree"], days))
    for (node, depth, counts, best), text, row in zip(walk, report.outline, rows, strict=True):
        assert node["counts"] == counts.to_dict()
        assert counts[node["class"]] == counts.max()
        assert (row["depth"], row["class"], row["count"]) == (depth, node["class"], counts.sum())
        if depth:
            assert (text, row["branch"]) == (names(node["branch"]), node["branch"])
        if best:
            assert (node["feature"], row["feature"], text) == (best.feature, best.feature, names(best.feature))
            assert [node["gain"], row["information_gain"]] == close([best.gain / unit] * 2)
            assert node.get("threshold", math.nan) == close(best.threshold)
            assert text == shows(best.gain / unit)
        else:
            assert text == names(node["class"], node["class"], counts.max())
            assert text == shows(*sorted(counts, reverse=True))
    assert report.saying("leaves") == shows(sum(best is None for *_, best in walk), 2)


def test_a_threshold_has_the_digits_that_part_the_rows(xent):
    table = "ms,y\n1700000000001,a\n1700000000002,a\n1700000000004,b\n1700000000007,b\n"
    assert "≤ 1700000000003 → a" in xent.text("gain --numeric ms --tree", table)


def test_the_share_of_a_missing_row_grows_no_branch(xent):
    table = "x,y\n1.5,a\n2.5,a\n3.5,b\n4.5,b\n5.5,b\n6.5,b\n7.5,b\n,a\n"
    assert "2 leaves and depth 1" in xent.text("gain --tree --skip-missing", table)


def test_col_picks_the_features(xent):
    assert xent.values("gain --col b,c", "a,b,c,y\nu,u,u,x\nu,u,v,x\nv,v,u,z\nv,v,v,z\n") == close([1, 0])
