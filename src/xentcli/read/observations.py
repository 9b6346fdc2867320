"""Raw observations, counted: the values of some columns, characters or bytes."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.core.counts import Counts
from xentcli.core.tally import merge, merged
from xentcli.errors import Hint, XentError
from xentcli.parallel import ordered_map
from xentcli.read.options import Options
from xentcli.read.source import WEIGHTS, Frame, Source, kept_rows
from xentcli.tables import stream as streams
from xentcli.tables.preview import Preview
from xentcli.text.names import category_key
from xentcli.text.numbers import is_missing

MISSING_NAME = "(missing)"


@dataclass(eq=False)
class Observations:
    counts: Counts
    what: str  # such as "characters"
    notes: list[str] = field(default_factory=list)


def count_characters(text: str) -> Observations:
    if not text:
        raise XentError("--text is empty, so there is nothing to count.")
    characters = ["(space)" if each == " " else each for each in unicodedata.normalize("NFC", text)]
    return Observations(Counts([TextColumn.of(characters)]), "characters")


def count_bytes(path: str) -> Observations:
    stream = streams.Stream(path, decompress=False)
    stream.stop_recording()

    def count(data: bytes) -> Array:
        # Counting pairs halves the work of bincount, which is the whole cost.
        pairs = np.bincount(np.frombuffer(data, np.uint16, len(data) // 2), minlength=1 << 16).reshape(256, 256)
        odd = np.bincount(np.frombuffer(data[len(data) & ~1 :], np.uint8), minlength=256)
        counts: Array = pairs.sum(axis=0) + pairs.sum(axis=1) + odd
        return counts

    counts = merged(ordered_map(count, iter(lambda: stream.read(streams.BLOCK_BYTES), b"")))
    if counts is None:
        raise XentError(f"{stream.name} is empty, so there is nothing to count.")
    names = [f"0x{byte:02x}" + (f" {chr(byte)}" if 32 < byte < 127 else "") for byte in range(256)]
    return Observations(Counts([TextColumn(np.arange(256), names)], counts.astype(float)), f"bytes of {stream.name}")


def count_values(
    preview: Preview, columns: Sequence[int], options: Options, what: str, *, again: bool = False
) -> Observations:
    """The combinations of some columns' values. A missing value is one more, unless it is skipped."""
    source = Source(preview)
    for column in columns:
        source.add_texts(column, column)
    if options.weights is not None:
        source.add(WEIGHTS, [preview.table.select_one(options.weights, "--weight-col")])

    def count(read: Callable[[], Frame]) -> list[Counts | Adjustments | None]:
        frames, adjustments = (
            kept_rows({source: frame}, skip_missing=options.skip_missing) if len(frame := read()) else ({}, None)
        )
        if not frames or not len(frame := frames[source]):
            return [None, adjustments]
        return [Counts([frame.texts(column) for column in columns], source.weights(frame)), adjustments]

    counts, adjustments = merge([None, Adjustments()], merged(ordered_map(count, source.frame_jobs(again=again))))
    notes = preview.table.notes + [f"{adjustments.missing:,} left out for a missing weight."] * bool(
        adjustments.missing
    )
    if counts:
        counts = _with_missing_settled(counts, [preview.kinds[each] == "number" for each in columns], options, notes)
        for axis in range(len(columns)):
            counts = counts.merged(axis, category_key)
    if not counts or not counts.weights.any():
        raise XentError("No rows are left to count.")
    return Observations(counts, what, notes)


def _with_missing_settled(counts: Counts, are_numbers: list[bool], options: Options, notes: list[str]) -> Counts:
    missing, columns = np.zeros(len(counts.weights), bool), []
    for column, is_numeric in zip(counts.columns, are_numbers):
        words = (name for name in column.names if not name[-1:].isdigit()) if is_numeric else ()
        spellings = {"", MISSING_NAME, *filter(is_missing, words)}
        if not spellings.isdisjoint(column.names):
            missing |= column.where(spellings.__contains__)
            column = TextColumn(column.codes, [MISSING_NAME if name in spellings else name for name in column.names])
        columns.append(column.merged(str) if missing.any() else column)
    if not missing.any():
        return counts
    fate = "left out" if options.skip_missing else "counted as a value of their own"
    notes.append(f"{counts.weights[missing].sum():,.0f} missing {fate}.")
    notes += [] if options.skip_missing else [Hint("--skip-missing leaves them out.")]
    return Counts(columns, np.where(missing & options.skip_missing, 0, counts.weights))
