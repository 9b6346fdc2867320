"""What counts as a distribution, for typed numbers, tables and arrays alike."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial

import numpy as np

from xentcli.core.arrays import Array, first_true, row_sums
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Clipped, Cooled, Distribution, Explicit, Labels, Logits, Tempered, Weights, YesNo
from xentcli.core.exact import TypedLogits, TypedLogYes, is_typed, log_fractions, rational, to_floats
from xentcli.core.remedies import other_readings
from xentcli.errors import BadValue, Fix, XentError

MAX_CLASSES = 10_000_000
WORTH_STATING = 1e-6  # a sum further than this from 1 is mentioned
_MANY_CLASSES, _MOST_ROUNDED_AWAY = 20, 0.2
_USE_LOGITS = Fix("they are raw scores, as a network gives them", {"logits": True, "logprobs": None})


def sum_tolerance(classes: int) -> float:
    """How far from 1 a sum can be when each probability was rounded to two decimals."""
    return min(0.05, 0.005 * classes) + 1e-9


def sums_to_one(totals: Array, classes: int) -> Array:
    close: Array = abs(totals - 1) <= sum_tolerance(classes)
    return close


def rows_sum_to_one(values: Array, totals: Array) -> Array:
    """With many classes, rounding to few decimals can also move a sum well away from 1."""
    close = sums_to_one(totals, values.shape[1])
    if values.shape[1] < _MANY_CLASSES or close.all():
        return close
    rows = np.flatnonzero(~close & (abs(totals - 1) <= _MOST_ROUNDED_AWAY + 1e-9))
    cells, gaps = to_floats(values[rows]), totals[rows] - 1
    movable = np.where(gaps > 0, np.count_nonzero(cells, axis=1), values.shape[1])  # a 0 was not rounded up
    for decimals in range(1, 8):
        is_rounded = (abs(cells.round(decimals) - cells) <= 1e-7 * cells).all(axis=1)
        close[rows] |= is_rounded & (abs(gaps) <= movable * 0.5 * 10.0**-decimals + 1e-9)
    return close


def check_class_count(classes: int) -> None:
    if classes > MAX_CLASSES:
        raise XentError(f"The input has more than {MAX_CLASSES:,} classes, which is the limit.")


def all_whole(values: Array) -> bool:
    if is_typed(values):
        return all(isinstance(value, Fraction) and value.denominator == 1 for value in values.flat)
    # A glance at the first few settles most arrays that are not whole.
    return values.dtype.kind != "f" or all((part == np.floor(part)).all() for part in (values.flat[:64], values))


def are_counts(values: Array) -> bool:
    """Whole numbers, which `entropy` rescales without being asked. A lone 0 is a probability."""
    return all_whole(values) and bool(values.any() if values.shape[-1:] > (1,) else values.all())


def may_be_observations(counts: Array) -> bool:
    """Both zeros and ones, that are no distribution."""
    return bool(counts.min() == 0 and counts.max() == 1 and counts.sum() > 1)


def distribution(values: Array, conventions: Conventions, *, truth: bool = False) -> Distribution:
    """Validate a matrix with one distribution a row; under `binary`, one yes/no question an entry."""
    check_class_count(values.shape[1])
    if conventions.events:
        return _events(values, replace(conventions, events=False))
    if truth:
        conventions = conventions.for_truth
    if not is_typed(values) and (conventions.binary or conventions.scale in ("probabilities", "odds")):
        values = values.astype(float, copy=False)
    if conventions.scale == "odds":
        values = _implied_by_odds(values)
        conventions = replace(conventions, scale="probabilities", normalize=True)
    # Scores are divided as they are given, which keeps typed ones exact. All else goes by its logs, once clipped.
    is_divided = conventions.scale == "logits" and not conventions.binary and conventions.clip is None
    if conventions.binary:
        result = _yes_no(values, conventions, truth)
    elif conventions.scale == "logits":
        result = logits(values, conventions.temperature if is_divided else Fraction(1))
    elif conventions.scale == "logprobs":
        result = _from_logprobs(values, conventions)
    else:
        result = _from_weights(values, conventions, truth)
    if conventions.temperature != 1 and not is_divided:
        result = Tempered(
            result if conventions.clip is None else Clipped(result, conventions.clip), conventions.temperature
        )
    return result if conventions.clip is None else Clipped(result, conventions.clip)


def _events(values: Array, conventions: Conventions) -> Distribution:
    """Separate events in the shape of a distribution."""
    logs = event_logs(values, conventions)
    if conventions.expects_probabilities:
        return Explicit(to_floats(values), logs, values if is_typed(values) else None)
    return Explicit(np.exp(logs), logs)


def _implied_by_odds(odds: Array) -> Array:
    _refuse_nan(odds)
    _refuse(odds, (odds < 1) | (odds == np.inf), "is {}, but decimal odds are finite and at least 1.")
    return 1 / odds


def event_logs(values: Array, conventions: Conventions) -> Array:
    """ln p of each entry. Plain probabilities are separate events, and need not add up to 1."""
    if conventions.scale == "logprobs" and not conventions.normalize:
        _check_logprobs(values)
        return to_floats(values).astype(float)
    if conventions.expects_probabilities:
        _check_unit_range(values, truth=False)
        return log_fractions(values) if is_typed(values) else np.log(values, dtype=float)
    logs = distribution(values, conventions).log_p
    return logs[:, 1].reshape(values.shape) if conventions.binary else logs


def logits(values: Array, temperature: Fraction = Fraction(1)) -> Logits:
    """Validate a matrix of scores, and divide them by the temperature."""
    if is_typed(values):
        _check_logits(values)
        top = to_floats(values.max(axis=1))
    else:
        narrow = values.dtype.kind == "f" and values.itemsize < 8
        values = values.astype(np.float32 if narrow else float, copy=False)
        plain = Logits(values)
        top = plain.top
        if np.isfinite(top).all():
            return plain if temperature == 1 else Cooled(plain, float(temperature))
        _check_logits(values)
    if (top == -np.inf).any():
        raise BadValue(int(top.argmin()), None, "has -inf for every class, so no class can happen.")
    if (top == np.inf).any():
        certain = values == np.inf
        if (several := certain.sum(axis=1) > 1).any():
            problem = "has +inf for more than one class, so softmax cannot share the mass out."
            raise BadValue(int(several.argmax()), None, problem, "Give those classes finite scores.")
        values = np.where((top == np.inf)[:, None], -np.inf, values).astype(values.dtype)
        values[certain] = 0
    if is_typed(values):
        return TypedLogits(values, temperature)
    return Logits(values) if temperature == 1 else Cooled(Logits(values), float(temperature))


def smoothed(truth: Distribution, amount: Fraction) -> Distribution:
    """(1 − amount)·p + amount/K"""
    if not amount:
        return truth
    if truth.fractions is not None:
        return rational(truth.fractions * (1 - amount) + amount / truth.classes)
    return Weights(truth.p * float(1 - amount) + float(amount / truth.classes))


def refuse_unless_weights(values: Array, noun: str) -> None:
    _refuse(values, ~((values >= 0) & (values < np.inf)), f"is {{}}, but {noun} is finite and not negative.")


def check_weights(weights: Array) -> None:
    refuse_unless_weights(weights[:, None], "a weight")


def check_total_weight(total: float) -> None:
    """A mean or a gain copes with any weights, but the counts that a report shows are floats."""
    if not total < np.inf:
        problem = "The weights add up to more than 1e308, the largest number that can be reported."
        raise XentError(problem, "Divide them all by one large number, which leaves every share as it is.")


def _from_weights(values: Array, conventions: Conventions, truth: bool) -> Distribution:
    if not values.min() >= 0:
        _refuse_nan(values)
        remedies = partial(other_readings, values, truth=truth)
        _refuse(values, values < 0, "is {}, and a probability cannot be negative.", fixes=remedies)
    totals = to_floats(values.sum(axis=1)) if is_typed(values) else row_sums(values)
    if totals.max() == np.inf:
        _refuse(values, values == np.inf, "is {}, which is not a probability.", fixes=lambda _: [_USE_LOGITS])
    if not conventions.normalize:
        _check_sums(values, totals, truth)
    elif totals.min() == 0 and (empty := (values == 0).all(axis=1)).any():
        raise BadValue(int(empty.argmax()), None, "is all zeros, so there is nothing to rescale.")
    if is_typed(values):
        return rational(values)
    if totals.max() == np.inf:
        # Dividing by a power of two is exact, and one above the class count brings any sum into range.
        return Weights(np.ldexp(values, np.where(totals == np.inf, -MAX_CLASSES.bit_length(), 0)[:, None]))
    if truth and np.count_nonzero(values) == len(values) and (totals == 1).all():
        return Labels(values.argmax(axis=1), values.shape[1])
    return Weights(values, totals)


def _check_sums(values: Array, totals: Array, truth: bool) -> None:
    if not (close := rows_sum_to_one(values, totals)).all():
        row = int(close.argmin())
        advice = "Most other rows do, so check this one." if close.mean() > 0.5 else ""
        fixes = other_readings(values, row, truth=truth)
        raise BadValue(row, None, f"adds up to {totals[row]:.10g}, not 1.", advice, fixes)


def _from_logprobs(values: Array, conventions: Conventions) -> Distribution:
    if conventions.normalize:
        return logits(values)
    _check_logprobs(values)
    result = logits(values)
    result.totals = np.exp(to_floats(values.max(axis=1)), dtype=float) * (1 + result.rest)
    if not (close := sums_to_one(result.totals, result.classes)).all():
        row = int(close.argmin())
        problem = f"holds logs of probabilities that add up to {result.totals[row]:.10g}, not 1."
        binary = Fix("each entry is its own yes/no question", {"binary": True})
        raise BadValue(row, None, problem, fixes=[Fix("they are to be rescaled", {"normalize": True}), binary])
    return result


def _yes_no(values: Array, conventions: Conventions, truth: bool) -> Distribution:
    entries = values.ravel()
    if conventions.scale == "logits":
        _check_logits(values)
        return logits(np.column_stack((np.zeros_like(entries), entries)))
    if conventions.scale == "logprobs":
        _check_logprobs(values)
        return TypedLogYes(entries) if is_typed(values) else _from_log_yes(entries)
    _check_unit_range(values, truth=truth)
    if is_typed(values):
        return rational(np.column_stack((1 - entries, entries)))
    if truth and all_whole(entries):
        return Labels(entries.astype(np.intp), 2)
    return YesNo(entries)


def _from_log_yes(logs: Array) -> Distribution:
    yes, no = np.exp(logs), 0.0 - np.expm1(logs)
    log_no = np.where(yes < 0.5, np.log1p(-yes), np.log(no))
    return Explicit(np.column_stack((no, yes)), np.column_stack((log_no, logs)))


def _check_logits(values: Array) -> None:
    if is_typed(values):
        _refuse(values, np.isinf(to_floats(values)) & (abs(values) != np.inf), "is {}, too large for a logit.")
    else:
        _refuse_nan(values)


def _check_unit_range(values: Array, *, truth: bool) -> None:
    if not (values.min() >= 0 and values.max() <= 1):
        _refuse_nan(values)
        advice = "Write a percentage as 80%." if values.min() >= 0 and values.max() <= 100 and not truth else ""
        remedies = partial(other_readings, values, truth=truth, separate=True)
        _refuse(values, (values < 0) | (values > 1), "is {}, but a probability is between 0 and 1.", advice, remedies)


def _check_logprobs(values: Array) -> None:
    if not values.max() <= 0:
        _refuse_nan(values)
        fixes = [Fix("they are probabilities", {"logprobs": None}), _USE_LOGITS]
        _refuse(values, values > 0, "is {}, but the log of a probability is never above 0.", fixes=lambda _: fixes)


def _refuse_nan(values: Array) -> None:
    _refuse(values, values != values, "is NaN, which is not a number.")


def _refuse(
    values: Array, faults: Array, problem: str, advice: str = "", fixes: Callable[[int], Sequence[Fix]] = lambda row: ()
) -> None:
    if faults.any():
        row, column = first_true(faults)
        raise BadValue(row, column, problem.format(_spelled(values[row, column])), advice, fixes(row))


def _spelled(value: Fraction | float) -> str:
    if isinstance(value, Fraction):
        decimal = Decimal(value.numerator) / value.denominator
        return f"{decimal:g}" if decimal == value and abs(value) < 1e15 else f"{decimal:.6g}"
    return repr(float(value)).removesuffix(".0")


def looks_softmaxed(given: Array, conventions: Conventions) -> bool:
    """Whether these logits are already probabilities. The first rows are enough to tell."""
    if conventions.scale != "logits":
        return False
    values = to_floats(given[:100])
    if not (values[0].min() >= 0 and values.min() >= 0 and values.max() <= 1):
        return False
    if conventions.binary:
        return values.size >= 20
    return bool(np.all(sums_to_one(row_sums(values), values.shape[1])))
