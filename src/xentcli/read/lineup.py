"""The classes of a plan: what its labels mean, and where each side's numbers go."""

from collections.abc import Sequence
from dataclasses import replace

from xentcli.core.batch import Positions
from xentcli.errors import Fix, XentError
from xentcli.read.alignment import Alignment, Entries, align, find_by_name
from xentcli.read.classes import Classes, YesNoClasses, spelled_as_labels
from xentcli.read.plan import Plan, Selection
from xentcli.text.names import NO_WORDS, SERIES_WORDS, fold, label_key, listed, whole_number, words


class Lineup:
    """The sides are the models and then, if it is made of vectors, each truth."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self.given, self.labels = plan, plan.options.class_names, plan.labels
        self.rests_on_position = False  # nothing but their order ties the truth's classes to the prediction's
        has_wide_truth = self.labels is None and any(truth.width > 1 for truth in plan.truths)
        if plan.truths and plan.conventions.binary and (plan.models[0].width > 1 or has_wide_truth):
            self.classes, self.alignment = self._of_questions()
        elif not plan.truths or (self.labels is None and not plan.conventions.binary):
            self.classes, self.alignment = self._of_vectors()
        else:
            self.classes, self.alignment = self._of_labels()
        self.rests_on_position = self.rests_on_position and (not self.given or plan.options.on_trial)

    def _entries(self, columns: Selection, *, is_truth: bool) -> Entries:
        table, conventions = columns.preview.table, self.plan.conventions
        are_probabilities = (conventions.for_truth if is_truth else conventions).scale == "probabilities"
        return Entries(
            columns.described(),
            columns.width,
            columns.class_names,
            are_headings=not table.in_memory,
            may_pad=table.in_memory and are_probabilities and not conventions.binary,
        )

    def _of_vectors(self) -> tuple[Classes, Alignment]:
        plan = self.plan
        sides = [self._entries(model, is_truth=False) for model in plan.models]
        for side in sides:
            if side.width == 1 and side.are_headings and plan.truths:
                problem = f"The truth has {plan.truths[0].width} numbers a row, but {side.title} has one."
                raise XentError(problem, "Choose matching columns for the two.")
        truths = [self._entries(truth, is_truth=True) for truth in plan.truths]
        numbered = (
            truths
            and truths[0].are_headings
            and truths[0].names
            and find_by_name(truths[0].names, list(Positions(sides[0].width)))
        )
        if numbered and not self.given:  # dummies such as label_2, label_0, label_1, beside a bare list
            sides = [side if side.names else _by_position(side) for side in sides]
        in_order = all(each.listed for each in (*plan.truths, *plan.models))
        alignment = align([*truths, *sides], self.given, in_order=in_order)
        self.rests_on_position = not alignment.by_name and bool(truths) and truths[0].are_headings
        if self.rests_on_position and numbered and numbered != sorted(numbered) and not in_order:
            alignment = align([*truths, *map(_by_position, sides)])  # their numbers give their order
        alignment.places = alignment.places[len(truths) :] + alignment.places[: len(truths)]
        self.rests_on_position &= not plan.models[0].listed
        return Classes(alignment.names, given=bool(self.given)), alignment

    def _of_questions(self) -> tuple[Classes, Alignment]:
        """A question has no default answer, so none may be lacking."""
        sides = [*self.plan.models, *(self.plan.truths if self.labels is None else ())]
        if len({side.width for side in sides}) > 1:
            lengths = " and ".join(f"{side.described()} has {side.width}" for side in sides)
            raise XentError(f"Each entry is one yes/no question, but {lengths}.", "Give each the same number.")
        classes, alignment = self._of_vectors() if self.labels is None else self._of_labels()
        if len(alignment.names) > sides[0].width:
            problem = f"Each entry is one yes/no question, but not every side has all of {listed(alignment.names)}."
            raise XentError(problem, "Give each the same names.")
        self.rests_on_position = False
        return classes, alignment

    def _of_labels(self) -> tuple[Classes, Alignment]:
        """Each model's classes are found from the labels, and the models then line up on those."""
        models, labels, options = self.plan.models, self.labels or (), self.plan.options
        own = [self._own_classes(model, labels) for model in models]
        is_guessed = isinstance(own[0], YesNoClasses) and own[0].is_guessed
        self.rests_on_position = (
            own[0].by_position or is_guessed or (options.on_trial and bool(self.given or options.positive))
        )
        if self.given or all(classes.by_position for classes in own):
            sides = [self._entries(model, is_truth=False) for model in models]
            sides = [replace(side, width=2, names=None) if side.width == 1 else side for side in sides]
            alignment = align(sides, self.given)
            classes = own[0] if self.given or len(models) == 1 else Classes(alignment.names, labels)
            return classes, alignment
        sides = [
            Entries(model.described(), len(each.names), Positions(len(each.names)) if each.by_position else each.names)
            for model, each in zip(models, own)
        ]
        self._refuse_unrelated(sides, own)
        alignment = align(sides)
        return own[0] if list(alignment.names) == list(own[0].names) else Classes(alignment.names, labels), alignment

    def _refuse_unrelated(self, sides: list[Entries], own: list[Classes]) -> None:
        named = next(classes for classes in own if not classes.by_position)
        for side in sides:
            if not any(named.named(name) is not None for name in side.names or ()):
                problem = f"{side.title} does not name its classes, which are {listed(named.names)}."
                raise XentError(problem, fixes=[Fix("the order of its classes", {"classes": ",".join(named.names)})])

    def _own_classes(self, model: Selection, labels: Sequence[str]) -> Classes:
        names = model.class_names
        if model.width == 1:
            column = names[0] if names and not _is_one_of_a_series(model, self.plan) else ""
            return YesNoClasses(labels, column, self.plan.options.positive, self.given)
        if self.given:
            return Classes(self.given, labels, given=True)
        # Under pandas' default header the truth's column takes the 0, so the other numbers do not name classes.
        if not names or ("0" in map(label_key, labels) and "0" not in names and model.preview.has_default_header):
            return Classes(Positions(model.width), labels)
        classes = Classes(spelled_as_labels(names, labels), labels)
        if classes.by_position and model.width == 2 and {"0", "1"} & set(map(label_key, labels)):
            _refuse_yes_before_no(classes.names[0], classes.names[1], model)
        return classes


def _by_position(side: Entries) -> Entries:
    return replace(side, names=list(Positions(side.width)))


def _refuse_yes_before_no(first: str, second: str, model: Selection) -> None:
    if fold(second) in NO_WORDS or words(second) - words(first) in ({"not"}, {"non"}, {"no"}):
        problem = f"Label 1 could mean {first}, or the second of {model.described()}, which is {second}."
        fixes = [
            Fix(f"label 1 is {first}", {"classes": "1,0"}),
            Fix(f"label 1 is {second}", {"classes": "0,1"}, overrules=True),
        ]
        raise XentError(problem, fixes=fixes)


def _is_one_of_a_series(model: Selection, plan: Plan) -> bool:
    """Whether the digit in a name such as model_0 counts the columns, and is not a label."""
    preview, name = model.preview, (model.class_names or [""])[0]
    stem = name.rstrip("0123456789")
    if stem == name or words(name) & SERIES_WORDS:
        return stem != name
    others = [column for column in preview.of_kind("number") if preview.columns[column].startswith(stem)]
    series = [column for column in others if whole_number(preview.columns[column][len(stem) :]) is not None]
    if len(series) < 2 or (len(series) == 2 and not plan.conventions.expects_probabilities):
        return False
    return not preview.rows_are_distributions(series)
