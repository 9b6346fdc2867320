"""Which columns hold logits, weights or odds. No sum tells a class from an extra column, so names count for more."""

from collections.abc import Iterator

import numpy as np

from xentcli.core.conventions import Conventions
from xentcli.infer.judge import Standing
from xentcli.infer.profiles import Profile, Profiles, add_up_by_row, in_order, name_families, numbers, without
from xentcli.text.names import PREDICTION_WORDS, SCALE_WORDS, loose_key, whole_number

ANY_SCALE_WORDS = frozenset().union(*SCALE_WORDS.values())
_SUMMARIES = frozenset({"max", "sum", "total", "true", "label", "class", "pred", "confidence", "entropy", "value"})
_ALSO_CLASSES = frozenset({"loss", "fold", "correct", "error", "time"})
_MOST_FAMILIES = 20
_ENOUGH_ROWS = 8  # in fewer, a logit may be whole or positive throughout by chance
_OVERWHELMING = 10  # a class whose logit led every row by this much would leave the others nothing


def named_for_labels(columns: Profiles, labels: set[str]) -> Iterator[tuple[Profiles, Profiles]]:
    """Each family that names the most labels: its classes and, where it has no affix, the other columns."""
    are_numbers = all(whole_number(label) is not None for label in labels)
    groups = [
        (has_affix, {each: loose_key(core) for each, core in own.items()}) for has_affix, own in name_families(columns)
    ]
    most = max((len(labels.intersection(cores.values())) for _, cores in groups), default=0)
    seen: list[set[Profile]] = []
    for has_affix, cores in groups if most >= max(min(len(labels), 2), 1) else ():
        if are_numbers:
            classes = [each for each, core in cores.items() if whole_number(core) is not None]
        else:
            classes = [each for each, core in cores.items() if core in labels or (has_affix and core not in _SUMMARIES)]
        others = [] if are_numbers or has_affix else without(list(cores), classes)
        is_new = len(seen) < _MOST_FAMILIES and not any(own.issuperset(classes) for own in seen)
        if len(labels.intersection(cores.values())) == most and len(classes + others) > 1 and is_new:
            seen.append(set(classes))
            yield classes, others


def score_sets(
    columns: Profiles, labels: set[str], conventions: Conventions, *, all_named: bool
) -> list[tuple[Profiles, Standing]]:
    """`all_named` is whether the labels name every class."""
    own_words, found = SCALE_WORDS.get(conventions.scale, frozenset({"odds"})) - {"p", "q"}, []
    for classes, others in named_for_labels(columns, labels):
        if _fits_scale(classes, conventions):
            others = [
                each for each in others if not (all_named or each.says(PREDICTION_WORDS) or _is_plainly_extra(each))
            ]
            standing = Standing.NAMED if classes[0].says(own_words) else Standing.BORNE_OUT
            found += [(each, standing) for each in _with_and_without_the_odd(classes, others)]
    if found:
        return found
    columns = [each for each in columns if not _is_plainly_extra(each)] or columns
    if conventions.scale != "probabilities":
        columns = [
            each for each in columns if not (each.says(SCALE_WORDS["probabilities"]) and each.is_fraction)
        ] or columns
    named = [each for each in columns if each.says(own_words)]
    if named := named or [each for each in columns if each.says(PREDICTION_WORDS) and not each.says(ANY_SCALE_WORDS)]:
        return [(named, Standing.BORNE_OUT)]
    runs = [list(own) for has_affix, own in name_families(columns) if has_affix and all(map(str.isdigit, own.values()))]
    sets = [run for run in map(list, dict.fromkeys(map(tuple, runs[:_MOST_FAMILIES]))) if not run[0].is_feature]
    needed = max(len(labels), *(whole_number(label) or 0 for label in (*labels, "0")))
    if len(sets := [run for run in sets if len(run) >= needed]) > 1:
        sets.append(columns)
    if not sets and conventions.are_logs:
        likeliest = [each for each in columns if each.span.low < 0] or [min(columns, key=lambda each: each.span.low)]
        sets = _with_and_without_the_odd(likeliest, without(columns, likeliest))
    return [(each, Standing.PLAUSIBLE) for each in sets or [columns]]


def _fits_scale(columns: Profiles, conventions: Conventions) -> bool:
    if conventions.scale == "logits":
        return not (all(each.is_certain for each in columns) or add_up_by_row(columns, 1.0) or columns[0].is_feature)
    values = numbers(columns)
    return bool((values <= 0).all() if conventions.are_logs else (values >= (conventions.scale == "odds")).all())


def _is_plainly_extra(column: Profile) -> bool:
    return column.is_flag or (column.is_bookkeeping and (column.key not in _ALSO_CLASSES or column.is_whole))


def _with_and_without_the_odd(classes: Profiles, others: Profiles) -> list[Profiles]:
    """Any number can be a score, so a column that is never negative, and odd in name or value, is a question."""
    rows, highest = classes[0].preview.rows, np.nanmax([each.span.high for each in classes])
    are_signed = 2 * sum(each.span.low < 0 for each in classes) > len(classes)
    are_whole = all(each.is_whole for each in classes)

    def is_odd(column: Profile) -> bool:
        is_unlike = rows >= _ENOUGH_ROWS and (are_signed or (column.is_whole and not are_whole))
        is_too_high = rows > 1 and column.span.low > highest + _OVERWHELMING
        return (column.is_feature and column.key != "x") or (
            column.span.low >= 0 and (is_unlike or is_too_high or column.is_bookkeeping)
        )

    every, odd = in_order(classes + others), list(filter(is_odd, others))
    return [without(every, odd), every] if odd else [every]
