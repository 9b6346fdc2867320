"""Parquet and Arrow files, read a few rows at a time and only in the columns that are needed."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import IO

import numpy as np
import pyarrow as pa

from xentcli.errors import XentError
from xentcli.tables import arrow
from xentcli.tables import stream as streams
from xentcli.tables.pandas_columns import PandasColumns, Path
from xentcli.tables.stream import Stream, damaged
from xentcli.tables.table import PREVIEW_BYTES, PREVIEW_ROWS, Block, Pending, Table
from xentcli.tables.typed_columns import TypedBlock
from xentcli.text.names import quoted

_COLUMNS_AT_A_TIME = 64
_BYTES_SEARCHED = 256 << 20  # for the end of one Parquet file and the start of another
_ROWS_FOR_KEYS, _MOST_KEYS = 1000, 10_000


class _ColumnarTable(Table):
    line_word = "row"
    format_name = ""

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream.name)
        self.stream = stream
        with self._reading():
            schema, self.total_rows = self._open()
            nested = [
                field.name for field in schema if pa.types.is_nested(getattr(field.type, "storage_type", field.type))
            ]
            maps = [field.name for field in schema if pa.types.is_map(field.type)]
            self.keys = {
                name: _keys(batch.column(name)) for batch in self._first(maps, _ROWS_FOR_KEYS) for name in maps
            }
            self.pandas = PandasColumns(schema, self.total_rows)
            self.fields = self.pandas.with_index_first(list(self._leaves(schema)))
            # From a few rows. Parquet's metadata says too, but pyarrow aborts the process if that is damaged.
            entries = sum(batch.nbytes // 8 // batch.num_rows for batch in self._first(nested, 16))
        if len(set(self.fields)) < len(self.fields):
            raise XentError(f"{self.name} has two columns of the same name.", "Rename one of them.")
        self.columns, self.values_in_a_row = (
            list(map(self.pandas.name, self.fields)),
            max(len(self.fields) + entries, 1),
        )
        # Wide tables need more rows than their share, or each column's overhead takes over.
        self.block_rows = max(streams.BLOCK_BYTES // 4 // self.values_in_a_row, min(len(self.fields), 256), 1)

    @abstractmethod
    def _open(self) -> tuple[pa.Schema, int | None]:
        """The schema, and the number of rows if that is known."""

    @abstractmethod
    def _batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]: ...

    def _first(self, names: list[str], rows: int) -> list[pa.RecordBatch]:
        batches = list(islice(self._batches(names, rows), 1)) if names else []
        for batch in batches:
            batch.validate(full=True)
        return batches

    def _leaves(self, fields: Iterable[pa.Field], *, is_top: bool = True) -> Iterator[Path]:
        """The path to each column. As in JSON Lines, a struct or a map p with the key cat has the column p.cat."""
        for field in fields:
            inner = self._leaves(field.type, is_top=False) if pa.types.is_struct(field.type) else [()]
            keys = self.keys.get(field.name) if is_top else None
            yield from ((field.name, *path) for path in ([(key,) for key in keys] if keys else inner))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
            raise damaged(self.name, f"as {self.format_name}", error) from None

    def _read(self, columns: Sequence[int], rows: int) -> Iterator[TypedBlock]:
        first, wanted = 1, sorted(set(columns))
        with self._reading():
            names = list(dict.fromkeys(self.fields[column][0] for column in wanted if self.fields[column]))
            for batch in self._batches(names, rows):
                batch.validate(full=True)
                for name in self.keys.keys() & names:
                    if self.keys[name] and (late := set(_keys(batch.column(name))) - set(self.keys[name])):
                        problem = (
                            f"{self.name}: column {name} has the key {quoted(min(late))}, which its first rows lack."
                        )
                        raise XentError(problem, "Give every row the same keys.")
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
            parts[0].size = PREVIEW_BYTES * (parts[0].rows != self.total_rows)
            yield parts[0]

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        for block in self._read(columns, self.block_rows):
            if self.total_rows:
                self.stream.advance((self.stream.size or 0) * block.rows // self.total_rows)
            yield partial(lambda ready: ready, block)


def _keys(column: pa.MapArray) -> list[str]:
    """None at all, for a map with too many to be columns."""
    keys = arrow.compute("unique", arrow.map_entries(column)[0])
    return keys.to_pylist() if len(keys) <= _MOST_KEYS else []


class ParquetTable(_ColumnarTable):
    format_name = "Parquet"

    def _open(self) -> tuple[pa.Schema, int | None]:
        import pyarrow.parquet as pq

        self.file = pq.ParquetFile(self._single(self.stream.seekable_file()), buffer_size=1 << 16, pre_buffer=False)
        return self.file.schema_arrow, self.file.metadata.num_rows

    def _single(self, file: IO[bytes]) -> IO[bytes]:
        """Files joined end to end would be read as one of them, with no error."""
        for start in range(0, min(file.seek(0, 2), _BYTES_SEARCHED), streams.BLOCK_BYTES):
            file.seek(start)
            if b"\0PAR1PAR1\x15" in file.read(streams.BLOCK_BYTES + 10):
                problem = f"{self.name} is several Parquet files joined end to end."
                raise XentError(problem, "Give the files, or their folder.")
        return file

    def _batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        yield from self.file.iter_batches(rows, columns=names, use_threads=False)


class ArrowTable(_ColumnarTable):
    """Arrow's file, which Feather is, or its stream, which Hugging Face's datasets save."""

    format_name = "Arrow"

    def _open(self) -> tuple[pa.Schema, int | None]:
        self.stream = self.stream.as_plain_file()
        self.is_file = self.stream.peek(6) == b"ARROW1"
        reader = (pa.ipc.open_file if self.is_file else pa.ipc.open_stream)(self.stream.seekable_file())
        return reader.schema, None

    def _batches(self, names: list[str], rows: int) -> Iterator[pa.RecordBatch]:
        own = self.stream.reopened()
        file, options = own.seekable_file(), pa.ipc.IpcReadOptions(use_threads=False)
        if self.is_file:
            reader = pa.ipc.open_file(file, options=options)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = pa.ipc.open_stream(file, options=options)
        for batch in batches:
            batch.validate()
            yield from (batch.select(names).slice(start, rows) for start in range(0, batch.num_rows, rows))
        if not self.is_file and file.read(1):
            raise XentError(f"{self.name} has more data after its Arrow stream.", "Give the files, or their folder.")
