"""How the KL between two models is spread over the rows."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.tally import Leaders, Mean, Tally
from xentcli.stats.one_pass import Scored

_STEP, _REACH = 0.01, 100  # of the logs of the values, so that a bin's middle is within 0.5% of all that it holds
_BINS = round(2 * _REACH / _STEP) + 2  # the first is for 0, and the last for all beyond


@dataclass(eq=False)
class Divergences(Tally):
    weights: Array  # of the rows in each bin
    highest: Leaders[float]
    same_top: Mean

    def quantile(self, share: float, rows: int) -> float:
        """Between the two nearest rows, as numpy's is."""
        ranks = np.cumsum(self.weights) * (rows / self.weights.sum())
        below, fraction = divmod(share * (rows - 1), 1)
        bins = np.searchsorted(ranks, np.minimum([below + 0.5, below + 1.5], rows - 0.5))
        low, high = np.minimum(np.where(bins, np.exp((bins - 0.5) * _STEP - _REACH), 0), self.maximum)
        low, high = (self.maximum if own == _BINS - 1 else value for own, value in zip(bins, (low, high)))
        return float(low + fraction * (high - low) if fraction and low < high else low)

    @property
    def maximum(self) -> float:
        return self.highest.details[0]


def divergences(scored: Scored) -> Divergences:
    batch, values = scored.batch, scored.values[0]
    bins = np.clip((np.log(values) + _REACH) / _STEP + 1, 0, _BINS - 1).astype(np.intp)
    highest = float(values.max() if batch.weights is None else values.max(initial=0, where=batch.weights > 0))
    is_same = batch.per_row((batch.truth.mode == batch.predictions[0].mode).astype(float))
    weights = np.bincount(bins, batch.weights, _BINS).astype(float)
    return Divergences(weights, Leaders(1, [(highest, highest)]), Mean.of(is_same, batch.weights))
