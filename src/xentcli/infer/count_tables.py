"""A table of counts looks like a table of examples, and would give a plausible wrong answer if read as one."""

import math
from collections.abc import Sequence

from xentcli.core.counts import combinations
from xentcli.errors import Fix, Setting, XentError
from xentcli.infer.profiles import AMOUNT_NAMES, COUNT_NAMES, Profile, Profiles, described, profiles, spelled, without
from xentcli.read.classes import are_yes_no
from xentcli.read.options import NONE, Options
from xentcli.tables.preview import Preview

_COUNT_WORDS = COUNT_NAMES | {"cnt", "n", "instances", "occurrences"}
_FEWEST_RAW_ROWS = 20
_BRANCHES = "each row is one branch's counts of the classes"


def is_named_count(column: Profile) -> bool:
    """By its name, and because the other columns list each combination once. A vague name needs more of them."""
    if not (_has_the_name_of_an_amount(column) and _holds_counts(column)):
        return False
    keys = _keys_beside(column)
    return _list_each_combination_once(keys) and (column.key in _COUNT_WORDS or _share_of_the_grid(keys) >= 1 / 4)


def may_count_the_rows(column: Profile, otherwise: Fix, *, likelier: Sequence[Fix] = ()) -> XentError:
    weighing = Fix("each row stands for that many", {"weight_col": column.name})
    return XentError(f"{described([column])} may count the rows.", fixes=[*likelier, weighing, otherwise])


def refuse_counted_examples(columns: Profiles, options: Options) -> None:
    """For `gain`, whose last column would be taken as the target or as a feature."""
    if len(columns) < 3:
        return
    first, last, rest, rows = columns[0], columns[-1], columns[1:], columns[0].preview.rows
    no_weight = Fix("it is a column like any other", {"weight_col": NONE})
    for column in columns[:-1]:
        if column.key in _COUNT_WORDS and is_named_count(column):
            raise may_count_the_rows(column, no_weight)
    if not last.is_number or last.span.low < 0:
        return
    is_index = first.is_id and (first.is_number or bool(first.name))
    names_branches = (first.is_text or first.is_whole) and first.is_distinct and not is_index
    may_be_branches = (
        names_branches and not options.target and all(each.is_number and each.span.low >= 0 for each in rest)
    )
    branches = [Fix(_BRANCHES, {"counts": True})] * may_be_branches
    as_examples = Fix("each row is an example", {"target": last.name})
    has_few_classes = 4 * len(last.texts) <= rows or (rows > 3 and all(each.is_certain for each in rest))
    is_no_evident_target = not (last.is_usual_truth or has_few_classes)
    classes = [] if options.target else _classes_of_a_crosstab(columns, is_doubted=is_no_evident_target)
    is_named = last.key in AMOUNT_NAMES or is_named_count(last)
    if classes:
        branches = [Fix(_BRANCHES, {"counts": True, "col": spelled(classes)})]
    elif is_named or (is_no_evident_target and _is_unnamed_count(last, options)):
        raise may_count_the_rows(last, no_weight if options.target else as_examples, likelier=branches)
    if not (classes or (branches and is_no_evident_target)):
        return
    problem = f"{first.preview.table.name} could hold each branch's counts of the classes, or one example a row."
    raise XentError(problem, fixes=[*branches, as_examples])


def refuse_counted_samples(before: Preview, after: Preview, picked: Profiles) -> None:
    """For `drift`, which compares raw rows. `picked` are the columns of --col."""
    for own, other in zip(profiles(before), profiles(after)):
        if own in picked or not _are_tallies(own, other):
            continue
        keys = _keys_beside(own)
        settings: dict[str, Setting] = {"true_col": own.name, "pred_col": (other.name,), "columns": True}
        fixes = [Fix("compare the two lists of counts", {**settings, "normalize": True}, "kl")] * (len(keys) == 1)
        fixes.append(Fix("it is a column like any other", {"col": spelled([*(picked or keys), own])}))
        problem = f"{described([own])} may count the rows, but drift takes one observation a row."
        raise XentError(problem, "" if len(keys) == 1 else "Give the rows that were counted.", fixes)


def _are_tallies(own: Profile, other: Profile) -> bool:
    """Counts of combinations in both samples, or amounts beside one list of categories."""
    keys, other_keys = _keys_beside(own), _keys_beside(other)
    if len(keys) != 1 or len(other_keys) != 1:
        return is_named_count(own) and is_named_count(other) and not any(each.is_fraction for each in keys)
    (key,), (other_key,) = keys, other_keys
    if not (own.is_number and own.span.low >= 0 and key.is_distinct and other_key.is_distinct) or key.is_id:
        return False
    is_short = key.is_text and own.preview.rows < _FEWEST_RAW_ROWS
    share_their_keys = 2 * len(set(key.texts) & set(other_key.texts)) >= len(key.texts)
    return share_their_keys and (is_short or _has_the_name_of_an_amount(own))


def _keys_beside(counts: Profile) -> Profiles:
    return [each for each in without(profiles(counts.preview), [counts]) if not (each.is_id and each.is_number)]


def _list_each_combination_once(columns: Profiles) -> bool:
    """As the keys of grouped rows do, and not because one of them is an id."""
    if len(columns) < 2 or any(each.is_distinct or each.is_list for each in columns):
        return False
    texts = [each.preview.text_column(each.index) for each in columns]
    return len(columns) < len(texts[0]) == len(combinations(texts)[0][0])


def _share_of_the_grid(keys: Profiles) -> float:
    """The share of their possible combinations that the rows make up."""
    return keys[0].preview.rows / math.prod(len(each.texts) for each in keys)


def _has_the_name_of_an_amount(column: Profile) -> bool:
    return column.says(_COUNT_WORDS) or column.key in AMOUNT_NAMES


def _holds_counts(column: Profile) -> bool:
    return column.is_whole and column.span.low >= 0 and not column.is_certain


def _is_unnamed_count(column: Profile, options: Options) -> bool:
    """Too large to be the codes of classes. Beside a given target, the rows must also fill most of a grid."""
    keys = _keys_beside(column)
    are_categories = all(each.is_text or each.is_certain for each in keys)
    if not (_holds_counts(column) and are_categories and _list_each_combination_once(keys)):
        return False
    return column.span.high > len(column.texts) and (not options.target or _share_of_the_grid(keys) >= 3 / 4)


def _classes_of_a_crosstab(columns: Profiles, *, is_doubted: bool) -> Profiles:
    """The columns of counts, where several columns of words name each row between them."""
    words = [each for each in columns if each.is_text]
    counts = columns[len(words) :]
    if len(counts) < 2 or not all(each.is_whole and each.span.low >= 0 for each in counts):
        return []
    may_be_classes = is_doubted or are_yes_no(each.name for each in counts)
    return counts if may_be_classes and _list_each_combination_once(words) else []
