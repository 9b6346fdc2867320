"""One pass over a table of truths and predictions, tallying whatever the output will need."""

import marshal
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from xentcli.core import measures
from xentcli.core.arrays import Array, lazy
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.distribution import Labels
from xentcli.core.tally import Mean, Tally, merge
from xentcli.document import Cells, Report, Streamed
from xentcli.inputs.reading import Reading
from xentcli.reports import notes, picture, slopes
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.table_rows import RowWriter
from xentcli.reports.view import View, counted, percent, perplexity
from xentcli.spool import Spool
from xentcli.stats import explanations as slips
from xentcli.stats.scores import ModelScore, Scores, score
from xentcli.text.names import listed


@dataclass(eq=False)
class Totals(Tally):
    scores: Scores
    softmaxed_blocks: int
    slips: dict[int, Mean] = field(default_factory=dict)


class TablePass:
    def __init__(self, kind: TwoSided, reading: Reading, view: View, *, comparing: bool = False) -> None:
        self.kind, self.reading, self.view, self.comparing = kind, reading, view, comparing
        self.report = Report(
            kind.name, view.unit.name, [kind.formula(view, yes_no=reading.conventions.binary)], roles=reading.roles
        )
        self.per_row_csv = view.format == "csv" and not reading.grouped and not comparing
        self.listing: Spool[bytes] = Spool()
        self.questions = max(len(reading.questions), 1)
        self.sorted_order = reading.sorted_order() if view.expected and not reading.questions else None
        self.totals: Totals

    @property
    def csv_header(self) -> list[str]:
        reading = self.reading
        return [reading.line_word, *["name"] * reading.has_names, *["weight"] * reading.weighted, self.kind.name]

    def chunks(self) -> Iterator[Sequence[Cells]]:
        """Read the table, giving each row's value if the output is CSV. The totals are ready at the end."""
        totals = None
        for part, columns, rows in self.reading.map(self._tally):
            totals = merge(totals, part)
            if rows:
                self.listing.add(rows)
            if columns:
                yield columns
        assert totals is not None
        self.totals = totals
        self._add_notes()

    def _tally(self, batch: Batch) -> tuple[Totals, list[Cells], bytes]:
        view, reading, conventions = self.view, self.reading, self.reading.conventions
        detail = view.wants_detail or (self.comparing and view.format == "csv")
        scores, values = score(
            batch,
            self.kind.measure,
            detail=detail,
            yes_no=conventions.binary,
            worst=view.is_prose and len(reading.models) == 1,
        )
        totals = Totals(scores, any(notes.looks_softmaxed(given, conventions) for given in batch.given))
        first = scores.models[0].extras
        if view.expected:
            totals.slips = slips.try_slips(slips.Trial(self.kind.command, batch, conventions, self.sorted_order))
        if view.plot and len(values) == 1:
            first |= {
                "spread": picture.spread_tally(values[0], batch.weights),
                "reliability": picture.reliability_tally(batch),
            }
        if detail and self.kind is KL and not isinstance(batch.truth, Labels):
            for name, measure in (("reverse", measures.kl_divergence), ("jensen_shannon", measures.jensen_shannon)):
                first[name] = Mean.of(batch.per_row(measure(batch.predictions[0], batch.truth)), batch.weights)
        for model, own in enumerate(scores.models if view.gradient else ()):
            own.extras |= slopes.tally(batch, model, conventions.binary, self.slope_for_each_row)
        rows = b""
        if view.every_row and view.is_prose:  # packed at once, since so many small strings take much room
            rows = marshal.dumps(RowWriter(view, reading, self.kind).columns(batch, values), 2)
        return totals, self._csv_columns(batch, values[0]) if self.per_row_csv else [], rows

    @property
    def every_row(self) -> Streamed:
        return Streamed(map(marshal.loads, self.listing))

    @property
    def slope_for_each_row(self) -> bool:
        """A typed list of yes/no predictions has a logit, and so a slope, for each entry."""
        return self.reading.conventions.binary and not self.reading.roles

    def _csv_columns(self, batch: Batch, values: Array) -> list[Cells]:
        names: list[TextColumn] = [] if batch.names is None else [batch.names]
        weights = [batch.weights] if self.reading.weighted and batch.weights is not None else []
        return [batch.lines, *names, *weights, self.view.unit.of(values)]

    def _add_notes(self) -> None:
        reading, found = self.reading, self.report.notes
        found += notes.reading_notes(reading)
        if reading.weighted and not self.view.is_prose and not reading.conventions.summed:
            found.append(
                f"The mean divides by the sum of the weights, {self.totals.scores.models[0].mean.divisor:.12g}."
            )
        if reading.one_truth and self.totals.scores.rows > 1:
            found.append("The one truth was set against every row. To give a label for each row, use --label.")
        found += [notes.DOUBLE_SOFTMAX] if self.totals.softmaxed_blocks else []
        for name, model in zip(reading.models, self.totals.scores.models):
            if model.infinite_lines:
                found.append(self._infinite_note(name, model, model.infinite_lines.details))

    def _infinite_note(self, name: str, model: ModelScore, lines: list[int]) -> str:
        mean, word = model.mean, self.reading.line_word
        where = (
            f"{word}{'s' * (mean.infinite > 1)} "
            f"{listed([str(line) for line in lines])}{', …' * (mean.infinite > len(lines))}"
        )
        who = name if len(self.reading.models) > 1 else "The prediction"
        rest = f" The mean of the other rows is {self.view.amount(mean.finite_mean)}." if mean.weight else ""
        return (
            f"{who} gives probability 0 to what happened in {counted(mean.infinite, 'row')} ({where}), which makes the "
            f"{self.kind.noun} infinite.{rest} To cap such rows as other tools do, add --clip 1e-15."
        )

    def value(self, model: ModelScore) -> float:
        return model.mean.sum if self.reading.conventions.summed else model.mean.value

    def interval(self, ends: tuple[float, float] | None) -> list[float] | None:
        return None if ends is None else [self.view.unit.of(end) for end in ends]

    def model_fields(self, model: ModelScore) -> dict[str, Any]:
        assert model.classification is not None and model.squared_error is not None
        loss = model.mean.value + (self.truth_entropy if self.kind is KL else 0)
        fields: dict[str, Any] = {
            "interval": self.interval(model.mean.interval),
            "perplexity": perplexity(loss),
            "accuracy": model.classification.accuracy,
            "brier": model.squared_error.value,
        }
        if model.mean.infinite:
            finite = self.view.unit.of(model.mean.finite_mean) if model.mean.weight else None
            fields |= {"infinite_rows": model.mean.infinite, "finite_mean": finite}
        return fields

    @property
    def truth_entropy(self) -> float:
        """Blocks of certain labels add nothing to it, and are not tallied."""
        own, divisor = self.totals.scores.truth_entropy, self.totals.scores.models[0].mean.divisor
        return own.sum / divisor if own else 0.0

    @lazy
    def baseline(self) -> float:
        """What always predicting the class frequencies would score."""
        loss = self.totals.scores.baseline(self.questions)
        return max(loss - self.truth_entropy, 0.0) if self.kind is KL else loss

    def against_baseline(self, mean: float) -> str:
        if self.baseline < 1e-14 or math.isinf(mean):
            return ""
        removed = 1 - mean / self.baseline
        return f"removes {percent(removed)} of that" if removed >= 0 else f"is {percent(-removed)} worse than that"
