"""The statistics of many rows: each turns a scored batch into a tally that merges."""

import math
from dataclasses import dataclass

import numpy as np

from xentcli.core import measures, rules
from xentcli.core.arrays import Array, largest
from xentcli.core.batch import Batch, Positions, TextColumn
from xentcli.core.counts import Counts
from xentcli.core.distribution import Labels, Weights
from xentcli.core.rules import check_total_weight
from xentcli.core.tally import Leaders, Mean, Sums
from xentcli.errors import XentError
from xentcli.stats.one_pass import Scored

MAX_GROUPS = 100_000
KEPT_ROWS = 20
_NAMED_INFINITE_ROWS = 5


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
    def of(cls, batch: Batch, values: Array) -> "Groups":
        assert batch.groups is not None
        columns = [None, batch.weights, *finite_and_infinite(values, batch.weights)]
        groups = cls(*Sums.by_name(batch.groups, columns).keys_and_sums())
        return groups.within_limit() if len(batch.groups.names) > MAX_GROUPS else groups

    def __iadd__(self, other: "Groups") -> "Groups":
        return super().__iadd__(other).within_limit()

    def values(self, *, summed: bool) -> tuple[list[str], Array, Array]:
        """The groups' names, their rows and their values in nats; NaN for a group with no weight."""
        rows, weight, total, infinite = self.sums.T
        check_total_weight(weight.sum())
        return (
            list(self.position),
            rows.astype(np.int64),
            np.where(infinite > 0, np.inf, total if summed else total / weight),
        )

    def within_limit(self) -> "Groups":
        if len(self.position) > MAX_GROUPS:
            problem = f"--by found more than {MAX_GROUPS:,} groups, which is the limit."
            raise XentError(problem, "Group by a coarser column, or get each row's value with --format csv.")
        return self


def finite_and_infinite(values: Array, weights: Array | None) -> tuple[Array, Array | float]:
    weighted = values if weights is None else np.where(weights > 0, values * weights, 0)
    if math.isfinite(weighted.sum()):
        return weighted, 0.0
    infinite = np.isinf(weighted)
    return np.where(infinite, 0, weighted), infinite.astype(float)


def row_count(scored: Scored) -> int:
    return scored.batch.rows


def means(scored: Scored) -> list[Mean]:
    return [Mean.of(values, scored.batch.weights) for values in scored.values]


def newly_infinite(scored: Scored) -> Array:
    """For each model, the rows that are infinite where the first model's are not."""
    is_finite = _counted(scored, -scored.values[0]) > -np.inf
    return np.array([np.count_nonzero(is_finite & (values == np.inf)) for values in scored.values])


def groups(scored: Scored) -> list[Groups]:
    return [] if scored.batch.groups is None else [Groups.of(scored.batch, values) for values in scored.values]


def _counted(scored: Scored, values: Array) -> Array:
    weights = scored.batch.weights
    return values if weights is None else np.where(weights > 0, values, -np.inf)


def highest_rows(scored: Scored) -> Leaders[KeptRow]:
    return leading_rows(scored.batch, scored.values[0], _counted(scored, scored.values[0]))


def lowest_rows(scored: Scored) -> Leaders[KeptRow]:
    return leading_rows(scored.batch, scored.values[0], _counted(scored, -scored.values[0]))


def infinite_lines(scored: Scored) -> list[Leaders[int] | None]:
    def first_few(values: Array) -> Leaders[int] | None:
        lines = scored.batch.lines[np.flatnonzero(_counted(scored, values) == np.inf)[:_NAMED_INFINITE_ROWS]].tolist()
        return Leaders(_NAMED_INFINITE_ROWS, [(0, line) for line in lines]) if lines else None

    return [first_few(values) if values.max() == np.inf else None for values in scored.values]


def squared_errors(scored: Scored) -> list[Mean]:
    batch, yes_no = scored.batch, scored.dataset.conventions.binary
    return [_mean(batch, measures.squared_error(batch.truth, each, yes_no=yes_no)) for each in batch.predictions]


def truth_entropy(scored: Scored) -> Mean | None:
    return None if isinstance(scored.batch.truth, Labels) else _mean(scored.batch, measures.entropy(scored.batch.truth))


def other_divergences(scored: Scored) -> dict[str, Mean] | None:
    batch, others = scored.batch, {"reverse": measures.kl_divergence, "jensen_shannon": measures.jensen_shannon}
    if isinstance(batch.truth, Labels):
        return None
    return {name: _mean(batch, measure(batch.predictions[0], batch.truth)) for name, measure in others.items()}


def mean_by_size(scored: Scored) -> Mean:
    """Weighted by each row's total count."""
    sizes, weights = scored.batch.predictions[0].totals, scored.batch.weights
    return Mean.of(scored.values[0], sizes if weights is None or sizes is None else sizes * weights)


def _mean(batch: Batch, values: Array) -> Mean:
    return Mean.of(batch.per_row(values), batch.weights)


def looks_softmaxed(scored: Scored) -> int:
    return any(rules.looks_softmaxed(given, scored.dataset.conventions) for given in scored.batch.given)


def class_mass(scored: Scored) -> Sums[int]:
    batch, truth = scored.batch, scored.batch.truth
    if isinstance(truth, Labels) and batch.questions == 1:
        return Sums.by_index(truth.index, truth.classes, [batch.weights])
    weights = batch.question_weights
    mass = (truth.p if weights is None else truth.p * weights[:, None]).reshape(batch.rows, -1)
    return Sums(range(mass.shape[1]), np.asfortranarray(mass).sum(axis=0)[:, None])


def baseline(mass: Sums[int], questions: int) -> float:
    """The loss of always predicting the class frequencies: their entropy, for each question."""
    if questions == 1:
        return float(measures.entropy(Weights(mass.sums.T))[0])
    table = np.zeros(2 * questions)
    table[list(mass.position)] = mass.sums[:, 0]
    frequencies = Weights(table.reshape(-1, 2))
    return float(np.nansum(measures.entropy(frequencies) * frequencies.totals) / table.sum())


def group_class_mass(scored: Scored) -> Counts:
    """The weight of each class in each group. In a multi-label row, a class is 2·question + answer."""
    batch, truth = scored.batch, scored.batch.truth
    assert batch.groups is not None
    if isinstance(truth, Labels) and batch.questions == 1:
        return Counts([batch.groups, TextColumn(truth.index, Positions(truth.classes))], batch.weights)
    weights = batch.question_weights
    mass = (truth.p if weights is None else truth.p * weights[:, None]).reshape(batch.rows, -1)
    rows, classes = np.nonzero(mass)
    return Counts([batch.groups[rows], TextColumn(classes, Positions(mass.shape[1]))], mass[rows, classes])


def group_entropies(scored: Scored) -> Groups:
    return Groups.of(scored.batch, scored.batch.per_row(measures.entropy(scored.batch.truth)))


def group_baselines(mass: Counts, names: list[str], questions: int) -> Array:
    """`baseline` for each of the groups."""
    (groups, classes), weights = mass.columns, mass.weights
    question = np.array(list(classes.names), int)[classes.codes] // 2 if questions > 1 else 0
    totals = np.bincount(asked := groups.codes * questions + question, weights)[asked]
    losses = np.bincount(groups.codes, np.where(weights > 0, weights * np.log(totals / weights), 0), len(groups.names))
    means = dict(zip(groups.names, losses / mass.margin(0)))
    return np.array([means.get(name, np.nan) for name in names])
