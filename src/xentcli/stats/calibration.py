"""Whether probabilities are honest: what was stated against what happened, before and after a temperature."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.chance import LEVEL, chi_square_tail, student_quantile
from xentcli.core.distribution import Distribution, Labels, Weights, YesNo
from xentcli.core.intervals import FEWEST_UNITS
from xentcli.core.isotonic import Parts, split_losses
from xentcli.core.tally import Mean, Sums, Tally, merged
from xentcli.core.temperature import Scores, best_temperature, quick_temperature
from xentcli.parallel import ordered_map
from xentcli.spool import Spool
from xentcli.stats.one_pass import Scored

Result = TypeVar("Result")

BINS = 10
_GLANCED_ROWS = 5000  # of each batch, for the ordinary report
_MOST_CLASSES_TESTED = 1000


@dataclass(eq=False)
class Residuals(Tally):
    """Columns whose mean would be 0 if the probabilities were honest, and how far chance could move their sums."""

    sums: Array
    honest_variances: Array
    squares: Array | Sums[str]  # by cluster, the sums that are yet to be squared

    @classmethod
    def of(cls, values: Array, variances: Array, batch: Batch, weights: Array) -> "Residuals":
        weighted = values * weights[:, None]
        honest = np.square(weights) @ variances * isinstance(batch.truth, Labels)
        if batch.clusters is None:
            return cls(weights @ values, honest, np.einsum("ij,ij->j", weighted, weighted))
        clusters = TextColumn(np.repeat(batch.clusters.codes, len(values) // batch.rows), batch.clusters.names)
        return cls(weights @ values, honest, Sums.by_name(clusters, list(weighted.T), exactly=False))

    @property
    def variances(self) -> Array:
        """A sample with no surprises hides its own spread, and one with a rare surprise shows more than was stated."""
        seen = np.square(self.squares.sums).sum(axis=0) if isinstance(self.squares, Sums) else self.squares
        return np.maximum(seen, self.honest_variances)

    @property
    def has_enough_units(self) -> bool:
        return not isinstance(self.squares, Sums) or len(self.squares.position) >= FEWEST_UNITS

    def beyond_chance(self) -> Array:
        is_beyond: Array = abs(self.sums) > student_quantile(LEVEL / len(self.sums), math.inf) * np.sqrt(self.variances)
        return is_beyond


@dataclass(eq=False)
class Bins(Tally):
    """Ten equal-width bins of the probability of yes, or of the picked class."""

    sums: Array  # for each: rows, weight, squared weight, and the weighted sums of what was stated and what happened
    by_cluster: Residuals | None  # each bin's residual, and then its weight

    @classmethod
    def of(cls, batch: Batch, prediction: Distribution, *, yes_no: bool) -> "Bins":
        column = np.ones(prediction.rows, np.intp) if yes_no else prediction.mode
        stated, happened = prediction.p_at(column), batch.truth.p_at(column)
        weights = np.ones(prediction.rows) if (given := batch.question_weights) is None else given
        bins = np.minimum(stated * BINS, BINS - 1).astype(np.intp)
        terms = weights > 0, weights, weights * weights, weights * stated, weights * happened
        sums = np.array([np.bincount(bins, each, BINS) for each in terms])
        if batch.clusters is None:
            return cls(sums, None)
        own = Labels(bins, BINS).p
        values = np.hstack((own * (happened - stated)[:, None], own))
        return cls(sums, Residuals.of(values, values * 0, batch, weights))

    @property
    def rows(self) -> Array:
        rows: Array = self.sums[0].astype(np.int64)
        return rows

    @property
    def shares(self) -> Array:
        shares: Array = self.sums[1] / self.sums[1].sum()
        return shares

    @property
    def predicted(self) -> Array:
        predicted: Array = self.sums[3] / self.sums[1]
        return predicted

    @property
    def observed(self) -> Array:
        observed: Array = self.sums[4] / self.sums[1]
        return observed

    @property
    def error(self) -> float:
        """The expected calibration error."""
        return float(abs(self.sums[3] - self.sums[4]).sum() / self.sums[1].sum())

    @property
    def sizes(self) -> Array:
        """How many equal, independent rows each bin is worth."""
        sizes = self.sums[1] ** 2 / self.sums[2]
        if self.by_cluster is None:
            result: Array = sizes
            return result
        by_spread, clusters = self.sums[1] ** 2 / self.by_cluster.variances.reshape(2, -1)
        # A few clusters cannot show how alike their rows are, so each then counts as one row.
        by_spread = np.maximum(by_spread * self.predicted * (1 - self.predicted), clusters)
        sizes = np.fmin(sizes, np.where(clusters < FEWEST_UNITS, clusters, by_spread))
        found: Array = sizes
        return found

    def intervals(self) -> tuple[Array, Array]:
        """Wilson's, for each bin's observed rate."""
        pull, rate = student_quantile(LEVEL, math.inf) ** 2 / self.sizes, self.observed.clip(0, 1)
        middle, margin = rate + pull / 2, np.sqrt(pull * rate * (1 - rate) + pull**2 / 4)
        return np.minimum((middle - margin) / (1 + pull), rate).clip(0), np.maximum(
            (middle + margin) / (1 + pull), rate
        ).clip(0, 1)

    @property
    def _gaps(self) -> Array:
        """What each bin's own rate would save on each of its rows."""
        observed, predicted = (np.nan_to_num(each, nan=0.5) for each in (self.observed, self.predicted))
        return measures.kl_divergence(YesNo(observed.clip(0, 1)), YesNo(predicted.clip(1e-9, 1 - 1e-9)))

    @property
    def are_off(self) -> bool:
        """By more than chance, taken together."""
        return (
            chi_square_tail(2 * float(np.nan_to_num(self.sizes) @ self._gaps), int(np.count_nonzero(self.rows))) < 0.005
        )

    def look_poor(self, loss: float) -> bool:
        return self.are_off and float(self.shares @ self._gaps) > loss / 20


def bins(scored: Scored) -> Bins:
    return Bins.of(scored.batch, scored.batch.predictions[0], yes_no=scored.dataset.conventions.binary)


def glance(scored: Scored) -> Bins:
    """Of some rows from each batch, which is enough to see a fault that matters."""
    batch = scored.batch
    if batch.rows > _GLANCED_ROWS:
        batch = batch.take(np.linspace(0, batch.rows - 1, _GLANCED_ROWS).astype(np.intp))
    return Bins.of(batch, batch.predictions[0], yes_no=scored.dataset.conventions.binary)


@dataclass(eq=False)
class Mended(Tally):
    """The rows at the fitted temperature."""

    loss: Mean
    bins: Bins
    weight: float  # of the rows
    class_gaps: Residuals | None  # predicted minus observed; of yes alone, for one probability
    class_weights: Array | None  # how much of the truth each of those classes has


class Calibration:
    """A sink that sets the rows aside, and then goes through them as often as the fit needs."""

    def __init__(self, *, yes_no: bool) -> None:
        self.yes_no, self.questions = yes_no, 0
        self.spool, self.ends, self.start = Spool[tuple[Batch, Scores]](), np.zeros(3), math.nan

    def prepare(self, scored: Scored) -> tuple[Batch, Scores, Array]:
        batch, truth = scored.batch, scored.batch.truth
        scores = Scores.of(truth, batch.predictions[0], batch.question_weights)
        bare = Labels(truth.index, truth.classes) if isinstance(truth, Labels) else Weights(truth.p)
        return replace(batch, truth=bare, predictions=[], given=[]), scores, scores.slopes_at_the_ends()

    def add(self, prepared: tuple[Batch, Scores, Array]) -> None:
        batch, scores, ends = prepared
        self.spool.add((batch, scores))
        self.ends += ends
        self.questions += len(scores.logits)
        self.start = quick_temperature(scores) if math.isnan(self.start) else self.start

    def map(self, work: Callable[[Batch, Scores], Result]) -> Iterator[Result]:
        return ordered_map(lambda rows: work(*rows), self.spool if self.spool.count > 1 else list(self.spool))

    def temperature(self) -> float:
        return best_temperature(
            lambda inverse: merged(self.map(lambda _, scores: scores.derivatives(inverse))), self.ends, self.start
        )

    def sureness(self) -> Residuals:
        """The slope of the loss as the model is made surer, which is above 0 if it is too sure already."""

        def of(batch: Batch, scores: Scores) -> Residuals:
            slopes, variances = scores.slopes(1.0)
            return Residuals.of(slopes[:, None], variances[:, None], batch, scores.weights)

        return merged(self.map(of))

    def mended(self, temperature: float) -> Mended:
        def of(batch: Batch, scores: Scores) -> Mended:
            q, truth = scores.tempered(temperature), batch.truth
            loss = Mean.of(batch.per_row(measures.cross_entropy(truth, q)), batch.weights)
            weights = np.ones(batch.rows) if batch.weights is None else batch.weights
            found = Mended(loss, Bins.of(batch, q, yes_no=self.yes_no), float(weights.sum()), None, None)
            if q.classes * batch.questions <= _MOST_CLASSES_TESTED:
                stated, happened = (each.p[:, q.classes == 2 :].reshape(batch.rows, -1) for each in (q, truth))
                found.class_gaps = Residuals.of(stated - happened, stated * (1 - stated), batch, weights)
                found.class_weights = weights @ happened
            return found

        return merged(self.map(of))

    def parts(self) -> tuple[Parts, Parts]:
        def of(batch: Batch, scores: Scores) -> Array:
            weights = np.ones(len(scores.logits)) if (given := batch.question_weights) is None else given
            yes = batch.truth.p_at(np.ones(len(weights), np.intp))
            return np.array([scores.logits[:, 1] - scores.logits[:, 0], yes, weights]).compress(weights > 0, axis=1)

        columns, end = np.empty((3, self.questions)), 0
        for part in self.map(of):
            columns[:, end : end + part.shape[1]] = part
            end += part.shape[1]
        return split_losses(*columns[:, :end])
