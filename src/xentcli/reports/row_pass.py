"""One pass over a table that gives a value for each row: streamed straight out, or summed up first."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.tally import Leaders, Mean, Tally, merge
from xentcli.document import Cells, Column, Grid, Records, Report, Streamed
from xentcli.inputs.labels import merge_spellings
from xentcli.inputs.reading import Reading
from xentcli.reports import notes
from xentcli.reports.picture import spread_tally
from xentcli.reports.terms import scaled
from xentcli.reports.view import MOST_ROWS, View, counted
from xentcli.spool import Spool
from xentcli.stats import explanations as slips
from xentcli.stats.scores import Groups, KeptRow, leading_rows, whole_table


@dataclass(eq=False)
class RowSummary(Tally):
    rows: int
    mean: Mean
    softmaxed_blocks: int
    by_size: Mean | None = None  # weighted by each row's total count
    groups: Groups | None = None
    highest: Leaders[KeptRow] | None = None
    lowest: Leaders[KeptRow] | None = None
    spread: Array | None = None
    slips: dict[int, Mean] = field(default_factory=dict)

    @property
    def every_row(self) -> list[KeptRow] | None:
        return whole_table(self.highest, self.rows) if self.highest else None

    def extremes(self, count: int) -> tuple[list[KeptRow], list[KeptRow]]:
        assert self.highest is not None and self.lowest is not None
        return self.highest.details[:count], self.lowest.details[:count]


@dataclass(eq=False)
class RowPass:
    reading: Reading
    view: View
    report: Report
    value: Callable[[Batch], Array]  # in nats, one for each row: what is summed up and ranked
    output: Callable[[Batch], Array] | None = None  # what is printed for each row, if that is a vector
    sized: bool = False
    always_list: bool = False
    twice: str = notes.DOUBLE_SOFTMAX  # what to say of logits that are already probabilities
    listing: Spool[Sequence[Cells]] = field(default_factory=Spool)

    def run(self) -> RowSummary | None:
        """Fill in the report's values and records. None if they stream, so that no summary is to be had."""
        view, report, grouped = self.view, self.report, self.reading.grouped
        header = [self.reading.line_word, *(["name"] if self.reading.has_names else [])]
        header += list(self.reading.classes) if self.output else [report.measure]
        if not (view.wants_detail or view.expected or (grouped and view.format == "csv")):
            chunks = self._streamed()
            report.values, report.records = (_values(chunk) for chunk in chunks), Records(header, chunks)
            return None
        summary: RowSummary | None = None
        for part, columns in self.reading.map(self._summed_up):
            summary = merge(summary, part)
            if columns:
                self.listing.add(columns)
        assert summary is not None
        self._add_notes(summary.softmaxed_blocks > 0)
        report.values, report.records = map(_values, self.listing), Records(header, self.listing)
        if view.format == "json" and summary.rows == 1 and not self.output and not self.always_list:
            report.fields["value"] = view.unit.of(summary.mean.value)
        else:
            report.fields["results"] = Records(["name", "value"], map(self._results, self.listing))
        report.fields["rows"] = summary.rows
        if summary.groups:
            add_groups(report, view, summary.groups, summed=False)
        return summary

    def _streamed(self) -> Iterator[Sequence[Cells]]:
        softmaxed = False
        for columns, doubt in self.reading.map(lambda batch: (self._columns(batch, None), self._softmaxed(batch))):
            softmaxed |= doubt
            yield columns
        self._add_notes(softmaxed)

    def _softmaxed(self, batch: Batch) -> bool:
        return notes.looks_softmaxed(batch.given[0], self.reading.conventions)

    def _add_notes(self, softmaxed: bool) -> None:
        self.report.roles = self.reading.roles
        self.report.notes += notes.reading_notes(self.reading)
        self.report.notes += [self.twice] if softmaxed else []

    def _columns(self, batch: Batch, values: Array | None) -> list[Cells]:
        printed = (
            self.output(batch) if self.output else self.view.unit.of(self.value(batch) if values is None else values)
        )
        return [batch.lines, *([batch.names] if batch.names is not None else []), printed]

    def _summed_up(self, batch: Batch) -> tuple[RowSummary, list[Cells] | None]:
        view, values = self.view, self.value(batch)
        summary = RowSummary(
            batch.rows, Mean.of(values, batch.weights), self._softmaxed(batch), groups=Groups.of(batch, values)
        )
        if self.sized and (sizes := batch.predictions[0].totals) is not None:
            summary.by_size = Mean.of(values, sizes if batch.weights is None else sizes * batch.weights)
        if view.is_prose or view.plot:
            summary.highest, summary.lowest = (
                leading_rows(batch, values, values),
                leading_rows(batch, values, -values),
            )
        if view.plot:
            summary.spread = spread_tally(values, batch.weights)
        if view.expected:
            summary.slips = slips.try_slips(slips.Trial("entropy", batch, self.reading.conventions))
        listed = view.every_row or not view.is_prose
        return summary, self._columns(batch, values) if listed else None

    def _names(self, chunk: Sequence[Cells]) -> list[str]:
        if isinstance(chunk[1], TextColumn):
            return chunk[1].tolist()
        return [f"{self.reading.line_word} {line}" for line in np.asarray(chunk[0]).tolist()]

    def _results(self, chunk: Sequence[Cells]) -> Sequence[Cells]:
        names = self._names(chunk)
        if self.output:
            classes = list(self.reading.classes)
            names = [f"{name}: {each}" for name in names for each in classes]
        return [names, _values(chunk)]

    def listing_grid(self, heading: str, rows: int) -> Grid:
        """Every row, for --all."""
        names = list(self.reading.classes) if self.output else [heading]

        def listed() -> Iterator[list[list[str]]]:
            for chunk in self.listing:
                numbers = np.asarray(chunk[-1]).reshape(-1, len(names)).T
                yield [self._names(chunk), *map(self.view.numbers, numbers)]

        first = Column("", is_text=True, min_width=len(f"line {rows}0"))
        return Grid(
            [first, *(Column(name, min_width=self.view.digits + 6) for name in names)],
            Streamed(listed()),
            title="Every row",
        )


def _values(chunk: Sequence[Cells]) -> Array:
    return np.asarray(chunk[-1]).ravel()


def division(view: View, mean: Mean, reading: Reading) -> str:
    """A mean as its sum over its divisor, saying what the divisor counts."""
    nouns = ("entry", "entries") if reading.questions else ("row",)
    return f"{view.info(mean.sum)} / {divisor_text(view, mean, reading, *nouns)}"


def divisor_text(view: View, mean: Mean, reading: Reading, *nouns: str) -> str:
    return f"{view.given(mean.divisor)} (the sum of the weights)" if reading.weighted else counted(mean.divisor, *nouns)


def row_name(kept: KeptRow, line_word: str) -> str:
    names = kept.batch.names
    return (names and names.names[names.codes[kept.row]]) or f"{line_word} {kept.line}"


def group_values(groups: Groups, summed: bool) -> tuple[list[str], Array, Array]:
    """The groups' names, their rows and their values in nats; NaN for a group with no weight."""
    codes, names = merge_spellings(list(groups.position))
    rows, weight, total, infinite = (np.bincount(codes, column) for column in groups.sums.T)
    return names, rows.astype(np.int64), np.where(infinite > 0, np.inf, total if summed else total / weight)


def add_groups(report: Report, view: View, groups: Groups, *, summed: bool) -> None:
    names, rows, values = group_values(groups, summed)
    columns: list[Cells] = [names, rows, view.unit.of(values)]
    report.fields["groups"] = Records(["name", "rows", "value"], [columns])
    report.records = Records(["group", "rows", report.measure], [columns])


def groups_grid(view: View, groups: Sequence[Groups], headings: Sequence[str], *, summed: bool) -> Grid:
    """A line for each group, with a column for each model. Past twenty, the highest, and one line for the rest."""
    names, rows, first = group_values(groups[0], summed)
    values = [first, *(group_values(each, summed)[2] for each in groups[1:])]
    shown, footer = np.arange(len(names)), []
    if len(names) > MOST_ROWS and not view.every_row:
        shown = np.argsort(-np.nan_to_num(first, nan=-1, posinf=np.inf), kind="stable")[:15]
        rest = counted(len(names) - len(shown), "other")
        footer = [[f"{rest} (--all)", f"{rows.sum() - rows[shown].sum():,}", *("" for _ in values)]]
    cells = [[names[i] or "(empty)", f"{rows[i]:,}", *(view.info(each[i]) for each in values)] for i in shown.tolist()]
    columns = [Column("group", is_text=True), Column("rows"), *map(Column, headings)]
    bars = scaled(np.nan_to_num(first[shown], posinf=np.inf)) if len(groups) == 1 else ()
    return Grid(columns, cells, list(footer), "By group" if not footer else "The highest groups", bars)
