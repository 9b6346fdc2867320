"""The columns that are named for the labels, with the others of their prefix."""

from collections.abc import Sequence

from xentcli.core.conventions import Conventions
from xentcli.inputs.choices import Choices
from xentcli.inputs.labels import loose_key
from xentcli.inputs.roles import fit
from xentcli.inputs.roles.columns import named, several_readings, without, worded
from xentcli.tables.preview import Preview
from xentcli.text import names as usual
from xentcli.text.affixes import families
from xentcli.text.names import whole_number

_MOST_TRIED = 20  # readings, and columns left out one at a time


def named_for_labels(sample: Preview, candidates: list[int], keys: set[str], choices: Choices) -> list[int]:
    """Empty if no group of columns is. `keys` are the labels' loose keys."""
    conventions, numbered = choices.conventions, all(whole_number(key) is not None for key in keys)
    matched, readings = _readings(sample, candidates, keys, numbered, choices)
    fitting = [columns for columns in readings if fit.fits_scale(sample, columns, conventions)]
    if len(fitting) > 1:
        raise several_readings(sample, fitting, "--pred-col")
    if fitting or not readings:
        return fitting[0] if fitting else []
    # Columns that are plainly meant but do not fit get their own error later, with a line number.
    rest = without(candidates, readings[0])
    if conventions.scale == "logits":
        meant = len(readings) == 1 and not worded(sample, rest, usual.SCALE_WORDS["logits"])
    else:
        meant = not rest or (matched == len(keys) and not numbered)
    return readings[0] if meant else []


def _readings(
    sample: Preview, candidates: list[int], keys: set[str], numbered: bool, choices: Choices
) -> tuple[int, list[list[int]]]:
    """The most labels that any family of columns names, and the classes in each family that does."""
    scalars = {column: sample.columns[column] for column in candidates if sample.kinds[column] == "number"}
    groups = [
        (any(affixes), {column: loose_key(core) for column, core in family.items()})
        for affixes, family in families(scalars).items()
        if len(family) > 1
    ]
    groups.sort(key=lambda group: -len(keys.intersection(group[1].values())))
    most, found = 0, list[list[int]]()
    for prefixed, cores in groups[:_MOST_TRIED]:
        matched = len(keys.intersection(cores.values()))
        if matched < max(most, 1):
            break
        if numbered:
            cores = {column: core for column, core in cores.items() if whole_number(core) is not None}
        columns = _classes(sample, cores, keys, prefixed or numbered, choices)
        if len(columns) > 1 and columns not in found:
            most, found = matched, [*found, columns]
    return most, [columns for columns in found if not any(set(columns) < set(other) for other in found)]


def _classes(sample: Preview, cores: dict[int, str], keys: set[str], prefixed: bool, choices: Choices) -> list[int]:
    """A family's columns that a label names, and those of the rest that are classes too."""
    conventions = choices.conventions
    labelled = [column for column, core in cores.items() if core in keys]
    others = without(cores, labelled)
    if not others or len(labelled) == len(choices.classes or ()):
        return labelled
    if prefixed:
        plain = [column for column, core in cores.items() if core in keys or core not in usual.SUMMARY_NAMES]
        adds_up = fit.must_add_up(conventions) and fit.best_sum(sample, [plain, list(cores)], conventions)
        return adds_up or plain
    if fit.must_add_up(conventions):
        return _completing_the_sum(sample, labelled, others, conventions)
    return _with_other_scores(sample, labelled, others)


def _completing_the_sum(sample: Preview, labelled: list[int], others: list[int], conventions: Conventions) -> list[int]:
    possible = fit.in_range(sample, others, conventions)
    plain = fit.without_bookkeeping(sample, possible)
    additions: list[Sequence[int]] = [plain, [], possible, others]
    if len(possible) <= _MOST_TRIED:
        additions += [without(possible, [column]) for column in possible] + [[column] for column in possible]
    subsets = [sorted([*labelled, *added]) for added in additions]
    return fit.best_sum(sample, subsets, conventions) or (subsets[0] if len(labelled) > 1 else labelled)


def _with_other_scores(sample: Preview, labelled: list[int], others: list[int]) -> list[int]:
    """Logits or weights, where no sum can tell a class that no label names from an extra column."""
    others = without(others, named(sample, others, usual.BOOKKEEPING_NAMES))
    others = without(others, worded(sample, others, usual.PREDICTION_WORDS))
    others = without(others, sample.holding_whole_numbers(named(sample, others, usual.DOUBTFUL_NAMES)))
    columns = sorted(labelled + others)
    if others and (doubtful := fit.unlike_logits(sample, others, labelled)):
        raise several_readings(sample, [without(columns, doubtful), columns], "--pred-col")
    return columns
