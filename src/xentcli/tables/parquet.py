"""Parquet, read a few pages at a time and only in the columns that are needed."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.pandas_columns import PandasColumns
from xentcli.tables.stream import Stream
from xentcli.tables.table import PREVIEW_BYTES, PREVIEW_ROWS, Block, Pending, Table
from xentcli.tables.typed_columns import TypedBlock

_COLUMNS_AT_A_TIME = 64
_BYTES_SEARCHED = 256 << 20  # for the end of one file and the start of another


class ParquetTable(Table):
    line_word = "row"

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream.name)
        self.stream = stream
        with self._reading():
            self.file = pq.ParquetFile(self._single(stream.seekable_file()), buffer_size=1 << 16, pre_buffer=False)
            self.pandas = PandasColumns(self.file.schema_arrow, self.file.metadata.num_rows)
            self.fields = self.pandas.with_index_first(list(_leaves(self.file.schema_arrow)))
            self.columns = list(map(self.pandas.name, self.fields))
            self.total_rows = max(self.file.metadata.num_rows, 1)
            self.values_in_a_row = max(len(self.fields) + self._list_entries_in_a_row(), 1)
        if len(set(self.fields)) < len(self.fields):
            raise XentError(f"{self.name} has two columns of the same name.", "Rename one of them.")
        # Wide tables need more rows than their share, or each column's overhead takes over.
        self.block_rows = max(streams.BLOCK_BYTES // 4 // self.values_in_a_row, min(len(self.fields), 256), 1)

    def _single(self, file: IO[bytes]) -> IO[bytes]:
        """Files joined end to end would be read as one of them, with no error."""
        for start in range(0, _BYTES_SEARCHED, streams.BLOCK_BYTES):
            file.seek(start)
            if b"\0PAR1PAR1\x15" in (data := file.read(streams.BLOCK_BYTES + 10)):
                raise XentError(
                    f"{self.name} is several Parquet files joined end to end.", "Give the files, or their folder."
                )
            if not data:
                break
        return file

    def _list_entries_in_a_row(self) -> int:
        """From a few rows. The file's metadata says too, but pyarrow aborts the process if that is damaged."""
        lists = [field.name for field in self.file.schema_arrow if pa.types.is_nested(field.type)]
        batch = next(self.file.iter_batches(16, columns=lists, use_threads=False), None) if lists else None
        return int(batch.nbytes // 8 // batch.num_rows) if batch else 0

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
            reason = " ".join(str(error).split()).rstrip(".")
            problem = f"{self.name} is cut short or damaged, and cannot be read as Parquet ({reason})."
            raise XentError(problem, "Write or download it again.") from None

    def _read(self, columns: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        first, wanted = 1, sorted(set(columns))
        with self._reading():
            names = list(dict.fromkeys(self.fields[column][0] for column in wanted if self.fields[column]))
            for batch in self.file.iter_batches(rows, columns=names, use_threads=False):
                batch.validate(full=True)
                arrays = {column: self.pandas.column(batch, self.fields[column], first - 1) for column in wanted}
                yield TypedBlock(arrays, len(self.columns), np.arange(first, first + batch.num_rows))
                first += batch.num_rows

    def head(self) -> Iterator[Block]:
        everything = range(len(self.columns))
        if len(everything) <= _COLUMNS_AT_A_TIME:
            yield from self._read(everything, min(self.block_rows, PREVIEW_ROWS + 1))
            return
        # Each open column holds a page or two, so a wide table's are sampled a few at a time.
        rows = min(PREVIEW_ROWS + 1, PREVIEW_BYTES // 8 // self.values_in_a_row + 1)
        groups = (everything[start : start + _COLUMNS_AT_A_TIME] for start in everything[::_COLUMNS_AT_A_TIME])
        if parts := [part for group in groups for part in islice(self._read(group, rows), 1)]:
            for part in parts[1:]:
                parts[0].columns |= part.columns
            parts[0].size = PREVIEW_BYTES * (parts[0].rows < self.total_rows)
            yield parts[0]

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        for block in self._read(columns, self.block_rows):
            self.stream.advance((self.stream.size or 0) * block.rows // self.total_rows)
            yield partial(lambda ready: ready, block)


def _leaves(fields: Iterable[pa.Field]) -> Iterator[tuple[str, ...]]:
    """The path to each column. As in JSON Lines, a struct p with the field cat has the column p.cat."""
    for field in fields:
        inner = _leaves(field.type) if pa.types.is_struct(field.type) else [()]
        yield from ((field.name, *path) for path in inner)
