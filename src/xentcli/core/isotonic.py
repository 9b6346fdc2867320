"""The loss of yes/no probabilities, split by isotonic regression into three parts."""

from dataclasses import dataclass

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, run_starts
from xentcli.core.distribution import Explicit, YesNo

_SIMULATED_ROWS, _MOST_SIMULATIONS = 2_000_000, 200


@dataclass(frozen=True)
class Parts:
    """loss = uncertainty − discrimination + miscalibration"""

    uncertainty: float
    discrimination: float
    miscalibration: float
    chance_miscalibration: float  # what honest probabilities would show on as many rows


def split_losses(logits: Array, outcomes: Array, weights: Array) -> tuple[Parts, Parts]:
    """Of the log loss and of the squared error. `logits` are those of yes, and every weight is above 0."""
    order = np.argsort(logits)
    logits, outcomes, weights = logits[order], outcomes[order], weights[order] / weights.sum()
    starts = run_starts(logits)
    shares, stated = np.add.reduceat(weights, starts), logits[starts]
    logs = -np.logaddexp(0, np.column_stack((stated, -stated)))
    q = Explicit(np.exp(logs), logs)

    def losses(yes: Array) -> tuple[Array, Array, Array]:
        """Under the stated probabilities, the best rising ones, and one for all. Brier's is less the mean of y²."""
        truth, pooled_yes, pooled = YesNo((yes / shares).clip(0, 1)), *_pooled(yes, shares)
        own = [shares @ measures.cross_entropy(truth, q), q.p[:, 1] @ (shares * q.p[:, 1] - 2 * yes)]
        rates = (pooled_yes / pooled).clip(0, 1), np.array([min(yes.sum(), 1)])
        best, flat = (
            [each @ measures.entropy(YesNo(rate)), -each @ rate**2] for rate, each in zip(rates, (pooled, np.ones(1)))
        )
        return np.array(own), np.array(best), np.array(flat)

    own, best, flat = losses(np.add.reduceat(weights * outcomes, starts))
    rng, chance_of_yes = np.random.default_rng(0), np.repeat(q.p[:, 1], np.diff(starts, append=len(logits)))
    runs = range(min(max(_SIMULATED_ROWS // len(logits), 1), _MOST_SIMULATIONS))
    drawn = (losses(np.add.reduceat(weights * (rng.random(len(logits)) < chance_of_yes), starts)) for _ in runs)
    chance = np.mean([each[0] - each[1] for each in drawn], axis=0)
    parts = np.maximum([flat + np.array([0, weights @ outcomes**2]), flat - best, own - best, chance], 0)
    return Parts(*parts[:, 0].tolist()), Parts(*parts[:, 1].tolist())


def _pooled(yes: Array, weights: Array) -> tuple[Array, Array]:
    """Neighbours pooled until their rates of yes rise: whole runs at a time while that pays, then one by one."""
    while len(yes) > 1:
        rates, before = yes / weights, len(yes)
        starts = np.flatnonzero(np.concatenate(([True], rates[1:] > rates[:-1])))
        yes, weights = np.add.reduceat(yes, starts), np.add.reduceat(weights, starts)
        if len(yes) > 0.9 * before:
            break
    pools: list[tuple[float, float]] = []
    for own_yes, own in zip(yes.tolist(), weights.tolist()):
        while pools and pools[-1][0] * own >= own_yes * pools[-1][1]:
            earlier_yes, earlier = pools.pop()
            own_yes, own = own_yes + earlier_yes, own + earlier
        pools.append((own_yes, own))
    pooled = np.array(pools)
    return pooled[:, 0], pooled[:, 1]
