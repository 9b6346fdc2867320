"""How the user wants to see an answer, and how numbers are written for it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.conventions import BITS, NATS, Unit
from xentcli.core.distribution import UNDERFLOW, Distribution
from xentcli.core.exact import to_float
from xentcli.document import RowStream
from xentcli.stats.explanations import Expected

MOST_ROWS = 20
_LOGS = {"nats": ("ln", r"\ln"), "bits": ("log₂", r"\log_2"), "hartleys": ("log₁₀", r"\log_{10}")}


@dataclass(eq=False)
class View:
    unit: Unit = NATS
    format: str = "table"  # or quiet, json, csv, markdown, latex
    digits: int = 4
    every_row: bool = False
    plot: bool = False
    as_ratios: bool = False  # the numbers were typed as fractions, and none as a decimal
    code: bool = False
    gradient: bool = False
    expected: Expected | None = None
    fail_above: float | None = None
    fail_if_worse: bool = False
    stream: Callable[[Sequence[str]], RowStream] | None = None  # given a header, where -q and CSV rows go at once

    @property
    def has_check(self) -> bool:
        return self.expected is not None or self.fail_above is not None or self.fail_if_worse

    @property
    def is_prose(self) -> bool:
        return self.format in ("table", "markdown", "latex")

    @property
    def wants_detail(self) -> bool:
        return self.is_prose or self.format == "json" or self.plot

    @property
    def log(self) -> str:
        return _LOGS.get(self.unit.name, (f"log_{self.unit.base_text}",))[0]

    @property
    def latex_log(self) -> str:
        return _LOGS.get(self.unit.name, ("", rf"\log_{{{self.unit.base_text}}}"))[1]

    @property
    def smallest_fixed(self) -> float:
        """Below this, fixed decimals would hide the value."""
        return 10.0 ** (1 - self.digits) if self.digits >= 4 else 10.0**-self.digits

    def number(self, value: float) -> str:
        if math.isinf(value):
            return "inf" if value > 0 else "-inf"
        if math.isnan(value):
            return "–"
        if abs(value) < 1e12 and abs(value - round(value)) <= 4e-16 * abs(value):  # whole, but for rounding
            return str(round(value))
        return f"{value:.{self.digits}{'f' if self.smallest_fixed <= abs(value) < 1e9 else 'e'}}"

    def part(self, value: float, whole: float) -> str:
        """With the decimals of the whole that it adds up to, however small it is."""
        is_hidden = 0 < abs(value) < self.smallest_fixed and whole >= 10 * self.smallest_fixed
        return f"{value:.{self.digits}f}" if is_hidden else self.number(value)

    def numbers(self, values: Array, prefix: str = "") -> list[str]:
        """`number` for many at once."""
        texts = (f"{prefix}%.{self.digits}f\n" * len(values) % tuple(values.tolist())).splitlines()
        ordinary = (abs(values) >= self.smallest_fixed) & (abs(values) < 1e9) & (values != np.floor(values))
        for position in np.flatnonzero(~ordinary).tolist():
            texts[position] = prefix + self.number(float(values[position]))
        return texts

    def info(self, nats: float) -> str:
        return self.number(self.unit.of(nats))

    def amount(self, nats: float, unit: Unit | None = None) -> str:
        unit = unit or self.unit
        text = self.number(unit.of(nats))
        return f"{text} {unit.name.removesuffix('s') if text == '1' else unit.name}"

    def amounts(self, nats: float) -> list[str]:
        """The answer in the chosen unit, and in nats and bits."""
        return [self.amount(nats, unit) for unit in dict.fromkeys((self.unit, NATS, BITS))]

    def interval(self, ends: Array) -> str:
        return "–" if np.isnan(ends).any() else f"{self.info(float(ends[0]))} to {self.info(float(ends[1]))}"

    def ends(self, ends: Array) -> list[float] | None:
        """An interval, for JSON."""
        return None if np.isnan(ends).any() else list(self.unit.of(ends).tolist())

    def given(self, value: Fraction | float) -> str:
        """An input, written as it was typed if that is short."""
        rounded = to_float(value)
        if math.isinf(rounded):
            return self.number(rounded)
        short = f"{rounded + 0.0:.{15 if isinstance(value, Fraction) else 12}g}"
        if isinstance(value, Fraction):
            if Fraction(short) == value and not (self.as_ratios and 0 < value < 1 and value.denominator < 10_000):
                return short
            if value.denominator < 10_000 and abs(value.numerator) < 10_000:
                return str(value)
        elif len(short) <= self.digits + 3 or (rounded == round(rounded) and abs(rounded) < 1e12):
            return short
        return self.number(rounded)

    def share(self, part: float, whole: float) -> str:
        """Counts as a ratio, and other weights as a number."""
        if part == round(part) and whole == round(whole) > 1:
            return f"{self.given(part)}/{self.given(whole)}"
        return self.given(part / whole)

    def probability(self, p: float, log_p: float, *, for_log: bool = False) -> str:
        """Never 0 or 1 unless it is. `for_log` keeps enough digits for a reader to check its log."""
        if log_p == -math.inf:
            return "0"
        if p < UNDERFLOW:
            exponent, mantissa = divmod(log_p / math.log(10) + 1e-12, 1)
            return f"{10**mantissa:.{max(self.digits, 1)}g}e{exponent:.0f}" if log_p > -1e9 else f"exp({log_p:.6g})"
        text = self.given(p)
        if for_log and 1e-3 <= p < 0.1 and float(text) != p:
            return f"{p:.{max(self.digits, 1)}g}"
        if log_p < 0 and float(text) >= 1:
            return f"(1 − {-math.expm1(log_p):.{max(self.digits, 1)}g})"
        return text

    def entry(self, distribution: Distribution, column: int, row: int = 0, *, for_log: bool = False) -> str:
        """One probability of a distribution."""
        p, log_p = float(distribution.p[row, column]), float(distribution.log_p[row, column])
        if distribution.fractions is not None and UNDERFLOW < p < 1:
            own = distribution.fractions[row]
            has_ratios = len(own) <= MOST_ROWS and any("/" in self.given(each) for each in own)  # then all are, alike
            text = replace(self, as_ratios=self.as_ratios or has_ratios).given(own[column])
            if Fraction(text) == distribution.fractions[row, column]:
                return text
        return self.probability(p, log_p, for_log=for_log)


def percent(share: float | None, *, aligned: bool = False) -> str:
    """Never 0% or 100% unless it is."""
    if share is None or math.isnan(share):
        return "–"
    text = f"{share:.1%}" if abs(share) < 1000 else f"{100 * share:.2e}%"
    if text == "100.0%" and share < 1:
        return ">99.9%"
    return "<0.1%" if text in ("0.0%", "-0.0%") and share else text if aligned else text.replace(".0%", "%")


def chance(distribution: Distribution, column: int) -> str:
    """One probability as a percentage, for a sentence."""
    p, log_p = float(distribution.p[0, column]), distribution.log_p[0, column]
    return percent(min(max(p, 1e-9), 1 - 1e-9) if -math.inf < log_p < 0 else p)


def perplexity(nats: float) -> float:
    return math.exp(nats) if nats < 709 else math.inf
