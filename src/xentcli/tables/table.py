"""What every file format gives: named columns, and blocks of rows that threads can read apart."""

import math
import re
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.rules import check_class_count
from xentcli.errors import BadValue, UsageError, XentError
from xentcli.text.lists import open_brackets, split_rows
from xentcli.text.names import fold, listed, quoted, whole_number
from xentcli.text.numbers import cell_number, could_be_grouped, is_missing

MAX_COLUMNS = 200_000
PREVIEW_ROWS, PREVIEW_BYTES = 10_000, 16 << 20  # a reading is chosen from this much of a table
SOME_LIST = "[0, …]"  # stands for a list of numbers that was never text
_SIMPLE_LIST = re.compile(r"\[[\w\s,.+-]*+\]")


@dataclass(eq=False)
class FileOptions:
    delimiter: str | None = None
    header: bool | None = None
    encoding: str | None = None


class Block(ABC):
    """Some rows of a table. Faults are raised as BadValue, with the table's own column numbers.

    Everything here works from `texts`, which defines what a cell means. Subclasses add faster ways.
    """

    lines: Array  # where each row begins in its file
    decimal_comma = False
    size = 1 << 20  # roughly, in bytes

    @property
    def rows(self) -> int:
        return len(self.lines)

    @abstractmethod
    def row(self, row: int) -> list[str]:
        """One row's cells, without their surrounding spaces."""

    @abstractmethod
    def texts(self, column: int) -> TextColumn:
        """A column as its distinct texts, in order of first appearance."""

    def names(self, column: int) -> TextColumn:
        """A column whose texts mostly differ, so that finding the distinct ones would be waste."""
        return self.texts(column)

    def numbers(self, columns: Sequence[int], *, strict: bool = True) -> Array:
        """A matrix with NaN for missing cells and, unless `strict`, for those that are not numbers."""
        matrix = np.empty((self.rows, len(columns)))
        faults = []
        for place, column in enumerate(columns):
            cells = self.texts(column)
            values = [cell_number(text, self.decimal_comma) for text in cells.names]
            if strict and None in values:
                row = int(np.array([value is None for value in values])[cells.codes].argmax())
                faults.append((row, column, cells.names[cells.codes[row]]))
            matrix[:, place] = np.array(values, float)[cells.codes]
        if faults:
            raise not_a_number(*min(faults))
        return matrix

    def vectors(self, column: int, width: int) -> Array:
        """A column of lists as a matrix; a missing list is a row of NaN."""
        cells = self.texts(column)
        distinct = np.full((len(cells.names), width), math.nan)
        for code, text in enumerate(cells.names):
            if is_missing(text):
                continue
            values = list_cell(text)
            if values is None or len(values) != width:
                row = int((cells.codes == code).argmax())
                if values is None:
                    raise BadValue(row, column, f"is {quoted(text)}, which is not a list of numbers.")
                raise wrong_length(row, column, len(values), width)
            distinct[code] = values
        matrix: Array = distinct[cells.codes]
        return matrix

    def list_length(self, row: int, column: int) -> int:
        text = self.row(row)[column]
        return 0 if is_missing(text) else sum(1 for _ in _list_words(text))


def list_cell(text: str) -> Sequence[float] | None:
    values = array("d")  # a quarter of a list's size
    for word in _list_words(text):
        if (value := cell_number(word)) is None:
            return None
        values.append(value)
    return values or None


def _list_words(text: str) -> Iterable[str]:
    """Nothing, unless the text is one list without names."""
    check_class_count(text.count(","))
    if _SIMPLE_LIST.fullmatch(text) and not re.search(r",\s*+,", text):
        return (word[0] for word in re.finditer(r"[\w.+-]+", text))
    try:
        # A printed matrix has a row a line, and its outer brackets on the first and last.
        (entries,) = split_rows(re.sub(r"^\w*\(?\[(?=\[)|(?<=\])\].*$", "", text) if open_brackets(text) else text)
    except ValueError:
        return []
    return [] if any(entry.name for entry in entries) else [entry.word for entry in entries]


def not_a_number(row: int, column: int, text: str) -> BadValue:
    if could_be_grouped(text):
        problem = f"is {quoted(text)}, whose mark could be a decimal mark or a thousands separator."
        return BadValue(row, column, problem, "Save the file without thousands separators, with decimal points.")
    return BadValue(row, column, f"is {quoted(text)}, which is not a number.", "Mend that cell.")


def wrong_length(row: int, column: int, length: int, width: int) -> BadValue:
    numbers = "1 number" if length == 1 else f"{length:,} numbers"
    problem = f"holds {numbers}, but the first list in that column holds {width:,}."
    return BadValue(row, column, problem, "Give every row one number for each class.")


Pending = Callable[[], Block]  # a block that has been read but not yet parsed


class Table(ABC):
    name: str
    columns: list[str]
    has_header = True
    header_in_doubt = False  # the first line could be names or numbers
    line_word = "line"

    def __init__(self, name: str) -> None:
        self.name = name
        self.notes: list[str] = []

    @abstractmethod
    def head(self) -> Iterator[Block]:
        """The first blocks, for choosing a reading. Looking at them does not use them up."""

    @abstractmethod
    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        """Every block, once. Only `columns` will be asked of them."""

    def set_header(self, present: bool) -> None:
        """Settle a header that was in doubt."""
        raise NotImplementedError

    def column_label(self, column: int) -> str:
        if self.has_header and self.columns[column]:
            return f"column {quoted(self.columns[column])}"
        return f"column {column + 1}"

    def place(self, line: int, column: int | None = None) -> str:
        where = f"{self.name}, {self.line_word} {line}"
        return where if column is None or len(self.columns) == 1 else f"{where}, {self.column_label(column)}"

    def locator(self, block: Block) -> Callable[[int, int | None], str]:
        return lambda row, column: self.place(block.lines[row], column)

    def select(self, choice: str, option: str) -> list[int]:
        """The columns that a name, a comma list or a glob stands for, in the order given."""
        chosen = self._matching(choice, option)
        if not chosen:
            for part in choice.split(","):
                if not (found := self._matching(part.strip(), option)):
                    raise self._unknown(part.strip(), option)
                chosen += found
        if len(set(chosen)) < len(chosen):
            raise UsageError(f"{option} {choice} names a column twice.")
        return chosen

    def select_one(self, choice: str | None, option: str) -> int | None:
        if choice is None:
            return None
        chosen = self.select(choice, option)
        if len(chosen) > 1:
            raise UsageError(f"{option} takes one column, but {quoted(choice)} stands for {len(chosen)}.")
        return chosen[0]

    def has(self, choice: str) -> bool:
        return bool(self._matching(choice, "")) or all(self._matching(part.strip(), "") for part in choice.split(","))

    def _matching(self, name: str, option: str) -> list[int]:
        if not self.has_header:
            position = whole_number(name) or 0
            return [position - 1] if 1 <= position <= len(self.columns) else []
        key = fold(name)
        found = [i for i, column in enumerate(self.columns) if column == name]
        found = found or [i for i, column in enumerate(self.columns) if fold(column) == key]
        if len(found) > 1 and option:
            raise XentError(f"{self.name} has {len(found)} columns named {quoted(name)}.", "Rename all but one.")
        if found or not re.search(r"[*?[]", name):
            return found
        return [i for i, column in enumerate(self.columns) if fnmatchcase(fold(column), key)]

    def _unknown(self, name: str, option: str) -> XentError:
        problem = f"{self.name} has no column {quoted(name)} for {option}."
        if self.has_header:
            return XentError(problem, f"Its columns are: {listed(self.columns, 30)}.")
        advice = f"It has no header, so give a position from 1 to {len(self.columns)}, or add --header."
        return XentError(problem, advice)


class StreamedTable(Table):
    """A table read once from front to back, which keeps its first blocks for the second look."""

    def __init__(self, name: str, pending: Iterator[Pending]) -> None:
        super().__init__(name)
        self._pending = pending
        self._seen: list[Pending] = []

    def head(self) -> Iterator[Block]:
        for pending in self._seen:
            yield pending()
        for pending in self._pending:
            self._seen.append(pending)
            yield pending()

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        while self._seen:
            yield self._seen.pop(0)
        yield from self._pending


class RowsBlock(Block):
    """Rows that are already lists of text."""

    def __init__(
        self, cells: list[list[str]], lines: Sequence[int], decimal_comma: bool = False, size: int = Block.size
    ) -> None:
        self.cells, self.lines = cells, np.array(lines, np.int64)
        self.decimal_comma, self.size = decimal_comma, size

    def row(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.cells[row]]

    def texts(self, column: int) -> TextColumn:
        return TextColumn.of([row[column].strip() for row in self.cells])
