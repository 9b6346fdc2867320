"""Tell the classes among a table's number columns from the extra columns beside them."""

from collections.abc import Sequence

from xentcli.core.conventions import Conventions
from xentcli.core.rules import all_whole
from xentcli.inputs.roles import fit
from xentcli.inputs.roles.columns import named, several_readings, without, worded
from xentcli.tables.preview import Preview, where
from xentcli.text import names as usual
from xentcli.text.affixes import families

_MOST_FAMILIES = 20


def narrow(sample: Preview, columns: list[int], conventions: Conventions, option: str) -> list[int]:
    """The classes among a table's number columns. `option` is the one that would choose them."""
    if len(columns) == 1:
        return columns
    scalars = [column for column in columns if sample.kinds[column] != "list"]
    if chosen := _list_column(sample, without(columns, scalars), scalars, conventions, option):
        return chosen
    if not scalars:
        return columns[:1]
    if not sample.table.has_header:
        return _without_leading_label(sample, scalars, conventions)
    if fit.must_add_up(conventions) and (adding_up := _adding_up(sample, scalars, conventions, option)):
        return adding_up
    columns = without(scalars, named(sample, scalars, usual.BOOKKEEPING_NAMES)) or scalars
    if conventions.scale != "probabilities":
        return named_as_predictions(sample, columns, conventions) or _raw_scores(sample, columns, option)
    if conventions.binary:
        likely = sample.holding_probabilities(columns) or columns
        return named_as_predictions(sample, likely, conventions) or fit.without_bookkeeping(sample, likely) or likely
    return columns


def named_as_predictions(sample: Preview, columns: Sequence[int], conventions: Conventions) -> list[int]:
    """The columns named for this scale, or else as a prediction on no other scale."""
    own = worded(sample, columns, usual.SCALE_WORDS[conventions.scale] - {"p", "q"})
    on_any_scale = [column for wanted in usual.SCALE_WORDS.values() for column in worded(sample, columns, wanted)]
    return own or worded(sample, without(columns, on_any_scale), usual.PREDICTION_WORDS)


def _list_column(
    sample: Preview, lists: list[int], scalars: list[int], conventions: Conventions, option: str
) -> list[int]:
    """The column of lists that is the prediction, unless plain columns have a better claim."""
    if len(lists) + len(scalars) > 1:  # lists such as input_ids differ in length, and are no fault in the table
        claimed = worded(sample, lists, usual.PREDICTION_WORDS)
        lists = claimed + [column for column in without(lists, claimed) if sample.has_even_lists(column)]
    fitting = [column for column in lists if fit.fits_scale(sample, [column], conventions)]
    fitting = named_as_predictions(sample, fitting, conventions) or fitting
    if len(fitting) > 1:
        raise several_readings(sample, [[column] for column in fitting], option)
    if fitting or not lists:
        return fitting
    return [] if worded(sample, scalars, usual.PREDICTION_WORDS) else lists[:1]


def _without_leading_label(sample: Preview, columns: list[int], conventions: Conventions) -> list[int]:
    could_be_label = sample.rows > 1 and sample.is_whole(columns[0]) and not all_whole(sample.numbers(columns))
    if not (conventions.expects_probabilities and could_be_label) or sample.rows_are_distributions(columns, 1.0):
        return columns
    return columns[1:] if sample.rows_are_distributions(columns[1:], 1.0) else columns


def _adding_up(sample: Preview, columns: list[int], conventions: Conventions, option: str) -> list[int]:
    """The columns whose rows add up to 1 once those that their name or range marks as extras are left out."""
    if all_whole(sample.numbers(columns)):  # counts, of which some may add up to 1 by chance
        return []
    plain, possible = fit.without_bookkeeping(sample, columns), fit.in_range(sample, columns, conventions)
    subsets = [plain, columns, fit.without_bookkeeping(sample, possible), possible]
    if found := fit.best_sum(sample, subsets, conventions):
        return found
    fitting = [family for family in _prefixed(sample, possible) if fit.fits_scale(sample, family, conventions)]
    if len(fitting) > 1:
        raise several_readings(sample, fitting, option)
    return fitting[0] if fitting else []


def _prefixed(sample: Preview, columns: list[int], *, numbered: bool = False) -> list[list[int]]:
    """The largest groups of columns whose names share a prefix or a suffix."""
    groups = {
        tuple(family): None
        for affixes, family in families({column: sample.columns[column] for column in columns}).items()
        if any(affixes) and len(family) > 1 and (not numbered or all(map(str.isdigit, family.values())))
    }
    return [list(group) for group in sorted(groups, key=len, reverse=True)[:_MOST_FAMILIES]]


def _raw_scores(sample: Preview, columns: list[int], option: str) -> list[int]:
    """Logits whose names do not say so: a numbered run of columns, or all but those that are plainly extras."""
    whole = sample.holding_whole_numbers(columns)
    plainly_extra = named(sample, whole, usual.DOUBTFUL_NAMES)
    plainly_extra += sample.holding_probabilities(worded(sample, columns, usual.SCALE_WORDS["probabilities"]))
    columns = without(columns, plainly_extra) or columns
    runs = _prefixed(sample, columns, numbered=True)
    runs = [run for run in runs if not worded(sample, run[:1], usual.FEATURE_WORDS)]
    if len(runs) > 1:
        raise several_readings(sample, runs, option)
    if runs:
        return runs[0]
    lows = sample.numbers(columns).min(axis=0, initial=float("inf"))
    likeliest = where(columns, lows < 0) or [columns[lows.argmin()]]
    others = without(columns, likeliest)
    if others and (doubtful := fit.unlike_logits(sample, others, likeliest)):
        raise several_readings(sample, [without(columns, doubtful), columns], option)
    return columns
