"""A report as one strict JSON document, written piece by piece so that long lists and deep trees are safe."""

import json
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain
from json.encoder import encode_basestring, encode_basestring_ascii
from typing import Any

import numpy as np

from xentcli.document import Cells, Nested, Records, Report
from xentcli.render.text import UNSAFE_BEYOND_ASCII

_UNESCAPED = re.compile(f"[{UNSAFE_BEYOND_ASCII}]")  # JSON itself escapes only the ASCII controls


class JsonWriter:
    def __init__(self, *, ascii_only: bool) -> None:
        self.quote = encode_basestring_ascii if ascii_only else encode_basestring

    def pieces(self, report: Report) -> Iterator[str]:
        document = {"measure": report.measure, "unit": report.unit, **report.fields, "notes": report.statements}
        for piece in chain(self._write(document, "\n"), "\n"):
            yield piece if piece.isascii() else _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", piece)

    def _scalar(self, value: Any) -> str:
        if isinstance(value, float):
            return repr(float(value) + 0.0) if math.isfinite(value) else "null" if math.isnan(value) else f'"{value}"'
        return self.quote(value) if isinstance(value, str) else json.dumps(value)

    def _write(self, value: Any, indent: str) -> Iterator[str]:
        """`indent` starts a new line at this depth; where it is empty, everything stays on one line."""
        if isinstance(value, Records):
            yield from self._records(value, indent)
        elif isinstance(value, Nested):
            yield from _nested(value, lambda fields: "".join(self._write(fields, "")), indent)
        elif isinstance(value, dict):
            yield from self._items("{}", [(f"{self.quote(key)}: ", each) for key, each in value.items()], indent)
        elif isinstance(value, list):
            numbers = all(isinstance(each, float) for each in value)
            yield from self._items("[]", [("", each) for each in value], "" if numbers else indent)
        else:
            yield self._scalar(value)

    def _items(self, brackets: str, items: list[tuple[str, Any]], indent: str) -> Iterator[str]:
        inner = indent and indent + "  "
        yield brackets[0]
        for index, (key, value) in enumerate(items):
            yield (f",{inner or ' '}" if index else inner) + key
            yield from self._write(value, inner)
        yield indent + brackets[1]

    def _records(self, records: Records, indent: str) -> Iterator[str]:
        template = indent + "  {" + ", ".join(f"{self.quote(key)}: %s" for key in records.header) + "}"
        opening = "["
        for chunk in records.chunks:
            yield opening + ",".join(map(template.__mod__, zip(*map(self._column, chunk))))
            opening = ","
        yield "[]" if opening == "[" else indent + "]"

    def _column(self, cells: Cells) -> Iterator[str]:
        if isinstance(cells, np.ndarray):
            return map(repr if np.isfinite(cells).all() else self._scalar, cells.tolist())
        return map(self.quote, cells if isinstance(cells, list) else cells.tolist())


def _nested(tree: Nested, one_line: Callable[[Any], str], indent: str) -> Iterator[str]:
    previous = -1
    for depth, fields in tree.nodes:
        if depth > previous:
            yield ', "children": [' * bool(depth)
        else:
            yield "}" + "]}" * (previous - depth) + ","
        yield (indent + "  " * min(depth, 16)) * bool(depth) + one_line(fields)[:-1]
        previous = depth
    yield "}" + "]}" * previous
