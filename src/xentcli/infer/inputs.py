"""The arguments as tables: each file opened once, however many readings are tried."""

import os
from collections.abc import Callable, Sequence
from itertools import product
from typing import TypeVar

from xentcli.errors import Fix, UsageError, XentError
from xentcli.read.options import Options
from xentcli.tables.detect import open_table
from xentcli.tables.preview import Preview
from xentcli.tables.stream import Stream
from xentcli.tables.table import FileOptions, Table
from xentcli.text.vectors import STDIN

Result = TypeVar("Result")

TABLE_OPTIONS = (
    "true_col",
    "pred_col",
    "col",
    "id_col",
    "weight_col",
    "by",
    "cluster",
    "columns",
    "skip_missing",
    "mask",
    "shift",
)
TEXT_OPTIONS = ("delimiter", "header", "encoding", "sheet")
_MOST_DOUBTFUL = 3  # each such table doubles the readings to try


class Inputs:
    def __init__(self) -> None:
        self.streams: dict[str, Stream] = {}
        self.tables: dict[tuple[FileOptions, tuple[str, ...]], Table] = {}
        self.previews: dict[tuple[Table, bool, int], Preview] = {}

    def table(self, paths: Sequence[str], options: FileOptions) -> Table:
        if STDIN in paths and len(paths) > 1:
            raise UsageError("Standard input cannot be one of several shards.", "Join them with cat.")
        if (key := (options, tuple(paths))) not in self.tables:
            self.tables[key] = self._opened(paths, options)
        return self.tables[key]

    def _opened(self, paths: Sequence[str], options: FileOptions) -> Table:
        if len(paths) > 1 or os.path.isdir(paths[0]):
            from xentcli.tables.shards import open_shards

            return open_shards(paths, lambda path: open_table(Stream(path), options))
        if os.path.isfile(paths[0]):
            return open_table(Stream(paths[0]), options)
        if paths[0] not in self.streams:  # a pipe, which can be opened only once
            self.streams[paths[0]] = Stream(paths[0])
        return open_table(self.streams[paths[0]].reopened(), options)

    def preview(self, table: Table) -> Preview:
        if (key := (table, table.has_header, table.sequence_length)) not in self.previews:
            self.previews[key] = Preview(table)
        return self.previews[key]

    def with_headers_settled(self, tables: Sequence[Table], options: Options, attempt: Callable[[], Result]) -> Result:
        """Where a first line of 0, 1, 2 may be pandas' default header or a row, take the one way that works."""
        if not any(table.is_sheet for table in tables):
            options.refuse_idle("no input is a workbook", "sheet")
        if not any(table.is_text for table in tables):
            reason = "no input is delimited text"
            options.refuse_idle(
                reason, "delimiter", "header", *["encoding"] * all(table.line_word == "row" for table in tables)
            )
        if not (doubtful := [table for table in tables if table.header_in_doubt and options.header is None]):
            return attempt()

        def attempt_with(headers: Sequence[bool]) -> Result:
            for table, present in zip(doubtful, headers):
                table.set_header(present)
            return attempt()

        working, faults = [], []
        for headers in product((False, True), repeat=len(doubtful)) if len(doubtful) <= _MOST_DOUBTFUL else ():
            try:
                attempt_with(headers)
                working.append(headers)
            except XentError as fault:
                faults.append(fault)
        if faults and not working:
            raise faults[0 if len(doubtful[0].columns) < 3 else -1]
        if len(working) != 1:
            problem = f"The first line of {doubtful[0].name} could be a header, such as pandas' 0, 1, 2, or a row."
            raise XentError(
                problem, fixes=[Fix("it names the columns", {"header": True}), Fix("it is data", {"header": False})]
            )
        for table, present in zip(doubtful, working[0]):
            if (
                note := f"{table.name}: the first line only fits as {'a header' if present else 'data'}."
            ) not in table.notes:
                table.notes.append(note)
        return attempt_with(working[0])
