"""Whether a rectangle of log-probabilities has been padded."""

from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.exact import to_float
from xentcli.errors import Fix, UsageError, XentError
from xentcli.read.checks import Check, Frames
from xentcli.read.options import NONE
from xentcli.text.numbers import exact_number

_FILLERS = 0.0, -100.0


@dataclass(eq=False)
class Padding:
    """What would show a rectangle to be padded."""

    rows: int = 0
    lengths: set[int] = field(default_factory=set)  # up to two of them
    fillers: set[float] = field(default_factory=set)  # those that a row ends or begins with

    @classmethod
    def of(cls, logs: Array, lengths: Array, *, is_rectangle: bool = False) -> "Padding":
        """Each file of arrays `is_rectangle` by itself, whatever the width of the next."""
        if not len(lengths) or lengths.min() != lengths.max() or lengths[0] < 2:
            return cls(len(lengths), {0, 1} if len(lengths) and not is_rectangle else set())
        rows = logs.reshape(len(lengths), -1)
        fillers = {each for each in _FILLERS if (rows[:, -1] == each).any() or (rows[:, :2] == each).all(axis=1).any()}
        return cls(len(rows), {0 if is_rectangle else int(lengths[0])}, fillers)

    def __iadd__(self, other: "Padding") -> "Padding":
        return Padding(
            self.rows + other.rows, set(list(self.lengths | other.lengths)[:2]), self.fillers | other.fillers
        )

    def refuse_if_likely(self, name: str) -> None:
        if self.rows > 1 and len(self.lengths) == 1 and self.fillers:
            filler = f"{min(self.fillers):g}"
            problem = (
                f"The rows of {name} are all one length, and some end or begin with {filler}, which may be padding."
            )
            raise XentError(
                problem, fixes=[Fix("it is padding", {"pad": filler}), Fix("those are real tokens", {"pad": NONE})]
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
