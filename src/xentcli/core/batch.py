"""Validated rows, as the inputs hand them to the core."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array, compact, row_sums
from xentcli.core.distribution import Distribution
from xentcli.core.tally import Rescaling, Tally


@dataclass(eq=False)
class TextColumn:
    """A column of text, as each row's position in a list of names."""

    codes: Array
    names: Sequence[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "TextColumn":
        position: dict[str, int] = {}
        codes = np.array([position.setdefault(text, len(position)) for text in texts], np.intp)
        return cls(codes, list(position))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Array | slice) -> "TextColumn":
        return TextColumn(self.codes[rows], self.names)

    def where(self, test: Callable[[str], object]) -> Array:
        """For each row, whether its text passes a test."""
        return np.array([bool(test(name)) for name in self.names], bool).take(self.codes)

    def compacted(self) -> "TextColumn":
        """Without the names that no row has."""
        used, codes = compact(self.codes, len(self.names))
        return self if len(used) == len(self.names) else TextColumn(codes, TextColumn(used, self.names).tolist())

    def respelled(self, spelling: Callable[[str], str]) -> "TextColumn":
        return TextColumn(self.codes, list(map(spelling, self.names)))

    def merged(self, key: Callable[[str], str]) -> "TextColumn":
        """With the names that share a key as one, under their first spelling."""
        names = list(self.names)
        keys = list(map(key, names))
        if keys == names or len(set(keys)) == len(keys):
            return self
        distinct = TextColumn.of(keys)
        firsts = np.unique(distinct.codes, return_index=True)[1]
        return TextColumn(distinct.codes[self.codes], [names[first] for first in firsts.tolist()])

    def tolist(self) -> list[str]:
        # Names may be held outside Python, where fetching many at once is far cheaper.
        names = list(self.names) if 20 * len(self.codes) > len(self.names) else self.names
        return [names[code] for code in self.codes.tolist()]


class Positions(Sequence[str]):
    """The names of classes that have none: "0", "1", … without a string for each."""

    def __init__(self, count: int, first: int = 0) -> None:
        self.numbers = range(first, first + count)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, position: int) -> str:  # type: ignore[override]
        return str(self.numbers[position])


@dataclass(eq=False)
class Adjustments(Tally):
    """What was done to the rows on their way in, so that a report can state it."""

    missing: int = 0
    ignored_label: int = 0
    ignored_usage: int = 0
    masked: int = 0
    masked_entries: int = 0  # of multi-label rows
    sequence_ends: int = 0
    padding: int = 0
    first_tokens: int = 0
    missing_tokens: int = 0
    rescaled: dict[str, Rescaling] = field(default_factory=dict)

    @property
    def left_out(self) -> int:
        return sum(count for count in vars(self).values() if isinstance(count, int))


@dataclass(eq=False)
class Batch:
    """Rows of truth and of each model's prediction. One-sided commands have only the latter.

    A multi-label row is several yes/no questions, so it spans several rows of each distribution.
    """

    lines: Array
    truth: Distribution
    predictions: list[Distribution]
    given: list[Array]  # each prediction's numbers as they were read
    weights: Array | None = None
    question_shares: Array = field(default_factory=lambda: np.ones(1))  # for every row, or a row of them for each
    groups: TextColumn | None = None
    clusters: TextColumn | None = None  # rows that count as one unit in an interval
    names: TextColumn | None = None

    @property
    def rows(self) -> int:
        return len(self.lines)

    @property
    def questions(self) -> int:
        return int(self.question_shares.shape[-1])

    def per_row(self, values: Array) -> Array:
        """The mean over each row's questions."""
        if self.questions == 1:
            return values
        shares = self.question_shares
        return row_sums(np.where(shares > 0, values.reshape(self.rows, -1) * shares, 0))

    @property
    def question_weights(self) -> Array | None:
        if self.questions == 1 or self.weights is None:
            return self.weights
        return (self.weights[:, None] * self.question_shares).ravel()

    def take(self, rows: Array) -> "Batch":
        """A few rows, copied out so that they do not keep their whole block alive."""
        entries = (rows[:, None] * self.questions + np.arange(self.questions)).ravel()
        return Batch(
            self.lines[rows],
            self.truth.take(entries),
            [prediction.take(entries) for prediction in self.predictions],
            [given[rows] for given in self.given],
            None if self.weights is None else self.weights[rows],
            self.question_shares if self.question_shares.ndim == 1 else self.question_shares[rows],
            clusters=None if self.clusters is None else TextColumn.of(self.clusters[rows].tolist()),
            names=None if self.names is None else TextColumn.of(self.names[rows].tolist()),
        )
