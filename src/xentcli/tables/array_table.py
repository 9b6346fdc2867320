"""Stored arrays as a table. With shape (B,T,K), each position of each sequence is a row."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.rules import check_class_count
from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.stored_arrays import StoredArray
from xentcli.tables.stream import Stream
from xentcli.tables.table import SOME_LIST, Block, Line, Pending, Table
from xentcli.text.names import listed

_MOST_COLUMNS = 256  # a wider .npy is one column of vectors, which needs no name for each class
_MOST_ROWS = 1 << 16
_NEEDED = re.compile(r"arr_\d+|\w*mask|labels?|input_ids|logits|\w*log_?probs?|(?:sample_)?weights?")
_CLASS_NAMES = frozenset({"classes", "classes_", "class_names"})

Field = tuple[StoredArray, int | None]  # a column is one entry of each of an array's rows, or the whole row as a list


class ArrayTable(Table):
    line_word = "row"
    holds_arrays = True

    def __init__(self, stream: Stream, arrays: list[StoredArray], *, rows_as_lists: bool = False) -> None:
        """An array with no name is alone, as in .npy."""
        super().__init__(stream.name)
        self.stream, self.arrays, self.has_header = stream, arrays, all(array.name for array in arrays)
        self.most_columns = 1 if rows_as_lists else _MOST_COLUMNS
        if not (readable := [array for array in arrays if not array.fault]):
            raise next(
                (fault for array in arrays if (fault := array.fault)), XentError(f"{self.name} holds no arrays.")
            )
        self.largest = max(readable, key=lambda array: (len(array.shape), array.size))
        self._arrange(self.largest.shape[:-1] or self.largest.shape)

    def _arrange(self, row_shape: tuple[int, ...]) -> None:
        self.row_shape, self.row_count = row_shape, math.prod(row_shape)
        self.sequence_length = row_shape[1] if len(row_shape) == 2 else 0
        fitting = [array for array in self.arrays if not array.fault and self._width(array)]
        for array in fitting:
            check_class_count(self._width(array))
        self.fields: list[Field] = [(array, 0 if self._width(array) == 1 else None) for array in fitting]
        if (
            not self.has_header
            and len(self.largest.shape) < 3
            and (width := self._width(self.largest)) <= self.most_columns
        ):
            self.fields = [(self.largest, entry) for entry in range(width)]
        self.columns = [array.name or str(place) for place, (array, _) in enumerate(self.fields, 1)]
        others = [
            array.name
            for array in self.arrays
            if array not in fitting and array.name not in _CLASS_NAMES and array.shape
        ]
        if needed := [array for array in self.arrays if array.name in others and _NEEDED.fullmatch(array.name)]:
            problem = (
                f"{needed[0].title} has shape {needed[0].shape}, but {self.largest.name} has {self.largest.shape}."
            )
            raise needed[0].fault or XentError(
                problem, "Give each array the same rows. Save sequences of unequal length as JSON Lines."
            )
        self.notes = [
            f"{self.name}: left out for another shape or type than {self.largest.name}: {listed(others)}."
        ] * bool(others)

    def _width(self, array: StoredArray) -> int:
        """Its values in each row; 0 if it has not these rows. One value for each sequence is in all of its rows."""
        if array.name in _CLASS_NAMES or (array.dtype.kind in "SU" and array.size > self.row_count):
            return 0
        if array.shape[: len(self.row_shape)] == self.row_shape:
            return array.size // self.row_count
        return int(array.shape in (self.row_shape[:1], (self.row_count,)))

    def fit_to(self, predictions: Table) -> None:
        """Labels of shape (B,T) become one for each of the B·T predictions."""
        shape = self.largest.shape
        has_sequences = isinstance(predictions, ArrayTable) and self.sequence_length and predictions.sequence_length
        if has_sequences and len(shape) == 3 and self.sequence_length != predictions.sequence_length:
            raise XentError(
                f"{self.name} has shape {shape}, but {predictions.name} has sequences of {predictions.sequence_length}."
            )
        if not isinstance(predictions, ArrayTable) or len(shape) != 2 or self.largest.size != predictions.row_count:
            return
        if predictions.sequence_length and shape not in (predictions.row_shape, (predictions.row_count, 1)):
            problem = f"{self.name} has shape {shape}, but {predictions.name} has {predictions.largest.shape}."
            raise XentError(problem, f"Save the labels in shape {predictions.row_shape}; they may be transposed.")
        self._arrange(shape if shape[1] > 1 else shape[:1])

    def entry_names(self, column: int) -> Sequence[str] | None:
        width = self._width(self.fields[column][0])
        named = (array for array in self.arrays if array.name in _CLASS_NAMES and array.shape == (width,))
        if (array := next(named, None)) and array.fault:
            raise array.fault
        return [_text(name).strip() for name in array.whole()[:, 0].tolist()] if array else None

    def sequences(self, lines: Array) -> Array:
        found: Array = (lines - 1) // (self.sequence_length or self.row_count)
        return found

    def sequence_name(self, number: int) -> str:
        return str(number + 1) if self.sequence_length else self.name

    def places(self, lines: Array) -> dict[str, Array | TextColumn]:
        if not self.sequence_length:
            return super().places(lines)
        return {"sequence": self.sequences(lines) + 1, "position": (lines - 1) % self.sequence_length + 1}

    def line_name(self, line: Line) -> str:
        return ", ".join(f"{word} {cell}" for word, cell in self.places(np.asarray(line)).items())

    def head(self) -> Iterator[Block]:
        return (pending() for pending in self.reread())

    def reread(self) -> Iterator[Pending]:
        return self._read(range(len(self.columns)))

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        self.stream.stop_recording()
        return self._read(columns)

    def _read(self, columns: Sequence[int]) -> Iterator[Pending]:
        arrays = list(dict.fromkeys(self.fields[column][0] for column in columns))
        row_bytes = sum(self._width(array) * max(array.dtype.itemsize, 4) for array in arrays)
        step = min(math.ceil(4 * streams.BLOCK_BYTES / row_bytes), _MOST_ROWS)
        for number, pieces in enumerate(zip(*(self._pieces(array, step) for array in arrays), strict=True)):
            yield partial(self._block, arrays, pieces, number * step + 1)

    def _pieces(self, array: StoredArray, step: int) -> Iterator[Callable[[], Array]]:
        if array.size >= self.row_count:
            return array.pieces(self.row_shape, step)
        whole, starts = array.whole(), range(0, self.row_count, step)
        rows = (np.arange(start, min(start + step, self.row_count)) // self.sequence_length for start in starts)
        return (partial(whole.take, each, 0) for each in rows)

    def _block(self, arrays: list[StoredArray], pieces: Sequence[Callable[[], Array]], first_row: int) -> Block:
        values = {array: piece() for array, piece in zip(arrays, pieces)}
        return _ArrayBlock(values, self.fields, np.arange(first_row, first_row + len(values[arrays[0]])))


class _ArrayBlock(Block):
    def __init__(self, values: dict[StoredArray, Array], fields: list[Field], lines: Array) -> None:
        self.values, self.fields, self.lines = values, fields, lines
        self.size = sum(each.nbytes for each in values.values())

    def take(self, rows: slice) -> Block:
        return _ArrayBlock({array: own[rows] for array, own in self.values.items()}, self.fields, self.lines[rows])

    def _cells(self, column: int) -> Array | None:
        """None for a column of lists."""
        array, entry = self.fields[column]
        return None if entry is None else self.values[array][:, entry]

    def row(self, row: int) -> list[str]:
        columns = map(self._cells, range(len(self.fields)))
        return [SOME_LIST if cells is None else _text(cells[row].item()).strip() for cells in columns]

    def texts(self, column: int) -> TextColumn:
        if (cells := self._cells(column)) is None:
            return TextColumn(np.zeros(self.rows, np.intp), [SOME_LIST])
        distinct, firsts, codes = np.unique(cells, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        return TextColumn(np.argsort(order)[codes], [_text(value).strip() for value in distinct[order].tolist()])

    def verbatim(self, column: int) -> Sequence[str]:
        cells = self._cells(column)
        return super().verbatim(column) if cells is None else list(map(_text, cells.tolist()))

    def numbers(self, columns: Sequence[int], *, strict: bool = True) -> Array:
        cells = [own for column in columns if (own := self._cells(column)) is not None and own.dtype.kind not in "SU"]
        if len(cells) < len(columns):
            return super().numbers(columns, strict=strict)
        whole = self.values[first := self.fields[columns[0]][0]]
        is_whole = [self.fields[column] for column in columns] == [
            (first, entry) for entry in range(min(whole.shape[1], _MOST_COLUMNS))
        ]
        return _floating(whole if is_whole else np.column_stack(cells))

    def vectors(self, column: int, width: int) -> Array:
        array, entry = self.fields[column]
        return _floating(self.values[array]) if entry is None else super().vectors(column, width)

    def lists(self, column: int) -> tuple[Array, Array]:
        array, entry = self.fields[column]
        if entry is not None:
            return super().lists(column)
        return self.values[array].astype(float).ravel(), np.full(self.rows, self.values[array].shape[1])

    def list_length(self, row: int, column: int) -> int:
        array, entry = self.fields[column]
        return int(self.values[array].shape[1]) if entry is None else super().list_length(row, column)


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _floating(values: Array) -> Array:
    return values if values.dtype in (np.float16, np.float32) else values.astype(float, copy=False)
