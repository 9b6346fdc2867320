"""The predictions in tables: their columns, their classes, and one order for those across models."""

from collections.abc import Sequence
from dataclasses import dataclass

from xentcli.core.batch import Positions
from xentcli.errors import UsageError, XentError
from xentcli.inputs import roles
from xentcli.inputs.choices import Choices
from xentcli.inputs.frames import Side
from xentcli.inputs.labels import Classes, YesNoLabels, class_names, pair_by_name
from xentcli.text.names import NO_WORDS, fold, label_key, listed


@dataclass(eq=False)
class Model:
    name: str
    side: Side
    columns: list[int]
    chosen: bool = False  # by --pred-col, and not by inference
    order: list[int] | None = None  # of its classes, where that differs from the first model's and no column can move

    @property
    def width(self) -> int:
        return self.side.sample.width(self.columns)

    @property
    def names(self) -> list[str] | None:
        sample = self.side.sample
        named = sample.table.has_header and sample.kinds[self.columns[0]] != "list"
        return sample.names(self.columns) if named else None

    def reorder(self, order: list[int]) -> None:
        if self.width > 1 and self.names:
            self.columns = [self.columns[position] for position in order]
        elif order != sorted(order):
            self.order = order


def classes_of(model: Model, labels: Sequence[str], choices: Choices, place: str) -> Classes | YesNoLabels:
    """`place` names the model's columns in a message."""
    names, width, given = model.names, model.width, choices.classes
    if width == 1:
        numbered = roles.is_numbered(model.side.sample, model.columns[0], choices.conventions)
        return YesNoLabels(labels, names[0] if names and not numbered else "", choices.positive, given)
    if choices.positive is not None and width > 2:
        problem = f"--positive goes with one probability a row, but {place} holds {width}."
        raise UsageError(problem, "Choose that label's column with --pred-col, or drop --positive.")
    if not given:
        return _own_classes(model, labels, place)
    if len(given) != width:
        problem = f"--classes has {len(given)} names, but {place} holds {width} classes."
        raise UsageError(problem, "Give one name for each, or choose the columns with --pred-col.")
    if names and not given[0].isdigit() and (order := pair_by_name(given, names)):
        model.reorder(order)
    return Classes(given, labels, given=True)


def _own_classes(model: Model, labels: Sequence[str], place: str) -> Classes:
    names = model.names
    # Under pandas' default header the truth's column takes the 0, so the other numbers do not name classes.
    if not names or (
        "0" in map(label_key, labels) and "0" not in names and roles.has_default_header(model.side.sample)
    ):
        return Classes(Positions(model.width), labels)
    classes = Classes(class_names(names, labels), labels)
    counted = any(label_key(label) in ("0", "1") for label in labels)
    if counted and classes.by_position and model.width == 2 and fold(classes.names[1]) in NO_WORDS:
        problem = f"Label 1 could mean {classes.names[0]}, or the second of {place}, which is {classes.names[1]}."
        raise XentError(problem, "Add --classes 1,0 for the first, or --classes 0,1 for the second.")
    return classes


def line_up(
    model: Model, own: Classes | YesNoLabels, first: Model, classes: Classes | YesNoLabels, *, labelled: bool
) -> None:
    """Put a later model's classes, `own`, in the order of the first one's. `labelled` is whether the truth is."""
    if len(own.names) != len(classes.names):
        problem = f"{model.name} has {len(own.names)} classes, but {first.name} has {len(classes.names)}."
        raise XentError(problem, "Models are compared on the same classes; choose them with --pred-col.")
    both_named = not isinstance(own.names, Positions) and not isinstance(classes.names, Positions)
    if both_named and (order := pair_by_name(classes.names, own.names)):
        model.reorder(order)
    elif labelled and not (own.by_position and classes.by_position):
        labels = Positions(len(classes.names)) if classes.by_position else classes.names
        found = [own.value(label) for label in labels]
        if set(found) != set(range(len(found))):
            problem = f"{model.name} has the classes {listed(own.names)}, but {first.name} has {listed(classes.names)}."
            raise XentError(problem, "Give the columns the same names, or name their order with --classes.")
        model.reorder([int(position or 0) for position in found])
