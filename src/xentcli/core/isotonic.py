"""The loss of yes/no probabilities, split by isotonic regression into three parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, run_starts
from xentcli.core.distribution import Explicit, YesNo

_SIMULATED_ROWS, _MOST_SIMULATIONS = 2_000_000, 200
_VALUES_AT_A_TIME = 1 << 15


@dataclass(frozen=True)
class Parts:
    """loss = uncertainty − discrimination + miscalibration"""

    uncertainty: float
    discrimination: float
    miscalibration: float
    chance_miscalibration: float  # what honest probabilities would show on as many rows


def split_losses(logits: Array, outcomes: Array, weights: Array) -> tuple[Parts, Parts]:
    """Of the log loss and of the squared error. `logits` are those of yes, and every weight is above 0."""
    order, total = np.argsort(logits), weights.sum()
    simulations = min(max(_SIMULATED_ROWS // len(logits), 1), _MOST_SIMULATIONS)
    rng, stretches = np.random.default_rng(0), []
    for rows in np.split(order, run_starts(logits[order])[_VALUES_AT_A_TIME::_VALUES_AT_A_TIME]):
        stretch = _Stretch(logits[rows], weights[rows] / total)
        drawn = (stretch.honest_outcomes(rng) for _ in range(simulations))
        stretches.append([stretch.fit(each) for each in chain([outcomes[rows]], drawn)])
    (own, best, flat), *simulated = map(_losses, zip(*stretches))
    chance = np.mean([each[0] - each[1] for each in simulated], axis=0)
    mean_square = np.einsum("i,i,i", weights, outcomes, outcomes) / total
    parts = np.maximum([flat + np.array([0, mean_square]), flat - best, own - best, chance], 0)
    return Parts(*parts[:, 0].tolist()), Parts(*parts[:, 1].tolist())


class _Fit(NamedTuple):
    losses: Array  # the log loss, and the squared error less the mean of y²
    yes: Array  # in each pool
    weights: Array


class _Stretch:
    """Some rows in the order of their probabilities, few enough to stay in the cache."""

    def __init__(self, logits: Array, weights: Array) -> None:
        self.weights, self.starts = weights, run_starts(logits)
        self.shares, stated = np.add.reduceat(weights, self.starts), logits[self.starts]
        logs = -np.logaddexp(0, np.column_stack((stated, -stated)))
        self.stated = Explicit(np.exp(logs), logs)

    def honest_outcomes(self, rng: "np.random.Generator") -> Array:  # quoted, or every run would import it
        rows = len(self.weights)
        return rng.random(rows) < np.repeat(self.stated.p[:, 1], np.diff(self.starts, append=rows))

    def fit(self, outcomes: Array) -> _Fit:
        yes, shares, q = np.add.reduceat(self.weights * outcomes, self.starts), self.shares, self.stated.p[:, 1]
        log_loss = shares @ measures.cross_entropy(YesNo((yes / shares).clip(0, 1)), self.stated)
        return _Fit(np.array([log_loss, q @ (shares * q - 2 * yes)]), *_pooled(yes, shares))


def _losses(fits: Sequence[_Fit]) -> tuple[Array, Array, Array]:
    """Under the stated probabilities, the best rising ones, and one for all."""

    def at_own_rates(yes: Array, weights: Array) -> Array:
        rates = (yes / weights).clip(0, 1)
        return np.array([weights @ measures.entropy(YesNo(rates)), -weights @ rates**2])

    stated, yes, weights = zip(*fits)
    pools = _pooled(np.concatenate(yes), np.concatenate(weights))
    return np.sum(stated, axis=0), at_own_rates(*pools), at_own_rates(pools[0].sum(keepdims=True), np.ones(1))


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
