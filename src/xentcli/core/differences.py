"""Paired differences between any two of many models, from one Gram matrix."""

import math

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.chance import LEVEL, student_quantile

SMALLEST_SAMPLE = 4


class Differences:
    """`values` has a row for each unit and a column for each model."""

    def __init__(self, values: Array, weights: Array | None) -> None:
        # Any number can be taken off a whole row. Its lowest leaves the least to cancel.
        gaps = values - values.min(axis=1)[:, None]
        gaps[~np.isfinite(gaps)] = 0
        weights = np.ones(len(gaps)) if weights is None else weights
        gaps *= weights[:, None]
        self.weights = np.array([weights.sum(), weights @ weights])
        self.sums = np.array([np.asfortranarray(gaps).sum(axis=0), weights @ gaps])
        self.rows: list[Array] = [gaps]  # until the Gram matrix would be the smaller
        self.gram: Array | None = None
        self._compress()

    def _compress(self) -> None:
        if sum(map(len, self.rows)) > self.sums.shape[1]:
            rows = self.rows[0] if len(self.rows) == 1 else np.concatenate(self.rows)
            self.gram, self.rows = rows.T @ rows + (0 if self.gram is None else self.gram), []

    def __iadd__(self, other: "Differences") -> "Differences":
        self.weights, self.sums = self.weights + other.weights, self.sums + other.sums
        if other.gram is not None:
            self.gram = other.gram if self.gram is None else self.gram + other.gram
        self.rows += other.rows
        self._compress()
        return self

    def against_the_best(self, best: int) -> tuple[Array, Array]:
        """The best is picked after the fact, so every pair has had its chance to look different."""
        return self.against(best, LEVEL / math.comb(self.sums.shape[1], 2))

    def against(self, model: int, miss: float) -> tuple[Array, Array]:
        """Each model's mean minus that one's, and Student's margin for it; NaN where there are too few units."""
        weight, squared_weights = self.weights
        totals, weighted_totals = self.sums - self.sums[:, model, None]
        means, size = totals / weight, weight**2 / squared_weights
        if not size >= SMALLEST_SAMPLE - 1e-9:
            return means, np.full(len(means), math.nan)
        squares = sum(np.square(rows - rows[:, model, None]).sum(axis=0) for rows in self.rows)
        if self.gram is not None:
            squares = squares + np.diag(self.gram) - 2 * self.gram[model] + self.gram[model, model]
        variances = np.maximum(squares - 2 * means * weighted_totals + means**2 * squared_weights, 0) / weight**2
        return means, student_quantile(miss, size - 1) * np.sqrt(variances * size / (size - 1))
