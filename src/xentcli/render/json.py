"""A report as one strict JSON document, written piece by piece so that long lists and deep trees are safe."""

import json
import math
import re
from collections.abc import Callable, Iterator
from itertools import chain
from json.encoder import encode_basestring as quote
from typing import Any

import numpy as np

from xentcli.document import Cells, Nested, Records, Report
from xentcli.render.text import UNSAFE_BEYOND_ASCII

_UNESCAPED = re.compile(f"[{UNSAFE_BEYOND_ASCII}]")  # JSON itself escapes only the ASCII controls


def pieces(report: Report) -> Iterator[str]:
    document = {"measure": report.measure, "unit": report.unit, **report.fields, "notes": report.statements}
    for piece in chain(_write(document, "\n"), "\n"):
        yield piece if piece.isascii() else _UNESCAPED.sub(lambda found: f"\\u{ord(found[0]):04x}", piece)


def _scalar(value: Any) -> str:
    if isinstance(value, float):
        return repr(float(value) + 0.0) if math.isfinite(value) else "null" if math.isnan(value) else f'"{value}"'
    return quote(value) if isinstance(value, str) else json.dumps(value)


def _write(value: Any, indent: str) -> Iterator[str]:
    """`indent` starts a new line at this depth; where it is empty, everything stays on one line."""
    if isinstance(value, Records):
        yield from _records(value, indent)
    elif isinstance(value, Nested):
        yield from _nested(value, lambda fields: "".join(_write(fields, "")), indent)
    elif isinstance(value, dict):
        yield from _items("{}", [(f"{quote(key)}: ", each) for key, each in value.items()], indent)
    elif isinstance(value, list):
        numbers = all(isinstance(each, float) for each in value)
        yield from _items("[]", [("", each) for each in value], "" if numbers else indent)
    else:
        yield _scalar(value)


def _items(brackets: str, items: list[tuple[str, Any]], indent: str) -> Iterator[str]:
    inner = indent and indent + "  "
    yield brackets[0]
    for index, (key, value) in enumerate(items):
        yield (f",{inner or ' '}" if index else inner) + key
        yield from _write(value, inner)
    yield indent + brackets[1]


def _records(records: Records, indent: str) -> Iterator[str]:
    template = indent + "  {" + ", ".join(f"{quote(key)}: %s" for key in records.header) + "}"
    opening = "["
    for chunk in records.chunks:
        yield opening + ",".join(map(template.__mod__, zip(*map(_column, chunk))))
        opening = ","
    yield "[]" if opening == "[" else indent + "]"


def _column(cells: Cells) -> Iterator[str]:
    if isinstance(cells, np.ndarray):
        if cells.ndim == 2:  # intervals
            return ("null" if math.isnan(low) else f"[{low!r}, {high!r}]" for low, high in cells.tolist())
        return map(repr if cells.dtype != bool and np.isfinite(cells).all() else _scalar, cells.tolist())
    return map(quote, cells if isinstance(cells, list) else cells.tolist())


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
