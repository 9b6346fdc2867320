"""Batches of distributions, one a row, as probabilities and their logs.

The kinds differ only in how they reach those two, and each works them out when first asked.
Zero mass is `log_p == -inf`, never `p == 0`: the probability of logit -800 underflows.
"""

import math
from abc import ABC, abstractmethod
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array, lazy, pick, row_squares, row_sums
from xentcli.core.conventions import log_fraction

NEARLY_CERTAIN = 0.99  # above this, log p is found from what the other classes hold
_SMALL_YES = 2e-3
_MODERATE = -10, 35  # with a top score in this range, float32 holds the sums of the powers and of their squares
UNDERFLOW = 1e-300  # below this, a float starts to lose digits


class Distribution(ABC):
    rows: int
    classes: int
    totals: Array | None = None  # what each row added up to before it was rescaled
    fractions: Array | None = None  # the probabilities as exact numbers, for typed input

    @abstractmethod
    def _probabilities(self) -> Array: ...

    @abstractmethod
    def _logs(self) -> Array: ...

    @abstractmethod
    def take(self, rows: Array) -> "Distribution": ...

    @lazy
    def p(self) -> Array:
        return self._probabilities()

    @lazy
    def log_p(self) -> Array:
        return self._logs()

    @lazy
    def mode(self) -> Array:
        """The most probable class of each row; the first, in a tie."""
        return self._mode()

    def _mode(self) -> Array:
        mode: Array = self.p.argmax(axis=1)
        return mode

    def log_at(self, labels: Array) -> Array:
        """log p of one class in each row."""
        return pick(self.log_p, labels)

    def p_at(self, labels: Array) -> Array:
        return pick(self.p, labels)

    def squares(self) -> Array:
        """Σp² of each row."""
        return row_squares(self.p)

    def precise(self) -> Array | None:
        """The probabilities to far more digits than a float holds, where the input has them."""
        return self.fractions

    @property
    def unclipped(self) -> "Distribution":
        return self


class Explicit(Distribution):
    """Probabilities and logs that are both known already."""

    def __init__(self, p: Array, log_p: Array, fractions: Array | None = None) -> None:
        self.rows, self.classes = p.shape
        self.known = p, log_p
        self.fractions = fractions

    def _probabilities(self) -> Array:
        return self.known[0]

    def _logs(self) -> Array:
        return self.known[1]

    def _mode(self) -> Array:
        mode: Array = (self.p if self.fractions is None else self.fractions).argmax(axis=1)
        return mode

    def take(self, rows: Array) -> Distribution:
        fractions = None if self.fractions is None else self.fractions[rows]
        return Explicit(self.p[rows], self.log_p[rows], fractions)


class Labels(Distribution):
    """One certain class a row."""

    def __init__(self, index: Array, classes: int) -> None:
        self.index = index
        self.rows, self.classes = len(index), classes

    def _probabilities(self) -> Array:
        one_hot: Array = (self.index[:, None] == np.arange(self.classes)).astype(float)
        return one_hot

    def _logs(self) -> Array:
        logs: Array = np.where(self.p > 0, 0.0, -np.inf)
        return logs

    def _mode(self) -> Array:
        return self.index

    def p_at(self, labels: Array) -> Array:
        hits: Array = (self.index == labels).astype(float)
        return hits

    def take(self, rows: Array) -> Distribution:
        return Labels(self.index[rows], self.classes)


class Weights(Distribution):
    """Non-negative numbers, each row divided by its sum."""

    totals: Array

    def __init__(self, values: Array, totals: Array | None = None) -> None:
        self.values = values
        self.totals = row_sums(values) if totals is None else totals
        self.rows, self.classes = values.shape

    def _probabilities(self) -> Array:
        shares: Array = self.values / self.totals[:, None]
        return shares

    def _logs(self) -> Array:
        return self._log_shares(self.values, self.p)

    def log_at(self, labels: Array) -> Array:
        chosen = pick(self.values, labels)[:, None]
        return self._log_shares(chosen, chosen / self.totals[:, None])[:, 0]

    def _log_shares(self, values: Array, shares: Array) -> Array:
        logs: Array = np.log(shares)
        if shares.min() < UNDERFLOW:
            rows, columns = np.nonzero((shares < UNDERFLOW) & (values > 0))
            logs[rows, columns] = np.log(values[rows, columns]) - np.log(self.totals[rows])
        if shares.max() > NEARLY_CERTAIN:
            rows, columns = np.divmod(np.flatnonzero(shares > NEARLY_CERTAIN), shares.shape[1])
            top, whole = values[rows, columns], self.values[rows]
            logs[rows, columns] = -np.log1p(row_sums(whole * (whole < top[:, None])) / top)
        return logs

    def _mode(self) -> Array:
        mode: Array = self.values.argmax(axis=1)
        return mode

    def take(self, rows: Array) -> Distribution:
        return Weights(self.values[rows], self.totals[rows])


class YesNo(Distribution):
    """One probability of yes a row. Class 0 is no and class 1 is yes."""

    def __init__(self, yes: Array) -> None:
        self.yes = yes
        self.rows, self.classes = len(yes), 2

    def _probabilities(self) -> Array:
        return np.column_stack((1 - self.yes, self.yes))

    def _logs(self) -> Array:
        return np.column_stack((np.log1p(-self.yes), np.log(self.yes)))

    def log_at(self, labels: Array) -> Array:
        logs: Array = np.subtract(labels, 1.0)
        logs += self.yes
        np.log(np.abs(logs, out=logs), out=logs)
        # 1 − q rounds, which costs the log of a no its digits only where q is small.
        if len(small := np.flatnonzero((self.yes < _SMALL_YES) & (labels == 0))):
            logs[small] = np.log1p(-self.yes[small])
        return logs

    def p_at(self, labels: Array) -> Array:
        return np.where(labels, self.yes, 1 - self.yes)

    def _mode(self) -> Array:
        return (self.yes > 0.5).astype(np.intp)

    def take(self, rows: Array) -> Distribution:
        return YesNo(self.yes[rows])


class Logits(Distribution):
    """Scores that softmax turns into probabilities. Every row's largest must be finite.

    float32 scores stay float32 on the way to one label's log, which halves the work.
    """

    def __init__(self, values: Array) -> None:
        self.values = values
        self.rows, self.classes = values.shape

    @property
    def narrow(self) -> "tuple[Logits, float] | None":
        """The float32 scores that these came of, if any, and what they were divided by."""
        return (self, 1.0) if self.values.dtype == np.float32 else None

    def _mode(self) -> Array:
        mode: Array = self.values.argmax(axis=1)
        return mode

    @lazy
    def top(self) -> Array:
        return pick(self.values, self.mode)

    @lazy
    def shifted(self) -> Array:
        shifted: Array = np.subtract(self.values, self.top[:, None], dtype=float)
        return shifted

    @lazy
    def _powers(self) -> tuple[Array, Array | float]:
        """exp(z − max z), as a matrix and a factor for each row. The top's own 1 is left for log1p to add."""
        factor: Array | float = 1.0
        if self.values.dtype == np.float32 and np.array_equal(self.top, self.top.clip(*_MODERATE)):
            powers, factor = np.exp(self.values), np.exp(-self.top, dtype=float)  # which spares a pass
        else:
            powers = self.values - self.top[:, None]
            np.exp(powers, out=powers)
        powers[np.arange(self.rows), self.mode] = 0
        return powers, factor

    @lazy
    def rest(self) -> Array:
        """Σexp(z − max z) of all but the top."""
        powers, factor = self._powers
        rest: Array = row_sums(powers).astype(float) * factor
        # A small rest is made of scores far below the top, and float32 rounds such gaps too coarsely.
        if self.values.dtype != np.float64 and (faint := rest < max(1e-3, self.classes * math.exp(-16))).any():
            rest[faint] = Logits(self.values[faint].astype(float)).rest
        return rest

    @lazy
    def _in_float64(self) -> "Logits":
        return Logits(self.values.astype(float))

    def _probabilities(self) -> Array:
        if self.values.dtype != np.float64:
            return self._in_float64.p
        shares: Array = self._powers[0] / (1 + self.rest[:, None])
        shares[np.arange(self.rows), self.mode] = 1 / (1 + self.rest)
        return shares

    def _logs(self) -> Array:
        if self.values.dtype != np.float64:
            return self._in_float64.log_p
        logs: Array = self.shifted - np.log1p(self.rest)[:, None]
        return logs

    def log_at(self, labels: Array) -> Array:
        logs: Array = np.subtract(pick(self.values, labels), self.top, dtype=float) - np.log1p(self.rest)
        return logs

    def p_at(self, labels: Array) -> Array:
        shares: Array = np.exp(self.log_at(labels))
        return shares

    def squares(self) -> Array:
        powers, factor = self._powers
        squares: Array = (1 + row_squares(powers).astype(float) * factor**2) / (1 + self.rest) ** 2
        return squares

    def take(self, rows: Array) -> Distribution:
        return Logits(self.values[rows])


class Cooled(Logits):
    """Scores divided by a temperature, once they are asked for."""

    def __init__(self, base: Logits, temperature: float) -> None:
        self.base, self.temperature, self.rows, self.classes = base, temperature, base.rows, base.classes

    @lazy
    def values(self) -> Array:
        return np.subtract(self.base.values, self.base.top[:, None], dtype=float) / self.temperature

    @property
    def narrow(self) -> tuple[Logits, float] | None:
        return (self.base, self.temperature) if self.base.narrow and 1e-6 < self.temperature < 1e6 else None

    def _mode(self) -> Array:
        return self.base.mode

    def take(self, rows: Array) -> Distribution:
        return Cooled(Logits(self.base.values[rows]), self.temperature)


class Tempered(Logits):
    """softmax(log q / T)"""

    def __init__(self, base: Distribution, temperature: Fraction) -> None:
        super().__init__((base.log_p - pick(base.log_p, base.mode)[:, None]) / float(temperature))
        self.before, self.totals = base, base.totals


class Clipped(Distribution):
    """Probabilities held within [limit, 1 - limit]. The rows are not rescaled afterwards."""

    def __init__(self, base: Distribution, limit: Fraction) -> None:
        self.base, self.limit = base, limit
        self.rows, self.classes, self.totals = base.rows, base.classes, base.totals
        self.log_range = log_fraction(limit), math.log1p(-limit)

    def _probabilities(self) -> Array:
        return self.base.p.clip(float(self.limit), float(1 - self.limit))

    def _logs(self) -> Array:
        return self.base.log_p.clip(*self.log_range)

    def log_at(self, labels: Array) -> Array:
        return self.base.log_at(labels).clip(*self.log_range)

    def _mode(self) -> Array:
        return self.base.mode

    def precise(self) -> Array | None:
        base = self.base.precise()
        return None if base is None else base.clip(np.asarray(self.limit), np.asarray(1 - self.limit))

    @property
    def unclipped(self) -> Distribution:
        return self.base

    def take(self, rows: Array) -> Distribution:
        return Clipped(self.base.take(rows), self.limit)


def repeated(distribution: Distribution, rows: int) -> Distribution:
    """A single distribution, once for each of `rows` rows."""
    if distribution.rows == rows:
        return distribution
    if isinstance(distribution, Clipped):
        return Clipped(repeated(distribution.base, rows), distribution.limit)
    if isinstance(distribution, Labels):
        return distribution.take(np.zeros(rows, np.intp))
    shape = rows, distribution.classes
    return Explicit(np.broadcast_to(distribution.p, shape), np.broadcast_to(distribution.log_p, shape))
