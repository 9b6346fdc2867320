"""Rows that are the positions of sequences: their masks, and the shift that sets each against the next one's label."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np

from xentcli.core.arrays import Array, run_starts
from xentcli.core.batch import Batch, TextColumn
from xentcli.errors import BadValue, Fix, XentError, located
from xentcli.read.checks import Check, Frames
from xentcli.read.options import NONE
from xentcli.read.plan import Selection
from xentcli.read.source import CLUSTERS, IGNORED_LABEL, MASKED, SEQUENCE_ENDS, TRUTH, Frame, Source
from xentcli.tables.table import Block, Table

LABELS, NO_LABEL = "labels", "-100"  # as PyTorch marks a position that is not scored
SHIFT = Fix("each position predicts the next label, as in a causal language model", {"shift": True})
NO_SHIFT = Fix("each position predicts its own label", {"shift": False}, overrules=True)
_HEAVIEST_LOSS = 100
_MASK_OF_THE_LOSS = re.compile(r"labels|(?:loss|labels?|target|completion|response|assistant)_masks?")


def sequence_names(table: Table, block: Block) -> TextColumn:
    numbers, codes = np.unique(table.sequences(block.lines), return_inverse=True)
    return TextColumn(codes, list(map(table.sequence_name, numbers.tolist())))


def masked(values: Array, mask: Selection) -> Array:
    """Where a mask is 0, or labels that stand in for one are −100. Raises BadValue for any other odd value."""
    if mask.preview.keys[mask.positions[0]] == LABELS:
        return np.equal(values, int(NO_LABEL))
    if (is_odd := (values != 0) & (values != 1)).any():
        row = int(is_odd.reshape(len(values), -1).any(axis=1).argmax())
        raise BadValue(row, None, f"has {values[is_odd][0]:g} as its mask, which should be 0 or 1.")
    found: Array = values == 0
    return found


def add_mask(source: Source, key: str, mask: Selection) -> None:
    read = mask.preview.reader(mask.positions)

    def is_masked(block: Block) -> Array:
        values = read(block)
        with located(lambda row, _: source.table.place(block.lines[row])):
            return masked(values[:, 0] if key == MASKED else values, mask)

    source.add(key, mask.positions, is_masked)


def shifted(steps: Iterable[Frames], mask: Selection | None) -> Iterator[Frames]:
    """Each row takes the next one's truth, and is masked if either is. A sequence's last has no truth.

    A mask of the loss speaks only of the labels: the last token of a prompt still predicts the first of its answer.
    """
    masks_labels = mask is not None and bool(_MASK_OF_THE_LOSS.fullmatch(mask.preview.keys[mask.positions[0]]))
    for frames, following in pairwise(chain(steps, [None])):
        assert frames is not None
        moved = {source: Frame(frame.lines, dict(frame.data)) for source, frame in frames.items()}
        for source, frame in moved.items():
            for key in frame.data.keys() & {TRUTH, IGNORED_LABEL, MASKED}:
                own = frame.array(key)
                ahead = np.concatenate((own[1:], following[source].array(key)[:1] if following else own[-1:]))
                frame.data[key] = own | ahead if key == MASKED and not masks_labels else ahead
        source = next((source for source, frame in frames.items() if CLUSTERS in frame.data), next(iter(frames)))
        moved[source].data[SEQUENCE_ENDS] = _ends(source, frames[source], following[source] if following else None)
        yield moved


def _ends(source: Source, frame: Frame, following: Frame | None) -> Array:
    def sequences(own: Frame) -> TextColumn:
        if CLUSTERS in own.data:
            return own.texts(CLUSTERS)
        numbers, codes = np.unique(source.table.parts(own.lines), return_inverse=True)
        return TextColumn(codes, list(map(str, numbers)))

    own = sequences(frame)
    is_last = following is None or own[-1:].tolist() != sequences(following)[:1].tolist()
    return np.append(own.codes[1:] != own.codes[:-1], is_last)


class FitsUnshifted(Check):
    """Labels saved as they went into a causal model are one position behind its logits."""

    def __init__(self, described: Sequence[str]) -> None:
        self.described, self.sums = described, np.zeros(4)

    def see(self, frames: Frames, batch: Batch) -> Array:
        labels, prediction = batch.truth.mode, batch.predictions[0]
        has_next = np.diff(batch.lines) == 1
        if batch.clusters is not None:
            has_next &= np.diff(batch.clusters.codes) == 0
        own, ahead = (
            np.minimum(-prediction.log_at(each), _HEAVIEST_LOSS)[:-1][has_next]
            for each in (labels, np.roll(labels, -1))
        )
        return np.array([len(own), own.sum(), ahead.sum(), np.square(own - ahead).sum()])

    def add(self, seen: Array) -> None:
        self.sums += seen

    def finish(self) -> None:
        pairs = self.sums[0]
        own, ahead, square = self.sums[1:] / max(pairs, 1)
        error = math.sqrt(max(square - (own - ahead) ** 2, 0) / max(pairs - 1, 1))
        if pairs > 2 and own - ahead > max(3 * error, 0.3):
            problem = (
                f"{self.described[0]} fits {self.described[1]} far better one position on: "
                f"it loses about {own:.2f} nats a row as it is, and {ahead:.2f} shifted."
            )
            raise XentError(problem, fixes=[SHIFT, NO_SHIFT])


class HasNoPadding(Check):
    """A real text hardly ever starts or ends with a run of one token that chance gives once in a million times."""

    def __init__(self, source: Source, vocabulary: int) -> None:
        self.source = source
        self.repeats = max(2, math.ceil(6 / math.log10(max(vocabulary, 2))))

    def see(self, frames: Frames, batch: Batch) -> None:
        length, labels, lines = self.source.table.sequence_length, batch.truth.mode, frames[self.source].lines
        starts = run_starts(labels + (lines - 1) // length * batch.truth.classes)
        ends = np.append(starts[1:], len(labels)) - 1
        is_at_an_end = ((lines[starts] - 1) % length == 0) | ((lines[ends] - 1) % length >= length - 2)
        if len(rows := starts[is_at_an_end & (ends - starts >= self.repeats)]):
            token = str(labels[rows[0]])
            problem = (
                f"{self.source.table.place(lines[rows[0]])} is in a run of the token {token}, which may be padding."
            )
            fixes = [Fix("it is padding", {"ignore_label": token}), Fix("it is text", {"mask": NONE})]
            raise XentError(problem, "Better, save the attention_mask too.", fixes)
