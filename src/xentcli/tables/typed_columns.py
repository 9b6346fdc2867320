"""A block whose columns already have types, as Parquet and JSON Lines give them."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.tables import arrow
from xentcli.tables.table import SOME_LIST, Block, wrong_length


def _is_list(kind: pa.DataType) -> bool:
    """Whether it is a list of numbers. A list of words or of lists is only text."""
    return _is_any_list(kind) and _is_numeric(kind.value_type)


def _is_any_list(kind: pa.DataType) -> bool:
    return any(test(kind) for test in (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list))


def _is_numeric(kind: pa.DataType) -> bool:
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean
    return any(test(kind) for test in tests)


class TypedBlock(Block):
    def __init__(self, columns: dict[int, arrow.ArrowArray], width: int, lines: Array) -> None:
        self.columns, self.width, self.lines = columns, width, lines

    def take(self, rows: slice) -> Block:
        return TypedBlock({column: array[rows] for column, array in self.columns.items()}, self.width, self.lines[rows])

    def row(self, row: int) -> list[str]:
        def text(array: arrow.ArrowArray) -> str:
            if _is_list(array.type):
                return SOME_LIST if array[row].is_valid else ""
            return _as_strings(array.slice(row, 1))[0].as_py() or ""

        return [text(self.columns[column]).strip() if column in self.columns else "" for column in range(self.width)]

    def texts(self, column: int) -> TextColumn:
        array = self.columns[column]
        if pa.types.is_dictionary(array.type):
            array = arrow.cast(array, array.type.value_type)
        if not (pa.types.is_integer(array.type) or array.type == pa.float64()):
            array = _as_strings(array)
        encoded = arrow.compute("dictionary_encode", array, options=("DictionaryEncodeOptions", "encode"))
        codes = arrow.slots(encoded.indices, np.int32).astype(np.intp)
        return TextColumn(codes, _texts(encoded.dictionary))

    def names(self, column: int) -> TextColumn:
        return TextColumn(np.arange(self.rows), _texts(self.columns[column]))

    def numbers(self, columns: Sequence[int], *, strict: bool = True) -> Array:
        matrix = np.empty((self.rows, len(columns)))
        for place, column in enumerate(columns):
            array = self.columns[column]
            values = arrow.to_floats(array) if _is_numeric(array.type) else arrow.parse_numbers(_as_strings(array))
            if values is None:
                return super().numbers(columns, strict=strict)
            matrix[:, place] = values
        return matrix

    def vectors(self, column: int, width: int) -> Array:
        array = self.columns[column]
        if not _is_list(array.type):
            return super().vectors(column, width)
        lengths = arrow.to_floats(arrow.compute("list_value_length", array))
        present = ~np.isnan(lengths)
        if (wrong := present & (lengths != width)).any():
            raise wrong_length(int(wrong.argmax()), column, int(lengths[wrong.argmax()]), width)
        found = arrow.to_floats(arrow.flattened(array)).reshape(-1, width)
        if present.all():
            return found
        matrix = np.full((self.rows, width), np.nan)
        matrix[present] = found
        return matrix

    def verbatim(self, column: int) -> Sequence[str]:
        return _texts(self.columns[column], trim=False)

    def lists(self, column: int) -> tuple[Array, Array]:
        array = self.columns[column]
        if not _is_list(array.type):
            return super().lists(column)
        values, lengths = arrow.to_floats(arrow.flattened(array)), arrow.list_lengths(array)
        if array.null_count:
            absent = arrow.nulls(array)
            return np.insert(values, np.cumsum(lengths)[absent], np.nan), lengths + absent
        return values, lengths

    def word_lists(self, column: int) -> tuple[Sequence[str], Array]:
        array = self.columns[column]
        if not _is_any_list(array.type):
            return super().word_lists(column)
        return _texts(arrow.flattened(array), trim=False), arrow.list_lengths(array)

    def list_length(self, row: int, column: int) -> int:
        array = self.columns[column]
        if not _is_list(array.type):
            return super().list_length(row, column)
        return len(array[row]) if array[row].is_valid else 0


def _as_strings(array: arrow.ArrowArray) -> arrow.ArrowArray:
    """As a CSV file would have the same values."""
    if isinstance(array.type, pa.BaseExtensionType):
        return _as_strings(array.storage)
    if pa.types.is_nested(array.type) and "[ns" in str(array.type):  # Python has no value for a time in nanoseconds
        return arrow.from_texts([f"({array.type})"] * len(array))
    if pa.types.is_floating(array.type) and (values := arrow.to_floats(array)).size and _are_large_wholes(values):
        array = arrow.from_numpy(values.astype(np.int64))  # an id, which would otherwise be written 1e+10
    try:
        strings = arrow.cast(array, pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # images and the like
        return arrow.from_texts(["" if value is None else str(value) for value in array.to_pylist()])
    return arrow.trimmed_ids(strings) if pa.types.is_timestamp(array.type) else strings


def _are_large_wholes(values: Array) -> bool:
    return 1e9 <= abs(values).max() < 2**63 and bool((values == np.floor(values)).all())


def _texts(array: arrow.ArrowArray, *, trim: bool = True) -> arrow.Texts:
    strings = _as_strings(array)
    if strings.null_count:
        strings = arrow.compute("coalesce", strings, arrow.from_texts([""])[0])
    return arrow.Texts(arrow.trimmed(strings) if trim else strings)
