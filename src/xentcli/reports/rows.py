"""A table with a value for each row: the rows streamed straight out, or set aside until their summary is known."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.tally import Leaders, Mean
from xentcli.document import Cells, Column, Grid, Panel, Part, Records, Report, Streamed
from xentcli.read.dataset import Dataset
from xentcli.reports import notes
from xentcli.reports.groups import GroupFigures, add_groups, by_group
from xentcli.reports.picture import spread_panel
from xentcli.reports.view import View
from xentcli.spool import Spool
from xentcli.stats import pictures, scores, uncertainty
from xentcli.stats.one_pass import Measure, Scored, Statistic, gather
from xentcli.stats.scores import KeptRow
from xentcli.text.names import counted

Columns = Callable[[Scored], list[Cells]]


class Listing:
    """Each row's place, its name, and then some columns."""

    def __init__(self, dataset: Dataset, view: View, headings: Sequence[str], columns: Columns) -> None:
        self.dataset, self.columns, self.spool = dataset, columns, Spool[Any]()
        places = dataset.table.places(np.zeros(0, np.int64))
        self.writer = view.stream and view.stream([*places, *["name"] * dataset.has_names, *headings])

    def prepare(self, scored: Scored) -> Any:
        batch = scored.batch
        if not self.writer:
            return batch.lines, batch.names, self.columns(scored)
        names = [] if batch.names is None else [batch.names]
        return self.writer.text([*self.dataset.table.places(batch.lines).values(), *names, *self.columns(scored)])

    def add(self, prepared: Any) -> None:
        (self.writer.write if self.writer else self.spool.add)(prepared)

    def __iter__(self) -> Iterator[tuple[list[str], Array]]:
        """The rows that were set aside: their names, and their last column."""
        for lines, names, columns in self.spool:
            yield self.dataset.row_names(lines) if names is None else names.tolist(), columns[-1]


class RowValues:
    """The pass behind `entropy`, `selfinfo` and `softmax`. `vector` is what each row prints, if not its value.

    `summarised` then names that value, if it is another measure.
    """

    def __init__(
        self,
        dataset: Dataset,
        view: View,
        report: Report,
        measure: Measure,
        *more: Statistic,
        vector: Callable[[Scored], Array] | None = None,
        summarised: str = "",
        twice: str = notes.DOUBLE_SOFTMAX,
    ) -> None:
        self.dataset, self.view, self.has_vectors = dataset, view, vector is not None
        printed = vector or (lambda scored: view.unit.of(scored.values[0]))
        self.headings = list(dataset.classes) if vector else [report.measure]
        self.listing = Listing(dataset, view, self.headings, lambda scored: [printed(scored)])
        statistics: list[Statistic] = [scores.row_count, scores.means, scores.looks_softmaxed, scores.groups, *more]
        statistics += [scores.highest_rows, scores.lowest_rows] * (view.is_prose or view.plot)
        statistics += [pictures.spread] * view.plot
        has_groups = dataset.grouped and view.format != "quiet"
        statistics += uncertainty.statistics(clustered=dataset.clustered, grouped=True, several=False) * has_groups

        def peak(scored: Scored) -> Leaders[float]:
            return Leaders(1, [(highest := float(printed(scored).max()), highest)])

        statistics += [peak] * (view.fail_above is not None)
        is_listed = (view.every_row or not view.is_prose) and not (dataset.grouped and view.format == "csv")
        self.totals = totals = gather(dataset, measure, statistics, self.listing if is_listed else None)
        self.rows, (self.mean,) = totals[scores.row_count], totals[scores.means]
        report.roles = dataset.roles
        report.notes += notes.reading_notes(dataset) + [twice] * bool(totals[scores.looks_softmaxed])
        if self.rows == 1 and not vector:
            report.fields["value"] = view.unit.of(self.mean.value)
        else:
            report.fields["results"] = Records(["name", "value"], map(self._results, self.listing))
        report.fields["rows"] = self.rows
        report.peak = totals[peak].details[0] if peak in totals else None
        self.groups = GroupFigures.of(totals) if has_groups else None
        if self.groups:
            add_groups(report, view, self.groups, f"mean_{summarised}" if summarised else "")

    @property
    def is_described(self) -> bool:
        return scores.highest_rows in self.totals

    @property
    def every_row(self) -> list[KeptRow] | None:
        return scores.whole_table(self.totals[scores.highest_rows], self.rows) if self.is_described else None

    def extremes(self, count: int) -> tuple[list[KeptRow], list[KeptRow]]:
        return self.totals[scores.highest_rows].details[:count], self.totals[scores.lowest_rows].details[:count]

    def _results(self, chunk: tuple[list[str], Array]) -> Sequence[Cells]:
        names, values = chunk
        return [
            [f"{name}: {each}" for name in names for each in self.headings] if self.has_vectors else names,
            values.ravel(),
        ]

    def listed(self, heading: str) -> list[Part]:
        """Every row, under --all."""
        headings = self.headings if self.has_vectors else [heading]
        chunks = ([names, *map(self.view.numbers, values.reshape(len(names), -1).T)] for names, values in self.listing)
        columns = [Column("", is_text=True, min_width=len(f"line {self.rows}0"))]
        columns += [Column(name, min_width=self.view.digits + 6) for name in headings]
        return [Grid(columns, Streamed(chunks), title="Every row")] if self.view.every_row else []

    def by_group(self, heading: str) -> list[Part]:
        return by_group(self.view, [self.groups], [heading]) if self.groups and self.view.is_prose else []

    def picture(self, what: str) -> list[Panel]:
        return [spread_panel(self.view, self.totals[pictures.spread], what, self.mean.value)] if self.view.plot else []


def division(view: View, mean: Mean, dataset: Dataset) -> str:
    """A mean as its sum over its divisor, saying what the divisor counts."""
    nouns = ("entry", "entries") if dataset.questions else ("row",)
    return f"{view.info(mean.sum)} / {divisor_text(view, mean, dataset, *nouns)}"


def divisor_text(view: View, mean: Mean, dataset: Dataset, *nouns: str) -> str:
    return f"{view.given(mean.divisor)} (the sum of the weights)" if dataset.weighted else counted(mean.divisor, *nouns)


def row_name(kept: KeptRow, dataset: Dataset) -> str:
    names: TextColumn | None = kept.batch.names
    return (names and names.names[names.codes[kept.row]]) or dataset.row_names(kept.batch.lines)[kept.row]
