"""Gains, thresholds and the level-wise tree, against scikit-learn, mpmath and a plain recursive ID3."""

import math
from collections import defaultdict
from itertools import pairwise

import exact_reference as exact
import numpy as np
import pytest
from exact_reference import assert_close, assert_divergence
from scipy import stats
from sklearn.metrics import mutual_info_score

from xentcli import information_gain
from xentcli.core.gain import Cases
from xentcli.core.splits import Feature, Split, best_split
from xentcli.core.tree import LEAF, grow


@pytest.fixture(autouse=True)
def infinity_is_an_answer():
    with np.errstate(all="ignore"):
        yield


def features_of(columns, labels, weights=None):
    """Columns of floats are measurements, and columns of integers are categories."""
    cases = Cases(np.zeros(len(labels), np.intp), 1, np.asarray(labels), max(labels) + 1, weights)
    return [
        Feature("", column, None if column.dtype == float else list(map(str, range(column.max() + 1))), cases)
        for column in map(np.asarray, columns)
    ]


def split_of_table(table):
    branches, labels = np.nonzero(table)
    return Split(*features_of([branches], labels, np.array(table, float)[branches, labels]))


def exact_gain(table):
    joint = np.array(exact.shares(np.ravel(table))).reshape(np.shape(table))
    return exact.entropy(joint.sum(axis=0)) + exact.entropy(joint.sum(axis=1)) - exact.entropy(joint.ravel())


@pytest.mark.parametrize("seed", range(10))
def test_gain_is_mutual_information(seed):
    rng = np.random.default_rng(seed)
    feature, target = (rng.integers(rng.integers(2, 40), size=300) for _ in range(2))
    names, counts = feature.astype(str).astype(object) + "x", rng.integers(0, 4, 300)
    assert_close(information_gain(names, target), mutual_info_score(feature, target) / math.log(2))
    repeated = mutual_info_score(feature.repeat(counts), target.repeat(counts))
    assert_close(information_gain(names, target, weights=counts, base=math.e), repeated)
    split = Split(*features_of([feature], target))
    assert_close(split.gain_ratio, mutual_info_score(feature, target) / stats.entropy(np.bincount(feature)))


@pytest.mark.parametrize(
    "table",
    [
        [[500_000, 500_001], [500_001, 500_000]],
        [[1e9, 1], [1e9, 0]],
        [[0.3, 0.3, 1e-10], [0.2, 0.2, 0]],
        [[1, 0], [0, 1e-12]],
        [[1, 0], [0, 1e-200]],
        [[1, 2, 0], [2, 1, 0], [0, 0, 1e-320]],
        [[1e308, 1.5e308], [1.7e308, 1e300]],
        [[5e-324, 1e-323], [1.5e-323, 0]],
    ],
)
def test_gains_at_the_extremes(table):
    assert_divergence(split_of_table(table).gain, exact_gain(table))


def test_gains_under_weights_of_many_sizes():
    rng = np.random.default_rng(0)
    for case in range(60):
        rows, columns = (10 ** -rng.uniform(0, [1, 12][case % 2], rng.integers(2, 5)) for _ in range(2))
        table = np.outer(rows, columns)
        table *= 1 + rng.random(table.shape) * 10 ** -rng.uniform(0, 9)
        table[-1, -1] *= case % 3 > 0
        assert_divergence(split_of_table(table).gain, exact_gain(table))


@pytest.mark.parametrize("largest", [9, 10**6])
def test_an_independent_feature_gains_exactly_nothing(largest):
    rng = np.random.default_rng(1)
    for _ in range(30):
        assert split_of_table(np.outer(rng.integers(1, largest, 4), rng.integers(1, largest, 3))).gain == 0


def plain_entropy(rows, labels, weights):
    totals = defaultdict(float)
    for row in rows:
        totals[labels[row]] += weights[row]
    size = sum(totals.values())
    return -sum(total / size * math.log(total / size) for total in totals.values())


def plain_splits(column, rows):
    """Each threshold, lowest first, with the rows of each branch."""
    known = sorted({column[row] for row in rows if not math.isnan(column[row])})
    midpoints = [(low + high) / 2 for low, high in pairwise(known)] or [math.inf]
    for threshold in midpoints if column.dtype == float else [None]:
        branches = defaultdict(list)
        for row in rows:
            value = column[row]
            branches[value if threshold is None else 2 if math.isnan(value) else int(value > threshold)].append(row)
        yield threshold, branches


def plain_id3(columns, labels, weights, rows, depth_left):
    """A leaf is its classes, and a question is (column, threshold, gain, subtree of each branch)."""
    classes, best = sorted({labels[row] for row in rows}), None
    if len(classes) == 1 or depth_left == 0:
        return classes
    for index, column in enumerate(columns):
        for threshold, branches in plain_splits(column, rows):
            left = sum(weights[own].sum() * plain_entropy(own, labels, weights) for own in branches.values())
            gain = plain_entropy(rows, labels, weights) - left / weights[rows].sum()
            if len(branches) > 1 and (best is None or gain > best[2] + 1e-12):
                best = index, threshold, gain, branches
    if best is None:
        return classes
    below = {branch: plain_id3(columns, labels, weights, own, depth_left - 1) for branch, own in best[3].items()}
    return best[0], best[1], pytest.approx(best[2], abs=1e-12), below


def nested(tree, depth=0, node=0):
    level = tree.levels[depth]
    if level.feature[node] == LEAF:
        return [label for label, _ in level.class_counts(node)]
    children = range(*level.first_child[node : node + 2])
    below = {tree.levels[depth + 1].branch[child]: nested(tree, depth + 1, child) for child in children}
    threshold = level.threshold[node]
    return level.feature[node], None if math.isnan(threshold) else threshold, level.gain[node], below


def random_table(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(4, 50)
    measured = [np.where(rng.random(rows) < gaps, np.nan, rng.integers(9, size=rows) / 2) for gaps in (0, 0.3)]
    columns = [rng.integers(3, size=rows), *measured, rng.integers(2, size=rows)]
    weights = [None, rng.integers(1, 4, rows) / 10, rng.random(rows) * 1e200][seed % 3]
    return [*columns, columns[0], columns[1]], rng.integers(3, size=rows), weights


@pytest.mark.parametrize("seed", range(30))
def test_the_best_threshold_is_the_one_that_brute_force_finds(seed):
    columns, labels, weights = random_table(seed)
    plain_weights = np.ones(len(labels)) if weights is None else weights
    for column in columns[1:3]:
        _, threshold, gain, _ = plain_id3([column], labels, plain_weights, list(range(len(labels))), 1)
        split = Split(*features_of([column], labels, weights))
        assert (split.threshold, split.gain) == (threshold, gain)


@pytest.mark.parametrize(
    "values", [(1.0, math.nextafter(1, 2)), (5e-324, 1e-323), (1e308, 1.7e308), (-math.inf, math.inf), (0.0, math.inf)]
)
def test_a_threshold_parts_any_two_values(values):
    assert_close(Split(*features_of([values], [0, 1])).gain, math.log(2))


def test_a_feature_that_is_always_missing_gains_nothing():
    split = Split(*features_of([[math.nan, math.nan]], [0, 1]))
    assert (split.gain, split.gain_ratio) == (0, 0)


@pytest.mark.parametrize("seed", range(45))
def test_the_tree_is_that_of_plain_id3(seed):
    columns, labels, weights = random_table(seed)
    depth = [None, None, 0, 1, 2][seed % 5]
    plain_weights = np.ones(len(labels)) if weights is None else weights
    expected = plain_id3(columns, labels, plain_weights, list(range(len(labels))), math.inf if depth is None else depth)
    assert nested(grow(features_of(columns, labels, weights), depth)) == expected


def test_a_light_branch_is_split_as_well_as_a_heavy_one():
    columns = [[0] * 4 + [1] * 4, [1.0] * 5 + [2, 3, 4]]
    features = features_of(columns, [0, 1, 0, 1, 2, 2, 2, 3], np.repeat([1, 1e-200], 4))
    light = nested(grow(features, None))[3][1]
    assert light == (1, 3.5, pytest.approx(stats.entropy([3, 1])), {0: [2], 1: [3]})


def test_xor_is_solved_though_no_first_question_gains():
    features = features_of([[0, 0, 1, 1], [0, 1, 0, 1]], [0, 1, 1, 0])
    second = [(1, None, pytest.approx(math.log(2)), {0: [first], 1: [1 - first]}) for first in (0, 1)]
    assert nested(grow(features, None)) == (0, None, 0, dict(enumerate(second)))
    assert best_split([Split(feature) for feature in features]).feature is features[0]


def test_a_tree_can_be_thousands_deep():
    rows = 2001
    tree = grow(features_of([np.arange(rows, dtype=float)], np.arange(rows) % 2), None)
    leaves = [depth for depth, node, _ in tree.walk() if tree.levels[depth].feature[node] == LEAF]
    assert (len(leaves), max(leaves)) == (rows, rows - 1)
