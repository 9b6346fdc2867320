"""`joint` and gain from counts, against scikit-learn and scipy on seeded tables."""

import math

import mpmath
import numpy as np
import pandas as pd
import pytest
from report_reading import BIT, as_csv, cells, close, comes_to, in_each_unit, panels, read, read_csv, shows, typed
from scipy import linalg, stats
from sklearn.metrics import mutual_info_score, normalized_mutual_info_score

import xentcli

COUNTS = np.array([[30, 10, 5], [20, 45, 0]])
SHARED = mutual_info_score(None, None, contingency=COUNTS)


def measures(table):
    both, x, y = (stats.entropy(each) for each in (table.ravel(), table.sum(axis=1), table.sum(axis=0)))
    keys = {"joint_entropy": both, "entropy_x": x, "entropy_y": y, "x_given_y": both - y, "y_given_x": both - x}
    return keys | {"value": x + y - both}


def typed_rows(table):
    return " ".join(map(typed, table))


@pytest.mark.parametrize("seed", range(12))
def test_every_route_agrees_with_scikit_learn(xent, seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(0, rng.integers(2, 40), 3000)
    y = (x + rng.integers(0, rng.integers(2, 30), 3000)) % rng.integers(2, 35)
    table, rows = pd.crosstab(x, y), pd.DataFrame({"a": x, "b": y})
    expected = measures(table.to_numpy()) | {
        "value": mutual_info_score(x, y),
        "normalized": normalized_mutual_info_score(x, y),
    }
    for command, stdin in [
        (f"joint {typed_rows(table.to_numpy())}", ""),
        ("joint --col a,b", rows.to_csv()),
        ("joint", rows.value_counts().to_csv()),
        ("joint", pd.crosstab(x, y, margins=True).to_csv()),
        ("joint", pd.crosstab(x, y, normalize=True).to_csv()),
    ]:
        found = xent.json(command, stdin)
        assert [found[key] for key in expected] == close(list(expected.values())), command
        assert xent.text(command, stdin)
    assert [xentcli.mutual_information(x, y), xentcli.mutual_information(table)] == close([expected["value"]] * 2)


@in_each_unit
def test_the_working(xent, option, unit):
    command, expected = f"joint {typed_rows(COUNTS)} {option}", measures(COUNTS)
    report, sizes, each = read(xent, command), COUNTS.sum(axis=1), stats.entropy(COUNTS, axis=1)
    assert report.table("total")["total"] == cells(sizes) and report.table("total").total.values[1:4] == cells(
        COUNTS.sum(axis=0)
    )
    symbols = {"H(X,Y)": "joint_entropy", "H(X)": "entropy_x", "H(Y)": "entropy_y", "H(X|Y)": "x_given_y"}
    symbols |= {"I(X;Y)": "value", "H(Y|X)": "y_given_x"}
    for symbol, key in symbols.items():
        lines = [line for line in report.sentences if line.startswith(f"{symbol} =")]
        assert lines and lines == [comes_to(expected[key], unit)] * len(lines)
    given = report.table("H(Y|x)")
    assert (given["P(x)"], given["P(Y|x)"]) == (cells(sizes / 110), cells(*(COUNTS / sizes[:, None]).T))
    assert (given["H(Y|x)"], given["P(x)·H(Y|x)"]) == (cells(each / unit), cells(sizes / 110 * each / unit))
    lengths = np.array([expected[key] for key in symbols.values()]) / unit
    assert report.table(title="fit together").values[1] == cells(lengths)
    starts = [0, 0, lengths[3], 0, lengths[3], lengths[1]]
    assert np.array(panels(xent, command)[0].spans) == close(np.column_stack((starts, lengths)))
    assert report.saying("removes") == shows(SHARED / expected["entropy_y"], SHARED / expected["entropy_x"])
    assert read_csv(xent, command)["x_given_y"][0] == close(expected["x_given_y"] / unit)


def test_a_large_table_still_adds_up(xent):
    table = np.random.default_rng(0).integers(0, 9, (30, 25))
    shown = read(xent, f"joint {typed_rows(table)}").table("others")
    assert sum(map(int, [*shown["total"], shown.rest["total"]])) == table.sum() == int(shown.total["total"])


@pytest.mark.parametrize(
    "table",
    [
        "sex,a,b,c,Total / f,30,10,5,45 / m,20,45,0,65 / Total,50,55,5,110",
        "sex,0,1,2 / f,30,10,5 / m,20,45,0",
        "X\\Y,1,2,3 / 1,30,10,5 / 2,20,45,0",
        "X\\Y,1,2,3 / f,30,10,5 / m,20,45,0",
        "30 10 5 / 20 45 0",
        ",Total,a,b,c / f,45,30,10,5 / m,65,20,45,0",
        "x,0.0,0.5,1.0 / 1,30,10,5 / 2,20,45,0",
        "Y\\X,f,m / a,30,20 / b,10,45 / c,5,0",
        "u,v,proportion / 0,0,3/11 / 0,1,1/11 / 0,2,1/22 / 1,0,2/11 / 1,1,9/22",
        "x,a,b,c,P(X) / 1,3/11,1/11,1/22,9/22 / 2,2/11,9/22,0,13/22 / P(Y),5/11,1/2,1/22,1",
        "3/11,1/11,1/22,9/22 / 2/11,9/22,0,13/22 / 5/11,1/2,1/22,1",
        "u,v,count / 0,0,30 / 0,1,10 / 0,2,5 / 1,0,20 / 1,1,45",
    ],
)
def test_one_table_in_many_forms(xent, table):
    assert xent.value("joint", table.replace(" / ", "\n")) == close(SHARED)


@pytest.mark.parametrize(
    ("arguments", "table", "said"),
    [
        ("", "x,y / 0,1 / 1,1 / 1,0", "--counts"),
        ("", "0,1 / 1,1 / 1,0 / 1,1 / 1,0 / 0,0", "--col"),
        ("", "30,10,40 / 20,45,65 / 50,55,105", "sums"),
        ("", "s,a,b,Total / f,30,10,41 / m,20,45,65", "not the sum"),
        ("", ",u,v,Total / a,40,10,55 / b,10,40,50", "not the sum"),
        ("", ",x,y / 0,0,0 / 1,1,1 / 2,0,1", "--col x,y"),
        ("", "x,y,cases / 0,0,4 / 0,1,1 / 1,0,1 / 1,1,4", "--weight-col cases"),
        ("", "s,a,b / f,30, / m,20,45", "such cells are 0"),
        ("", "s,1,2 / f,30,10 / m,20,45", "--header"),
        ("--col a,b", "a,b,n / x,y,3 / z,y,4", "--weight-col n"),
        ("--col a,b", "a,b / " + " / ".join(f"{i}.5,x" for i in range(9)), "measurements"),
        (".9,.1 .3,.7", "", "--input stationary"),
        (".9,.3 .1,.7", "", "Each column"),
        ("1,0 0,1 --input stationary", "", "no single stationary"),
        ("1,2 3,4,5", "", "differ in length"),
        ("1,2 3,-1", "", "not negative"),
        (".9,.1 .3,.7 --input .5,.3,.2", "", "each of the 2 rows"),
    ],
)
def test_refusals(xent, arguments, table, said):
    assert said in xent.refusal(f"joint {arguments}", table.replace(" / ", "\n"))


def test_a_channel_matches_its_input_by_name(xent):
    found = xent.value("joint --input b=.7,a=.3", "x,u,v\na,.9,.1\nb,.2,.8\n")
    assert found == close(measures(np.array([[0.27, 0.03], [0.14, 0.56]]))["value"])


@pytest.mark.parametrize("states", [3, 30])
def test_a_chains_entropy_rate(xent, states):
    chain = np.random.default_rng(states).dirichlet(np.ones(states), states)
    chain[:, 0] = 0  # a state that is left for good
    chain /= chain.sum(axis=1, keepdims=True)
    shares = abs(linalg.null_space(chain.T - np.eye(states))[:, 0])
    names = [f"s{i}" for i in range(states)]
    found = xent.json("joint --input stationary", pd.DataFrame(chain, names, names)[names[::-1]].to_csv())
    assert list(found["stationary"].values()) == close(shares / shares.sum())
    assert found["y_given_x"] == close(np.average(stats.entropy(chain, axis=1), weights=shares))


def test_a_periodic_chain_has_one_stationary_distribution(xent):
    assert xent.value("joint 0,1 1,0 --input stationary --bits") == 1


def test_nearly_certain_and_nearly_independent_tables_keep_their_digits(xent):
    with mpmath.workdps(60):
        small, gap = mpmath.mpf("1e-20"), mpmath.mpf("1e-9")
        rate = -small * mpmath.log(small) - (1 - small) * mpmath.log(1 - small)
        shared = sum((0.5 + 2 * step) * mpmath.log(1 + 4 * step) for step in (gap, -gap))
    assert xent.json("joint 1,1e-20 1e-20,1 --normalize")["y_given_x"] == pytest.approx(float(rate), rel=1e-12, abs=0)
    found = xent.value("joint .250000001,.249999999 .249999999,.250000001")
    assert found == pytest.approx(float(shared), rel=1e-12, abs=0)


def test_expect_names_the_measure_that_was_given(xent):
    found = xent.json(f"joint {typed_rows(COUNTS)} --expect {measures(COUNTS)['x_given_y']:.5f}", code=3)
    assert "H(X|Y)" in found["explanations"][0]["name"]


def test_gain_from_counts(xent):
    left, report = measures(COUNTS)["y_given_x"], read(xent, f"gain {typed_rows(COUNTS)}")
    assert (report.saying("H(D|A) ="), report.answer) == (comes_to(left, BIT), comes_to(SHARED, BIT))
    assert xent.value("gain --counts", "f,a,b,c,total\nu,30,10,5,45\nv,20,45,0,65\n") == close(SHARED / BIT)
    assert xent.value("gain --counts", "age,yes,no\n20,6,2\n30,3,3\n") == close(xent.value("gain 6,2 3,3"))
    assert xent.value("gain 0,4 0,6") == 0
    assert "xent gain" in xent.text(f"entropy {typed_rows(COUNTS)}")


def test_every_node_and_every_threshold_is_worked(xent):
    heat, sky = np.array([1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, 8.5]), np.array(list("aaaaabab"))
    play = np.array(list("nnnnynyn"))
    command, table = "gain --tree --all", as_csv(heat=heat, sky=sky, play=play)
    report = read(xent, command, table)
    for shown, rows in zip(report.tables(title="Each threshold"), (heat > 0, heat > 5), strict=True):
        cuts = heat[rows][:-1] + 0.5
        gains = [mutual_info_score(heat[rows] > cut, play[rows]) / BIT for cut in cuts]
        assert (shown.names, shown["gain"]) == (cells(cuts), cells(gains))
    assert report.table(title="Where heat > 5")["count"] == ["2", "2"]
    assert report.all_saying("g(D,sky)")[-1] == comes_to(math.log(2), BIT)
    drawn = [(depth, branch) for depth, branch, _ in panels(xent, command, table)[0].tree]
    assert drawn == [(0, ""), (1, "≤ 5"), (1, "> 5"), (2, "a"), (2, "b")]
