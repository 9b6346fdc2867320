"""How a text file is laid out: its dialect, the lines above its table, and whether that has a header."""

import re
from dataclasses import dataclass, replace

from xentcli.errors import XentError
from xentcli.tables.csv.dialect import commonest, find_dialect, has_numbers, uncommented
from xentcli.tables.csv.header import looks_like_header
from xentcli.tables.csv.records import WHOLE_LINES, Dialect, Record, records
from xentcli.tables.csv.titles import check_nothing_dropped, count_titles, header_in_title
from xentcli.tables.table import MAX_COLUMNS, EmptyFile, FileOptions

_EXCEL_HINT = re.compile(r'(\s*+)"?sep=([^"\n])"?[,;\t]*+(?=\n)', re.IGNORECASE)


@dataclass(eq=False)
class Layout:
    dialect: Dialect
    first: Record  # the header, or the first row
    is_header: bool | None  # None where it could be either
    titles: int = 0  # lines of title and comment above it
    repeatable_header: bytes = b""  # the header as written, if no row could be written the same


def find_layout(text: str, name: str, options: FileOptions) -> Layout:
    if options.delimiter == WHOLE_LINES:
        dialect = Dialect(WHOLE_LINES, width=1)
        return Layout(dialect, next(records(text, dialect), Record(1, [""])), bool(options.header))
    delimiter = options.delimiter
    if hint := _EXCEL_HINT.match(text):
        text, delimiter = hint[1] + text[hint.end() :], delimiter or hint[2]
    dialect, rows = find_dialect(text, delimiter)
    if not rows:
        raise EmptyFile(f"{name} is empty.", "Give a table with at least one row.")
    if max(row.filled for row in uncommented(rows)) > MAX_COLUMNS:
        raise XentError(f"{name} has more than {MAX_COLUMNS:,} columns, the limit for text.", "Save it as .npy.")

    start = count_titles(rows, dialect)
    titles, first, below = rows[:start], rows[start], uncommented(rows[start + 1 :])
    is_header = looks_like_header(first, below, dialect) if options.header is None else options.header
    disguised = header_in_title(titles[-1], [first, *below], dialect) if titles else None
    if disguised and options.header is not False and not _is_plainly_header(first, below, dialect):
        titles, first, below, is_header = titles[:-1], disguised, [first, *below], True
    if first.broken:
        raise first.broken.error(name)
    if is_header is False:
        check_nothing_dropped(titles, [first, *below], name, confirmed=bool(delimiter) or options.header is False)
    is_unlike_rows = has_numbers(below, dialect) if first.filled == 1 else is_header
    is_unlike_rows = is_unlike_rows and not all(map(dialect.is_numeric, first.cells))
    header = text.split("\n", first.line)[first.line - 1].encode() if is_unlike_rows else b""
    return Layout(replace(dialect, width=_width(first, below)), first, is_header, len(titles), header)


def _is_plainly_header(first: Record, below: list[Record], dialect: Dialect) -> bool:
    return bool(looks_like_header(first, below, dialect)) and has_numbers(below, dialect)


def _width(first: Record, below: list[Record]) -> int:
    """An empty cell at the end of the first row is a column only if some row below fills it."""
    usual = commonest(len(row.cells) for row in below)
    widest = max((row.filled for row in below), default=0)
    return max(first.filled, min(len(first.cells), usual, widest))
