"""The one pass over a dataset's rows, which gathers whichever statistics are asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.distribution import Distribution
from xentcli.core.tally import merge
from xentcli.read.dataset import Dataset

Tallied = TypeVar("Tallied")
Measure = Callable[[Distribution, Distribution], Array]


@dataclass(eq=False)
class Scored:
    """A batch, with each model's value for each question and for each row, in nats."""

    dataset: Dataset
    batch: Batch
    losses: list[Array]
    values: list[Array]


Statistic = Callable[[Scored], Any]  # to a tally that merges


class RowSink(Protocol):
    """Where a line for each row goes."""

    def prepare(self, scored: Scored) -> Any:
        """In any thread."""

    def add(self, prepared: Any) -> None:
        """In the order of the rows."""


class Totals:
    """Each statistic's tally over all the rows, looked up by the statistic."""

    def __init__(self, tallies: dict[Statistic, Any]) -> None:
        self.tallies = tallies

    def __getitem__(self, statistic: Callable[[Scored], Tallied]) -> Tallied:
        return self.tallies[statistic]  # type: ignore[no-any-return]

    def __contains__(self, statistic: Statistic) -> bool:
        return self.tallies.get(statistic) is not None


def gather(
    dataset: Dataset,
    measure: Measure,
    statistics: Iterable[Statistic],
    sink: RowSink | None = None,
    *,
    again: bool = False,
) -> Totals:
    wanted = list(dict.fromkeys(statistics))

    def tally(batch: Batch) -> tuple[list[Any], Any]:
        losses = [measure(batch.truth, prediction) for prediction in batch.predictions]
        scored = Scored(dataset, batch, losses, list(map(batch.per_row, losses)))
        return [statistic(scored) for statistic in wanted], sink and sink.prepare(scored)

    totals = None
    for tallies, rows in dataset.map(tally, again=again):
        totals = merge(totals, tallies)
        if sink:
            sink.add(rows)
    return Totals(dict(zip(wanted, totals or ())))
