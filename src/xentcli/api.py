"""The measures as Python functions. They validate as the command does, and raise `XentError`, a ValueError.

Each takes lists, numpy arrays or pandas objects, and works along the last axis. A single number is the
probability of yes. Classes match by name where both sides have names; rows always pair by position.
Answers are in nats unless `base` says otherwise.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from xentcli.core import measures, rules
from xentcli.core.arrays import Array
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution
from xentcli.core.splits import Split
from xentcli.core.tally import Mean, merged
from xentcli.core.temperature import Scores, best_temperature, quick_temperature
from xentcli.errors import Fix, XentError
from xentcli.parallel import ordered_map
from xentcli.read import arrays
from xentcli.read.array_labels import LabelledRows, feature_of
from xentcli.read.arrays import Matrix, conventions_of, unit_of

Numbers = ArrayLike | Mapping[Any, float]
Result = float | NDArray[np.float64]


@contextmanager
def _in_python_terms(*keywords: str) -> Iterator[None]:
    """Fixes are spelled as those of the function's keywords, and infinity is an answer, not a warning."""
    try:
        with np.errstate(all="ignore"):
            yield
    except XentError as error:
        fixes = [fix for fix in error.fixes if {name for name, value in fix.options.items() if value} <= set(keywords)]
        lines = [_as_advice(fix) for fix in fixes if any(fix.options.values()) and not fix.command]
        raise XentError(error.problem, "\n".join([*lines, error.advice]).strip()) from None


def _as_advice(fix: Fix) -> str:
    values = {name: value for name, value in fix.options.items() if value}
    if fix.is_hint:
        return f"To {fix.meaning}, give {', '.join(f'{name}=' for name in values)}."
    keywords = (f"{name}={str(value).split(',') if name == 'classes' else value!r}" for name, value in values.items())
    return f"Add {', '.join(keywords)} ({fix.meaning})."


def self_information(p: Numbers, *, base: float | None = None, logits: bool = False, normalize: bool = False) -> Result:
    """−log p of each event: how surprising it is.

    >>> self_information([0.5, 0.25], base=2)
    array([1., 2.])
    """
    with _in_python_terms("logits", "normalize"):
        events = Matrix.of(p, "p")
        conventions = conventions_of(logits, normalize, binary=logits and events.width == 1)

        def information(block: slice) -> Array:
            with events.rows(block) as values:
                return 0.0 - rules.event_logs(values, conventions)

        return unit_of(base).of(_gathered(information, events, events.array.shape))


def entropy(p: Numbers, *, base: float | None = None, logits: bool = False, normalize: bool = False) -> Result:
    """−Σ p·log p: how uncertain a distribution is. Whole numbers are counts.

    >>> entropy([0.5, 0.5], base=2)
    1.0
    >>> entropy([[6, 0], [3, 3]]).round(4)
    array([0.    , 0.6931])
    """
    with _in_python_terms("logits", "normalize"):
        matrix = Matrix.of(p, "p").downwards()
        counts = not logits and (rules.are_counts(matrix.array) or (normalize and bool(matrix.array.any())))
        if counts and not normalize and matrix.array.size == 1 and matrix.array.max() > 1 and not matrix.is_named:
            raise XentError(f"{matrix.array.item()} alone is neither a probability nor a distribution.")
        if (
            counts
            and not normalize
            and not matrix.is_named
            and not matrix.is_table
            and rules.may_be_observations(matrix.array)
        ):
            raise XentError(
                "These zeros and ones could be observations, or counts of outcomes.",
                "For observations, give their counts.",
                [Fix("they are counts", {"normalize": True})],
            )
        conventions = conventions_of(logits, normalize or counts, binary=matrix.width == 1 and not counts)
        nats = _gathered(
            lambda block: measures.entropy(matrix.distribution(block, conventions)), matrix, matrix.row_shape
        )
        return unit_of(base).of(nats)


def cross_entropy(
    true: Numbers,
    pred: Numbers,
    *,
    base: float | None = None,
    logits: bool = False,
    normalize: bool = False,
    clip: float | None = None,
) -> Result:
    """−Σ p·log q: the surprise, on average, of someone who believes `pred` when `true` holds.

    >>> round(cross_entropy([0, 1, 0], [0.1, 0.8, 0.1]), 4)
    0.2231
    >>> cross_entropy([1, 0], [45, 0], logits=True)
    2.8625185805493937e-20
    """
    return _two_sided(measures.cross_entropy, true, pred, base, conventions_of(logits, normalize, clip))


def kl_divergence(
    true: Numbers,
    pred: Numbers,
    *,
    base: float | None = None,
    logits: bool = False,
    normalize: bool = False,
    clip: float | None = None,
    true_logits: bool = False,
) -> Result:
    """Σ p·log(p/q): the extra surprise from believing `pred`. It is never negative.

    >>> round(kl_divergence({"cat": 0.7, "dog": 0.3}, {"dog": 0.6, "cat": 0.4}), 4)
    0.1838
    """
    conventions = replace(conventions_of(logits, normalize, clip), true_logits=true_logits)
    return _two_sided(measures.kl_divergence, true, pred, base, conventions, "true_logits")


def jensen_shannon(
    p: Numbers, q: Numbers, *, base: float | None = None, logits: bool = False, normalize: bool = False
) -> Result:
    """The mean KL of p and q from their midpoint. It is the divergence, whose square root is scipy's distance.

    >>> jensen_shannon([1, 0], [0, 1], base=2)
    1.0
    """
    return _two_sided(
        measures.jensen_shannon, p, q, base, replace(conventions_of(logits, normalize), true_logits=logits)
    )


def mutual_information(
    x: ArrayLike, y: ArrayLike | None = None, *, base: float | None = None, normalize: bool = False
) -> float:
    """I(X;Y), of a joint table of probabilities or counts, or of two sequences of observations.

    >>> mutual_information([[0.5, 0], [0, 0.5]], base=2)
    1.0
    >>> mutual_information(["a", "a", "b", "b"], [0, 1, 0, 1])
    0.0
    """
    from xentcli.read.array_samples import cross_table_of

    with _in_python_terms("normalize"):
        return unit_of(base).of(cross_table_of(x, y, normalize=normalize).joint.mutual_information)


def drift(before: ArrayLike, after: ArrayLike, *, base: float | None = None, bins: int = 10) -> float:
    """The Jensen–Shannon divergence between two raw samples of one column. Measurements are cut into `bins`.

    >>> round(drift(["a", "a", "b", "b"], ["a", "a", "b", "c"]), 4)
    0.1079
    """
    from xentcli.read.array_samples import shift_of

    with _in_python_terms():
        return unit_of(base).of(shift_of(before, after, bins).jensen_shannon)


def softmax(z: Numbers, *, temperature: float = 1) -> NDArray[np.float64]:
    """exp(z) / Σ exp(z): scores as probabilities.

    >>> softmax([2, 1, 0.1]).round(4)
    array([0.659 , 0.2424, 0.0986])
    """
    with _in_python_terms():
        scores = Matrix.of(z, "z").downwards()
        divisor = arrays.number_between("temperature", temperature, 0)

        def probabilities(block: slice) -> Array:
            with scores.rows(block) as values:
                return rules.logits(values.astype(float, copy=False), divisor).p

        return np.asarray(_gathered(probabilities, scores, scores.array.shape))


def log_loss(
    labels: ArrayLike,
    pred: ArrayLike,
    *,
    base: float | None = None,
    logits: bool = False,
    normalize: bool = False,
    weights: ArrayLike | None = None,
    clip: float | None = None,
    classes: Sequence[object] | None = None,
    positive: object = None,
    ignore_label: object = None,
) -> float:
    """The mean cross-entropy over rows, divided by the sum of `weights`.

    `pred` has a vector for each label, or one probability of yes. Labels match a DataFrame's columns or `classes`
    by name, and are otherwise positions from 0. `positive` is the label that one probability is for.

    >>> round(log_loss([1, 0], [0.9, 0.2]), 4)
    0.1643
    >>> round(log_loss(["win", "lose"], [[0.9, 0.1], [0.2, 0.8]], classes=["win", "lose"]), 4)
    0.1643
    """
    with _in_python_terms("logits", "normalize", "classes", "positive", "ignore_label"):
        rows = LabelledRows(
            labels, pred, conventions_of(logits, normalize, clip), classes, positive, ignore_label, weights
        )

        def mean(block: slice) -> Mean:
            truth, prediction, row_weights = rows.read(block)
            return Mean.of(measures.cross_entropy(truth, prediction), row_weights)

        return unit_of(base).of(merged(ordered_map(mean, rows.blocks)).value)


def fit_temperature(
    labels: ArrayLike,
    pred: ArrayLike,
    *,
    logits: bool = False,
    normalize: bool = False,
    weights: ArrayLike | None = None,
    clip: float | None = None,
    classes: Sequence[object] | None = None,
    positive: object = None,
    ignore_label: object = None,
) -> float:
    """The T at which softmax(log q / T) has the least `log_loss`; 0 or inf if the loss falls without end that way.

    >>> round(fit_temperature([1, 1, 1, 0], [0.9] * 4), 4)
    2.0
    """
    with _in_python_terms("logits", "normalize", "classes", "positive", "ignore_label"):
        rows = LabelledRows(
            labels, pred, conventions_of(logits, normalize, clip), classes, positive, ignore_label, weights
        )
        blocks = list(ordered_map(lambda block: Scores.of(*rows.read(block)), rows.blocks))

        def derivatives(inverse: float) -> Array:
            return merged(ordered_map(lambda scores: scores.derivatives(inverse), blocks))

        return best_temperature(
            derivatives, merged(ordered_map(Scores.slopes_at_the_ends, blocks)), quick_temperature(blocks[0])
        )


def perplexity(logprobs: Iterable[Any], *, pad: float | str | None = None, skip_missing: bool = False) -> float:
    """exp of the mean loss over all tokens, from their natural logs: one list, or one for each sequence.

    A first token of None is left out. `pad` is the value that pads short sequences, or "none".

    >>> round(perplexity([[None, -0.5, -2], [None, -1]]), 4)
    3.2113
    """
    from xentcli.read.array_samples import token_losses

    with _in_python_terms("pad", "skip_missing"):
        return float(np.exp(Mean.of(token_losses(logprobs, pad, skip_missing=skip_missing)).value))


def information_gain(
    feature: Iterable[Hashable], target: Iterable[Hashable], *, base: float | None = 2, weights: ArrayLike | None = None
) -> float:
    """H(target) − H(target | feature), in bits as textbooks give it. A measurement is split at its best threshold.

    >>> round(information_gain(["a", "a", "a", "b", "b", "b"], ["y", "y", "n", "n", "n", "n"]), 4)
    0.4591
    """
    with _in_python_terms():
        return unit_of(base).of(Split(feature_of(feature, target, weights)).gain)


def _two_sided(
    measure: Callable[[Distribution, Distribution], Array],
    true: Numbers,
    pred: Numbers,
    base: float | None,
    stated: Conventions,
    *keywords: str,
) -> Result:
    with _in_python_terms("logits", "normalize", *keywords):
        truth, prediction = arrays.lined_up(Matrix.of(true, "true"), Matrix.of(pred, "pred"), stated)
        conventions = replace(stated, binary=truth.width == 1)

        def rows(block: slice) -> Array:
            return measure(
                truth.distribution(block, conventions, truth=True), prediction.distribution(block, conventions)
            )

        return unit_of(base).of(_gathered(rows, prediction, prediction.row_shape))


def _gathered(work: Callable[[slice], Array], matrix: Matrix, shape: tuple[int, ...]) -> Result:
    blocks = matrix.blocks()
    values = work(blocks[0]) if len(blocks) == 1 else np.concatenate(list(ordered_map(work, blocks)))
    return values.reshape(shape) if shape else float(values.item())
