"""What a number is, whether typed or in a cell."""

import math
import re
import string
from fractions import Fraction

from xentcli.errors import XentError

Exact = Fraction | float  # a float only for ±inf

MAX_EXPONENT = 9999
_MAX_DIGITS = 4000  # below Python's own limit on turning digits into an int
MISSING = frozenset({"", "na", "nan", "n/a", "#n/a", "<na>", "null", "none", "-nan", "+nan"})
_NEVER_FIRST = frozenset(string.ascii_letters) - frozenset("FINTfint")  # all but false, inf, nan and true
_C_NAN = re.compile(r"[+-]?nan\(\w*+\)", re.ASCII)  # Microsoft's C prints -nan(ind)

# NFKC would do this, but it also turns 2² into 22.
_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "−–【】、。⁄\u3000\u00a0\u202f\u2009", "--[],./    "
)
_VULGAR_FRACTIONS = {"½": "1/2", "⅓": "1/3", "⅔": "2/3", "¼": "1/4", "¾": "3/4", "⅛": "1/8"}
_DECIMAL = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE]([+-]?\d++))?", re.ASCII)
_POWER = re.compile(r"([+-]?)([\d.]+)(?:\^|\*\*)([+-]?\d{1,9})", re.ASCII)
_INFINITY = re.compile(r"[+-]?(?:inf|infinity|∞)", re.IGNORECASE)
_E = sum(Fraction(1, math.factorial(n)) for n in range(50))

_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})++", re.ASCII) for mark in (",", ".", " '")}
_WITH_COMMA = re.compile(r"[+-]?[\d.]*,\d+(?:[eE][+-]?\d+)? ?%?", re.ASCII)


def to_ascii(text: str) -> str:
    return text if text.isascii() else text.translate(_ASCII)


def exact_number(text: str) -> Exact | None:
    """The exact value of 0.5, 1e-3, 1/3, 2^-3, 1/e, 80% or -inf. None for anything else."""
    text = to_ascii(text).strip()
    text = _VULGAR_FRACTIONS.get(text, text)
    if _INFINITY.fullmatch(text):
        return -math.inf if text[0] == "-" else math.inf
    if text.endswith("%"):
        percent = _decimal(text[:-1].rstrip())
        return None if percent is None else percent / 100
    top, slash, bottom = text.partition("/")
    numerator = _power(top.strip())
    if not slash or numerator is None:
        return numerator
    denominator = _E if bottom.strip() == "e" else _power(bottom.strip())
    return numerator / denominator if denominator else None


def _power(text: str) -> Fraction | None:
    if not (match := _POWER.fullmatch(text)):
        return _decimal(text)
    base, exponent = _decimal(match[2]), int(match[3])
    if not base:
        return None
    if abs(exponent) * math.log10(max(base.numerator, base.denominator)) > MAX_EXPONENT:
        raise XentError(f"{text[:40]} has more digits than the limit of {MAX_EXPONENT}.")
    return base**exponent * (-1 if match[1] == "-" else 1)


def _decimal(text: str) -> Fraction | None:
    if not (match := _DECIMAL.fullmatch(text)):
        return None
    if len(text) > _MAX_DIGITS:
        raise XentError(f"The number {text[:20]}… is longer than the limit of {_MAX_DIGITS:,} digits.")
    if match[1] and abs(int(match[1])) > MAX_EXPONENT:
        problem = f"{text[:40]} has an exponent beyond the limit of ±{MAX_EXPONENT}."
        raise XentError(problem, "For so small a probability, give its natural log with --logprobs.")
    return Fraction(text)


def cell_number(text: str, decimal_comma: bool = False) -> float | None:
    """The nearest float to a cell: NaN if it is missing, None if it is not a number."""
    if text[:1] in _NEVER_FIRST:
        return None
    if not (decimal_comma and "." in text) and (plain := _plain_float(text)) is not None:
        return plain
    text = to_ascii(text).strip().lower()
    if is_missing(text):
        return math.nan
    if text in ("true", "false"):
        return float(text == "true")
    text = _ungrouped(text, decimal_comma)
    if (plain := _plain_float(text)) is not None:
        return plain
    try:
        value = exact_number(text)
        return None if value is None else float(value)
    except (XentError, OverflowError):
        return None


def _plain_float(text: str) -> float | None:
    try:
        return float(text) if text.isascii() and "_" not in text else None
    except ValueError:
        return None


def _ungrouped(text: str, decimal_comma: bool) -> str:
    """The number with a decimal point and no thousands marks; empty where its marks could be either."""
    point, group = (",", ".") if decimal_comma else (".", ",")
    whole, has_point, decimals = text.partition(point)
    if _GROUPED[" '"].fullmatch(whole):
        whole = whole.replace(" ", "").replace("'", "")
    elif _GROUPED[group].fullmatch(whole):
        if not has_point and whole.count(group) == 1:
            return ""
        whole = whole.replace(group, "")
    return f"{whole}.{decimals}" if has_point else whole


def could_be_grouped(text: str) -> bool:
    """Whether the mark in 1,234 or 1.234 could be a thousands mark as well as a decimal one."""
    text = text.strip()
    return any(_GROUPED[mark].fullmatch(text) for mark in ",.")


def has_decimal_comma(text: str) -> bool:
    return _WITH_COMMA.fullmatch(text.strip()) is not None


def is_number(text: str, decimal_comma: bool = False) -> bool:
    """Whether a cell holds a number, as opposed to text or nothing."""
    value = cell_number(text, decimal_comma)
    return could_be_grouped(text) if value is None else not math.isnan(value)


def is_missing(text: str) -> bool:
    text = text.strip().lower()
    return text in MISSING or _C_NAN.fullmatch(text) is not None
