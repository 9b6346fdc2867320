"""Which class a label stands for: by name, never by sort order."""

import math
import shlex
from collections.abc import Iterable, Sequence

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.core.batch import Positions, TextColumn
from xentcli.core.exact import to_float
from xentcli.errors import UsageError, XentError
from xentcli.text.affixes import cores, spellings
from xentcli.text.lists import vectors
from xentcli.text.names import (
    NO_WORDS,
    PREDICTION_WORDS,
    category_key,
    column_key,
    fold,
    label_key,
    listed,
    quoted,
    whole_number,
    words,
)
from xentcli.text.numbers import cell_number, is_missing

_PAIRS = (("0", "1"), ("-1", "1"), ("no", "yes"))  # negative, positive; false and true are 0 and 1
_MOST_LISTED_NEGATIVES = 1000
_MOST_REMEMBERED = 100_000


def loose_key(name: str) -> str:
    """Also sees through the marks that tools put in place of spaces: hot dog, hot_dog, hot.dog."""
    key = label_key(name)
    return key if key.isalnum() or (key[-1:].isdigit() and not key[:1].isalpha()) else column_key(key) or key


def are_yes_no(labels: Iterable[str]) -> bool:
    keys = set(map(label_key, labels))
    return any(keys <= set(pair) for pair in _PAIRS)


class Classes:
    """The classes of a row of predictions. Labels are their names or, where none is, their positions."""

    def __init__(self, names: Sequence[str], labels: Iterable[str], *, given: bool = False) -> None:
        self.names = names
        self._known: dict[str, float] = {}
        self.by_position = isinstance(names, Positions)
        if not self.by_position and not any(self.named(label) is not None for label in labels):
            self.by_position = not (given and any(whole_number(label_key(name)) is not None for name in names))

    @lazy
    def _lookups(self) -> list[dict[str, int | None]]:
        lookups = []
        for key in (str, label_key, loose_key):
            lookup: dict[str, int | None] = {}
            for position, name in enumerate(map(key, self.names)):
                lookup[name] = None if name in lookup else position
            lookups.append(lookup)
        return lookups

    def named(self, label: str) -> int | None:
        if isinstance(self.names, Positions):
            return self.position(label)
        for key, lookup in zip((str, label_key, loose_key), self._lookups):
            if key(label) in lookup:
                return lookup[key(label)]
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

    def advice(self, label: str) -> str:
        count, number = len(self.names), whole_number(label_key(label))
        if number is not None and number < 0:
            return f"To leave such rows out, add --ignore-label {number}; to name the classes in order, --classes."
        if not self.by_position or (number is None and not isinstance(self.names, Positions)):
            return f"The classes are {listed(self.names)}. Mend the label, or name them in order with --classes."
        if number is None:
            return f"Name the {count:,} classes in their order, as in --classes cat,dog,bird."
        from_one = ",".join(map(str, range(1, count + 1))) if count <= 10 else f"1,2,…,{count}"
        return f"Labels count from 0 to {count - 1}. If yours count from 1, add --classes {from_one}."

    def sorted_order(self) -> Array | None:
        """Where each class would stand if the names were sorted, if that is another order."""
        if self.by_position:
            return None
        numbers = [whole_number(label_key(name)) for name in self.names]
        order = np.argsort(np.argsort(np.array(self.names if None in numbers else numbers), kind="stable"))
        return None if (order == np.arange(len(order))).all() else order


class YesNoLabels:
    """The labels beside one probability: which is the yes, and what the others are."""

    by_position = False

    def __init__(self, labels: Sequence[str], column: str, positive: str | None, classes: list[str] | None) -> None:
        spelling = {label_key(label): label for label in reversed(labels) if label}
        present = {key for key in spelling if not is_missing(key)}
        numeric = all(cell_number(key) is not None for key in present)
        self.soft = numeric and all(0 <= (cell_number(key) or 0) <= 1 for key in present)
        self.negatives: dict[str, str] | None = None  # under --positive, those seen so far
        self.positive_seen = False
        self.numeric = numeric
        if positive is not None:
            self.soft, self.negatives = False, {}
            others = [spelling[key] for key in (present if numeric else spelling) if key != label_key(positive)]
            self.names = [others[0] if len(others) == 1 else f"not {positive}", positive]
        elif classes:
            if len(classes) != 2:
                raise UsageError("Beside one probability, --classes takes two names: the no, then the yes.")
            self.soft = self.soft and not present & set(map(label_key, classes))
            self.names = classes
        else:
            # As one of two words, None or NA is a label like any other.
            self.names = self._infer(set(spelling) if not numeric and len(spelling) == 2 else present, spelling, column)
        self.keys = [label_key(name) for name in self.names]

    def _infer(self, keys: set[str], spelling: dict[str, str], column: str) -> list[str]:
        """The no and the yes, from the column's name or else from a usual pair of labels."""
        usual = ("0", "1") if self.soft else next((pair for pair in _PAIRS if keys <= set(pair)), None)
        known, pair = set(usual or keys), usual
        yes = _named_label(column, known, usual)
        if yes is not None and len(known) <= 2:
            pair = next(iter(known - {yes}), f"not {spelling.get(yes, yes)}"), yes
        if pair is None:
            names = sorted(spelling[key] for key in keys)
            problem = f"There is one probability a row, but it is not clear which label it is for: {listed(names)}."
            example = shlex.quote((names[-1] if yes is None else spelling[yes])[:30])
            raise XentError(problem, f"Add --positive LABEL, as in --positive {example}; the rest then count as no.")
        self.soft = self.soft and pair == ("0", "1")
        booleans = any(fold(label) in ("true", "false") for label in spelling.values())
        return [key if whole_number(key) is not None and not booleans else spelling.get(key, key) for key in pair]

    def value(self, label: str) -> float | None:
        """1 for yes, 0 for no, or a soft label between; NaN if missing; None if unknown."""
        key = label_key(label)
        if key == self.keys[1]:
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

    def named(self, label: str) -> int | None:
        return self.keys.index(label_key(label)) if label_key(label) in self.keys else None

    def advice(self, label: str) -> str:
        return (
            f"Beside one probability the labels are {listed(self.names)}. "
            f"Add --positive {self.names[1]} to count every other label as no, or "
            f"--ignore-label {label[:30]} if such rows have no label."
        )

    def afterwards(self) -> list[str]:
        """Under --positive, a note of the labels that counted as no, once all have been seen."""
        others = sorted((self.negatives or {}).values())
        if not self.positive_seen and len(others) > 1:
            problem = f"No row has the label {quoted(self.names[1])} given to --positive."
            raise XentError(problem, f"The labels are {listed(others)}.")
        return [f"Label {self.names[1]} counts as yes, and these as no: {listed(others)}."] if others else []

    def sorted_order(self) -> Array | None:
        return np.array([1, 0]) if self.names[1] < self.names[0] and not self.soft else None


def _named_label(column: str, keys: set[str], usual: tuple[str, str] | None) -> str | None:
    """The label that a column of probabilities is named for, as p_spam is."""
    by_loose_key = {loose_key(key): key for key in keys}
    if usual:  # p_negative and p_0 speak of the no, however the labels spell it
        by_loose_key |= dict.fromkeys([*NO_WORDS, "0"], usual[0])
    for affixes, core in cores(column):
        if (key := by_loose_key.get(loose_key(core))) is None:
            continue
        affix_words = words(" ".join(affixes))
        vague = whole_number(key) is not None and affix_words and not affix_words & (PREDICTION_WORDS | {"class"})
        if vague and not (usual and key == usual[1]):
            problem = f"The name of column {quoted(column)} may or may not mean the probability of label {key}."
            raise XentError(problem, "Say which label it is the probability of, with --positive LABEL.")
        return key
    return None


def merge_spellings(names: Sequence[str]) -> tuple[Array, list[str]]:
    """Each name's position among the distinct ones, where Sunny and sunny are one, and their first spellings."""
    keys = TextColumn.of([category_key(name) for name in names])
    firsts = np.unique(keys.codes, return_index=True)[1]
    return keys.codes, [names[first] for first in firsts.tolist()]


def class_names(names: Sequence[str], labels: Sequence[str]) -> list[str]:
    """The columns' names in the spelling that matches the most labels."""
    keys = set(map(loose_key, labels))
    options = spellings(names)
    best = max(options, key=lambda option: len(keys.intersection(map(loose_key, option))))
    if keys.intersection(map(loose_key, best)):
        return best
    worded = [option for option in options if not any(name[0].isdigit() for name in option if name)]
    return min(worded, key=lambda option: len(option[0]), default=list(names))


def pair_by_name(first: Sequence[str], second: Sequence[str]) -> list[int] | None:
    """As `find_by_name`, for two lists of the same names."""
    if list(first) == list(second) and len(set(first)) == len(first):
        return list(range(len(first)))
    return find_by_name(first, second) if len(first) == len(second) else None


def find_by_name(first: Sequence[str], second: Sequence[str]) -> list[int] | None:
    """Where each of `first` stands in `second`, shared prefixes aside; None unless all are there."""
    own = spellings(first)
    for theirs in spellings(second):
        classes = Classes(theirs, theirs)
        for mine in own:
            if classes.named(mine[0]) is None:
                continue
            order = [place for name in mine if (place := classes.named(name)) is not None]
            if len(set(order)) == len(first):
                return order
    return None


def class_weights(text: str, classes: Classes | YesNoLabels) -> Array:
    """The weight of each class, from `1,3,1` or `cat=1,dog=3`. A class that is not named has weight 1."""
    given, count = vectors(text)[0], len(classes.names)
    values = [to_float(value) for value in given.values]
    if not all(0 <= value < math.inf for value in values):
        raise UsageError("--class-weights must be finite and not negative.")
    if given.names is None:
        if len(values) != count:
            problem = f"--class-weights has {len(values)} numbers for {count:,} classes: {listed(classes.names)}."
            raise UsageError(problem, "Give one for each, or name them: cat=1,dog=3.")
        return np.array(values)
    weights = np.ones(count)
    for name, value in zip(given.names, values):
        position = classes.named(name)
        if position is None and isinstance(classes, Classes) and classes.by_position:
            position = classes.position(name)
        if position is None:
            raise UsageError(f"--class-weights names {quoted(name)}, but the classes are {listed(classes.names)}.")
        weights[position] = value
    return weights
