"""How far one column has moved between two samples, from their counts in the same bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, lazy
from xentcli.core.chance import LEVEL, chi_square_tail
from xentcli.core.distribution import Weights

_FEWEST_EXPECTED = 5
_FEW_BINS = 64  # up to here, a comparison for each is quicker than a search


class Cuts:
    """The bins of a measurement: the ranges between edges, then each value that has a bin of its own, then missing."""

    def __init__(self, values: Array, counts: Array | None, bins: int) -> None:
        """`values` are the first sample's, in order and with none missing. `counts` says how often each occurs."""
        self.edges, self.singles = np.empty(0), np.empty(0)
        while len(values):
            totals = None if counts is None else np.cumsum(counts)
            ranks = -(-(len(values) if totals is None else int(totals[-1])) * np.arange(1, bins) // bins)
            at_ranks = values[ranks - 1 if totals is None else np.searchsorted(totals, ranks)]
            edges, repeats = np.unique(at_ranks, return_counts=True)
            if (repeats == 1).all():
                self.edges = edges
                break
            self.singles = np.union1d(self.singles, edges[repeats > 1])
            is_left = ~np.isin(values, edges[repeats > 1])
            values, counts = values[is_left], None if counts is None else counts[is_left]

    def counts(self, values: Array, weights: Array | None = None) -> Array:
        ranges = len(self.edges) + 1
        if weights is None and ranges + len(self.singles) <= _FEW_BINS:
            return self._counts_by_comparing(values)
        bins = np.searchsorted(self.edges, values)
        if len(self.singles):
            rows = np.flatnonzero(np.isin(values, self.singles))
            bins[rows] = ranges + np.searchsorted(self.singles, values[rows])
        bins[np.isnan(values)] = missing = ranges + len(self.singles)
        return np.bincount(bins, weights, missing + 1).astype(float)

    def _counts_by_comparing(self, values: Array) -> Array:
        at_most = [np.count_nonzero(values <= edge) for edge in (*self.edges, np.inf)]
        in_ranges = np.diff(at_most, prepend=0)
        alone = np.array([np.count_nonzero(values == single) for single in self.singles], np.intp)
        np.subtract.at(in_ranges, np.searchsorted(self.edges, self.singles), alone)
        return np.array([*in_ranges, *alone, len(values) - at_most[-1]], float)

    def names(self) -> list[str]:
        """Of all but the last bin."""
        edges = [f"{edge:.12g}" for edge in self.edges.tolist()]
        short = [f"{edge:.5g}" for edge in self.edges.tolist()]
        edges = short if len(set(short)) == len(short) and all(abs(self.edges) < 1e5) else edges
        inner = [f"({low}, {high}]" for low, high in pairwise(edges)]
        ranges = [f"≤ {edges[0]}", *inner, f"> {edges[-1]}"] if edges else ["any other"]
        for place in set(np.searchsorted(self.edges, self.singles).tolist()) if edges else ():
            ranges[place] = f"other {ranges[place]}"
        return ranges + [f"exactly {value:.{12 if abs(value) < 1e12 else 17}g}" for value in self.singles.tolist()]

    def order(self) -> Array:
        """The bins from the lowest values up."""
        return np.argsort(np.concatenate((self.edges, [np.inf], self.singles, [np.nan])), kind="stable")


@dataclass(eq=False)
class Shift:
    name: str
    bins: Sequence[str]
    before: Array
    after: Array
    is_measured: bool = False

    @lazy
    def shares(self) -> tuple[Weights, Weights]:
        return Weights(self.before[None, :]), Weights(self.after[None, :])

    @lazy
    def terms(self) -> Array:
        """Each bin's part of the Jensen–Shannon divergence."""
        terms: Array = measures.jensen_shannon_terms(*self.shares)[0]
        return terms

    @property
    def jensen_shannon(self) -> float:
        return float(self.terms.sum())

    @property
    def kl_divergence(self) -> float:
        return float(measures.kl_divergence(*self.shares[::-1])[0])

    @lazy
    def psi_terms(self) -> Array:
        before, after = self.shares
        psi_terms: Array = (after.p - before.p)[0] * measures.log_ratio(before, after)[0]
        return psi_terms

    @lazy
    def _test(self) -> tuple[float, int, float]:
        """The G statistic with rare bins pooled, its degrees of freedom, and Williams' correction for small counts."""
        table = np.array([self.before, self.after])
        sizes = table.sum(axis=1)
        is_rare = table.sum(axis=0) * sizes.min() < _FEWEST_EXPECTED * sizes.sum()
        if is_rare.any():
            table = np.column_stack((table[:, ~is_rare], table[:, is_rare].sum(axis=1)))
        both, total, freedom = table.sum(axis=0), sizes.sum(), table.shape[1] - 1
        statistic = 2 * sizes @ measures.kl_divergence(Weights(table), Weights(np.array([both, both])))
        excess = (total * (1 / sizes).sum() - 1) * (total * (1 / both).sum() - 1) / (6 * total * max(freedom, 1))
        return float(statistic), freedom, 1 + excess

    @property
    def is_testable(self) -> bool:
        return self._test[1] > 0

    @property
    def p_value(self) -> float:
        return chi_square_tail(*self._test[:2])

    @property
    def cautious_p_value(self) -> float:
        """With many small bins G runs high, by more than Williams' first-order term. Twice that term covers it."""
        statistic, freedom, correction = self._test
        return chi_square_tail(statistic / (2 * correction - 1), freedom)


def drifted(shifts: Sequence[Shift]) -> list[bool]:
    """Holm's method, so that chance alone flags any of the columns at most one time in twenty."""
    chances, found = [each.cautious_p_value for each in shifts], [False] * len(shifts)
    for rank, column in enumerate(sorted(range(len(shifts)), key=chances.__getitem__)):
        if chances[column] > LEVEL / (len(shifts) - rank):
            break
        found[column] = True
    return found
