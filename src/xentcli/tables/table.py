"""What every file format gives: named columns, and blocks of rows that threads can read apart."""

import math
import re
import warnings
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import count, islice

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.rules import check_class_count
from xentcli.errors import BadValue, Fix, UsageError, XentError
from xentcli.tables.stream import Stream
from xentcli.text.lists import open_brackets, split_rows
from xentcli.text.names import fold, listed, quoted, whole_number
from xentcli.text.numbers import cell_number, could_be_grouped, is_missing

Line = int | Array  # one entry of an array of lines

MAX_COLUMNS = 200_000
PREVIEW_ROWS, PREVIEW_BYTES = 10_000, 4 << 20  # a reading is chosen from this much of a table
SOME_LIST = "[0, …]"  # stands for a list of numbers that was never text
_SIMPLE_LIST = re.compile(r"\[[\w\s,.+-]*+\]")


class EmptyFile(XentError):
    """A fault in a file by itself, but not in one shard of many."""


@dataclass(frozen=True)
class FileOptions:
    delimiter: str | None = None
    header: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    skip_missing: bool = False  # such as a response that failed
    rows_as_lists: bool = False  # of an array, however few its columns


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
    def take(self, rows: slice) -> "Block": ...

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

    def verbatim(self, column: int) -> Sequence[str]:
        """Each row's cell, with its spaces."""
        return self.names(column).tolist()

    def lists(self, column: int) -> tuple[Array, Array]:
        """A column of lists of any length: all their numbers, and each row's count. A missing list is one NaN."""
        cells, found = self.texts(column), list[Sequence[float]]()
        for code, text in enumerate(cells.names):
            if (values := [math.nan] if is_missing(text) else [] if text == "[]" else list_cell(text)) is None:
                raise BadValue(
                    int((cells.codes == code).argmax()), column, f"is {quoted(text)}, which is not a list of numbers."
                )
            found.append(values)
        rows = [found[code] for code in cells.codes.tolist()]
        return np.concatenate([np.empty(0), *rows]), np.array(list(map(len, rows)), np.intp)

    def word_lists(self, column: int) -> tuple[Sequence[str], Array]:
        """The same for words, as JSON or Python writes them. A cell that is no such list has none."""
        rows = list(map(_words, self.names(column).tolist()))
        return [word for row in rows for word in row], np.array(list(map(len, rows)), np.intp)

    def token_sizes(self) -> Array | None:
        """Each token's bytes, or NaN, where a format gives those beside the tokens."""
        return None

    def sequence_parts(self) -> Array:
        """Which rows are only a part of the sequence that they name."""
        return np.zeros(self.rows, bool)

    def list_length(self, row: int, column: int) -> int:
        text = self.row(row)[column]
        return 0 if is_missing(text) else sum(1 for _ in _list_words(text))


def _words(text: str) -> list[str]:
    import ast
    import json

    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            if isinstance(words := parse(text), list):
                return [str(word).encode(errors="replace").decode() for word in words]
    return []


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
    is_text = False  # so that a delimiter, a header and an encoding apply
    in_memory = False  # typed, or read whole
    is_sheet = False
    holds_arrays = False
    holds_responses = False
    sequence_length = 0  # if its rows are the positions of sequences, all this long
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

    def reread(self) -> Iterator[Pending]:
        """Every block, any number of times before `blocks` uses them up."""
        return self.blocks(range(len(self.columns)))

    def entry_names(self, column: int) -> Sequence[str] | None:
        """The names of the entries in a column of lists, if they have any."""
        return None

    @property
    def has_parts(self) -> bool:
        """Whether it was joined from several files."""
        return False

    def parts(self, lines: Array) -> Array:
        """Which of those files each line is from."""
        return np.zeros_like(lines)

    def sequences(self, lines: Array) -> Array:
        """Which sequence each line is in. Unless its shape says otherwise, a file is one."""
        return self.parts(lines)

    def sequence_name(self, number: int) -> str:
        return f"part {number + 1}" if self.has_parts else self.name

    def keep_spaces(self) -> None:  # noqa: B027 - only delimited text loses any
        """From here on, for `Block.verbatim`."""

    def fit_to(self, predictions: "Table") -> None:  # noqa: B027 - most tables have one shape
        """Take the shape that gives a truth for each of their rows."""

    def set_header(self, present: bool) -> None:
        """Settle a header that was in doubt."""
        raise NotImplementedError

    def column_label(self, column: int) -> str:
        if self.has_header and self.columns[column]:
            return f"column {quoted(self.columns[column])}"
        return f"column {column + 1}"

    def line_name(self, line: Line) -> str:
        return f"{self.line_word} {line}"

    def place(self, line: Line, column: int | None = None, entry: int | None = None) -> str:
        where = f"{self.name}, {self.line_name(line)}"
        if column is not None and len(self.columns) > 1:
            where += f", {self.column_label(column)}"
        return where if entry is None else f"{where}, entry {entry + 1}"

    def places(self, lines: Array) -> dict[str, Array | TextColumn]:
        """Where some rows are, as columns of a report."""
        return {self.line_word: lines}

    def select(self, choice: str, option: str) -> list[int]:
        """The columns that a name, a comma list or a glob stands for, in the order given."""
        chosen = self.matching(choice, option)
        if not chosen:
            for part in choice.split(","):
                if not (found := self.matching(part.strip(), option)):
                    raise self._unknown(part.strip(), option)
                chosen += found
        if len(set(chosen)) < len(chosen):
            raise UsageError(f"{option} {choice} names a column twice.")
        return chosen

    def select_one(self, choice: str, option: str) -> int:
        chosen = self.select(choice, option)
        if len(chosen) > 1:
            raise UsageError(f"{option} takes one column, but {quoted(choice)} stands for {len(chosen)}.")
        return chosen[0]

    def has(self, choice: str) -> bool:
        return bool(self.matching(choice, "")) or all(self.matching(part.strip(), "") for part in choice.split(","))

    def matching(self, name: str, option: str = "") -> list[int]:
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
        fixes = [Fix("its first line names the columns", {"header": True})] * self.is_text
        return XentError(problem, f"It has no header, so give a position from 1 to {len(self.columns)}.", fixes)


class StreamedTable(Table):
    """A table read from front to back, which keeps its first blocks for the second look."""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream.name)
        self.stream = stream
        self._pending = self._read(stream)
        self._seen: list[Pending] = []
        self._parsed: list[Block] = []

    @abstractmethod
    def _read(self, stream: Stream) -> Iterator[Pending]:
        """The blocks of a stream that stands at its start."""

    def head(self) -> Iterator[Block]:
        for number in count():
            self._seen += islice(self._pending, number == len(self._seen))
            if number == len(self._seen):
                return
            if number == len(self._parsed):
                self._parsed.append(self._seen[number]())
            yield self._parsed[number]

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        self.stream.stop_recording()
        while self._seen:
            pending = self._seen.pop(0)
            yield partial(lambda parsed: parsed, self._parsed.pop(0)) if self._parsed else pending
        yield from self._pending

    def reread(self) -> Iterator[Pending]:
        return self._read(self.stream.reopened())


class RowsBlock(Block):
    """Rows that are already lists of text."""

    def __init__(
        self, cells: list[list[str]], lines: Sequence[int], decimal_comma: bool = False, size: int = Block.size
    ) -> None:
        self.cells, self.lines = cells, np.array(lines, np.int64)
        self.decimal_comma, self.size = decimal_comma, size

    def take(self, rows: slice) -> Block:
        return RowsBlock(self.cells[rows], self.lines[rows].tolist(), self.decimal_comma, self.size)

    def row(self, row: int) -> list[str]:
        return [cell.strip() for cell in self.cells[row]]

    def texts(self, column: int) -> TextColumn:
        return TextColumn.of([row[column].strip() for row in self.cells])

    def verbatim(self, column: int) -> Sequence[str]:
        return [row[column] for row in self.cells]
