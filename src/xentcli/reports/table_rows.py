"""Single rows of a table of predictions, each with its working."""

from collections.abc import Iterable, Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.distribution import Distribution, Labels
from xentcli.core.exact import to_floats
from xentcli.core.measures import entropy
from xentcli.document import Column, Grid, Row
from xentcli.inputs.reading import Reading
from xentcli.reports import terms
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.view import View
from xentcli.stats.scores import KeptRow

_FEW = 100  # rows that are written with every care; more are written in bulk


class RowWriter:
    def __init__(self, view: View, reading: Reading, kind: TwoSided) -> None:
        self.view, self.reading, self.kind = view, reading, kind
        self.several = len(reading.models) > 1
        # A multi-label row shows the sum of its questions, so that the rows add up to the total.
        self.scale = 1 if reading.weighted else max(len(reading.questions), 1)
        self.shows_logit = reading.conventions.scale == "logits" and not reading.questions and not self.several

    def grid(self, rows: Iterable[Row], title: str, count: int = 0) -> Grid:
        reading = self.reading
        columns = [Column(reading.line_word, min_width=len(str(count)) + bool(count))]
        columns += [Column("name", is_text=True)] * reading.has_names
        columns += [] if reading.questions else [Column("true", is_text=True)]
        if self.several:
            return Grid(
                columns + [Column(name, min_width=10 * bool(count)) for name in reading.models], rows, title=title
            )
        columns += [] if reading.questions else [Column("picked", is_text=True)]
        columns += [Column("logit")] * self.shows_logit + [Column("working", min_width=14 * bool(count))]
        columns += [Column("weight")] * reading.weighted
        return Grid([*columns, Column(self.kind.noun, min_width=10 * bool(count))], rows, title=title)

    def row(self, kept: KeptRow) -> Row:
        return [column[0] for column in self.columns(kept.alone(), [np.array([kept.value])])]

    def columns(self, batch: Batch, values: Sequence[Array]) -> list[list[str]]:
        view, reading, truth, prediction = self.view, self.reading, batch.truth, batch.predictions[0]
        columns = [list(map(str, batch.lines.tolist()))]
        columns += [] if batch.names is None else [batch.names.tolist()]
        if not reading.questions:
            columns.append(self._true_classes(truth))
        if not self.several:
            columns += [] if reading.questions else [TextColumn(prediction.mode, reading.classes).tolist()]
            if self.shows_logit:
                given = to_floats(batch.given[0])
                columns.append(
                    view.numbers(given[:, 0] if given.shape[1] == 1 else given[np.arange(batch.rows), truth.mode])
                )
            columns.append(self._workings(batch))
            if reading.weighted and batch.weights is not None:
                columns.append(list(map(view.given, batch.weights.tolist())))
        return [*columns, *(view.numbers(view.unit.of(each * self.scale)) for each in values)]

    def _true_classes(self, truth: Distribution) -> list[str]:
        names = TextColumn(truth.mode, self.reading.classes).tolist()
        if isinstance(truth, Labels):
            return names
        tied = (truth.p == truth.p.max(axis=1)[:, None]).sum(axis=1) > 1
        return ["(tie)" if tie else name for name, tie in zip(names, tied.tolist())]

    def _workings(self, batch: Batch) -> list[str]:
        view, truth, prediction, questions = self.view, batch.truth, batch.predictions[0], batch.questions
        if questions > 1:
            losses = self.kind.measure(truth, prediction).reshape(batch.rows, questions)
            how = "mean" if self.reading.weighted else "sum"
            if questions > 3 or self.reading.weighted:
                return [
                    f"{how} of {questions}; worst {self.reading.questions[int(row.argmax())]}: {view.info(row.max())}"
                    for row in losses
                ]
            return [" + ".join(map(view.info, row)) for row in losses.tolist()]
        if isinstance(truth, Labels):
            logs = prediction.log_at(truth.index)
            if batch.rows > _FEW:
                return view.numbers(np.exp(logs), f"−{view.log} ")
            return [
                f"−{view.log} {view.probability(q, log, for_log=True)}"
                for q, log in zip(np.exp(logs).tolist(), logs.tolist())
            ]
        if self.kind is KL:
            own = entropy(truth)
            cross = self.kind.measure(truth, prediction) + own
            return [f"H(P,Q) − H(P) = {view.info(a)} − {view.info(b)}" for a, b in zip(cross.tolist(), own.tolist())]
        return [terms.written_out(view, truth, prediction, row, most=2) for row in range(batch.rows)]
