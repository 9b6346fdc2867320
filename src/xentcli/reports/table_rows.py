"""Single rows of a table of predictions, each with its working."""

import marshal
from collections.abc import Iterable, Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Batch, TextColumn
from xentcli.core.distribution import Distribution, Labels
from xentcli.core.exact import to_floats
from xentcli.core.measures import entropy
from xentcli.document import Column, Grid, Row, Streamed
from xentcli.read.dataset import Dataset
from xentcli.reports import terms
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.view import View
from xentcli.spool import Spool
from xentcli.stats.one_pass import Scored
from xentcli.stats.scores import KeptRow

_FEW = 100  # rows that are written with every care; more are written in bulk


class RowWriter:
    def __init__(self, view: View, dataset: Dataset, kind: TwoSided) -> None:
        self.view, self.dataset, self.kind = view, dataset, kind
        self.several = len(dataset.models) > 1
        # A multi-label row shows the sum of its questions, so that the rows add up to the total.
        self.scale = 1 if dataset.weighted else max(len(dataset.questions), 1)
        self.shows_logit = dataset.conventions.scale == "logits" and not dataset.questions and not self.several
        self.spool = Spool[bytes]()

    def prepare(self, scored: Scored) -> bytes:
        """Packed at once, since so many small strings take much room."""
        return marshal.dumps(self.columns(scored.batch, scored.values), 2)

    def add(self, prepared: bytes) -> None:
        self.spool.add(prepared)

    def every_row(self, count: int) -> Grid:
        return self.grid(Streamed(map(marshal.loads, self.spool)), "Every row", count)

    def grid(self, rows: Iterable[Row], title: str, count: int = 0) -> Grid:
        dataset = self.dataset
        places = dataset.table.places(np.zeros(0, np.int64))
        columns = [Column(word, word == "file", min_width=len(str(count)) + bool(count)) for word in places]
        columns += [Column("name", is_text=True)] * dataset.has_names
        columns += [] if dataset.questions else [Column("true", is_text=True)]
        if self.several:
            return Grid(
                columns + [Column(name, min_width=10 * bool(count)) for name in dataset.models], rows, title=title
            )
        columns += [] if dataset.questions else [Column("picked", is_text=True)]
        columns += [Column("logit")] * self.shows_logit + [Column("working", min_width=14 * bool(count))]
        columns += [Column("weight")] * dataset.weighted
        return Grid([*columns, Column(self.kind.noun, min_width=10 * bool(count))], rows, title=title)

    def row(self, kept: KeptRow) -> Row:
        return [column[0] for column in self.columns(kept.alone(), [np.array([kept.value])])]

    def columns(self, batch: Batch, values: Sequence[Array]) -> list[list[str]]:
        view, dataset, truth, prediction = self.view, self.dataset, batch.truth, batch.predictions[0]
        columns = [list(map(str, cells.tolist())) for cells in dataset.table.places(batch.lines).values()]
        columns += [] if batch.names is None else [batch.names.tolist()]
        if not dataset.questions:
            columns.append(self._true_classes(truth))
        if not self.several:
            columns += [] if dataset.questions else [TextColumn(prediction.mode, dataset.classes).tolist()]
            if self.shows_logit:
                given = to_floats(batch.given[0])
                columns.append(
                    view.numbers(given[:, 0] if given.shape[1] == 1 else given[np.arange(batch.rows), truth.mode])
                )
            columns.append(self._workings(batch))
            if dataset.weighted and batch.weights is not None:
                columns.append(list(map(view.given, batch.weights.tolist())))
        return [*columns, *(view.numbers(view.unit.of(each * self.scale)) for each in values)]

    def _true_classes(self, truth: Distribution) -> list[str]:
        names = TextColumn(truth.mode, self.dataset.classes).tolist()
        if isinstance(truth, Labels):
            return names
        tied = (truth.p == truth.p.max(axis=1)[:, None]).sum(axis=1) > 1
        return ["(tie)" if tie else name for name, tie in zip(names, tied.tolist())]

    def _workings(self, batch: Batch) -> list[str]:
        view, truth, prediction, questions = self.view, batch.truth, batch.predictions[0], batch.questions
        if questions > 1:
            losses = self.kind.measure(truth, prediction).reshape(batch.rows, questions)
            how = "mean" if self.dataset.weighted else "sum"
            if questions > 3 or self.dataset.weighted:
                return [
                    f"{how} of {questions}; worst {self.dataset.questions[int(row.argmax())]}: {view.info(row.max())}"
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
