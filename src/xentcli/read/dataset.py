"""A plan carried out: what was read as what, and the rows in validated batches."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, lazy
from xentcli.core.batch import Adjustments, Batch, Positions
from xentcli.core.tally import Mean, merge
from xentcli.errors import XentError
from xentcli.parallel import ordered_map
from xentcli.read import checks
from xentcli.read.batches import BatchBuilder
from xentcli.read.checks import Check, Frames
from xentcli.read.classes import YesNoClasses
from xentcli.read.description import roles
from xentcli.read.join import InStep, paired
from xentcli.read.options import NONE
from xentcli.read.padding import IsNotPadded
from xentcli.read.plan import Plan
from xentcli.read.sequences import NO_LABEL, FitsUnshifted, HasNoPadding, shifted
from xentcli.read.source import CLUSTERS, IDS, NAMES, Frame

Result = TypeVar("Result")
Job = Callable[[], Frames]

_REHEARSED_CELLS = 100_000


class Dataset:
    def __init__(self, plan: Plan) -> None:
        self.plan, self.builder = plan, BatchBuilder(plan)
        builder, options, classes = self.builder, plan.options, self.builder.lineup.classes
        self.table = builder.streamed[0].table  # whose lines the batches have
        self.conventions = plan.conventions
        self.models = [model.name for model in plan.models]
        self.questions = classes.names if builder.questions > 1 else ()  # the columns of a multi-label row
        self.is_typed = all(preview.table.in_memory for preview in plan.previews)
        is_plain = isinstance(classes, YesNoClasses) and classes.soft and self.is_typed and not options.classes
        self.classes = ["no", "yes"] if self.questions or is_plain else classes.names
        self.one_truth = bool(plan.truths) and plan.truths[0].preview.is_one_row_in_memory
        self.weighted = options.class_weights is not None or options.weights is not None or builder.masks_entries
        self.grouped = options.by is not None
        self.clustered = any(CLUSTERS in source.columns for source in builder.streamed)
        self.has_names = options.row_names and bool({IDS, NAMES} & builder.streamed[0].columns.keys())
        self.roles = [] if self.is_typed else roles(builder)
        self.notes = [*plan.notes, *builder.lineup.alignment.notes]
        self.adjustments: Adjustments = merge(Adjustments(), plan.adjustments)
        self.checks = [*self._checks_of_files(), *self._checks_of_sequences(), *self._checks_of_order()]
        self.held: Batch | None = None  # the only batch, once a small input has been read

    @property
    def worked(self) -> bool:
        """Whether it is a single row, whose working can be shown class by class."""
        return self.one_truth and self.held is not None and self.held.rows == 1 and self.held.weights is None

    @lazy
    def sorted_order(self) -> Array | None:
        classes = self.builder.lineup.classes
        has_order = self.plan.labels is not None or not (self.is_typed or isinstance(classes, YesNoClasses))
        return classes.sorted_order() if has_order and not self.questions else None

    def map(self, work: Callable[[Batch], Result], *, again: bool = False) -> Iterator[Result]:
        """Do some work on each batch, in threads. That uses the input up, unless it is to be read `again`."""
        if self.held is not None:
            return iter([work(self.held)])
        return self._mapped(work, self._jobs(again=again), is_whole=True)

    def only_batch(self) -> Batch:
        (self.held,) = self.map(lambda batch: batch)
        return self.held

    def rows_as_models(self) -> "Dataset":
        """Against a single truth, each row of predictions is a model of its own."""
        batch, models = self.only_batch(), copy(self)
        rows = [batch.take(np.array([row])) for row in range(batch.rows)]
        models.models = batch.names.tolist() if batch.names else self.row_names(batch.lines)
        models.held = replace(
            rows[0], predictions=[row.predictions[0] for row in rows], given=[row.given[0] for row in rows]
        )
        return models

    def row_names(self, lines: Array) -> list[str]:
        """Such as "line 4", for rows that have no names of their own."""
        places = ([f"{word} {cell}" for cell in cells.tolist()] for word, cells in self.table.places(lines).items())
        return [", ".join(parts).removeprefix("file ") for parts in zip(*places)]

    def rehearse(self) -> float:
        """Try the first rows, without using them up. Gives their mean loss, less that of an even guess."""
        sources = self.builder.streamed
        is_whole = all(source.preview.complete for source in sources)
        width = max(model.width for model in self.plan.models)
        is_whole = is_whole and (self.is_typed or sources[0].preview.rows * width <= _REHEARSED_CELLS)
        blocks = [source.preview.blocks for source in sources]
        if not is_whole:
            blocks = [[own[0].take(slice(max(_REHEARSED_CELLS // width, 2)))] for own in blocks]
            blocks[0] += sources[0].preview.later_blocks if len(sources) == 1 else []
        streams = [filter(len, map(source.frame, own)) for source, own in zip(sources, blocks)]
        steps: Iterable[Any] = paired(sources, streams) if is_whole else InStep(streams)

        def loss(batch: Batch) -> Mean:
            losses = measures.cross_entropy(batch.truth, batch.predictions[0])
            return Mean.of(np.minimum(losses, 30) - np.log(batch.truth.classes))

        jobs = list(self._jobs_of(steps))
        means = list(self._mapped(loss if self.plan.options.on_trial else lambda _: Mean(), jobs, is_whole=is_whole))
        total = sum(mean.weight for mean in means)
        return float(sum(mean.total for mean in means) / total) if total else 0.0

    def _jobs_of(self, steps: Iterable[list[Frame]]) -> Iterable[Job]:
        frames: Iterable[Frames] = (dict(zip(self.builder.streamed, each)) for each in steps)
        return (each.copy for each in (shifted(frames, self.plan.mask) if self.plan.shift else frames))

    def _jobs(self, *, again: bool) -> Iterable[Job]:
        sources = self.builder.streamed
        if len(sources) > 1 or self.plan.shift:
            jobs = self._jobs_of(paired(sources, [source.frames(again=again) for source in sources]))
        else:
            jobs = (partial(lambda read: {sources[0]: read()}, read) for read in sources[0].frame_jobs(again=again))
        is_small = all(source.preview.complete for source in sources)
        return list(jobs) if is_small else jobs

    def _mapped(self, work: Callable[[Batch], Result], jobs: Iterable[Job], *, is_whole: bool) -> Iterator[Result]:
        def run(job: Job) -> tuple[Adjustments, list[Any], list[Result]]:
            frames, batch, adjustments = self.builder.build(job())
            if batch is None:
                return adjustments, [], []
            return adjustments, [check.see(frames, batch) for check in self.checks], [work(batch)]

        any_rows = False
        for adjustments, seen, results in ordered_map(run, jobs):
            self.adjustments += adjustments
            for check, own in zip(self.checks, seen):
                check.add(own)
            any_rows = any_rows or bool(results)
            yield from results
        if is_whole and not any_rows:
            raise XentError("No rows are left to score.", "Each is ignored, or has a missing number.")
        if is_whole or (any_rows and self.plan.options.on_trial):
            for check in self.checks:
                check.finish()
        if is_whole:
            self.notes += [note for preview in self.plan.previews for note in preview.table.notes]
            self.notes += self.builder.lineup.classes.final_notes()

    def _checks_of_files(self) -> Iterator[Check]:
        plan, source_of = self.plan, self.builder.sources
        for columns in plan.even_weights:
            yield checks.EvenWeights(columns, source_of[columns.preview])
        for witness in plan.witnesses:
            yield checks.RowsAgree(witness, source_of[witness.first.preview], source_of[witness.second.preview])
        if len(plan.truths) > 1:
            yield checks.TruthsAgree([source_of[truth.preview] for truth in plan.truths])
        if plan.truths and self.table.has_parts and len(source_of) == 1 and plan.options.id_col != NONE:
            yield checks.AreShards(self.builder.streamed[0], plan)

    @property
    def _truth_is_read(self) -> bool:
        """From a file, and with one answer a row."""
        return bool(self.plan.truths) and not self.plan.truths[0].preview.table.in_memory and not self.questions

    def _checks_of_sequences(self) -> Iterator[Check]:
        plan, options, count = self.plan, self.plan.options, len(self.builder.lineup.classes.names)
        if plan.conventions.events and plan.conventions.scale == "logprobs" and options.pad is None:
            yield IsNotPadded(self.table.name)
        may_be_tokens = plan.labels is not None and count > 2 and plan.models[0].preview.table.holds_arrays
        is_unsettled = options.shift is None and not plan.shift and not options.are_sequences
        if self._truth_is_read and may_be_tokens and is_unsettled:
            yield FitsUnshifted([plan.models[0].described(), plan.truths[0].described()])
        is_unmasked = not plan.mask and options.mask is None and options.ignore_label == NO_LABEL
        is_one_batch = self.table.sequence_length and not self.table.has_parts
        if is_unmasked and plan.shift and is_one_batch:
            yield HasNoPadding(self.builder.streamed[0], count)

    def _checks_of_order(self) -> Iterator[Check]:
        plan, classes, model = self.plan, self.builder.lineup.classes, self.plan.models[0]
        count = len(classes.names)
        if not self._truth_is_read or count > checks.ClassOrder.MOST_CLASSES:
            return
        is_a_vocabulary = self.table.sequence_length or plan.shift or plan.options.are_sequences
        if self.builder.lineup.rests_on_position and not is_a_vocabulary:
            labels = Positions(count) if plan.labels is not None and classes.by_position else classes.names
            is_named = bool(model.class_names or (plan.labels is None and plan.truths[0].class_names))
            on_trial = plan.options.on_trial
            yield checks.ClassOrder(classes, labels, model.described(), is_named=is_named, on_trial=on_trial)
        if plan.unmatched_keys:
            yield checks.RowOrder(plan.unmatched_keys, count)
