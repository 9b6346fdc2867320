"""Raw observations, counted: the values of a column, the lines of a file, characters or bytes."""

import unicodedata
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from xentcli.core.arrays import Array, sums_by
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.core.tally import Sums, merged
from xentcli.errors import UsageError, XentError
from xentcli.inputs import frames as keys
from xentcli.inputs.choices import Choices
from xentcli.inputs.frames import Frame, Side
from xentcli.inputs.header_doubt import settle_headers
from xentcli.inputs.roles import described
from xentcli.parallel import ordered_map
from xentcli.tables import stream as streams
from xentcli.tables.csv.delimited import DelimitedTable
from xentcli.tables.csv.records import WHOLE_LINES
from xentcli.tables.detect import open_table
from xentcli.tables.preview import Preview
from xentcli.tables.stream import Stream
from xentcli.tables.table import FileOptions
from xentcli.text.names import category_key
from xentcli.text.numbers import is_missing

_BETWEEN_COLUMNS = "\x1f"  # unlike a comma, never in a cell


@dataclass(eq=False)
class Observations:
    names: list[str]
    counts: Array
    what: str  # such as "characters of the text"
    notes: list[str] = field(default_factory=list)


def count_characters(text: str) -> Observations:
    counts = Counter(unicodedata.normalize("NFC", text))
    if not counts:
        raise XentError("--text is empty, so there is nothing to count.")
    names = ["(space)" if character == " " else character for character in counts]
    return Observations(names, np.array(list(counts.values()), float), "characters")


def count_bytes(path: str) -> Observations:
    stream = Stream(path, gunzip=False)

    def count(data: bytes) -> Array:
        # Counting pairs halves the work of bincount, which is the whole cost.
        pairs = np.bincount(np.frombuffer(data, np.uint16, len(data) // 2), minlength=1 << 16).reshape(256, 256)
        odd = np.bincount(np.frombuffer(data[len(data) & ~1 :], np.uint8), minlength=256)
        counts: Array = pairs.sum(axis=0) + pairs.sum(axis=1) + odd
        return counts

    counts = merged(ordered_map(count, iter(lambda: stream.read(streams.BLOCK_BYTES), b"")))
    if counts is None:
        raise XentError(f"{stream.name} is empty, so there is nothing to count.")
    present = np.flatnonzero(counts).tolist()
    names = [f"0x{byte:02x}" + (f" {chr(byte)}" if 32 < byte < 127 else "") for byte in present]
    return Observations(names, counts[present].astype(float), f"bytes of {stream.name}")


def count_values(path: str, choices: Choices) -> Observations:
    """The values of --col; of several columns, their combinations; without it, whole lines."""
    as_lines = FileOptions(WHOLE_LINES, bool(choices.read.header), choices.read.encoding)
    table = open_table(path, choices.read if choices.col else as_lines)
    sample, columns = settle_headers([table], lambda samples: _chosen(samples[0], choices), lambda chosen: None)
    side = Side(sample)
    for column in columns:
        side.add_texts(column, column)
    keys.add_weights_and_groups([side], choices)
    total, skipped = Sums[str]([], np.zeros((0, 1))), 0
    for counts, missing in ordered_map(partial(_count_block, side, columns, choices.skip_missing), side.frame_jobs()):
        total += counts
        skipped += missing
    whole_lines = isinstance(table, DelimitedTable) and not choices.col
    what = f"lines of {table.name}" if whole_lines else f"values in {described(sample, columns)} of {table.name}"
    notes = table.notes + ([f"{skipped:,} left out for a missing weight."] if skipped else [])
    observed = Observations(list(total.position), total.sums[:, 0], what, notes)
    if whole_lines and all("," in name or "\t" in name for name in observed.names[:20]):
        notes.append("Whole lines were counted. To count one column's values, add --col.")
    if len(columns) > 1:
        observed.names = [name.replace(_BETWEEN_COLUMNS, ", ") for name in observed.names]
    elif not whole_lines:
        _tidy_column(observed, sample.kinds[columns[0]] == "number", choices.skip_missing)
    if not observed.counts.any():
        raise XentError("No rows are left to count.")
    return observed


def _chosen(sample: Preview, choices: Choices) -> tuple[Preview, list[int]]:
    if not choices.col and (len(sample.columns) > 1 or choices.weight_col):
        raise UsageError(f"Say which column of {sample.table.name} to count.", "Add --col.")
    return sample, sample.table.select(choices.col, "--col") if choices.col else [0]


def _count_block(
    side: Side, columns: list[int], skip_missing: bool, read: Callable[[], Frame]
) -> tuple[Sums[str], int]:
    """Each value's count, and how many rows lacked a weight."""
    frame, adjustments = read(), Adjustments()
    if len(frame):
        (frame,), adjustments = keys.kept_rows([side], [frame], skip_missing)
    if not len(frame):
        return Sums([], np.zeros((0, 1))), adjustments.missing
    parts = [cells for column in columns if (cells := frame.coded(column)) is not None]
    values = parts[0]
    if len(parts) > 1:
        values = TextColumn.of(list(map(_BETWEEN_COLUMNS.join, zip(*(cells.tolist() for cells in parts)))))
    counts = sums_by(values.codes, keys.row_weights([side], [frame]), len(values.names))
    return Sums(list(values.names), counts[:, None]), adjustments.missing


def _tidy_column(observed: Observations, numeric: bool, skip_missing: bool) -> None:
    """In a table, 1 and 1.0 are one value, and so are two Unicode forms of one name."""
    if numeric:
        keyed = ["" if is_missing(name) else category_key(name) for name in observed.names]
    elif "" in observed.names or not "".join(observed.names).isascii():
        keyed = [unicodedata.normalize("NFC", name) for name in observed.names]
    else:
        return
    distinct = Sums(keyed, observed.counts[:, None])
    first_spelling = dict(zip(reversed(keyed), reversed(observed.names))) | {"": "(missing)"}
    observed.names, observed.counts = [first_spelling[key] for key in distinct.position], distinct.sums[:, 0]
    if (place := distinct.position.get("")) is not None:
        fate = "left out" if skip_missing else "counted as a value of their own; --skip-missing leaves them out"
        observed.notes.append(f"{observed.counts[place]:,.0f} missing {fate}.")
        if skip_missing:
            del observed.names[place]
            observed.counts = np.delete(observed.counts, place)
