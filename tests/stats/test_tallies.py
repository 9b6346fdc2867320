"""Running summaries: any split into blocks gives the same figures, and the intervals mean what they say."""

import math
from fractions import Fraction
from itertools import pairwise
from types import SimpleNamespace

import exact_reference as exact
import numpy as np
import pytest
from exact_reference import assert_close
from scipy import stats
from sklearn import metrics

from xentcli.core import measures
from xentcli.core.arrays import largest, sums_by
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Labels, Weights
from xentcli.core.tally import Mean, merged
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
    dataset = SimpleNamespace(conventions=Conventions(), map=lambda work, again: map(work, batches))
    return gather(dataset, measures.cross_entropy, statistics)


@pytest.mark.parametrize("count", [1, 2, 17, 200])
@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 1), (0, 1e300), (0, 1e-300)])
@pytest.mark.parametrize("heft", [None, 1.0, 1e300, 1e-300])
def test_mean_in_any_blocks(count, offset, scale, heft):
    rng = np.random.default_rng(count)
    values = offset + rng.exponential(size=200) * scale
    weights = np.ones(200) if heft is None else rng.integers(0, 9, 200) * heft
    parts = blocks(rng, 200, count)
    mean = merged(Mean.of(values[part], heft and weights[part]) for part in parts)
    assert_close(mean.value, exact.mean(values, weights))


def test_infinite_rows_count_only_with_weight():
    values = np.array([1, math.inf, 3, math.inf])
    assert Mean.of(values, np.array([1.0, 0, 1, 0])).value == 2
    mean = Mean.of(values, np.array([1.0, 0, 1, 5]))
    assert (mean.value, mean.finite_mean, mean.infinite, mean.divisor) == (math.inf, 2, 1, 7)


def test_values_at_both_ends_of_the_float_range():
    mean = Mean.of(np.array([1.7e308] * 19 + [-1.7e308]))
    assert mean.value == pytest.approx(1.53e308)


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
