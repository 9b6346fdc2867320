"""Which column of a decision table is the target, and which are features."""

from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.rules import all_whole
from xentcli.core.splits import MOST_CATEGORIES
from xentcli.errors import UsageError, XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.roles import spelled, without
from xentcli.tables.preview import Preview
from xentcli.text.names import listed, quoted

_MOST_COUNTED_NUMBERS = 100  # a column with more distinct numbers is kept as numbers, not counted by its texts


@dataclass(eq=False)
class FeatureChoices:
    target: str | None = None
    numeric: str | None = None
    categorical: str | None = None
    keep_rows: bool = False  # a tree needs the rows; gains need only counts


class FeatureColumns:
    def __init__(self, sample: Preview, choices: Choices, wanted: FeatureChoices) -> None:
        self.sample, table = sample, sample.table
        self.weight = table.select_one(choices.weight_col, "--weight-col")
        free = [column for column in range(len(sample.columns)) if column != self.weight]
        target = table.select_one(wanted.target, "--target")
        self.target = target if target is not None else max(free, default=0)
        if self.target == self.weight:
            raise UsageError(f"--weight-col {choices.weight_col} is also the target.", "Choose another with --target.")
        self.numeric = set(table.select(wanted.numeric, "--numeric") if wanted.numeric else ())
        self.categorical = set(table.select(wanted.categorical, "--categorical") if wanted.categorical else ())
        if both := self.numeric & self.categorical:
            raise UsageError(f"--numeric and --categorical both name {sample.columns[min(both)]}.", "Keep one of them.")
        self._refuse_measured_target()
        self.features, self.left_out = without(free, [self.target]), list[int]()
        self.leave_out([column for column in self.features if self._is_identifier(column)])
        self.measured = {column for column in self.features if column in self.numeric or self._has_many_numbers(column)}

    def name(self, column: int) -> str:
        return self.sample.columns[column] if self.sample.table.has_header else f"column {column + 1}"

    def as_category(self, column: int) -> str:
        return f"add --categorical {spelled(self.sample, [column])}"

    def leave_out(self, columns: list[int]) -> None:
        self.features, self.left_out = without(self.features, columns), sorted(self.left_out + columns)
        if self.features:
            return
        problem = f"{self.sample.table.name} has no feature beside the target"
        if not self.left_out:
            raise XentError(f"{problem}.", "Check its --delimiter.")
        advice = "Keep a column with --categorical or --numeric."
        raise XentError(f"{problem}, once ids are left out ({self._left_out_names()}).", advice)

    @property
    def notes(self) -> list[str]:
        note = f"Left out as an id, or as different in every row: {self._left_out_names()}."
        return [f"{note} --categorical or --numeric keeps a column."] if self.left_out else []

    def numbers_the_rows(self, column: int, values: Array) -> bool:
        """Whether a whole column's values are consecutive whole numbers, in any order."""
        if not self._may_be_left_out(column, len(values)) or np.ptp(values) != len(values) - 1:
            return False
        return all_whole(values) and len(np.unique(values)) == len(values)

    def _left_out_names(self) -> str:
        return listed([self.name(column) for column in self.left_out])

    def _is_chosen(self, column: int) -> bool:
        return column in self.numeric or column in self.categorical

    def _may_be_left_out(self, column: int, rows: int) -> bool:
        # In a table of counts, or of two rows, a real feature may well have each of its values once.
        return not self._is_chosen(column) and self.weight is None and rows > 2

    def _is_identifier(self, column: int) -> bool:
        sample = self.sample
        if sample.is_id(column):
            return not self._is_chosen(column)
        if not self._may_be_left_out(column, sample.rows) or not sample.is_distinct(column):
            return False
        if sample.kinds[column] != "number":
            return True
        values = sample.cells([column])[:, 0]
        return len(values) == sample.rows and self.numbers_the_rows(column, values)

    def _has_many_numbers(self, column: int) -> bool:
        could_be = column not in self.categorical and self.sample.kinds[column] == "number"
        return could_be and len(self.sample.texts(column)) > _MOST_COUNTED_NUMBERS

    def _refuse_measured_target(self) -> None:
        sample, target = self.sample, self.target
        if target in self.categorical or sample.kinds[target] != "number" or sample.is_whole(target):
            return
        if len(sample.texts(target)) > max(2, min(MOST_CATEGORIES, sample.rows / 2)):
            problem = f"The target, {quoted(sample.columns[target])}, looks like a measurement, and gain needs classes."
            advice = f"Choose another with --target, or {self.as_category(target)} to take each value as a class."
            raise XentError(problem, advice)
