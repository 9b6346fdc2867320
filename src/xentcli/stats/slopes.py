"""How hard cross-entropy and squared error each push on the logits, over a table."""

from dataclasses import dataclass

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, row_squares
from xentcli.core.distribution import Distribution
from xentcli.core.tally import Mean, Tally
from xentcli.read.dataset import Dataset
from xentcli.stats.one_pass import Scored


@dataclass(eq=False)
class Slopes(Tally):
    """Each list has cross-entropy's, then squared error's."""

    sums: list[Array]  # by class
    sizes: list[Mean]
    sizes_when_wrong: list[Mean]


def is_listed(dataset: Dataset) -> bool:
    """A typed list of yes/no predictions has a logit, and so a slope, for each entry."""
    return dataset.is_typed and dataset.conventions.binary


def slopes(scored: Scored) -> list[Slopes]:
    batch, yes_no = scored.batch, scored.dataset.conventions.binary
    weights = np.ones(batch.rows) if batch.weights is None else batch.weights

    def of(prediction: Distribution) -> Slopes:
        pair = [slope.reshape(batch.rows, -1) for slope in measures.slopes(batch.truth, prediction, yes_no=yes_no)]
        sizes, wrong = [np.sqrt(row_squares(slope)) for slope in pair], abs(pair[0]).max(axis=1) > 0.9
        return Slopes(
            [slope.ravel() if is_listed(scored.dataset) else (slope * weights[:, None]).sum(axis=0) for slope in pair],
            [Mean.of(each, weights) for each in sizes],
            [Mean.of(each[wrong], weights[wrong]) for each in sizes],
        )

    return list(map(of, batch.predictions))
