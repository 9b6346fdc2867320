"""JSON Lines: one object a line. Python's json defines its meaning, and pyarrow reads regular blocks faster."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from xentcli.core.rules import check_class_count
from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.csv import delimited
from xentcli.tables.csv.cells import set_bits
from xentcli.tables.csv.chunks import Chunk, chunks
from xentcli.tables.json_document import MAX_DOCUMENT_BYTES, check_depth
from xentcli.tables.stream import Stream
from xentcli.tables.table import Block, Pending, RowsBlock, StreamedTable

_OBJECTS_FOR_NAMES, _BYTES_FOR_NAMES = 1000, 1 << 19


class _Number(str):
    """A number as it was written, so that a twenty-digit id keeps its digits."""

    __slots__ = ()


_DECODER = json.JSONDecoder(parse_float=_Number, parse_int=_Number, parse_constant=_Number)


class JsonLinesTable(StreamedTable):
    def __init__(self, stream: Stream, line_word: str) -> None:
        super().__init__(stream)
        self.line_word = line_word
        opening = _opening(map(Chunk.without_fence, self._chunks(stream.reopened(), _BYTES_FOR_NAMES)))
        self.examples: dict[str, Any] = {}
        for _, fields in islice(chain.from_iterable(map(self._objects, opening)), _OBJECTS_FOR_NAMES):
            for key, value in fields.items():
                if self.examples.get(key) is None or (isinstance(value, _Number) and not value.lstrip("-").isdigit()):
                    self.examples[key] = value
        self.columns = [key.strip() for key in self.examples]
        self.wanted = list(range(len(self.columns)))
        if sum(name.endswith(".0") for name in self.columns) > 1 and all(
            re.search(r"\.\d+$", name) for name in self.columns
        ):
            raise XentError(f"{self.name} holds its table column by column.", "Save it with orient='records'.")
        if not self.columns:
            raise XentError(f"{self.name} has objects with no fields.")

    def _chunks(self, stream: Stream, size: int) -> Iterator[Chunk]:
        return chunks(stream, size, longest=MAX_DOCUMENT_BYTES * (self.line_word == "record"))

    def _read(self, stream: Stream) -> Iterator[Pending]:
        return (partial(self._parse, chunk.without_fence()) for chunk in self._chunks(stream, streams.BLOCK_BYTES))

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        self.wanted = sorted(set(columns))  # a field of mixed types then costs nothing unless it is needed
        return super().blocks(columns)

    def _objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, text in enumerate(chunk.text(self.name).split("\n"), chunk.first_line):
            if not text.strip():
                continue
            check_class_count(text.count(","))  # before each number becomes an object
            check_depth(text.encode(), self.place(line))
            try:
                fields = _DECODER.decode(text)
                if not isinstance(fields, dict):
                    raise ValueError("it is not an object")
                yield line, dict(_flattened(fields, ""))
            except (ValueError, RecursionError) as error:
                problem = f"{self.place(line)} is not a whole JSON object: {getattr(error, 'msg', error)}."
                advice = "Give one {…} a line, or an array of them, as pandas' orient='records' does."
                raise XentError(problem, advice) from None

    def _parse(self, chunk: Chunk) -> Block:
        small = chunk.first_line == 1 and chunk.is_last and len(chunk.data) < delimited.SMALL_FILE_BYTES
        if not small and (block := self._parse_with_arrow(chunk)):
            return block
        objects = list(self._objects(chunk))
        cells = [[_cell(fields.get(key)) for key in self.examples] for _, fields in objects]
        return RowsBlock(cells, [line for line, _ in objects], size=len(chunk.data))

    def _parse_with_arrow(self, chunk: Chunk) -> Block | None:
        import pyarrow as pa
        from pyarrow import json as arrow_json

        from xentcli.tables.typed_columns import TypedBlock

        def kind(example: Any) -> Any:
            if isinstance(example, _Number):
                return pa.int64() if example.lstrip("-").isdigit() else pa.float64()
            if isinstance(example, list):
                are_words = any(isinstance(each, str) and not isinstance(each, _Number) for each in example[:10])
                return pa.list_(pa.string() if are_words else pa.float64())
            return pa.bool_() if isinstance(example, bool) else pa.string()

        chunk.check_text(self.name)
        if not _has_an_object_a_line(chunk):
            return None
        fields = list(self.examples.items())
        schema = pa.schema([(fields[place][0], kind(fields[place][1])) for place in self.wanted])
        # A dot may stand for a field inside another, which pyarrow would pass over as missing.
        others = "error" if any("." in name for name in schema.names) else "ignore"
        try:
            table = arrow_json.read_json(
                pa.BufferReader(chunk.data),
                arrow_json.ReadOptions(use_threads=False, block_size=len(chunk.data) + 1),
                arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior=others),
                pa.system_memory_pool(),  # pyarrow's own holds on to 40 MB more
            )
        except pa.ArrowException:
            return None
        if table.num_rows != chunk.line_count:
            return None
        columns = {place: column.chunk(0) for place, column in zip(self.wanted, table.combine_chunks().columns)}
        return TypedBlock(columns, len(fields), np.arange(chunk.first_line, chunk.first_line + table.num_rows))


def _opening(pieces: Iterator[Chunk]) -> list[Chunk]:
    """The chunks that the columns are found in."""
    opening, lines, size = [], 0, 0
    for chunk in pieces:
        opening.append(chunk)
        lines, size = lines + chunk.line_count, size + len(chunk.data)
        if lines >= _OBJECTS_FOR_NAMES or size >= _BYTES_FOR_NAMES:
            break
    return opening


def _has_an_object_a_line(chunk: Chunk) -> bool:
    """pyarrow pays no heed to line ends, and takes `null` for a row."""
    later_starts = set_bits(chunk.line_feeds)[:-1] + 1
    return chunk.data.startswith(b"{") and bool((chunk.codes.take(later_starts) == ord("{")).all())


def _flattened(fields: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    """{"p": {"cat": 0.8}} has the column p.cat."""
    for key, value in fields.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield _encodable(prefix + key), value


def _cell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_list_entry, value))}]"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else _encodable(str(value))


def _list_entry(value: Any) -> str:
    """Words keep their quotes, so that a list of them is never taken for numbers."""
    if isinstance(value, _Number):
        return value
    if isinstance(value, list) and all(isinstance(each, _Number) for each in value):
        return _cell(value)  # a batch of one
    return "nan" if value is None else _encodable(repr(value))


def _encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, as a token cut through an emoji is."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
