"""How well each feature splits a whole table, with the counts behind its gain."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, lazy, sums_by
from xentcli.core.distribution import Weights
from xentcli.core.gain import (
    Cases,
    best_thresholds,
    cut_scores,
    known_gains,
    known_in_order,
    midpoints,
    threshold_branches,
)
from xentcli.core.measures import entropy
from xentcli.core.rules import all_whole, check_total_weight

MOST_CATEGORIES = 20


@dataclass(eq=False)
class Feature:
    """One value for each case: a position in `categories`, or where that is None, a number or NaN."""

    name: str
    values: Array
    categories: Sequence[str] | None
    cases: Cases
    skipped_branch: int | None = None  # that of its missing values, if those are left out as C4.5 does


def are_measurements(values: Array, rows: float) -> bool:
    """Whether a feature with these values is split at a threshold, and not by each value."""
    distinct = np.unique(values[~np.isnan(values)])
    return not all_whole(distinct) or len(distinct) > min(MOST_CATEGORIES, rows / 2)


def entropy_of_counts(counts: Array) -> float:
    return float(entropy(Weights(counts[None, :]))[0])


class Split:
    def __init__(self, feature: Feature) -> None:
        self.feature = feature
        self.threshold: float | None = None
        if feature.categories is None:
            thresholds = best_thresholds(*self._in_order())
            self.threshold = float(thresholds[0])
            self.branches, self.branch_count = threshold_branches(feature.values, thresholds), 3
        else:
            self.branches, self.branch_count = feature.values, len(feature.categories)
        self.gain = self._gain_at(self.branches)

    def _in_order(self) -> tuple[Cases, Array]:
        order = known_in_order(self.feature.values)
        return self.feature.cases.take(order), self.feature.values[order]

    @lazy
    def sizes(self) -> Array:
        sizes = sums_by(self.branches, self.feature.cases.weights, self.branch_count)
        check_total_weight(sizes.sum())
        return sizes

    @lazy
    def known_sizes(self) -> Array:
        return np.where(np.arange(self.branch_count) == self.feature.skipped_branch, 0, self.sizes)

    @lazy
    def class_counts(self) -> Array:
        """Of the cases that are not skipped."""
        cases = self.feature.cases
        if self.feature.skipped_branch is not None:
            cases = cases.take(np.flatnonzero(self.branches != self.feature.skipped_branch))
        return sums_by(cases.classes, cases.weights, cases.class_count)

    @property
    def entropy_left(self) -> float:
        """H(D|A)"""
        if not self.known_sizes.any():
            return 0.0
        whole = entropy_of_counts(self.class_counts)
        left = whole - self.gain * float(self.sizes.sum() / self.known_sizes.sum())
        return left if left > 1e-14 * whole else 0.0

    @lazy
    def split_entropy(self) -> float:
        """H(A), which the gain ratio divides by."""
        return entropy_of_counts(self.sizes)

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_entropy if self.split_entropy else 0.0

    def every_threshold(self) -> tuple[Array, Array]:
        """Each midpoint, and the gain of a split there."""
        cases, values = self._in_order()
        cuts, scores = cut_scores(cases, values)
        # The scores differ from the gains by a factor and, with missing values, a constant: two real splits give both.
        thresholds, ends = midpoints(values, cuts), [scores.argmin(), scores.argmax()] if len(cuts) else []
        gains = [self._gain_at(threshold_branches(self.feature.values, thresholds[end])) for end in ends]
        return thresholds, np.interp(scores, scores[ends], gains).round(14) if ends else scores

    def _gain_at(self, branches: Array) -> float:
        return float(known_gains(self.feature.cases, branches, self.branch_count, self.feature.skipped_branch)[0][0])

    def counts(self, branches: Array) -> Array:
        """The branch-by-class counts of the chosen branches."""
        cases = self.feature.cases
        position = np.full(self.branch_count, len(branches))
        position[branches] = np.arange(len(branches))
        keys = position[self.branches] * cases.class_count + cases.classes
        counts = sums_by(keys, cases.weights, (len(branches) + 1) * cases.class_count)
        return counts.reshape(-1, cases.class_count)[:-1]


def beats(gain: Array, best: Array) -> Array:
    """Gains within rounding of each other are a tie, which the earlier column keeps."""
    ahead: Array = gain > best * (1 + 1e-12) + 1e-20
    return ahead


def best_split(splits: Sequence[Split]) -> Split:
    best = splits[0]
    for split in splits[1:]:
        if beats(np.asarray(split.gain), np.asarray(best.gain)):
            best = split
    return best
