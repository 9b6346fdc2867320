"""Which columns of a table are the vectors of `entropy`, `selfinfo` or `softmax`."""

from dataclasses import replace

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, row_sums
from xentcli.errors import Fix, XentError
from xentcli.infer.judge import Standing, judge, leaders
from xentcli.infer.layouts import naming_column
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import (
    COUNT_NAMES,
    HARD_PICK_WORDS,
    Profile,
    Profiles,
    add_up_by_row,
    described,
    number_columns,
    profiles,
    spelled,
    summing_down,
    where,
    without,
)
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.text.names import SCALE_WORDS, listed, quoted

COUNTS = Fix("they are counts of outcomes", {"normalize": True})
_NEVER_COUNTS = frozenset({"kfold", "seed", "epoch", "step", "timestamp", "year", "rank", "position", "line", "row"})


def value_columns(preview: Preview, options: Options, *, events: bool) -> Profiles:
    conventions = options.conventions
    if not (columns := number_columns(preview, options)):
        raise _no_numbers(preview, options)
    columns = [each for each in columns if not _holds_labels(each, columns)] or columns
    has_lists = any(each.is_list for each in columns)
    if options.columns or len(columns) == 1:
        return columns
    if not preview.table.has_header and not has_lists:
        starts_with_label = preview.rows > 1 and columns[0].is_whole and not all(each.is_whole for each in columns)
        adds_up = (
            conventions.expects_probabilities and add_up_by_row(columns[1:], 1.0) and not add_up_by_row(columns, 1.0)
        )
        return columns[1:] if starts_with_label and adds_up else columns
    if options.logprobs and len(named := [each for each in columns if each.says(SCALE_WORDS["logprobs"])]) == 1:
        return named
    candidates = PredictionSearch(preview, replace(options, col=None), Known(width=0), among=columns).candidates()
    if (
        conventions.scale == "probabilities"
        and not has_lists
        and all(each.standing < Standing.BORNE_OUT for each in candidates)
    ):
        if lone := _lone_vector(columns, any_fractions=events and not options.normalize):
            return lone
        if all(each.is_whole for each in columns) and not options.binary:  # a column named loss may then be a class
            return [each for each in columns if each.key not in _NEVER_COUNTS] or columns
        return next((each.choice for each in leaders(candidates)), columns)
    problem = f"{preview.table.name} has more than one set of columns that could be meant."
    return judge(candidates, none=problem, several=problem)


def count_its_values(columns: Profiles, options: Options) -> Fix:
    preview = columns[0].preview
    is_plain_list = not preview.table.has_header and len(preview.columns) == 1
    choice = {} if is_plain_list or options.col else {"col": spelled(columns)}
    return Fix("count how often each value occurs", {"observed": True, **choice})


def _no_numbers(preview: Preview, options: Options) -> XentError:
    cell, columns = "", profiles(preview)
    if len(columns) > 1 and preview.rows < 3 and (texts := preview.of_kind("empty", "text")):
        block = preview.blocks[0]
        cell = f" ({preview.table.place(block.lines[0], texts[-1])} is {quoted(block.row(0)[texts[-1]])})"
    fixes = [count_its_values([each], options) for each in columns[::-1][:5]]
    return XentError(
        f"{preview.table.name} has no column of numbers{cell}.",
        f"Its columns are: {listed(preview.columns, 30)}." * (len(columns) > len(fixes)),
        fixes,
    )


def _holds_labels(column: Profile, columns: Profiles) -> bool:
    is_named = column.is_usual_truth or column.key == "token" or column.says(HARD_PICK_WORDS)
    # x, y, z and true, false are classes when the other columns are counts too.
    is_class = column.key in ("y", "true") and all(each.is_whole for each in columns)
    return is_named and column.is_whole and not is_class


def _lone_vector(columns: Profiles, *, any_fractions: bool) -> Profiles:
    """The one column that matters in a table such as x,p or face,count, where the rest describe the outcomes."""
    if len(likely := [each for each in columns if each.is_fraction]) == 1 and (any_fractions or summing_down(likely)):
        return likely
    counts = [each for each in columns if each.key in COUNT_NAMES]
    return counts if len(counts) == 1 and len(columns) == 2 else []


def refuse_doubtful_counts(columns: Profiles, values: Array, options: Options) -> None:
    """Whole numbers are counts, unless they could as well be something else."""
    preview = columns[0].preview
    if options.columns or (options.col and values.shape[1] > 1):
        return
    if values.shape[1] == 1:
        _refuse_lone_column(columns[0], values, options)
    elif len(columns) > 2:
        totals = where(columns, (2 * values == row_sums(values)[:, None]).all(axis=0))[:1]
        if totals and (len(values) > 1 or totals[0].key in ("total", "sum", "n")):
            fixes = [
                Fix("leave it out", {"col": spelled(without(columns, totals))}),
                Fix("keep it", {"normalize": True}),
            ]
            raise XentError(
                f"{described(totals)} is the sum of the others in every row, so it may be a total.", fixes=fixes
            )
    elif len(preview.columns) == len(columns) == 2 and len(values) > 1:
        if outcomes := _outcomes_beside_counts(columns):
            fixes = [Fix(f"it counts each value of {outcomes[0].name}", {"col": without(columns, outcomes)[0].name})]
            fixes.append(Fix("each row is two counts", {"col": spelled(columns)}))
            raise XentError(
                f"{described(columns)} could be outcomes and their counts, or two counts a row.", fixes=fixes
            )
        decimals = np.array([float(f"0.{value:.0f}") for value in values[:, 1]]).sum()
        if not preview.table.has_header and not values[:, 0].any() and rules.sums_to_one(decimals, len(values)):
            problem = f"{preview.table.name} could be one distribution with decimal commas, or two counts a row."
            raise XentError(
                problem, fixes=[Fix("decimal commas", {"delimiter": ";"}), Fix("two counts", {"normalize": True})]
            )


def _outcomes_beside_counts(columns: Profiles) -> Profiles:
    """The one of two columns that may list the outcomes: the first under a header, or the second as uniq -c has it."""
    (first, second), preview = columns, columns[0].preview
    if preview.table.has_header and not preview.has_default_header:
        return [first] * (first.is_rising or first.is_consecutive)
    return [second] * (second.is_rising and (second.is_consecutive or (second.is_certain and first.span.low >= 10)))


def _refuse_lone_column(column: Profile, values: Array, options: Options) -> None:
    others, is_counts = without(profiles(column.preview), [column]), column.key in COUNT_NAMES
    naming = naming_column(others) or [each for each in others if each.is_number and is_counts][:1]
    are_outcomes = is_counts or len(others) == 1
    is_named = any(each.is_distinct and (each.is_text or (are_outcomes and not each.is_id)) for each in naming)
    is_label = column.is_usual_truth and column.key not in ("obs", "observed", "actual")
    if is_label or not (is_named or values.sum() == 1):
        fixes = [count_its_values([column], options), COUNTS]
        problem = f"{described([column])} could be counts of outcomes, or the outcomes themselves."
        raise XentError(problem, fixes=fixes if is_label or column.is_certain else fixes[::-1])
