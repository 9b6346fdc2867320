"""A table of vectors for `entropy`, `selfinfo` and `softmax`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, first_true, row_sums
from xentcli.core.batch import Adjustments, Batch, Positions
from xentcli.core.distribution import Distribution
from xentcli.core.tally import Rescaling
from xentcli.errors import BadValue, UsageError, XentError, located
from xentcli.inputs import frames as keys
from xentcli.inputs import roles
from xentcli.inputs.choices import Choices
from xentcli.inputs.downwards import name_column, read_downwards
from xentcli.inputs.frames import Frame, Side
from xentcli.inputs.given import Given
from xentcli.inputs.reading import Job, Reading, weigh
from xentcli.inputs.vectors import Purpose, Vectors, in_memory
from xentcli.tables.preview import Preview, where
from xentcli.text.names import COUNT_NAMES, HARD_PREDICTION_NAMES, TRUTH_NAMES, quoted

_LABEL_NAMES = TRUTH_NAMES | HARD_PREDICTION_NAMES | {"token"}


class VectorTable:
    """Which columns of a table are the vectors, and which way they run."""

    def __init__(self, sample: Preview, choices: Choices, purpose: Purpose) -> None:
        self.sample, self.choices, self.purpose = sample, choices, purpose
        self.conventions = conventions = choices.conventions
        self.columns = sample.table.select(choices.col, "--col") if choices.col else self._value_columns()
        if purpose.counts and all(sample.kinds[column] == "text" for column in self.columns):
            raise XentError(
                f"{self._place(self.columns)} holds text.", "To count how often each value occurs, add --observed."
            )
        self.width = 1 if choices.columns else sample.width(self.columns)
        lone = self.width == 1 and sample.kinds[self.columns[0]] != "list"
        streamed = conventions.binary or (
            purpose.events and conventions.scale != "logits" and not conventions.normalize
        )
        self.downwards = choices.columns or (lone and not streamed)
        self.counts = False
        if purpose.counts and conventions.expects_probabilities and not conventions.binary:
            values = sample.numbers(self.columns)
            if len(values) and rules.all_whole(values) and values.min() >= 0:
                self._refuse_doubtful_counts(values)
                self.counts = not self.downwards and bool((row_sums(values) != 1).any())
                self.conventions = replace(conventions, normalize=self.counts)
        if self.downwards and (choices.by or choices.weight_col):
            problem = "--by and --weight-col work on rows, but this column is one distribution running downwards."
            raise UsageError(problem, "If each row is a yes/no probability, add --binary.")
        self.side = Side(sample)
        if not self.downwards:
            self.side.add(0, self.columns)
            self.roles = keys.add_weights_and_groups([self.side], choices)
            if choices.row_names and (naming := name_column(sample, self.columns)) is not None:
                self.side.add_names(keys.NAMES, naming)

    def _value_columns(self) -> list[int]:
        sample, conventions = self.sample, self.conventions
        if not (columns := roles.number_columns(sample, self.choices)):
            raise self._no_numbers()
        columns = (
            roles.without(columns, [column for column in columns if self._holds_labels(column, columns)]) or columns
        )
        if self.choices.columns:
            return columns
        columns = roles.narrow(sample, columns, conventions, "--col")
        named = len(columns) > 1 and sample.table.has_header
        return (named and conventions.scale == "probabilities" and self._lone_vector(columns)) or columns

    def _no_numbers(self) -> XentError:
        sample, where = self.sample, ""
        if len(sample.columns) > 1 and sample.rows < 3 and (texts := sample.of_kind("empty", "text")):
            block = sample.blocks[0]
            where = f" ({sample.table.place(block.lines[0], texts[-1])} is {quoted(block.row(0)[texts[-1]])})"
        advice = "To count how often each value occurs, add --observed" + " --col COL" * (len(sample.columns) > 1) + "."
        problem = f"{sample.table.name} has no column of numbers{where}."
        return XentError(problem, advice if self.purpose.counts else "Pick its columns with --col.")

    def _lone_vector(self, columns: list[int]) -> list[int]:
        """The one column that matters in a table such as x,p or face,count, where the rest describe the outcomes."""
        sample = self.sample
        if sample.rows_are_distributions(columns):
            return []
        likely = sample.holding_probabilities(columns)
        if len(likely) == 1 and not self.conventions.normalize and (self.purpose.events or sample.summing_down(likely)):
            return likely
        counts = roles.named(sample, columns, COUNT_NAMES)
        return counts if len(counts) == 1 and len(columns) == 2 else []

    def _holds_labels(self, column: int, columns: list[int]) -> bool:
        sample, key = self.sample, self.sample.keys[column]
        if key not in _LABEL_NAMES or sample.kinds[column] == "list" or not sample.is_whole(column):
            return False
        # x, y, z and true, false are classes when the other columns are counts too.
        scalars = [other for other in columns if sample.kinds[other] == "number"]
        return key not in ("y", "true") or sample.holding_whole_numbers(scalars) != columns

    def _refuse_doubtful_counts(self, values: Array) -> None:
        if values.shape[1] == 1 and not self.choices.columns:
            self._refuse_lone_column(values)
        elif not self.downwards and len(self.columns) > 2 and not self.choices.col:
            self._refuse_total(values)
        elif not self.sample.table.has_header and len(self.sample.columns) == values.shape[1] == 2:
            self._refuse_decimal_commas(values)

    def _refuse_lone_column(self, values: Array) -> None:
        sample, naming = self.sample, name_column(self.sample, self.columns)
        if naming is None and self.sample.keys[self.columns[0]] in COUNT_NAMES:
            naming = next(iter(roles.without(sample.of_kind("number"), self.columns)), None)
        index = naming is None or (sample.is_id(naming) and sample.kinds[naming] == "number")
        named = naming is not None and not index and sample.is_distinct(naming)
        is_label = sample.keys[self.columns[0]] in TRUTH_NAMES - {"obs", "observed", "actual"}
        if is_label or not (named or values.sum() == 1 or sample.rows == 1):
            problem = f"{self._place(self.columns)} could be counts of outcomes, or the outcomes themselves."
            observed = "--observed"
            if sample.table.has_header or len(sample.columns) > 1:
                observed += f" --col {roles.spelled(sample, self.columns)}"
            raise XentError(problem, f"Add --normalize if they are counts, or {observed} to count each value.")

    def _refuse_total(self, values: Array) -> None:
        sample = self.sample
        totals = where(self.columns, (2 * values == row_sums(values)[:, None]).all(axis=0))[:1]
        if totals and (len(values) > 1 or sample.keys[totals[0]] in ("total", "sum", "n")):
            problem = f"{self._place(totals)} is the sum of the others in every row, so it may be a total."
            rest = roles.spelled(sample, roles.without(self.columns, totals))
            raise XentError(problem, f"Add --col {rest} to leave it out, or --normalize to keep it.")

    def _refuse_decimal_commas(self, values: Array) -> None:
        if len(values) < 2 or values[:, 0].any() or not self.sample.complete:
            return
        if rules.sums_to_one(np.array([float(f"0.{int(value)}") for value in values[:, 1]]).sum(), len(values)):
            problem = f"{self.sample.table.name} could be one distribution with decimal commas, or two counts a row."
            raise XentError(problem, "Add --delimiter ';' for the first, or --normalize for the second.")

    def _place(self, columns: list[int]) -> str:
        return f"{self.sample.table.name}: {roles.described(self.sample, columns)}"

    def rehearse(self) -> None:
        if not self.downwards:
            self._batch(self.side.frame(self.sample.blocks[0]))
        elif self.sample.complete:
            givens = [Given(self.sample.numbers([column]).T, None, self.sample.table.name) for column in self.columns]
            in_memory(givens, self.choices, self.purpose, Vectors([]))

    def read(self) -> Vectors | Reading:
        sample, table = self.sample, self.sample.table
        described = roles.described(sample, self.columns)
        if self.downwards:
            givens, adjustments = read_downwards(sample, self.columns, self.choices)
            notes = [*table.notes, f"{table.name}: {described} read downwards."]
            return in_memory(givens, self.choices, self.purpose, Vectors([], notes, adjustments))
        named = table.has_header and self.width == len(self.columns)
        names = self.choices.classes or (
            [sample.columns[column] for column in self.columns] if named else Positions(self.width)
        )
        if len(names) != self.width:
            raise UsageError(f"--classes has {len(names)} names for {self.width} columns.", "Give one for each.")
        conventions, source = self.conventions, described if table.has_header else "each row"
        weights = conventions.normalize and conventions.scale == "probabilities"
        what = "counts" if self.counts else "weights" if weights else conventions.scale
        multi_label = conventions.binary and self.width > 1 and not self.purpose.events
        return Reading(
            self._jobs(),
            [table.name],
            names,
            conventions,
            questions=names if multi_label else (),
            roles=[("Read", f"{source} of {table.name}, as {what}"), *self.roles],
            afterwards=lambda: table.notes,
            weighted=self.choices.weight_col is not None,
            grouped=self.choices.by is not None,
            has_names=keys.NAMES in self.side.columns,
            line_word=table.line_word,
        )

    def _jobs(self) -> Iterator[Job]:
        return (partial(lambda read: self._batch(read()), read) for read in self.side.frame_jobs())

    def _batch(self, frame: Frame) -> tuple[Batch | None, Adjustments]:
        if not len(frame):
            return None, Adjustments()
        (frame,), adjustments = keys.kept_rows([self.side], [frame], self.choices.skip_missing)
        if not len(frame):
            return None, adjustments
        values = frame.array(0)
        with located(self.side.place(0, frame)):
            distribution = self._distribution(values)
        if not self.conventions.normalize and distribution.totals is not None:
            adjustments.rescaled["the input"] = Rescaling.of(distribution.totals)
        weights = keys.row_weights([self.side], [frame])
        groups, names = frame.coded(keys.GROUPS), frame.coded(keys.NAMES)
        batch = Batch(frame.lines, distribution, [distribution], [values], weights, groups=groups, names=names)
        return weigh(batch, distribution, None, distribution.rows // len(frame)), adjustments

    def _distribution(self, values: Array) -> Distribution:
        if self.counts and not rules.all_whole(values):
            row, column = first_true(values != np.floor(values))
            problem = f"is {values[row, column]:g}, but the rows before it are whole counts."
            raise BadValue(row, column, problem, "Add --normalize to rescale every row, whatever it holds.")
        try:
            return self.purpose.build(values, self.conventions)
        except BadValue as bad:
            if len(values) > 1 and values.min() >= 0 and rules.sums_to_one(values.sum(axis=0), len(values)).all():
                bad.advice = "Each column adds up to 1, though: add --columns to read them downwards."
            raise
