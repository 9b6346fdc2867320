"""Labels and features, as the Python API takes them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Batch, Positions, TextColumn
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution, Labels
from xentcli.core.gain import Cases
from xentcli.core.splits import Feature, are_measurements
from xentcli.errors import XentError, located
from xentcli.read.arrays import NUMERIC_KINDS, Matrix, as_array, is_absent, lined_up, row_weights
from xentcli.read.checks import ClassOrder
from xentcli.read.classes import Classes, YesNoClasses, spelled_as_labels
from xentcli.read.features import feature_of_texts, is_unknown
from xentcli.text.names import caseless_category_key, label_key


class LabelledRows:
    """A label or a vector of truth for each row of predictions, read a block at a time."""

    def __init__(
        self,
        labels: Any,
        pred: Any,
        conventions: Conventions,
        classes: Sequence[object] | None,
        positive: object,
        ignore: object,
        weights: Any,
    ) -> None:
        given = label_array(labels)
        self.prediction = predictions_for(given, pred)
        self.conventions = replace(conventions, binary=self.prediction.width == 1)
        self.weights = row_weights(weights, self.prediction.array.size // self.prediction.width)
        self.truth: Matrix | Distribution
        self.is_scored: Array | None = None
        known = None
        if given.shape == self.prediction.array.shape and self.prediction.width > 1:  # one-hot or soft labels
            if ignore is not None or positive is not None:
                raise XentError("ignore_label and positive need a label for each row, and these are vectors.")
            vectors = Matrix.of(labels if hasattr(labels, "axes") else given, "labels")
            self.truth, self.prediction = lined_up(vectors, self.prediction, conventions)
        else:
            if ignore is not None:
                self.is_scored = text_column(given.ravel(), "labels").where(
                    lambda each: label_key(each) != label_key(str(ignore))
                )
                if not self.is_scored.any():
                    raise XentError("Every label is the one to ignore.")
                # The ignored rows borrow a real label, so that each row keeps its number in any error.
                given = np.where(self.is_scored.reshape(given.shape), given, given.flat[self.is_scored.argmax()])
            self.truth, known = truth_from_labels(given, self.prediction, classes, positive)
        self.blocks = [
            each for each in self.prediction.blocks() if self.is_scored is None or self.is_scored[each].any()
        ]
        if known and known.by_position and self.prediction.is_named and len(known.names) <= ClassOrder.MOST_CLASSES:
            truth, prediction, _ = self.read(self.blocks[0])
            order = ClassOrder(known, Positions(len(known.names)), "the columns of pred", is_named=True)
            order.add(order.see({}, Batch(np.arange(truth.rows), truth, [prediction], [])))
            order.finish()

    def read(self, block: slice) -> tuple[Distribution, Distribution, Array | None]:
        rows = np.arange(*block.indices(self.prediction.array.size // self.prediction.width))
        kept = block if self.is_scored is None else (rows := rows[self.is_scored[block]])
        truth = (
            self.truth.distribution(block, self.conventions, truth=True)
            if isinstance(self.truth, Matrix)
            else self.truth.take(rows)
        )
        return (
            truth,
            self.prediction.distribution(kept, self.conventions),
            None if self.weights is None else self.weights[kept],
        )


def label_array(labels: Any) -> Array:
    """Numbers as numbers. Anything else stays as it is, since numpy would turn NaN into a name."""
    array = as_array(labels, "labels", object)
    if array.dtype == object and array.size and isinstance(array.flat[0], int | float | np.number | list):
        numbers = as_array(array.tolist(), "labels")
        return numbers if numbers.dtype.kind in NUMERIC_KINDS else array
    return array


def predictions_for(labels: Array, pred: Any) -> Matrix:
    """One probability for each label becomes a column of them, which a Series names."""
    matrix = Matrix.of(pred, "pred")
    if matrix.array.ndim != 1 or labels.shape not in ((matrix.width,), (matrix.width, 1)):
        return matrix
    name = getattr(pred, "name", None)
    return Matrix("pred", matrix.array[:, None], [name] if isinstance(name, str) else None)


def truth_from_labels(
    labels: Array, pred: Matrix, classes: Sequence[object] | None, positive: object
) -> tuple[Distribution, Classes | None]:
    rows = math.prod(pred.row_shape)
    if labels.shape not in ((rows,), pred.row_shape, (*pred.row_shape, 1)) and not labels.size == rows == 1:
        problem = f"labels has shape {labels.shape}, but pred has {pred.array.shape}."
        raise XentError(problem, "Give one label for each row.")
    labels, count = labels.ravel(), max(pred.width, 2)
    given = None if classes is None else list(map(str, as_array(classes, "classes", object).flat))
    if given is not None and len(given) != count:
        raise XentError(f"classes has {len(given)} names, but pred has {count} classes.")
    if positive is not None and pred.width > 1:
        raise XentError(f"positive is for one probability a row, but pred has {count}.", "Name them with classes.")
    if given is None and positive is None and not pred.is_named and _are_positions(labels, count):
        return Labels(labels.astype(np.intp, copy=False), count), None
    cells = text_column(labels, "labels")
    known: Classes
    if pred.width == 1:
        known = YesNoClasses(
            cells.names, pred.names[0] if pred.is_named else "", None if positive is None else str(positive), given
        )
    else:
        names = given or (spelled_as_labels(pred.names, cells.names) if pred.is_named else Positions(count))
        known = Classes(names, cells.names, given=bool(given))
    with located(lambda row, _: f"labels[{row}]"):
        values = known.encode(cells)
    if values.dtype.kind == "f" and np.isnan(values).any():
        raise XentError(f"labels[{np.isnan(values).argmax()}] is missing.", "Leave such rows out.")
    known.final_notes()
    if pred.width == 1:
        return rules.distribution(values[:, None], Conventions(binary=True), truth=True), known
    return Labels(values, count), known


def _are_positions(labels: Array, count: int) -> bool:
    if labels.dtype.kind not in NUMERIC_KINDS:
        return False
    return bool(labels.min() >= 0 and labels.max() < count) and rules.all_whole(labels)


def text_column(array: Array, title: str) -> TextColumn:
    """A sequence as text, with None and NaN as the empty one."""
    found: TextColumn
    if array.dtype.kind in NUMERIC_KINDS:
        distinct, codes = np.unique(array, return_inverse=True)
        found = TextColumn(codes, distinct.tolist())
    else:
        try:
            found = TextColumn.of(array.tolist())
        except TypeError:
            raise XentError(f"{title} must hold single values, such as names or numbers.") from None
    return TextColumn(found.codes, ["" if is_absent(name) else str(name).strip() for name in found.names])


def feature_of(feature: Any, target: Any, weights: Any) -> Feature:
    """The feature's value and the class of each row that has any weight."""
    values, labels = sequence(feature, "feature"), text_column(sequence(target, "target"), "target")
    if len(values) != len(labels):
        raise XentError(f"feature has {len(values)} values, but target has {len(labels)}.")
    if (unknown := labels.where(lambda label: is_unknown(label, among_numbers=False))).any():
        raise XentError(f"target[{unknown.argmax()}] is missing.", "Leave such rows out.")
    labels = labels.merged(caseless_category_key)
    cases = Cases(np.zeros(len(labels), np.intp), 1, labels.codes, len(labels.names), None)
    size = len(values)
    if (counts := row_weights(weights, len(values))) is not None:
        rows = np.flatnonzero(counts)
        values, cases = values[rows], replace(cases, weights=counts).take(rows)
        size = max(len(rows), counts.sum())

    if values.dtype.kind in NUMERIC_KINDS and are_measurements(measured := values.astype(float), size):
        return Feature("feature", measured, None, cases)
    return feature_of_texts("feature", text_column(values, "feature"), cases, size)


def sequence(values: Any, title: str) -> Array:
    array = as_array(list(values) if isinstance(values, str) else values, title, object)
    if array.shape[1:] not in ((), (1,)) or not array.ndim or not array.size:
        raise XentError(f"{title} must be a sequence with at least one value.")
    return array.ravel()
