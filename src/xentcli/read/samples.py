"""Two raw samples, each column counted in the same bins. Only the first sample's measurements are held."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.core.counts import Counts
from xentcli.core.drift import Cuts, Shift
from xentcli.core.splits import are_measurements
from xentcli.core.tally import merge, merged
from xentcli.errors import Fix, XentError
from xentcli.parallel import ordered_map
from xentcli.read.features import is_unknown, read_measurements
from xentcli.read.observations import MISSING_NAME
from xentcli.read.source import Frame, Source
from xentcli.tables.preview import Preview
from xentcli.text.names import category_key, id_key, label_key, quoted
from xentcli.text.numbers import cell_number, is_missing

_VALUES_AT_A_TIME = 1 << 16  # which fit in the cache


@dataclass(frozen=True)
class SharedColumn:
    name: str
    places: tuple[int, int]  # in each sample
    is_measured: bool = False  # read as numbers. Any other is counted by its texts, and may yet prove a measurement
    is_categorical: bool = False
    has_fractions: bool = False

    @property
    def as_categories(self) -> list[Fix]:
        return [] if self.has_fractions else [Fix("take each value as a category", {"categorical": self.name})]


@dataclass(frozen=True)
class SamplePlan:
    previews: tuple[Preview, Preview]
    columns: Sequence[SharedColumn]
    bins: int
    skip_missing: bool
    notes: Sequence[str]

    def source(self, side: int) -> Source:
        source = Source(self.previews[side])
        for number, column in enumerate(self.columns):
            place = column.places[side]
            if column.is_measured:
                source.add(number, [place], partial(read_measurements, source.table, place, column.as_categories))
            else:
                source.add_texts(number, place)
        return source


@dataclass(eq=False)
class Samples:
    names: list[str]
    rows: list[int]
    shifts: list[Shift]
    notes: list[str]


def read_samples(plan: SamplePlan) -> Samples:
    measured = [number for number, column in enumerate(plan.columns) if column.is_measured]
    held: dict[int, list[Array]] = {number: [] for number in measured}
    before: Any = None
    for rows, counts, frame in _tallies(plan, 0, {}):
        before = merge(before, [rows, counts])
        for number in measured:
            held[number].append(frame.texts(number).codes)

    def cut(number: int) -> tuple[Cuts, Array]:
        values = np.concatenate(held.pop(number))
        values.sort()
        cuts = Cuts(values[: np.searchsorted(values, np.nan)], None, plan.bins)
        return cuts, merged(map(cuts.counts, np.array_split(values, 1 + len(values) // _VALUES_AT_A_TIME)))

    cuts = {}
    for number, (own, binned) in zip(measured, ordered_map(cut, measured)):
        cuts[number], before[1][number] = own, binned
    after: Any = None
    for rows, counts, _ in _tallies(plan, 1, cuts):
        after = merge(after, [rows, counts])
    decimal_commas = [preview.blocks[0].decimal_comma for preview in plan.previews]
    shifts = [
        _of_ranges(column.name, cuts[number], before[1][number], after[1][number])
        if column.is_measured
        else shift_of_texts(column, before[1][number], after[1][number], plan.bins, decimal_commas)
        for number, column in enumerate(plan.columns)
    ]
    notes = [*(note for preview in plan.previews for note in preview.table.notes), *plan.notes]
    if plan.skip_missing:
        shifts = list(map(_without_missing, shifts))
        notes.append("Missing values were left out.")
    return Samples([preview.table.name for preview in plan.previews], [before[0], after[0]], shifts, notes)


def _tallies(plan: SamplePlan, side: int, cuts: dict[int, Cuts]) -> Iterator[tuple[int, dict[int, Any], Frame]]:
    def tally(read: Callable[[], Frame]) -> tuple[int, dict[int, Any], Frame]:
        frame, counts = read(), dict[int, Any]()
        for number, column in enumerate(plan.columns if len(frame) else ()):
            if not column.is_measured:
                counts[number] = Counts([frame.texts(number)])
            elif cuts:
                counts[number] = cuts[number].counts(frame.texts(number).codes)
        return len(frame), counts, frame

    is_both = plan.previews[0] is plan.previews[1]
    return (each for each in ordered_map(tally, plan.source(side).frame_jobs(again=is_both)) if each[0])


def _of_ranges(name: str, cuts: Cuts, before: Array, after: Array) -> Shift:
    used = cuts.order()[(before + after)[cuts.order()] > 0]
    bins = TextColumn(used, [*cuts.names(), MISSING_NAME]).tolist()
    return Shift(name, bins, before[used], after[used], is_measured=True)


def shift_of_numbers(name: str, before: Array, after: Array, bins: int) -> Shift:
    cuts = Cuts(np.sort(before[~np.isnan(before)]), None, bins)
    return _of_ranges(name, cuts, cuts.counts(before), cuts.counts(after))


def shift_of_texts(
    column: SharedColumn, before: Counts, after: Counts, bins: int, decimal_commas: Sequence[bool] = (False, False)
) -> Shift:
    """Cut into ranges if the first sample's texts are all numbers and those are measurements."""
    texts, counts = [each.columns[0].tolist() for each in (before, after)], [before.weights, after.weights]
    numbers = [_numbers(own, has_commas) for own, has_commas in zip(texts, decimal_commas)]
    values = np.array(numbers[0], float)
    is_word = np.array([number is None for number in numbers[0]])
    are_numbers = counts[0][is_word].sum() < counts[0][~np.isnan(values)].sum()
    # A few numbers beside a word, such as 1, 2, 3+, are categories however short the table is.
    if (
        are_numbers
        and not column.is_categorical
        and are_measurements(values, max(float(counts[0].sum()), 10 if is_word.any() else 0))
    ):
        if None in (both := numbers[0] + numbers[1]):
            problem = (
                f"Column {quoted(column.name)} holds measurements, but also "
                f"{quoted((texts[0] + texts[1])[both.index(None)])}."
            )
            raise XentError(problem, "Mend that cell; an empty one is missing.", column.as_categories)
        known = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        cuts = Cuts(values[known], counts[0][known], bins)
        return _of_ranges(
            column.name, cuts, *(cuts.counts(np.array(own, float), size) for own, size in zip(numbers, counts))
        )
    na_is_missing = are_numbers or _spell_missing_differently(*texts)
    names = [MISSING_NAME if is_unknown(text, among_numbers=na_is_missing) else text for text in texts[0] + texts[1]]
    are_booleans = len(names) <= 12 and set(map(label_key, names)) <= {"0", "1", MISSING_NAME}
    # Each format has its own way to write a date, and true and false.
    cells = TextColumn.of(names).merged(label_key if are_booleans else lambda name: category_key(id_key(name)))
    own, other = (
        np.bincount(codes, size, len(cells.names))
        for codes, size in zip(np.split(cells.codes, [len(texts[0])]), counts)
    )
    order = np.argsort(
        np.array(_numbers(cells.names, decimal_comma=False), float) if are_numbers else -(own + other), kind="stable"
    )
    return Shift(column.name, TextColumn(order, cells.names).tolist(), own[order], other[order])


def _spell_missing_differently(before: Sequence[str], after: Sequence[str]) -> bool:
    """As pandas leaves a cell empty where R writes NA."""
    own, other = (set(filter(is_missing, texts)) for texts in (before, after))
    return bool(own and other) and own.isdisjoint(other)


def _numbers(texts: Sequence[str], decimal_comma: bool) -> list[float | None]:
    return [np.nan if text == "?" else cell_number(text, decimal_comma) for text in texts]


def _without_missing(shift: Shift) -> Shift:
    kept = np.flatnonzero([name != MISSING_NAME for name in shift.bins])
    if not (shift.before[kept].any() and shift.after[kept].any()):
        raise XentError(
            f"Column {quoted(shift.name)} has only missing values in one sample.",
            fixes=[Fix("count them as a bin", {"skip_missing": None})],
        )
    return Shift(
        shift.name, TextColumn(kept, shift.bins).tolist(), shift.before[kept], shift.after[kept], shift.is_measured
    )
