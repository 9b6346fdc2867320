"""Joint tables, raw samples and sequences of tokens, as the Python API takes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.counts import Counts
from xentcli.core.drift import Shift
from xentcli.core.splits import are_measurements
from xentcli.errors import Fix, XentError, located
from xentcli.read.array_labels import label_array, sequence, text_column
from xentcli.read.arrays import NUMERIC_KINDS, Matrix, as_array, as_numbers
from xentcli.read.cross_table import (
    CrossTable,
    check_cells,
    check_sum,
    may_be_pairs,
    refuse_measurements,
    without_margins,
)
from xentcli.read.padding import Padding, pad_value, pads_on_the_left
from xentcli.read.samples import SharedColumn, shift_of_numbers, shift_of_texts
from xentcli.read.token_rules import TokenRules, refuse_whole_distributions
from xentcli.text.names import category_key


def cross_table_of(x: Any, y: Any, *, normalize: bool) -> CrossTable:
    if y is not None:
        columns = [_categories(values, title) for values, title in ((x, "x"), (y, "y"))]
        if len(columns[0]) != len(columns[1]):
            raise XentError(f"x has {len(columns[0])} values, but y has {len(columns[1])}.")
        return CrossTable.of_counts(Counts(columns))
    matrix = Matrix.of(x, "joint")
    if matrix.array.ndim != 2 or min(matrix.array.shape) < 2:
        raise XentError("A joint table needs two rows and two columns, or more.", "For observations, give x and y.")
    if may_be_pairs(matrix.array) and not normalize:
        problem = "These two columns could hold one observation a row, or a table of counts."
        raise XentError(
            problem, "For observations, give the columns as x and y.", [Fix("they are counts", {"normalize": True})]
        )
    check_cells(matrix.array, lambda row, column: f"joint[{row}, {column}]")
    rows = list(map(str, x.index)) if hasattr(x, "axes") else None
    table = without_margins(
        matrix.array.astype(float), rows, matrix.names if matrix.is_named else None, are_cells=normalize
    )
    check_sum(table, normalize=normalize)
    return table


def _categories(values: Any, title: str) -> TextColumn:
    column = text_column(label_array(sequence(values, title)), title).merged(category_key)
    refuse_measurements(title, column.names, len(column), [])
    return column


def shift_of(before: Any, after: Any, bins: Any) -> Shift:
    if not isinstance(bins, int | np.integer) or not 2 <= bins <= 1000:
        raise XentError(f"bins must be a whole number from 2 to 1000, not {bins!r}.")
    first, second = label_array(sequence(before, "before")), label_array(sequence(after, "after"))
    if first.dtype.kind == second.dtype.kind == "f":  # 0.1 is another number in float32
        narrower = min(first.dtype, second.dtype, key=lambda kind: kind.itemsize)
        first, second = first.astype(narrower), second.astype(narrower)
    first, second = (each.astype(str) if each.dtype.kind == "M" else each for each in (first, second))
    if {first.dtype.kind, second.dtype.kind} <= set(NUMERIC_KINDS) and are_measurements(
        first.astype(float), len(first)
    ):
        return shift_of_numbers("", first.astype(float), second.astype(float), int(bins))
    counts = Counts([text_column(first, "before")]), Counts([text_column(second, "after")])
    return shift_of_texts(SharedColumn("before", (0, 0)), *counts, int(bins))


def token_losses(logprobs: Any, pad: Any, *, skip_missing: bool) -> Array:
    """Of the tokens that are scored."""
    items = logprobs if hasattr(logprobs, "shape") or not isinstance(logprobs, Iterable) else list(logprobs)
    is_ragged = (
        (isinstance(items, list) or getattr(items, "dtype", None) == np.dtype(object))
        and len(items)
        and np.ndim(next(iter(items)))
    )
    if is_ragged:
        rows = [as_array(row, "logprobs", object).ravel() for row in items]
        values, lengths = as_numbers(np.concatenate(rows), "logprobs"), np.array(list(map(len, rows)))
    else:
        matrix = Matrix.of(items, "logprobs")
        values, lengths = matrix.array.ravel(), np.full(matrix.array.size // matrix.width, matrix.width)
    values, value = values.astype(float, copy=False), pad_value(None if pad is None else str(pad))
    refuse_whole_distributions(values, lengths, "logprobs")
    if pad is None:
        Padding.of(values, lengths).refuse_if_likely("logprobs")
    rules = TokenRules(pad=value, pads_on_the_left=pads_on_the_left(values, lengths, value), skip_missing=skip_missing)

    def place(token: int, _: int | None) -> str:
        row = int(np.searchsorted(np.cumsum(lengths), token, "right"))
        return f"logprobs{f'[{row}]' * (len(lengths) > 1)}[{token - lengths[:row].sum()}]"

    with located(place):
        losses, left_out = rules.losses(values, lengths)
    if left_out.left_out == len(losses):
        raise XentError("No tokens are left to score.")
    return losses[~np.isnan(losses)] if left_out.left_out else losses
