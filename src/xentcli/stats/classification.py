"""What was picked against what was true."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, pick, row_sums
from xentcli.core.batch import Batch
from xentcli.core.distribution import Distribution, Labels
from xentcli.core.rules import check_total_weight
from xentcli.core.tally import Sums, Tally
from xentcli.stats.one_pass import Scored
from xentcli.stats.scores import finite_and_infinite

CONFUSION_CLASSES = 10


@dataclass(eq=False)
class Classification(Tally):
    """Keys are classes; in a multi-label row, 2·question + class. Rows with a tied truth are left out."""

    ties: int
    outcomes: Sums[int]  # by 2·true class + whether it was picked: weight, finite loss, infinite rows
    picks: Sums[int] | None  # by picked class: weight
    confusion: Sums[int] | None  # by true class · classes + picked class: weight

    @classmethod
    def of(cls, batch: Batch, prediction: Distribution, losses: Array) -> "Classification":
        truth, classes = batch.truth, prediction.classes * batch.questions
        true, picked, weights = truth.mode, prediction.mode, batch.question_weights
        if batch.questions > 1:
            offsets = np.tile(2 * np.arange(batch.questions), batch.rows)
            true, picked = true + offsets, picked + offsets
        if not isinstance(truth, Labels):
            clear = row_sums((truth.p == pick(truth.p, truth.mode)[:, None]).astype(float)) == 1
            true, picked, losses = true[clear], picked[clear], losses[clear]
            weights = None if weights is None else weights[clear]
        columns = [weights, *finite_and_infinite(losses, weights)]
        outcomes = Sums.by_index(2 * true + (true == picked), 2 * classes, columns)
        ties = truth.rows - len(true)
        if classes <= CONFUSION_CLASSES and batch.questions == 1:
            return cls(ties, outcomes, None, Sums.by_index(true * classes + picked, classes**2, [weights]))
        return cls(ties, outcomes, Sums.by_index(picked, classes, [weights]), None)

    @property
    def accuracy(self) -> float | None:
        weights = self.outcomes.sums[:, 0]
        check_total_weight(weights.sum())
        hits = np.array(list(self.outcomes.position), int) % 2 == 1
        return float(weights[hits].sum() / weights.sum()) if weights.sum() else None

    def picked(self, classes: int) -> dict[int, float]:
        """The weight of the rows on which each class was picked."""
        totals: dict[int, float] = {}
        for key, (weight,) in (self.picks or self.confusion).items():  # type: ignore[union-attr]
            totals[key % classes] = totals.get(key % classes, 0) + weight
        return totals


def outcomes(scored: Scored) -> list[Classification]:
    return [Classification.of(scored.batch, *model) for model in zip(scored.batch.predictions, scored.losses)]
