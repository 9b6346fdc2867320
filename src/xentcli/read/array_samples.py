"""Joint tables and raw samples, as the Python API takes them."""

from typing import Any

import numpy as np

from xentcli.core.batch import TextColumn
from xentcli.core.counts import Counts
from xentcli.core.drift import Shift
from xentcli.core.splits import are_measurements
from xentcli.errors import XentError
from xentcli.read.array_labels import label_array, sequence, text_column
from xentcli.read.arrays import NUMERIC_KINDS, Matrix
from xentcli.read.cross_table import CrossTable, check_cells, check_sum, refuse_measurements, without_margins
from xentcli.read.samples import SharedColumn, shift_of_numbers, shift_of_texts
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
    if {first.dtype.kind, second.dtype.kind} <= set(NUMERIC_KINDS) and are_measurements(
        first.astype(float), len(first)
    ):
        return shift_of_numbers("", first.astype(float), second.astype(float), int(bins))
    counts = Counts([text_column(first, "before")]), Counts([text_column(second, "after")])
    return shift_of_texts(SharedColumn("before", (0, 0)), *counts, int(bins))
