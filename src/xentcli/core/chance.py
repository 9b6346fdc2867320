"""How often chance alone gives a result: the tails of Student's t and of chi-square."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import count

import numpy as np

from xentcli.core.arrays import Array

LEVEL = 0.05  # how often an interval may miss, or a verdict be given for nothing
_NEARLY_NORMAL = 1000  # degrees of freedom
_GRID = 65


@cache
def student_quantile(miss: float, freedom: float) -> float:
    """The t that is exceeded in size with probability `miss`."""
    if freedom < _NEARLY_NORMAL:
        return _inverse(lambda t: _beta_share(freedom / 2, 0.5, freedom / (freedom + t * t)), miss)
    z = _inverse(lambda z: math.erfc(z / math.sqrt(2)), miss)  # then Abramowitz and Stegun 26.7.5
    terms = (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384
    return z + sum(term / freedom**order for order, term in enumerate(terms, 1))


def student_quantiles(miss: float, freedoms: Array) -> Array:
    """For many at once, between a few exact ones: log t is nearly straight in 1/freedom."""
    grid = np.unique(1 / freedoms)
    if len(grid) > _GRID:
        grid = np.linspace(grid[0], grid[-1], _GRID)
    logs = [math.log(student_quantile(miss, 1 / each)) for each in grid.tolist()]
    found: Array = np.exp(np.interp(1 / freedoms, grid, logs)) if logs else freedoms
    return found


def chi_square_tail(statistic: float, freedom: float) -> float:
    a, x = freedom / 2, statistic / 2
    if not 0 < x < math.inf or a <= 0:
        return float(x <= 0 or a <= 0)
    front = math.exp(a * math.log(x) - x - math.lgamma(a))
    if x >= a + 1:
        return front * _continued_fraction((-n * (n - a) if n else 1, x + 1 - a + 2 * n) for n in count())
    term = total = 1 / a
    for n in count(1):
        total += (term := term * x / (a + n))
        if term < 1e-17 * total:
            break
    return max(1 - front * total, 0.0)


def _beta_share(a: float, b: float, x: float) -> float:
    """The regularised incomplete beta function."""
    if not 0 < x < 1:
        return float(x >= 1)
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_share(b, a, 1 - x)

    def terms() -> Iterator[tuple[float, float]]:
        yield 1, 1
        for m in count():
            yield -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)), 1
            yield (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)), 1

    log_front = math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) + a * math.log(x) + b * math.log1p(-x)
    return math.exp(log_front) / a * _continued_fraction(terms())


def _continued_fraction(terms: Iterator[tuple[float, float]]) -> float:
    """a₁/(b₁ + a₂/(b₂ + …)), by Lentz's method."""
    tiny = 1e-300
    value, upper, lower = tiny, tiny, 0.0
    for top, bottom in terms:
        lower, upper = 1 / (bottom + top * lower or tiny), bottom + top / upper or tiny
        value *= upper * lower
        if abs(upper * lower - 1) < 1e-15:
            break
    return value


def _inverse(falling: Callable[[float], float], target: float) -> float:
    low, high = 1e-3, 1e12
    while high > low * (1 + 1e-12):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if falling(middle) > target else (low, middle)
    return low
