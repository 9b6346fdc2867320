"""Differential entropy, cross-entropy and KL of three families, in closed form and in nats.

The forms are worked in fractions, with 400-digit logs, so nothing cancels even between nearly equal parameters.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.exact import to_float
from xentcli.errors import XentError

_PRECISE = Context(prec=400)
_TWO_PI = 2 * Fraction("3.141592653589793238462643383279502884197169399375105820974944592")


def _ln(value: Fraction) -> Fraction:
    return Fraction(_PRECISE.ln(_PRECISE.divide(value.numerator, value.denominator)))


def _normal(mean: Fraction, sigma: Fraction, q_mean: Fraction, q_sigma: Fraction) -> Fraction:
    return _ln(_TWO_PI * q_sigma**2) / 2 + (sigma**2 + (mean - q_mean) ** 2) / (2 * q_sigma**2)


def _uniform(low: Fraction, high: Fraction, q_low: Fraction, q_high: Fraction) -> Fraction | float:
    return _ln(q_high - q_low) if q_low <= low and high <= q_high else math.inf


def _exponential(rate: Fraction, q_rate: Fraction) -> Fraction:
    return q_rate / rate - _ln(q_rate)


@dataclass(eq=False)
class Family:
    parameters: tuple[str, ...]
    rule: str
    obeys_rule: Callable[..., bool]
    cross_entropy: Callable[..., Fraction | float]
    pdf: Callable[..., Array]
    extent: Callable[..., tuple[float, float]]  # where nearly all of the mass lies


FAMILIES = {
    "normal": Family(
        ("μ", "σ"),
        "the standard deviation σ must be above 0",
        lambda mean, sigma: sigma > 0,
        _normal,
        lambda x, mean, sigma: np.exp(-(((x - mean) / sigma) ** 2) / 2) / (sigma * np.sqrt(2 * np.pi)),
        lambda mean, sigma: (mean - 4 * sigma, mean + 4 * sigma),
    ),
    "uniform": Family(
        ("a", "b"),
        "the upper end b must be above the lower end a",
        lambda low, high: low < high,
        _uniform,
        lambda x, low, high: ((low <= x) & (x <= high)) / np.float64(high - low),
        lambda low, high: (low - (high - low) / 5, high + (high - low) / 5),
    ),
    "exponential": Family(
        ("λ",),
        "the rate λ must be above 0",
        lambda rate: rate > 0,
        _exponential,
        lambda x, rate: np.where(x >= 0, rate * np.exp(-rate * x), 0),
        lambda rate: (0, 5 / np.float64(rate)),
    ),
}


@dataclass(eq=False)
class Density:
    family: str
    parameters: tuple[Fraction, ...]
    text: str

    def __post_init__(self) -> None:
        family = FAMILIES[self.family]
        form = f"{self.family}({','.join(family.parameters)})"
        if len(self.parameters) != len(family.parameters):
            raise XentError(f"{self.text} has the wrong number of parameters.", f"Write it as {form}.")
        if not family.obeys_rule(*self.parameters):
            raise XentError(f"{self.text} is not a distribution: in {form}, {family.rule}.")

    def pdf(self, x: Array) -> Array:
        return FAMILIES[self.family].pdf(x, *map(to_float, self.parameters))

    @property
    def extent(self) -> tuple[float, float]:
        return FAMILIES[self.family].extent(*map(to_float, self.parameters))


@dataclass(frozen=True)
class Densities:
    truth: Density
    predictions: list[Density]


def _cross_entropy(truth: Density, prediction: Density) -> Fraction | float:
    if truth.family != prediction.family:
        problem = f"{truth.text} and {prediction.text} are from different families."
        raise XentError(problem, f"The closed forms hold within one: make both {truth.family}(…).")
    return FAMILIES[truth.family].cross_entropy(*truth.parameters, *prediction.parameters)


def cross_entropy(truth: Density, prediction: Density) -> float:
    return to_float(_cross_entropy(truth, prediction))


def entropy(density: Density) -> float:
    return cross_entropy(density, density)


def kl_divergence(truth: Density, prediction: Density) -> float:
    return max(0.0, to_float(_cross_entropy(truth, prediction) - _cross_entropy(truth, truth)))
