"""Rows paired on ids: the join when they are out of order, and the check that none is missing or repeated."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.errors import XentError
from xentcli.read.source import IDS, Frame, Source, Values
from xentcli.spool import Spool
from xentcli.tables import arrow
from xentcli.tables.table import Block
from xentcli.text.names import quoted

_JOINED_VALUES = 1 << 18  # in each batch of a join that is out of order
_IDS_AT_A_TIME = 1_000_000


def read_ids(columns: Sequence[int], block: Block) -> TextColumn:
    parts = [arrow.trimmed_ids(arrow.from_text_column(block.names(column))) for column in columns]
    if len(parts) > 1:
        parts = [arrow.compute("binary_join_element_wise", *parts, arrow.from_texts([", "])[0])]
    return TextColumn(np.arange(block.rows), arrow.Texts(parts[0]))


def _id_array(frame: Frame) -> Any:
    return arrow.from_text_column(frame.texts(IDS))


def have_the_same_ids(frames: list[Frame]) -> bool:
    first, *others = map(_id_array, frames)
    return all(first.equals(other) for other in others)


def out_of_order(sources: Sequence[Source], rests: list[list[Frame]], ledger: "Ledger") -> Iterator[list[Frame]]:
    """Whatever is left once the ids are out of step, joined in memory."""
    if not any(rests):
        return
    frames = [_concatenated(rest) if rest else None for rest in rests]
    rests.clear()
    ids = [_id_array(frame) if frame else arrow.from_texts([]) for frame in frames]
    orders = []
    for other in range(1, len(sources)):
        found = arrow.compute("index_in", ids[0], options=("SetLookupOptions", ids[other]))
        order = arrow.slots(found, np.int32)
        if found.null_count or len(ids[0]) != len(ids[other]) or np.bincount(order).max() > 1:
            raise _mismatch([sources[0], sources[other]], [frames[0], frames[other]], [ids[0], ids[other]], ledger)
        orders.append(order)
    first, *others = [frame for frame in frames if frame]
    if ledger.rows:
        ledger.add(first)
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
    def joined(columns: list[Any]) -> Values:
        if not isinstance(columns[0], TextColumn):
            return np.concatenate(columns)
        offsets = np.cumsum([0] + [len(column.names) for column in columns])
        codes = np.concatenate([column.codes + offset for column, offset in zip(columns, offsets)])
        return TextColumn(codes, arrow.Texts(pa.concat_arrays([arrow.from_texts(column.names) for column in columns])))

    data = {key: joined([frame.data[key] for frame in frames]) for key in frames[0].data}
    return Frame(np.concatenate([frame.lines for frame in frames]), data)


def _mismatch(sources: list[Source], frames: list[Frame | None], ids: list[Any], ledger: "Ledger") -> XentError:
    for source, frame, own in zip(sources, frames, ids):
        if frame and (error := _repeat(source, own, frame.lines)):
            return error
    for mine, theirs in ((0, 1), (1, 0)):
        found = arrow.compute("index_in", ids[mine], options=("SetLookupOptions", ids[theirs]))
        if found.null_count and (frame := frames[mine]):
            row = int(arrow.nulls(found).argmax())
            name, where = ids[mine][row].as_py(), sources[mine].table.place(frame.lines[row])
            if ledger.holds(name):
                return _repeated(where, name)
            more = f" ({found.null_count:,} ids are missing in all)" if found.null_count > 1 else ""
            problem = f"{where} has the id {quoted(name)}, which is missing from {sources[theirs].table.name}{more}."
            return XentError(problem, "Give both files the same ids, or pair them on another column with --id-col.")
    raise AssertionError("the ids were thought to differ")


def _repeat(source: Source, ids: Any, lines: np.ndarray) -> XentError | None:
    encoded = arrow.compute("dictionary_encode", ids)
    if len(encoded.dictionary) == len(ids):
        return None
    row = int((arrow.slots(encoded.indices, np.int32) != np.arange(len(ids))).argmax())
    return _repeated(source.table.place(lines[row]), ids[row].as_py())


def _repeated(where: str, name: str) -> XentError:
    return XentError(
        f"{where} has a repeated id, {quoted(name)}.",
        "Give each row its own id, or choose another column with --id-col.",
    )


class Ledger:
    """The ids that have streamed past, kept on disk so that a repeat is found in flat memory."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.pieces = Spool[tuple[Any, Array]]()
        self.rows = 0
        self.last: tuple[int, str] | None = (-1, "")  # while the ids keep rising, none can repeat

    def add(self, frame: Frame) -> None:
        ids = _id_array(frame)
        self.pieces.add((ids, frame.lines))
        self.rows += len(ids)
        if self.last is not None:
            lengths = arrow.to_floats(arrow.compute("binary_length", ids))
            rises = arrow.to_floats(arrow.compute("greater", ids[1:], ids[:-1])) > 0
            rising = ((np.diff(lengths) > 0) | ((np.diff(lengths) == 0) & rises)).all()
            in_order = rising and self.last < (lengths[0], ids[0].as_py())
            self.last = (lengths[-1], ids[-1].as_py()) if in_order else None

    def holds(self, name: str) -> bool:
        return any(name in ids.to_pylist() for ids, _ in self.pieces)

    def check(self) -> None:
        shares = 0 if self.last else -(-self.rows // _IDS_AT_A_TIME)
        for share in range(shares):
            parts, lines = [], []
            for ids, own_lines in self.pieces:
                rows = np.flatnonzero(arrow.byte_sums(ids) % shares == share)
                parts.append(arrow.compute("take", ids, arrow.from_numpy(rows)))
                lines.append(own_lines[rows])
            if error := _repeat(self.source, pa.concat_arrays(parts), np.concatenate(lines)):
                raise error
