"""Intervals under weights and clusters, groups that stand out, and the gates."""

import numpy as np
import pandas as pd
import pytest
from report_reading import as_csv, cells, close, field, mean_interval, names, paired_interval, read, shows
from scipy import special, stats

RNG = np.random.default_rng(7)
ROWS = 900
LOGITS = RNG.normal(-1, 2, ROWS)
Y = (RNG.random(ROWS) < special.expit(LOGITS)).astype(int)
SITE, PATIENT = RNG.choice(["north", "south", "west"], ROWS), RNG.integers(0, 60, ROWS)
MODELS = {
    "good": special.expit(LOGITS),
    "twin": special.expit(LOGITS + RNG.normal(0, 0.02, ROWS)),
    "patchy": special.expit(np.where(SITE == "west", -LOGITS, LOGITS)),
}
LOSSES = {name: -np.log(np.where(Y, q, 1 - q)) for name, q in MODELS.items()}
TABLE = as_csv(y=Y, site=SITE, patient=PATIENT, **MODELS)


def by_patient(values, rows=slice(None)):
    groups = pd.Series(values[rows]).groupby(PATIENT[rows])
    return groups.mean().to_numpy(), groups.size().to_numpy()


def test_the_interval_under_class_weights(xent):
    found = xent.json("xent --pred-col good --class-weights 1,5", TABLE)["interval"]
    assert found == pytest.approx(mean_interval(LOSSES["good"], np.where(Y, 5, 1)), rel=1e-7)


def test_clusters_are_the_units_of_every_interval(xent):
    found = xent.json("xent --pred-col good --cluster patient --by site", TABLE)
    assert found["interval"] == pytest.approx(mean_interval(*by_patient(LOSSES["good"])), rel=1e-7)
    for group in found["groups"]:
        own = by_patient(LOSSES["good"], group["name"] == SITE)
        assert group["interval"] == pytest.approx(mean_interval(*own), rel=1e-5)
    worse = xent.json("compare --pred-col good --pred-col patchy --cluster patient", TABLE)["results"][1]
    assert worse["difference_interval"] == close(paired_interval(*by_patient(LOSSES["patchy"] - LOSSES["good"])))


def test_repeating_each_row_in_its_cluster_adds_no_certainty(xent):
    repeated = as_csv(y=np.tile(Y, 3), p=np.tile(MODELS["good"], 3), case=np.tile(np.arange(ROWS), 3))
    assert xent.json("xent --cluster case", repeated)["interval"] == pytest.approx(mean_interval(LOSSES["good"]))


def test_each_group_has_an_interval_and_a_baseline(xent):
    command, sites = "xent --pred-col patchy --by site", list(dict.fromkeys(SITE))
    intervals = np.array([mean_interval(LOSSES["patchy"][site == SITE]) for site in sites])
    baselines = [stats.entropy(np.bincount(Y[site == SITE])) for site in sites]
    report, groups = read(xent, command, TABLE), xent.json(command, TABLE)["groups"]
    table = report.table("group")
    assert (table["interval"], table["baseline"]) == (cells(*intervals.T), cells(baselines))
    assert (field(groups, "interval"), field(groups, "baseline")) == (close(intervals), close(baselines))
    assert report.saying("higher") == names("west")
    assert read(xent, "xent --pred-col good --by site", TABLE).saying("No group differs")


@pytest.mark.parametrize(
    ("rows", "reason"),
    [("1,.9\n0,.6\n" * 4, "10 rows"), ("0,.01\n0,.02\n" * 50, "wrong picks"), ("1,0\n0,.6\n" * 9, "infinite")],
)
def test_the_report_says_why_there_is_no_interval(xent, rows, reason):
    assert xent.json("xent", "y,p\n" + rows)["interval"] is None
    assert reason in read(xent, "xent", "y,p\n" + rows).facts["interval"]


def test_an_interval_never_reaches_below_0(xent):
    assert xent.json("xent", "y,p\n" + "1,.999\n" * 8 + "1,.49\n1,.49\n1,1e-9\n")["interval"][0] == 0


@pytest.mark.parametrize("output", ["", "-q", "--json", "--format csv"])
@pytest.mark.parametrize(
    ("command", "stdin", "highest"),
    [
        ("xent --pred-col good", TABLE, LOSSES["good"].mean()),
        ("compare --pred-col good --pred-col patchy --bits", TABLE, LOSSES["patchy"].mean() / np.log(2)),
        ("entropy", "a,b\n.9,.1\n.5,.5\n1,0\n", np.log(2)),
        ("selfinfo 0.5 0.25", "", np.log(4)),
        ("softmax", "a,b\n0,1\n3,0\n", special.expit(3)),
        ("kl 0.7,0.3 0.4,0.6", "", stats.entropy([0.7, 0.3], [0.4, 0.6])),
        ("gain", "a,b\nx,yes\nx,yes\nz,no\nz,no\n", 1),
    ],
    ids=lambda value: str(value)[:12],
)
def test_fail_above(xent, command, stdin, highest, output):
    assert xent.run(f"{command} {output} --fail-above {highest + 1e-9}", stdin).code == 0
    failed = xent.run(f"{command} {output} --fail-above {highest - 0.01}", stdin)
    assert (failed.code, failed.err.splitlines()[-1]) == (3, shows(highest, highest - 0.01))


def test_infinity_is_above_any_limit(xent):
    assert xent.run("xent --true 1,0 --pred 0,1 --fail-above 1e300").code == 3


def test_fail_if_worse_allows_for_chance(xent):
    for first, later in (("good", "twin"), ("twin", "good"), ("patchy", "good")):
        assert xent.run(f"compare --pred-col {first} --pred-col {later} --fail-if-worse -q", TABLE).code == 0
    failed, gaps = (
        xent.run("compare --pred-col good --pred-col patchy --fail-if-worse", TABLE),
        LOSSES["patchy"] - LOSSES["good"],
    )
    assert (failed.code, failed.err) == (3, shows(gaps.mean(), *paired_interval(gaps)))


def test_a_new_infinite_loss_is_worse(xent):
    table = "y,a,b\n1,.5,0\n0,.4,.3\n"
    assert xent.run("compare --pred-col a --pred-col b --fail-if-worse", table).code == 3
    assert xent.run("compare --pred-col b --pred-col a --fail-if-worse", table).code == 0


def test_against_one_truth_any_worse_value_fails(xent):
    assert xent.run("compare --true 1 --pred 0.8 --pred 0.79 --fail-if-worse").code == 3
    assert xent.run("compare --true 1 --pred 0.8 --pred 0.8 --fail-if-worse").code == 0
    assert "second model" in xent.refusal("compare --true 1 --pred 0.8 --fail-if-worse", code=2)


def test_a_sample_with_no_positives_cannot_favour_the_surer_model(xent):
    table = "y,a,b\n" + "0,.001,.01\n" * 200
    assert "cannot tell" in xent.json("compare --fail-if-worse", table)["verdict"]


def test_an_empty_cluster_is_missing(xent):
    assert "line 3" in xent.refusal("xent --cluster doc", "y,p,doc\n1,.9,a\n0,.2,\n")
