"""Whether a rectangle of log-probabilities has been padded with zeros."""

from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.exact import to_float
from xentcli.errors import Fix, UsageError, XentError
from xentcli.read.checks import Check, Frames
from xentcli.read.options import NONE
from xentcli.text.numbers import exact_number


@dataclass(eq=False)
class Padding:
    """What would show a rectangle to be padded."""

    rows: int = 0
    lengths: set[int] = field(default_factory=set)  # up to two of them
    rows_with_zeros: int = 0  # at either end

    @classmethod
    def of(cls, logs: Array, lengths: Array) -> "Padding":
        if not len(lengths) or lengths.min() != lengths.max() or lengths[0] < 2:
            return cls(len(lengths), {0, 1} if len(lengths) else set())
        rows = logs.reshape(len(lengths), -1)
        return cls(len(rows), {int(lengths[0])}, int(((rows[:, -1] == 0) | (rows[:, :2] == 0).all(axis=1)).sum()))

    def __iadd__(self, other: "Padding") -> "Padding":
        lengths = set(list(self.lengths | other.lengths)[:2])
        return Padding(self.rows + other.rows, lengths, self.rows_with_zeros + other.rows_with_zeros)

    def refuse_if_likely(self, name: str) -> None:
        if self.rows > 1 and len(self.lengths) == 1 and self.rows_with_zeros:
            problem = f"The rows of {name} are all one length, and some end or begin with 0, which may be padding."
            raise XentError(
                problem, fixes=[Fix("it is padding", {"pad": "0"}), Fix("those tokens were certain", {"pad": NONE})]
            )


class IsNotPadded(Check):
    def __init__(self, name: str) -> None:
        self.name, self.padding = name, Padding()

    def see(self, frames: Frames, batch: Batch) -> Padding:
        return Padding.of(batch.truth.log_p.ravel(), np.full(batch.rows, batch.truth.classes))

    def add(self, seen: Padding) -> None:
        self.padding += seen

    def finish(self) -> None:
        self.padding.refuse_if_likely(self.name)


def pad_value(text: str | None) -> float | None:
    if text is None or text.lower() == NONE:
        return None
    if text.lower() == "nan":
        return np.nan
    if (value := exact_number(text)) is None:
        raise UsageError(f"--pad takes a number or none, and not {text!r}.")
    return to_float(value)


def pads_on_the_left(values: Array, lengths: Array, pad: float | None) -> bool:
    """Whether some sequences begin with that value, and none ends with it."""
    ends, is_pad = np.cumsum(lengths)[lengths > 0], np.isnan(values) if pad != pad else values == pad
    return pad is not None and not is_pad[ends - 1].any() and bool(is_pad[ends - lengths[lengths > 0]].any())
