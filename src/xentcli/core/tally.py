"""Running summaries. Each merges with another, which is all that streaming and threads need."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction
from functools import reduce
from itertools import repeat
from typing import TYPE_CHECKING, Any, Generic, Self, TypeVar

import numpy as np

from xentcli.core.arrays import Array, compact, lazy, sums_by
from xentcli.core.exact import to_float
from xentcli.core.rules import WORTH_STATING
from xentcli.errors import XentError

if TYPE_CHECKING:
    from xentcli.core.batch import TextColumn

Detail = TypeVar("Detail")
Key = TypeVar("Key", bound=Hashable)
Merging = TypeVar("Merging")


@dataclass(eq=False)
class Tally:
    """A dataclass that merges field by field."""

    def __iadd__(self, other: Self) -> Self:
        for each in fields(self):
            setattr(self, each.name, merge(getattr(self, each.name), getattr(other, each.name)))
        return self


def merge(mine: Any, theirs: Any) -> Any:
    if mine is None or theirs is None:
        return theirs if mine is None else mine
    if isinstance(mine, list):
        return [merge(a, b) for a, b in zip(mine, theirs)]
    if isinstance(mine, dict):
        return mine | {key: merge(mine.get(key), value) for key, value in theirs.items()}
    mine += theirs
    return mine


def merged(parts: Iterable[Merging]) -> Merging:
    total: Any = None
    for part in parts:
        total = merge(total, part)
    return total  # type: ignore[no-any-return]


@dataclass(eq=False)
class Mean(Tally):
    """A weighted mean. Its sums are exact between blocks, so they neither drift nor overflow."""

    weight: Fraction = Fraction(0)  # this and the total cover the finite values
    total: Fraction = Fraction(0)
    infinite: int = 0
    infinite_weight: Fraction = Fraction(0)

    @classmethod
    def of(cls, values: Array, weights: Array | None = None) -> Self:
        mean = cls()
        if weights is not None and not weights.all():
            values, weights = values[weights > 0], weights[weights > 0]
        if len(values) and not math.isfinite(values.sum()):
            finite = np.isfinite(values)
            mean.infinite = len(values) - int(finite.sum())
            mean.infinite_weight = Fraction(mean.infinite) if weights is None else _sum_of_products(weights[~finite])
            values, weights = values[finite], None if weights is None else weights[finite]
        if len(values):
            mean.weight = Fraction(len(values)) if weights is None else _sum_of_products(weights)
            mean.total = _sum_of_products(values) if weights is None else _sum_of_products(weights, values)
        return mean

    @property
    def divisor(self) -> float:
        return to_float(self.weight + self.infinite_weight)

    @property
    def finite_mean(self) -> float:
        if not self.weight:
            raise XentError("Every row has weight 0, so there is no mean.", "Check the weights.")
        return to_float(self.total / self.weight)

    @property
    def value(self) -> float:
        return math.inf if self.infinite else self.finite_mean

    @property
    def sum(self) -> float:
        return math.inf if self.infinite else to_float(self.total)


def _sum_of_products(*factors: Array) -> Fraction:
    """Σ a·b·…, also where the products leave the range of floats."""
    total = reduce(np.multiply, factors).sum()
    if 1e-280 < abs(total) < math.inf:
        return Fraction(total)
    mantissas, exponents = np.frexp(factors)
    products, powers = mantissas.prod(axis=0), exponents.sum(axis=0)
    if not products.any():
        return Fraction(0)
    top = int(powers[products != 0].max())
    return Fraction(np.ldexp(products, powers - top).sum()) * Fraction(2) ** top


class Sums(Generic[Key]):
    """A few running sums for each key that has been seen, in order of first appearance."""

    def __init__(self, keys: Sequence[Key], sums: Array) -> None:
        self._unmerged = keys, sums  # a block's sums are only ever added to another's, and need no index

    @lazy
    def position(self) -> dict[Key, int]:
        keys, sums = self._unmerged
        self.position, self._sums, self._unmerged = {}, sums[:0], ((), sums[:0])
        self._add(keys, sums)
        return self.position

    @staticmethod
    def by_index(
        keys: Array, size: int, columns: Sequence[Array | float | None], *, exactly: bool = True
    ) -> "Sums[int]":
        """Sum each column by key. A column may be one number for every row; None is 1."""
        names = np.arange(size) if size <= len(keys) else None
        if names is None:
            names, keys = compact(keys, size)
        rows = np.bincount(keys, minlength=len(names))
        sums = [
            (sums_by if exactly else np.bincount)(keys, column, len(names))
            if isinstance(column, np.ndarray)
            else rows * (1.0 if column is None else column)
            for column in columns
        ]
        return Sums(names[rows > 0].tolist(), np.column_stack(sums)[rows > 0])

    @staticmethod
    def by_name(keys: "TextColumn", columns: Sequence[Array | float | None], *, exactly: bool = True) -> "Sums[str]":
        codes, sums = Sums.by_index(keys.codes, len(keys.names), columns, exactly=exactly).keys_and_sums()
        names = list(keys.names)
        return Sums(names if len(codes) == len(names) else [names[code] for code in codes], sums)

    @property
    def sums(self) -> Array:
        count = len(self.position)
        return self._sums[:count]

    def keys_and_sums(self) -> tuple[Sequence[Key], Array]:
        return self._unmerged if self._unmerged[0] else (list(self.position), self.sums)

    def items(self) -> Iterable[tuple[Key, list[float]]]:
        return zip(self.position, self.sums.tolist())

    def __iadd__(self, other: Self) -> Self:
        self._add(*other.keys_and_sums())
        return self

    def _add(self, keys: Sequence[Key], sums: Array) -> None:
        position = self.position
        rows = np.fromiter(map(position.get, keys, repeat(-1)), np.intp, len(keys))
        for new in np.flatnonzero(rows < 0).tolist():
            rows[new] = position.setdefault(keys[new], len(position))
        if len(position) > len(self._sums):
            spare = np.zeros((max(len(position), len(self._sums)), sums.shape[1]))
            self._sums = np.concatenate((self._sums, spare))
        for column in range(sums.shape[1]):
            np.add.at(self._sums[:, column], rows, sums[:, column])


@dataclass(eq=False)
class Leaders(Generic[Detail]):
    """The entries with the largest scores; among equals, the earliest."""

    count: int
    entries: list[tuple[float, Detail]] = field(default_factory=list)

    def __iadd__(self, other: Self) -> Self:
        self.entries = sorted(self.entries + other.entries, key=lambda entry: -entry[0])[: self.count]
        return self

    @property
    def details(self) -> list[Detail]:
        return [detail for _, detail in self.entries]


@dataclass(eq=False)
class Rescaling:
    """How many rows were divided by a sum that was not quite 1, and the furthest such sum."""

    rows: int = 0
    furthest: float = 1.0

    @classmethod
    def of(cls, totals: Array | None) -> Self:
        if totals is None:
            return cls()
        errors = abs(totals - 1)
        return cls(int(np.count_nonzero(errors > WORTH_STATING)), float(totals[errors.argmax()]))

    def __iadd__(self, other: Self) -> Self:
        self.rows += other.rows
        self.furthest = max(self.furthest, other.furthest, key=lambda total: abs(total - 1))
        return self
