"""Vectors in memory for `entropy`, `selfinfo` and `softmax`, whose working can be shown in full."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from xentcli.core import rules
from xentcli.core.batch import Adjustments, Positions
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution
from xentcli.core.exact import to_floats
from xentcli.core.tally import Rescaling
from xentcli.errors import UsageError, XentError
from xentcli.text.vectors import Vectors


@dataclass(eq=False)
class Vector:
    given: Vectors  # of one row
    distribution: Distribution
    conventions: Conventions
    is_counts: bool = False

    @property
    def names(self) -> Sequence[str]:
        return self.given.names or Positions(self.given.width)

    @property
    def size(self) -> float:
        return float(to_floats(self.given.values).sum())


@dataclass(eq=False)
class VectorList:
    vectors: list[Vector] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    adjustments: Adjustments = field(default_factory=Adjustments)

    def add(self, given: Vectors, conventions: Conventions, classes: list[str] | None) -> None:
        if classes and not (conventions.binary and given.width == 1):
            if len(classes) != given.width:
                problem = f"--classes has {len(classes)} names for {given.width} entries."
                raise UsageError(problem, "Give one for each.")
            given = replace(given, names=given.names or classes)
        is_counts = conventions.are_weights and not conventions.binary and rules.all_whole(given.values)
        vector = Vector(given, given.distribution(conventions), conventions, is_counts)
        self.vectors.append(vector)
        if len(self.vectors) > 1 and any(
            each.is_counts and each.size == math.inf for each in (self.vectors[0], vector)
        ):
            raise XentError("The counts are too large to weigh one list against another.", "Divide all by one factor.")
        if not conventions.normalize and not conventions.binary and conventions.scale != "odds":
            self.adjustments.rescaled[given.title] = Rescaling.of(vector.distribution.totals)
