"""Which columns hold the truth."""

from collections.abc import Sequence

from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.labels import are_yes_no, loose_key, pair_by_name
from xentcli.inputs.roles.columns import (
    alternatives,
    has_default_header,
    named,
    number_columns,
    set_aside,
    spelled,
    without,
)
from xentcli.inputs.roles.fit import without_bookkeeping
from xentcli.tables.preview import Preview
from xentcli.text import names as usual
from xentcli.text.affixes import cores
from xentcli.text.names import label_key, listed, quoted


def chosen_predictions(sample: Preview, choices: Choices) -> list[int]:
    table = sample.table
    return [column for choice in choices.pred_col if table.has(choice) for column in table.select(choice, "--pred-col")]


def named_as_truth(sample: Preview, choices: Choices, taken: Sequence[int] = ()) -> list[int]:
    """The columns with a usual name for the truth that are not themselves named for a label."""
    found = named(sample, without(range(len(sample.columns)), taken), usual.TRUTH_NAMES)
    if len(found) < 2:
        return found
    labels = {column: set(map(label_key, sample.texts(column))) for column in found}
    for keys in labels.values():
        keys |= {"0", "1"} if keys <= {"0", "1"} and "false" in sample.keys else set()

    def is_class(column: int) -> bool:
        key = label_key(sample.columns[column])
        is_labels = key == "1" and "false" not in sample.keys  # `true` beside `false` is a class, but not alone
        return not is_labels and any(key in keys for other, keys in labels.items() if other != column)

    found = [column for column in found if not is_class(column)]
    found = without(found, _completing_rows(sample, found, choices)) or found
    return without(found, set_aside(sample, choices)) or found


def _completing_rows(sample: Preview, columns: list[int], choices: Choices) -> list[int]:
    """Those that add up to 1 with the other probabilities in each row, as y does in label,x,y."""
    scalars = [column for column in number_columns(sample, choices) if sample.kinds[column] == "number"]
    classes = sample.holding_probabilities(scalars)
    if not sample.rows_are_distributions(classes):
        return []
    inside = sorted(set(columns) & set(classes))
    return without(inside, sample.summing_down(inside))


def p_beside_q(sample: Preview, taken: Sequence[int]) -> int | None:
    if "p" in sample.keys and "q" in sample.keys and sample.keys.index("p") not in taken:
        return sample.keys.index("p")
    return None


def names_the_rows(sample: Preview, column: int) -> bool:
    """Whether a column such as `class` lists the outcomes, one a row, and holds no labels to be predicted."""
    texts = sample.texts(column)
    if len(texts) < max(sample.rows, 2) or are_yes_no(texts):
        return False
    if sample.kinds[column] == "number" and not sample.is_whole(column):
        return False
    unmatched = set(map(loose_key, texts))
    for name in sample.columns:
        unmatched -= {loose_key(core) for _, core in cores(name)}
        if not unmatched:
            return False
    return True


def could_hold_truth(sample: Preview, choices: Choices) -> bool:
    """Unless a table is plainly predictions alone, it has a truth of its own, which has to be found and checked."""
    if choices.true_col:
        return sample.table.has(choices.true_col)
    if not sample.table.has_header or has_default_header(sample):
        return len(sample.columns) > 1
    left = without(_unclaimed(sample, choices), sample.holding_probabilities(sample.of_kind("number")))
    return bool(left or named_as_truth(sample, choices)) or p_beside_q(sample, ()) is not None


def truth_beside_predictions(sample: Preview, choices: Choices) -> list[int]:
    table, taken = sample.table, chosen_predictions(sample, choices)
    if choices.true_col:
        return table.select(choices.true_col, "--true-col")
    if not table.has_header or has_default_header(sample):
        free = without(range(len(sample.columns)), [*taken, *set_aside(sample, choices)])
        free = [column for column in free if sample.columns[column]]
        if len(sample.columns) == 1 or not free:
            raise XentError(f"{table.name} has no column left for the truth.", "Give one with --true or --label.")
        if (
            len(free) == 2
            and sample.holding_probabilities(free) == free[:1]
            and sample.is_whole(free[1])
            and sample.rows > 1
        ):
            problem = f"{table.name} has no header, and its labels seem to come second."
            raise XentError(
                problem,
                f"Add --true-col {spelled(sample, free[1:])}, "
                f"or --true-col {spelled(sample, free[:1])} for soft labels.",
            )
        return free[:1]
    found, p = named_as_truth(sample, choices, taken), p_beside_q(sample, taken)
    if len(found) > 1 or p is not None:
        labels = [column for column in found if not names_the_rows(sample, column)]
        if p is not None and not labels and (choices.conventions.binary or not found):
            return [p]
        found = labels if labels and choices.conventions.binary else found
    if not found:
        problem = f"{table.name} has no column with a usual name for the truth, such as label, target or y."
        advice = f"Add --true-col, and --pred-col for the prediction. Its columns are: {listed(sample.columns, 30)}."
        raise XentError(problem, advice)
    return _only(sample, found)


def _only(sample: Preview, found: list[int]) -> list[int]:
    if len(found) > 1:
        advice = f"Add {alternatives(sample, '--true-col', [[column] for column in found])}."
        raise XentError(f"{sample.table.name} has {len(found)} columns that could be the truth.", advice)
    return found


def truth_in_own_file(sample: Preview, choices: Choices, predictions: Preview) -> list[int]:
    """A file of truths holds labels, or a column for each class."""
    if choices.true_col:
        return sample.table.select(choices.true_col, "--true-col")
    if len(sample.columns) == 1:
        return [0]
    numbers, theirs = number_columns(sample, choices), number_columns(predictions, choices)
    their_names = {predictions.keys[column] for column in theirs} - {""}
    shared = numbers if _same_names(sample, numbers, predictions, theirs) else named(sample, numbers, their_names)
    if len(shared) > 1 and (choices.conventions.binary or sample.rows_are_distributions(shared, 0.9)):
        return shared
    scalars = [column for column in numbers if sample.kinds[column] == "number"]
    fractions = without(scalars, sample.holding_whole_numbers(scalars))
    found = named_as_truth(sample, choices)
    if found := without(found, fractions if sample.rows_are_distributions(scalars) else ()):
        return _only(sample, named(sample, found, their_names) or found)
    for classes in (scalars, without_bookkeeping(sample, scalars)):
        if sample.rows_are_distributions(classes):
            return classes
    left = _unclaimed(sample, choices)
    # A Kaggle submission names its one number column after the truth's.
    namesakes = named(sample, left, their_names)
    if len(namesakes) == 1 == len(theirs):
        return namesakes
    if len(left) == 1:
        return left
    if len(numbers) == len(theirs) > 1 or (not sample.table.has_header and len(numbers) == len(left) > 2):
        return numbers
    problem = f"It is not clear which column of {sample.table.name} is the truth."
    raise XentError(problem, f"Add --true-col. Its columns are: {listed(sample.columns, 30)}.")


def _same_names(sample: Preview, columns: list[int], other: Preview, others: list[int]) -> bool:
    if not (sample.table.has_header and other.table.has_header) or not 1 < len(columns) == len(others):
        return False
    return pair_by_name(sample.names(columns), other.names(others)) is not None


def _unclaimed(sample: Preview, choices: Choices) -> list[int]:
    filled = without(sample.of_kind("number", "list", "text"), set_aside(sample, choices))
    return [column for column in filled if not sample.is_id(column) and sample.keys[column] != "usage"]


def truth_order(
    truth: Preview, columns: list[int], names: Sequence[str] | None, *, chosen: bool
) -> tuple[list[int], bool]:
    """Several truth columns in the order of the predictions' names, and whether they paired by name.

    `chosen` is whether the user listed both sides' columns, and so gave their order.
    """
    own = truth.names(columns)
    if names is None or not truth.table.has_header or len(own) != len(names) or len(own) == 1:
        return columns, False
    if (order := pair_by_name(names, own)) is not None:
        return [columns[position] for position in order], True
    place_of = {loose_key(name): place for place, name in enumerate(names)}
    for place, name in enumerate(own):
        if not chosen and place_of.get(loose_key(name), place) != place and not name[-1:].isdigit():
            problem = (
                "Only some of the truth's columns match the prediction's by name, "
                f"and {quoted(name)} is in another place."
            )
            raise XentError(problem, "List both in matching order with --true-col and --pred-col.")
    return columns, False
