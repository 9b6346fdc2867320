"""The input once it is understood: what was read as what, and its rows in validated batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from xentcli.core.arrays import Array, row_sums
from xentcli.core.batch import Adjustments, Batch
from xentcli.core.continuous import Density
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution, Labels
from xentcli.errors import UsageError, XentError
from xentcli.parallel import ordered_map

Result = TypeVar("Result")
Job = Callable[[], tuple[Batch | None, Adjustments]]


@dataclass(eq=False)
class Densities:
    truth: Density
    predictions: list[Density]


@dataclass(eq=False)
class Reading:
    jobs: Iterable[Job]
    models: list[str]
    classes: Sequence[str]
    conventions: Conventions  # as they apply: one probability a row is `binary` without being asked
    questions: Sequence[str] = ()  # the columns of a multi-label row
    roles: list[tuple[str, str]] = field(default_factory=list)  # such as ("Truth", "column label")
    notes: list[str] = field(default_factory=list)
    afterwards: Callable[[], list[str]] = list  # checks and notes that need every row to have been read
    worked: bool = False  # a single row, whose working can be shown class by class
    one_truth: bool = False  # the same truth for every row
    weighted: bool = False
    grouped: bool = False
    has_names: bool = False  # whether batches name their rows
    line_word: str = "line"
    sorted_order: Callable[[], Array | None] = lambda: None
    adjustments: Adjustments = field(default_factory=Adjustments)

    def map(self, work: Callable[[Batch], Result]) -> Iterator[Result]:
        """Do some work on each batch, in threads. The input can be read only once."""

        def run(job: Job) -> tuple[list[Result], Adjustments]:
            batch, adjustments = job()
            return [] if batch is None else [work(batch)], adjustments

        any_rows = False
        for results, adjustments in ordered_map(run, self.jobs):
            self.adjustments += adjustments
            any_rows = any_rows or bool(results)
            yield from results
        if not any_rows:
            raise XentError("No rows are left to score.", "Check --ignore-label, --skip-missing and any Usage column.")
        self.notes += self.afterwards()

    def only_batch(self) -> Batch:
        (batch,) = self.map(lambda batch: batch)
        return batch

    def holding(self, batch: Batch) -> "Reading":
        """The same reading, of a batch that is already in memory."""
        return replace(self, jobs=[lambda: (batch, Adjustments())], afterwards=list)

    def rows_as_models(self) -> "Reading":
        """Against a single truth, each row of predictions is a model of its own."""
        batch = self.only_batch()
        rows = [batch.take(np.array([row])) for row in range(batch.rows)]
        names = batch.names.tolist() if batch.names else [f"{self.line_word} {line}" for line in batch.lines]
        side_by_side = replace(
            rows[0], predictions=[row.predictions[0] for row in rows], given=[row.given[0] for row in rows]
        )
        return replace(self.holding(side_by_side), models=names, worked=True)


def weigh(batch: Batch, truth: Distribution, class_weights: Array | None, questions: int) -> Batch:
    """Give each row its class's weight. The questions of a multi-label row each count, by their weights."""
    factor: Array | None = None
    if questions > 1:
        shares = np.ones(questions) if class_weights is None else class_weights
        if not shares.any():
            raise UsageError("--class-weights are all 0.")
        batch.question_shares, factor = shares / shares.sum(), np.full(batch.rows, shares.sum())
    elif class_weights is not None:
        factor = class_weights[truth.index] if isinstance(truth, Labels) else row_sums(truth.p * class_weights)
    if factor is not None:
        batch.weights = factor if batch.weights is None else batch.weights * factor
    return batch
