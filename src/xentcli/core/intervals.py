"""95% intervals for a weighted mean of independent units, from power sums that merge."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.core.chance import LEVEL, student_quantiles

FEWEST_UNITS = 10
FEWEST_MISSES = 3  # a loss is mostly made on wrong picks, so a sample without some has not seen its tail
_POWERS = [(1, 0), (1, 1), (2, 0), (2, 1), (2, 2), (3, 0), (3, 1), (3, 2), (3, 3)]  # of the weight and the value


def power_terms(values: Array, weights: Array | None, misses: Array | None) -> list[Array | None]:
    """What each unit adds to the sums; None is 1. `misses` marks the wrong picks, where there are labels to pick."""
    if weights is None:
        squares = values * values
        powers = [None, values, squares, squares * values]
        return [*(powers[k] for _, k in _POWERS), misses]
    values = np.where(weights > 0, values, 0)
    return [
        *(weights ** (j - k) * (weights * values) ** k for j, k in _POWERS),
        (weights > 0) * (1.0 if misses is None else misses),
    ]


@dataclass(eq=False)
class Samples:
    """One row of power sums for each sample: the whole table, or each of its groups."""

    sums: Array

    @classmethod
    def of(cls, values: Array, weights: Array | None, misses: Array | None = None) -> "Samples":
        terms = power_terms(values, weights, misses)
        return cls(np.array([[len(values) if each is None else each.sum() for each in terms]], float))

    def __iadd__(self, other: "Samples") -> "Samples":
        return Samples(self.sums + other.sums)

    @property
    def mean(self) -> Array:
        return self.sums[:, 1] / self.sums[:, 0]

    @property
    def size(self) -> Array:
        """How many equal units would be as informative: (Σw)²/Σw²."""
        size: Array = self.sums[:, 0] ** 2 / self.sums[:, 2]
        return size

    @property
    def misses(self) -> Array:
        return self.sums[:, -1]

    @lazy
    def _spread(self) -> tuple[Array, Array]:
        """The mean's standard error and its skewness."""
        weight, _, w2, w2x, w2xx, w3, w3x, w3xx, w3xxx, _ = self.sums.T
        m = self.mean
        squares = np.maximum(w2xx - 2 * m * w2x + m * m * w2, 0)
        cubes = w3xxx - 3 * m * w3xx + 3 * m * m * w3x - m**3 * w3
        # A unit pulls the mean towards itself by its share, which hides that much of its distance.
        share = np.nan_to_num((w3xx - 2 * m * w3x + m * m * w3) / squares / weight).clip(0, 0.5)
        return np.sqrt(squares) / weight / (1 - share), np.nan_to_num(cubes / squares**1.5).clip(-1, 1)

    @property
    def error(self) -> Array:
        return self._spread[0]

    def intervals(self, miss: float = LEVEL) -> Array:
        """Low and high ends; NaN where the units cannot support any. Each is the wider of Student's and Hall's."""
        (error, skew), ends = self._spread, np.full((len(self.sums), 2), np.nan)
        fit = (self.size >= FEWEST_UNITS - 1e-9) & (self.misses >= FEWEST_MISSES) & np.isfinite(self.sums).all(axis=1)
        t, skew = student_quantiles(miss, self.size[fit] - 1), skew[fit]

        def hall(quantile: Array) -> Array:
            # 3(∛(1 + g·x) − 1)/g, in a form that holds as g nears 0
            x = quantile - skew / 6
            root = np.cbrt(1 + skew * x)
            transformed: Array = 3 * x / (root * root + root + 1)
            return transformed

        ends[fit, 0] = self.mean[fit] - error[fit] * np.maximum(t, hall(t))
        ends[fit, 1] = self.mean[fit] - error[fit] * np.minimum(-t, hall(-t))
        intervals: Array = np.maximum(ends, 0)
        return intervals

    def standing_out(self) -> Array:
        """For each group: 1 if its mean is above the other groups' by more than chance, −1 if below, else 0."""
        finite = np.where(np.isfinite(self.sums).all(axis=1, keepdims=True), self.sums, 0)
        # Half the usual level, since intervals hold less well that far out in their tails.
        rest, miss = Samples(finite.sum(axis=0) - finite), LEVEL / 2 / len(self.sums)
        (low, high), (rest_low, rest_high), gap = self.intervals(miss).T, rest.intervals(miss).T, self.mean - rest.mean
        is_above = gap > np.hypot(self.mean - low, rest_high - rest.mean) + 1e-7 * rest.mean
        is_below = -gap > np.hypot(high - self.mean, rest.mean - rest_low) + 1e-7 * rest.mean
        standing_out: Array = is_above.astype(int) - is_below
        return standing_out
