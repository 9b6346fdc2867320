"""The columns that a job needs from one table, parsed but not yet judged."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, first_true
from xentcli.core.batch import Adjustments, TextColumn
from xentcli.errors import Fix, Place, XentError, located
from xentcli.parallel import ordered_map
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block

Values = Array | TextColumn
# What a frame's values are filed under. The models' are under their numbers.
Key = str | int
TRUTH, WEIGHTS, GROUPS, CLUSTERS, NAMES, IDS = "truth", "weights", "groups", "clusters", "names", "ids"
IGNORED_LABEL, IGNORED_USAGE = "ignored_label", "ignored_usage"
MASKED, MASKED_ENTRIES, SEQUENCE_ENDS = "masked", "masked_entries", "sequence_ends"


@dataclass(eq=False)
class Frame:
    lines: Array
    data: dict[Key, Values]

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Array | slice) -> "Frame":
        return Frame(self.lines[rows], {key: values[rows] for key, values in self.data.items()})

    def array(self, key: Key) -> Array:
        values = self.data[key]
        assert not isinstance(values, TextColumn)
        return values

    def texts(self, key: Key) -> TextColumn:
        values = self.data[key]
        assert isinstance(values, TextColumn)
        return values


class Source:
    """One table, and what is to be read from it."""

    def __init__(self, preview: Preview, *, first_line: int = 0) -> None:
        self.preview, self.table = preview, preview.table
        self.first_line = first_line  # earlier lines are not rows
        self.columns: dict[Key, Sequence[int]] = {}
        self.readers: list[Callable[[Block], dict[Key, Values]]] = []

    def add(self, key: Key, columns: Sequence[int], read: Callable[[Block], Values] | None = None) -> None:
        reader = read or self.preview.reader(columns)
        self.columns[key] = columns
        self.readers.append(lambda block: {key: reader(block)})

    def add_texts(self, key: Key, column: int) -> None:
        self.add(key, [column], lambda block: block.texts(column))

    def add_names(self, key: Key, column: int) -> None:
        self.add(key, [column], lambda block: block.names(column))

    def frame(self, block: Block) -> Frame:
        if not block.rows:
            return Frame(block.lines, {})
        frame = Frame(block.lines, {key: values for read in self.readers for key, values in read(block).items()})
        return frame[1:] if frame.lines[0] < self.first_line else frame

    def frame_jobs(self, *, again: bool = False) -> Iterator[Callable[[], Frame]]:
        """Each block's frame, left for a thread to parse. `again` leaves the table to be read once more."""
        wanted = [column for columns in self.columns.values() for column in columns]
        blocks = self.table.reread() if again else self.table.blocks(wanted)
        return (partial(lambda pending: self.frame(pending()), pending) for pending in blocks)

    def frames(self, *, again: bool = False) -> Iterator[Frame]:
        return filter(len, ordered_map(lambda read: read(), self.frame_jobs(again=again)))

    def place(self, key: Key, frame: Frame) -> Place:
        columns = self.columns[key]
        if self.preview.kinds[columns[0]] == "list":
            return lambda row, entry: self.table.place(frame.lines[row], columns[0], entry)
        return lambda row, entry: self.table.place(frame.lines[row], None if entry is None else columns[entry])

    def weights(self, frame: Frame) -> Array | None:
        if WEIGHTS not in frame.data:
            return None
        weights = frame.array(WEIGHTS)[:, 0].astype(float)
        with located(self.place(WEIGHTS, frame)):
            rules.check_weights(weights)
        return weights


def kept_rows(
    frames: dict[Source, Frame], *, skip_missing: bool, unsearched: Container[Key] = ()
) -> tuple[dict[Source, Frame], Adjustments]:
    """The frames without the rows that are ignored or, if that is allowed, missing a number."""
    adjustments, dropped = Adjustments(), np.zeros(len(next(iter(frames.values()))), bool)
    for reason in (IGNORED_USAGE, MASKED, SEQUENCE_ENDS, IGNORED_LABEL):
        for frame in frames.values():
            if reason in frame.data:
                adjustments += Adjustments(**{reason: int(np.count_nonzero(frame.array(reason) & ~dropped))})  # type: ignore[arg-type]
                dropped |= frame.array(reason)
    for source, frame in frames.items():
        for key, values in frame.data.items():
            if key in unsearched or isinstance(values, TextColumn) or values.dtype.kind != "f":
                continue
            if not np.isnan(values.max()):
                continue
            missing = np.isnan(values).reshape(len(frame), -1) & ~dropped[:, None]
            if missing.any() and not skip_missing:
                problem = f"{source.place(key, frame)(*first_true(missing))} is missing (empty, NA or NaN)."
                raise XentError(problem, fixes=[Fix("leave such rows out", {"skip_missing": True})])
            adjustments.missing += int(missing.any(axis=1).sum())
            dropped |= missing.any(axis=1)
    if dropped.any():
        frames = {source: frame[np.flatnonzero(~dropped)] for source, frame in frames.items()}
    return frames, adjustments
