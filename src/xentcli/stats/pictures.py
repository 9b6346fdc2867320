"""Small tallies that the pictures of a table are drawn from."""

import numpy as np

from xentcli.core.arrays import Array
from xentcli.stats.one_pass import Scored

SPREAD_STEP, _SPREAD_BINS = 0.005, 8000  # in nats; the last bin takes all that lies beyond


def spread_of(values: Array, weights: Array | None = None) -> Array:
    bins = np.minimum(values / SPREAD_STEP, _SPREAD_BINS - 1).astype(np.intp)
    return np.bincount(bins, weights, _SPREAD_BINS).astype(float)


def spread(scored: Scored) -> Array:
    return spread_of(scored.values[0], scored.batch.weights)
