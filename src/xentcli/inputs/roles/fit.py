"""How well a set of columns passes for the classes of a prediction."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from xentcli.core.arrays import row_sums
from xentcli.core.conventions import Conventions
from xentcli.core.rules import all_whole, sums_to_one
from xentcli.inputs.roles.columns import named, without, worded
from xentcli.tables.preview import Preview, where
from xentcli.text import names as usual

_ROUNDING = 1e-4  # sets of columns whose sums are this close fit equally well
_ENOUGH_ROWS = 8  # in fewer, a logit may be whole or positive throughout by chance
_OVERWHELMING = 10  # a class whose logit led every row by this much would leave the others nothing


def must_add_up(conventions: Conventions) -> bool:
    return conventions.scale != "logits" and not conventions.normalize and not conventions.binary


def best_sum(sample: Preview, subsets: Iterable[Sequence[int]], conventions: Conventions) -> list[int]:
    """The first of the subsets whose rows come closest to adding up to 1; empty if most rows fail in each."""
    fits = {columns: _sum_fit(sample, columns, conventions) for columns in dict.fromkeys(map(tuple, subsets))}
    share, gap = max(fits.values(), key=lambda fit: (fit[0], -fit[1]))
    if share < 0.5:
        return []
    return next(list(columns) for columns, fit in fits.items() if fit[0] == share and fit[1] <= gap + _ROUNDING)


def _sum_fit(sample: Preview, columns: Sequence[int], conventions: Conventions) -> tuple[float, float]:
    """The share of rows that add up to 1, and how far from it they are on average."""
    if not columns or sample.width(columns) < 2:
        return 0, math.inf
    values = sample.numbers(columns)
    values = np.exp(values) if conventions.scale == "logprobs" else values
    totals = row_sums(values)
    valid = sums_to_one(totals, values.shape[1]) & (values >= 0).all(axis=1)
    return (float(valid.mean()), float(abs(totals[valid] - 1).mean())) if valid.any() else (0, math.inf)


def fits_scale(sample: Preview, columns: Sequence[int], conventions: Conventions) -> bool:
    if must_add_up(conventions):
        return bool(best_sum(sample, [columns], conventions))
    if conventions.scale == "logits":
        return not sample.rows_are_distributions(columns, 1.0) and not worded(sample, columns[:1], usual.FEATURE_WORDS)
    values = sample.numbers(columns)
    return bool((values <= 0).all() if conventions.scale == "logprobs" else (values >= 0).all())


def in_range(sample: Preview, columns: Sequence[int], conventions: Conventions) -> list[int]:
    """The columns that could be a class: fractions on the right side of 0, or a class that never happens."""
    values = sample.cells(columns)
    if conventions.scale == "logprobs":
        return where(columns, ~(values > 0).any(axis=0))
    return sorted(sample.holding_probabilities(columns) + where(columns, ~(abs(values) > 0).any(axis=0)))


def without_bookkeeping(sample: Preview, columns: Sequence[int]) -> list[int]:
    return without(columns, named(sample, columns, usual.BOOKKEEPING_NAMES | usual.DOUBTFUL_NAMES))


def unlike_logits(sample: Preview, columns: Sequence[int], classes: Sequence[int]) -> list[int]:
    """Any number can be a logit, but these columns are never negative, and odd in name or value beside `classes`."""
    own, theirs = sample.numbers(columns), sample.numbers(classes)
    if not len(own) or not len(theirs):
        return []
    lowest = own.min(axis=0)
    odd = (lowest > theirs.max() + _OVERWHELMING) & (len(own) > 1)
    if len(own) >= _ENOUGH_ROWS:
        odd |= (own == np.floor(own)).all(axis=0) & (not all_whole(theirs))
        odd |= (theirs < 0).any(axis=0).all()
    odd |= [sample.keys[column] in usual.DOUBTFUL_NAMES for column in columns]
    return where(columns, odd & (lowest >= 0))
