"""A truth and predictions that are all in memory, as one batch."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Adjustments, Batch
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution
from xentcli.core.tally import Rescaling
from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.given import Given
from xentcli.inputs.labels import Classes, YesNoLabels, class_weights
from xentcli.inputs.line_up import LinedUp, one_number_error, refuse_labels_as_truth, same_classes, same_questions
from xentcli.inputs.reading import Reading, weigh
from xentcli.text.names import label_key, quoted


def pair_in_memory(truth: Given | list[str], predictions: list[Given], models: list[str], choices: Choices) -> Reading:
    """`truth` is vectors, or labels."""
    labels = truth if isinstance(truth, list) else []
    sides = predictions if isinstance(truth, list) else [truth, *predictions]
    conventions = replace(choices.conventions, binary=_is_yes_no(sides, choices.conventions, labelled=bool(labels)))
    if isinstance(truth, Given):
        refuse_labels_as_truth(truth, predictions[0].rows, predictions[0].width, conventions)
    for side in sides:  # before any padding, so that an error speaks of what was typed
        side.distribution(conventions, truth=side is truth)
    lined_up = (
        _as_questions(sides, labels) if conventions.binary else same_classes(sides, choices, with_truth=not labels)
    )
    sides, names, adjustments = lined_up.sides, lined_up.names, Adjustments()
    questions = sides[0].width if conventions.binary else 1
    _check_rows(sides[-len(predictions) :], len(labels) or sides[0].rows, "--label" if labels else sides[0].title)
    lines = np.arange(1, max(len(labels), *(side.rows for side in sides)) + 1)
    if labels and not (kept := _scored(labels, choices.ignore_label)).all():
        labels, lines = [label for label, keep in zip(labels, kept) if keep], lines[kept]
        sides = [replace(side, values=side.values[kept]) if side.rows > 1 else side for side in sides]
        adjustments.ignored_label = int((~kept).sum())

    classes: Classes | YesNoLabels = Classes(names, labels, given=bool(choices.classes))
    if conventions.binary and questions == 1:
        classes = YesNoLabels(labels, names[0] if sides[0].names else "", choices.positive, choices.classes)
    if labels:
        sides = [_from_labels(labels, classes), *sides]
    batch, plain_truth = _batch(sides, lines, conventions, adjustments)
    weights = class_weights(choices.class_weights, classes) if choices.class_weights else None
    batch = weigh(batch, plain_truth, weights, questions)
    named_yes_no = isinstance(classes, YesNoLabels) and (choices.positive or choices.classes or not classes.soft)
    return Reading(
        [lambda: (batch, adjustments)],
        models,
        (classes.names if named_yes_no else ["no", "yes"]) if conventions.binary else names,
        conventions,
        questions=names if questions > 1 else (),
        notes=lined_up.notes + (classes.afterwards() if isinstance(classes, YesNoLabels) else []),
        worked=batch.rows == 1 and batch.weights is None,
        one_truth=sides[0].rows == 1,
        weighted=weights is not None,
        line_word="row",
        sorted_order=classes.sorted_order if labels else lambda: None,
    )


def _is_yes_no(sides: list[Given], conventions: Conventions, *, labelled: bool) -> bool:
    single = [side for side in sides if side.width == 1]
    if conventions.binary:
        return True
    if len(single) == len(sides):
        return len({label_key(side.names[0]) for side in single if side.names}) <= 1
    if bare := next((side for side in single if not side.names), None):
        raise one_number_error(bare, max(side.width for side in sides), is_truth=bare is sides[0] and not labelled)
    return False


def _as_questions(sides: list[Given], labels: list[str]) -> LinedUp:
    """Flat lists of yes/no predictions are a batch of rows, unless one label says which of them is the yes."""
    lined_up = same_questions(sides)
    if len(labels) != 1 and all(side.rows == 1 for side in lined_up.sides):
        lined_up.sides = [side.as_column() for side in lined_up.sides]
    return lined_up


def _scored(labels: list[str], ignore: str | None) -> Array:
    kept = np.array([ignore is None or label_key(label) != label_key(ignore) for label in labels])
    if not kept.any():
        raise XentError("No rows are left to score.", "Every label is the one given to --ignore-label.")
    return kept


def _batch(
    sides: list[Given], lines: Array, conventions: Conventions, adjustments: Adjustments
) -> tuple[Batch, Distribution]:
    """The batch, and its truth before smoothing. A side with one row holds for every row."""
    sides = [replace(side, values=np.broadcast_to(side.values, (len(lines), side.width))) for side in sides]
    distributions = [side.distribution(conventions, truth=side is sides[0]) for side in sides]
    for side, distribution in zip(sides, distributions):
        adjustments.rescaled[side.title] = Rescaling.of(None if conventions.binary else distribution.totals)
    truth, *predictions = distributions
    given = [side.values for side in sides[1:]]
    return Batch(lines, rules.smoothed(truth, conventions.smooth), predictions, given), truth


def _check_rows(predictions: list[Given], rows: int, title: str) -> None:
    rows_of = {side.rows for side in predictions} | {rows}
    if title == "--label" and rows > 1 and predictions[0].rows == 1 < predictions[0].width:
        advice = "Give a nested list with a row for each label, or add --binary if each entry is one yes/no prediction."
        raise XentError(f"--label has {rows} labels, but {predictions[0].title} is a single distribution.", advice)
    if len(rows_of - {1}) > 1:
        counts = " and ".join(f"{side.title} has {side.rows}" for side in predictions)
        raise XentError(f"{title} has {rows} rows, but {counts}.", "Give one prediction for each truth.")


def _from_labels(labels: list[str], classes: Classes | YesNoLabels) -> Given:
    yes_no = isinstance(classes, YesNoLabels)
    values = np.full((len(labels), 1 if yes_no else len(classes.names)), Fraction(0), object)
    for row, label in enumerate(labels):
        value = classes.value(label)
        if value is None or value != value:
            raise XentError(
                f"--label {quoted(label)} is not one of the {len(classes.names)} classes.", classes.advice(label)
            )
        values[row, 0 if yes_no else int(value)] = Fraction(str(value)) if yes_no else Fraction(1)
    return Given(values, None, "--label")
