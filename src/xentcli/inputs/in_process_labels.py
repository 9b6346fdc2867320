"""Labels and features, as the Python API takes them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Positions, TextColumn
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution, Labels
from xentcli.core.gain import Cases
from xentcli.core.splits import Feature, are_measurements
from xentcli.errors import XentError
from xentcli.inputs.in_process import NUMERIC_KINDS, Matrix, as_array, is_absent, row_weights
from xentcli.inputs.labels import Classes, YesNoLabels, class_names, merge_spellings
from xentcli.text.names import listed, quoted
from xentcli.text.numbers import cell_number, is_missing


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


def truth_from_labels(labels: Array, pred: Matrix, classes: Sequence[object] | None, positive: object) -> Distribution:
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
        return Labels(labels.astype(np.intp, copy=False), count)
    cells = _coded(labels, "labels")
    return _yes_no_truth(cells, pred, given, positive) if pred.width == 1 else _class_truth(cells, pred, given)


def _are_positions(labels: Array, count: int) -> bool:
    if labels.dtype.kind not in NUMERIC_KINDS:
        return False
    return bool(labels.min() >= 0 and labels.max() < count) and rules.all_whole(labels)


def _class_truth(cells: TextColumn, pred: Matrix, given: list[str] | None) -> Distribution:
    names = given or (class_names(pred.names, cells.names) if pred.is_named else Positions(pred.width))
    known = Classes(names, cells.names, given=bool(given))
    meaning = f"Labels count from 0 to {pred.width - 1}" if known.by_position else f"The classes are {listed(names)}"
    advice = f"{meaning}. Leave the row out, or name the classes in order with classes=[…]."
    return Labels(_label_values(cells, known, advice).astype(np.intp), pred.width)


def _yes_no_truth(cells: TextColumn, pred: Matrix, given: list[str] | None, positive: object) -> Distribution:
    advice = "Say which label pred is the probability of, with positive=LABEL; the rest then count as no."
    column = pred.names[0] if pred.is_named else ""
    try:
        known = YesNoLabels(cells.names, column, None if positive is None else str(positive), given)
    except XentError as error:
        raise XentError(error.problem, advice) from None
    yes = _label_values(cells, known, advice)
    if known.negatives and len(known.negatives) > 1 and not known.positive_seen:
        raise XentError(f"positive is {positive!r}, but the labels are {listed(cells.names)}.")
    return rules.distribution(yes[:, None], Conventions(binary=True), truth=True)


def _label_values(cells: TextColumn, known: Classes | YesNoLabels, advice: str) -> Array:
    values: Array = np.array([known.value(name) for name in cells.names], float)[cells.codes]
    if (unknown := np.isnan(values)).any():
        row = int(unknown.argmax())
        if label := cells.names[cells.codes[row]]:
            raise XentError(f"labels[{row}] is {quoted(label)}, which matches no class.", advice)
        raise XentError(f"labels[{row}] is missing.", "Leave such rows out.")
    return values


def _coded(array: Array, title: str) -> TextColumn:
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
    values, labels = _column(feature, "feature"), _coded(_column(target, "target"), "target")
    if len(values) != len(labels):
        raise XentError(f"feature has {len(values)} values, but target has {len(labels)}.")
    if "" in labels.names:
        raise XentError(f"target[{labels.tolist().index('')}] is missing.", "Leave such rows out.")
    class_of, names = merge_spellings(labels.names)
    cases = Cases(np.zeros(len(labels), np.intp), 1, class_of[labels.codes], len(names), None)
    size = len(values)
    if (counts := row_weights(weights, len(values))) is not None:
        rows = np.flatnonzero(counts)
        values, cases = values[rows], replace(cases, weights=counts).take(rows)
        size = max(len(rows), counts.sum())

    if values.dtype.kind in NUMERIC_KINDS and are_measurements(measured := values.astype(float), size):
        return Feature("feature", measured, None, cases)
    cells = _coded(values, "feature")
    texts, numbers = cells.names, [cell_number(text) for text in cells.names]
    if None not in numbers:
        if are_measurements(measured := np.array(numbers, float), size):
            return Feature("feature", measured[cells.codes], None, cases)
        texts = ["" if is_missing(text) else text for text in texts]
    category_of, categories = merge_spellings(texts)
    return Feature("feature", category_of[cells.codes], categories, cases)


def _column(values: Any, title: str) -> Array:
    array = as_array(list(values) if isinstance(values, str) else values, title, object)
    if array.shape[1:] not in ((), (1,)) or not array.ndim or not array.size:
        raise XentError(f"{title} must be a sequence with at least one value.")
    return array.ravel()
