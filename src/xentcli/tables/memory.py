"""Typed input in the shape of a table, so that it takes the same way through as a file."""

from collections.abc import Iterator, Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.tables.table import SOME_LIST, Block, Line, Pending, RowsBlock, Table
from xentcli.text.vectors import Vectors


class _MemoryTable(Table):
    """One block of one column."""

    has_header = False
    in_memory = True
    line_word = "row"

    def __init__(self, name: str, block: Block) -> None:
        super().__init__(name)
        self.columns, self.block = ["1"], block

    def head(self) -> Iterator[Block]:
        yield self.block

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        yield lambda: self.block


class LabelsTable(_MemoryTable):
    def __init__(self, name: str, labels: Sequence[str]) -> None:
        super().__init__(name, RowsBlock([[label] for label in labels], range(1, len(labels) + 1)))

    def place(self, line: Line, column: int | None = None, entry: int | None = None) -> str:
        return self.name if self.block.rows == 1 else super().place(line)


class VectorsTable(_MemoryTable):
    """A column of lists, whose numbers stay exact."""

    def __init__(self, vectors: Vectors) -> None:
        super().__init__(vectors.title, _VectorsBlock(vectors.values, np.arange(1, vectors.rows + 1)))
        self.vectors = vectors
        self.notes = [f"The short rows of {vectors.title} were padded with zeros."] * vectors.ragged

    def entry_names(self, column: int) -> Sequence[str] | None:
        return self.vectors.names

    def place(self, line: Line, column: int | None = None, entry: int | None = None) -> str:
        return self.vectors.place(int(line) - 1, entry)


class _VectorsBlock(Block):
    size = 0

    def __init__(self, values: Array, lines: Array) -> None:
        self.values, self.lines = values, lines

    def take(self, rows: slice) -> Block:
        return _VectorsBlock(self.values[rows], self.lines[rows])

    def row(self, row: int) -> list[str]:
        return [SOME_LIST]

    def texts(self, column: int) -> TextColumn:
        return TextColumn(np.zeros(self.rows, np.intp), [SOME_LIST])

    def vectors(self, column: int, width: int) -> Array:
        return self.values

    def list_length(self, row: int, column: int) -> int:
        return int(self.values.shape[1])
