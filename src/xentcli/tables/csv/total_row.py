"""A last row named Total or Average, which is not data."""

import math
from dataclasses import dataclass

from xentcli.tables.csv.chunks import BrokenQuote, Chunk
from xentcli.tables.csv.records import Dialect, records
from xentcli.tables.table import Block
from xentcli.text.names import TOTAL_NAMES, fold
from xentcli.text.numbers import cell_number, is_missing

_MEAN_NAMES = frozenset({"average", "avg", "mean", "平均"})


@dataclass(eq=False)
class TotalRow:
    above: Chunk
    cells: list[str]
    column: int  # of its name
    name: str

    @property
    def line(self) -> int:
        return self.above.first_line + self.above.line_count

    def is_data(self, above: Block, dialect: Dialect, *, sees_all: bool) -> bool:
        """The word could also be a label, or the last in a list of words."""
        if self.name in above.texts(self.column).names:
            return True
        others = [(column, cell) for column, cell in enumerate(self.cells[: dialect.width]) if column > self.column]
        if any(
            cell[:1].isalpha() and not is_missing(cell) and cell in above.texts(column).names for column, cell in others
        ):
            return True
        is_full = len(self.cells) >= dialect.width and all(self.cells[: dialect.width])
        in_doubt = is_full and (self.name.islower() or self.column > 0 or fold(self.name) in _MEAN_NAMES | {"all"})
        return in_doubt and not self._sums_up(above, dialect, sees_all)

    def _sums_up(self, above: Block, dialect: Dialect, sees_all: bool) -> bool:
        columns = range(self.column + 1, dialect.width)
        values = [cell_number(self.cells[column], dialect.decimal_comma) or 0.0 for column in columns]
        sums = above.numbers(columns, strict=False).sum(axis=0)
        is_mean = fold(self.name) in _MEAN_NAMES
        sums /= max(above.rows, 1) if is_mean else 1
        bear_out = [
            math.isclose(value, total, rel_tol=0.02) or (not sees_all and value > total)
            for value, total in zip(values, sums)
            if total > 0
        ]
        return all(bear_out) and bool(bear_out) if is_mean else any(bear_out)


def find_total_row(chunk: Chunk, dialect: Dialect) -> TotalRow | None:
    start = chunk.data.rstrip(b' \t\r\n"`~|+-' + dialect.delimiter.encode()).rfind(b"\n") + 1
    if dialect.width == 1 or not start:
        return None
    try:
        (last,) = records(chunk.data[start:].decode(errors="replace"), dialect)
    except (BrokenQuote, ValueError):
        return None
    cells = [cell.strip().strip("*:") for cell in last.cells]
    # An index column may stand before its name.
    column = next((i for i, cell in enumerate(cells[: dialect.width]) if cell and not cell.isdigit()), None)
    if column is None or fold(cells[column]) not in TOTAL_NAMES | _MEAN_NAMES:
        return None
    return TotalRow(Chunk(chunk.data[:start], chunk.first_line, is_last=True), cells, column, cells[column])
