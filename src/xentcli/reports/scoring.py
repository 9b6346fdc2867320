"""Models scored on a table: the pass that `xent`, `kl` and `compare` share, and the figures that come of it."""

import math
from typing import Any

import numpy as np

from xentcli.core.arrays import lazy
from xentcli.core.tally import Mean
from xentcli.document import Cells, Report
from xentcli.read.dataset import Dataset
from xentcli.reports import notes
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.rows import Listing
from xentcli.reports.table_rows import RowWriter
from xentcli.reports.view import View, percent, perplexity
from xentcli.stats import classification, explanations, pictures, scores
from xentcli.stats.one_pass import RowSink, Scored, Statistic, gather
from xentcli.text.names import counted, listed


class Scoring:
    def __init__(self, kind: TwoSided, dataset: Dataset, view: View, *more: Statistic, comparing: bool = False) -> None:
        self.kind, self.dataset, self.view = kind, dataset, view
        self.summed, self.questions = dataset.conventions.summed, max(len(dataset.questions), 1)
        self.is_detailed = view.wants_detail or (comparing and view.format == "csv")
        self.writer = RowWriter(view, dataset, kind)
        sink: RowSink | None = self.writer if view.every_row and view.is_prose else None
        if view.format == "csv" and not dataset.grouped and not comparing:
            sink = Listing(dataset, view, [*["weight"] * dataset.weighted, kind.name], self._csv_columns)
        self.totals = gather(dataset, kind.measure, [*self._statistics(), *more], sink)
        self.rows = self.totals[scores.row_count]
        self.means = self.totals[scores.means_and_spreads if self.is_detailed else scores.means]
        formula = kind.formula(view, yes_no=dataset.conventions.binary)
        self.report = Report(kind.name, view.unit.name, [formula], self._notes(), roles=dataset.roles)

    def _statistics(self) -> list[Statistic]:
        view, is_alone = self.view, len(self.dataset.models) == 1
        found: list[Statistic] = [scores.row_count, scores.groups, scores.infinite_lines, scores.looks_softmaxed]
        found.append(scores.means_and_spreads if self.is_detailed else scores.means)
        if self.is_detailed:
            found += [scores.squared_errors, classification.outcomes, scores.class_mass, scores.truth_entropy]
            found += [scores.differences, *[scores.other_divergences] * (self.kind is KL)]
        found += [scores.highest_rows] * (view.is_prose and is_alone)
        found += [pictures.spread, pictures.reliability] * (view.plot and is_alone)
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
            found.append("The one truth was set against every row. To give a label for each row, use --label.")
        found += [notes.DOUBLE_SOFTMAX] * bool(self.totals[scores.looks_softmaxed])
        for name, mean, lines in zip(dataset.models, self.means, self.totals[scores.infinite_lines]):
            if lines:
                found.append(self._infinite_note(name, mean, dataset.row_names(np.array(lines.details))))
        return found

    def _infinite_note(self, name: str, mean: Mean, places: list[str]) -> str:
        who = name if len(self.dataset.models) > 1 else "The prediction"
        where = listed(places) + ", …" * (mean.infinite > len(places))
        rest = f" The mean of the other rows is {self.view.amount(mean.finite_mean)}." if mean.weight else ""
        return (
            f"{who} gives probability 0 to what happened in {counted(mean.infinite, 'row')} ({where}), which makes the "
            f"{self.kind.noun} infinite.{rest} To cap such rows as other tools do, add --clip 1e-15."
        )

    def value(self, model: int) -> float:
        return self.means[model].sum if self.summed else self.means[model].value

    def interval(self, ends: tuple[float, float] | None) -> list[float] | None:
        return None if ends is None else [self.view.unit.of(end) for end in ends]

    def accuracy(self, model: int) -> float | None:
        return self.totals[classification.outcomes][model].accuracy

    def brier(self, model: int) -> float:
        return self.totals[scores.squared_errors][model].value

    def fields(self, model: int) -> dict[str, Any]:
        mean = self.means[model]
        fields: dict[str, Any] = {
            "interval": self.interval(mean.interval),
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
