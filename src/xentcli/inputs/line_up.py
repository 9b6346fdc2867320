"""Vectors in memory, brought to the same classes: by name, or by padding with zeros."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Positions
from xentcli.core.conventions import Conventions
from xentcli.core.exact import is_typed
from xentcli.core.rules import all_whole
from xentcli.errors import UsageError, XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.given import Given
from xentcli.text.names import label_key, listed


@dataclass(eq=False)
class LinedUp:
    sides: list[Given]
    names: Sequence[str]
    notes: list[str] = field(default_factory=list)


def spread(values: Array, places: Sequence[int], width: int, filler: float = 0) -> Array:
    """The values at these places of wider rows."""
    typed = is_typed(values)
    wider = np.full((len(values), width), Fraction(0) if typed and not filler else filler, object if typed else float)
    wider[:, places] = values
    return wider


def refuse_labels_as_truth(truth: Given, rows: int, classes: int, conventions: Conventions) -> None:
    """Whole numbers, one for each row of predictions, are labels unless they make a truth of just those classes."""
    values = truth.values
    if conventions.binary or truth.names or truth.rows > 1 or truth.width != rows or min(rows, classes) < 2:
        return
    is_distribution = truth.width == classes and (conventions.normalize or values.sum() == 1)
    if all_whole(values) and values.min() >= 0 and values.max() <= classes and not is_distribution:
        problem = f"{truth.title} takes a distribution over the {classes} classes, but this looks like a label a row."
        raise XentError(
            problem,
            f"Write --label {','.join(map(str, values[0, :10]))}{',…' * (rows > 10)} instead, "
            f"or give all {classes} probabilities.",
        )


def one_number_error(side: Given, classes: int, *, is_truth: bool) -> XentError:
    if is_truth:
        advice = f"For the index of the true class, write --label {side.values[0, 0]}; or give all {classes} numbers."
        return XentError(f"{side.title} is one number, but there are {classes} classes.", advice)
    problem = f"{side.title} is one number, which is a yes/no probability, but there are {classes} classes."
    advice = "Give all of their probabilities, or one number on each side; for a batch of yes/no answers, add --binary."
    return XentError(problem, advice)


def same_questions(sides: list[Given]) -> LinedUp:
    """Under --binary. A question has no default answer, so none may be lacking."""
    if any(side.width == 1 and side.rows > 1 for side in sides):
        sides = [side.as_column() for side in sides]
    if len({side.width for side in sides}) > 1:
        lengths = " and ".join(f"{side.title} has {side.width}" for side in sides)
        raise XentError(f"With --binary each entry is one question, but {lengths}.", "Give each the same number.")
    if not all(side.names for side in sides):
        return LinedUp(sides, next((side.names for side in sides if side.names), Positions(sides[0].width)))
    lined_up = _by_name(sides, [0] * len(sides), None)
    if len(lined_up.names) > sides[0].width:
        problem = f"With --binary each entry is one question, but not every side has all of {listed(lined_up.names)}."
        raise XentError(problem, "Give each the same names.")
    return lined_up


def same_classes(sides: list[Given], choices: Choices, *, with_truth: bool) -> LinedUp:
    """`with_truth` is whether the first side is the truth, which is never logits."""
    raw = choices.conventions.scale != "probabilities"
    absent = [-math.inf if raw and (place or not with_truth) else 0 for place in range(len(sides))]
    named, unnamed = [side for side in sides if side.names], [side for side in sides if not side.names]
    if not unnamed:
        return _by_name(sides, absent, choices.classes)
    width = max(side.width for side in unnamed)
    names = _names_of_positions(named, unnamed[0], width, choices.classes)
    for side, filler in zip(sides, absent):
        if not side.names and side.width < width and filler:
            scale = choices.conventions.scale
            problem = f"{side.title} has {side.width} entries for {width} classes, and {scale} are never padded."
            raise XentError(problem, "Give one for each class; -inf rules a class out.")
    short = [side for side in unnamed if side.width < width or side.ragged]
    notes = [f"{_joined(short)} padded with zeros to {width} classes."] if short else []
    sides = [
        side if side.names else replace(side, values=spread(side.values, range(side.width), width), names=names)
        for side in sides
    ]
    if named and choices.classes:
        lined_up = _by_name(sides, absent, choices.classes)
        return replace(lined_up, notes=notes + lined_up.notes)
    return LinedUp(sides, names or Positions(width), notes)


def _names_of_positions(
    named: list[Given], unnamed: Given, width: int, classes: list[str] | None
) -> Sequence[str] | None:
    if classes and len(classes) != width:
        raise UsageError(f"--classes has {len(classes)} names for {width} classes.", "Give one for each.")
    if classes or not named:
        return classes
    if named[0].width != width or any(side.names != named[0].names for side in named):
        problem = f"{named[0].title} has names and {unnamed.title} has none, so they cannot be lined up."
        raise XentError(problem, "Name the entries of both, or name the positions with --classes.")
    return named[0].names


def _by_name(sides: list[Given], absent: Sequence[float], classes: list[str] | None) -> LinedUp:
    """`absent` is what stands for probability 0 on each side."""
    if not classes and all(side.names == sides[0].names for side in sides):
        return LinedUp(sides, sides[0].names or ())
    lists = [classes or [], *(side.names or () for side in sorted(sides, key=lambda side: -side.width))]
    # Spellings are merged, unless one list holds two of them, such as the genotypes AA and Aa.
    key = label_key if all(len(set(map(label_key, names))) == len(names) for names in lists) else str
    spelled: dict[str, str] = {}
    for name in (name for names in lists for name in names):
        spelled.setdefault(key(name), name)
    position, names = {name: place for place, name in enumerate(spelled)}, list(spelled.values())
    result = LinedUp([], names)
    for side, filler in zip(sides, absent):
        places = [position[key(name)] for name in side.names or ()]
        if len(set(places)) < len(places):
            problem = f"{side.title} has a name twice, so it cannot be matched by name."
            raise XentError(problem, "Give each outcome once.")
        result.sides.append(replace(side, values=spread(side.values, places, len(names), filler), names=names))
        if lacking := [names[place] for place in sorted(set(range(len(names))) - set(places))]:
            result.notes.append(f"{side.title} lacks {listed(lacking, 6)}, taken as probability 0.")
    return result


def _joined(sides: list[Given]) -> str:
    plain = {"--true": "the truth", "--pred": "the prediction"}
    *others, last = (plain.get(side.title, side.title) for side in sides)
    text = f"{', '.join(others)} and {last} were" if others else f"{last} was"
    return text.replace("the", "The", 1) if text.startswith("the ") else text
