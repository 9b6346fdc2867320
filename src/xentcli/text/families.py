"""Distributions typed by name: uniform(6), bernoulli(0.3) and binomial(10,0.5)."""

import math
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.rules import check_class_count
from xentcli.errors import XentError
from xentcli.text.lists import FINITE_FAMILY
from xentcli.text.numbers import exact_number, to_ascii

_FORMS = {
    "uniform": "uniform(n), with a whole n of at least 1",
    "bernoulli": "bernoulli(p), with p between 0 and 1",
    "binomial": "binomial(n,p), with a whole n and with p between 0 and 1",
}
_MOST_EXACT, _MOST_TRIALS, _MOST_DIGITS = 10_000, 1000, 10_000


def finite_family(text: str) -> Array | None:
    """The probabilities of the outcomes 0, 1, 2…"""
    if not (match := FINITE_FAMILY.fullmatch(to_ascii(text).strip())):
        return None
    name, words = (match[1] or match[3]).lower(), (match[2] or match[4] or "").split(",")
    match name, list(map(exact_number, words)):
        case "uniform", [Fraction() as n] if n >= 1 and n.denominator == 1:
            check_class_count(int(n))
            return np.full(int(n), 1 / n, object) if n <= _MOST_EXACT else np.full(int(n), 1 / int(n))
        case "bernoulli", [Fraction() as p] if 0 <= p <= 1:
            return _binomial(1, p)
        case "binomial", [Fraction() as n, Fraction() as p] if n >= 1 and n.denominator == 1 and 0 <= p <= 1:
            return _binomial(int(n), p)
    raise XentError(f"{text.strip()[:40]} is not a distribution.", f"Write it as {_FORMS[name]}.")


def _binomial(trials: int, p: Fraction) -> Array:
    if trials > _MOST_TRIALS or trials * math.log10(p.denominator) > _MOST_DIGITS:
        raise XentError(
            f"A binomial has at most {_MOST_TRIALS:,} trials, and trials × the digits of p at most {_MOST_DIGITS:,}."
        )
    return np.array([math.comb(trials, k) * p**k * (1 - p) ** (trials - k) for k in range(trials + 1)], object)
