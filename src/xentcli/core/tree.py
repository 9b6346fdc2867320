"""The ID3 tree, grown a level at a time so that neither its width nor its depth costs a Python call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, compact, sums_by
from xentcli.core.gain import Cases, best_thresholds, gains, known_in_order, threshold_branches
from xentcli.core.splits import Feature, beats

LEAF = -1


@dataclass(eq=False)
class Level:
    """Lists with one entry for each node at one depth."""

    branch: list[int]  # which of its parent's branches leads here
    first_count: list[int]  # where the node's classes and counts begin; one extra entry ends the last
    classes: list[int]
    counts: list[float]
    feature: list[int]
    gain: list[float]
    threshold: list[float]
    first_child: list[int]  # where its children begin on the next level; one extra entry ends the last

    def class_counts(self, node: int) -> list[tuple[int, float]]:
        own = slice(self.first_count[node], self.first_count[node + 1])
        return list(zip(self.classes[own], self.counts[own]))


@dataclass(eq=False)
class Tree:
    features: Sequence[Feature]
    levels: list[Level]

    def walk(self) -> Iterator[tuple[int, int, int, bool]]:
        """Depth first: each node's depth, its place on its level, its parent's, and whether it is last."""
        stack = [(0, 0, 0, True)]
        while stack:
            depth, node, _, _ = visit = stack.pop()
            yield visit
            first, end = self.levels[depth].first_child[node : node + 2]
            stack.extend((depth + 1, child, node, child == end - 1) for child in range(end - 1, first - 1, -1))


def grow(features: Sequence[Feature], max_depth: int | None) -> Tree:
    """Split until a node is pure or no feature tells its rows apart. The features share their cases."""
    cases = features[0].cases
    rows = np.arange(len(cases.nodes))
    orders = {i: known_in_order(each.values) for i, each in enumerate(features) if each.categories is None}
    widest = max(3, *(len(each.categories or ()) for each in features))
    branch = np.zeros(1, np.intp)
    levels: list[Level] = []
    while len(rows):
        nodes = cases.node_count
        cells, cell_of = compact(cases.nodes * cases.class_count + cases.classes, nodes * cases.class_count)
        counts = sums_by(cell_of, cases.weights)
        first_count = np.searchsorted(cells // cases.class_count, np.arange(nodes + 1))
        classes = cells % cases.class_count

        mixed = (np.diff(first_count) > 1) & (len(levels) != max_depth)
        active = np.flatnonzero(mixed[cases.nodes])
        rows, cases = rows[active], cases.take(active)
        feature, gain, threshold, branches = _choose(features, cases, rows, orders)

        active = np.flatnonzero(feature[cases.nodes] != LEAF)
        rows, cases = rows[active], cases.take(active)
        children, cases.nodes = compact(cases.nodes * widest + branches[active], nodes * widest)
        cases.node_count = len(children)
        first_child = np.searchsorted(children // widest, np.arange(nodes + 1))
        columns = branch, first_count, classes, counts, feature, gain, threshold, first_child
        levels.append(Level(*(column.tolist() for column in columns)))
        branch = children % widest
    return Tree(features, levels)


def _choose(
    features: Sequence[Feature], cases: Cases, rows: Array, orders: dict[int, Array]
) -> tuple[Array, Array, Array, Array]:
    """Each node's best feature, gain and threshold, and the branch that each row then takes."""
    best = np.full(cases.node_count, LEAF)
    best_gain, best_threshold = np.full(cases.node_count, -1.0), np.full(cases.node_count, np.nan)
    best_branches = np.zeros(len(rows), np.intp)
    if not len(rows):
        return best, best_gain, best_threshold, best_branches
    place = np.full(len(features[0].values), -1)
    place[rows] = np.arange(len(rows))
    for index, feature in enumerate(features):
        values = feature.values[rows]
        if feature.categories is None:
            order = place[orders[index]]
            order = order[order >= 0]
            order = order[np.argsort(cases.nodes[order], kind="stable")]
            orders[index] = rows[order]
            thresholds = best_thresholds(cases.take(order), values[order])
            branches, branch_count = threshold_branches(values, thresholds[cases.nodes]), 3
        else:
            thresholds = np.full(cases.node_count, np.nan)
            branches, branch_count = values, len(feature.categories)
        gain, arms = gains(cases, branches, branch_count)
        wins = (arms > 1) & beats(gain, best_gain)
        best[wins], best_gain[wins], best_threshold[wins] = index, gain[wins], thresholds[wins]
        np.copyto(best_branches, branches, where=wins[cases.nodes])
    return best, best_gain, best_threshold, best_branches
