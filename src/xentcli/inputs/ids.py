"""Rows paired on ids: the join when they are out of order, and the check that none is missing or repeated."""

import pickle
import tempfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from xentcli.core.batch import TextColumn
from xentcli.errors import XentError
from xentcli.inputs.frames import IDS, Column, Frame, InStep, Side
from xentcli.tables import arrow
from xentcli.tables.table import Block
from xentcli.text.names import quoted

_JOINED_VALUES = 1 << 18  # in each batch of a join that is out of order
_IDS_AT_A_TIME = 1_000_000


def read_ids(columns: list[int], block: Block) -> Column:
    parts = [arrow.from_coded(block.names(column)) for column in columns]
    if len(parts) > 1:
        parts = [arrow.compute("binary_join_element_wise", *parts, arrow.from_texts([", "])[0])]
    return TextColumn(np.arange(block.rows), arrow.Texts(parts[0]))


def paired_on_ids(sides: Sequence[Side], streams: list[Iterator[Frame]]) -> Iterator[list[Frame]]:
    """Rows stream for as long as their ids are in step. Whatever is left is joined in memory."""
    ledger, steps = _Ledger(sides[0]), InStep(streams)
    for frames in steps:
        first, *others = map(_id_array, frames)
        if not all(first.equals(other) for other in others):
            break
        ledger.add(first, frames[0].lines)
        yield frames
    if any(rests := [list(rest) for rest in steps.rests()]):
        yield from _out_of_order(sides, rests, ledger if ledger.rows else None)
    ledger.check()


def _id_array(frame: Frame) -> Any:
    ids = frame.coded(IDS)
    assert ids is not None
    return arrow.from_coded(ids)


def _out_of_order(sides: Sequence[Side], rests: list[list[Frame]], ledger: "_Ledger | None") -> Iterator[list[Frame]]:
    frames = [_concatenated(rest) if rest else None for rest in rests]
    rests.clear()
    ids = [_id_array(frame) if frame else arrow.from_texts([]) for frame in frames]
    orders = []
    for other in range(1, len(sides)):
        found = arrow.compute("index_in", ids[0], options=("SetLookupOptions", ids[other]))
        order = arrow.slots(found, np.int32)
        if found.null_count or len(ids[0]) != len(ids[other]) or np.bincount(order).max() > 1:
            raise _mismatch([sides[0], sides[other]], [frames[0], frames[other]], [ids[0], ids[other]], ledger)
        orders.append(order)
    first, *others = [frame for frame in frames if frame]
    if ledger:
        ledger.add(ids[0], first.lines)
    width = sum(
        column[:1].size
        for frame in (first, *others)
        for column in frame.data.values()
        if isinstance(column, np.ndarray)
    )
    step = max(1, _JOINED_VALUES // max(width, 4))
    for start in range(0, len(first), step):
        rows = slice(start, start + step)
        yield [first[rows], *(frame[order[rows]] for frame, order in zip(others, orders))]


def _concatenated(frames: list[Frame]) -> Frame:
    def joined(columns: list[Any]) -> Column:
        if not isinstance(columns[0], TextColumn):
            return np.concatenate(columns)
        offsets = np.cumsum([0] + [len(column.names) for column in columns])
        codes = np.concatenate([column.codes + offset for column, offset in zip(columns, offsets)])
        return TextColumn(codes, arrow.Texts(pa.concat_arrays([arrow.from_texts(column.names) for column in columns])))

    data = {key: joined([frame.data[key] for frame in frames]) for key in frames[0].data}
    return Frame(np.concatenate([frame.lines for frame in frames]), data)


def _mismatch(sides: list[Side], frames: list[Frame | None], ids: list[Any], ledger: "_Ledger | None") -> XentError:
    for side, frame, own in zip(sides, frames, ids):
        if frame and (error := _repeat(side, own, frame.lines)):
            return error
    for mine, theirs in ((0, 1), (1, 0)):
        found = arrow.compute("index_in", ids[mine], options=("SetLookupOptions", ids[theirs]))
        if found.null_count and (frame := frames[mine]):
            row = int(arrow.nulls(found).argmax())
            name, where = ids[mine][row].as_py(), sides[mine].sample.table.place(frame.lines[row])
            if ledger and ledger.holds(name):
                return _repeated(where, name)
            more = f" ({found.null_count:,} ids are missing in all)" if found.null_count > 1 else ""
            problem = (
                f"{where} has the id {quoted(name)}, which is missing from {sides[theirs].sample.table.name}{more}."
            )
            return XentError(problem, "Give both files the same ids, or pair them on another column with --id-col.")
    raise AssertionError("the ids were thought to differ")


def _repeat(side: Side, ids: Any, lines: np.ndarray) -> XentError | None:
    encoded = arrow.compute("dictionary_encode", ids)
    if len(encoded.dictionary) == len(ids):
        return None
    row = int((arrow.slots(encoded.indices, np.int32) != np.arange(len(ids))).argmax())
    return _repeated(side.sample.table.place(lines[row]), ids[row].as_py())


def _repeated(where: str, name: str) -> XentError:
    return XentError(
        f"{where} has a repeated id, {quoted(name)}.",
        "Give each row its own id, or choose another column with --id-col.",
    )


class _Ledger:
    """The ids that have streamed past, kept on disk so that a repeat is found in flat memory."""

    def __init__(self, side: Side) -> None:
        self.side = side
        self.file = tempfile.SpooledTemporaryFile(1 << 22)  # noqa: SIM115 - closed by check
        self.pieces = self.rows = 0
        self.last: tuple[int, str] | None = (-1, "")  # while the ids keep rising, none can repeat

    def add(self, ids: Any, lines: np.ndarray) -> None:
        pickle.dump((ids, lines), self.file)
        self.pieces, self.rows = self.pieces + 1, self.rows + len(ids)
        if self.last is not None:
            lengths = arrow.to_floats(arrow.compute("binary_length", ids))
            rises = arrow.to_floats(arrow.compute("greater", ids[1:], ids[:-1])) > 0
            rising = ((np.diff(lengths) > 0) | ((np.diff(lengths) == 0) & rises)).all()
            in_order = rising and self.last < (lengths[0], ids[0].as_py())
            self.last = (lengths[-1], ids[-1].as_py()) if in_order else None

    def _replay(self) -> Iterator[tuple[Any, np.ndarray]]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.pieces))

    def holds(self, name: str) -> bool:
        return any(name in ids.to_pylist() for ids, _ in self._replay())

    def check(self) -> None:
        shares = 0 if self.last else -(-self.rows // _IDS_AT_A_TIME)
        with self.file:
            for share in range(shares):
                parts, lines = [], []
                for ids, own_lines in self._replay():
                    rows = np.flatnonzero(arrow.byte_sums(ids) % shares == share)
                    parts.append(arrow.compute("take", ids, arrow.from_numpy(rows)))
                    lines.append(own_lines[rows])
                if error := _repeat(self.side, pa.concat_arrays(parts), np.concatenate(lines)):
                    raise error
