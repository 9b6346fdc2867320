"""Where the cells of a regular block of text begin and end, found with numpy."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array
from xentcli.tables.csv.chunks import Chunk, count_bits
from xentcli.tables.csv.records import WHOLE_LINES, Dialect

_LINE_FEED, _RETURN, _QUOTE, _SPACE, _COMMA = b'\n\r" ,'


@dataclass(eq=False)
class Fences:
    """For each row, the position before each cell, and then the one after the last."""

    positions: Array
    lines: Array
    is_bare: bool = False  # the text has no quote mark, space or control character, and is all ASCII
    quoted: bool = False
    escaped: bool = False  # some cell holds a doubled quote mark


def find_cells(chunk: Chunk, dialect: Dialect) -> Fences | None:
    """None unless every line that is not blank has the table's cells, and its quotes are orderly."""
    data, delimiter = chunk.codes, ord(dialect.delimiter)
    # Read as signed, one comparison finds commas, line ends, quotes, spaces, NULs and all that is beyond ASCII.
    is_mark = data.view(np.int8) <= (_COMMA if delimiter == _COMMA else _QUOTE)
    if delimiter > _QUOTE and delimiter != _COMMA:
        is_mark |= data == delimiter
    bits = np.packbits(is_mark, bitorder="little")
    return _of_a_bare_block(chunk, dialect, bits ^ chunk.line_feeds) or _of_any_block(chunk, dialect, set_bits(bits))


def set_bits(bits: Array) -> Array:
    """Where bits are set. Where no byte holds two, as in rows of long numbers, that takes a third of the time."""
    if not ((opening := bits[:512]) & (opening - 1)).any():
        occupied = np.flatnonzero(bits != 0)
        lone = bits.take(occupied)
        if not (lone & (below := lone - 1)).any():
            positions: Array = occupied.astype(np.int32)
            positions <<= 3
            positions |= np.bitwise_count(below)
            return positions
    return np.flatnonzero(np.unpackbits(bits, bitorder="little").view(bool)).astype(np.int32)


def _of_a_bare_block(chunk: Chunk, dialect: Dialect, inner_bits: Array) -> Fences | None:
    """The usual case, in which each line has the same delimiters and no other mark."""
    row = dialect.delimiter.encode() * (dialect.width - 1) + b"\r" * chunk.data.endswith(b"\r\n")
    rows = chunk.line_count
    if dialect.delimiter == " " or count_bits(inner_bits) != len(row) * rows:
        return None
    inner, ends = set_bits(inner_bits), set_bits(chunk.line_feeds)
    if chunk.codes.take(inner).tobytes() != row * rows:
        return None
    positions = np.empty((rows, len(row) + 2), np.int32, order="F" if len(row) < 4 else "C")
    positions[0, 0], positions[1:, 0] = -1, ends[:-1]
    positions[:, 1:-1], positions[:, -1] = inner.reshape(rows, -1), ends
    if (positions[:, 1] < positions[:, 0]).any() or (positions[:, -2] > ends).any():
        return None
    lines = np.arange(chunk.first_line, chunk.first_line + rows)
    return Fences(positions[:, : dialect.width + 1], lines, is_bare=True)


def _of_any_block(chunk: Chunk, dialect: Dialect, marks: Array) -> Fences | None:
    data, delimiter, kinds = chunk.codes, ord(dialect.delimiter), chunk.codes.take(marks)
    ends_line = kinds == _LINE_FEED
    separates = ends_line | (kinds == delimiter)
    quoted = escaped = False
    if dialect.delimiter != WHOLE_LINES and (is_quote := kinds == _QUOTE).any():
        quotes = marks[is_quote]
        if quoted := _are_orderly(data, quotes, delimiter):
            separates &= ~np.logical_xor.accumulate(is_quote)
            escaped = bool((data.take(quotes[1::2] + 1) == _QUOTE).any())
        elif _may_open_a_cell(data, quotes, delimiter):
            return None
    delimiters, row_ends = marks[separates & ~ends_line], marks[separates & ends_line]
    row_starts = np.concatenate((np.zeros(1, np.int32), row_ends[:-1] + 1))
    has_breaks = len(row_ends) < chunk.line_count
    lines = chunk.first_line + (
        np.searchsorted(marks[ends_line], row_starts) if has_breaks else np.arange(len(row_ends))
    )
    row_ends = row_ends - (data.take(row_ends - 1) == _RETURN)
    if not (filled := row_ends > row_starts).all():
        row_starts, row_ends, lines = row_starts[filled], row_ends[filled], lines[filled]
    if not len(lines) or len(delimiters) % len(lines):
        return None
    positions = np.column_stack((row_starts - 1, delimiters.reshape(len(lines), -1), row_ends))
    if (
        positions.shape[1] <= dialect.width
        or (positions[:, 1] < row_starts).any()
        or (positions[:, -2] >= row_ends).any()
    ):
        return None
    if (np.diff(positions[:, dialect.width :]) > 1).any():  # beyond the table, only trailing separators
        return None
    positions = positions[:, : dialect.width + 1]
    has_runs_of_spaces = dialect.delimiter == " " and (np.diff(positions) == 1).any()
    return None if has_runs_of_spaces else Fences(positions, lines, quoted=quoted, escaped=escaped)


def _are_orderly(data: Array, quotes: Array, delimiter: int) -> bool:
    """Whether each quote mark opens a cell, closes one, or is doubled inside one."""
    may_touch = np.zeros(256, bool)
    may_touch[[_QUOTE, _LINE_FEED, delimiter]] = True
    if len(quotes) % 2 or not may_touch.take(data.take(quotes[::2] - 1)).all():
        return False
    may_touch[_RETURN] = True
    return bool(may_touch.take(data.take(quotes[1::2] + 1)).all())


def _may_open_a_cell(data: Array, quotes: Array, delimiter: int) -> bool:
    """If no quote mark does, they are all plain characters, as in 5" disk."""
    before = quotes - 1
    before -= (data.take(before) == _SPACE) & (delimiter != _SPACE)
    return bool(np.isin(data.take(before), (_LINE_FEED, _SPACE, delimiter)).any())
