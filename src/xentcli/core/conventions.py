"""The choices that change an answer, as small values to pass down."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeVar

Scale = Literal["probabilities", "logits", "logprobs", "odds"]
Nats = TypeVar("Nats")


def log_fraction(value: Fraction) -> float:
    """ln of an exact number, good to the last digit near 1 and beyond the range of floats."""
    if value == 0:
        return -math.inf
    if 0.5 < value < 2:
        return math.log1p(value - 1)
    if 1e-300 < value < 1e300:
        return math.log(value)
    return math.log(value.numerator) - math.log(value.denominator)


@dataclass(frozen=True, kw_only=True)
class Conventions:
    scale: Scale = "probabilities"
    true_logits: bool = False
    normalize: bool = False
    binary: bool = False
    clip: Fraction | None = None
    smooth: Fraction = Fraction(0)
    summed: bool = False
    temperature: Fraction = Fraction(1)
    events: bool = False  # each entry is a separate event, and they need not add up to 1

    @property
    def for_truth(self) -> "Conventions":
        """The truth is never clipped, and has a temperature only if it is logits."""
        if self.true_logits:
            return Conventions(scale="logits", binary=self.binary, temperature=self.temperature)
        return Conventions(normalize=self.normalize, binary=self.binary)

    @property
    def are_logs(self) -> bool:
        return self.scale in ("logits", "logprobs")

    @property
    def are_weights(self) -> bool:
        return self.scale == "probabilities" and self.normalize

    @property
    def expects_probabilities(self) -> bool:
        return self.scale == "probabilities" and not self.normalize


@dataclass(frozen=True)
class Unit:
    """The base of the logarithm; None is e."""

    base: Fraction | None = None

    @property
    def nats(self) -> float:
        """How many nats make one of this unit."""
        return 1.0 if self.base is None else log_fraction(self.base)

    @property
    def name(self) -> str:
        if self.base is None:
            return "nats"
        return {2.0: "bits", 10.0: "hartleys"}.get(float(self.base), f"base-{self.base_text} units")

    @property
    def base_text(self) -> str:
        return "e" if self.base is None else f"{float(self.base):.15g}"

    def of(self, nats: Nats) -> Nats:
        # Adding zero turns -0 into 0.
        return nats / self.nats + 0.0  # type: ignore[operator,return-value]


NATS = Unit()
BITS = Unit(Fraction(2))
