"""numpy's .npy, read a few rows at a time. Pickled objects are refused, never loaded."""

import math
import mmap
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from tokenize import TokenError
from typing import IO

import numpy as np
from numpy.lib import format as npy_format

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.rules import check_class_count
from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.stream import Stream
from xentcli.tables.table import SOME_LIST, Block, Pending, StreamedTable, Table

_MOST_COLUMNS = 256  # a wider array is one column of vectors, which needs no name for each class
_MOST_ROWS = 1 << 16


class ArrayBlock(Block):
    def __init__(self, values: Array, first_row: int, as_vectors: bool) -> None:
        self.values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if values.dtype.kind == "U":  # damage becomes U+FFFD, as it does in bytes
            codes = self.values.view(np.uint32)
            is_character = (codes < 0xD800) | ((codes >= 0xE000) & (codes <= sys.maxunicode))
            self.values = np.where(is_character, codes, np.uint32(0xFFFD)).view(self.values.dtype)
        self.as_vectors, self.size = as_vectors, values.nbytes
        self.lines = np.arange(first_row, first_row + len(values))

    def take(self, rows: slice) -> Block:
        return ArrayBlock(self.values[rows], int(self.lines[rows.start or 0]), self.as_vectors)

    def row(self, row: int) -> list[str]:
        return [SOME_LIST] if self.as_vectors else [_text(value) for value in self.values[row].tolist()]

    def texts(self, column: int) -> TextColumn:
        if self.as_vectors:
            return TextColumn(np.zeros(self.rows, np.intp), [SOME_LIST])
        distinct, firsts, codes = np.unique(self.values[:, column], return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return TextColumn(np.argsort(order)[codes], [_text(value) for value in distinct[order].tolist()])

    def numbers(self, columns: Sequence[int], *, strict: bool = True) -> Array:
        if self.as_vectors or self.values.dtype.kind in "SU":
            return super().numbers(columns, strict=strict)
        whole = list(columns) == list(range(self.values.shape[1]))
        return _floating(self.values if whole else self.values.take(columns, axis=1))

    def vectors(self, column: int, width: int) -> Array:
        return _floating(self.values) if self.as_vectors else super().vectors(column, width)

    def list_length(self, row: int, column: int) -> int:
        return int(self.values.shape[1]) if self.as_vectors else super().list_length(row, column)


def _text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def _floating(values: Array) -> Array:
    return values if values.dtype in (np.float16, np.float32) else values.astype(float, copy=False)


class NpyTable(StreamedTable):
    has_header = False
    line_word = "row"

    def __init__(self, stream: Stream) -> None:
        super().__init__(stream)
        self.streams: list[Stream] = []
        self.shape, self.fortran, self.dtype = _header(stream.reopened())
        if self.dtype.hasobject:
            problem = f"{self.name} holds Python objects, and unpickling them could run any code."
            raise XentError(problem, "Save plain numbers: np.save(path, np.asarray(x, dtype=float)).")
        if self.dtype.kind not in "fiubSU" or (self.dtype.kind in "SU" and len(self.shape) > 1):
            raise XentError(f"{self.name} holds {self.dtype}, not real numbers.", "Save an array of floats.")
        if not 1 <= len(self.shape) <= 3:
            raise XentError(f"{self.name} has shape {self.shape}.", "Reshape it to (N,), (N,K) or (B,T,K).")
        if min(self.shape) <= 0 or not 0 < self.dtype.itemsize <= 1 << 16:
            raise XentError(f"{self.name} is empty: it has shape {self.shape}.")
        self._arrange(self.shape[:-1] or self.shape)

    def _arrange(self, row_shape: tuple[int, ...]) -> None:
        self.row_shape = row_shape
        self.row_count = math.prod(row_shape)
        self.width = math.prod(self.shape) // self.row_count
        check_class_count(self.width)
        self.as_vectors = len(self.shape) == 3 or self.width > _MOST_COLUMNS
        self.columns = [str(i + 1) for i in range(1 if self.as_vectors else self.width)]

    def fit_to(self, predictions: Table) -> None:
        """Labels of shape (B,T) become one for each of the B·T predictions."""
        if (
            not isinstance(predictions, NpyTable)
            or len(self.shape) != 2
            or math.prod(self.shape) != predictions.row_count
        ):
            return
        if len(predictions.row_shape) == 2 and self.shape not in (predictions.row_shape, (predictions.row_count, 1)):
            problem = f"{self.name} has shape {self.shape}, but {predictions.name} has {predictions.shape}."
            raise XentError(problem, f"Save the labels in shape {predictions.row_shape}; they may be transposed.")
        self._arrange(self.shape)

    def _read(self, stream: Stream) -> Iterator[Pending]:
        _header(stream)
        row_bytes = self.width * self.dtype.itemsize
        step = min(max(1, 4 * streams.BLOCK_BYTES // row_bytes), _MOST_ROWS)
        read = self._mapped_reader(stream) if self.fortran or stream.is_plain_file else None
        for start in range(0, self.row_count, step):
            count = min(step, self.row_count - start)
            if read:
                stream.advance(count * row_bytes)
                yield partial(read, start, count)
                continue
            if len(data := stream.read(count * row_bytes)) < count * row_bytes:
                raise self._cut_short()
            values = np.frombuffer(data, self.dtype).reshape(count, self.width)
            yield partial(ArrayBlock, values, start + 1, self.as_vectors)
        if not read and stream.peek(1):  # which also has gzip check its sum
            raise self._goes_on()

    def _mapped_reader(self, stream: Stream) -> Callable[[int, int], Block]:
        file = stream.seekable_file()
        self.streams.append(stream)  # a file closes when its stream goes, and blocks outlive the reading loop
        offset, row_bytes = file.tell(), self.width * self.dtype.itemsize
        if (found := file.seek(0, 2) - offset) != (size := self.row_count * row_bytes):
            raise self._cut_short() if found < size else self._goes_on()

        def read(start: int, count: int) -> Block:
            # Mapping the file afresh for each block spares a copy, and keeps memory flat.
            if self.fortran:
                mapped = np.ndarray(self.shape, self.dtype, _mapped(file, offset, size), order="F")
                values = mapped[np.unravel_index(np.arange(start, start + count), self.row_shape)]
            else:
                values = np.frombuffer(_mapped(file, offset + start * row_bytes, count * row_bytes), self.dtype)
            return ArrayBlock(np.ascontiguousarray(values).reshape(count, -1), start + 1, self.as_vectors)

        return read

    def _cut_short(self) -> XentError:
        problem = f"{self.name} is cut short: it ends before its array of shape {self.shape} does."
        return XentError(problem, "Write or download it again.")

    def _goes_on(self) -> XentError:
        problem = f"{self.name} has more data after its array of shape {self.shape}."
        return XentError(problem, "If batches were saved to it one by one, join them with np.concatenate.")


def _mapped(file: IO[bytes], start: int, size: int) -> memoryview:
    skew = start % mmap.ALLOCATIONGRANULARITY
    try:
        return memoryview(mmap.mmap(file.fileno(), skew + size, access=mmap.ACCESS_READ, offset=start - skew))[skew:]
    except OSError as error:
        raise XentError(
            f"The array cannot be mapped into memory: {error.strerror}.", "Pipe it in, in C order."
        ) from None


def _header(stream: Stream) -> tuple[tuple[int, ...], bool, np.dtype]:
    try:
        major, _ = npy_format.read_magic(stream)
        if major > 1 and int.from_bytes(stream.peek(4), "little") > 1 << 16:
            raise ValueError("the header is too long")
        return (npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0)(stream)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise XentError(f"{stream.name} is cut short or damaged in its .npy header.", "Write it again.") from None
