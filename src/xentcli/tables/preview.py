"""The first rows of a table, from which its reading is chosen, and a look at the rest where they settle too little."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Literal

import numpy as np

from xentcli.core.arrays import Array, lazy, row_sums
from xentcli.core.batch import TextColumn
from xentcli.core.counts import Vocabulary
from xentcli.core.exact import to_floats
from xentcli.core.rules import rows_sum_to_one
from xentcli.errors import Fix, XentError, located
from xentcli.parallel import ordered_map
from xentcli.tables.table import PREVIEW_BYTES, PREVIEW_ROWS, Block, Table
from xentcli.text.lists import looks_like_list
from xentcli.text.names import column_key, is_id, listed
from xentcli.text.numbers import is_missing, is_number

Kind = Literal["number", "list", "text", "empty"]
_CELLS_FOR_KINDS = 3000
_LATER_ROWS = 1000


class Preview:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.columns = table.columns
        self.blocks: list[Block] = []
        self.later_blocks: list[Block] = []  # rows from further on, which showed what the first ones did not
        self.rows = 0
        self.complete = True  # whether the first rows are all that the table has
        self._read_first_rows()
        self._cells: dict[tuple[int, ...], Array] = {}
        self._texts: dict[int, TextColumn] = {}
        self._widths: dict[int, int] = {}
        self._claims: dict[Hashable, bool] = {}

    def _read_first_rows(self) -> None:
        size = 0
        for block in self.table.head():
            size += block.size
            self.complete = self.table.in_memory or self.rows + block.rows <= PREVIEW_ROWS
            if block.rows:
                self.blocks.append(block if self.complete else block.take(slice(PREVIEW_ROWS - self.rows)))
                self.rows += self.blocks[-1].rows
            if not self.table.in_memory and (self.rows == PREVIEW_ROWS or (size >= PREVIEW_BYTES and self.rows > 1)):
                self.complete = False
                break
        if not self.rows and self.table.has_header and any(self.columns):
            fixes = [Fix("that line is data", {"header": False})] * self.table.is_text
            raise XentError(f"{self.table.name} has a header but no rows.", fixes=fixes)
        if not self.rows:
            raise XentError(f"{self.table.name} is empty.", "Give a table with at least one row.")

    def every_block(self) -> Iterator[Block]:
        """The whole table, without using it up."""
        return iter(self.blocks) if self.complete else ordered_map(lambda read: read(), self.table.reread())

    def always(self, claim: Hashable, holds: Callable[[Block], Array]) -> bool:
        """Whether something holds in every row of the table. Rows that show otherwise join the preview."""
        if claim not in self._claims:
            in_view = all(holds(block).all() for block in self.blocks + self.later_blocks)
            self._claims[claim] = in_view and (self.complete or self._holds_further_on(holds))
        return self._claims[claim]

    def _holds_further_on(self, holds: Callable[[Block], Array]) -> bool:
        for block in self.every_block():
            if block.rows and not (held := holds(block)).all():
                first = int(held.argmin())
                self.later_blocks.append(block.take(slice(first, first + _LATER_ROWS)))
                self._cells, self._texts = {}, {}
                return False
        return True

    @lazy
    def keys(self) -> list[str]:
        """The columns' names in the form that usual names are listed in; empty without a header."""
        return [column_key(name) if self.table.has_header else "" for name in self.columns]

    def names(self, columns: Sequence[int]) -> list[str]:
        return [self.columns[column] for column in columns]

    def described(self, columns: Sequence[int]) -> str:
        return f"column{'s' * (len(columns) > 1)} {listed(self.names(columns), 6)}"

    def class_names(self, columns: Sequence[int]) -> Sequence[str] | None:
        """What the numbers in these columns are called, if anything."""
        if self.kinds[columns[0]] == "list":
            return self.table.entry_names(columns[0])
        return self.names(columns) if self.table.has_header else None

    @property
    def has_default_header(self) -> bool:
        """As pandas numbers the columns of an array."""
        names = [name for name in self.columns if name]
        return names == [str(position) for position in range(len(names))]

    @property
    def is_one_row_in_memory(self) -> bool:
        return self.table.in_memory and self.rows == 1

    def is_id(self, column: int) -> bool:
        return self.table.has_header and is_id(self.columns[column])

    @lazy
    def kinds(self) -> list[Kind]:
        """What most of each column's first cells are, so that one bad cell is an error and not a text column."""
        block = self.blocks[0]
        rows = min(block.rows, max(3, min(64, _CELLS_FOR_KINDS // len(self.columns))))
        cells = zip(*(block.row(row) for row in range(rows)))
        kinds = [self._kind(column) for column in cells]
        kinds = [self._kind(self.texts(i)[:200]) if kind == "empty" else kind for i, kind in enumerate(kinds)]
        empty = tuple(i for i, kind in enumerate(kinds) if kind == "empty" and not self.is_id(i))

        def are_empty(block: Block) -> Array:
            are_empty: Array = np.all([block.texts(column).where(is_missing) for column in empty], axis=0)
            return are_empty

        while empty and not self.complete and not self.always(("empty", empty), are_empty):
            for column in empty:
                kinds[column] = self._kind(self.texts(column)[:200])
            empty = tuple(column for column in empty if all(map(is_missing, self.texts(column))))
        return kinds

    def _kind(self, cells: Sequence[str]) -> Kind:
        present = [cell for cell in cells if not is_missing(cell) and cell != "?"]
        if not present:
            return "empty"
        if 2 * sum(is_number(cell, self.blocks[0].decimal_comma) for cell in present) >= len(present):
            return "number"
        lists = sum(looks_like_list(cell) and cell.lstrip("\\[(【 ")[:1] in "0123456789-+.−Nnat" for cell in present)
        lists *= any(character.isdigit() for cell in present[:3] for character in cell[:100])
        return "list" if 2 * lists > len(present) else "text"

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if kind in kinds]

    def text_column(self, column: int) -> TextColumn:
        if column not in self._texts:
            known = Vocabulary()
            codes = [known.codes(block.texts(column)) for block in self.blocks + self.later_blocks]
            self._texts[column] = known.column(np.concatenate(codes))
        return self._texts[column]

    def texts(self, column: int) -> Sequence[str]:
        """A column's distinct texts, in order of first appearance."""
        return self.text_column(column).names

    def is_distinct(self, column: int) -> bool:
        return len(self.texts(column)) == len(self.text_column(column))

    def is_constant(self, column: int) -> bool:
        def is_first(block: Block) -> Array:
            return block.texts(column).where(self.texts(column)[0].__eq__)

        return len(self.texts(column)) == 1 and self.always(("constant", column), is_first)

    def cells(self, columns: Sequence[int]) -> Array:
        """These columns' numbers, with NaN for any other cell."""
        if not columns:
            return np.empty((0, 0))
        if (key := tuple(columns)) not in self._cells:
            self._cells[key] = self._found_cells(key)
        return self._cells[key]

    def _found_cells(self, columns: tuple[int, ...]) -> Array:
        for parsed, values in self._cells.items():
            if len(parsed) > 1 and set(columns) <= set(parsed):
                position = {column: place for place, column in enumerate(parsed)}
                return values[:, [position[column] for column in columns]]
        parts = [self.numbers_in(block, columns) for block in self.blocks + self.later_blocks]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def numbers_in(self, block: Block, columns: Sequence[int]) -> Array:
        is_list = self.kinds[columns[0]] == "list"
        values = self.reader(columns)(block) if is_list else block.numbers(list(columns), strict=False)
        return to_floats(values).astype(float, copy=False)

    def numbers(self, columns: Sequence[int]) -> Array:
        """The rows in which all of these columns hold numbers."""
        cells = self.cells(columns)
        complete: Array = cells[~np.isnan(cells).any(axis=1)]
        return complete

    def rows_are_distributions(self, columns: Sequence[int], share: float = 0.5) -> bool:
        if not columns or self.width(columns) < 2 or not len(values := self.numbers(columns)):
            return False
        valid = rows_sum_to_one(values, row_sums(values)) & (values >= 0).all(axis=1)
        return bool(valid.mean() >= share)

    def width(self, columns: Sequence[int]) -> int:
        """How many numbers these columns give each row."""
        lists = [column for column in columns if self.kinds[column] == "list"]
        if not lists:
            return len(columns)
        if len(columns) > 1:
            problem = f"{self.table.name}: {self.table.column_label(lists[0])} holds lists, so it stands alone."
            raise XentError(problem, "Choose that column by itself, or leave it out.")
        if lists[0] not in self._widths:
            lengths = (block.list_length(row, lists[0]) for block in self.blocks for row in range(block.rows))
            self._widths[lists[0]] = next(filter(None, lengths), 1)
        return self._widths[lists[0]]

    def reader(self, columns: Sequence[int]) -> Callable[[Block], Array]:
        """A function from a block to the matrix in these columns, which names the place of any bad cell."""
        table, width, lists = self.table, self.width(columns), self.kinds[columns[0]] == "list"

        def read(block: Block) -> Array:
            with located(lambda row, column: table.place(block.lines[row], column)):
                return block.vectors(columns[0], width) if lists else block.numbers(columns)

        return read
