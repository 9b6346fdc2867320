"""Text as rows of cells, by Python's strict csv parser. This defines what a file means."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass

from xentcli.tables.csv.chunks import MAX_LINE_BYTES, QUOTED, BrokenQuote, cell_pattern
from xentcli.tables.table import MAX_COLUMNS
from xentcli.text.lists import looks_like_list
from xentcli.text.numbers import is_number

WHOLE_LINES = "\n"  # the delimiter of a file with one cell a line
MARKDOWN_RULE = re.compile(r"(?=\|[^-]*+-|.*--)[|\s:+-]++|(?:```|~~~).*")
WIDTH_ADVICE = "Give every row the same cells, and put quotes round any that holds the delimiter."
_HUGE_LINE = 8 << 20

csv.field_size_limit(MAX_LINE_BYTES)


@dataclass(eq=False)
class Dialect:
    delimiter: str
    markdown: bool = False
    decimal_comma: bool = False
    keeps_spaces: bool = False
    width: int = 0  # until it is known

    @property
    def has_quotes(self) -> bool:
        return not self.markdown and self.delimiter != WHOLE_LINES

    def is_numeric(self, cell: str) -> bool:
        """Whether a cell holds a number or a list of them."""
        return is_number(cell, self.decimal_comma) or (looks_like_list(cell) and any(map(str.isdigit, cell[:30])))


@dataclass(eq=False)
class Record:
    line: int
    cells: list[str]
    broken: BrokenQuote | None = None  # if so, the cells are only the line split at its delimiters

    @property
    def filled(self) -> int:
        """Its width without the empty cells at its end."""
        width = len(self.cells)
        while width and not self.cells[width - 1].strip():
            width -= 1
        return width

    @property
    def starts_with_hash(self) -> bool:
        return self.cells[0].lstrip().startswith("#")

    @property
    def is_comment(self) -> bool:
        """`#ff0000,3` is not: it is more likely a row."""
        return self.starts_with_hash and (self.filled == 1 or not self.cells[0].lstrip()[1:2].isalnum())


def records(text: str, dialect: Dialect, first_line: int = 1) -> Iterator[Record]:
    """The rows of some text, without blank lines."""
    if dialect.has_quotes:
        yield from _csv_records(text, dialect, first_line)
        return
    for line, content in enumerate(map(str.strip, text.split("\n")), first_line):
        if not dialect.markdown:
            cells = [content]
        elif MARKDOWN_RULE.fullmatch(content):
            continue
        else:
            barred = re.split(r"(?<!\\)\|", content.removeprefix("|").removesuffix("|"), maxsplit=MAX_COLUMNS + 1)
            cells = [cell.replace("\\|", "|") for cell in barred]
        if any(map(str.strip, cells)):
            yield Record(line, cells)


def _csv_records(text: str, dialect: Dialect, first_line: int) -> Iterator[Record]:
    spaced = dialect.delimiter == " "
    lines = (text if spaced else _without_spaces_after_quotes(text, dialect.delimiter)).split("\n")
    done = 0  # lines in the records so far

    def feed() -> Iterator[str]:
        for number, line in enumerate(lines):
            is_huge_row = len(line) > _HUGE_LINE and number == done
            yield (_cut_past_limit(line, dialect.delimiter) if is_huge_row else line) + "\n"

    reader = csv.reader(feed(), delimiter=dialect.delimiter, skipinitialspace=not dialect.keeps_spaces, strict=True)
    try:
        for cells in reader:
            if spaced and lines[reader.line_num - 1].endswith((" ", " \r")):
                cells.pop()  # the empty cell after the spaces
            # pandas writes a missing value in a lone column as "", which is not a blank line.
            if "".join(cells).strip() or (dialect.width == 1 and lines[done].strip() == '""'):
                yield Record(first_line + done, cells)
            done = reader.line_num
    except csv.Error as error:
        raise BrokenQuote(first_line + done, "expected after" not in str(error)) from None


def _without_spaces_after_quotes(text: str, delimiter: str) -> str:
    """The strict parser refuses them."""
    return re.sub(rf"(?m)((?:^|{re.escape(delimiter)}) *+{QUOTED}) *+", r"\1", text) if '" ' in text else text


def _cut_past_limit(line: str, delimiter: str) -> str:
    """Enough of a line to show that it has too many cells. All of them could take gigabytes."""
    cells = re.match(rf"(?:{cell_pattern(delimiter)}{re.escape(delimiter)}){{{MAX_COLUMNS + 1}}}+", line)
    return cells[0] + "…" if cells else line
