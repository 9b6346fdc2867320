"""The temperature that minimises the loss. The loss is convex in its inverse, so Newton's method takes few passes."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, pick, row_sums
from xentcli.core.distribution import Distribution, Labels, Logits

_CLOSE = 1e-4  # a step of Newton's this small leaves an error of about its square


@dataclass(eq=False)
class Scores:
    """Rows as logits whose largest is 0. A row that gives its truth probability 0 has weight 0."""

    logits: Array
    true_logits: Array  # the truth's mean of each row's
    weights: Array

    @classmethod
    def of(cls, truth: Distribution, prediction: Distribution, weights: Array | None) -> "Scores":
        logs = prediction.values if isinstance(prediction, Logits) else prediction.log_p
        logits = np.subtract(logs, pick(logs, prediction.mode)[:, None], dtype=float)
        true = (
            pick(logits, truth.index)
            if isinstance(truth, Labels)
            else row_sums(np.where(truth.p > 0, truth.p * logits, 0))
        )
        is_possible = true > -np.inf
        return cls(logits, np.where(is_possible, true, 0), is_possible * (1.0 if weights is None else weights))

    def tempered(self, temperature: float) -> Logits:
        """At 0 the top classes share everything, and at inf all the possible ones do."""
        return Logits(self.logits * min(max(1 / temperature if temperature else math.inf, 1e-300), 1e300))

    def slopes(self, inverse: float) -> tuple[Array, Array]:
        """The first two derivatives of each row's loss: Σq·z − z_true, and the variance of z under q."""
        powers, logits = np.exp(self.logits * inverse), self.logits
        if logits.min() == -np.inf:
            logits = np.where(powers > 0, logits, 0)
        totals = row_sums(powers)
        powers *= logits
        mean = row_sums(powers) / totals
        return mean - self.true_logits, np.einsum("ij,ij->i", powers, logits) / totals - mean * mean

    def derivatives(self, inverse: float) -> Array:
        return np.array([self.weights @ each for each in self.slopes(inverse)])

    def slopes_at_the_ends(self) -> Array:
        """The loss's slope where the inverse is 0, and where it is infinite, and the scale of the first."""
        is_possible = self.logits > -np.inf
        logits = self.logits if (is_whole := is_possible.all()) else np.where(is_possible, self.logits, 0)
        even = row_sums(logits) / (logits.shape[1] if is_whole else is_possible.sum(axis=1))
        return np.array(
            [self.weights @ (even - self.true_logits), -self.weights @ self.true_logits, -self.weights @ even]
        )


def best_temperature(derivatives: Callable[[float], Array], ends: Array, start: float = 1.0) -> float:
    """`derivatives` and `ends` are sums over all the rows. It is 0 or inf where the loss falls without end."""
    at_zero, at_infinity, scale = ends.tolist()
    if not scale:
        return 1.0  # no temperature changes anything
    if at_zero >= -1e-14 * scale or at_infinity <= 0:
        return 0.0 if at_infinity <= 0 else math.inf
    low, high, inverse, stride = 0.0, math.inf, 1 / start if 0 < start < math.inf else 1.0, 2.0
    while high > low * (1 + 1e-9):
        slope, curve = derivatives(inverse).tolist()
        step = -slope / curve if 0 < curve < math.inf else math.nan
        if abs(step) <= _CLOSE * inverse and abs(step) * curve <= _CLOSE * scale:
            return 1 / (inverse + step)
        low, high = (inverse, high) if slope < 0 else (low, inverse)
        if max(low, inverse / 10) < inverse + step < min(high, 10 * inverse):
            inverse += step
        elif low and high < math.inf:
            inverse = math.sqrt(low) * math.sqrt(high)
        else:
            stride = min(stride * stride, 1e30)
            inverse = min(max(inverse * stride if low else inverse / stride, 1e-308), 1e308)
            if inverse in (low, high):
                break
    return 1 / inverse


def quick_temperature(scores: Scores) -> float:
    """Of one block, as a start for all of them."""
    return best_temperature(scores.derivatives, scores.slopes_at_the_ends())
