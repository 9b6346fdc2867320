"""The prefixes and suffixes that tools put round a class's name, as in p_cat, .pred_cat and P(cat)."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from xentcli.text.names import PREDICTION_WORDS, words

Affixes = tuple[str, str]

_BOUNDARY = re.compile(r"(?<=[_. :/=(\[-])|(?<=[^\W\d])(?=\d)|(?<=[a-z\d])(?=[A-Z])")
_SEPARATOR = re.compile(r"[_. :/-]")


def cores(name: str) -> Iterator[tuple[Affixes, str]]:
    """The ways in which a column's name may be a class's name with something before or after it."""
    yield ("", ""), name
    closing = name[-1] if name.endswith((")", "]")) else ""
    for boundary in _BOUNDARY.finditer(name):
        start = boundary.start()
        if core := name[start : len(name) - len(closing)]:
            yield (name[:start].lower(), closing), core
    for separator in _SEPARATOR.finditer(name, 1):
        end = separator.start()
        yield ("", name[end:].lower()), name[:end]
        if (inner := _BOUNDARY.search(name, 1, end)) and (start := inner.start()) < end:  # class0_prob
            yield (name[:start].lower(), name[end:].lower()), name[start:end]


def families(names: dict[int, str]) -> dict[Affixes, dict[int, str]]:
    """Columns grouped by what their names share, each with the part that is left."""
    grouped: dict[Affixes, dict[int, str]] = defaultdict(dict)
    for column, name in names.items():
        for affixes, core in cores(name):
            grouped[affixes][column] = core
    return grouped


def spellings(names: Sequence[str]) -> list[list[str]]:
    """The names as they are, then without each prefix or suffix that they all share."""
    found = []
    for (before, after), _ in cores(names[0]):
        end = -len(after) or None
        if all(_has_affixes(name, before, after) for name in names):
            found.append([name[len(before) : end] for name in names])
    prefix = os.path.commonprefix(list(names))
    if prefix and prefix not in names and words(prefix) & PREDICTION_WORDS:
        found.append([name[len(prefix) :] for name in names])
    return found


def _has_affixes(name: str, before: str, after: str) -> bool:
    if not before and not after:
        return True
    start, end = name[: len(before)], name[len(name) - len(after) :]
    return len(name) > len(before) + len(after) and (start.lower(), end.lower()) == (before, after)
