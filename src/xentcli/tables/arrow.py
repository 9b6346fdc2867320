"""Crossings between numpy and pyarrow. The obvious calls import pandas, which costs a third of a second."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.text.names import ID_TRIMMINGS
from xentcli.text.numbers import MISSING

ArrowArray = Any


def compute(function: str, *arguments: Any, options: tuple[Any, ...] = ()) -> Any:
    """Call a kernel by name. `options` is the name of its options class, then that class's arguments."""
    # pyarrow.compute builds three hundred wrappers on import; the kernels themselves are one level down.
    from pyarrow import _compute

    settings = getattr(_compute, options[0])(*options[1:]) if options else None
    return _compute.call_function(function, list(arguments), settings)


def cast(array: ArrowArray, kind: Any) -> ArrowArray:
    return array if array.type == kind else compute("cast", array, options=("CastOptions", kind))


def from_numpy(values: Array) -> ArrowArray:
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def slots(array: ArrowArray, kind: type) -> Array:
    """Every slot of a fixed-width array, whatever the null ones hold."""
    if not len(array):
        return np.empty(0, kind)
    return np.frombuffer(array.buffers()[1], kind, array.offset + len(array))[array.offset :]


def nulls(array: ArrowArray) -> Array:
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    mask: Array = bits[array.offset : array.offset + len(array)] == 0
    return mask


def to_floats(array: ArrowArray, kind: type = np.float64) -> Array:
    """Numbers with NaN for nulls."""
    if pa.types.is_integer(array.type):  # pyarrow's own cast refuses large ones, and to_pandas_dtype imports pandas
        values: Array = slots(array, np.dtype(str(array.type)).type).astype(kind)
    else:
        values = slots(array := cast(array, pa.from_numpy_dtype(kind)), kind)
    return np.where(nulls(array), kind(np.nan), values) if array.null_count else values


def from_texts(texts: Sequence[str]) -> ArrowArray:
    if isinstance(texts, Texts):
        return texts.array
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def from_text_column(column: TextColumn) -> ArrowArray:
    return compute("take", from_texts(column.names), from_numpy(column.codes))


class Texts(Sequence[str]):
    """Strings that stay in Arrow until they are asked for."""

    def __init__(self, array: ArrowArray) -> None:
        self.array = array

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, position: int) -> str:  # type: ignore[override]
        return str(self.array[int(position)].as_py())

    def __iter__(self) -> Iterator[str]:
        texts: list[str] = self.array.to_pylist()
        return iter(texts)


def _bytes_of(strings: ArrowArray) -> tuple[Array, Array]:
    """The offsets and the bytes of an unsliced string array."""
    offsets = np.frombuffer(strings.buffers()[1], np.int32, len(strings) + 1)
    return offsets, np.frombuffer(strings.buffers()[2] or b"", np.uint8, offsets[-1])


def utf8_bytes(strings: ArrowArray) -> bytes:
    return _bytes_of(strings)[1].tobytes()


def byte_sums(strings: ArrowArray) -> Array:
    """A cheap hash, for dealing strings into a few heaps."""
    offsets, data = _bytes_of(strings)
    return np.diff(np.concatenate(([0], np.cumsum(data, dtype=np.int64)))[offsets])


def trimmed(strings: ArrowArray) -> ArrowArray:
    return compute("utf8_trim_whitespace", strings)


def trimmed_ids(ids: ArrowArray) -> ArrowArray:
    """`id_key` for many at once."""
    text = utf8_bytes(ids)
    for pattern, replacement in ID_TRIMMINGS if b":" in text else ID_TRIMMINGS[: b".0" in text]:
        ids = compute("replace_substring_regex", ids, options=("ReplaceSubstringOptions", pattern, replacement))
    return ids


def parse_numbers(strings: ArrowArray) -> Array | None:
    """Plain or missing numbers from strings, with NaN for nulls; None if any cell needs a closer look."""
    with contextlib.suppress(pa.ArrowInvalid):
        return to_floats(strings)
    return _parse_with_missing(strings)


def _parse_with_missing(strings: ArrowArray) -> Array | None:
    options = "SetLookupOptions", from_texts(sorted(MISSING))
    missing = compute("is_in", compute("ascii_lower", strings), options=options)
    with contextlib.suppress(pa.ArrowInvalid):
        return to_floats(compute("if_else", missing, pa.nulls(len(strings), strings.type), strings))
    return None


def parse_lists(strings: ArrowArray, width: int) -> Array | None:
    """Cells like "[0.1, 0.9]" or "[0.1 0.9]" as a matrix; None if any cell needs a closer look."""
    offsets, data = _bytes_of(strings)
    if (
        np.diff(offsets).min() < 3
        or (data[offsets[:-1]] != ord("[")).any()
        or (data[offsets[1:] - 1] != ord("]")).any()
    ):
        return None
    commas, opening, closing = (data == mark for mark in b",[]")
    gaps = commas | opening | closing | (data <= ord(" "))
    edges = np.flatnonzero(gaps[1:] != gaps[:-1]) + 1  # each number's start, then its end
    numbers, comma_count = len(edges) // 2, np.count_nonzero(commas)
    if numbers != len(strings) * width or np.count_nonzero(opening | closing) != 2 * len(strings):
        return None
    by_row = edges.reshape(len(strings), -1)
    if (by_row[:, 0] < offsets[:-1]).any() or (by_row[:, -1] >= offsets[1:]).any():
        return None
    if comma_count and (comma_count != numbers - len(strings) or not commas[by_row[:, 1:-1:2]].all()):
        return None
    values = parse_slices(data, edges)
    return None if values is None else values.reshape(-1, width)


def parse_ragged_lists(strings: ArrowArray) -> tuple[Array, Array] | None:
    """Cells like "[null, -0.5]" as their numbers and their lengths; None if any cell needs a closer look."""
    if compute("match_substring_regex", strings, options=("MatchSubstringOptions", r"^\[[^\[\]]+\]$")).false_count:
        return None
    lists = compute(
        "split_pattern",
        compute("ascii_trim", strings, options=("TrimOptions", "[]")),
        options=("SplitPatternOptions", ","),
    )
    values = parse_numbers(trimmed(flattened(lists)))
    return None if values is None else (values, list_lengths(lists))


def flattened(lists: ArrowArray) -> ArrowArray:
    return compute("list_flatten", lists)


def list_lengths(lists: ArrowArray) -> Array:
    return np.nan_to_num(to_floats(compute("list_value_length", lists))).astype(np.intp)


def map_entries(maps: ArrowArray) -> tuple[ArrowArray, ArrowArray]:
    """All the keys as text, and all the values."""
    offsets = slots(maps.offsets, np.int32)
    own = slice(int(offsets[0]), int(offsets[-1]))
    return cast(maps.keys[own], pa.string()), maps.items[own]


def parse_slices(data: Array, edges: Array) -> Array | None:
    """`parse_numbers` for the text from each start to its end."""
    strings = slices(data, edges)
    with contextlib.suppress(pa.ArrowInvalid):
        return slots(cast(strings, pa.float64()), np.float64)[::2].copy()
    return _parse_with_missing(compute("drop_null", strings))


def slices(data: Array, edges: Array) -> ArrowArray:
    """Strings that point into `data` without copying: from each start to its end, with nulls between."""
    alternating = np.full(len(edges) // 8 + 1, 0b01010101, np.uint8)
    buffers = [pa.py_buffer(each) for each in (alternating, edges.astype(np.int32, copy=False), data)]
    return pa.Array.from_buffers(pa.string(), len(edges) - 1, buffers, null_count=len(edges) // 2 - 1)
