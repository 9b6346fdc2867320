"""Weka's ARFF, rewritten as CSV with the same line numbers."""

import csv
import io
import re
from typing import IO

from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.csv.chunks import chunks
from xentcli.tables.stream import Stream

_WORD = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_WORD}[^\s{{]+)\s*(.*)", re.IGNORECASE)
_CELL = re.compile(rf"""\s*+({_WORD}[^,'"%]*+(?:['"][^,%]*+)?)\s*+(,|%.*|$)""")
_SPARSE_CELL = re.compile(rf"(\d{{1,9}})\s+({_WORD}[^,\s}}]+)")
_NEEDS_CARE = re.compile(rb"""['"%{?]""")


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith(("'", '"')) else word.strip()


def _cells(line: str) -> list[str] | None:
    cells, start = [], 0
    while found := _CELL.match(line, start):
        cells.append("" if found[1].strip() == "?" else _unquoted(found[1]))
        if found[2] != ",":
            return cells
        start = found.end()
    return None


class _Rewriter:
    def __init__(self) -> None:
        self.names: list[str] = []
        self.defaults: list[str] = []  # what a sparse row leaves out: 0, or the first of the listed values
        self.in_data = False

    def row(self, line: str) -> list[str] | None:
        """None for a line that makes no sense."""
        if not line or line.startswith("%"):
            return []
        if not self.in_data:
            return self._declaration(line)
        if not line.startswith("{"):
            return _cells(line)
        given = {int(place): word for place, word in _SPARSE_CELL.findall(line)}
        if max(given, default=0) >= len(self.names) or line.count("}") > 1 + "".join(given.values()).count("}"):
            return None
        return [
            _unquoted(given[place]).replace("?", "") if place in given else usual
            for place, usual in enumerate(self.defaults)
        ]

    def _declaration(self, line: str) -> list[str] | None:
        if attribute := _ATTRIBUTE.match(line):
            listed = _cells(attribute[2][1:].rpartition("}")[0]) if attribute[2].startswith("{") else None
            self.names.append(_unquoted(attribute[1]))
            self.defaults.append(listed[0] if listed else "0")
            return None if attribute[2].lower().startswith("relational") else []
        self.in_data = line.lower().startswith("@data")
        return self.names if self.in_data else [] if line.lower().startswith("@relation") else None


def write_csv(stream: Stream, into: IO[bytes]) -> None:
    rewriter = _Rewriter()
    for chunk in chunks(stream, streams.BLOCK_BYTES):
        if rewriter.in_data and not _NEEDS_CARE.search(chunk.data):
            into.write(chunk.data)
            continue
        writer = csv.writer(text := io.StringIO(), lineterminator="\n")
        for number, line in enumerate(chunk.text(stream.name).split("\n")[:-1], chunk.first_line):
            if (row := rewriter.row(line.strip())) is None:
                problem = f"{stream.name}, line {number} is not ARFF that xent reads."
                raise XentError(problem, "Check its quotes. Relational attributes and row weights are not read.")
            writer.writerow(row)
        into.write(text.getvalue().encode())
    if not rewriter.in_data:
        raise XentError(f"{stream.name} is an ARFF file that ends before its @data.", "Write or download it again.")
