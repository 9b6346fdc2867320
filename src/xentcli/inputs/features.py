"""A decision table for `gain`: its target, its features, and their counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from xentcli.core.arrays import Array, sums_by
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.core.gain import Cases
from xentcli.core.splits import Feature, are_measurements
from xentcli.core.tally import Sums
from xentcli.errors import XentError
from xentcli.inputs import frames as keys
from xentcli.inputs.choices import Choices
from xentcli.inputs.feature_columns import FeatureChoices, FeatureColumns
from xentcli.inputs.frames import Frame, Side
from xentcli.inputs.header_doubt import header_doubt
from xentcli.inputs.labels import merge_spellings
from xentcli.parallel import ordered_map
from xentcli.tables.detect import open_table
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block, Table
from xentcli.text.names import quoted
from xentcli.text.numbers import cell_number, is_missing

__all__ = ["DecisionTable", "FeatureChoices", "read_decision_table"]

MISSING_NAME = "(missing)"
_TARGET, _MISSING_TARGET = "target", "missing target"
_CLASS_BITS = 32  # a value and a class are counted as one number, with the class in its low bits


@dataclass(eq=False)
class DecisionTable:
    target: str
    classes: list[str]
    class_counts: Array
    rows: int
    features: list[Feature]
    notes: list[str]
    adjustments: Adjustments


class _Vocabulary:
    """Numbers the texts of one column across blocks."""

    def __init__(self) -> None:
        self.position: dict[str, int] = {}

    def codes(self, names: Sequence[str]) -> Array:
        position = self.position
        return np.array([position.setdefault(name, len(position)) for name in names], np.intp)


@dataclass(eq=False)
class _Piece:
    """One block's rows, with the counts of each feature whose rows need not be kept."""

    frame: Frame
    adjustments: Adjustments
    weights: Array | None = None
    counts: dict[int, Sums[int]] | None = None


def read_decision_table(path: str, choices: Choices, wanted: FeatureChoices) -> DecisionTable:
    columns = FeatureColumns(_sample(open_table(path, choices.read)), choices, wanted)
    counter = _Counter(columns, choices, wanted.keep_rows)
    for piece in ordered_map(counter.prepare, counter.side.frame_jobs()):
        counter.add(piece)
    return counter.table()


def _sample(table: Table) -> Preview:
    """A first line of 0, 1, 2 above a column of words can only be pandas' default header."""
    if not table.header_in_doubt:
        return Preview(table)
    table.set_header(True)
    if not (sample := Preview(table)).of_kind("text"):
        raise header_doubt(table)
    table.notes.append(f"{table.name}: the first line only fits as a header.")
    return sample


class _Counter:
    """Counts each feature's values by class. Measurements, and all features of a tree, are kept row by row."""

    def __init__(self, columns: FeatureColumns, choices: Choices, keep_rows: bool) -> None:
        self.columns, self.sample, self.skip_missing = columns, columns.sample, choices.skip_missing
        self.decimal_comma = self.sample.blocks[0].decimal_comma
        self.side = Side(self.sample, {_MISSING_TARGET: [columns.target]})
        self.side.add_texts(_TARGET, columns.target)
        for column in columns.features:
            if column in columns.measured:
                self.side.add(column, [column], partial(self._measurements, column, self.sample.reader([column])))
            else:
                self.side.add_texts(column, column)
        keys.add_weights_and_groups([self.side], choices)

        self.classes, self.values = _Vocabulary(), {column: _Vocabulary() for column in columns.features}
        self.kept = {column: list[Array]() for column in columns.features if keep_rows or column in columns.measured}
        self.counted = {column: Sums[int]([], np.zeros((0, 1))) for column in self.values if column not in self.kept}
        self.row_classes, self.row_weights = list[Array](), list[Array]()
        self.rows, self.adjustments, self.notes = 0, Adjustments(), list[str]()

    def _measurements(self, column: int, read: Callable[[Block], Array], block: Block) -> TextColumn:
        try:
            values = read(block)[:, 0]
        except XentError as error:
            advice = f"Mend that cell, or {self.columns.as_category(column)} to take each value as a category."
            raise XentError(error.problem, advice) from None
        # Carried as codes so that a missing measurement is kept, where a missing weight is not.
        return TextColumn(values.astype(float), ())

    def prepare(self, read: Callable[[], Frame]) -> _Piece:
        """The part of the work that threads can share."""
        if not len(frame := read()):
            return _Piece(frame, Adjustments())
        self._mark_missing_targets(frame)
        (frame,), adjustments = keys.kept_rows([self.side], [frame], self.skip_missing)
        weights = keys.row_weights([self.side], [frame]) if len(frame) else None
        if weights is not None:
            frame, weights = frame[np.flatnonzero(weights)], weights[weights > 0]
        if not len(frame):
            return _Piece(frame, adjustments)
        target = _coded(frame, _TARGET)
        counts = {column: _cross_count(_coded(frame, column), target, weights) for column in self.counted}
        return _Piece(frame, adjustments, weights, counts)

    def _mark_missing_targets(self, frame: Frame) -> None:
        target, numeric = _coded(frame, _TARGET), self.sample.kinds[self.columns.target] == "number"
        absent = np.array([is_missing(name) if numeric else not name for name in target.names])
        if absent.any():
            frame.data[_MISSING_TARGET] = np.where(absent, np.nan, 0)[target.codes]

    def add(self, piece: _Piece) -> None:
        self.adjustments += piece.adjustments
        if piece.counts is None:
            return
        frame, target = piece.frame, _coded(piece.frame, _TARGET)
        self.rows += len(frame)
        class_of = self.classes.codes(target.names)
        for column, counts in piece.counts.items():
            value_of = self.values[column].codes(_coded(frame, column).names)
            value, label = np.divmod(list(counts.position), len(class_of))
            self.counted[column] += Sums((value_of[value] << _CLASS_BITS | class_of[label]).tolist(), counts.sums)
        for column, parts in self.kept.items():
            own = _coded(frame, column)
            measured = column in self.columns.measured
            parts.append(own.codes if measured else self.values[column].codes(own.names)[own.codes].astype(np.int32))
        if self.kept:
            self.row_classes.append(class_of[target.codes])
            self.row_weights += [] if piece.weights is None else [piece.weights]

    def table(self) -> DecisionTable:
        if not self.rows:
            raise XentError("No rows are left to count.", "Check --skip-missing and the weights.")
        columns = self.columns
        class_of, class_names = self._merged(list(self.classes.position), columns.target)

        def cases(labels: Array, weights: Array | None) -> Cases:
            return Cases(np.zeros(len(labels), np.intp), 1, class_of[labels], len(class_names), weights)

        found: dict[int, tuple[Array, Cases]] = {}
        for column, counts in self.counted.items():
            values, labels = np.divmod(list(counts.position), 1 << _CLASS_BITS)
            found[column] = values, cases(labels, counts.sums[:, 0])
        if self.kept:
            weights = np.concatenate(self.row_weights) if self.row_weights else None
            by_row = cases(np.concatenate(self.row_classes), weights)
            found |= {column: (np.concatenate(self.kept.pop(column)), by_row) for column in list(self.kept)}
        # Shuffled row numbers look consecutive only once all have been read.
        columns.leave_out([column for column in columns.measured if columns.numbers_the_rows(column, found[column][0])])
        features = [self._feature(column, *found.pop(column)) for column in columns.features]
        class_counts = sums_by(features[0].cases.classes, features[0].cases.weights, len(class_names))
        name, notes = columns.name(columns.target), self.sample.table.notes + columns.notes + self.notes
        return DecisionTable(name, class_names, class_counts, self.rows, features, notes, self.adjustments)

    def _feature(self, column: int, values: Array, cases: Cases) -> Feature:
        name, texts = self.columns.name(column), list(self.values[column].position)
        if column in self.columns.measured:
            return Feature(name, values, None, cases)
        if self.sample.kinds[column] != "text":
            if (numbers := self._as_measurements(column, texts, cases)) is not None:
                return Feature(name, numbers[values], None, cases)
            texts = ["" if is_missing(text) else text for text in texts]
        codes, categories = self._merged(texts, column)
        return Feature(name, codes[values], categories, cases)

    def _as_measurements(self, column: int, texts: list[str], cases: Cases) -> Array | None:
        """The number that each text stands for, if the column is to be split at a threshold."""
        if column in self.columns.categorical:
            return None
        parsed = [cell_number(text, self.decimal_comma) for text in texts]
        numbers = np.array(parsed, float)
        rows = self.rows if cases.weights is None else max(self.rows, cases.weights.sum())
        if None not in parsed:
            return numbers if are_measurements(numbers, rows) else None
        # A few numbers beside a word, such as 1, 2, 3+, are categories however short the table is.
        if self.sample.kinds[column] == "number" and are_measurements(numbers, max(rows, 10)):
            name, word = quoted(self.columns.name(column)), quoted(texts[parsed.index(None)])
            problem = f"{self.sample.table.name}: column {name} holds measurements, but also {word}."
            advice = f"Mend that cell (an empty one counts as missing), or {self.columns.as_category(column)}."
            raise XentError(problem, advice)
        return None

    def _merged(self, texts: list[str], column: int) -> tuple[Array, list[str]]:
        codes, names = merge_spellings(texts)
        respelled = next(((names[code], text) for text, code in zip(texts, codes) if text != names[code]), None)
        if respelled:
            spellings = " and ".join(map(quoted, respelled))
            self.notes.append(f"In {self.columns.name(column)}, spellings such as {spellings} count as one value.")
        return codes, [name or MISSING_NAME for name in names]


def _cross_count(cells: TextColumn, target: TextColumn, weights: Array | None) -> Sums[int]:
    classes = len(target.names)
    return Sums.by_index(cells.codes * classes + target.codes, len(cells.names) * classes, [weights])


def _coded(frame: Frame, key: keys.Key) -> TextColumn:
    column = frame.coded(key)
    assert column is not None
    return column
