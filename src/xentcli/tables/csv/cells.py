"""Where the cells of a regular block of text begin and end, found with numpy."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array
from xentcli.tables.csv.chunks import Chunk
from xentcli.tables.csv.records import WHOLE_LINES, Dialect

_LINE_FEED, _RETURN, _QUOTE, _SPACE = b'\n\r" '


@dataclass(eq=False)
class CellEdges:
    edges: Array  # int32, by row and column: each cell's start, then its end
    lines: Array
    quoted: bool
    escaped: bool  # some cell holds a doubled quote mark


def find_cells(chunk: Chunk, dialect: Dialect) -> CellEdges | None:
    """None unless every line that is not blank has the table's cells, and its quotes are orderly."""
    data, whole_lines = chunk.codes, dialect.delimiter == WHOLE_LINES
    quoted, escaped = not whole_lines and b'"' in chunk.data, False
    found = _outside_quotes(chunk, ord(dialect.delimiter)) if quoted else None
    if found:
        delimiters, row_ends, escaped = found
    elif quoted and _opens_a_cell(data, ord(dialect.delimiter)):
        return None
    else:
        quoted = False
        row_ends = _positions(chunk.line_feeds)
        marks = np.packbits(data == ord(dialect.delimiter), bitorder="little")
        delimiters = row_ends[:0] if whole_lines else _positions(marks)
    row_starts = np.concatenate((np.zeros(1, np.int32), row_ends[:-1] + 1))
    if len(row_ends) == chunk.line_count:
        lines = np.arange(chunk.first_line, chunk.first_line + len(row_ends))
    else:
        lines = chunk.first_line + np.searchsorted(_positions(chunk.line_feeds), row_starts)
    if b"\r" in chunk.data:
        row_ends = row_ends - (data.take(row_ends - 1) == _RETURN)
    if not (filled := row_ends > row_starts).all():
        row_starts, row_ends, lines = row_starts[filled], row_ends[filled], lines[filled]
    if not len(lines) or len(delimiters) % len(lines):
        return None

    inner = delimiters.reshape(len(lines), -1)
    if inner.size and ((inner[:, 0] < row_starts).any() or (inner[:, -1] >= row_ends).any()):
        return None
    edges = np.empty((len(lines), inner.shape[1] + 1, 2), np.int32)
    edges[:, 0, 0], edges[:, -1, 1] = row_starts, row_ends
    # Each delimiter ends one cell and starts the next, so the two edges are written as one number.
    between = edges.reshape(len(lines), -1)[:, 1:-1].view("<i8")
    between[...] = inner * np.int64((1 << 32) + 1) + (1 << 32)
    table, beyond = edges[:, : dialect.width], edges[:, dialect.width :]
    if table.shape[1] < dialect.width or (beyond[..., 0] < beyond[..., 1]).any():
        return None
    if dialect.delimiter == " " and (table[..., 0] == table[..., 1]).any():
        return None  # runs of spaces
    return CellEdges(table, lines, quoted, escaped)


def _positions(bits: Array) -> Array:
    """Where bits are set. Where no byte holds two, as in rows of long numbers, that takes a third of the time."""
    opening = bits[:512]
    if not (opening & (opening - 1)).any():
        occupied = np.flatnonzero(bits != 0)
        lone = bits.take(occupied)
        below = lone - 1
        if not (lone & below).any():
            positions: Array = (occupied.astype(np.int32) << 3) | np.bitwise_count(below)
            return positions
    return np.flatnonzero(np.unpackbits(bits, bitorder="little").view(bool)).astype(np.int32)


def _opens_a_cell(data: Array, delimiter: int) -> bool:
    """Whether any quote mark may. If none does, they are all plain characters, as in 5" disk."""
    before = np.flatnonzero(data == _QUOTE) - 1
    before -= (data.take(before) == _SPACE) & (delimiter != _SPACE)
    return bool(np.isin(data.take(before), (_LINE_FEED, _SPACE, delimiter)).any())


def _outside_quotes(chunk: Chunk, delimiter: int) -> tuple[Array, Array, bool] | None:
    """The delimiters and line feeds outside quoted cells, and whether any quote mark is doubled.

    None unless each quote mark opens a cell, closes one, or is doubled inside one.
    """
    data = chunk.codes
    is_quote = data == _QUOTE
    is_mark = is_quote | (data == _LINE_FEED) | (data == delimiter)
    marks = np.flatnonzero(is_mark).astype(np.int32)
    quote_marks = is_quote.take(marks)
    quotes = marks[quote_marks]
    before, after = quotes[::2] - 1, quotes[1::2] + 1
    if len(before) != len(after) or not is_mark.take(before).all():
        return None
    if not (is_mark.take(after) | (data.take(after) == _RETURN)).all():
        return None
    separators = marks[~(np.logical_xor.accumulate(quote_marks) | quote_marks)]
    ends_row = data.take(separators) == _LINE_FEED
    return separators[~ends_row], separators[ends_row], bool(is_quote.take(after).any())
