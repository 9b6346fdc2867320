"""Models scored on a table: the pass that `xent`, `kl` and `compare` share, and the figures that come of it."""

import math
from functools import cache
from typing import Any

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.core.intervals import FEWEST_MISSES, FEWEST_UNITS
from xentcli.core.tally import Mean
from xentcli.document import Cells, Report
from xentcli.errors import Hint
from xentcli.read.dataset import Dataset
from xentcli.reports import expect, notes
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.groups import GroupFigures
from xentcli.reports.rows import Listing
from xentcli.reports.table_rows import RowWriter
from xentcli.reports.view import View, percent, perplexity
from xentcli.stats import calibration, classification, explanations, pictures, scores, uncertainty
from xentcli.stats.divergences import divergences
from xentcli.stats.one_pass import RowSink, Scored, Statistic, gather
from xentcli.text.names import counted, listed


class Scoring:
    def __init__(self, kind: TwoSided, dataset: Dataset, view: View, *more: Statistic, comparing: bool = False) -> None:
        self.kind, self.dataset, self.view = kind, dataset, view
        self.summed, self.questions = dataset.conventions.summed, max(len(dataset.questions), 1)
        self.is_detailed = view.wants_detail or (view.format == "csv" and (comparing or dataset.grouped))
        self.is_between_models = kind is KL and dataset.conventions.true_logits
        self.writer = RowWriter(view, dataset, kind)
        sink: RowSink | None = self.writer if view.every_row and view.is_prose else None
        if view.format == "csv" and not dataset.grouped and not comparing:
            sink = Listing(dataset, view, [*["weight"] * dataset.weighted, kind.name], self._csv_columns)
        self.totals = gather(dataset, kind.measure, [*self._statistics(), *more], sink)
        self.rows = self.totals[scores.row_count]
        self.means = self.totals[scores.means]
        self.uncertainty = uncertainty.Uncertainty(self.totals, len(dataset.models))
        self.interval, self.groups = cache(self._interval), cache(self._groups)
        formula = kind.formula(view, yes_no=dataset.conventions.binary)
        self.report = Report(kind.name, view.unit.name, [formula], self._notes(), roles=dataset.roles)

    def _statistics(self) -> list[Statistic]:
        view, dataset, is_alone = self.view, self.dataset, len(self.dataset.models) == 1
        found: list[Statistic] = [scores.row_count, scores.groups, scores.infinite_lines, scores.looks_softmaxed]
        found.append(scores.means)
        if self.is_detailed or view.fail_if_worse or view.expected:
            found += uncertainty.statistics(clustered=dataset.clustered, grouped=dataset.grouped, several=not is_alone)
        found += [divergences] * (self.is_detailed and self.kind is KL and dataset.plan.labels is None)
        if self.is_detailed and not self.is_between_models:
            found += [scores.squared_errors, classification.outcomes, scores.class_mass, scores.truth_entropy]
            found += [scores.group_class_mass] * dataset.grouped
            found += [scores.other_divergences, *[scores.group_entropies] * dataset.grouped] * (self.kind is KL)
        found += [scores.highest_rows, *[calibration.glance] * (self.kind is not KL)] * (view.is_prose and is_alone)
        found += [pictures.spread, *[calibration.bins] * (not self.is_between_models)] * (view.plot and is_alone)
        return found + [explanations.TRIALS[self.kind.command]] * bool(view.expected)

    def _csv_columns(self, scored: Scored) -> list[Cells]:
        weights = scored.batch.weights
        return [
            *([weights] if self.dataset.weighted and weights is not None else []),
            self.view.unit.of(scored.values[0]),
        ]

    def _notes(self) -> list[str]:
        dataset, found = self.dataset, notes.reading_notes(self.dataset)
        if dataset.weighted and not self.view.is_prose and not self.summed:
            found.append(f"The mean divides by the sum of the weights, {self.means[0].divisor:.12g}.")
        if dataset.one_truth and self.rows > 1:
            found.extend(
                ["The one truth was set against every row.", Hint("To give a label for each row, use --label.")]
            )
        found += [notes.DOUBLE_SOFTMAX] * bool(self.totals[scores.looks_softmaxed])
        for name, mean, lines in zip(dataset.models, self.means, self.totals[scores.infinite_lines]):
            if lines:
                found.append(self._infinite_note(name, mean, dataset.row_names(np.array(lines.details))))
        return found + [notes.CLIP] * any(mean.infinite for mean in self.means)

    def _infinite_note(self, name: str, mean: Mean, places: list[str]) -> str:
        who = name if len(self.dataset.models) > 1 else "The prediction"
        where = listed(places) + ", …" * (mean.infinite > len(places))
        rest = f" The mean of the other rows is {self.view.amount(mean.finite_mean)}." if mean.weight else ""
        return (
            f"{who} gives probability 0 to what happened in {counted(mean.infinite, 'row')} ({where}), which makes the "
            f"{self.kind.noun} infinite.{rest}"
        )

    def value(self, model: int) -> float:
        return self.means[model].sum if self.summed else self.means[model].value

    def _interval(self, model: int) -> Array:
        ends: Array = self.uncertainty.of_model(model).intervals()[0]
        return ends

    def why_no_interval(self, model: int) -> str:
        samples, units = self.uncertainty.of_model(model), "clusters" if self.dataset.clustered else "rows"
        if self.means[model].infinite or not (np.isfinite(samples.sums).all() and np.isfinite(samples.size[0])):
            return "the mean is infinite" if self.means[model].infinite else "the numbers are too extreme"
        if not samples.size[0] >= FEWEST_UNITS - 1e-9:
            is_uneven = self.dataset.weighted or self.dataset.clustered
            return (
                f"it takes {FEWEST_UNITS} {units}"
                + f", and these are worth {samples.size[0]:.3g} equal ones" * is_uneven
            )
        return f"wrong picks make most of a loss, and fewer than {FEWEST_MISSES} {units} have one"

    def _groups(self, model: int) -> GroupFigures:
        return GroupFigures.of(
            self.totals, model, summed=self.summed, baselines=None if self.is_between_models else self._group_baselines
        )

    @lazy
    def _group_baselines(self) -> Array:
        names = list(self.totals[scores.groups][0].position)
        losses = scores.group_baselines(self.totals[scores.group_class_mass], names, self.questions)
        own = self.totals[scores.group_entropies].values(summed=False)[2] if self.kind is KL else 0
        return np.maximum(losses - own, 0)

    def divergence_fields(self) -> dict[str, float]:
        if divergences not in self.totals:
            return {}
        spread, unit = self.totals[divergences], self.view.unit
        figures = {
            "median": spread.quantile(0.5, self.rows),
            "p99": spread.quantile(0.99, self.rows),
            "maximum": spread.maximum,
        }
        return {name: unit.of(value) for name, value in figures.items()} | {"same_top": spread.same_top.value}

    def candidates(self) -> list[explanations.Candidate]:
        """What other conventions would give, under --expect."""
        if not self.view.expected:
            return []
        tried, classes = self.totals[explanations.TRIALS[self.kind.command]], len(self.dataset.classes)
        found = expect.candidates_of(tried, self.means[0], self.rows, classes, self.questions, self.dataset.conventions)
        if self.dataset.clustered:
            sequences = self.uncertainty.cluster_count
            found.append(
                explanations.Candidate(
                    "the sum divided by the number of sequences, as PyTorch's batchmean does",
                    "",
                    self.means[0].sum / sequences,
                )
            )
        return found

    def accuracy(self, model: int) -> float | None:
        return self.totals[classification.outcomes][model].accuracy

    def brier(self, model: int) -> float:
        return self.totals[scores.squared_errors][model].value

    def fields(self, model: int) -> dict[str, Any]:
        mean = self.means[model]
        fields: dict[str, Any] = {
            "interval": self.view.ends(self.interval(model)),
            "perplexity": perplexity(mean.value + (self.truth_entropy if self.kind is KL else 0)),
            "accuracy": self.accuracy(model),
            "brier": self.brier(model),
        }
        if mean.infinite:
            finite = self.view.unit.of(mean.finite_mean) if mean.weight else None
            fields |= {"infinite_rows": mean.infinite, "finite_mean": finite}
        return fields

    @property
    def truth_entropy(self) -> float:
        """Blocks of certain labels add nothing to it, and are not tallied."""
        own = self.totals[scores.truth_entropy]
        return own.sum / self.means[0].divisor if own else 0.0

    @lazy
    def baseline(self) -> float:
        """What always predicting the class frequencies would score."""
        loss = scores.baseline(self.totals[scores.class_mass], self.questions)
        return max(loss - self.truth_entropy, 0.0) if self.kind is KL else loss

    def against_baseline(self, model: int, who: str) -> str:
        """A clause to follow the baseline, if there is anything to say."""
        if self.baseline < 1e-14 or math.isinf(mean := self.means[model].value):
            return ""
        removed = 1 - mean / self.baseline
        return f"; {who} removes {percent(removed)}" if removed >= 0 else f"; {who} is {percent(-removed)} worse"
