"""The one rule by which classes line up: by name, where a name that one side lacks has probability 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import Positions
from xentcli.core.exact import is_typed
from xentcli.errors import Fix, UsageError, XentError
from xentcli.read.classes import Classes
from xentcli.text.affixes import spellings
from xentcli.text.names import listed

Places = Sequence[int | None]


@dataclass(frozen=True)
class Entries:
    """What one side's numbers are called."""

    title: str
    width: int
    names: Sequence[str] | None = None
    are_headings: bool = False  # a table's column names, which need not be those of classes
    may_pad: bool = False


@dataclass(eq=False)
class Alignment:
    names: Sequence[str]
    places: list[Sequence[int]]  # for each side, the class of each of its entries
    by_name: bool = True  # and not by order alone
    notes: list[str] = field(default_factory=list)

    def arranged(self, side: int, values: Array, *, are_logs: bool = False) -> Array:
        """A side's numbers in the order of the classes, with probability 0 for those that it lacks."""
        places, width = self.places[side], len(self.names)
        if places == range(width):
            return values
        if len(places) == width:
            return values.take(np.argsort(places), axis=-1)
        absent = -math.inf if are_logs else Fraction(0) if is_typed(values) else 0.0
        wider = np.full((*values.shape[:-1], width), absent, object if is_typed(values) else float)
        wider[..., places] = values
        return wider


def align(sides: Sequence[Entries], given: Sequence[str] | None = None, *, in_order: bool = False) -> Alignment:
    """`given` names the positions. `in_order` is whether the user has listed every side's columns."""
    named = [side for side in sides if side.names]
    if given:
        alignment = Alignment(given, [_among_given(side, given, sides) for side in sides])
    elif named:
        names, places, by_name = _union(named, in_order)
        unnamed = _beside_named(sides, named, places)
        found = iter(places)
        alignment = Alignment(names, [next(found) if side.names else range(side.width) for side in sides])
        alignment.by_name = by_name and not unnamed
    else:
        alignment = Alignment(
            Positions(max(side.width for side in sides)), [range(side.width) for side in sides], by_name=False
        )
    width = len(alignment.names)
    alignment.places = [range(width) if _is_identity(each, width) else each for each in alignment.places]
    widest = max(sides, key=lambda side: side.width)
    alignment.notes = [
        _note_on_lacking(side, widest, alignment.names, places)
        for side, places in zip(sides, alignment.places)
        if side.width < width
    ]
    return alignment


def find_by_name(names: Sequence[str], among: Sequence[str]) -> list[int] | None:
    """Where each name stands among the others, shared prefixes aside; None unless all are there."""
    places = _best_match(names, among)[2]
    return None if None in places else [place for place in places if place is not None]


def _is_identity(places: Sequence[int], width: int) -> bool:
    return places == range(width) or (len(places) == width and list(places) == list(range(width)))


def _among_given(side: Entries, given: Sequence[str], sides: Sequence[Entries]) -> Sequence[int]:
    # --classes 1,0 says what the positions stand for, even if the columns are called p0 and p1.
    renames = side.are_headings and given[0].isdigit() and not set(side.names or ()) <= set(given)
    if side.names and not renames and (places := find_by_name(side.names, given)):
        return places
    is_padded = side.may_pad and not side.names and any(other.width == len(given) for other in sides)
    if side.width != len(given) and not (is_padded and side.width < len(given)):
        problem = f"--classes has {len(given)} names, but {side.title} holds {side.width} classes."
        raise UsageError(problem, "Give one name for each.")
    if side.names and not side.are_headings and any(Classes(given).named(name) is not None for name in side.names):
        raise UsageError(f"--classes names {listed(given)}, but {side.title} has {listed(side.names)}.")
    return range(side.width)


def _union(sides: Sequence[Entries], in_order: bool) -> tuple[Sequence[str], list[Sequence[int]], bool]:
    widest = max(sides, key=lambda side: side.width)
    names, by_name, all_places = widest.names or (), True, list[Sequence[int]]()
    for side in sides:
        if side is widest or side.names == names:
            all_places.append(range(side.width))
            continue
        spelled, own, places = _best_match(side.names or (), names)
        has_headings = side.are_headings or widest.are_headings
        if None in places and has_headings and _pair_in_order(side, widest, places, own, in_order):
            all_places.append(range(side.width))
            by_name = False
            continue
        extra = [name for name, place in zip(own, places) if place is None]
        if len(set(extra)) < len(extra) or len(set(names)) < len(names):
            raise XentError(f"{side.title} or {widest.title} has a name twice.", "Give each outcome once.")
        new_places = iter(range(len(names), len(names) + len(extra)))
        all_places.append([next(new_places) if place is None else place for place in places])
        names = [*spelled, *extra]
    return names, all_places, by_name


def _pair_in_order(side: Entries, widest: Entries, places: Places, own: Sequence[str], in_order: bool) -> bool:
    """Headings that match in part may name other classes, or the same ones in other words."""
    is_unmatched = all(place is None for place in places) or (own != side.names and all(map(str.isdigit, own)))
    are_alike = side.width == widest.width and side.are_headings and widest.are_headings
    if are_alike and (is_unmatched or in_order):
        return True
    if not is_unmatched and not are_alike:
        return False
    problem = (
        f"{side.title} has the classes {listed(side.names or ())}, but {widest.title} {listed(widest.names or ())}."
    )
    named = side if widest.are_headings else widest
    fixes = [Fix("the columns are these classes, in order", {"classes": ",".join(named.names or ())})]
    if not is_unmatched:
        every = [*(widest.names or ()), *(name for name, place in zip(side.names or (), places) if place is None)]
        fixes = [Fix("a class that one side lacks has probability 0", {"classes": ",".join(every)})]
    raise XentError(problem, "Give both the same names, or list the columns of both in matching order.", fixes)


def _best_match(names: Sequence[str], among: Sequence[str]) -> tuple[Sequence[str], Sequence[str], Places]:
    """The spellings of the two lists under which most names are found, and where."""
    best: tuple[Sequence[str], Sequence[str], Places] = among, names, [None] * len(names)
    for theirs in spellings(among):
        classes = Classes(theirs)
        for own in spellings(names):
            places = list(map(classes.named, own))
            if len(set(places) - {None}) < len(places) - places.count(None):  # AA and Aa would both be AA
                exactly = {name: place for place, name in enumerate(theirs)}
                places = [exactly.pop(name, None) for name in own]
            if places.count(None) < best[2].count(None):
                best = theirs, own, places
            if None not in places:
                return best
    return best


def _beside_named(sides: Sequence[Entries], named: list[Entries], places: list[Sequence[int]]) -> list[Entries]:
    """The sides with no names, which take the order of the others if those have one order."""
    unnamed = [side for side in sides if not side.names]
    for side in unnamed:
        if side.width > named[0].width or not all(_is_identity(each, named[0].width) for each in places):
            problem = f"{named[0].title} has names and {side.title} has none, so they cannot be lined up."
            fixes = [Fix("the order of the unnamed entries", {"classes": ",".join(each.names or ())}) for each in named]
            raise XentError(problem, "Name the entries of both.", fixes)
    return unnamed


def _note_on_lacking(side: Entries, widest: Entries, names: Sequence[str], places: Sequence[int]) -> str:
    if side.names:
        lacking = [names[place] for place in np.setdiff1d(np.arange(len(names)), places).tolist()]
        return f"{side.title} lacks {listed(lacking, 6)}, taken as probability 0."
    if not side.may_pad:
        problem = f"{side.title} has {side.width} classes, but {widest.title} has {widest.width}."
        raise XentError(problem, "Give one number for each class. Files, arrays and scores are never padded.")
    return f"{side.title} was padded with zeros to {len(names)} classes."
