"""Conventions and slips that give another number. `--expect` computes every one, in the same pass.

To add one, write a function from a Trial to each row's value (None where it cannot apply), and list it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, row_sums
from xentcli.core.batch import Batch
from xentcli.core.conventions import BITS, NATS, Conventions, Unit
from xentcli.core.distribution import Clipped, Distribution, Explicit, Labels, Logits, Weights, YesNo
from xentcli.core.exact import to_floats
from xentcli.core.tally import Mean, Tally
from xentcli.stats.one_pass import Scored


@dataclass(eq=False)
class Trial:
    """One batch, and the facts that decide which slips could have been made."""

    measure: str  # entropy, xent or kl
    batch: Batch
    conventions: Conventions
    sorted_order: Array | None = None  # each class's place in sorted order, if that is another order
    class_weights: Array | None = None

    @property
    def truth(self) -> Distribution:
        return self.batch.truth

    @property
    def prediction(self) -> Distribution:
        """Before any --clip."""
        return self.batch.predictions[0].unclipped

    def value(self, prediction: Distribution, truth: Distribution | None = None) -> Array:
        """The textbook formula, which is what other tools use even on rows that do not sum to 1."""
        truth = truth or self.truth
        if self.measure == "entropy":
            return measures.entropy(prediction)
        if self.measure == "kl" and not isinstance(truth, Labels):
            return row_sums(measures.kl_terms(truth, prediction))
        return measures.cross_entropy(truth, prediction)


Rows = Callable[[Trial], Array | None]


def _two_sided(rows: Rows) -> Rows:
    return lambda trial: None if trial.measure == "entropy" else rows(trial)


def _as_given(distribution: Distribution) -> Distribution:
    if distribution.totals is None:
        return distribution
    totals = distribution.totals[:, None]
    return Explicit(distribution.p * totals, distribution.log_p + np.log(totals))


def _swapped(trial: Trial) -> Array:
    return trial.value(trial.truth, trial.prediction)


def _cross_entropy_for_kl(trial: Trial) -> Array | None:
    return measures.cross_entropy(trial.truth, trial.prediction) if trial.measure == "kl" else None


def _kl_for_cross_entropy(trial: Trial) -> Array | None:
    return measures.kl_divergence(trial.truth, trial.prediction) if trial.measure == "xent" else None


def _softmax_twice(trial: Trial) -> Array:
    p = trial.prediction.p
    return trial.value(Logits(p * [0, 1] if trial.conventions.binary else p))


def _logits_rescaled(trial: Trial) -> Array | None:
    if trial.conventions.scale != "logits":
        return None
    given = to_floats(trial.batch.given[0]).astype(float)
    if trial.conventions.binary:
        return trial.value(YesNo(given.ravel()))
    shares = given / row_sums(given)[:, None]
    return trial.value(Explicit(shares, np.log(shares)))


def _binary_for_categorical(trial: Trial, *, summed: bool = False) -> Array | None:
    if trial.conventions.binary:
        return None
    prediction: Distribution = YesNo(trial.prediction.p.ravel())
    if trial.conventions.scale == "logits":
        scores = to_floats(trial.batch.given[0]).ravel().clip(-1e300, 1e300).astype(float)
        prediction = Logits(np.column_stack((np.zeros_like(scores), scores)))
    yes = trial.truth.p.ravel()
    truth = Labels(yes.astype(np.intp), 2) if isinstance(trial.truth, Labels) else YesNo(yes)
    totals = row_sums(trial.value(prediction, truth).reshape(trial.truth.rows, -1))
    return totals if summed else totals / trial.truth.classes


def _yes_terms_only(trial: Trial) -> Array | None:
    if not trial.conventions.binary or trial.measure == "kl":
        return None
    return measures.cross_entropy_terms(trial.truth, trial.prediction)[:, 1]


def _sorted_columns(trial: Trial) -> Array | None:
    order, truth = trial.sorted_order, trial.truth
    if order is None:
        return None
    if isinstance(truth, Labels):
        return trial.value(trial.prediction, Labels(order[truth.index], truth.classes))
    return trial.value(trial.prediction, Weights(truth.p[:, np.argsort(order)]))


def _not_rescaled(trial: Trial) -> Array:
    return trial.value(_as_given(trial.prediction), _as_given(trial.truth))


def _not_clipped(trial: Trial) -> Array | None:
    return None if trial.conventions.clip is None else trial.value(trial.prediction)


def _clipped(limit: float) -> Rows:
    return _two_sided(lambda trial: trial.value(Clipped(trial.prediction, Fraction(limit))))


def _clipped_yes(limit: float, kind: type) -> Rows:
    """Clipping a yes/no probability in floats, where 1 − limit rounds and so moves the loss of a no."""

    def rows(trial: Trial) -> Array | None:
        if not trial.conventions.binary:
            return None
        return trial.value(YesNo(trial.prediction.p[:, 1].clip(limit, float(kind(1 - limit)))))

    return _two_sided(rows)


def _clipped_then_rescaled(trial: Trial) -> Array:
    return trial.value(Weights(trial.prediction.p.clip(1e-6, 1 - 1e-6)))


def _with_epsilon_in_the_log(trial: Trial) -> Array | None:
    """In float32, where 1 − ε rounds, and so a sure and wrong no loses less than a sure and wrong yes."""
    if not trial.conventions.binary or trial.measure != "xent":
        return None
    epsilon = np.float32(1e-7)
    yes = trial.prediction.p[:, 1].astype(np.float32).clip(epsilon, 1 - epsilon)
    padded = np.column_stack((1 - yes + epsilon, yes + epsilon)).astype(float)
    return trial.value(Explicit(padded, np.log(padded)))


def _each_term_weighed(trial: Trial) -> Array | None:
    """Each class's term has its own class's weight. The mean then multiplies by the row's, so that is divided out."""
    if (
        trial.class_weights is None
        or trial.measure != "xent"
        or isinstance(trial.truth, Labels)
        or trial.batch.questions > 1
    ):
        return None
    smooth, truth = float(trial.conventions.smooth), trial.truth
    if smooth == 1:
        return None
    own = row_sums((truth.p - smooth / truth.classes) / (1 - smooth) * trial.class_weights)
    return row_sums(measures.cross_entropy_terms(truth, trial.prediction) * trial.class_weights) / own


def _jensen_shannon(trial: Trial, *, root_in: Unit | None = None) -> Array | None:
    if trial.measure != "kl":
        return None
    nats = measures.jensen_shannon(trial.truth, trial.prediction)
    return nats if root_in is None else np.sqrt(root_in.of(nats))


def _log_floored(trial: Trial) -> Array:
    return trial.value(Explicit(trial.prediction.p, trial.prediction.log_p.clip(-100)))


_KERAS, _KAGGLE = "clipping at 1e-7, as Keras does", "clipping at 1e-15, as Kaggle does"
_SKLEARN = "clipping at 2^-{}, as scikit-learn does in {}"

_EACH_TERM = "class weights on each class's term of a smoothed or soft truth, as PyTorch has them, and not on the row"
_JENSEN_SHANNON = "the Jensen–Shannon divergence in place of KL"
_DISTANCE = "the Jensen–Shannon distance in place of KL: the square root of the divergence"
_FLOAT32_DRIFT = 3e-5  # a running float32 sum over ten million rows, in batches of 32, is off by about this share
# Each has what was done, how to get the same from xent, and the function that does it.
CAUSES: list[tuple[str, str, Rows]] = [
    ("swapped arguments: the prediction taken as the truth", "--true and --pred exchanged", _two_sided(_swapped)),
    ("cross-entropy in place of KL", "xent xent", _cross_entropy_for_kl),
    ("KL in place of cross-entropy: the truth's entropy is missing", "xent kl", _kl_for_cross_entropy),
    ("softmax (or sigmoid) applied twice: probabilities taken for logits", "--logits", _softmax_twice),
    ("logits rescaled as if they were probabilities", "--normalize in place of --logits", _logits_rescaled),
    ("the binary formula on each class, averaged, in place of the categorical", "--binary", _binary_for_categorical),
    (
        "the binary formula on each class, summed, in place of the categorical",
        "--binary --sum",
        lambda trial: _binary_for_categorical(trial, summed=True),
    ),
    ("the categorical formula on yes/no probabilities: the terms for no are missing", "", _yes_terms_only),
    ("columns taken to be in sorted label order, as scikit-learn does", "", _sorted_columns),
    ("no rescaling: the numbers used as given, though they do not sum to 1", "", _not_rescaled),
    (_EACH_TERM, "", _each_term_weighed),
    (_JENSEN_SHANNON, "", _jensen_shannon),
    (f"{_DISTANCE} in nats, as scipy's jensenshannon gives it", "", partial(_jensen_shannon, root_in=NATS)),
    (f"{_DISTANCE} in bits", "", partial(_jensen_shannon, root_in=BITS)),
    ("no clipping", "no --clip", _not_clipped),
    (_SKLEARN.format(52, "float64"), "--clip 2.220446049250313e-16", _clipped(2**-52)),
    (_SKLEARN.format(23, "float32"), "--clip 1.1920928955078125e-7", _clipped(2**-23)),
    (_KERAS, "--clip 1e-7", _clipped(1e-7)),
    (_KERAS, "", _clipped_yes(1e-7, np.float32)),
    ("clipping at 1e-7 and adding 1e-7 inside the log, as Keras 2 does", "", _with_epsilon_in_the_log),
    (_KAGGLE, "--clip 1e-15", _clipped(1e-15)),
    (_KAGGLE, "", _clipped_yes(1e-15, float)),
    ("clipping at 1e-6, as older mljar does", "--clip 1e-6", _clipped(1e-6)),
    ("clipping at 1e-6, as older mljar does", "", _two_sided(_clipped_then_rescaled)),
    ("each log held above −100, as PyTorch's BCELoss does", "--clip 3.720075976020836e-44", _two_sided(_log_floored)),
]


@dataclass(eq=False)
class Outcome(Tally):
    mean: Mean
    undefined: int  # blocks in which it gave NaN, which matches nothing


def try_causes(trial: Trial) -> dict[int, Outcome]:
    """What each cause gives on this batch, by its place in CAUSES."""
    batch, found = trial.batch, ((place, rows(trial)) for place, (_, _, rows) in enumerate(CAUSES))
    return {
        place: Outcome(Mean.of(batch.per_row(values), batch.weights), int(np.isnan(values.min())))
        for place, values in found
        if values is not None
    }


def _on_a_table(measure: str, scored: Scored) -> dict[int, Outcome]:
    dataset = scored.dataset
    return try_causes(
        Trial(measure, scored.batch, dataset.conventions, dataset.sorted_order, dataset.builder.class_weights)
    )


TRIALS = {measure: partial(_on_a_table, measure) for measure in ("entropy", "xent", "kl")}


@dataclass(eq=False)
class Candidate:
    cause: str
    option: str
    value: float
    is_in_nats: bool = True  # and so changes with the base


def from_causes(outcomes: dict[int, Outcome], rows: int, *, summed: bool) -> list[Candidate]:
    found = []
    for place, outcome in sorted(outcomes.items()):
        cause, option, _ = CAUSES[place]
        if not outcome.undefined:
            found.append(
                Candidate(cause, option, outcome.mean.sum if summed else outcome.mean.value, _DISTANCE not in cause)
            )
            if cause == _EACH_TERM:  # given probabilities as its target, PyTorch divides by the rows
                found.append(Candidate(f"{cause}; divided by the number of rows", "", outcome.mean.sum / rows))
    return found


def from_divisors(mean: Mean, rows: int, classes: int, questions: int, summed: bool) -> list[Candidate]:
    """The same row values, reduced in another way."""
    value = mean.sum if summed else mean.value
    candidates = [
        Candidate("the mean in place of the sum", "no --sum", mean.value)
        if summed
        else Candidate("the sum in place of the mean", "--sum", mean.sum),
        Candidate(f"the mean over the {classes} classes in place of their sum", "", value / classes),
    ]
    if questions > 1:
        candidates.append(Candidate("the sum over each row's labels in place of their mean", "", value * questions))
    if mean.divisor != rows * questions:
        cause = "weights divided by the number of rows in place of their own sum, as Keras does"
        candidates.append(Candidate(cause, "", mean.sum / (rows * questions)))
    return candidates


@dataclass(eq=False)
class Expected:
    """A value from elsewhere, as it was written."""

    text: str
    value: float
    last_digit: float

    def matches(self, value: float) -> bool:
        if math.isinf(self.value) or math.isinf(value):
            return value == self.value
        tolerance = max(min(self.last_digit, 0.05), 1e-6 * abs(self.value))
        return abs(value - self.value) <= tolerance * (1 + 1e-9)


def explanations(expected: Expected, nats: float, unit: Unit, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Every single cause that gives the expected value; failing that, a cause together with another base."""
    bases = {NATS: "--nats", BITS: "--bits", Unit(Fraction(10)): "--base 10"}
    others = {other: option for other, option in bases.items() if other != unit}
    single = [
        Candidate(f"another base: logs to base {other.base_text}, which give {other.name}", option, other.of(nats))
        for other, option in others.items()
    ]
    candidates = [*candidates, Candidate("a dropped minus sign", "", -nats)]
    single += [replace(each, value=unit.of(each.value)) if each.is_in_nats else each for each in candidates]
    single.append(Candidate("the perplexity, which is e to the power of this in nats", "", float(np.exp(nats))))
    double = [
        Candidate(f"{each.cause}; and in {other.name}", each.option and f"{each.option} {option}", other.of(each.value))
        for other, option in others.items()
        for each in candidates
        # With few digits to match, so many pairs would offer a coincidence.
        if each.is_in_nats and expected.last_digit <= 1e-2 * abs(expected.value)
    ]
    for group in (single, double):
        if found := {each.cause: each for each in reversed(group) if expected.matches(each.value)}:
            return sorted(found.values(), key=group.index)
    return float32_rounding(expected, unit.of(nats))


def float32_rounding(expected: Expected, value: float) -> list[Candidate]:
    if not (0 < abs(value) < math.inf and math.isclose(expected.value, value, rel_tol=_FLOAT32_DRIFT)):
        return []
    parts = f"{abs(expected.value / value - 1) * 1e6:.2g} parts in a million"
    return [Candidate(f"rounding in a float32 sum, which can account for its {parts}", "", expected.value)]
