"""The fast way through a regular block of text: pyarrow converts its cells where they lie.

Whatever is not regular is left to the plain parser, which this must always agree with.
"""

from collections.abc import Sequence
from copy import copy

import numpy as np

from xentcli.core.arrays import Array, lazy, run_starts
from xentcli.core.batch import TextColumn
from xentcli.tables import arrow
from xentcli.tables.csv.cells import Fences, find_cells
from xentcli.tables.csv.chunks import Chunk
from xentcli.tables.csv.records import Dialect
from xentcli.tables.table import Block

_QUOTE, _SPACE, _COMMA, _POINT = b'" ,.'
_MOST_PADDING = 64
_FEW_WORDS = 200


def scan(chunk: Chunk, dialect: Dialect, name: str) -> "ScannedBlock | None":
    if dialect.markdown or not dialect.delimiter.isascii() or not chunk.data:
        return None
    if dialect.delimiter == " " and b'"' not in chunk.data:
        chunk = _single_spaced(chunk)
    if (fences := find_cells(chunk, dialect)) is None:
        return None
    if not fences.is_bare:
        chunk.check_text(name)
    return ScannedBlock(chunk.data, fences, dialect).without_empty_rows()


def _single_spaced(chunk: Chunk) -> Chunk:
    """Aligned columns without the spaces that line them up."""
    data = chunk.codes
    spaces = data == _SPACE
    needless = spaces & np.roll(spaces | (data == ord("\n")), 1)
    return Chunk(data[~needless].tobytes(), chunk.first_line, chunk.is_last) if needless.any() else chunk


class ScannedBlock(Block):
    def __init__(self, text: bytes, fences: Fences, dialect: Dialect) -> None:
        self.text, self.data, self.size = text, np.frombuffer(text, np.uint8), len(text)
        self.fences, self.lines, self.is_bare = fences.positions, fences.lines, fences.is_bare
        self.quoted, self.escaped, self.width = fences.quoted, fences.escaped, dialect.width
        self.decimal_comma, self.keeps_spaces = dialect.decimal_comma, dialect.keeps_spaces
        self.padded = not self.is_bare and dialect.delimiter != " " and b" " in text

    def take(self, rows: slice) -> Block:
        part = copy(self)
        part.fences, part.lines = self.fences[rows], self.lines[rows]
        return part

    def without_empty_rows(self) -> "ScannedBlock | None":
        """Rows of nothing but separators go. None if that needs the plain parser."""
        if self.is_bare and (self.fences[:, -1] - self.fences[:, 0]).min() > self.width:
            return self
        doubtful: Array | None = None
        for column in range(self.width):
            edges = self._edges(slice(column, column + 1), slice(None) if doubtful is None else doubtful)
            first = self.data.take(edges[::2])
            # Any other first byte is a sure sign of content; these may begin a tab or a Unicode space.
            suspects = (edges[::2] == edges[1::2]) | (first <= _SPACE)
            if first.max() >= 0xC2:
                suspects |= (first == 0xC2) | ((first >= 0xE1) & (first <= 0xE3))
            if not suspects.any():
                return self
            doubtful = np.flatnonzero(suspects) if doubtful is None else doubtful[suspects]
        assert doubtful is not None
        empty = [row for row in doubtful.tolist() if not any(self.row(row))]
        if empty and self.width == 1 and self.quoted:
            return None
        self.fences, self.lines = np.delete(self.fences, empty, 0), np.delete(self.lines, empty)
        return self if self.rows else None

    def _edges(self, columns: slice | list[int], rows: slice | Array = slice(None), *, padded: bool = False) -> Array:
        """Where the cells' contents start and end, inside any quotes and spaces, in reading order."""
        before, after = self.fences[rows, :-1][:, columns], self.fences[rows, 1:][:, columns]
        pairs = np.empty((*before.shape, 2), np.int32)
        np.add(before, 1, out=pairs[..., 0])
        pairs[..., 1] = after
        edges = pairs.ravel()
        starts, ends = edges[::2], edges[1::2]
        if self.quoted:
            quoted = self.data.take(starts) == _QUOTE
            starts += quoted
            ends -= quoted
        for _ in range(_MOST_PADDING if self.padded and not padded else 0):
            starts += (leading := (self.data.take(starts) == _SPACE) & (starts < ends))
            ends -= (trailing := (self.data.take(ends - 1) == _SPACE) & (starts < ends))
            if not (leading.any() or trailing.any()):
                break
        return edges

    def _cleaned(self, strings: arrow.ArrowArray, *, padded: bool = False) -> arrow.ArrowArray:
        if self.escaped:
            undoubling = "ReplaceSubstringOptions", '""', '"'
            strings = arrow.compute("replace_substring", strings, options=undoubling)
        return strings if padded else arrow.trimmed(strings)

    def _strings(self, column: int, *, padded: bool = False) -> arrow.ArrowArray:
        with_gaps = arrow.slices(self.data, self._edges(slice(column, column + 1), padded=padded))
        return self._cleaned(arrow.compute("drop_null", with_gaps), padded=padded)

    def verbatim(self, column: int) -> Sequence[str]:
        return arrow.Texts(self._strings(column, padded=self.keeps_spaces))

    def lists(self, column: int) -> tuple[Array, Array]:
        return arrow.parse_ragged_lists(self._strings(column)) or super().lists(column)

    def row(self, row: int) -> list[str]:
        edges = self._edges(slice(None), slice(row, row + 1)).tolist()
        cells = [self.text[start:end].decode().strip() for start, end in zip(edges[::2], edges[1::2])]
        return [cell.replace('""', '"') for cell in cells] if self.escaped else cells

    def texts(self, column: int) -> TextColumn:
        if self.is_bare and ((ends := self.fences[:, column + 1]) - self.fences[:, column] == 2).all():
            return _single_bytes(self.data.take(ends - 1))
        edges = self._edges(slice(column, column + 1))
        starts, lengths = edges[::2], edges[1::2] - edges[::2]
        if (longest := lengths.max()) == 1 == lengths.min():
            return _single_bytes(self.data.take(starts))
        if longest <= 8 and not self.escaped:
            words = self._eight_bytes(starts) << (64 - 8 * lengths).astype(np.uint64)
            return self._short_words(words, edges)
        encoded = arrow.compute("dictionary_encode", arrow.slices(self.data, edges))
        codes = arrow.slots(encoded.indices, np.int32)[::2].astype(np.intp)
        return TextColumn(codes, arrow.Texts(self._cleaned(encoded.dictionary)))

    def _short_words(self, words: Array, edges: Array) -> TextColumn:
        """Words of up to eight bytes are far quicker to tell apart as numbers."""
        encoded = arrow.compute("dictionary_encode", arrow.from_numpy(words))
        codes = arrow.slots(encoded.indices, np.int32).astype(np.intp)
        if len(encoded.dictionary) <= _FEW_WORDS:
            distinct = arrow.slots(encoded.dictionary, np.uint64).astype("<u8").view("V8").tolist()
            return TextColumn(codes, [word.lstrip(b"\0").decode().strip() for word in distinct])
        firsts = run_starts(np.maximum.accumulate(codes))
        names = arrow.slices(self.data, edges.reshape(-1, 2)[firsts].ravel())
        return TextColumn(codes, arrow.Texts(self._cleaned(arrow.compute("drop_null", names))))

    def _eight_bytes(self, starts: Array) -> Array:
        """The eight bytes from each position as one number. Past the end of the text they are zeros."""
        text = self.text.ljust(8, b"\0")
        inside = np.minimum(starts, len(text) - 8)
        words: Array = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))[inside]
        words[-8:] >>= (8 * (starts - inside)[-8:]).astype(np.uint64)
        return words

    def names(self, column: int) -> TextColumn:
        return TextColumn(np.arange(self.rows), arrow.Texts(self._strings(column)))

    @lazy
    def _with_decimal_points(self) -> Array:
        """Commas and points exchanged, so that a point among decimal commas gets a closer look."""
        if not self.decimal_comma:
            return self.data
        is_either = ((self.data | 2) == _POINT).view(np.uint8)
        swapped: Array = self.data ^ (is_either * np.uint8(_COMMA ^ _POINT))
        return swapped

    def numbers(self, columns: Sequence[int], *, strict: bool = True) -> Array:
        in_order = sorted(columns)
        first, end = in_order[0], in_order[-1] + 1
        edges = self._edges(slice(first, end) if end - first == len(columns) else in_order)
        values = arrow.parse_slices(self._with_decimal_points, edges)
        if values is None:
            return super().numbers(columns, strict=strict)
        matrix = values.reshape(self.rows, -1)
        return matrix if in_order == list(columns) else matrix.take(np.searchsorted(in_order, columns), 1)

    def vectors(self, column: int, width: int) -> Array:
        strings = self._strings(column)
        if b"np.float" in self.text[:4096]:  # as list(row) prints under numpy 2
            unwrapping = "ReplaceSubstringOptions", r"np\.float\d+\(([^()]*)\)", r"\1"
            strings = arrow.compute("replace_substring_regex", strings, options=unwrapping)
        matrix = arrow.parse_lists(strings, width)
        return super().vectors(column, width) if matrix is None else matrix


def _single_bytes(cells: Array) -> TextColumn:
    """Labels of one character, such as 0 and 1, need no hash table."""
    raw = cells.tobytes()
    found = {byte: raw.find(byte) for byte in range(int(cells.min()), int(cells.max()) + 1)}
    present = sorted((byte for byte, first in found.items() if first >= 0), key=found.__getitem__)
    codes = raw.translate(bytes.maketrans(bytes(present), bytes(range(len(present)))))
    return TextColumn(np.frombuffer(codes, np.uint8).astype(np.intp), [chr(byte).strip() for byte in present])
