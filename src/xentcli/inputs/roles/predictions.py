"""Which columns hold the prediction."""

from collections.abc import Sequence

from xentcli.core.conventions import Conventions
from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.labels import loose_key
from xentcli.inputs.roles.class_columns import named_for_labels
from xentcli.inputs.roles.columns import described, named, set_aside, several_readings, spelled, without, worded
from xentcli.inputs.roles.extras import narrow
from xentcli.inputs.roles.fit import without_bookkeeping
from xentcli.tables.preview import Preview
from xentcli.text import names as usual
from xentcli.text.affixes import families
from xentcli.text.names import listed, words
from xentcli.text.numbers import is_missing

_LABEL_NAMES = usual.HARD_PREDICTION_NAMES | usual.TRUTH_NAMES - {"y", "true"}
_ENOUGH_ROWS = 10  # in fewer, a probability of yes may stay above 0.5 by chance


def prediction_columns(
    sample: Preview, choices: Choices, truth: Sequence[int], labels: Sequence[str], width: int | None
) -> list[int]:
    """`truth` is the truth's columns in this table, and `width` its number of classes if it is a vector."""
    conventions, keys = choices.conventions, set(map(loose_key, labels))
    free = without(range(len(sample.columns)), [*set_aside(sample, choices), *truth])
    numbers = [column for column in free if _could_be_class(sample, column, keys)]
    hard = [column for column in named(sample, free, _LABEL_NAMES) if _holds_labels(sample, column, keys)]
    # A --pred file's number columns are predictions whatever their names.
    candidates = without(numbers, hard) or ([] if truth else numbers)
    lone_feature = len(candidates) == 1 and worded(sample, candidates, usual.FEATURE_WORDS)
    if not candidates or (truth and hard and lone_feature):
        raise _no_predictions(sample, hard)
    by_name = sample.table.has_header and (not conventions.binary or width is not None)
    if by_name and (found := named_for_labels(sample, candidates, keys, choices)):
        return found
    chosen = narrow(sample, candidates, conventions, "--pred-col")
    if conventions.expects_probabilities and width is None and sample.table.has_header:
        chosen = _one_probability(sample, chosen, keys, choices)
        if len(chosen) == 1 and sample.kinds[chosen[0]] == "number":
            predicted = named(sample, hard, usual.HARD_PREDICTION_NAMES) if truth else without(hard, chosen)
            _refuse_confidence(sample, chosen[0], predicted, len(keys))
    return chosen


def _could_be_class(sample: Preview, column: int, keys: set[str]) -> bool:
    is_id = sample.is_id(column) and loose_key(sample.columns[column]) not in keys
    return sample.kinds[column] in ("number", "list") and not is_id


def _holds_labels(sample: Preview, column: int, keys: set[str]) -> bool:
    """Whether the column is a predicted label or, in a --pred file, a copy of the true one."""
    if sample.kinds[column] == "list" or loose_key(sample.columns[column]) in keys:
        return False
    values = {loose_key(text) for text in sample.texts(column) if not is_missing(text)}
    positions = len(sample.columns) > 3 and all(map(str.isdigit, values))
    return sample.kinds[column] == "text" or values <= keys | {"0", "1"} or positions


def _no_predictions(sample: Preview, hard: list[int]) -> XentError:
    name = sample.table.name
    if not hard:
        advice = f"Add --pred-col, or give the predictions with --pred. Its columns are: {listed(sample.columns, 30)}."
        return XentError(f"{name} has no column of numbers to take as the prediction.", advice)
    advice = "Save the model's predict_proba output."
    if sample.kinds[hard[0]] == "number":
        advice += f" To score it anyway, add --pred-col {spelled(sample, hard[:1])}."
    problem = f"{name}: {described(sample, hard)} holds hard predictions, and a loss needs probabilities."
    return XentError(problem, advice)


def _one_probability(sample: Preview, columns: list[int], keys: set[str], choices: Choices) -> list[int]:
    """Beside yes/no labels, number columns that do not add up to 1 are not classes."""
    # Rows that are to be ignored are often padding, and may be most of the table.
    share = 0.5 if choices.ignore_label is None else 1 / sample.rows
    if len(columns) == 1 or sample.rows_are_distributions(columns, share):
        return columns
    many_labels = len(keys) > 2 and choices.positive is None and all(map(str.isalnum, keys))
    likely = sample.holding_probabilities(columns)
    likely = without(without_bookkeeping(sample, likely), worded(sample, likely, usual.FEATURE_WORDS)) or likely
    if not likely and len(certain := worded(sample, columns, usual.SCALE_WORDS["probabilities"])) == 1:
        return certain  # all 0 or 1, as a full-grown tree gives them
    if not likely or (many_labels and (len(likely) > 1 or choices.conventions.binary)):
        return columns
    # Beside other fractions, one column that happens to lie within [0, 1] may as well be a logit.
    rest = without_bookkeeping(sample, without(columns, likely))
    alone = sample.holding_whole_numbers(rest) == rest or worded(sample, likely, usual.PREDICTION_WORDS)
    if len(likely) == 1 and (alone or loose_key(sample.columns[likely[0]]) in keys):
        return likely
    if many_labels:
        return columns
    more = "If they are classes whose rows do not add up to 1, add --normalize or --logits."
    raise several_readings(sample, [[column] for column in likely], "--pred-col", more)


def _refuse_confidence(sample: Preview, column: int, hard: list[int], labels: int) -> None:
    says_so = "confidence" in sample.keys[column] and labels > 1 and sample.rows >= _ENOUGH_ROWS
    if not says_so and not any(len(sample.texts(other)) > 1 for other in hard):
        return
    if (sample.numbers([column]) >= 0.5).all() or (labels > 2 and hard and "confidence" in sample.keys[column]):
        problem = (
            f"{sample.table.name}: {described(sample, [column])} looks like the confidence in the predicted class, "
            "not the probability of one fixed class, and a loss cannot be worked out from that."
        )
        advice = f"Save every class's probability. If it is that of yes, add --pred-col {spelled(sample, [column])}."
        raise XentError(problem, advice)


def is_numbered(sample: Preview, column: int, conventions: Conventions) -> bool:
    """Whether the digit in a name such as model_0 counts the columns, and is not a label."""
    if not any(map(str.isdigit, sample.columns[column])):
        return False
    if words(sample.columns[column]) & usual.SERIES_WORDS:
        return True
    for family in families({other: sample.columns[other] for other in sample.of_kind("number")}).values():
        if column in family and len(family) > 1 and all(core.isdigit() for core in family.values()):
            classes = not conventions.expects_probabilities and len(family) == 2
            return not (classes or sample.rows_are_distributions(list(family)))
    return False
