"""What a reading took for granted, checked against every row as it goes by."""

import math
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from xentcli.core.arrays import Array, row_sums, run_starts
from xentcli.core.batch import Batch
from xentcli.core.distribution import Distribution, Labels
from xentcli.core.splits import entropy_of_counts
from xentcli.errors import Fix, XentError
from xentcli.read.classes import Classes, YesNoClasses
from xentcli.read.options import NONE
from xentcli.read.plan import Plan, Selection, Witness
from xentcli.read.source import TRUTH, Frame, Source
from xentcli.text.names import id_key, is_named_id, quoted

Frames = dict[Source, Frame]
BY_POSITION = Fix("the rows are in the same order all the same", {"id_col": NONE}, overrules=True)
_SAME_NUMBER = 1e-6  # two files may round one number differently
_ROWS_A_BATCH, _HEAVIEST_LOSS = 500, 30


class Check:
    def see(self, frames: Frames, batch: Batch) -> Any:
        """In any thread. What it returns goes to `add`."""

    def add(self, seen: Any) -> None:
        """In the order of the rows."""

    def finish(self) -> None:
        """After the last row."""


class TruthsAgree(Check):
    def __init__(self, sources: Sequence[Source]) -> None:
        self.first, *self.others = sources

    def see(self, frames: Frames, batch: Batch) -> None:
        mine = frames[self.first]
        for other in self.others:
            differs = abs(mine.array(TRUTH) - frames[other].array(TRUTH)) > _SAME_NUMBER
            if differs.any():
                row = int(differs.reshape(len(mine), -1).any(axis=1).argmax())
                here, there = (source.table.place(frames[source].lines[row]) for source in (other, self.first))
                raise XentError(f"{here} has another label than {there}.", "Models are compared on the same rows.")


class RowsAgree(Check):
    def __init__(self, witness: Witness, first: Source, second: Source) -> None:
        self.sources, self.fixes, self.key = (first, second), witness.fixes, f"witness {id(witness)}"
        for source, columns in zip(self.sources, (witness.first, witness.second)):
            source.add_names(self.key, columns.positions[0])

    def see(self, frames: Frames, batch: Batch) -> None:
        mine, theirs = (frames[source].texts(self.key).tolist() for source in self.sources)
        for row, (one, other) in enumerate(zip(mine, theirs) if mine != theirs else ()):
            if id_key(one) != id_key(other) and not _are_close(one, other):
                here, there = (source.place(self.key, frames[source])(row, 0) for source in self.sources)
                problem = f"The files list their rows in different orders: {here} is {quoted(one)}, but {there}"
                raise XentError(f"{problem} is {quoted(other)}.", "Give both files a column of ids.", self.fixes)


def _are_close(one: str, other: str) -> bool:
    try:
        return "." in one and math.isclose(float(one), float(other), rel_tol=_SAME_NUMBER, abs_tol=1e-9)
    except ValueError:
        return False


def unsettled_weights(columns: Selection) -> XentError:
    (name,) = columns.preview.names(columns.positions)
    fixes = [Fix("each row counts by its weight", {"weight_col": name}), Fix("all count alike", {"weight_col": NONE})]
    return XentError(f"{columns.described()} varies, and may or may not weigh the rows.".capitalize(), fixes=fixes)


class EvenWeights(Check):
    def __init__(self, columns: Selection, source: Source) -> None:
        self.columns, self.source, self.key = columns, source, f"even {columns.positions[0]}"
        self.weight = columns.preview.numbers(columns.positions)[0, 0]
        source.add(
            self.key, columns.positions, lambda block: block.numbers(columns.positions, strict=False) == self.weight
        )

    def see(self, frames: Frames, batch: Batch) -> None:
        if not frames[self.source].array(self.key).all():
            raise unsettled_weights(self.columns)


class AreShards(Check):
    """Files with the same ids, or the same labels row for row, are models and not parts of one table."""

    _KEY, _IDS_OF_FIRST, _IDS_OF_OTHERS = "shard ids", 10_000, 20

    def __init__(self, source: Source, plan: Plan) -> None:
        self.source, self.arguments = source, plan.options.arguments
        self.part_of: dict[str, int] = {}  # for some of the ids
        self.labels: dict[int, tuple[int, int]] = {}  # for each part: its rows, and a checksum
        self.labels_vary = False
        preview, first = source.preview, source.preview.blocks[0]
        rows = int(np.count_nonzero((parts := source.table.parts(first.lines)) == parts[0]))
        ids = [column for column, name in enumerate(preview.columns) if preview.is_id(column) and is_named_id(name)]
        if ids := [column for column in ids if len(set(first.texts(column).codes[:rows].tolist())) == rows]:
            source.add_names(self._KEY, ids[0])

    def see(self, frames: Frames, batch: Batch) -> Frame:
        return frames[self.source]

    def add(self, frame: Frame) -> None:
        parts = self.source.table.parts(frame.lines)
        starts = run_starts(parts).tolist()
        for start, end in zip(starts, [*starts[1:], len(parts)]):
            if self._KEY in frame.data:
                self._add_ids(int(parts[start]), frame[start:end])
            else:
                self._add_labels(int(parts[start]), frame.array(TRUTH)[start:end].astype(float))

    def _add_ids(self, part: int, frame: Frame) -> None:
        ids = frame.texts(self._KEY).tolist()
        if repeated := [each for each in self.part_of.keys() & ids if self.part_of[each] != part]:
            row = min(map(ids.index, repeated[:100]))
            where = self.source.table.place(frame.lines[row])
            raise self._are_models(f"{where} has the id {quoted(ids[row])}, as an earlier file does")
        kept = self._IDS_OF_OTHERS if self.part_of else self._IDS_OF_FIRST
        self.part_of |= dict.fromkeys(ids[: kept * (len(self.part_of) < 100_000)], part)

    def _add_labels(self, part: int, labels: Array) -> None:
        rows, checksum = self.labels.get(part, (0, 0))
        self.labels[part] = rows + len(labels), zlib.crc32(labels.tobytes(), checksum)
        self.labels_vary |= bool((labels != labels[0]).any())

    def finish(self) -> None:
        first, *others = self.labels.values() or [(0, 0)]
        # Among many short files, two may have the same labels by chance.
        if self.labels_vary and first in others and (first[0] >= 30 or len(set(others)) == 1):
            raise self._are_models(f"The files of {self.source.table.name} have the same labels, row for row")

    def _are_models(self, evidence: str) -> XentError:
        fixes = [Fix("they are models to compare", {}, command="compare")] * (len(self.arguments) > 1)
        fixes.append(Fix("they are parts of one table all the same", {"id_col": NONE}))
        problem = f"{evidence}, so these look like models of the same rows, and not shards."
        return XentError(problem, "" if len(fixes) > 1 else "For models, give each file to xent compare.", fixes)


def _sample(batch: Batch) -> tuple[Distribution, Array]:
    """Some rows' truth, and what the first model would lose on each class."""
    rows = np.arange(0, batch.truth.rows, -(-batch.truth.rows // _ROWS_A_BATCH))
    return batch.truth.take(rows), np.minimum(-batch.predictions[0].take(rows).log_p, _HEAVIEST_LOSS)


class RowOrder(Check):
    """Files with keys that could not be matched pair by position, unless that does no better than pairing at random."""

    def __init__(self, keys: Sequence[Selection], classes: int) -> None:
        self.keys, self.rows, self.own = keys, 0, np.zeros(2)
        self.by_class = np.zeros((2, classes))  # the truth's mass, and the loss if that class were true

    def see(self, frames: Frames, batch: Batch) -> tuple[Array, Array]:
        truth, losses = _sample(batch)
        return row_sums(truth.p * losses), np.array([truth.p.sum(axis=0), losses.sum(axis=0)])

    def add(self, seen: tuple[Array, Array]) -> None:
        losses, by_class = seen
        self.rows += len(losses)
        self.own += losses.sum(), losses @ losses
        self.by_class += by_class

    def finish(self) -> None:
        (loss, square), (frequencies, losses) = self.own / self.rows, self.by_class / self.rows
        error = math.sqrt(max(square - loss**2, 0) / self.rows)
        baseline = entropy_of_counts(frequencies)
        if baseline > 0 and loss > baseline and loss > frequencies @ losses - 3 * error * (self.rows >= 20):
            keys = " and ".join(each.described() for each in self.keys)
            problem = f"Paired by position, the rows fit no better than at random, and {keys} may give their order."
            raise XentError(
                problem, "Give both files one column of ids, spelled alike, or name it with --id-col.", [BY_POSITION]
            )


class ClassOrder(Check):
    """A reading that rests on position alone is refused if it loses to an even guess, and another order does not."""

    MOST_CLASSES = 100

    def __init__(
        self, classes: Classes, labels: Sequence[str], described: str, *, is_named: bool, on_trial: bool = False
    ) -> None:
        """`described` are the prediction's columns."""
        self.classes, self.labels, self.described = classes, labels, described
        self.is_named, self.on_trial = is_named, on_trial
        count = len(classes.names)
        self.sums = np.zeros((3, count, count))  # by true class and column: rows, their losses, and those squared

    def see(self, frames: Frames, batch: Batch) -> Array:
        truth, losses = _sample(batch)
        true = Labels(truth.mode, truth.classes).p.T
        return np.array([true @ values for values in (np.ones_like(losses), losses, losses**2)])

    def add(self, seen: Array) -> None:
        self.sums += seen

    def _loss(self, order: Array) -> tuple[float, float]:
        """The mean loss if label i meant column order[i], and its standard error."""
        rows, total, squares = self.sums[:, np.arange(len(order)), order].sum(axis=1)
        return total / rows, math.sqrt(max(squares / rows - (total / rows) ** 2, 0) / rows)

    def _likeliest_order(self) -> Array:
        """Each label in turn takes the free column that its rows give the most to."""
        means = np.where(self.sums[0] > 0, self.sums[1] / self.sums[0], 2 * _HEAVIEST_LOSS)
        order = np.empty(len(means), np.intp)
        for _ in order:
            label, column = np.unravel_index(means.argmin(), means.shape)
            order[label], means[label], means[:, column] = column, np.inf, np.inf
        return order

    def finish(self) -> None:
        positions, rows = np.arange(len(self.classes.names)), self.sums[0, :, 0]
        guess, (own, own_error) = math.log(len(positions)), self._loss(positions)
        frequencies = rows[rows > 0] / rows.sum()
        baseline = float(-frequencies @ np.log(frequencies))
        # Columns with names of their own are doubted on little evidence; a bare list's order is a convention.
        by_name = np.argsort(np.array(self.classes.names))
        usual = [by_name, np.argsort(by_name), positions[::-1], np.roll(positions, 1)]  # either side may be sorted
        usual = usual if self.is_named or self.on_trial else []
        rivals = []
        for order in [*usual, self._likeliest_order()]:
            loss, error = self._loss(order)
            is_clear = rows.sum() >= max(20, 3 * len(positions)) and own - loss > 3 * math.hypot(error, own_error)
            is_usual = any(order is each for each in usual) and rows.sum() > 1
            if (own > guess > loss and (is_usual or is_clear)) or (is_clear and loss < min(baseline, guess)):
                rivals.append((loss, order))
        if rivals:
            raise self._refusal(own, *min(rivals, key=lambda rival: rival[0]))

    def _refusal(self, own: float, loss: float, order: Array) -> XentError:
        labels = list(self.labels)
        if self.classes.by_position and not self.sums[0, 0, 0] and order[0] == len(order) - 1 and labels[0] == "0":
            labels[0] = str(len(order))  # they count from 1
        fixes = [Fix("the label of each column, in order", {"classes": ",".join(labels[i] for i in np.argsort(order))})]
        if not self.on_trial:
            fixes.append(Fix("the order is right as it is", {"classes": ",".join(self.labels)}, overrules=True))
        problem = (
            f"Only their order ties the truth to {self.described}, and that order looks wrong: "
            f"it loses about {own:.2f} nats a row, and another about {loss:.2f}."
        )
        if not isinstance(self.classes, YesNoClasses):
            return XentError(problem, fixes=fixes)
        no, yes = self.classes.names
        fixes = [Fix(f"it is the probability of {name}", {"positive": name}, overrules=True) for name in (no, yes)]
        return XentError(f"{self.described} may be for {no} or for {yes}.", fixes=fixes * self.classes.is_guessed)
