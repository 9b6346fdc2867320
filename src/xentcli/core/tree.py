"""The ID3 tree, grown a level at a time so that neither its width nor its depth costs a Python call."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from xentcli.core.arrays import Array, compact, sums_by
from xentcli.core.gain import Cases, best_thresholds, known_gains, known_in_order, threshold_branches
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
    split_cases: tuple[Array, Cases] | None = None  # if kept: the rows and cases of the nodes that split, by node

    def class_counts(self, node: int) -> list[tuple[int, float]]:
        own = slice(self.first_count[node], self.first_count[node + 1])
        return list(zip(self.classes[own], self.counts[own]))


@dataclass(eq=False)
class Tree:
    features: Sequence[Feature]
    levels: list[Level]

    def features_at(self, depth: int, node: int) -> list[Feature]:
        """The features on the cases that reach a node which splits."""
        kept = self.levels[depth].split_cases
        assert kept is not None
        rows, cases = kept
        own = np.arange(*np.searchsorted(cases.nodes, [node, node + 1]))
        alone = replace(cases.take(own), nodes=np.zeros(len(own), np.intp), node_count=1)
        return [replace(each, values=each.values[rows[own]], cases=alone) for each in self.features]

    def walk(self) -> Iterator[tuple[int, int, int]]:
        """Depth first: each node's depth, its place on its level, and its parent's."""
        stack = [(0, 0, 0)]
        while stack:
            depth, node, _ = visit = stack.pop()
            yield visit
            first, end = self.levels[depth].first_child[node : node + 2]
            stack.extend((depth + 1, child, node) for child in range(end - 1, first - 1, -1))


def grow(features: Sequence[Feature], max_depth: int | None, *, keep_cases: bool = False) -> Tree:
    """Split until a node is pure or no feature tells its rows apart. The features share their cases."""
    cases = features[0].cases
    rows = np.arange(len(cases.nodes))
    ranks = {i: _ranks(each.values) for i, each in enumerate(features) if each.categories is None}
    skipped = np.array([-1 if each.skipped_branch is None else each.skipped_branch for each in features])
    lightest = 1.0 if cases.weights is None else cases.weights.min()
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
        mixed &= np.add.reduceat(counts, first_count[:-1]) >= 2 * lightest * (1 - 1e-9)  # not just shares of rows
        active = np.flatnonzero(mixed[cases.nodes])
        rows, cases = rows[active], cases.take(active)
        feature, gain, threshold, branches = _choose(features, cases, rows, ranks)

        active = np.flatnonzero(feature[cases.nodes] != LEAF)
        rows, cases = rows[active], cases.take(active)
        by_node = np.argsort(cases.nodes, kind="stable") if keep_cases else None
        kept = None if by_node is None else (rows[by_node], cases.take(by_node))
        is_unknown = branches[active] == skipped[feature[cases.nodes]]
        children, child_of = compact((cases.nodes * widest + branches[active])[~is_unknown], nodes * widest)
        rows, cases = _sent_down(rows, cases, is_unknown, child_of, children // widest)
        first_child = np.searchsorted(children // widest, np.arange(nodes + 1))
        columns = branch, first_count, classes, counts, feature, gain, threshold, first_child
        levels.append(Level(*(column.tolist() for column in columns)))
        levels[-1].split_cases = kept
        branch = children % widest
    return Tree(features, levels)


def _ranks(values: Array) -> Array:
    """Each value's place from the smallest up, and -1 if it is missing."""
    ranks, order = np.full(len(values), -1), known_in_order(values)
    ranks[order] = np.arange(len(order))
    return ranks


def _sent_down(rows: Array, cases: Cases, is_unknown: Array, child_of: Array, parents: Array) -> tuple[Array, Cases]:
    """The next level's cases. One whose value is unknown goes down every branch, by that branch's share."""
    if not is_unknown.any():
        return rows, Cases(child_of, len(parents), cases.classes, cases.class_count, cases.weights)
    weights = np.ones(len(rows)) if cases.weights is None else cases.weights
    known, unknown = np.flatnonzero(~is_unknown), np.flatnonzero(is_unknown)
    sizes = sums_by(child_of, weights[known])
    shares = sizes / sums_by(parents, sizes)[parents]
    first, end = (np.searchsorted(parents, cases.nodes[unknown], side) for side in ("left", "right"))
    copies = np.repeat(unknown, end - first)
    children = np.arange(len(copies)) - np.repeat(np.cumsum(end - first) - end, end - first)
    taken, nodes = np.concatenate((known, copies)), np.concatenate((child_of, children))
    weights = np.concatenate((weights[known], weights[copies] * shares[children]))
    return rows[taken], Cases(nodes, len(parents), cases.classes[taken], cases.class_count, weights)


def _choose(
    features: Sequence[Feature], cases: Cases, rows: Array, ranks: dict[int, Array]
) -> tuple[Array, Array, Array, Array]:
    """Each node's best feature, gain and threshold, and the branch that each row then takes."""
    best = np.full(cases.node_count, LEAF)
    best_gain, best_threshold = np.full(cases.node_count, -1.0), np.full(cases.node_count, np.nan)
    best_branches = np.zeros(len(rows), np.intp)
    if not len(rows):
        return best, best_gain, best_threshold, best_branches
    for index, feature in enumerate(features):
        values = feature.values[rows]
        if feature.categories is None:
            rank = ranks[index][rows]
            order = np.flatnonzero(rank >= 0)
            order = order[np.argsort(cases.nodes[order] * len(feature.values) + rank[order])]
            thresholds = best_thresholds(cases.take(order), values[order])
            branches, branch_count = threshold_branches(values, thresholds[cases.nodes]), 3
        else:
            thresholds = np.full(cases.node_count, np.nan)
            branches, branch_count = values, len(feature.categories)
        gain, arms = known_gains(cases, branches, branch_count, feature.skipped_branch)
        wins = (arms > 1) & beats(gain, best_gain)
        if feature.skipped_branch is not None:
            wins &= _are_mixed(cases.take(np.flatnonzero(branches != feature.skipped_branch)))
        best[wins], best_gain[wins], best_threshold[wins] = index, gain[wins], thresholds[wins]
        np.copyto(best_branches, branches, where=wins[cases.nodes])
    return best, best_gain, best_threshold, best_branches


def _are_mixed(cases: Cases) -> Array:
    """For each node, whether it has more than one class."""
    cells, _ = compact(cases.nodes * cases.class_count + cases.classes, cases.node_count * cases.class_count)
    return np.bincount(cells // cases.class_count, minlength=cases.node_count) > 1
