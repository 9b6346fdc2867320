"""Everything that a report says about many rows, tallied one batch at a time."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, largest, pick, row_sums
from xentcli.core.batch import Batch
from xentcli.core.distribution import Distribution, Labels, Weights
from xentcli.core.rules import check_total_weight
from xentcli.core.tally import Leaders, Mean, Sums, Tally
from xentcli.errors import XentError

Measure = Callable[[Distribution, Distribution], Array]

MAX_GROUPS = 100_000
CONFUSION_CLASSES = 10
KEPT_ROWS = 20
NAMED_INFINITE_ROWS = 5


@dataclass(eq=False)
class KeptRow:
    """One row of a small batch, kept so that its working can be shown."""

    batch: Batch
    row: int
    value: float

    @property
    def line(self) -> int:
        return int(self.batch.lines[self.row])

    def alone(self) -> Batch:
        return self.batch.take(np.array([self.row]))


def whole_table(leaders: Leaders[KeptRow], rows: int) -> list[KeptRow] | None:
    """All the rows in their order, if so few that all were kept."""
    return sorted(leaders.details, key=lambda each: each.line) if len(leaders.details) == rows else None


def leading_rows(batch: Batch, values: Array, scores: Array) -> Leaders[KeptRow]:
    count = KEPT_ROWS if batch.predictions[0].classes * batch.questions <= 10_000 else 3
    rows = largest(scores, count)
    kept = batch.take(rows)
    pairs = zip(scores[rows].tolist(), values[rows].tolist())
    return Leaders(count, [(score, KeptRow(kept, i, value)) for i, (score, value) in enumerate(pairs)])


class Groups(Sums[str]):
    """For each group: rows, weight, weighted sum of the finite values, and infinite rows."""

    @classmethod
    def of(cls, batch: Batch, values: Array) -> "Groups | None":
        if batch.groups is None:
            return None
        columns = [None, batch.weights, *_finite_and_infinite(values, batch.weights)]
        sums = Sums.by_index(batch.groups.codes, len(batch.groups.names), columns)
        names = list(batch.groups.names)
        codes, totals = sums.keys_and_sums()
        groups = cls(names if len(codes) == len(names) else [names[code] for code in codes], totals)
        return groups.within_limit() if len(codes) > MAX_GROUPS else groups

    def __iadd__(self, other: "Groups") -> "Groups":
        return super().__iadd__(other).within_limit()

    def within_limit(self) -> "Groups":
        if len(self.position) > MAX_GROUPS:
            problem = f"--by found more than {MAX_GROUPS:,} groups, which is the limit."
            raise XentError(problem, "Group by a coarser column, or get each row's value with --format csv.")
        return self


def _finite_and_infinite(values: Array, weights: Array | None) -> tuple[Array, Array | float]:
    weighted = values if weights is None else np.where(weights > 0, values * weights, 0)
    if math.isfinite(weighted.sum()):
        return weighted, 0.0
    infinite = np.isinf(weighted)
    return np.where(infinite, 0, weighted), infinite.astype(float)


@dataclass(eq=False)
class Classification(Tally):
    """Keys are classes; in a multi-label row, 2·question + class. Rows with a tied truth are left out."""

    ties: int
    outcomes: Sums[int]  # by 2·true class + whether it was picked: weight, finite loss, infinite rows
    picks: Sums[int] | None  # by picked class: weight
    confusion: Sums[int] | None  # by true class · classes + picked class: weight

    @classmethod
    def of(cls, batch: Batch, prediction: Distribution, losses: Array) -> "Classification":
        truth, classes = batch.truth, prediction.classes * batch.questions
        true, picked, weights = truth.mode, prediction.mode, batch.question_weights
        if batch.questions > 1:
            offsets = np.tile(2 * np.arange(batch.questions), batch.rows)
            true, picked = true + offsets, picked + offsets
        if not isinstance(truth, Labels):
            clear = row_sums((truth.p == pick(truth.p, truth.mode)[:, None]).astype(float)) == 1
            true, picked, losses = true[clear], picked[clear], losses[clear]
            weights = None if weights is None else weights[clear]
        columns = [weights, *_finite_and_infinite(losses, weights)]
        outcomes = Sums.by_index(2 * true + (true == picked), 2 * classes, columns)
        ties = truth.rows - len(true)
        if classes <= CONFUSION_CLASSES and batch.questions == 1:
            return cls(ties, outcomes, None, Sums.by_index(true * classes + picked, classes**2, [weights]))
        return cls(ties, outcomes, Sums.by_index(picked, classes, [weights]), None)

    @property
    def accuracy(self) -> float | None:
        weights = self.outcomes.sums[:, 0]
        hits = np.array(list(self.outcomes.position), int) % 2 == 1
        return float(weights[hits].sum() / weights.sum()) if weights.sum() else None

    def picked(self, classes: int) -> dict[int, float]:
        """The weight of the rows on which each class was picked."""
        totals: dict[int, float] = {}
        for key, (weight,) in (self.picks or self.confusion).items():  # type: ignore[union-attr]
            totals[key % classes] = totals.get(key % classes, 0) + weight
        return totals


@dataclass(eq=False)
class ModelScore(Tally):
    mean: Mean
    groups: Groups | None = None
    infinite_lines: Leaders[int] | None = None
    squared_error: Mean | None = None
    classification: Classification | None = None
    worst: Leaders[KeptRow] | None = None
    extras: dict[str, Mean | Array] = field(default_factory=dict)  # whatever else one command asks for

    def __iadd__(self, other: "ModelScore") -> "ModelScore":
        return super().__iadd__(other).within_range()

    def within_range(self) -> "ModelScore":
        if self.groups or self.classification:
            check_total_weight(self.mean.divisor)
        return self


@dataclass(eq=False)
class Scores(Tally):
    rows: int
    models: list[ModelScore]
    differences: dict[tuple[int, int], Mean] = field(default_factory=dict)  # later model minus earlier
    truth_entropy: Mean | None = None
    class_mass: Sums[int] | None = None

    def baseline(self, questions: int) -> float:
        """The loss of always predicting the class frequencies: their entropy, for each question."""
        assert self.class_mass is not None
        mass = self.class_mass.sums[:, 0]
        if questions == 1:
            return float(measures.entropy(Weights(mass[None, :]))[0])
        table = np.zeros(2 * questions)
        table[list(self.class_mass.position)] = mass
        frequencies = Weights(table.reshape(-1, 2))
        return float(np.nansum(measures.entropy(frequencies) * frequencies.totals) / table.sum())

    def difference(self, model: int, best: int) -> tuple[float | None, tuple[float, float] | None]:
        """The mean per-row loss of `model` minus that of `best`, and its paired interval."""
        if self.models[best].mean.infinite:
            return None, None
        if self.models[model].mean.infinite:
            return math.inf, None
        if model == best:
            return 0.0, None
        paired = self.differences[min(model, best), max(model, best)]
        sign = 1 if model > best else -1
        interval = paired.interval
        low, high = sorted(sign * end for end in interval) if interval else (0, 0)
        return sign * paired.value, interval and (low, high)


def score(batch: Batch, measure: Measure, *, detail: bool, yes_no: bool, worst: bool) -> tuple[Scores, list[Array]]:
    """The tallies of one batch, and each model's value for each row. `detail` adds a report's figures."""
    scores, row_values = Scores(batch.rows, []), []
    for prediction in batch.predictions:
        losses = measure(batch.truth, prediction)
        values = batch.per_row(losses)
        model = ModelScore(Mean.of(values, batch.weights, spread=detail), Groups.of(batch, values))
        counted = values if batch.weights is None else np.where(batch.weights > 0, values, -1)
        if model.mean.infinite:
            lines = batch.lines[np.flatnonzero(counted == np.inf)[:NAMED_INFINITE_ROWS]].tolist()
            model.infinite_lines = Leaders(NAMED_INFINITE_ROWS, [(0, line) for line in lines])
        if detail:
            errors = measures.squared_error(batch.truth, prediction, yes_no=yes_no)
            model.squared_error = Mean.of(batch.per_row(errors), batch.weights)
            model.classification = Classification.of(batch, prediction, losses)
        if worst:
            model.worst = leading_rows(batch, values, counted)
        scores.models.append(model.within_range())
        row_values.append(values)
    if detail:
        scores.class_mass = _class_mass(batch)
        if not isinstance(batch.truth, Labels):
            scores.truth_entropy = Mean.of(batch.per_row(measures.entropy(batch.truth)), batch.weights)
        for earlier, later in combinations(range(len(row_values)), 2):
            gaps = row_values[later] - row_values[earlier]
            scores.differences[earlier, later] = Mean.of(gaps, batch.weights, spread=True)
    return scores, row_values


def _class_mass(batch: Batch) -> Sums[int]:
    truth = batch.truth
    if isinstance(truth, Labels) and batch.questions == 1:
        return Sums.by_index(truth.index, truth.classes, [batch.weights])
    weights = batch.question_weights
    mass = (truth.p if weights is None else truth.p * weights[:, None]).reshape(batch.rows, -1)
    return Sums(range(mass.shape[1]), np.asfortranarray(mass).sum(axis=0)[:, None])
