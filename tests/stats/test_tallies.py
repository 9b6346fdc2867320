"""Running summaries: any split into blocks gives the same figures, and the intervals mean what they say."""

import math
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import exact_reference as exact
import numpy as np
import pytest
from exact_reference import assert_close, mp
from scipy import integrate, stats
from sklearn import metrics

from xentcli.core import measures
from xentcli.core.arrays import largest, sums_by
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Labels, Weights, YesNo
from xentcli.core.tally import Mean, merged, student_quantile
from xentcli.stats import classification, scores
from xentcli.stats.one_pass import gather


@pytest.fixture(autouse=True)
def infinity_is_an_answer():
    with np.errstate(all="ignore"):
        yield


def blocks(rng, rows, count):
    cuts = np.sort(rng.choice(np.arange(1, rows), count - 1, replace=False))
    return [slice(*ends) for ends in pairwise([0, *cuts, rows])]


def gathered(batches, *statistics):
    dataset = SimpleNamespace(conventions=Conventions(), map=lambda work: map(work, batches))
    return gather(dataset, measures.cross_entropy, statistics)


def test_students_quantile():
    for freedom in [*np.arange(3, 40, 0.25), 1e3, 1e9]:
        assert student_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=2e-3)


@pytest.mark.parametrize("count", [1, 2, 17, 200])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 1), (0, 1e300), (0, 1e-300)])
@pytest.mark.parametrize("heft", [None, 1.0, 1e300, 1e-300])
def test_mean_and_interval_in_any_blocks(count, offset, scale, heft):
    rng = np.random.default_rng(count)
    values = offset + rng.exponential(size=200) * scale
    weights = np.ones(200) if heft is None else rng.integers(0, 9, 200) * heft
    parts = blocks(rng, 200, count)
    mean = merged(Mean.of(values[part], heft and weights[part], spread=True) for part in parts)

    centre = exact.mean(values, weights)
    sample = 1 / mp.fsum(share**2 for share in exact.shares(weights))
    variance = exact.mean([(exact.number(value) - centre) ** 2 for value in values], weights)
    margin = stats.t.ppf(0.975, float(sample - 1)) * mp.sqrt(variance / (sample - 1))
    low, high = mean.interval
    assert_close(mean.value, centre)
    assert_close(low / 2 + high / 2, centre)
    assert_close((high - low) / 2, margin, 1e-7)


def test_interval_of_a_small_sample_is_scipys():
    values = np.array([0.1, 0.9, 0.4, 2.0])
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert Mean.of(values, spread=True).interval == pytest.approx(expected, abs=2e-3 * (expected.high - values.mean()))


def test_equal_values_leave_no_doubt():
    assert Mean.of(np.full(7, 0.1), spread=True).interval == pytest.approx((0.1, 0.1), rel=1e-15)


@pytest.mark.parametrize(
    ("values", "weights"), [([1, 2, 3], None), ([1, 2, 3, 4, 5], [9, 1, 1, 1, 1]), ([1, 2, 3, 4, math.inf], None)]
)
def test_no_interval_from_too_little_or_from_infinity(values, weights):
    assert Mean.of(np.array(values, float), weights and np.array(weights, float), spread=True).interval is None


def test_infinite_rows_count_only_with_weight():
    values = np.array([1, math.inf, 3, math.inf])
    assert Mean.of(values, np.array([1.0, 0, 1, 0])).value == 2
    mean = Mean.of(values, np.array([1.0, 0, 1, 5]))
    assert (mean.value, mean.finite_mean, mean.infinite, mean.divisor) == (math.inf, 2, 1, 7)


def test_values_at_both_ends_of_the_float_range():
    mean = Mean.of(np.array([1.7e308] * 19 + [-1.7e308]), spread=True)
    assert mean.value == pytest.approx(1.53e308)
    assert mean.interval[0] == pytest.approx(1.53e308 - stats.t.ppf(0.975, 19) * 0.17e308, rel=1e-4)


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_the_truth_95_times_in_100(weighted):
    """The chance of yes is uniform. One model knows it, and the other hedges halfway to one half."""
    rng, trials, rows = np.random.default_rng(11), 2500, 600
    loss = integrate.quad(lambda p: stats.entropy([p, 1 - p]), 0, 1)[0]
    difference = integrate.quad(lambda p: stats.entropy([p, 1 - p], [0.25 + p / 2, 0.75 - p / 2]), 0, 1)[0]
    plain = paired = 0
    for _ in range(trials):
        chance = rng.random(rows)
        truth = Labels((rng.random(rows) < chance).astype(np.intp), 2)
        weights = rng.exponential(size=rows) if weighted else None
        batch = Batch(np.arange(rows), truth, [YesNo(0.25 + chance / 2), YesNo(chance)], [], weights)
        totals = gathered([batch], scores.means_and_spreads, scores.differences)
        low, high = totals[scores.means_and_spreads][1].interval
        plain += low < loss < high
        low, high = totals[scores.differences][0, 1].interval
        paired += low < -difference < high
    assert [plain / trials, paired / trials] == pytest.approx([0.95, 0.95], abs=0.02)


@pytest.mark.parametrize("classes", [3, 15])
@pytest.mark.parametrize("count", [1, 4, 60])
def test_a_reports_figures_in_any_blocks(classes, count):
    rng, rows = np.random.default_rng(count), 300
    labels, weights, groups = (
        rng.integers(classes, size=rows),
        rng.integers(0, 4, rows) / 3,
        rng.choice(list("abc"), rows),
    )
    first, second = rng.dirichlet(np.ones(classes), (2, rows))
    batches = [
        Batch(
            np.arange(rows)[part],
            Labels(labels[part], classes),
            [Weights(first[part]), Weights(second[part])],
            [first[part], second[part]],
            weights[part],
            groups=TextColumn.of(groups[part].tolist()),
        )
        for part in blocks(rng, rows, count)
    ]
    wanted = (
        scores.row_count,
        scores.means,
        scores.squared_errors,
        scores.class_mass,
        scores.groups,
        scores.highest_rows,
    )
    totals, picks = gathered(batches, *wanted, classification.outcomes), first.argmax(axis=1)
    losses = -np.log(first[np.arange(rows), labels])
    assert totals[scores.row_count] == rows
    assert_close(totals[scores.means][0].value, metrics.log_loss(labels, first, sample_weight=weights))
    assert_close(totals[scores.squared_errors][0].value, metrics.brier_score_loss(labels, first, sample_weight=weights))
    assert_close(
        totals[classification.outcomes][0].accuracy, metrics.accuracy_score(labels, picks, sample_weight=weights)
    )
    assert totals[classification.outcomes][0].picked(classes) == pytest.approx(
        dict(enumerate(np.bincount(picks, weights)))
    )
    assert_close(scores.baseline(totals[scores.class_mass], 1), stats.entropy(np.bincount(labels, weights)))
    for name, (size, weight, total, infinite) in totals[scores.groups][0].items():
        own = groups == name
        assert (size, infinite) == (own.sum(), 0)
        assert_close(total / weight, np.average(losses[own], weights=weights[own]))
    worst = np.argsort(-losses * (weights > 0))[: scores.KEPT_ROWS]
    assert [kept.batch.lines[kept.row] for kept in totals[scores.highest_rows].details] == worst.tolist()


def test_sums_by_key_do_not_drift():
    (total,) = sums_by(np.zeros(2_000_000, np.intp), np.full(2_000_000, 0.1))
    assert total == float(Fraction(0.1) * 2_000_000)


@pytest.mark.parametrize("rows", [1, 20, 21, 5000])
@pytest.mark.parametrize("distinct", [1, 3, 10**6])
def test_the_largest_values_come_earliest_first(rows, distinct):
    values = np.random.default_rng(rows).integers(distinct, size=rows).astype(float)
    assert largest(values, 20).tolist() == sorted(range(rows), key=lambda row: -values[row])[:20]
