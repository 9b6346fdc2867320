"""The one builder of validated batches, for typed input and files alike."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, first_true, row_sums
from xentcli.core.batch import Adjustments, Batch, TextColumn
from xentcli.core.counts import joined
from xentcli.core.distribution import Clipped, Distribution, Explicit, Labels
from xentcli.core.exact import rational
from xentcli.core.tally import Rescaling
from xentcli.errors import BadValue, Fix, UsageError, XentError, located
from xentcli.read.alignment import find_by_name
from xentcli.read.checks import Frames
from xentcli.read.classes import YesNoClasses
from xentcli.read.labels import add_labels, add_usage
from xentcli.read.lineup import Lineup
from xentcli.read.plan import Plan, Selection
from xentcli.read.sequences import add_mask, sequence_names
from xentcli.read.source import (
    CLUSTERS,
    GROUPS,
    IDS,
    MASKED,
    MASKED_ENTRIES,
    NAMES,
    TRUTH,
    WEIGHTS,
    Frame,
    Key,
    Source,
    kept_rows,
)
from xentcli.tables.table import Block
from xentcli.text.names import category_key
from xentcli.text.numbers import cell_number


class BatchBuilder:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.lineup, options = plan, Lineup(plan), plan.options
        self.sources = {preview: Source(preview) for preview in plan.previews}
        varying = [source for source in self.sources.values() if not source.preview.is_one_row_in_memory]
        self.streamed = varying or list(self.sources.values())  # the rest hold for every row
        self.questions = plan.models[0].width if plan.conventions.binary and not plan.conventions.events else 1
        self.class_weights = self.lineup.classes.weights(options.class_weights) if options.class_weights else None
        if plan.first_row_is_truth:
            self.streamed[0].first_line = int(self.streamed[0].preview.blocks[0].lines[0]) + 1
        for number, model in enumerate(plan.models):
            self.sources[model.preview].add(number, model.positions)
        for number, truth in enumerate(plan.truths, len(plan.models)):
            self._add_truth(number, truth)
        self._add_named_columns()
        self._add_sequences()
        self._constants: dict[Key, Distribution] = {}

    def _add_truth(self, side: int, truth: Selection) -> None:
        source = self.sources[truth.preview]
        add_usage(source, truth.positions)
        if self.plan.labels is not None:
            add_labels(
                source,
                truth.positions[0],
                self.lineup.classes,
                self.plan.options.ignore_label,
                is_masked=bool(self.plan.mask),
            )
        elif side == len(self.plan.models) or truth.width == 1:
            source.add(TRUTH, truth.positions)
        else:  # a copy of the truth, put in the order of the first so that the two can be compared
            alignment, read = self.lineup.alignment, truth.preview.reader(truth.positions)
            first = list(alignment.places[len(self.plan.models)])
            source.add(TRUTH, truth.positions, lambda block: alignment.arranged(side, read(block))[:, first])

    def _add_named_columns(self) -> None:
        plan, options = self.plan, self.plan.options
        if options.weights is not None:
            source = self._holder(options.weights)
            source.add(WEIGHTS, [source.table.select_one(options.weights, "--weight-col")])
        for key, choice, option in ((GROUPS, options.by, "--by"), (CLUSTERS, options.cluster, "--cluster")):
            if choice is not None:
                columns = (source := self._holder(choice)).table.select(choice, option)
                source.add(key, columns, partial(_categories, columns))
                if key == CLUSTERS:  # an empty one is missing, and not a cluster of all such rows
                    source.add("has cluster", columns, partial(_nan_where_empty, columns[0]))
        if plan.keys:
            from xentcli.read.ids import read_ids

            for ids in plan.keys:
                self.sources[ids.preview].add(IDS, ids.positions, partial(read_ids, ids.positions))
        elif plan.row_names and options.row_names:
            self.sources[plan.row_names.preview].add_names(NAMES, plan.row_names.positions[0])

    def _add_sequences(self) -> None:
        plan = self.plan
        if plan.mask:
            add_mask(self.sources[plan.mask.preview], MASKED if plan.mask.width == 1 else MASKED_ENTRIES, plan.mask)
        if not plan.truths or plan.options.cluster is not None:
            return
        if ids := plan.sequence_ids:
            self.sources[ids.preview].add(CLUSTERS, ids.positions, partial(_categories, ids.positions))
        for source in self.streamed if not ids else ():
            if source.table.sequence_length or (plan.options.are_sequences and source.table.has_parts):
                source.add(CLUSTERS, [], partial(sequence_names, source.table))
                break

    @property
    def masks_entries(self) -> bool:
        """Whether single answers of a multi-label row may be left out."""
        plan = self.plan
        return bool(plan.mask and plan.mask.width > 1) or (
            plan.labels is None and plan.options.ignore_label is not None
        )

    def _without_masked_entries(self, frames: Frames, rows: int) -> None:
        """Note which entries are left out, in the order of the classes, and put harmless numbers in their place."""
        plan, places = self.plan, self.lineup.alignment.places
        own_side = len(plan.models) if plan.labels is None else 0  # a mask's columns are in this side's order
        is_out = np.zeros((rows, self.questions), bool)
        if plan.mask and plan.mask.width > 1:
            by_name = plan.mask.class_names and find_by_name(plan.mask.class_names, self.lineup.alignment.names)
            is_out[:, by_name or places[own_side]] = frames[self.sources[plan.mask.preview]].array(MASKED_ENTRIES)
        if plan.labels is None and plan.options.ignore_label is not None:
            truth, ignored = (
                frames[self.sources[plan.truths[0].preview]].array(TRUTH),
                cell_number(plan.options.ignore_label),
            )
            is_out[:, places[own_side]] |= (truth == ignored) | ((truth != truth) & (ignored != ignored))
        sides: list[tuple[Key, Selection, int]] = [(number, model, number) for number, model in enumerate(plan.models)]
        for key, columns, side in sides + [(TRUTH, truth, own_side) for truth in plan.truths if plan.labels is None]:
            frame = frames[self.sources[columns.preview]]
            frame.data[key] = np.where(is_out[:, places[side]], 0, frame.array(key))
        frames[self.streamed[0]].data[MASKED_ENTRIES] = is_out

    def _holder(self, choice: str) -> Source:
        """The first table that has the columns which an option names."""
        files = [source for source in self.streamed if not source.table.in_memory]
        return next((source for source in files if source.table.has(choice)), files[0])

    def build(self, frames: Frames) -> tuple[Frames, Batch | None, Adjustments]:
        """The frames without their unscored rows, the batch if any rows are left, and what was done on the way."""
        plan, first = self.plan, self.streamed[0]
        if not len(frames[first]):
            return frames, None, Adjustments()
        if self.masks_entries:
            frames = {source: Frame(frame.lines, dict(frame.data)) for source, frame in frames.items()}
            self._without_masked_entries(frames, len(frames[first]))
        if plan.options.skip_missing:
            return self._validated(*kept_rows(frames, skip_missing=True))
        # Validation refuses NaN anyway, so these numbers are searched for a missing one only once it has failed.
        validated = [*range(len(plan.models)), *[TRUTH] * (len(plan.truths) == 1 and plan.labels is None)]
        try:
            return self._validated(*kept_rows(frames, skip_missing=False, unsearched=validated))
        except XentError:
            kept_rows(frames, skip_missing=False)
            raise

    def _validated(self, frames: Frames, adjustments: Adjustments) -> tuple[Frames, Batch | None, Adjustments]:
        plan, first = self.plan, self.streamed[0]
        if not (rows := len(frames[first])):
            return frames, None, adjustments
        for source in self.sources.values():
            if source not in frames:
                frames |= kept_rows({source: source.frame(source.preview.blocks[0])}, skip_missing=False)[0]
        truths = [self._side(TRUTH, truth, frames, rows, adjustments) for truth in plan.truths[:1]]
        predictions = [self._side(number, model, frames, rows, adjustments) for number, model in enumerate(plan.models)]
        truth = (truths or predictions)[0]
        weights = (found for source in self.streamed if (found := source.weights(frames[source])) is not None)
        batch = Batch(
            frames[first].lines,
            rules.smoothed(truth, plan.conventions.smooth),
            predictions,
            [
                self._given(number, frames[self.sources[model.preview]], rows)
                for number, model in enumerate(plan.models)
            ],
            next(weights, None),
            groups=_first_texts(frames, GROUPS),
            clusters=_first_texts(frames, CLUSTERS),
            names=_first_texts(frames, IDS, NAMES) if plan.options.row_names else None,
        )
        is_out = frames[first].array(MASKED_ENTRIES) if self.masks_entries else None
        adjustments.masked_entries = 0 if is_out is None else int(is_out.sum())
        return frames, self._weighed(batch, truth, is_out), adjustments

    def _given(self, number: int, frame: Frame, rows: int) -> Array:
        values = frame.array(number)
        if values.shape[1] > 1:
            values = self.lineup.alignment.arranged(number, values, are_logs=self.plan.conventions.are_logs)
        return np.broadcast_to(values, (rows, values.shape[1]))

    def _side(self, key: Key, columns: Selection, frames: Frames, rows: int, adjustments: Adjustments) -> Distribution:
        source = self.sources[columns.preview]
        if (distribution := self._constants.get(key)) is None:
            values = frames[source].array(key)
            with located(source.place(key, frames[source])):
                distribution = self._truth(values) if key == TRUTH else self._prediction(int(key), values)
        conventions = self.plan.conventions
        is_rescaled = not conventions.binary and (key == TRUTH or conventions.scale != "odds")
        if distribution.totals is not None and is_rescaled and (self.plan.truths or not conventions.normalize):
            adjustments.rescaled[self._title(key, columns)] = Rescaling.of(distribution.totals)
        if source in self.streamed:
            return distribution
        # A typed row is worked out once, however many rows it stands beside.
        self._constants[key] = distribution
        is_exact = self.streamed[0].table.in_memory
        return (distribution if is_exact else _rounded(distribution)).take(np.tile(np.arange(self.questions), rows))

    def _title(self, key: Key, columns: Selection) -> str:
        if key == TRUTH:
            return "the truth"
        return columns.name if len(self.plan.models) > 1 else "the prediction" if self.plan.truths else "the input"

    def _truth(self, values: Array) -> Distribution:
        conventions, classes = self.plan.conventions, self.lineup.classes
        if values.ndim == 2:
            try:
                return self._distribution(len(self.plan.models), values, truth=True)
            except BadValue as bad:
                if conventions.scale == "logits":  # beside scores, other numbers are likelier scores than counts
                    bad.fixes.sort(key=lambda fix: "normalize" in fix.options)
                raise
        if self.questions > 1:
            return rules.distribution(Labels(values.astype(np.intp), self.questions).p, conventions, truth=True)
        if values.dtype.kind == "f" and isinstance(classes, YesNoClasses):
            return rules.distribution(values[:, None], replace(conventions, binary=True), truth=True)
        labels = Labels(values.astype(np.intp, copy=False), len(classes.names))
        is_exact = all(source.table.in_memory for source in self.sources.values()) and labels.classes <= 1000
        return rational(labels.p.astype(int).astype(object)) if is_exact else labels

    def _prediction(self, number: int, values: Array) -> Distribution:
        if self.plan.whole_counts and not rules.all_whole(values):
            row, column = first_true(values != np.floor(values))
            problem = f"is {values[row, column]:g}, but the rows before it are whole counts."
            raise BadValue(
                row, column, problem, fixes=[Fix("rescale every row, whatever it holds", {"normalize": True})]
            )
        return self._distribution(number, values, truth=False)

    def _distribution(self, side: int, values: Array, *, truth: bool) -> Distribution:
        conventions, alignment = self.plan.conventions, self.lineup.alignment
        if values.shape[1] == 1 and self.plan.truths and (self.plan.labels is not None or conventions.binary):
            try:
                yes_no = rules.distribution(values, replace(conventions, binary=True), truth=truth)
            except BadValue as bad:
                if self.plan.labels is not None and values.min() >= 0 and 10 < values.max() <= 100:
                    bad.fixes = []  # they are percentages, which any option would only force through
                raise
            return yes_no if truth or alignment.places[side] == range(2) else _placed(yes_no, side, self.lineup)
        if self.plan.truths and self.questions == 1:
            conventions = replace(conventions, binary=False)  # two columns, beside a model with one
        if not self.plan.truths or alignment.places[side] == range(len(alignment.names)):
            return rules.distribution(values, conventions, truth=truth)
        arranged = alignment.arranged(side, values, are_logs=(conventions.for_truth if truth else conventions).are_logs)
        if arranged.shape != values.shape:  # a fault is named by its place in what was given
            rules.distribution(values, conventions, truth=truth)
        try:
            return rules.distribution(arranged, conventions, truth=truth)
        except BadValue as bad:
            bad.column = None if bad.column is None else list(alignment.places[side]).index(bad.column)
            raise

    def _weighed(self, batch: Batch, truth: Distribution, is_out: Array | None) -> Batch:
        """Give each row its class's weight. The questions of a multi-label row each count, by their weights."""
        factor: Array | None = None
        if self.questions > 1:
            shares = np.ones(self.questions) if self.class_weights is None else self.class_weights
            if not shares.any():
                raise UsageError("--class-weights are all 0.")
            shares = shares if is_out is None else shares * ~is_out
            factor = np.broadcast_to(totals := shares.sum(axis=-1), batch.rows).copy()
            batch.question_shares = shares / np.where(totals, totals, 1)[..., None]
        elif (weights := self.class_weights) is not None:
            factor = weights[truth.index] if isinstance(truth, Labels) else row_sums(truth.p * weights)
        if factor is not None:
            batch.weights = factor if batch.weights is None else batch.weights * factor
        return batch


def _nan_where_empty(column: int, block: Block) -> Array:
    return np.where(block.texts(column).where("".__eq__), np.nan, 0)


def _categories(columns: Sequence[int], block: Block) -> TextColumn:
    return joined([block.texts(column).respelled(category_key).merged(str) for column in columns], ", ")


def _first_texts(frames: Frames, *keys: Key) -> TextColumn | None:
    return next((frame.texts(key) for key in keys for frame in frames.values() if key in frame.data), None)


def _placed(yes_no: Distribution, side: int, lineup: Lineup) -> Distribution:
    """One probability, beside a model that has its classes in another order."""
    if isinstance(yes_no, Clipped):
        return Clipped(_placed(yes_no.base, side, lineup), yes_no.limit)
    alignment = lineup.alignment
    return Explicit(alignment.arranged(side, yes_no.p), alignment.arranged(side, yes_no.log_p, are_logs=True))


def _rounded(distribution: Distribution) -> Distribution:
    """Probabilities and logs as worked out from exact numbers, without the fractions, which are slow to copy."""
    if isinstance(distribution, Clipped):
        return Clipped(_rounded(distribution.base), distribution.limit)
    if np.count_nonzero(distribution.log_p > -np.inf) == distribution.rows:
        return Labels(distribution.mode, distribution.classes)
    return Explicit(distribution.p, distribution.log_p)
