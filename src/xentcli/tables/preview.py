"""The first rows of a table, from which its reading is chosen."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from xentcli.core.arrays import Array, lazy, row_sums
from xentcli.core.rules import all_whole, sum_tolerance, sums_to_one
from xentcli.errors import XentError, located
from xentcli.tables.table import PREVIEW_BYTES, PREVIEW_ROWS, Block, Table
from xentcli.text.lists import looks_like_list
from xentcli.text.names import column_key, is_id
from xentcli.text.numbers import is_missing, is_number

Kind = Literal["number", "list", "text", "empty"]

_CELLS_FOR_KINDS = 3000
_WIDE = 64  # columns


def where(columns: Sequence[int], mask: Array | np.bool | Sequence[bool]) -> list[int]:
    return [columns[place] for place in np.flatnonzero(mask).tolist()]


class Preview:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = table.columns
        self.blocks: list[Block] = []
        self.rows = 0
        self.complete = True  # whether these are all of the table's rows
        size = 0
        for block in table.head():
            size += block.size
            if block.rows:
                self.blocks.append(block)
                self.rows += block.rows
            if self.rows > PREVIEW_ROWS or size >= PREVIEW_BYTES:
                self.rows, self.complete = min(self.rows, PREVIEW_ROWS), False
                break
        if not self.rows:
            if table.has_header and any(table.columns):
                advice = "If that line is data, add --no-header."
                raise XentError(f"{table.name} has a header but no rows.", advice)
            raise XentError(f"{table.name} is empty.", "Give a table with at least one row.")
        self._numbers: dict[tuple[int, ...], Array] = {}
        self._texts: dict[int, list[str]] = {}
        self._list_lengths: dict[int, int] = {}

    @lazy
    def keys(self) -> list[str]:
        """The columns' names in the form that usual names are listed in; empty without a header."""
        return [column_key(name) if self.table.has_header else "" for name in self.columns]

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.columns[column] for column in columns]

    def is_id(self, column: int) -> bool:
        return self.table.has_header and is_id(self.columns[column])

    @lazy
    def kinds(self) -> list[Kind]:
        """What most of each column's first cells are, so that one bad cell is an error and not a text column."""
        block = self.blocks[0]
        rows = min(block.rows, max(3, min(200, _CELLS_FOR_KINDS // len(self.columns))))
        cells = zip(*(block.row(row) for row in range(rows)))
        kinds = [self._kind(column) for column in cells]
        return [self._kind(self.texts(i)[:200]) if kind == "empty" else kind for i, kind in enumerate(kinds)]

    def _kind(self, cells: Sequence[str]) -> Kind:
        present = [cell for cell in cells if not is_missing(cell)]
        if not present:
            return "empty"
        if 2 * sum(is_number(cell, self.blocks[0].decimal_comma) for cell in present) >= len(present):
            return "number"
        lists = sum(looks_like_list(cell) and cell.lstrip("[(【 ")[:1] in "0123456789-+.−nat" for cell in present)
        lists *= any(character.isdigit() for cell in present[:3] for character in cell[:100])
        return "list" if 2 * lists > len(present) else "text"

    def release(self) -> None:
        """Let go of the rows, which would otherwise stay in memory for the whole run."""
        _ = self.kinds  # still needed afterwards
        self.blocks, self._numbers, self._texts = [], {}, {}

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]

    def texts(self, column: int) -> list[str]:
        """A column's distinct texts, in order of first appearance."""
        if column in self._texts:
            return self._texts[column]
        found: dict[str, None] = {}
        left = self.rows
        for block in self.blocks:
            cells = block.texts(column)
            found |= dict.fromkeys(list(cells.names)[: cells.codes[:left].max(initial=-1) + 1])
            left = max(left - block.rows, 0)
        self._texts[column] = list(found)
        return self._texts[column]

    def has_even_lists(self, column: int) -> bool:
        try:
            self.cells([column])
        except XentError:
            return False
        return True

    def is_distinct(self, column: int) -> bool:
        return len(self.texts(column)) == self.rows

    def cells(self, columns: Sequence[int]) -> Array:
        """These columns' numbers, with NaN for any other cell. Of a wide table, only its first block's."""
        if not columns:
            return np.empty((0, 0))
        if (key := tuple(columns)) not in self._numbers:
            if self.kinds[key[0]] == "list":
                matrix = self.reader(key)(self.blocks[0])
            else:
                blocks = self.blocks if len(self.columns) <= _WIDE else self.blocks[:1]
                matrix = np.concatenate([block.numbers(list(key), strict=False) for block in blocks])[: self.rows]
            self._numbers[key] = matrix.astype(float, copy=False)
        return self._numbers[key]

    def numbers(self, columns: Sequence[int]) -> Array:
        """The rows in which all of these columns hold numbers."""
        cells = self.cells(columns)
        complete: Array = cells[~np.isnan(cells).any(axis=1)]
        return complete

    def is_whole(self, column: int) -> bool:
        return all_whole(self.numbers([column]))

    def holding_whole_numbers(self, columns: Sequence[int]) -> list[int]:
        cells = self.cells(columns)
        return where(columns, ~(cells > np.floor(cells)).any(axis=0))

    def holding_probabilities(self, columns: Sequence[int]) -> list[int]:
        """Those that are mostly between 0 and 1, and not just the zeros and ones of a flag."""
        cells = self.cells(columns)
        mostly = ((cells >= 0) & (cells <= 1)).sum(axis=0) >= ((cells < 0) | (cells > 1)).sum(axis=0)
        return where(columns, mostly & ((cells > 0) & (cells < 1)).any(axis=0))

    def rows_are_distributions(self, columns: Sequence[int], share: float = 0.5) -> bool:
        if not columns:
            return False
        values = self.numbers(columns)
        valid = sums_to_one(row_sums(values), values.shape[1]) & (values >= 0).all(axis=1)
        return values.shape[1] > 1 and len(values) > 0 and bool(valid.mean() >= share)

    def summing_down(self, columns: Sequence[int]) -> list[int]:
        """Those that are one distribution each or, where more rows follow, could be the start of one."""
        cells = self.cells(columns)
        totals, rows = np.nansum(cells, axis=0), len(cells)
        if self.complete and rows == self.rows:
            fitting = sums_to_one(totals, rows)
        else:
            fitting = (totals > 0) & (totals <= 1 + sum_tolerance(rows))
        return where(columns, fitting & ~(cells < 0).any(axis=0) & (rows > 1))

    def width(self, columns: Sequence[int]) -> int:
        """How many numbers these columns give each row."""
        lists = [column for column in columns if self.kinds[column] == "list"]
        if not lists:
            return len(columns)
        if len(columns) > 1:
            problem = f"{self.table.name}: {self.table.column_label(lists[0])} holds lists, so it stands alone."
            raise XentError(problem, "Choose that column by itself, or leave it out.")
        if lists[0] not in self._list_lengths:
            lengths = (block.list_length(row, lists[0]) for block in self.blocks for row in range(block.rows))
            self._list_lengths[lists[0]] = next(filter(None, lengths), 1)
        return self._list_lengths[lists[0]]

    def reader(self, columns: Sequence[int]) -> Callable[[Block], Array]:
        """A function from a block to the matrix in these columns, which names the place of any bad cell."""
        table, width, lists = self.table, self.width(columns), self.kinds[columns[0]] == "list"

        def read(block: Block) -> Array:
            with located(table.locator(block)):
                return block.vectors(columns[0], width) if lists else block.numbers(columns)

        return read
