"""Small runs of the simulations in benchmarks/error_rates.py. Each bound is 5% and three standard errors."""

from dataclasses import replace

import error_rates as simulated
import numpy as np
import pytest

each_world = pytest.mark.parametrize(
    "world", [replace(each, units=min(each.units, 500)) for each in simulated.WORLDS.values()], ids=simulated.WORLDS
)


@pytest.fixture(autouse=True)
def infinity_is_an_answer():
    with np.errstate(all="ignore"):
        yield


@each_world
def test_intervals_miss_one_time_in_twenty_or_less(world):
    missed, given = simulated.missed_intervals(world, 800)
    assert missed < 0.073 and given > 0.05


def test_intervals_are_no_wider_than_they_need_be():
    assert simulated.missed_intervals(simulated.World(500), 800)[0] > 0.027


@pytest.mark.parametrize("models", [2, 10])
@each_world
def test_equal_models_seldom_have_a_winner(world, models):
    assert simulated.false_winners(world, models, 150) < 0.104


def test_equal_groups_seldom_stand_out():
    assert simulated.false_standouts(simulated.World(200, centre=-2, weight_of_yes=5), 10, 100) < 0.116


def test_an_honest_model_is_seldom_called_miscalibrated():
    assert simulated.false_miscalibration(simulated.World(300), 400).max() < 0.083


@pytest.mark.parametrize("name", simulated.POPULATIONS)
def test_one_population_seldom_drifts(name):
    assert simulated.false_drift(*simulated.POPULATIONS[name], 80) < 0.124
