"""How far a mean or a difference can be trusted. The units are rows or, under --cluster, clusters."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.core.batch import TextColumn
from xentcli.core.counts import joined
from xentcli.core.differences import Differences
from xentcli.core.distribution import Labels
from xentcli.core.intervals import FEWEST_MISSES, Samples, power_terms
from xentcli.core.tally import Mean, Sums
from xentcli.stats.one_pass import Scored, Statistic, Totals

_BETWEEN = "\x1f"  # a group's name and a cluster's


def _misses(scored: Scored) -> list[Array | None]:
    """For each model, the rows that it picked wrongly; None where there are no labels to pick."""
    batch, dataset = scored.batch, scored.dataset
    is_smoothed = dataset.conventions.smooth and dataset.plan.labels is not None
    if not dataset.plan.truths or not (isinstance(batch.truth, Labels) or is_smoothed):
        return [None] * len(batch.predictions)
    wrong = (batch.per_row((each.mode != batch.truth.mode).astype(float)) for each in batch.predictions)
    return [each if batch.questions == 1 else np.ceil(each) for each in wrong]


def samples(scored: Scored) -> list[Samples]:
    return [Samples.of(values, scored.batch.weights, misses) for values, misses in zip(scored.values, _misses(scored))]


def group_samples(scored: Scored) -> list[Sums[str]]:
    groups = scored.batch.groups
    assert groups is not None
    terms = (
        power_terms(values, scored.batch.weights, misses) for values, misses in zip(scored.values, _misses(scored))
    )
    return [Sums.by_name(groups, columns, exactly=False) for columns in terms]


def differences(scored: Scored) -> Differences:
    return Differences(np.column_stack(scored.values), scored.batch.weights)


def losses_if_wrong(scored: Scored) -> list[Mean] | None:
    """What each model would lose if a row's label were another, from a few rows of each batch."""
    if not isinstance(scored.batch.truth, Labels):
        return None
    return [Mean.of(-np.log(-np.expm1(-losses[:: len(losses) // 500 + 1])).clip(-30)) for losses in scored.losses]


def clusters(scored: Scored) -> Sums[str]:
    """For each cluster within each group: its weight, then each model's weighted sum, then each one's misses."""
    batch = scored.batch
    assert batch.clusters is not None
    keys = batch.clusters if batch.groups is None else joined([batch.groups, batch.clusters], _BETWEEN)
    weights = np.ones(batch.rows) if batch.weights is None else batch.weights
    totals = (np.where(weights > 0, weights * values, 0) for values in scored.values)
    return Sums.by_name(keys, [weights, *totals, *_misses(scored)], exactly=False)


def statistics(*, clustered: bool, grouped: bool, several: bool) -> list[Statistic]:
    found: list[Statistic] = (
        [clusters] if clustered else [samples, *[group_samples] * grouped, *[differences] * several]
    )
    return found + [losses_if_wrong] * several


@dataclass(eq=False)
class Uncertainty:
    """What those statistics come to, whichever the units are."""

    totals: Totals
    models: int

    def of_model(self, model: int) -> Samples:
        if clusters not in self.totals:
            return self.totals[samples][model]
        sums = self._whole_clusters
        return Samples.of(*self._units(sums, model))

    def of_groups(self, model: int, names: list[str]) -> Samples:
        if clusters not in self.totals:
            own = self.totals[group_samples][model]
        else:
            cells = self.totals[clusters]
            groups = TextColumn.of([key.partition(_BETWEEN)[0] for key in cells.position])
            own = Sums.by_name(groups, power_terms(*self._units(cells.sums, model)), exactly=False)
        return Samples(own.sums[[own.position[name] for name in names]])

    @lazy
    def differences(self) -> Differences:
        if clusters not in self.totals:
            return self.totals[differences]
        sums = self._whole_clusters
        return Differences(sums[:, 1 : 1 + self.models] / sums[:, :1], sums[:, 0])

    def outlasts_more_misses(self, gaps: Array, better: int) -> Array:
        """A sample with few wrong picks flatters the surer model, so a few more must not undo its lead."""
        own = self.of_model(better)
        if losses_if_wrong not in self.totals or own.misses[0] >= FEWEST_MISSES:
            return np.ones(len(gaps), bool)
        if_wrong = np.array([each.value for each in self.totals[losses_if_wrong] or ()])
        outlasts_more_misses: Array = gaps * own.size[0] > FEWEST_MISSES * (if_wrong[better] - if_wrong)
        return outlasts_more_misses

    @property
    def cluster_count(self) -> int:
        return len(self._whole_clusters)

    def _units(self, sums: Array, model: int) -> tuple[Array, Array, Array]:
        return sums[:, 1 + model] / sums[:, 0], sums[:, 0], sums[:, 1 + self.models + model] > 0

    @lazy
    def _whole_clusters(self) -> Array:
        cells = self.totals[clusters]
        if not cells.position or _BETWEEN not in next(iter(cells.position)):
            return cells.sums
        codes = TextColumn.of([key.partition(_BETWEEN)[2] for key in cells.position]).codes
        return np.column_stack([np.bincount(codes, column) for column in cells.sums.T])
