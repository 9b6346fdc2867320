"""CSV, and the bare numbers of -q. Both are at full precision, and streamed."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from xentcli.core.batch import TextColumn
from xentcli.document import Cells, Records
from xentcli.render.text import visible

_FEW_ROWS = 2000  # fewer are quicker to write than pyarrow is to import
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?\d+\.?\d*")
_PLAIN_NAME = r"^[\pL\pN_][\pL\pN_ .:/-]*$"


def text_cell(text: str) -> str:
    """A spreadsheet runs a cell that begins like a formula, unless an apostrophe marks it as text."""
    text = visible(text)
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search('[",;]', text) else text


def number_cell(value: float) -> str:
    return "" if value != value else repr(value + 0).removesuffix(".0")


def header_line(names: Sequence[str]) -> str:
    return ",".join(map(text_cell, names)) + "\n"


def csv_pieces(records: Records) -> Iterator[str]:
    return chain([header_line(records.header)], map(lines, records.chunks))


def number_lines(values: Cells) -> str:
    return lines([np.ravel(values)])  # type: ignore[arg-type]


def lines(chunk: Sequence[Cells]) -> str:
    if isinstance(matrix := chunk[-1], np.ndarray) and matrix.ndim == 2 and matrix.shape[1] > 20:
        # Wide rows are written as one long column, and then folded.
        numbers = lines([matrix.ravel()]).split("\n")
        width = matrix.shape[1]
        starts = lines(chunk[:-1]).split("\n")[:-1]
        return "".join(
            f"{start},{','.join(numbers[row * width : (row + 1) * width])}\n" for row, start in enumerate(starts)
        )
    columns: list[Cells] = []
    for column in chunk:
        columns += list(column.T) if isinstance(column, np.ndarray) and column.ndim == 2 else [column]
    if len(columns[0]) > _FEW_ROWS:
        return _lines_by_arrow(columns)
    cells = (
        map(number_cell, column.tolist())
        if isinstance(column, np.ndarray)
        else map(text_cell, column if isinstance(column, list) else column.tolist())
        for column in columns
    )
    return "".join(",".join(row) + "\n" for row in zip(*cells))


def _lines_by_arrow(columns: list[Cells]) -> str:
    import pyarrow as pa

    from xentcli.tables import arrow

    def strings(column: Cells) -> arrow.ArrowArray:
        if isinstance(column, np.ndarray):
            if np.isnan(column.max()):
                return arrow.from_texts(list(map(number_cell, column.tolist())))
            return arrow.cast(arrow.from_numpy(column), pa.string())
        coded = TextColumn(np.arange(len(column)), column) if isinstance(column, list) else column
        plain = arrow.compute(
            "match_substring_regex", arrow.from_texts(coded.names), options=("MatchSubstringOptions", _PLAIN_NAME)
        )
        return arrow.from_text_column(
            TextColumn(coded.codes, list(map(text_cell, coded.names))) if plain.false_count else coded
        )

    comma, line_feed, nothing = arrow.from_texts([",", "\n", ""])
    *others, last = map(strings, columns)
    ended = arrow.compute("binary_join_element_wise", last, nothing, line_feed)
    rows = arrow.compute("binary_join_element_wise", *others, ended, comma) if others else ended
    return arrow.utf8_bytes(rows).decode()
