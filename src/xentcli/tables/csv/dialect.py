"""The delimiter and decimal mark of a text file, found from its first lines."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest

from xentcli.tables.csv.chunks import BrokenQuote
from xentcli.tables.csv.records import MARKDOWN_RULE, WHOLE_LINES, Dialect, Record, records
from xentcli.tables.table import MAX_COLUMNS, list_cell
from xentcli.text.lists import looks_like_list
from xentcli.text.names import is_usual
from xentcli.text.numbers import could_be_grouped, has_decimal_comma, is_number

_DELIMITERS = "\t;|, "  # in a tie the earlier wins: 0,5;0,5 is two cells
_ROWS_TRIED, _CELLS_TRIED, _BROKEN_LINES_TRIED = 200, 5000, 5
_LONG_CELL = 20_000
_FRACTION_WITH_POINT = re.compile(r"\s*-?0\.\d+\s*")


def find_dialect(text: str, delimiter: str | None) -> tuple[Dialect, list[Record]]:
    """The dialect, and the first rows as it reads them."""
    opening = [line.strip() for line in text.lstrip().split("\n", 30)[:30] if line.strip()]
    if delimiter in (None, "|") and _is_markdown(opening):
        dialect = Dialect("|", markdown=True)
    elif delimiter:
        dialect = Dialect(delimiter)
    elif opening and all(map(_is_one_list, opening[1:3] or opening)):
        dialect = Dialect(WHOLE_LINES)
    else:
        dialect = Dialect(_likeliest_delimiter(text))
    rows = _first_rows(text, dialect)
    return replace(dialect, decimal_comma=_uses_decimal_commas(uncommented(rows), dialect.delimiter)), rows


def commonest(widths: Iterable[int]) -> int:
    """In a tie, the widest: a title is narrower than its table."""
    counts = Counter(widths)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def uncommented(rows: list[Record]) -> list[Record]:
    return [row for row in rows if not row.is_comment] or rows


def has_numbers(rows: list[Record], dialect: Dialect) -> bool:
    """Whether most of the rows hold a number."""
    return 2 * sum(any(map(dialect.is_numeric, row.cells)) for row in rows[:20]) > len(rows[:20])


def _is_markdown(lines: list[str]) -> bool:
    barred = sum(line.startswith("|") and line.endswith("|") for line in lines)
    return barred > len(lines) / 3 or any("|" in line and MARKDOWN_RULE.fullmatch(line) for line in lines)


def _is_one_list(line: str) -> bool:
    if not looks_like_list(line):
        return False
    is_long_and_flat = len(line) > _LONG_CELL and line.find("]") == len(line) - 1
    return is_long_and_flat or bool(list_cell(line))


def _likeliest_delimiter(text: str) -> str:
    """The one under which the most rows share one width."""
    best, best_share = ",", 0.0
    for delimiter in filter(text.__contains__, _DELIMITERS):
        if delimiter == " " and best_share > 0.5:
            break
        rows = uncommented(_first_rows(text, Dialect(delimiter)))
        width = commonest(len(row.cells) for row in rows)
        regular = [row for row in rows if len(row.cells) == width and not row.broken]
        if width <= 1 or (delimiter == " " and _are_phrases(rows, regular)):
            continue
        # A row with a broken quote counts for a little, so that the error is about the quote.
        share = max(len(regular), 0.1) / len(rows)
        if share == 1 or (share > 0.5 and delimiter in "\t;" and _commas_are_all_decimal(regular)):
            return delimiter
        if share > best_share:
            best, best_share = delimiter, share
    return best


def _are_phrases(rows: list[Record], regular: list[Record]) -> bool:
    """Whether rows that were split at spaces are rather one column of text."""
    under_one_name = len(rows[0].cells) == 1 and is_usual(rows[0].cells[0])
    return under_one_name or (len(regular) < len(rows) and not has_numbers(rows[1:], Dialect(" ")))


def _commas_are_all_decimal(rows: list[Record]) -> bool:
    with_commas = [cell for row in rows for cell in row.cells if "," in cell]
    return bool(with_commas) and all(map(has_decimal_comma, with_commas))


def _uses_decimal_commas(rows: list[Record], delimiter: str) -> bool:
    cells = [cell for row in rows for cell in row.cells]
    with_commas = [cell for cell in cells if "," in cell and has_decimal_comma(cell)]
    if delimiter == ";":
        return bool(with_commas) or _points_may_mark_thousands(rows)
    if delimiter == "," and any(map(_FRACTION_WITH_POINT.fullmatch, cells)):
        return False
    return not all(map(could_be_grouped, with_commas))


def _points_may_mark_thousands(rows: list[Record]) -> bool:
    """As in a column of 1.200 and 35, where no other number shows a point to be a decimal mark."""
    columns = list(zip_longest(*(map(str.strip, row.cells) for row in rows), fillvalue=""))
    if any("." in cell and is_number(cell) and not could_be_grouped(cell) for column in columns for cell in column):
        return False
    return any(any(map(could_be_grouped, column)) and any(map(str.isdigit, column[1:])) for column in columns)


def _first_rows(text: str, dialect: Dialect) -> list[Record]:
    found: list[Record] = []
    rows = cells = 0
    for row in _forgiving_records(text, dialect):
        # The start of a huge cell tells as much as all of it. Line breaks stay, as a header's are counted.
        row.cells = [cell if "\n" in cell else cell[:_LONG_CELL] for cell in row.cells]
        found.append(row)
        if not row.is_comment:
            rows, cells = rows + 1, cells + len(row.cells)
        if rows == _ROWS_TRIED or (rows > 4 and cells > _CELLS_TRIED):
            break
    return found


def _forgiving_records(text: str, dialect: Dialect) -> Iterator[Record]:
    """Reads on past a broken quote, which may be in a title. One in the table is reported when its row is read."""
    first_line, only_comments = 1, True
    for _ in range(_BROKEN_LINES_TRIED):
        try:
            for row in records(text, dialect, first_line):
                only_comments &= row.is_comment
                yield row
            return
        except BrokenQuote as broken:
            if broken.never_closes and not only_comments:
                return  # it may close beyond these first lines
            line, _, text = text.split("\n", broken.line - first_line)[-1].partition("\n")
            yield Record(broken.line, line.split(dialect.delimiter, MAX_COLUMNS + 1), broken)
            first_line = broken.line + 1
