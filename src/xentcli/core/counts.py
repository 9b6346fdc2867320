"""How often each combination of categories occurs, for any number of columns."""

import math
from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from xentcli.core.arrays import Array, compact, sums_by
from xentcli.core.batch import TextColumn


class Vocabulary:
    """Numbers the texts of one column across blocks, in order of first appearance."""

    def __init__(self) -> None:
        self.position: dict[str, int] = {}

    def codes(self, column: TextColumn) -> Array:
        position = self.position
        known = [position.setdefault(name, len(position)) for name in column.names]
        return np.array(known, np.intp).take(column.codes)

    def column(self, codes: Array) -> TextColumn:
        return TextColumn(codes, list(self.position))


class Counts:
    """The cells that occur: each has a category in every column, and a weight. Counts of blocks merge."""

    def __init__(self, columns: Sequence[TextColumn], weights: Array | None = None) -> None:
        self._cells = _distinct_cells(columns, weights)
        self._vocabularies: list[Vocabulary] = []
        self._added: list[tuple[list[Array], Array]] = []

    @classmethod
    def of_matrix(cls, matrix: Array, rows: Sequence[str], columns: Sequence[str]) -> Self:
        row, column = np.nonzero(matrix)
        return cls([TextColumn(row, rows), TextColumn(column, columns)], matrix[row, column])

    @property
    def columns(self) -> list[TextColumn]:
        return self._settled()[0]

    @property
    def weights(self) -> Array:
        return self._settled()[1]

    def margin(self, axis: int) -> Array:
        """The weight of each category of one column."""
        column = self.columns[axis]
        return sums_by(column.codes, self.weights, len(column.names))

    def merged(self, axis: int, key: Callable[[str], str]) -> "Counts":
        """With the categories of one column that share a key as one."""
        columns = list(self.columns)
        columns[axis] = columns[axis].merged(key)
        return self if columns[axis] is self.columns[axis] else Counts(columns, self.weights)

    def in_order(self) -> "Counts":
        """Without the categories of no weight, and with those that are all whole numbers from the lowest up."""
        kept = np.flatnonzero(self.weights)
        columns = [column[kept].compacted() for column in self.columns]
        for axis, column in enumerate(columns):
            if all(len(name) < 19 and name.removeprefix("-").isdecimal() for name in column.names):
                order = np.argsort(list(map(int, column.names)))
                columns[axis] = TextColumn(np.argsort(order)[column.codes], TextColumn(order, column.names).tolist())
        return Counts(columns, self.weights[kept])

    def __iadd__(self, other: Self) -> Self:
        if not self._vocabularies:
            self._vocabularies = [Vocabulary() for _ in other.columns]
            self._add(*self._cells)
        self._add(other.columns, other.weights)
        # Compacting only when the list has doubled keeps the work linear.
        if sum(len(weights) for _, weights in self._added[1:]) > max(2 * len(self._added[0][1]), 1 << 16):
            self._settled()
        return self

    def _add(self, columns: Sequence[TextColumn], weights: Array) -> None:
        self._added.append(([known.codes(column) for known, column in zip(self._vocabularies, columns)], weights))

    def _settled(self) -> tuple[list[TextColumn], Array]:
        if len(self._added) > 1:
            codes, weights = zip(*self._added)
            columns = [known.column(np.concatenate(own)) for known, own in zip(self._vocabularies, zip(*codes))]
            self._cells = _distinct_cells(columns, np.concatenate(weights))
            self._added = [([column.codes for column in self._cells[0]], self._cells[1])]
        return self._cells


def combinations(columns: Sequence[TextColumn]) -> tuple[list[TextColumn], Array]:
    """The distinct combinations of the columns' categories, and which of them each row has."""
    sizes = [max(len(column.names), 1) for column in columns]
    if math.prod(sizes) < 1 << 62:
        keys = columns[0].codes
        for column, size in zip(columns[1:], sizes[1:]):
            keys = keys * size + column.codes
        distinct, cell_of = compact(keys, math.prod(sizes))
        codes = list(np.unravel_index(distinct, sizes))
    else:
        rows, cell_of = np.unique(np.column_stack([column.codes for column in columns]), axis=0, return_inverse=True)
        codes = list(rows.T)
    return [TextColumn(own, column.names) for own, column in zip(codes, columns)], cell_of.ravel()


def joined(columns: Sequence[TextColumn], separator: str) -> TextColumn:
    """Several columns as one, whose categories are their combinations in order of first appearance."""
    if len(columns) == 1:
        return columns[0]
    cells, cell_of = combinations(columns)
    order = np.argsort(np.unique(cell_of, return_index=True)[1])
    names = list(map(separator.join, zip(*(cell[order].tolist() for cell in cells))))
    return TextColumn(np.argsort(order)[cell_of], names)


def _distinct_cells(columns: Sequence[TextColumn], weights: Array | None) -> tuple[list[TextColumn], Array]:
    cells, cell_of = combinations(columns)
    return cells, sums_by(cell_of, weights, len(cells[0]))
