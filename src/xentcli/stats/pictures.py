"""Small tallies that the pictures of a table are drawn from."""

import numpy as np

from xentcli.core.arrays import Array
from xentcli.stats.one_pass import Scored

SPREAD_STEP, _SPREAD_BINS = 0.005, 8000  # in nats; the last bin takes all that lies beyond
_RELIABILITY_BINS = 10


def spread(scored: Scored) -> Array:
    bins = np.minimum(scored.values[0] / SPREAD_STEP, _SPREAD_BINS - 1).astype(np.intp)
    return np.bincount(bins, scored.batch.weights, _SPREAD_BINS).astype(float)


def reliability(scored: Scored) -> Array:
    """For each band of stated probability: the weight, and the weighted sums of that and of what happened."""
    batch = scored.batch
    truth, prediction = batch.truth, batch.predictions[0]
    column = np.ones(truth.rows, np.intp) if prediction.classes == 2 else prediction.mode
    stated, happened = np.exp(prediction.log_at(column)), truth.p_at(column)
    weights = np.ones(truth.rows) if (given := batch.question_weights) is None else given
    bands = np.minimum(stated * _RELIABILITY_BINS, _RELIABILITY_BINS - 1).astype(np.intp)
    return np.array([np.bincount(bands, weights * each, _RELIABILITY_BINS) for each in (1, stated, happened)])
