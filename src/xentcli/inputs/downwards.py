"""Columns that each hold one vector, running down the table."""

from collections.abc import Sequence

import numpy as np

from xentcli.core.batch import Adjustments
from xentcli.core.rules import check_class_count
from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.frames import NAMES, Side, kept_rows
from xentcli.inputs.given import Given
from xentcli.tables.preview import Preview
from xentcli.text.names import TRUTH_NAMES


def name_column(sample: Preview, taken: Sequence[int]) -> int | None:
    """The column that names the rows: the first of text, else an id or a class."""
    free = sorted(set(range(len(sample.columns))) - set(taken))
    texts = (column for column in free if sample.kinds[column] == "text")
    others = (
        column for column in free if sample.is_id(column) or sample.keys[column] in TRUTH_NAMES | {"token", "name"}
    )
    return next(texts, next(others, None))


def read_downwards(sample: Preview, columns: Sequence[int], choices: Choices) -> tuple[list[Given], Adjustments]:
    table, side = sample.table, Side(sample)
    side.add(0, columns)
    if (naming := name_column(sample, columns)) is not None:
        side.add_names(NAMES, naming)
    parts, lines, names, adjustments = [], [], [], Adjustments()
    for frame in side.frames():
        (frame,), skipped = kept_rows([side], [frame], choices.skip_missing)
        adjustments += skipped
        parts.append(frame.array(0))
        lines.append(frame.lines)
        names += own.tolist() if (own := frame.coded(NAMES)) else []
        check_class_count(sum(map(len, lines)))
    values, line_of = np.concatenate(parts).astype(float), np.concatenate(lines)
    if not len(values):
        raise XentError("No rows are left to score.", "Every row has a missing number.")

    def given(place: int, column: int) -> Given:
        title = sample.columns[column] if table.has_header and len(columns) > 1 else f"column {column + 1}"
        if len(columns) == 1:
            title = table.name

        def origin(row: int, entry: int | None) -> str:
            return (
                f"{table.name}, {table.column_label(column)}" if entry is None else table.place(line_of[entry], column)
            )

        return Given(np.ascontiguousarray(values[:, place])[None, :], names or None, title, origin)

    return [given(place, column) for place, column in enumerate(columns)], adjustments
