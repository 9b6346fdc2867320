"""The columns that a job needs from one table, parsed but not yet judged."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, first_true
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.errors import Place, XentError, located
from xentcli.inputs.choices import Choices
from xentcli.parallel import ordered_map
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block, Pending

Column = Array | TextColumn

# The keys of a frame, beside those of the models, which are their numbers.
TRUTH, WEIGHTS, GROUPS, NAMES, IDS = "truth", "weights", "groups", "names", "ids"
IGNORED_LABEL, IGNORED_USAGE = "ignored label", "ignored usage"
Key = str | int


@dataclass(eq=False)
class Frame:
    lines: Array
    data: dict[Key, Column]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Array | slice) -> "Frame":
        return Frame(self.lines[rows], {key: column[rows] for key, column in self.data.items()})

    def array(self, key: Key) -> Array:
        column = self.data[key]
        assert not isinstance(column, TextColumn)
        return column

    def coded(self, key: Key) -> TextColumn | None:
        column = self.data.get(key)
        return column if isinstance(column, TextColumn) else None


@dataclass(eq=False)
class Side:
    """One table, and what is to be read from it."""

    sample: Preview
    columns: dict[Key, Sequence[int]] = field(default_factory=dict)
    readers: list[Callable[[Block], dict[Key, Column]]] = field(default_factory=list)
    constant: bool = False  # its one row holds for every row of the other tables
    first_line: int = 0  # earlier lines are not rows
    exact: Array | None = None  # the numbers of typed rows, which its frames hold only as floats

    def add(self, key: Key, columns: Sequence[int], read: Callable[[Block], Column] | None = None) -> None:
        reader = read or self.sample.reader(columns)
        self.columns[key] = columns
        self.readers.append(lambda block: {key: reader(block)})

    def add_names(self, key: Key, column: int) -> None:
        self.add(key, [column], lambda block: block.names(column))

    def pending(self) -> Iterator[Pending]:
        self.sample.release()
        return self.sample.table.blocks([column for columns in self.columns.values() for column in columns])

    def frames(self) -> Iterator[Frame]:
        return filter(len, ordered_map(lambda read: read(), self.frame_jobs()))

    def frame_jobs(self) -> Iterator[Callable[[], Frame]]:
        """Each block's frame, left for a thread to parse."""
        return (partial(lambda pending: self.frame(pending()), pending) for pending in self.pending())

    def values(self, key: Key, frame: Frame) -> Array:
        """A frame's numbers at their full precision. Of a typed row that holds throughout, just that row."""
        values = frame.array(key)
        if self.exact is None or values.ndim == 1:
            return values
        rows = self.exact if self.constant else self.exact[frame.lines - 1]
        return rows[:, list(self.columns[key])]

    def add_texts(self, key: Key, column: int) -> None:
        self.add(key, [column], lambda block: block.texts(column))

    def frame(self, block: Block) -> Frame:
        if not block.rows:
            return Frame(block.lines, {})
        frame = Frame(block.lines, {key: column for read in self.readers for key, column in read(block).items()})
        return frame[1:] if frame.lines[0] < self.first_line else frame

    def place(self, key: Key, frame: Frame) -> Place:
        table, columns = self.sample.table, self.columns[key]
        in_list = self.sample.kinds[columns[0]] == "list"

        def place(row: int, entry: int | None) -> str:
            if in_list:
                return table.place(frame.lines[row], columns[0]) + ("" if entry is None else f", entry {entry + 1}")
            return table.place(frame.lines[row], None if entry is None else columns[entry])

        return place


class InStep:
    """Several streams of frames, cut to the same rows, until one of them ends."""

    def __init__(self, streams: list[Iterator[Frame]]) -> None:
        self.streams = streams
        self.current = [next(stream, None) for stream in streams]

    def __iter__(self) -> Iterator[list[Frame]]:
        while len(frames := [frame for frame in self.current if frame]) == len(self.streams):
            rows = min(map(len, frames))
            yield [frame[:rows] for frame in frames]
            self.current = [frame[rows:] or next(stream, None) for frame, stream in zip(frames, self.streams)]

    def rests(self) -> list[Iterator[Frame]]:
        """What is left of each, counting the step at which the caller broke off."""
        return [chain([frame] if frame else [], stream) for frame, stream in zip(self.current, self.streams)]


def add_weights_and_groups(sides: Sequence[Side], choices: Choices) -> list[tuple[str, str]]:
    """Read --weight-col and --by from the first table that has them, and say so."""
    roles = []
    for key, choice, option in ((WEIGHTS, choices.weight_col, "--weight-col"), (GROUPS, choices.by, "--by")):
        if choice is None:
            continue
        tables = [side for side in sides if not side.constant]
        side = next((side for side in tables if side.sample.table.has(choice)), tables[0])
        column = side.sample.table.select_one(choice, option)
        assert column is not None
        if key == WEIGHTS:
            side.add(key, [column])
        else:
            side.add_texts(key, column)
        roles.append((key.capitalize(), f"column {side.sample.columns[column]}"))
    return roles


def kept_rows(sides: Sequence[Side], frames: list[Frame], skip_missing: bool) -> tuple[list[Frame], Adjustments]:
    """The frames without the rows that are ignored or, if that is allowed, missing a number."""
    adjustments, dropped = Adjustments(), np.zeros(len(frames[0]), bool)
    key: Key
    for key in (IGNORED_USAGE, IGNORED_LABEL):
        for frame in frames:
            if key in frame.data:
                count = int(np.count_nonzero(frame.array(key) & ~dropped))
                dropped |= frame.array(key)
                adjustments += (
                    Adjustments(ignored_usage=count) if key == IGNORED_USAGE else Adjustments(ignored_label=count)
                )
    for side, frame in zip(sides, frames):
        for key, values in frame.data.items():
            if isinstance(values, TextColumn) or values.dtype.kind != "f" or not np.isnan(values.max()):
                continue
            missing = np.isnan(values).reshape(len(frame), -1) & ~dropped[:, None]
            if missing.any() and not skip_missing:
                where = side.place(key, frame)(*first_true(missing))
                raise XentError(
                    f"{where} is missing (empty, NA or NaN).",
                    "Fill it in, or add --skip-missing to leave such rows out.",
                )
            adjustments.missing += int(missing.any(axis=1).sum())
            dropped |= missing.any(axis=1)
    return ([frame[np.flatnonzero(~dropped)] for frame in frames] if dropped.any() else frames), adjustments


def row_weights(sides: Sequence[Side], frames: list[Frame]) -> Array | None:
    for side, frame in zip(sides, frames):
        if WEIGHTS in frame.data:
            weights = frame.array(WEIGHTS)[:, 0].astype(float)
            with located(side.place(WEIGHTS, frame)):
                rules.check_weights(weights)
            return weights
    return None


def first_coded(frames: Sequence[Frame], *keys: Key) -> TextColumn | None:
    found = (frame.coded(key) for key in keys for frame in frames)
    return next((column for column in found if column is not None), None)
