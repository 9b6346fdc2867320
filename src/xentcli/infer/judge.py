"""One reading, or none. Small functions propose candidates; this takes the only leader, or refuses with the list."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Generic, TypeVar

from xentcli.errors import Fix, UsageError, XentError
from xentcli.read.options import Options

Choice = TypeVar("Choice")
Result = TypeVar("Result")

_MOST_OFFERED, _MOST_TRIED, _LONGEST_CHAIN = 6, 60, 4
_FORCING = frozenset({"logits", "normalize", "ignore_label", "positive"})


class Standing(IntEnum):
    ASK = 0  # only an option can pick it
    LAST_RESORT = 1
    MISFIT = 2  # plainly meant, though it does not fit: taking it gives the most helpful error
    PLAUSIBLE = 3
    BORNE_OUT = 4  # by its numbers
    NAMED = 5  # by its numbers and its name


@dataclass(frozen=True)
class Candidate(Generic[Choice]):
    choice: Choice
    standing: Standing
    fix: Fix | None  # what picks it
    doubt: str = ""  # why it is not taken unasked


def leaders(candidates: Sequence[Candidate[Choice]]) -> list[Candidate[Choice]]:
    best = max((each.standing for each in candidates), default=Standing.ASK)
    return [each for each in candidates if each.standing == best > Standing.ASK]


def judge(candidates: Sequence[Candidate[Choice]], *, none: str, several: str, advice: str = "") -> Choice:
    """`none` and `several` are what to say if no candidate leads, or more than one does."""
    if len(leading := leaders(candidates)) == 1:
        return leading[0].choice
    ranked = sorted(candidates, key=lambda each: -each.standing)
    fixes = [each.fix for each in ranked if each.fix and (each.standing != Standing.LAST_RESORT or each in leading)]
    if leading:
        raise XentError(several, f"There are {len(fixes):,} in all." * (len(fixes) > 2 * _MOST_OFFERED), fixes)
    raise XentError(next((each.doubt for each in ranked if each.doubt), none), advice, fixes)


def with_tried_advice(attempt: Callable[[Options], tuple[Result, float]], options: Options) -> Result:
    """Make an attempt. If it is refused, keep only the advice that leads to an answer.

    An attempt gives its result, and by how much that loses to an even guess on the first rows.
    """
    try:
        return attempt(options)[0]
    except XentError as refusal:
        trials = _Trials(lambda options: attempt(options)[1])
        refusal.fixes = trials.working(refusal.fixes, options)
        if not refusal.fixes and len(trials.dead_ends - {refusal.problem}) == len(trials.dead_ends) == 1:
            refusal.advice += f"{' ' * bool(refusal.advice)}There is another fault too: {trials.dead_ends.pop()}"
        raise


class _Trials:
    def __init__(self, excess_loss: Callable[[Options], float]) -> None:
        self.excess_loss, self.tried = excess_loss, list[Options]()
        self.dead_ends: set[str] = set()  # faults that no option mends

    def working(self, fixes: Iterable[Fix], options: Options) -> list[Fix]:
        found = [each for fix in fixes for each in self._completed(fix, options, _LONGEST_CHAIN)]
        # Among answers to one question, those that lose to an even guess come last. None is ever chosen that way.
        questions = [sorted(fix.options) for fix, _ in found]

        def rank(place: int) -> tuple[int, bool, float]:
            fix, loss = found[place]
            may_invert = not fix.options.keys().isdisjoint({"positive", "classes"})
            return questions.index(questions[place]), fix.overrules, loss if may_invert else loss > 0

        return [found[place][0] for place in sorted(range(len(found)), key=rank)][: 2 * _MOST_OFFERED]

    def _completed(self, fix: Fix, options: Options, steps: int) -> list[tuple[Fix, float]]:
        """The fix if it works, or else joined to each fix of the refusal that it runs into."""
        if fix.command or fix.is_hint or not fix.options.keys() <= Options.__dataclass_fields__.keys():
            return [(fix, 0)]  # whoever proposed it has tried it
        changes = {name: getattr(Options, name) if value is None else value for name, value in fix.options.items()}
        amended = replace(options, **changes, on_trial=not fix.overrules)  # type: ignore[arg-type]
        if amended in self.tried or len(self.tried) >= _MOST_TRIED:
            return []
        self.tried.append(amended)
        try:
            return [(fix, self.excess_loss(amended))]
        except XentError as refusal:
            if not refusal.fixes and not isinstance(refusal, UsageError):
                self.dead_ends.add(refusal.problem)
            joined = [_joined(fix, more) for more in refusal.fixes if _may_follow(fix, more)] if steps > 1 else []
            found = [each for longer in joined for each in self._completed(longer, options, steps - 1)]
            return found[:_MOST_OFFERED]


def _may_follow(first: Fix, second: Fix) -> bool:
    """Forcing the numbers through is no reason to go on to other columns, or to leave out more labels."""
    is_forced = not _FORCING.isdisjoint(first.options)
    wanders = is_forced and not {"pred_col", "col", "ignore_label"}.isdisjoint(second.options)
    wanders |= "ignore_label" in first.options and "positive" in second.options
    undoes = any(value is None and name in first.options for name, value in second.options.items())
    return not (second.command or second.is_hint or wanders or undoes)


def _joined(first: Fix, second: Fix) -> Fix:
    replaces = first.options.keys() <= second.options.keys()
    meaning = (
        second.meaning
        if replaces
        else first.meaning
        if second.options.keys() <= first.options.keys()
        else f"{first.meaning}; {second.meaning}"
    )
    return Fix(meaning, {**first.options, **second.options}, overrules=first.overrules or second.overrules)
