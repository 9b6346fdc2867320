"""`drift`, against scipy on bins that are cut here by the documented rule."""

import math

import numpy as np
import pandas as pd
import pytest
from report_reading import bars, cells, close, field, in_each_unit, names, panels, read, read_csv, shows
from scipy import special, stats
from scipy.spatial import distance

import xentcli


def sample(rows, shift):
    rng = np.random.default_rng(rows)
    return pd.DataFrame(
        {
            "id": range(rows),
            "age": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(40 + 6 * shift, 10, rows)),
            "plan": rng.choice(["free", "pro", "team"], rows, p=[0.6, 0.3, 0.1]),
            "spend": rng.lognormal(3, 1, rows) * (rng.random(rows) < 0.4),
            "years": rng.integers(0, 60, rows),
            "stars": rng.integers(1, 6, rows),
        }
    )


def binned(before, after):
    if before.name in ("plan", "stars"):
        return pd.concat([before.value_counts(), after.value_counts()], axis=1).to_numpy().T
    has_own_bin = before.name == "spend"
    rest = np.sort(before[before > 0] if has_own_bin else before.dropna())
    edges = [rest[math.ceil(len(rest) * k / 10) - 1] for k in range(1, 10)]
    edges = [-np.inf, *[0] * has_own_bin, *edges, np.inf]
    counts = np.array([[*pd.cut(each, edges).value_counts(sort=False), each.isna().sum()] for each in (before, after)])
    return counts[:, counts.any(axis=0)]


def expected_of(before, after):
    tables = [binned(before[name], after[name]) for name in before.columns[1:]]
    shares = [table / table.sum(axis=1, keepdims=True) for table in tables]
    return shares, {
        "value": np.array([distance.jensenshannon(p, q) ** 2 for p, q in shares]),
        "kl_divergence": np.array([stats.entropy(q, p) for p, q in shares]),
        "psi": np.array([stats.entropy(q, p) + stats.entropy(p, q) for p, q in shares]),
        "p_value": np.array([stats.chi2_contingency(each, False, "log-likelihood").pvalue for each in tables]),
    }


BEFORE, AFTER = sample(1003, 0), sample(700, 1)
SHARES, EXPECTED = expected_of(BEFORE, AFTER)


@pytest.fixture
def command(xent):
    xent.write("a.csv", BEFORE.to_csv(index=False))
    xent.write("b.parquet", AFTER[AFTER.columns[::-1]].assign(extra=1).to_parquet())
    return "drift a.csv b.parquet"


@in_each_unit
def test_json_csv_and_the_ranking(xent, command, option, unit):
    expected = EXPECTED | {key: EXPECTED[key] / unit for key in ("value", "kl_divergence")}
    results, rows = xent.json(f"{command} {option}")["results"], read_csv(xent, f"{command} {option}")
    for key, values in expected.items():
        assert (
            field(results, key)
            == close(values)
            == rows[key.replace("value", "jensen_shannon") if key == "value" else key].to_numpy()
        )
    assert field(results, "drifted") == [True, False, False, False, False]
    report, order = read(xent, f"{command} {option}"), np.argsort(-expected["value"])
    table = report.table("p-value")
    for heading, key in {"JS": "value", "KL": "kl_divergence", "PSI": "psi"}.items():
        assert table[heading] == cells(expected[key][order])
    assert table["p-value"] == ["<0.001", *(f"{each:.3f}" for each in expected["p_value"][order[1:]])]
    assert report.saying("more than chance") == names("age") and report.saying("Only") == names("b.parquet", "extra")


def test_the_worst_columns_bins(xent, command):
    report, (p, q) = read(xent, command), SHARES[0]
    table, terms = report.table("JS term"), (special.rel_entr(p, (p + q) / 2) + special.rel_entr(q, (p + q) / 2)) / 2
    assert (table["before"], table["after"], table["JS term"]) == (cells(p), cells(q), cells(terms))
    assert (table["PSI term"], table.total["JS term"]) == (cells((q - p) * np.log(q / p)), shows(terms.sum()))
    assert report.answer == shows(terms.sum()) and report.saying("the most") == shows(terms.sum() / math.log(2))
    ranking, bins = panels(xent, command)
    assert (bars(ranking)[0], bars(bins)) == (close(np.sort(EXPECTED["value"])[::-1]), close(100 * SHARES[0]))


def test_long_samples_a_pipe_and_python_agree(xent):
    before, after = sample(30_000, 0).sort_values("spend"), sample(25_000, 1)
    xent.write("a.csv", before.to_csv(index=False))
    expected = expected_of(before, after)[1]["value"]
    assert xent.values("drift a.csv", after.to_csv(index=False)) == close(expected)
    assert [xentcli.drift(before[name], after[name]) for name in before.columns[1:]] == close(expected)


def test_rare_bins_are_pooled_for_the_test_and_an_empty_one_is_named(xent):
    xent.write("a.csv", "c\n" + "x\n" * 60 + "y\n" * 30 + "r\n" * 4 + "s\n" * 3)
    xent.write("b.csv", "c\n" + "x\n" * 40 + "y\n" * 50 + "r\n" * 2 + "novel\n" * 5)
    (found,) = xent.json("drift a.csv b.csv")["results"]
    assert found["p_value"] == close(stats.chi2_contingency([[60, 30, 7], [40, 50, 7]], False, "log-likelihood").pvalue)
    p, q = np.array([[60, 30, 4], [40, 50, 2]]) / 97
    note = read(xent, "drift a.csv b.csv").saying
    assert (found["psi"], note("infinite"), note("other bins")) == (
        "inf",
        names("novel", "s"),
        shows((q - p) @ np.log(q / p)),
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [("c a a b", "c a b b"), ("a a b", "b a b"), ("a a b", "a b b"), ("b a a", "a b b"), ("1 1 2", "1 2.0 2")],
)
def test_a_header_is_the_first_line_that_both_share(xent, before, after):
    for name, words in (("a.txt", before), ("b.txt", after)):
        xent.write(name, words.replace(" ", "\n"))
    assert xent.value("drift a.txt b.txt") == close(distance.jensenshannon([2, 1], [1, 2]) ** 2)


@pytest.mark.parametrize(
    ("after", "said"), [("u,v\n1,2\n", "no column in common"), ("age,plan\n1.5,free\noops,pro\n3,pro\n", "line 3")]
)
def test_refusals(xent, command, after, said):
    assert said in xent.refusal("drift a.csv", after)


def test_a_gate(xent, command):
    assert [xent.run(f"{command} --fail-above {EXPECTED['value'].max() * by}").code for by in (1.01, 0.99)] == [0, 3]


def test_one_frame_in_two_formats_has_not_drifted(xent):
    frame = pd.DataFrame({"ok": [True, False] * 20, "day": pd.to_datetime(["2024-01-06", "2024-01-07"] * 20)})
    xent.write("a.csv", frame.to_csv(index=False))
    for saved in (frame.to_parquet(), frame.to_json(orient="records", lines=True, date_format="iso")):
        assert xent.values("drift a.csv", saved) == [0, 0]


def test_a_stray_word_does_not_turn_a_measurement_into_categories(xent):
    xent.write("a.csv", "v\n" + "0.1\n0.2\n0.3\n" * 9 + "-\n")
    assert "'-'" in xent.refusal("drift a.csv", "v\n0.15\n0.25\n")
