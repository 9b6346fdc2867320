"""How often an interval misses, and how often a verdict is given for nothing, by seeded simulation.

python benchmarks/error_rates.py [RUNS]
"""

import sys
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from xentcli.core.batch import Batch
from xentcli.core.differences import Differences
from xentcli.core.distribution import Labels, YesNo
from xentcli.core.drift import Shift, drifted
from xentcli.core.intervals import Samples
from xentcli.core.temperature import Scores
from xentcli.read.samples import shift_of_numbers
from xentcli.stats.calibration import Bins, Residuals


@dataclass(frozen=True)
class World:
    """Each unit has a true logit. A model states it times `sureness`, with noise of its own."""

    units: int
    centre: float = 0
    spread: float = 2
    sureness: float = 1
    weight_of_yes: float = 1
    uneven_weights: bool = False
    are_documents: bool = False  # each unit is a cluster of rows, of unequal size and difficulty

    def draw(self, rng, models=1, noise=0.0, units=None):
        """Each unit's loss under each model, its weight, and whether the first model missed in it."""
        units = units or self.units
        sizes = np.ceil(rng.lognormal(3, 1, units)).astype(int) if self.are_documents else np.ones(units, int)
        unit_of = np.repeat(np.arange(units), sizes)
        ease = rng.uniform(0.3, 1.7, units)[unit_of] if self.are_documents else 1
        logits = rng.normal(self.centre, self.spread, len(unit_of)) * ease
        is_yes = rng.random(len(logits)) < expit(logits)
        stated = self.sureness * logits[:, None] + noise * rng.normal(size=(units, models))[unit_of]
        losses = np.logaddexp(0, np.where(is_yes[:, None], -stated, stated))
        weights = np.where(is_yes, self.weight_of_yes, 1.0)
        weights *= rng.lognormal(0, 1, len(weights)) if self.uneven_weights else 1
        totals = np.bincount(unit_of, weights)
        means = np.column_stack([np.bincount(unit_of, weights * own) / totals for own in losses.T])
        return means, totals, np.bincount(unit_of, losses[:, 0] > np.log(2)) > 0


@cache
def true_loss(world):
    losses, weights, _ = world.draw(np.random.default_rng(1), units=30_000 if world.are_documents else 1_000_000)
    return np.average(losses[:, 0], weights=weights)


def missed_intervals(world, runs):
    """The share of runs with an interval that missed, and the share that had an interval."""
    rng = np.random.default_rng(2)
    draws = (world.draw(rng) for _ in range(runs))
    sums = [Samples.of(losses[:, 0], weights, misses).sums for losses, weights, misses in draws]
    low, high = Samples(np.vstack(sums)).intervals().T
    return np.mean((true_loss(world) < low) | (high < true_loss(world))), np.mean(~np.isnan(low))


def false_winners(world, models, runs):
    """The share of runs in which any of some equally good models was called better than another."""
    rng, found = np.random.default_rng(3), 0
    for _ in range(runs):
        losses, weights, _ = world.draw(rng, models, noise=0.7)
        gaps, margins = Differences(losses, weights).against_the_best(int((weights @ losses).argmin()))
        found += (gaps > margins).any()
    return found / runs


def false_standouts(world, groups, runs):
    rng, found = np.random.default_rng(4), 0
    for _ in range(runs):
        draws = (world.draw(rng) for _ in range(groups))
        sums = [Samples.of(losses[:, 0], weights, misses).sums for losses, weights, misses in draws]
        found += Samples(np.vstack(sums)).standing_out().any()
    return found / runs


def false_miscalibration(world, runs):
    """The shares of runs in which an honest model was called too sure or too timid, and poorly calibrated."""
    rng, found = np.random.default_rng(5), np.zeros(2)
    for _ in range(runs):
        stated = YesNo(expit(rng.normal(world.centre, world.spread, world.units)))
        truth = Labels((rng.random(world.units) < stated.yes).astype(np.intp), 2)
        weights = rng.lognormal(0, world.uneven_weights, world.units)
        batch = Batch(np.arange(world.units), truth, [stated], [], weights)
        slopes, variances = Scores.of(truth, stated, weights).slopes(1.0)
        found[0] += Residuals.of(slopes[:, None], variances[:, None], batch, weights).beyond_chance()[0]
        found[1] += Bins.of(batch, stated, yes_no=True).look_poor(-stated.log_at(truth.index).mean())
    return found / runs


def false_drift(draw, rows, columns, runs):
    """The share of runs in which any column of two samples of one population was said to have drifted."""
    rng, found = np.random.default_rng(6), 0
    for _ in range(runs):
        found += any(drifted([draw(rng, *rows) for _ in range(columns)]))
    return found / runs


def categories(shares):
    def draw(rng, before, after):
        counts = np.array([rng.multinomial(rows, shares / shares.sum()) for rows in (before, after)], float)
        return Shift("", [], *counts[:, counts.any(axis=0)])

    return draw


def measurements(zeros):
    def draw(rng, before, after):
        return shift_of_numbers(
            "", *(rng.lognormal(size=rows) * (rng.random(rows) > zeros) for rows in (before, after)), 10
        )

    return draw


POPULATIONS = {
    "A measurement, 100 and 100 rows": (measurements(0), (100, 100), 1),
    "A measurement that is mostly 0, 2,000 and 500 rows": (measurements(0.6), (2000, 500), 1),
    "20 measurements, 300 and 300 rows": (measurements(0), (300, 300), 20),
    "3 categories, 30 and 30 rows": (categories(np.array([6, 3, 1])), (30, 30), 1),
    "1,000 equal categories, 6,000 and 6,000 rows": (categories(np.ones(1000)), (6000, 6000), 1),
    "5,000 categories by Zipf's law, 50,000 and 2,000 rows": (categories(1 / np.arange(1, 5001)), (50_000, 2000), 1),
    "50 columns of 30 categories, 200 and 200 rows": (categories(np.ones(30)), (200, 200), 50),
}
RARE = {"centre": -5, "spread": 1}
WORLDS = {
    "Calibrated, 20 rows": World(20),
    "Calibrated, 100 rows": World(100),
    "Calibrated, 2,000 rows": World(2000),
    "Three times too sure, 100 rows": World(100, sureness=3),
    "1% positives, 100 rows": World(100, **RARE),
    "1% positives, 1,000 rows": World(1000, **RARE),
    "Class weights 1 and 5, 1,000 rows": World(1000, centre=-2, weight_of_yes=5),
    "Log-normal weights, 300 rows": World(300, uneven_weights=True),
    "50 documents of unequal length": World(50, are_documents=True),
}


def main(runs):
    print("| Data | Interval missed | Interval given | Winner of 2 | Winner of 10 | One of 10 groups stood out |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, world in WORLDS.items():
        rates = *missed_intervals(world, runs), *(false_winners(world, models, runs) for models in (2, 10))
        print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in (*rates, false_standouts(world, 10, runs)))} |")
    print("\n| Honest model | Too sure or too timid | Looks poor |\n|---|--:|--:|")
    for name, world in WORLDS.items():
        if world.sureness == world.weight_of_yes == 1 and not world.are_documents:
            print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in false_miscalibration(world, runs))} |")
    print("\n| One population | Drift found |\n|---|--:|")
    for name, population in POPULATIONS.items():
        print(f"| {name} | {false_drift(*population, runs):.1%} |")


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        main(int(sys.argv[1]) if sys.argv[1:] else 4000)
