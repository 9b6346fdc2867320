"""Typed vectors and labels, made ready to stand beside each other or beside a table."""

from collections.abc import Sequence
from dataclasses import replace

from xentcli.core.rules import all_whole
from xentcli.errors import Fix, XentError
from xentcli.infer.profiles import Profiles, profiles
from xentcli.read.alignment import Entries, align
from xentcli.read.options import Options
from xentcli.read.plan import Selection
from xentcli.tables.memory import LabelsTable, VectorsTable
from xentcli.tables.preview import Preview
from xentcli.text.names import loose_key
from xentcli.text.vectors import Vectors

_BINARY = Fix("each entry is its own yes/no question", {"binary": True})


def in_table(given: Vectors | list[str]) -> Profiles:
    return profiles(Preview(LabelsTable("--label", given) if isinstance(given, list) else VectorsTable(given)))


def are_yes_no(sides: Sequence[Selection]) -> bool:
    """One number on each side is a yes/no probability, unless they are named for different classes."""
    named = {loose_key(side.class_names[0]) for side in sides if side.class_names and side.preview.table.in_memory}
    return all(side.width == 1 for side in sides) and len(named) <= 1


def as_rows(sides: list[Vectors], table_widths: list[int]) -> dict[Vectors, Vectors]:
    """Under --binary, flat lists are a batch with one answer in each row, unless another side has rows of several."""
    flat = [side for side in sides if side.rows == 1]
    if any(width > 1 for width in table_widths + [side.width for side in sides if side.rows > 1]):
        return {side: side for side in sides}
    if len({side.width for side in flat}) > 1:
        lengths = " and ".join(f"{side.title} has {side.width}" for side in flat)
        raise XentError(f"Each entry is one yes/no question, but {lengths}.", "Give each the same number.")
    if flat != sides or not all(side.names for side in sides):
        return {side: side.as_column() for side in sides}
    alignment = align([Entries(side.title, side.width, side.names) for side in sides])
    if len(alignment.names) > sides[0].width:
        raise XentError("Each entry is one yes/no question, but the sides differ.", "Give each the same names.")
    return {side: replace(side, values=alignment.arranged(i, side.values)).as_column() for i, side in enumerate(sides)}


def check_shapes(truth: Vectors | list[str], models: Sequence[Selection], options: Options) -> None:
    """Refuse what is one slip away from another input: a label given as a distribution, or the other way round."""
    rows, classes = models[0].preview.rows, models[0].width
    if options.binary:
        return
    if isinstance(truth, list):
        if len(truth) > 1 and models[0].preview.is_one_row_in_memory and classes > 1:
            problem = f"--label has {len(truth)} labels, but {models[0].described()} is a single distribution."
            raise XentError(problem, "Give a nested list with a row for each label.", [_BINARY])
        return
    values, as_label = truth.values, {"true": None, "label": ",".join(map(str, truth.values[0]))}
    fixes = [Fix("those are labels, counting from 0", as_label)] * (options.true is not None and all_whole(values))
    if truth.width == 1 and not truth.names and classes > 1:
        raise XentError(f"{truth.title} is one number, but there are {classes} classes.", f"Give all {classes}.", fixes)
    is_distribution = truth.width == classes and (options.normalize or values.sum() == 1)
    is_label_a_row = not truth.names and truth.rows == 1 and truth.width == rows and min(rows, classes) > 1
    if is_label_a_row and all_whole(values) and 0 <= values.min() <= values.max() <= classes and not is_distribution:
        problem = f"{truth.title} takes a distribution over the {classes} classes, but this looks like a label a row."
        raise XentError(problem, f"Give all {classes} probabilities.", fixes)
    for model in models:
        if model.width == 1 < truth.width and not (model.class_names and model.preview.table.in_memory):
            problem = f"{model.described()} is one number, a yes/no probability, but there are {truth.width} classes."
            raise XentError(problem, "Give all of their probabilities, or one number on each side.", [_BINARY])
