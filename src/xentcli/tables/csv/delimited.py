"""Delimited text. Python's csv module defines its meaning; regular blocks take a faster way to the same."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np

from xentcli.core.arrays import Array
from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.csv.chunks import MAX_LINE_BYTES, BrokenQuote, Chunk, chunks, too_long
from xentcli.tables.csv.layout import find_layout
from xentcli.tables.csv.records import WHOLE_LINES, WIDTH_ADVICE, Record, records
from xentcli.tables.csv.total_row import find_total_row
from xentcli.tables.stream import Stream
from xentcli.tables.table import MAX_COLUMNS, Block, FileOptions, Pending, RowsBlock, StreamedTable
from xentcli.text.names import quoted

SMALL_FILE_BYTES = 200_000  # below this, importing pyarrow costs more than it saves
_HEAD_BYTES, _LONG_HEAD_BYTES, _HEAD_LINES = 1 << 16, 1 << 20, 40
_UNCOMMENTED_LINE = re.compile(rb"^[^#\n].*+\n", re.MULTILINE)


class DelimitedTable(StreamedTable):
    is_text = True

    def __init__(self, stream: Stream, options: FileOptions) -> None:
        super().__init__(stream)
        self.repeated_headers: set[int] = set()  # their lines
        self.may_be_fenced = options.delimiter != WHOLE_LINES
        head = _head(stream)
        if self.may_be_fenced:
            head = head.without_fence()
        self.layout = layout = find_layout(head.text(self.name), self.name, options)
        self.dialect = layout.dialect
        # Scratch memory goes by cells, so blocks of long cells can be larger, and large ones suit threads.
        cell_bytes = len(head.data) / ((head.line_count + 1) * self.dialect.width)
        most = 3 if self.dialect.width < 100 else 2  # a wide table's sample takes more memory
        self.chunk_bytes = int(streams.BLOCK_BYTES * min(max(cell_bytes / 5, 0.5), most))
        if layout.titles:
            lines = "line" if layout.titles == 1 else "lines"
            self.notes.append(f"{self.name}: {layout.titles} title or comment {lines} at the top left out.")
        if self.dialect.decimal_comma:
            self.notes.append(f"{self.name}: commas in numbers are read as decimal marks.")
        self.header_in_doubt = layout.is_header is None
        self.set_header(bool(layout.is_header))

    def set_header(self, present: bool) -> None:
        self.has_header, self._parsed = present, []
        width = self.dialect.width
        names = self.layout.first.cells[:width] if present else map(str, range(1, width + 1))
        self.columns = [" ".join(name.split()) if "\n" in name else name.strip() for name in names]

    def keep_spaces(self) -> None:
        """Unless the header shows that they only line the columns up."""
        if not re.search(rb"(?:^|%b) " % re.escape(self.dialect.delimiter.encode()), self.layout.repeatable_header):
            self.dialect.keeps_spaces, self._parsed = self.dialect.delimiter != " ", []
            self.notes[:] = [note for note in self.notes if "the row named" not in note]  # a token may be Total

    def _read(self, stream: Stream) -> Iterator[Pending]:
        _skip_lines(stream, self.layout.first.line - 1)
        delimiter = self.dialect.delimiter if self.dialect.has_quotes else None
        pieces = chunks(stream, self.chunk_bytes, self.layout.first.line, delimiter)
        for chunk in _without_empty_chunks(pieces, b" \t\r\n" + self.dialect.delimiter.encode()):
            yield partial(self._parse, chunk)

    def _parse(self, chunk: Chunk) -> Block:
        is_first = chunk.first_line == self.layout.first.line
        small = is_first and chunk.is_last and len(chunk.data) < SMALL_FILE_BYTES
        if is_first and self.has_header:
            chunk = chunk.after_lines(1 + sum(cell.count("\n") for cell in self.layout.first.cells))
        chunk = self._without_repeated_headers(chunk)
        if chunk.is_last:
            chunk = self._without_total(chunk.without_fence() if self.may_be_fenced else chunk, is_first)
        if not small:
            from xentcli.tables.csv.scanned import scan

            if block := scan(chunk, self.dialect, self.name):
                return block
        return self._parse_plainly(chunk)

    def _without_repeated_headers(self, chunk: Chunk) -> Chunk:
        """Files joined with cat keep their headers. Each becomes a blank line, so that rows keep their numbers."""
        header, data = self.layout.repeatable_header, chunk.data
        # Looking for one letter is many times quicker, and rules most blocks of numbers out.
        if (
            not header
            or not self.has_header
            or not all(byte in data for byte in sorted(set(header))[::-1])
            or header not in data
        ):
            return chunk
        kept, start, line = [], 0, chunk.first_line
        for found in re.finditer(rb"(?m)^(?:\xef\xbb\xbf)?%b\r?$" % re.escape(header), data):
            kept.append(data[start : found.start()])
            start, line = found.end(), line + kept[-1].count(b"\n")
            self.repeated_headers.add(line)
        if (
            kept
            and (note := f"{self.name} repeats its header, as joined files do; that was left out.") not in self.notes
        ):
            self.notes.append(note)
        return Chunk(b"".join([*kept, data[start:]]), chunk.first_line, chunk.is_last)

    @property
    def has_parts(self) -> bool:
        return bool(self.repeated_headers)

    def parts(self, lines: Array) -> Array:
        return np.searchsorted(sorted(self.repeated_headers), lines)

    def _parse_plainly(self, chunk: Chunk) -> RowsBlock:
        width, cells, lines = self.dialect.width, [], []
        try:
            for row in records(chunk.text(self.name), self.dialect, chunk.first_line):
                if len(row.cells) > width >= row.filled:
                    del row.cells[width:]  # a trailing separator
                if len(row.cells) == width:
                    cells.append(row.cells)
                    lines.append(row.line)
                elif not row.is_comment:
                    raise self._wrong_width(row)
        except BrokenQuote as broken:
            raise broken.error(self.name) from None
        return RowsBlock(cells, lines, self.dialect.decimal_comma, len(chunk.data))

    def _wrong_width(self, row: Record) -> XentError:
        count = len(row.cells)
        cells = (
            "1 cell" if count == 1 else f"{count:,} cells" if count <= MAX_COLUMNS else f"over {MAX_COLUMNS:,} cells"
        )
        return XentError(f"{self.place(row.line)} has {cells}, but the table has {self.dialect.width:,}.", WIDTH_ADVICE)

    def _without_total(self, chunk: Chunk, is_whole_table: bool) -> Chunk:
        if self.dialect.keeps_spaces or not (total := find_total_row(chunk, self.dialect)):
            return chunk
        try:
            above = self._parse_plainly(total.above)
        except XentError:  # that line may be the end of a quoted cell
            return chunk
        if total.is_data(above, self.dialect, sees_all=is_whole_table):
            return chunk
        if (note := f"{self.place(total.line)}, the row named {quoted(total.name)}, was left out.") not in self.notes:
            self.notes.append(note)
        return total.above


def _head(stream: Stream) -> Chunk:
    """The first whole lines: enough of them to find the layout, even if they are very long."""
    size = _HEAD_BYTES
    if b"\0" in (start := stream.peek(size)):  # before a search of binary data for its line ends
        Chunk(start, first_line=1, is_last=False).check_text(stream.name)
    while True:
        data = stream.peek(size)
        ended = len(data) < size
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        whole_lines = data + b"\n" if ended else data[: data.rfind(b"\n") + 1]
        lines = len(list(islice(_UNCOMMENTED_LINE.finditer(whole_lines), _HEAD_LINES)))
        enough = _HEAD_LINES if size < _LONG_HEAD_BYTES else 3
        if ended or lines >= enough or (whole_lines and size > MAX_LINE_BYTES):
            return Chunk(whole_lines, 1, ended)
        if size > MAX_LINE_BYTES:
            raise too_long(stream.name, 1)
        size = min(4 * size, MAX_LINE_BYTES + 2)


def _without_empty_chunks(pieces: Iterator[Chunk], blank: bytes) -> Iterator[Chunk]:
    """A spreadsheet can write a million empty rows after the last, whose chunk must still know that it is last."""
    for chunk in pieces:
        while not chunk.is_last and not chunk.data[chunk.data.rfind(b"\n", 0, -1) + 1 :].strip(blank):
            following = next(pieces)
            if following.data.strip(blank):
                yield chunk
                chunk = following
            else:
                chunk = Chunk(chunk.data, chunk.first_line, following.is_last)
        yield chunk


def _skip_lines(stream: Stream, count: int) -> None:
    size = _HEAD_BYTES
    while not (found := re.match(rb"(?:[^\r\n]*+(?:\r\n|\r(?=[^\n])|\n)){%d}+" % count, stream.peek(size))):
        size *= 4
    stream.read(found.end())
