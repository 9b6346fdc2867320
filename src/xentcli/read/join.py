"""Pair the rows of several tables: on their ids, else by position. Ids in step are streamed."""

from collections.abc import Iterator, Sequence
from itertools import chain

from xentcli.errors import XentError
from xentcli.read.source import IDS, Frame, Source
from xentcli.text.names import counted


class InStep:
    """Several streams of frames, cut to the same rows, until one of them ends or their ids part."""

    def __init__(self, streams: Sequence[Iterator[Frame]]) -> None:
        self.streams = streams
        self.current = [next(stream, None) for stream in streams]

    def __iter__(self) -> Iterator[list[Frame]]:
        while len(frames := [frame for frame in self.current if frame]) == len(self.streams):
            rows = min(map(len, frames))
            step = [frame[:rows] for frame in frames]
            if IDS in step[0].data:
                from xentcli.read.ids import have_the_same_ids

                if not have_the_same_ids(step):
                    return
            yield step
            self.current = [frame[rows:] or next(stream, None) for frame, stream in zip(frames, self.streams)]

    def rests(self) -> list[Iterator[Frame]]:
        return [chain([frame] if frame else [], stream) for frame, stream in zip(self.current, self.streams)]


def paired(sources: Sequence[Source], streams: Sequence[Iterator[Frame]]) -> Iterator[list[Frame]]:
    steps = InStep(streams)
    if IDS in sources[0].columns:
        from xentcli.read.ids import Ledger, out_of_order

        ledger = Ledger(sources[0])
        for frames in steps:
            ledger.add(frames[0])
            yield frames
        yield from out_of_order(sources, steps.rests(), ledger)
        ledger.check()
        return
    done = 0
    for frames in steps:
        done += len(frames[0])
        yield frames
    if any(counts := [sum(map(len, rest)) for rest in steps.rests()]):
        sizes = (f"{source.table.name} has {counted(done + count, 'row')}" for source, count in zip(sources, counts))
        advice = "Rows pair by position, so each side needs as many. Is a header missing or extra?"
        raise XentError(f"{', but '.join(sizes)}.", advice)
