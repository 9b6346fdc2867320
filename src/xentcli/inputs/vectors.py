"""Vectors in memory for `entropy`, `selfinfo` and `softmax`, validated for what each command does with them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Adjustments, Positions
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution
from xentcli.core.exact import to_floats
from xentcli.core.tally import Rescaling
from xentcli.errors import UsageError, XentError, located
from xentcli.inputs.choices import Choices
from xentcli.inputs.given import Given

Build = Callable[[Array, Conventions], Distribution]


@dataclass(eq=False)
class Purpose:
    """How one command turns a matrix into what it measures."""

    build: Build = rules.distribution
    counts: bool = False  # whole numbers are counts without being asked
    events: bool = False  # each entry stands alone, so a column of them is streamed as rows


@dataclass(eq=False)
class Vector:
    """One vector in memory, whose working can be shown in full."""

    given: Given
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
class Vectors:
    vectors: list[Vector]
    notes: list[str] = field(default_factory=list)
    adjustments: Adjustments = field(default_factory=Adjustments)


def in_memory(givens: list[Given], choices: Choices, purpose: Purpose, into: Vectors) -> Vectors:
    for given in givens:
        conventions, values = choices.conventions, given.values
        plain = conventions.scale == "probabilities" and not conventions.binary
        whole = plain and rules.all_whole(values) and bool(values.any())
        takes_yes_no = purpose.counts or (purpose.events and conventions.scale == "logits")
        if takes_yes_no and given.width == 1 and not whole and not conventions.normalize:
            conventions = replace(conventions, binary=True)
        elif purpose.counts and whole:
            conventions = replace(conventions, normalize=True)
        if choices.classes and not (conventions.binary and given.width == 1):
            if len(choices.classes) != given.width:
                raise UsageError(
                    f"--classes has {len(choices.classes)} names for {given.width} entries.", "Give one for each."
                )
            given = replace(given, names=given.names or choices.classes)
        with located(given.place):
            distribution = purpose.build(values, conventions)
        into.vectors.append(Vector(given, distribution, conventions, is_counts=whole and conventions.normalize))
        if len(givens) > 1 and into.vectors[-1].is_counts and into.vectors[-1].size == math.inf:
            problem = f"The counts in {given.title} are too large to weigh against the other lists."
            raise XentError(problem, "Divide every list by the same factor.")
        if not conventions.normalize and not conventions.binary:
            into.adjustments.rescaled[given.title] = Rescaling.of(distribution.totals)
    return into
