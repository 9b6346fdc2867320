"""Which class a label stands for: by name, never by sort order."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Positions, TextColumn
from xentcli.core.exact import to_float
from xentcli.core.rules import all_whole
from xentcli.errors import BadValue, Fix, UsageError, XentError
from xentcli.text.affixes import cores, spellings
from xentcli.text.lists import number_lists
from xentcli.text.names import (
    NO_WORDS,
    PREDICTION_WORDS,
    SCALE_WORDS,
    fold,
    label_key,
    listed,
    loose_key,
    quoted,
    whole_number,
    words,
)
from xentcli.text.numbers import cell_number, is_missing

_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))  # negative, positive; false and true are 0 and 1
_KEYS = (str, label_key, loose_key)  # from the strictest match to the loosest
_MOST_LISTED_NEGATIVES = 1000
_MOST_REMEMBERED = 100_000
_MOST_SPELLED_OUT = 1000


def are_yes_no(labels: Iterable[str]) -> bool:
    keys = set(map(label_key, labels))
    return any(keys <= set(pair) for pair in _PAIRS)


class Classes:
    """The classes of a row of predictions. Labels are their names or, where none is, their positions."""

    def __init__(self, names: Sequence[str], labels: Sequence[str] = (), *, given: bool = False) -> None:
        self.names, self.labels = names, labels
        self._known: dict[str, float] = {}
        self._lookups: dict[object, dict[str, int | None]] = {}
        self.by_position = isinstance(names, Positions)
        if not self.by_position and not any(self.named(label) is not None for label in labels):
            self.by_position = not (given and any(whole_number(label_key(name)) is not None for name in names))

    def named(self, label: str) -> int | None:
        if isinstance(self.names, Positions):
            return self.position(label)
        for key in _KEYS:
            if key not in self._lookups:
                lookup: dict[str, int | None] = {}
                for position, name in enumerate(map(key, self.names)):
                    lookup[name] = None if name in lookup else position
                self._lookups[key] = lookup
            if key(label) in self._lookups[key]:
                return self._lookups[key][key(label)]
        return None

    def position(self, label: str) -> int | None:
        number = whole_number(label_key(label))
        return number if number is not None and 0 <= number < len(self.names) else None

    def value(self, label: str) -> float | None:
        """The label's class; NaN if the label is missing; None if it is unknown."""
        if label in self._known:
            return self._known[label]
        found = self.position(label) if self.by_position else self.named(label)
        if found is not None and len(self._known) < _MOST_REMEMBERED:
            self._known[label] = found
        return math.nan if found is None and is_missing(label) else found

    def encode(self, cells: TextColumn, unscored: Array | None = None) -> Array:
        """Each row's class, as whole numbers unless some are soft or missing. `unscored` rows may hold anything."""
        if unscored is not None and unscored.any():
            scored = np.bincount(cells.codes[~unscored], minlength=len(cells.names)).tolist()
            values = [self.value(label) if count else 0 for label, count in zip(cells.names, scored)]
        else:
            values = list(map(self.value, cells.names))
        if None in values and (unknown := np.array([value is None for value in values])[cells.codes]).any():
            row = int((unknown if unscored is None else unknown & ~unscored).argmax())
            label = cells.names[cells.codes[row]]
            raise BadValue(row, 0, f"has the label {quoted(label)}, which matches no class.", *self._remedy(label))
        lookup = np.array([value or 0 for value in values], float)
        return (lookup.astype(np.intp) if all_whole(lookup) else lookup).take(cells.codes)

    def _remedy(self, label: str) -> tuple[str, list[Fix]]:
        count, number = len(self.names), whole_number(label_key(label))
        fixes = [Fix("such rows have no label", {"ignore_label": label})] * (number is not None and number < 0)
        if not self.by_position:
            advice = f"The classes are {listed(self.names)}."
        elif number is not None:
            advice = f"Labels count from 0 to {count - 1}."
        else:
            advice = f"No label names any of the {count:,} classes: {listed(self.names)}."
        for names in self._namings(label):
            fixes.append(Fix("those are the labels of the classes, in order", {"classes": ",".join(names)}))
        return advice, [*fixes, Fix("name the classes in order", {"classes": ...})]

    def _namings(self, label: str) -> list[list[str]]:
        """The labels in sorted order, as most libraries have their classes."""
        distinct = list({label_key(each): each for each in (*self.labels, label) if each}.values())
        count, numbers = len(self.names), [whole_number(label_key(each)) for each in distinct]
        if count > _MOST_SPELLED_OUT:
            return []
        if all(number is not None and 0 <= number <= count for number in numbers):
            starts = [start for start, outside in ((1, 0), (0, count)) if outside not in numbers]
            return [list(map(str, range(start, start + count))) for start in starts]
        in_order = sorted(distinct, key=lambda each: (whole_number(label_key(each)) or 0, each))
        return [in_order] if len(distinct) == count else []

    def sorted_order(self) -> Array | None:
        """Where each class would stand if the names were sorted, if that is another order."""
        if self.by_position:
            return None
        numbers = [whole_number(label_key(name)) for name in self.names]
        order = np.argsort(np.argsort(np.array(self.names if None in numbers else numbers), kind="stable"))
        return None if (order == np.arange(len(order))).all() else order

    def weights(self, text: str) -> Array:
        """The weight of each class, from `1,3,1` or `cat=1,dog=3`. A class that is not named has weight 1."""
        given, count = number_lists(text)[0], len(self.names)
        values = [to_float(value) for value in given.values]
        if not all(0 <= value < math.inf for value in values):
            raise UsageError("--class-weights must be finite and not negative.")
        if given.names is None and len(values) != count:
            problem = f"--class-weights has {len(values)} numbers for {count:,} classes: {listed(self.names)}."
            raise UsageError(problem, "Give one for each, or name them: cat=1,dog=3.")
        weights = np.ones(count) if given.names else np.array(values)
        for name, value in zip(given.names or (), values):
            position = self.named(name)
            if position is None and (not self.by_position or (position := self.position(name)) is None):
                raise UsageError(f"--class-weights names {quoted(name)}, but the classes are {listed(self.names)}.")
            weights[position] = value
        return weights

    def final_notes(self) -> list[str]:
        """Once every label has been seen."""
        return []


class YesNoClasses(Classes):
    """The labels beside one probability: which is the yes, and what the others are."""

    def __init__(self, labels: Sequence[str], column: str, positive: str | None, given: list[str] | None) -> None:
        spelling = {label_key(label): label for label in reversed(labels) if label}
        present = {key for key in spelling if not is_missing(key)}
        self.numeric = all(cell_number(key) is not None for key in present)
        self.soft = self.numeric and all(0 <= (cell_number(key) or 0) <= 1 for key in present)
        self.negatives: dict[str, str] | None = None  # under --positive, those seen so far
        self.positive_seen = False
        self.is_guessed = False  # the yes is taken from the column's name, and no label has borne that out
        if positive is not None:
            self.soft, self.negatives = False, {}
            others = [spelling[key] for key in (present if self.numeric else spelling) if key != label_key(positive)]
            names = [others[0] if len(others) == 1 else f"not {positive}", positive]
        elif given:
            if len(given) != 2:
                raise UsageError("Beside one probability, --classes takes two names: the no, then the yes.")
            self.soft, names = self.soft and not present & set(map(label_key, given)), given
        else:
            # As one of two words, None or NA is a label like any other.
            names = self._infer(set(spelling) if not self.numeric and len(spelling) == 2 else present, spelling, column)
        super().__init__(names, labels)
        self.by_position, self.keys = False, [label_key(name) for name in names]

    def _infer(self, keys: set[str], spelling: dict[str, str], column: str) -> list[str]:
        """The no and the yes, from the column's name or else from a usual pair of labels."""
        usual = ("0", "1") if self.soft else next((pair for pair in _PAIRS if keys <= set(pair)), None)
        known, pair = set(usual or keys), usual
        yes, is_sure = _named_label(column, known, usual)
        self.is_guessed = yes is not None and yes not in known
        if yes is not None and self.is_guessed and any(key.startswith(yes) for key in known):  # p_pos beside positive
            known, is_sure = known | {yes}, False
        if yes is not None and len(known) <= 2:
            pair = next(iter(known - {yes}), f"not {spelling.get(yes, yes)}"), yes
        if pair is None or not is_sure:
            names = sorted((spelling.get(key, key) for key in known), reverse=True)
            names.sort(key=lambda name: label_key(name) != yes)
            problem = f"There is one probability a row, but it is not clear which label it is for: {listed(names)}."
            meaning = "it is the probability of {}" + ", and the rest count as no" * (len(names) > 2)
            raise XentError(problem, fixes=[Fix(meaning.format(name), {"positive": name}) for name in names[:10]])
        self.soft = self.soft and pair == ("0", "1")
        booleans = any(fold(label) in ("true", "false") for label in spelling.values())
        return [key if whole_number(key) is not None and not booleans else spelling.get(key, key) for key in pair]

    def value(self, label: str) -> float | None:
        """1 for yes, 0 for no, or a soft label between; NaN if missing; None if unknown."""
        key = label_key(label)
        if key == self.keys[1] or (not self.numeric and loose_key(key) == loose_key(self.keys[1])):
            self.positive_seen = True
            return 1
        if self.negatives is not None:
            if not label or (self.numeric and is_missing(label)):
                return math.nan
            if len(self.negatives) < _MOST_LISTED_NEGATIVES:
                self.negatives[key] = min(label, self.negatives.get(key, label))
            return 0
        if key == self.keys[0]:
            return 0
        if is_missing(label):
            return math.nan
        number = cell_number(label, "," in label) if self.soft else None
        return number if number is not None and 0 <= number <= 1 else None

    def _remedy(self, label: str) -> tuple[str, list[Fix]]:
        no, yes = self.names
        fixes = [Fix("such rows have no label", {"ignore_label": label})]
        # A label that comes late, as in a sorted file, may well be the yes.
        for name in (yes, label) if whole_number(label_key(label)) is not None or cell_number(label) is None else ():
            fixes.append(Fix(f"it is the probability of {name}, and the rest count as no", {"positive": name}))
        return f"Beside one probability the labels are {no} and {yes}.", fixes

    def final_notes(self) -> list[str]:
        others = sorted((self.negatives or {}).values())
        if not self.positive_seen and len(others) > 1:
            raise XentError(f"No row has the label {quoted(self.names[1])}.", f"The labels are {listed(others)}.")
        return [f"Label {self.names[1]} counts as yes, and these as no: {listed(others)}."] if others else []

    def sorted_order(self) -> Array | None:
        return np.array([1, 0]) if self.names[1] < self.names[0] and not self.soft else None


def _named_label(column: str, keys: set[str], usual: tuple[str, str] | None) -> tuple[str | None, bool]:
    """The label that a column of probabilities is named for, as p_spam is, and whether that is beyond doubt."""
    by_loose_key = {loose_key(key): key for key in keys}
    if usual:  # p_negative and p_0 speak of the no, however the labels spell it
        by_loose_key |= dict.fromkeys([*NO_WORDS, "0"], usual[0])
    for affixes, core in cores(column):
        if (key := by_loose_key.get(loose_key(core))) is not None:
            affix_words = words(" ".join(affixes))
            negated = bool(affix_words & {"not", "non", "no"})
            vague = whole_number(key) is not None and affix_words and not affix_words & (PREDICTION_WORDS | {"class"})
            if usual and key == usual[0] and words(affixes[1]) - PREDICTION_WORDS - {"class", "label"}:
                return key, False  # p_no_calib is a model's name
            return key, not negated and (not vague or (usual is not None and key == usual[1]))
    if usual:  # p_not_fraud, beside labels of 0 and 1
        return (usual[0], False) if words(column) & {"not", "non"} else (None, True)
    for affixes, core in cores(column) if len(keys) == 1 else ():  # p_spam, before any spam row has come
        if (affix_words := words(" ".join(affixes))) and affix_words <= SCALE_WORDS["probabilities"]:
            return (None if words(core) & (PREDICTION_WORDS | {"y"}) else label_key(core)), True
    return None, True


def spelled_as_labels(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The columns' names in the spelling that matches the most labels."""
    keys = set(map(loose_key, labels))
    options = spellings(names)
    best = max(options, key=lambda option: len(keys.intersection(map(loose_key, option))))
    if keys.intersection(map(loose_key, best)):
        return best
    worded = [option for option in options if not any(name[0].isdigit() for name in option if name)]
    return min(worded, key=lambda option: len(option[0]), default=list(names))
