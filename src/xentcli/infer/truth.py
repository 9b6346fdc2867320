"""Every column that could be the truth, and how well each stands."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.errors import Fix, XentError
from xentcli.infer.judge import Candidate, Standing, judge, leaders
from xentcli.infer.picks import Labelling, known_of
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import (
    INPUT_IDS,
    PICK_WORDS,
    Profile,
    Profiles,
    add_up_by_row,
    chosen,
    described,
    free_columns,
    name_families,
    profiles,
    selection,
    spelled,
    summing_down,
    without,
)
from xentcli.read.classes import are_yes_no
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block
from xentcli.text.affixes import cores
from xentcli.text.names import label_key, listed, loose_key

Truth = Candidate[Profiles]

OFTEN_THE_PICK = frozenset({"label", "labels", "class"})  # as many libraries call their own output
ENOUGH_ROWS = 8  # in fewer, a model may well pick the truth every time
# These are also ordinary words and class names, so they name a truth only above labels.
_LABEL_NAMES = re.compile(
    r"gold|gt|groundtruth|real|y_?(?:test|val|valid|gt)|(?:actual|true|gold|gt|real|ground_truth)_.+"
    r"|.+_(?:true|actual|gt)|(?:label|target|class)_(?:id|idx|index|name)"
)
_TRUTH_WORDS = frozenset({"y", "true", "truth", "actual", "label", "target", "gold", "gt", "is", "outcome", "obs"})
_MOST_LOOKED_AT = 60  # columns


def truth_candidate(columns: Profiles, standing: Standing, doubt: str = "") -> Truth:
    return Candidate(columns, standing, Fix("that is the truth", {"true_col": spelled(columns)}), doubt)


def names_the_rows(column: Profile) -> bool:
    """Whether a column such as `class` lists the outcomes, one a row, and holds no labels to be predicted."""
    is_list_of_names = column.preview.rows > 1 and (column.is_text or column.is_whole) and column.is_distinct
    return (
        is_list_of_names
        and not are_yes_no(column.texts)
        and not set(map(loose_key, column.texts)) <= _class_names(column.preview)
    )


@cache
def _class_names(preview: Preview) -> set[str]:
    """Every label that a column of numbers could be named for."""
    headings = [each.name for each in profiles(preview) if each.is_number and preview.table.has_header]
    return {loose_key(core) for heading in headings for _, core in cores(heading)}


class TruthSearch:
    """In a table that holds the predictions too."""

    def __init__(self, preview: Preview, options: Options) -> None:
        self.preview, self.predictions, self.options = preview, preview, options
        models = (chosen(preview, choice, "--pred-col") for choice in options.pred_col if preview.table.has(choice))
        self.columns = without(profiles(preview), *models)
        self.labelling = cache(lambda column: Labelling(column, self.predictions, options))

    @lazy
    def free(self) -> Profiles:
        return without(self.columns, without(profiles(self.preview), free_columns(self.preview, self.options)))

    def truth(self) -> Profiles:
        preview, name = self.preview, self.preview.table.name
        return chosen(preview, self.options.true_col, "--true-col") or judge(
            self._scores() if self.options.true_logits else self.candidates(),
            none=f"{name} has no column with a usual name for the truth, such as label, target or y.",
            several=f"{name} has more than one column that could be the truth.",
            advice=f"Its columns are: {listed(preview.columns, 30)}. Name one with --true-col, or give --true.",
        )

    def _scores(self) -> list[Truth]:
        """Under --true-logits the truth is another model's output."""
        options = replace(self.options, logits=True, logprobs=False, odds=False)
        free = [each for each in self.free if not (each.is_whole and (each.is_usual_truth or each.key == INPUT_IDS))]
        if named := [
            each for each in free if each.says({"teacher", "base", "reference", "true"}) or each.is_usual_truth
        ]:
            return [truth_candidate(named, Standing.NAMED)]
        found = PredictionSearch(self.preview, options, Known(width=0), among=free).candidates()
        is_alone = self.predictions is not self.preview or bool(self.options.pred_col)
        return [truth_candidate(each.choice, each.standing if is_alone else Standing.ASK) for each in found]

    def candidates(self) -> list[Truth]:
        if not self.preview.table.has_header or self.preview.has_default_header:
            return self._without_a_header()
        if not leaders(found := self._labels()):
            found += self._vectors()
        return (
            found
            if leaders(found)
            else self._unnamed(without(self.label_columns, *(each.choice for each in found))) + found
        )

    @lazy
    def usually_named(self) -> Profiles:
        """The columns with a usual name for the truth that are not themselves a class."""
        found = [each for each in self.columns if each.is_usual_truth and not self._is_a_coordinate(each)]
        longer = [each for each in self.columns if _LABEL_NAMES.fullmatch(each.key) and each.could_be_labels]
        found = found or [each for each in self.columns if each.key == INPUT_IDS and each.is_number]
        found += longer and without(longer, found, *self.dummies)
        if len(found) < 2 and "false" not in self.preview.keys:
            return found

        def is_class(column: Profile) -> bool:
            if (key := label_key(column.name)) == "1":  # `true` beside `false` is a class, but not alone
                return "false" in self.preview.keys
            return any(key in map(label_key, other.texts) for other in without(found, [column]))

        found = [each for each in found if not is_class(each)]
        if add_up_by_row(fractions := [each for each in self.columns if each.is_fraction]):  # as y is in label,x,y
            found = without(found, without(fractions, summing_down(fractions))) or found
        return [each for each in found if each in self.free] or found

    def _is_a_coordinate(self, column: Profile) -> bool:
        """As y is in x,y,goal,xg."""
        is_measured = column.key == "y" and "x" in self.preview.keys and column.is_number and not column.is_whole
        return is_measured and any(each.is_certain for each in self.label_columns)

    @lazy
    def label_columns(self) -> Profiles:
        """Whatever else could hold labels."""
        plain = [each for each in self.free if not (each.is_id or each.is_bookkeeping or each.says(PICK_WORDS))]
        return [each for each in plain if each.is_text or each.is_whole or each.has_draws][:_MOST_LOOKED_AT]

    @lazy
    def dummies(self) -> list[Profiles]:
        """Columns of 0 and 1 with one 1 in each row."""
        groups = name_families([each for each in self.columns if each.is_certain and not each.is_usual_truth])[:20]
        found: list[Profiles] = []
        for _, group in groups:
            found += (
                [list(group)]
                if add_up_by_row(list(group), 1.0) and not any(set(group) <= set(each) for each in found)
                else []
            )
        return found

    def _labels(self) -> list[Truth]:
        usual = self.usually_named
        if {"p", "q"} <= set(self.preview.keys):
            usual = [each for each in usual if not names_the_rows(each)]
        if len(usual) > 1:
            usual = [each for each in usual if self.labelling(each).fits] or usual
            usual = sorted(
                usual, key=lambda each: (not self.labelling(each).names_the_classes, each.key in OFTEN_THE_PICK)
            )
            usual = [
                each
                for place, each in enumerate(usual)
                if not any(_say_the_same(other, each) for other in usual[:place])
            ]
        worded = [
            each
            for each in without(self.label_columns, self.usually_named)
            if each.is_text and self._has_class_names(each)
        ]
        picks = [
            each
            for each in usual
            if each.key in OFTEN_THE_PICK and (usual[1:] or worded or self._rivals(each)) and self.is_pick(each)
        ]
        firm = without(usual, picks)
        found = [truth_candidate([each], Standing.PLAUSIBLE if each in picks else Standing.NAMED) for each in usual]
        if not worded or not any(self.labelling(each).names_the_classes for each in firm):
            found += self._by_their_values(
                [each for each in worded if self.labelling(each).names_the_classes], firm, found
            )
        if picks and all(each.standing <= Standing.PLAUSIBLE for each in found):
            rivals = [each for each in self._rivals(picks[0]) if not self._is_the_same_pick(each, picks[0])]
            return [truth_candidate([each], Standing.PLAUSIBLE) for each in rivals] + found
        return found

    def _by_their_values(self, columns: Profiles, firm: Profiles, named: list[Truth]) -> Iterator[Truth]:
        """Values that name the classes do as well as a usual name above values that do not."""
        for column in columns:
            if twins := [each for each in firm if _say_the_same(column, each)]:  # a label beside its code
                named[:] = [each for each in named if each.choice[0] not in twins]
                yield truth_candidate([column], Standing.NAMED)
            elif self.is_pick(column):
                doubt = f"{described([column])} only repeats the model's own pick, and there is no other truth."
                fix = Fix("that is the truth, and the model never errs", {"true_col": column.name}, overrules=True)
                yield Candidate([column], Standing.ASK, fix, doubt)
            else:
                named[:] = [each for each in named if each.choice[0] not in firm or self.labelling(each.choice[0]).fits]
                yield truth_candidate([column], Standing.NAMED)

    def is_pick(self, column: Profile) -> bool:
        return self.predictions is self.preview and self.labelling(column).repeats_the_pick()

    def _is_the_same_pick(self, column: Profile, pick: Profile) -> bool:
        """A truth that some other threshold happens to separate is still a rival."""
        own, other = (self.preview.text_column(each.index).codes for each in (column, pick))
        return self.is_pick(column) and np.array_equal(own, other)

    def _has_class_names(self, column: Profile) -> bool:
        given = set(map(loose_key, [*(self.options.class_names or ()), self.options.positive or ""]))
        values = set(map(loose_key, column.texts[:5000])) - {""}
        return len(values & (_class_names(self.predictions) | given)) >= max(len(values) / 2, 1)

    def _rivals(self, column: Profile) -> Profiles:
        """Other columns of labels, one of which is the truth if this one is the model's pick."""
        if self.preview.rows < ENOUGH_ROWS or not column.could_be_labels:
            return []
        others = [each for each in without(self.label_columns, [column]) if each.could_be_labels]
        if not others or not self.is_pick(column):
            return []
        return [each for each in without(others, *self.dummies) if not each.is_constant and self.labelling(each).fits]

    def _vectors(self) -> Iterator[Truth]:
        """A column for each class, whose prefix must say that they are the truth."""
        for columns in self.dummies:
            shared = set.intersection(*(each.words for each in columns))
            rivals = PredictionSearch(self.preview, self.options, known_of(columns, self.options)).candidates()
            widths = [selection(each.choice).width for each in leaders(rivals) if each.standing >= Standing.PLAUSIBLE]
            has_classes = self.options.pred_col or widths == [len(columns)] or min(widths, default=0) > len(columns)
            is_named = shared & _TRUTH_WORDS and not shared & PICK_WORDS
            yield truth_candidate(columns, Standing.PLAUSIBLE if is_named and has_classes else Standing.ASK)
            yield from [truth_candidate(columns[1:], Standing.ASK)] if len(columns) == 2 and not has_classes else []
        if "q" in self.preview.keys:
            yield from (truth_candidate([each], Standing.PLAUSIBLE) for each in self.columns if each.key == "p")

    def _unnamed(self, columns: Profiles) -> list[Truth]:
        columns = [
            each for each in without(columns, *self.dummies) if each.could_be_labels and self.labelling(each).fits
        ]
        columns.sort(key=lambda each: (self.is_pick(each), len(each.texts) < 2))
        return [truth_candidate([each], Standing.ASK) for each in columns]

    def _without_a_header(self) -> list[Truth]:
        name, free = self.preview.table.name, [each for each in self.free if each.name]
        has_only_predictions = self.preview.rows > 1 and add_up_by_row([each for each in free if each.is_number], 1.0)
        if len(self.preview.columns) == 1 or not free or (free[0].is_fraction and has_only_predictions):
            raise XentError(f"{name} has no column left for the truth.", "Give one with --true or --label.")
        if (
            free[0].is_fraction
            and self.preview.rows > 1
            and (labels := [each for each in free if each.could_be_labels])
        ):
            doubt = f"{name} has no header, and its labels do not come first."
            return [truth_candidate([each], Standing.ASK, doubt) for each in (*labels, free[0])]
        return [truth_candidate(free[:1], Standing.PLAUSIBLE)]


def _say_the_same(first: Profile, second: Profile) -> bool:
    """Whether two columns have the same labels in every row, or one is a code for the other."""
    preview = first.preview
    if (
        first.is_list
        or second.is_list
        or (preview.text_column(first.index).codes != preview.text_column(second.index).codes).any()
    ):
        return False
    if first.is_text == second.is_text and list(map(label_key, first.texts)) != list(map(label_key, second.texts)):
        return False
    code_of = dict(zip(first.texts, second.texts))

    def agree(block: Block) -> Array:
        pairs = zip(block.texts(first.index).tolist(), block.texts(second.index).tolist())
        return np.array([code_of.setdefault(label, code) == code for label, code in pairs])

    return preview.always(("the same", first, second), agree)
