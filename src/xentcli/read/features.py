"""A decision table for `gain`: its target, its features, and their counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from xentcli.core.arrays import Array, sums_by
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.core.counts import Counts, Vocabulary
from xentcli.core.gain import MISSING, Cases
from xentcli.core.splits import Feature, are_measurements
from xentcli.core.tally import merge
from xentcli.errors import Fix, XentError
from xentcli.parallel import ordered_map
from xentcli.read.cross_table import CrossTable
from xentcli.read.observations import MISSING_NAME
from xentcli.read.options import Options
from xentcli.read.source import WEIGHTS, Frame, Source, kept_rows
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block, Table
from xentcli.text.names import caseless_category_key, quoted
from xentcli.text.numbers import cell_number, is_missing

_TARGET, _HAS_TARGET = "target", "has target"
_UNKNOWN = "?"  # as the UCI data sets and ARFF mark a missing value


@dataclass(frozen=True)
class FeaturePlan:
    preview: Preview
    options: Options
    target: int
    weight: int | None
    features: Sequence[int]
    measured: frozenset[int]  # read as numbers; the other features are read as text, and may yet prove numbers
    categorical: frozenset[int]
    notes: Sequence[str]

    def name(self, column: int) -> str:
        return self.preview.columns[column] if self.preview.table.has_header else f"column {column + 1}"

    def as_categories(self, column: int) -> Fix:
        chosen = ",".join(self.preview.names([*sorted(self.categorical), column]))
        return Fix("take each value as a category", {"categorical": chosen})


@dataclass(eq=False)
class DecisionTable:
    target: str
    classes: Sequence[str]
    class_counts: Array
    rows: int | None  # None if it was given as counts
    features: list[Feature]
    notes: list[str] = field(default_factory=list)
    adjustments: Adjustments = field(default_factory=Adjustments)


def is_unknown(text: str, *, among_numbers: bool) -> bool:
    """Among words, NA and None are names."""
    return text in ("", _UNKNOWN) or (among_numbers and is_missing(text))


def feature_of_texts(name: str, cells: TextColumn, cases: Cases, rows: float, decimal_comma: bool = False) -> Feature:
    """Split at a threshold if every value is a number and they are measurements, else by each value."""
    numbers = [np.nan if text == _UNKNOWN else cell_number(text, decimal_comma) for text in cells.names]
    if None not in numbers and are_measurements(measured := np.array(numbers, float), rows):
        return Feature(name, measured[cells.codes], None, cases)
    return _categories(name, cells, cases, among_numbers=None not in numbers)


def _categories(name: str, cells: TextColumn, cases: Cases, *, among_numbers: bool) -> Feature:
    texts = [MISSING_NAME if is_unknown(text, among_numbers=among_numbers) else text for text in cells.names]
    merged = TextColumn(cells.codes, texts).merged(caseless_category_key)
    return Feature(name, merged.codes, merged.names, cases)


def read_measurements(table: Table, column: int, fixes: list[Fix], block: Block) -> TextColumn:
    values = block.numbers([column], strict=False)[:, 0]
    gaps = np.flatnonzero(np.isnan(values))
    texts = block.names(column)[gaps].tolist() if len(gaps) else []
    if words := {text for text in set(texts) if not is_unknown(text, among_numbers=True)}:
        row, text = next(each for each in zip(gaps.tolist(), texts) if each[1] in words)
        problem = f"{table.place(block.lines[row], column)} is {quoted(text)}, not a number."
        raise XentError(problem, "Mend that cell; an empty one is missing.", fixes)
    # Carried as codes so that a missing measurement is kept, where a missing weight is not.
    return TextColumn(values.astype(float, copy=False), ())


def table_of_counts(table: CrossTable) -> DecisionTable:
    """One feature, from each branch's counts of the classes."""
    joint, (name, target) = table.joint, table.titles
    feature, counts = Feature(name or "A", joint.cells[0], table.names(0), joint.cases), joint.counts.margin(1)
    return DecisionTable(
        target or "the class",
        table.names(1),
        counts,
        None,
        [feature],
        [f"Read: {table.source}."] * bool(table.source) + table.notes,
    )


class FeatureReader:
    """Counts each feature's values by class. Measurements, and all features of a tree, are kept row by row."""

    def __init__(self, plan: FeaturePlan, *, keep_rows: bool) -> None:
        self.plan, self.preview, self.source = plan, plan.preview, Source(plan.preview)
        self.source.add_texts(_TARGET, plan.target)
        self.source.columns[_HAS_TARGET] = [plan.target]
        for column in plan.features:
            if column in plan.measured:
                self.source.add(
                    column,
                    [column],
                    partial(read_measurements, self.source.table, column, [plan.as_categories(column)]),
                )
            else:
                self.source.add_texts(column, column)
        if plan.weight is not None:
            self.source.add(WEIGHTS, [plan.weight])
        self.kept = {column: list[Array]() for column in plan.features if keep_rows or column in plan.measured}
        self.counted = [column for column in plan.features if column not in self.kept]
        self.notes: list[str] = []

    def prepared(self, frame: Frame) -> tuple[Frame, Array | None, Adjustments]:
        """The rows that count, and their weights."""
        if not len(frame):
            return frame, None, Adjustments()
        among_numbers = self.preview.kinds[self.plan.target] == "number"
        if (absent := frame.texts(_TARGET).where(partial(is_unknown, among_numbers=among_numbers))).any():
            frame.data[_HAS_TARGET] = np.where(absent, np.nan, 0)
        frames, adjustments = kept_rows({self.source: frame}, skip_missing=self.plan.options.skip_missing)
        weights = self.source.weights(frame) if len(frame := frames[self.source]) else None
        if weights is not None:
            frame, weights = frame[np.flatnonzero(weights)], weights[weights > 0]
        if adjustments.missing and len(frame):
            frame.data[_TARGET] = frame.texts(_TARGET).compacted()
        return frame, weights, adjustments

    def _counted(self, read: Callable[[], Frame]) -> tuple[Frame, Array | None, Adjustments, list[Counts]]:
        frame, weights, adjustments = self.prepared(read())
        columns = self.counted if len(frame) else ()
        return (
            frame,
            weights,
            adjustments,
            [Counts([frame.texts(each), frame.texts(_TARGET)], weights) for each in columns],
        )

    def read(self) -> DecisionTable:
        plan, rows, adjustments, counts = self.plan, 0, Adjustments(), None
        classes, vocabularies = Vocabulary(), {column: Vocabulary() for column in self.kept}
        row_classes, row_weights = list[Array](), list[Array]()
        for frame, weights, skipped, own in ordered_map(self._counted, self.source.frame_jobs()):
            adjustments += skipped
            if not len(frame):
                continue
            rows, counts = rows + len(frame), merge(counts, own)
            labels = classes.codes(frame.texts(_TARGET)[slice(None if self.kept else 0)])
            row_classes.append(labels)
            row_weights += [] if weights is None or not self.kept else [weights]
            for column, parts in self.kept.items():
                cells = frame.texts(column)
                parts.append(
                    cells.codes if column in plan.measured else vocabularies[column].codes(cells).astype(np.int32)
                )
        if not rows:
            raise XentError("No rows are left to count.", "Each has weight 0, or no target.")
        every_class = classes.column(np.arange(len(classes.position)))
        target = self._noting_spellings(plan.target, every_class, every_class.merged(caseless_category_key))

        def cases(labels: Array, weights: Array | None) -> Cases:
            return Cases(np.zeros(len(labels), np.intp), 1, target.codes[labels], len(target.names), weights)

        by_row = cases(np.concatenate(row_classes), np.concatenate(row_weights) if row_weights else None)
        features = {}
        for column, own_counts in zip(self.counted, counts or ()):
            cells, labels = own_counts.columns
            features[column] = self._feature(column, cells, cases(classes.codes(labels), own_counts.weights), rows)
        for column in list(self.kept):
            features[column] = self._feature(
                column, vocabularies[column].column(np.concatenate(self.kept.pop(column))), by_row, rows
            )
        in_order = [features[column] for column in plan.features]
        class_counts = sums_by(in_order[0].cases.classes, in_order[0].cases.weights, len(target.names))
        notes = [*self.source.table.notes, *plan.notes, *self.notes]
        return DecisionTable(plan.name(plan.target), target.names, class_counts, rows, in_order, notes, adjustments)

    def _feature(self, column: int, cells: TextColumn, cases: Cases, rows: float) -> Feature:
        plan, kind = self.plan, self.preview.kinds[column]
        rows = rows if cases.weights is None else max(rows, cases.weights.sum())
        if column in plan.measured:
            feature = Feature(plan.name(column), cells.codes, None, cases)
        elif kind == "text" or column in plan.categorical:
            feature = _categories(plan.name(column), cells, cases, among_numbers=kind != "text")
        else:
            feature = feature_of_texts(plan.name(column), cells, cases, rows, self.preview.blocks[0].decimal_comma)
            self._refuse_stray_word(column, feature, rows)
        if feature.categories is not None:
            self._noting_spellings(column, cells, TextColumn(feature.values, feature.categories))
        if plan.options.skip_missing:
            names = list(feature.categories or ())
            known = names.index(MISSING_NAME) if MISSING_NAME in names else None
            feature.skipped_branch = MISSING if feature.categories is None else known
        return feature

    def _refuse_stray_word(self, column: int, feature: Feature, rows: float) -> None:
        texts = [text for text in feature.categories or () if text != MISSING_NAME]
        numbers = [cell_number(text, self.preview.blocks[0].decimal_comma) for text in texts]
        # A few numbers beside a word, such as 1, 2, 3+, are categories however short the table is.
        if None in numbers and are_measurements(np.array(numbers, float), max(rows, 10)):
            word = quoted(texts[numbers.index(None)])
            problem = f"{self.source.table.name}: column {quoted(feature.name)} holds measurements, but also {word}."
            raise XentError(problem, "Mend that cell; an empty one is missing.", [self.plan.as_categories(column)])

    def _noting_spellings(self, column: int, before: TextColumn, after: TextColumn) -> TextColumn:
        if len(after.names) < len(before.names):
            pairs = set(zip(after.codes[:100_000].tolist(), before.codes[:100_000].tolist()))
            spellings = ((after.names[new], before.names[old]) for new, old in sorted(pairs))
            if found := next((pair for pair in spellings if pair[0] not in (pair[1], MISSING_NAME)), None):
                both = " and ".join(map(quoted, found))
                self.notes.append(f"In {self.plan.name(column)}, spellings such as {both} count as one value.")
        return after
