"""Columns that each hold one vector, running down the table."""

import numpy as np

from xentcli.core.batch import Adjustments
from xentcli.core.rules import check_class_count
from xentcli.errors import XentError
from xentcli.read.plan import Selection
from xentcli.read.source import NAMES, Source, kept_rows
from xentcli.text.names import TOTAL_NAMES, fold, quoted
from xentcli.text.vectors import Vectors


def read_downwards(
    selection: Selection,
    naming: Selection | None,
    notes: list[str],
    adjustments: Adjustments,
    *,
    skip_missing: bool = False,
    keep_missing: bool = False,
) -> list[Vectors]:
    """`naming` is the column that names the rows. What is done goes into the next two. The table is not used up."""
    preview, columns = selection.preview, selection.positions
    table, source = preview.table, Source(preview)
    source.add(0, columns)
    if naming is not None:
        source.add_names(NAMES, naming.positions[0])
    parts, lines, names = [], [], []
    for whole in map(source.frame, preview.blocks) if preview.complete else source.frames(again=True):
        frames, skipped = (
            ({source: whole}, Adjustments()) if keep_missing else kept_rows({source: whole}, skip_missing=skip_missing)
        )
        adjustments += skipped
        parts.append(frames[source].array(0))
        lines.append(frames[source].lines)
        names += [] if naming is None else frames[source].texts(NAMES).tolist()
        check_class_count(sum(map(len, lines)))
    values, line_of = np.concatenate(parts).astype(float), np.concatenate(lines)
    if not len(values):
        raise XentError("No rows are left to score.", "Every row has a missing number.")

    for row in [row for row in (0, len(names) - 1) if len(names) > 2 and fold(names[row]) in TOTAL_NAMES][:1]:
        if np.allclose(2 * values[row], values.sum(axis=0), rtol=0.005):
            notes.append(f"{table.place(line_of[row])}, the row named {quoted(names.pop(row))}, was left out.")
            values, line_of = np.delete(values, row, 0), np.delete(line_of, row)

    def vector(place: int, column: int) -> Vectors:
        def origin(row: int, entry: int | None) -> str:
            whole = f"{table.name}, {table.column_label(column)}"
            return whole if entry is None else table.place(line_of[entry], column)

        heading = preview.columns[column] if table.has_header else f"column {column + 1}"
        title = table.name if len(columns) == 1 else heading
        return Vectors(np.ascontiguousarray(values[:, place])[None, :], names or None, title, origin)

    notes += [*table.notes, f"{table.name}: {preview.described(columns)} read downwards."]
    return [vector(place, column) for place, column in enumerate(columns)]
