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
    ids = frame.texts(IDS)
    is_whole = len(ids.codes) == len(ids.names) and (np.diff(ids.codes) == 1).all()
    return arrow.from_texts(ids.names) if is_whole else arrow.from_text_column(ids)


def have_the_same_ids(frames: list[Frame]) -> bool:
    first, *others = map(_id_array, frames)
    return all(first.equals(other) for other in others)


def out_of_order(sources: Sequence[Source], rests: list[Iterator[Frame]], ledger: "Ledger") -> Iterator[list[Frame]]:
    """Whatever is left once the ids are out of step. The first table waits on disk, and the others in memory."""
    waiting, pieces = Spool[Frame](), [arrow.from_texts([])]
    for frame in rests[0]:
        waiting.add(frame)
        pieces.append(_id_array(frame))
    ids = pa.concat_arrays(pieces)
    pieces.clear()
    others = []
    for source, rest in zip(sources[1:], rests[1:]):
        other = _concatenated(list(rest))
        own_ids = _id_array(other) if other else arrow.from_texts([])
        pa.default_memory_pool().release_unused()  # the pieces that were joined, before the hash table is made
        found = arrow.compute("index_in", ids, options=("SetLookupOptions", own_ids))
        order = arrow.slots(found, np.int32)
        if found.null_count or len(ids) != len(own_ids) or np.bincount(order).max(initial=0) > 1:
            raise _mismatch([sources[0], source], [_concatenated(list(waiting)), other], [ids, own_ids], ledger)
        others += [(other, order)] if other else []
    columns = (column for other, _ in others for column in other.data.values() if isinstance(column, np.ndarray))
    start, step = 0, max(1, _JOINED_VALUES // max(sum(column[:1].size for column in columns), 4))
    any_were_in_step = ledger.rows > 0
    for frame in waiting:
        if any_were_in_step:
            ledger.add(frame)
        for part in (frame[first : first + step] for first in range(0, len(frame), step)):
            yield [part, *(other[order[start : start + len(part)]] for other, order in others)]
            start += len(part)


def _concatenated(frames: list[Frame]) -> Frame | None:
    def joined(columns: list[Any]) -> Values:
        if not isinstance(columns[0], TextColumn):
            return np.concatenate(columns)
        offsets = np.cumsum([0] + [len(column.names) for column in columns])
        codes = np.concatenate([column.codes + offset for column, offset in zip(columns, offsets)])
        return TextColumn(codes, arrow.Texts(pa.concat_arrays([arrow.from_texts(column.names) for column in columns])))

    if not frames:
        return None
    data = {key: joined([frame.data.pop(key) for frame in frames]) for key in list(frames[0].data)}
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
