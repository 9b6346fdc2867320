"""Information gain, for every node on one level of a tree at once. The root is a level of one node."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, compact, run_starts, sums_by
from xentcli.core.distribution import UNDERFLOW
from xentcli.core.measures import divergence_terms

MISSING = 2  # the branch of a numeric feature that follows 0, up to the threshold, and 1, above it
_COUNTS_AT_A_TIME = 1 << 16


@dataclass(eq=False)
class Cases:
    """Rows, or cells of counts, each with a node, a class and a positive weight (None: all 1)."""

    nodes: Array
    node_count: int
    classes: Array
    class_count: int
    weights: Array | None

    def take(self, rows: Array) -> "Cases":
        weights = None if self.weights is None else self.weights[rows]
        nodes = self.nodes[: len(rows)] if self.node_count == 1 else self.nodes[rows]
        return Cases(nodes, self.node_count, self.classes[rows], self.class_count, weights)


def gains(cases: Cases, branches: Array, branch_count: int) -> tuple[Array, Array]:
    """Each node's gain, as KL(joint ‖ product of the margins), and how many branches it has.

    A cell is one class on one arm, an arm is one branch of one node, and a margin is one class at one node.
    """
    classes, nodes = cases.class_count, cases.node_count
    keys = (cases.nodes * branch_count + branches) * classes + cases.classes
    cells, cell_of = compact(keys, nodes * branch_count * classes)
    arms, arm_of = compact(cells // classes, nodes * branch_count)
    node_of_arm = arms // branch_count
    node_of = node_of_arm[arm_of]
    margins, margin_of = compact(node_of * classes + cells % classes, nodes * classes)

    counts = _below_one(sums_by(cell_of, _summable(cases.weights)), node_of, nodes)
    arm_sizes, class_sizes = sums_by(arm_of, counts), sums_by(margin_of, counts)
    sizes = sums_by(node_of, counts, nodes)
    in_cells = _cell_terms(counts, arm_sizes[arm_of], class_sizes[margin_of], sizes[node_of])

    def absent(parts: Array) -> Array:
        """For each arm, the sum over the classes that its node has and it lacks."""
        missing: Array = np.bincount(margins // classes, parts, nodes)[node_of_arm]
        return missing - np.bincount(arm_of, parts[margin_of])

    # An empty cell's term is its share of the product. Multiples of 2^-52 add and subtract exactly,
    # so a rare class is not lost in the subtraction.
    coarse = (class_sizes + 1) - 1
    in_empty = arm_sizes * (absent(coarse) + absent(class_sizes - coarse)).clip(0)
    scaled = sums_by(node_of, in_cells, nodes) + sums_by(node_of_arm, in_empty, nodes)
    return scaled / np.where(sizes > 0, sizes, 1) ** 2, np.bincount(node_of_arm, minlength=nodes)


def known_gains(cases: Cases, branches: Array, branch_count: int, skipped: int | None) -> tuple[Array, Array]:
    """As `gains`, on the cases outside the `skipped` branch, times their share of each node."""
    if skipped is None or (is_known := branches != skipped).all():
        return gains(cases, branches, branch_count)
    if not is_known.any():
        return np.zeros(cases.node_count), np.zeros(cases.node_count, np.intp)
    known = cases.take(np.flatnonzero(is_known))
    gain, arms = gains(known, branches[is_known], branch_count)
    sizes = [sums_by(each.nodes, each.weights, cases.node_count) for each in (known, cases)]
    return gain * sizes[0] / np.maximum(sizes[1], UNDERFLOW), arms


def _cell_terms(counts: Array, arm_sizes: Array, class_sizes: Array, sizes: Array) -> Array:
    # Whole counts give exact cross-products, so an independent feature gains exactly 0.
    joint, product = counts * sizes, arm_sizes * class_sizes
    ratios = np.log(product / joint)
    if (faint := product < UNDERFLOW).any():
        ratios[faint] = np.log(arm_sizes[faint] / counts[faint]) + np.log(class_sizes[faint] / sizes[faint])
    return divergence_terms(joint, product, ratios)


def _summable(weights: Array | None) -> Array | None:
    return weights if weights is None or weights.max() < 1e280 else np.ldexp(weights, -64)


def _below_one(weights: Array, nodes: Array, node_count: int) -> Array:
    """Each node's weights, divided exactly by the power of two that brings their sum just below 1."""
    scaled: Array = np.ldexp(weights, -np.frexp(np.bincount(nodes, weights, node_count))[1][nodes])
    return scaled


def cut_scores(cases: Cases, values: Array) -> tuple[Array, Array]:
    """Each case that a threshold can follow, and n·gain of that split, plus a constant for each node after the first.

    Cases come sorted by node and then by value, with none missing. n is the number of a node's cases, to a factor of 2.
    """
    can_cut = (values[1:] != values[:-1]) & (cases.nodes[1:] == cases.nodes[:-1])
    if not can_cut.any():
        return np.empty(0, np.intp), np.empty(0)
    weights = _summable(cases.weights)
    if weights is not None:  # about 1 a case in every node, so that a light node is not lost beside a heavy one
        weights = _below_one(weights, cases.nodes, cases.node_count) * np.bincount(cases.nodes)[cases.nodes]
    steps = _class_steps(cases, weights)
    steps -= _crossing_steps(weights, run_starts(cases.nodes), len(values))
    return np.flatnonzero(can_cut), np.cumsum(steps, out=steps)[:-1][can_cut]


def _class_steps(cases: Cases, weights: Array | None) -> Array:
    """Moving one case across the cut changes only its own class's n·ln n on each side."""
    by_class = np.argsort(cases.classes.astype(np.min_scalar_type(cases.class_count)), kind="stable")
    starts = run_starts((cases.classes * cases.node_count + cases.nodes)[by_class])
    in_class_order = _crossing_steps(None if weights is None else weights[by_class], starts, len(by_class))
    steps = np.empty(len(by_class))
    steps[by_class] = in_class_order
    return steps


def midpoints(values: Array, cuts: Array) -> Array:
    low, high = values[cuts], values[cuts + 1]
    middle = low / 2 + high / 2
    return np.where(middle < high, middle, low)


def best_thresholds(cases: Cases, values: Array) -> Array:
    """For each node, the midpoint whose split leaves the least entropy; the lowest, in a tie; inf, if there is none."""
    thresholds = np.full(cases.node_count, np.inf)
    cuts, scores = cut_scores(cases, values)
    if not len(cuts):
        return thresholds

    firsts = run_starts(cases.nodes[cuts])
    best = np.repeat(np.maximum.reduceat(scores, firsts), np.diff(firsts, append=len(cuts)))
    rounding = 1e-13 * len(values)
    winners = cuts[scores >= best - rounding]
    winners = winners[run_starts(cases.nodes[winners])]
    thresholds[cases.nodes[winners]] = midpoints(values, winners)
    return thresholds


def _crossing_steps(weights: Array | None, starts: Array, count: int) -> Array:
    """How left·ln left + right·ln right changes as each case crosses from right to left in its run."""
    lengths = np.diff(starts, append=count)
    left = np.arange(1.0, count + 1) if weights is None else np.cumsum(weights)
    left -= np.repeat(left[starts] - (1 if weights is None else weights[starts]), lengths)
    totals = left[starts + lengths - 1]
    right = np.repeat(totals, lengths)
    right -= left
    after = _to_n_log_n(left)
    after += _to_n_log_n(right)
    steps = right
    np.subtract(after[1:], after[:-1], out=steps[1:])
    steps[starts] = after[starts] - _to_n_log_n(totals)
    return steps


def _to_n_log_n(counts: Array) -> Array:
    """In place, since there is a count for every row."""
    for part in np.array_split(counts, 1 + len(counts) // _COUNTS_AT_A_TIME):
        part *= np.log(np.maximum(part, UNDERFLOW))
    return counts


def threshold_branches(values: Array, thresholds: Array) -> Array:
    return np.where(np.isnan(values), np.int8(MISSING), values > thresholds)


def known_in_order(values: Array) -> Array:
    """The positions of the values that are not missing, from the smallest value up."""
    return np.argsort(values)[: len(values) - np.count_nonzero(np.isnan(values))]
