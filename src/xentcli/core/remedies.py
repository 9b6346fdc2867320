"""What numbers that are no distribution may be instead, likeliest first."""

import numpy as np

from xentcli.core.arrays import Array, row_sums
from xentcli.core.exact import to_floats
from xentcli.errors import Fix

_ROWS_LOOKED_AT = 1000
_BOOKMAKERS_MARGIN = 0.95, 1.35  # what the reciprocals of one event's odds add up to


def other_readings(given: Array, row: int, *, truth: bool, separate: bool = False) -> list[Fix]:
    """For rows that fail as probabilities, from `row` on. `separate` entries need not add up to 1."""
    values = to_floats(given[row : row + _ROWS_LOOKED_AT]).astype(float)
    low, high, totals = values.min(), values.max(), row_sums(values)
    is_set = values.shape[1] > 1
    odds = row_sums(1 / values)
    are_odds = is_set and low > 1 and _BOOKMAKERS_MARGIN[0] <= odds.min() and odds.max() <= _BOOKMAKERS_MARGIN[1]
    are_logs = high <= 0 and (separate or abs(row_sums(np.exp(values)) - 1).max() < 0.05)
    are_whole = bool((values == np.floor(values)).all())
    are_answers = low >= 0 and high <= 1 and not separate
    is_a_slip = separate and not is_set and high < 1.01
    scores = "the truth is raw scores too" if truth else "they are raw scores, as a network gives them"
    logits = Fix(scores, {"true_logits" if truth else "logits": True})
    normalize = Fix("they are counts or weights, to be rescaled", {"normalize": True})
    binary = Fix("each entry is its own yes/no question", {"binary": True})
    readings = [
        (are_answers and are_whole and high == 1, binary),
        (are_odds and not truth and not are_whole, Fix("they are decimal odds", {"odds": True})),
        (are_logs and not truth, Fix("they are natural logs of probabilities", {"logprobs": True})),
        (low >= 0 and high < np.inf and totals.min() > 0 and not is_a_slip, normalize),
        (are_odds and not truth and are_whole, Fix("they are decimal odds", {"odds": True})),
        (are_answers and not are_whole, binary),
        (low < 0 or high > 1 or not (truth or are_whole), logits),
    ]
    return [fix for fits, fix in readings if fits]
