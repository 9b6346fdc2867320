"""The errors that a user can mend. Each says what is wrong, where, and what to do next."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from types import EllipsisType
from typing import NamedTuple, Protocol

# True is a flag, a tuple repeats the option, None takes it away, and ... stands for a value that only the user knows.
Setting = str | bool | tuple[str, ...] | EllipsisType | None


class Fix(NamedTuple):
    """A way out of a refusal, as data: the command spells `logits` as --logits, and the API as logits=True."""

    meaning: str
    options: Mapping[str, Setting]
    command: str = ""  # another command, where this one answers the wrong question
    overrules: bool = False  # it goes against the evidence, so it need only work, not be plausible

    @property
    def is_hint(self) -> bool:
        return ... in self.options.values()


class Hint(str):
    """A note about the command line, which a report for a document leaves out."""

    __slots__ = ()


class XentError(ValueError):
    """The input cannot be scored as it stands."""

    exit_code = 1

    def __init__(self, problem: str, advice: str = "", fixes: Iterable[Fix] = ()) -> None:
        super().__init__(f"{problem}\n{advice}".strip())
        self.problem = problem
        self.advice = advice
        self.fixes = list(fixes)  # likeliest first


class UsageError(XentError):
    """The options do not go together, or one that is needed is missing."""

    exit_code = 2


class BadValue(XentError):
    """A fault at a row and column of a matrix, whose caller knows where that matrix came from."""

    def __init__(self, row: int, column: int | None, problem: str, advice: str = "", fixes: Iterable[Fix] = ()) -> None:
        super().__init__(problem, advice, fixes)
        self.row = row
        self.column = column


class Place(Protocol):
    def __call__(self, row: int, column: int | None, /) -> str: ...


@contextmanager
def located(place: Place) -> Iterator[None]:
    """Give any BadValue raised inside the name of its place."""
    try:
        yield
    except BadValue as bad:
        raise XentError(f"{place(bad.row, bad.column)} {bad.problem}", bad.advice, bad.fixes) from None
