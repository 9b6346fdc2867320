"""Each measure, once: as terms for each class, and as their sum for each row."""

import math
from functools import reduce

import numpy as np

from xentcli.core.arrays import Array, row_squares, row_sums
from xentcli.core.distribution import UNDERFLOW, Cooled, Distribution, Labels, Logits, YesNo
from xentcli.core.exact import log_fractions, to_floats

_NEAR = 0.01  # closer than this, exp(x) - 1 - x cancels and its series takes over
_FAR = 30.0  # beyond this, a log ratio is too large for anything to cancel
_HUGE_LOG = 1e18  # beside this, the log of any typed probability is negligible
_MOST_FROM_FLOAT32 = 1e6
_ALL = slice(None)
_STRIP = 1 << 15  # entries worked on at a time, so that a huge row's scratch stays in the cache


def cross_entropy_terms(truth: Distribution, prediction: Distribution, classes: slice = _ALL) -> Array:
    """−p·ln q, where 0·ln 0 is 0."""
    terms: Array = truth.p[:, classes] * prediction.log_p[:, classes]
    if np.isnan(terms.min()):
        undefined = np.isnan(terms)
        terms[undefined] = np.where(truth.log_p[:, classes][undefined] == -np.inf, 0, -np.inf)
    np.subtract(0.0, terms, out=terms)
    return terms if truth is prediction else _with_faint_terms(terms, truth, prediction, classes)


def _with_faint_terms(terms: Array, truth: Distribution, prediction: Distribution, classes: slice = _ALL) -> Array:
    """A probability too small for a float still counts against a huge log: 1e-400 · 1e300."""
    p = truth.p[:, classes]
    if p.min() < UNDERFLOW and (log_q := prediction.log_p[:, classes]).min() < -_HUGE_LOG:
        log_p = truth.log_p[:, classes]
        faint = (p < UNDERFLOW) & (log_p > -np.inf) & (log_q < -_HUGE_LOG)
        terms[faint] = np.exp(log_p[faint] + np.log(-log_q[faint]))
    return terms


def cross_entropy(truth: Distribution, prediction: Distribution) -> Array:
    if isinstance(truth, Labels):
        return 0.0 - prediction.log_at(truth.index)
    strips = (slice(start, start + _STRIP) for start in range(0, truth.classes, _STRIP))
    sums: Array = reduce(np.add, (row_sums(cross_entropy_terms(truth, prediction, strip)) for strip in strips))
    return sums


def entropy_terms(distribution: Distribution) -> Array:
    return cross_entropy_terms(distribution, distribution)


def entropy(distribution: Distribution) -> Array:
    if isinstance(distribution, Labels):
        return np.zeros(distribution.rows)
    return cross_entropy(distribution, distribution)


def log_ratio(truth: Distribution, prediction: Distribution) -> Array:
    """ln(q/p), which is NaN where both are 0."""
    ratio: Array = prediction.p / truth.p
    np.log(ratio, out=ratio)
    if min(truth.p.min(), prediction.p.min()) < UNDERFLOW:
        faint = (truth.p < UNDERFLOW) | (prediction.p < UNDERFLOW)
        ratio[faint] = prediction.log_p[faint] - truth.log_p[faint]
    if (p := truth.precise()) is not None and (q := prediction.precise()) is not None:
        near = (abs(ratio) < 0.5) & (truth.p > UNDERFLOW)
        ratio[near] = log_fractions(q[near] / p[near])
    return ratio


def exp_excess(x: Array) -> Array:
    """exp(x) − 1 − x, which is never negative."""
    excess: Array = np.expm1(x) - x
    near = np.flatnonzero(abs(x) < _NEAR)
    if len(near):
        small = x[near]
        series = np.zeros_like(small)
        for order in range(7, 1, -1):
            series = series * small + 1 / math.factorial(order)
        excess[near] = series * small * small
    return excess


def divergence_terms(p: Array, q: Array, log_q_over_p: Array) -> Array:
    """p·ln(p/q) + q − p. These have the sum of KL's own terms, but none is negative, so nothing cancels."""
    shape = log_q_over_p.shape
    p, q, ratios = p.ravel(), q.ravel(), log_q_over_p.ravel()
    terms = np.empty(len(ratios))
    for start in range(0, len(ratios), _STRIP):
        strip = slice(start, start + _STRIP)
        np.multiply(p[strip], exp_excess(ratios[strip]), out=terms[strip])
        far = start + np.flatnonzero(~(abs(ratios[strip]) < _FAR))
        if len(far):
            terms[far] = q[far] - p[far] + _mass_times_log(p[far], ratios[far])
    return terms.reshape(shape)


def kl_terms(truth: Distribution, prediction: Distribution) -> Array:
    """p·ln(p/q), as a textbook writes them."""
    return _with_faint_terms(_mass_times_log(truth.p, log_ratio(truth, prediction)), truth, prediction)


def _mass_times_log(p: Array, log_q_over_p: Array) -> Array:
    finite = np.where(np.isfinite(log_q_over_p), 0.0 - p * log_q_over_p, 0.0)
    return np.where(log_q_over_p == -np.inf, np.inf, finite)


def kl_divergence(truth: Distribution, prediction: Distribution) -> Array:
    if isinstance(truth, Labels):
        return cross_entropy(truth, prediction)
    if isinstance(truth, Logits) and isinstance(prediction, Logits) and truth.narrow and prediction.narrow:
        return _kl_of_narrow_logits(*truth.narrow, *prediction.narrow)
    terms = divergence_terms(truth.p, prediction.p, log_ratio(truth, prediction))
    # Clipping takes a row's sum away from 1, unless two classes trade the same amount.
    if truth.classes != 2 and (truth.unclipped is not truth or prediction.unclipped is not prediction):
        return np.maximum(row_sums(_with_clipped_terms(terms, truth, prediction)), 0.0)
    return row_sums(_with_faint_terms(terms, truth, prediction))


def _kl_of_narrow_logits(truth: Logits, true_divisor: float, prediction: Logits, divisor: float) -> Array:
    """Σp·(a − b) + ln(Σeᵇ/Σeᵃ) in float32, on a few rows at a time so that they stay in the cache."""
    step, found = max(2 * _STRIP // truth.classes, 1), np.empty(truth.rows)
    for start in range(0, truth.rows, step):
        rows = slice(start, start + step)
        a, b = (side.values[rows] - side.top[rows, None] for side in (truth, prediction))
        if true_divisor != 1 or divisor != 1:
            a /= np.float32(true_divisor)
            b /= np.float32(divisor)
        gaps = a - b
        p_total, q_total = (np.exp(each, out=each).sum(axis=1).astype(float) for each in (a, b))
        gaps *= a
        found[rows] = gaps.sum(axis=1) / p_total + np.log(q_total / p_total)
    if len(odd := np.flatnonzero(~(found < _MOST_FROM_FLOAT32))):  # such as rows with a class masked by −inf
        sides = (truth, true_divisor), (prediction, divisor)
        found[odd] = kl_divergence(*(Cooled(Logits(side.values[odd].astype(float)), own) for side, own in sides))
    return np.maximum(found, 0)


def _with_clipped_terms(terms: Array, truth: Distribution, prediction: Distribution) -> Array:
    """A clipped class takes its q − p from before the clipping, so that those parts still add up to 0."""
    clipped = (truth.log_p != truth.unclipped.log_p) | (prediction.log_p != prediction.unclipped.log_p)
    near_one = truth.p * (truth.log_p - prediction.log_p)
    textbook = np.where(_both_likely(truth, prediction), near_one, kl_terms(truth, prediction))
    return np.where(clipped, textbook + residuals(truth.unclipped, prediction.unclipped), terms)


def _both_likely(truth: Distribution, prediction: Distribution) -> Array:
    """Where the logs hold more digits than the probabilities do."""
    return (truth.p > 0.5) & (prediction.p > 0.5)


def jensen_shannon_terms(first: Distribution, second: Distribution) -> Array:
    """Each class's part of the mean divergence of the two from their midpoint."""
    midpoint = (first.p + second.p) / 2

    def from_midpoint(p: Array, ratio: Array) -> Array:
        halfway = np.where(ratio < _FAR, np.log1p(np.expm1(ratio) / 2), ratio - math.log(2))
        return divergence_terms(p, midpoint, halfway)

    ratio = log_ratio(first, second)
    terms: Array = (from_midpoint(first.p, ratio) + from_midpoint(second.p, -ratio)) / 2
    return terms


def jensen_shannon(first: Distribution, second: Distribution) -> Array:
    return row_sums(jensen_shannon_terms(first, second))


def residuals(truth: Distribution, prediction: Distribution) -> Array:
    """q − p, which is also the slope of cross-entropy with respect to the logits."""
    if (p := truth.precise()) is not None and (q := prediction.precise()) is not None:
        return to_floats(q - p) + 0.0
    if isinstance(truth, YesNo) and isinstance(prediction, YesNo):
        return np.column_stack((truth.yes - prediction.yes, prediction.yes - truth.yes))
    near_one = np.expm1(prediction.log_p) - np.expm1(truth.log_p)
    return np.where(_both_likely(truth, prediction), near_one, prediction.p - truth.p)


def squared_error(truth: Distribution, prediction: Distribution, *, yes_no: bool) -> Array:
    """The Brier score: Σ(p−q)² over the classes, or (y−q)² for one yes/no probability."""
    if not isinstance(truth, Labels):
        errors = row_squares(residuals(truth, prediction))
    elif isinstance(prediction, YesNo):
        errors = 2 * np.square(truth.index - prediction.yes)
    else:
        errors = prediction.squares() - 2 * np.exp(prediction.log_at(truth.index)) + 1
        close = np.flatnonzero(errors < 1e-3)  # the short cut cancels on these rows
        if len(close):
            errors[close] = row_squares(residuals(truth.take(close), prediction.take(close)))
    return errors / 2 if yes_no else errors


def slopes(truth: Distribution, prediction: Distribution, *, yes_no: bool) -> tuple[Array, Array]:
    """The slopes of cross-entropy and of half the squared error, with respect to the logits."""
    q, error = prediction.p, residuals(truth, prediction)
    if yes_no:
        return error[:, 1:], error[:, 1:] * q[:, 1:] * q[:, :1]
    # Measuring from the top class's error keeps the digits of a saturated output's slope.
    relative = error - np.take_along_axis(error, prediction.mode[:, None], axis=1)
    return error, q * (relative - row_sums(q * relative)[:, None]) + 0.0
