"""Several files under one header, or a folder of them, as one table."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.errors import BadValue, XentError
from xentcli.tables.table import Block, EmptyFile, Line, Pending, Table
from xentcli.text.names import counted, fold, listed

Result = TypeVar("Result")
MAX_FILES = 100_000
_LINE_BITS = 40  # a row's line has its file's number above these bits
_DATA_FILE = re.compile(
    r"(?![._~]|readme|licen[cs]e|(?:dataset_info|dataset_dict|state)\.json)[^.]*(?:.*\."
    r"(?:csv|tsv|txt|dat|parquet|pq|arrow|feather|ipc|jsonl|ndjson|json|np[yz]|safetensors|arff|xls[xm]?|ods))?"
    r"(?:\.(?:gz|zst|bz2|xz))?",
    re.IGNORECASE,
)
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def open_shards(paths: Sequence[str], open_file: Callable[[str], Table]) -> Table:
    files = [file for path in paths for file in (_files_in(path) if os.path.isdir(path) else [(path, {})])]
    name = paths[0] if len(paths) == 1 else f"{paths[0]} with {counted(len(paths) - 1, 'more file')}"
    return ShardedTable(name, files, open_file)


def _files_in(folder: str) -> list[tuple[str, dict[str, str]]]:
    """A folder's data files in name order, each with the values that its key=value folders give it."""
    found = []
    for root, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "_"))]
        pairs = (part.partition("=") for part in Path(root).relative_to(folder).parts)
        values = {key: unquote(value).replace(_NO_VALUE, "") for key, equals, value in pairs if equals}
        found += [(os.path.join(root, name), values) for name in names if _DATA_FILE.fullmatch(name)]
        if len(found) > MAX_FILES:
            raise XentError(f"{folder} holds more than {MAX_FILES:,} files, which is the limit.")
    if not found:
        raise XentError(f"{folder} is a folder with no data files in it.", "Name the file to read.")
    return sorted(found, key=lambda file: _with_numbers_in_order(file[0]))


def _with_numbers_in_order(path: str) -> str:
    """part-2 comes before part-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), path)


class ShardedTable(Table):
    def __init__(self, name: str, files: list[tuple[str, dict[str, str]]], open_file: Callable[[str], Table]) -> None:
        super().__init__(name)
        self.paths, self.folder_values = [path for path, _ in files], [values for _, values in files]
        self.open_file = open_file
        self.first = next((table for path in self.paths if (table := self._opened(path))), None)
        if self.first is None:
            raise EmptyFile(f"Every file of {name} is empty.")
        self.line_word, self.header_in_doubt = self.first.line_word, self.first.header_in_doubt
        self.is_text, self.notes = self.first.is_text, self.first.notes
        self.is_sheet, self.sequence_length = self.first.is_sheet, self.first.sequence_length
        self.holds_arrays, self.holds_responses = self.first.holds_arrays, self.first.holds_responses
        self.sequence_lengths: dict[int, int] = {}  # of each file that has been opened
        self.keeps_spaces = False
        self._name_columns(self.first)

    def keep_spaces(self) -> None:
        self.keeps_spaces = True

    def entry_names(self, column: int) -> Sequence[str] | None:
        return self.first.entry_names(column) if self.first else None

    def sequences(self, lines: Array) -> Array:
        parts, own = np.divmod(lines, 1 << _LINE_BITS)
        files, file_of = np.unique(parts, return_inverse=True)
        lengths = np.array([self.sequence_lengths[file] or 1 << _LINE_BITS for file in files.tolist()], np.int64)
        sequences: Array = lines - (own - 1) % lengths[file_of]
        return sequences

    def sequence_name(self, number: int) -> str:
        return (
            self.place(number).removesuffix(", position 1")
            if self.sequence_length
            else self.paths[number >> _LINE_BITS]
        )

    def _name_columns(self, first: Table) -> None:
        keys = dict.fromkeys(key for values in self.folder_values for key in values if key not in first.columns)
        self.has_header, self.own_columns = first.has_header, first.columns
        self.folder_keys = list(keys) if first.has_header else []
        self.columns = first.columns + self.folder_keys

    def set_header(self, present: bool) -> None:
        assert self.first is not None
        self.first.set_header(present)
        self._name_columns(self.first)

    def _opened(self, path: str) -> Table | None:
        try:
            return self.open_file(path)
        except EmptyFile:
            return None

    def _shards(self) -> Iterator[tuple[int, Table, list[int | str]]]:
        """Each file's number and table, and for each column its own place or its folder's value."""
        for number, path in enumerate(self.paths):
            if (table := self._opened(path)) is None:
                continue
            if table.header_in_doubt:
                table.set_header(self.has_header)
            if self.keeps_spaces:
                table.keep_spaces()
            self.sequence_lengths[number] = table.sequence_length
            values = (self.folder_values[number].get(key, "") for key in self.folder_keys)
            yield number, table, [*self._places(table), *values]

    def _places(self, table: Table) -> Sequence[int]:
        if table.columns == self.own_columns:
            return range(len(table.columns))
        place_of = {fold(name): place for place, name in enumerate(table.columns)}
        if sorted(place_of) != sorted(map(fold, self.own_columns)) or len(place_of) < len(table.columns):
            problem = f"{table.name} has the columns {listed(table.columns)}, not {listed(self.own_columns)}."
            raise XentError(problem, "Files that are read as one table need the same header.")
        return [place_of[fold(name)] for name in self.own_columns]

    def head(self) -> Iterator[Block]:
        return (pending() for pending in self.blocks(range(len(self.columns))))

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        for number, table, sources in self._shards():
            own = [source for column in columns if isinstance(source := sources[column], int)]
            for pending in table.blocks(own or [0]):
                yield partial(self._parsed, pending, table, number, sources)

    def _parsed(self, pending: Pending, table: Table, number: int, sources: list[int | str]) -> Block:
        block = pending()
        self.notes += [note for note in table.notes if note not in self.notes][: max(5 - len(self.notes), 0)]
        return _ShardBlock(block, number, sources)

    def parts(self, lines: Array) -> Array:
        return lines >> _LINE_BITS

    @property
    def has_parts(self) -> bool:
        return len(self.paths) > 1

    def place(self, line: Line, column: int | None = None, entry: int | None = None) -> str:
        number, own_line = divmod(int(line), 1 << _LINE_BITS)
        where = super().place(own_line, column, entry).removeprefix(self.name)
        if length := self.sequence_lengths.get(number):
            sequence, position = divmod(own_line - 1, length)
            where = where.replace(self.line_name(own_line), f"sequence {sequence + 1}, position {position + 1}", 1)
        return self.paths[number] + where

    def places(self, lines: Array) -> dict[str, Array | TextColumn]:
        return {"file": TextColumn(self.parts(lines), self.paths), self.line_word: lines & ((1 << _LINE_BITS) - 1)}


class _ShardBlock(Block):
    def __init__(self, block: Block, number: int, sources: list[int | str]) -> None:
        self.block, self.number, self.sources = block, number, sources
        self.lines = block.lines + (number << _LINE_BITS)
        self.decimal_comma, self.size = block.decimal_comma, block.size

    def take(self, rows: slice) -> Block:
        return _ShardBlock(self.block.take(rows), self.number, self.sources)

    def row(self, row: int) -> list[str]:
        cells = self.block.row(row)
        return [cells[source] if isinstance(source, int) else source for source in self.sources]

    def texts(self, column: int) -> TextColumn:
        source = self.sources[column]
        return self.block.texts(source) if isinstance(source, int) else TextColumn(np.zeros(self.rows, int), [source])

    def names(self, column: int) -> TextColumn:
        source = self.sources[column]
        return self.block.names(source) if isinstance(source, int) else self.texts(column)

    def numbers(self, columns: Sequence[int], *, strict: bool = True) -> Array:
        own = [source for column in columns if isinstance(source := self.sources[column], int)]
        if len(own) < len(columns):
            return super().numbers(columns, strict=strict)
        return self._renumbering_faults(lambda: self.block.numbers(own, strict=strict))

    def vectors(self, column: int, width: int) -> Array:
        return self._renumbering_faults(lambda: self.block.vectors(int(self.sources[column]), width))

    def verbatim(self, column: int) -> Sequence[str]:
        return self.block.verbatim(int(self.sources[column]))

    def lists(self, column: int) -> tuple[Array, Array]:
        return self._renumbering_faults(lambda: self.block.lists(int(self.sources[column])))

    def word_lists(self, column: int) -> tuple[Sequence[str], Array]:
        return self.block.word_lists(int(self.sources[column]))

    def token_sizes(self) -> Array | None:
        return self.block.token_sizes()

    def sequence_parts(self) -> Array:
        return self.block.sequence_parts()

    def list_length(self, row: int, column: int) -> int:
        return self.block.list_length(row, int(self.sources[column]))

    def _renumbering_faults(self, read: Callable[[], Result]) -> Result:
        try:
            return read()
        except BadValue as bad:
            bad.column = None if bad.column is None else self.sources.index(bad.column)
            raise
