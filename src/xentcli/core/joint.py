"""The measures of two variables, from the cells of their joint table."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array, lazy, sums_by
from xentcli.core.counts import Counts
from xentcli.core.distribution import Distribution
from xentcli.core.exact import rational
from xentcli.core.gain import Cases, gains
from xentcli.core.measures import kl_divergence
from xentcli.core.splits import entropy_of_counts

MOST_EXACT_CELLS = 400


@dataclass(eq=False)
class Joint:
    """Rows are X and columns Y. A small table has every cell as a fraction too."""

    counts: Counts
    fractions: Array | None = None

    @lazy
    def cells(self) -> tuple[Array, Array, Array]:
        """The row, the column and the weight of each cell that is not empty."""
        (x, y), weights = self.counts.columns, self.counts.weights
        return x.codes[weights > 0], y.codes[weights > 0], weights[weights > 0]

    @property
    def shape(self) -> tuple[int, int]:
        x, y = self.counts.columns
        return len(x.names), len(y.names)

    @lazy
    def total(self) -> float:
        return float(self.counts.weights.sum())

    def entropy_of(self, axis: int) -> float:
        return entropy_of_counts(self.counts.margin(axis))

    @lazy
    def joint_entropy(self) -> float:
        return entropy_of_counts(self.cells[2])

    def entropies_given(self, axis: int) -> Array:
        """The other variable's entropy, at each value of this one."""
        groups, weights, size = self.cells[axis], self.cells[2], self.shape[axis]
        totals = sums_by(groups, weights, size)[groups]
        # The log of a share near 1 comes from what the other cells hold.
        is_most = weights > 0.75 * totals
        others = sums_by(groups, np.where(is_most, 0, weights), size)[groups]
        surprises = np.where(is_most, np.log1p(others / weights), np.log(totals) - np.log(weights))
        return sums_by(groups, weights / totals * surprises, size)

    def entropy_given(self, axis: int) -> float:
        return float(self.counts.margin(axis) / self.total @ self.entropies_given(axis))

    @lazy
    def exact_sides(self) -> tuple[Distribution, Distribution]:
        """The cells of a small table, and the product of its margins."""
        assert self.fractions is not None
        product = np.outer(self.fractions.sum(axis=1), self.fractions.sum(axis=0))
        return rational(self.fractions.reshape(1, -1)), rational(product.reshape(1, -1))

    @property
    def cases(self) -> Cases:
        """The cells at the root of a tree, with Y as their class."""
        _, y, weights = self.cells
        return Cases(np.zeros_like(y), 1, y, self.shape[1], weights)

    @lazy
    def mutual_information(self) -> float:
        """KL(joint ‖ product of the margins)"""
        if self.fractions is not None:
            return float(kl_divergence(*self.exact_sides)[0])
        return float(gains(self.cases, self.cells[0], self.shape[0])[0][0])

    @property
    def normalized(self) -> float | None:
        """I over the mean of H(X) and H(Y)."""
        mean = (self.entropy_of(0) + self.entropy_of(1)) / 2
        return min(self.mutual_information / mean, 1.0) if mean else None

    def matrix(self) -> Array:
        if self.fractions is not None:
            return self.fractions
        matrix = np.zeros(self.shape)
        matrix[self.cells[:2]] = self.cells[2]
        return matrix


def as_fractions(values: Array) -> Array:
    """Each float as the simple fraction that it was written as, if it is one: 0.06, or 1/3."""

    def simplest(value: float | Fraction) -> Fraction:
        near = Fraction(value).limit_denominator(10**9)
        return near if isinstance(value, float) and float(near) == value else Fraction(value)

    fractions: Array = np.vectorize(simplest, otypes=[object])(values)
    return fractions
