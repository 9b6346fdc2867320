"""Which column of a decision table is the target, and which are features."""

from functools import partial

import numpy as np

from xentcli.core.rules import all_whole
from xentcli.core.splits import MOST_CATEGORIES
from xentcli.errors import Fix, Hint, UsageError, XentError
from xentcli.infer.count_tables import refuse_counted_examples
from xentcli.infer.cross_table import read_branch_counts
from xentcli.infer.inputs import Inputs
from xentcli.infer.judge import with_tried_advice
from xentcli.infer.profiles import Profile, Profiles, chosen, described, in_order, profiles, without
from xentcli.read.cross_table import CrossTable
from xentcli.read.features import FeaturePlan, FeatureReader
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.text.names import listed, quoted
from xentcli.text.vectors import STDIN, is_path

MOST_COUNTED_NUMBERS = 100  # a column with more distinct numbers is kept as numbers, not counted by its texts


def plan_features(options: Options) -> FeaturePlan | CrossTable:
    return with_tried_advice(partial(_attempt, Inputs()), options)


def _attempt(inputs: Inputs, options: Options) -> tuple[FeaturePlan | CrossTable, float]:
    if options.counts or (options.arguments and not any(map(is_path, options.arguments))):
        return read_branch_counts(inputs, options), 0
    options.refuse_idle("each row is one example", "normalize")
    table = inputs.table(options.arguments or [STDIN], options.files)

    def attempt() -> FeaturePlan:
        preview = inputs.preview(table)
        # A first line of 0, 1, 2 above a column of words can only be pandas' default header.
        if table.header_in_doubt and options.header is None and not table.has_header and preview.of_kind("text"):
            raise XentError(f"{table.name} has a header.")
        plan = _plan(preview, options)
        reader = FeatureReader(plan, keep_rows=False)
        reader.prepared(reader.source.frame(preview.blocks[0]))
        return plan

    return inputs.with_headers_settled([table], options, attempt), 0


def _plan(preview: Preview, options: Options) -> FeaturePlan:
    table, columns = preview.table, profiles(preview)
    weights = [] if options.weights is None else [columns[table.select_one(options.weights, "--weight-col")]]
    free = without(columns, weights) or columns
    target = free[-1] if options.target is None else columns[table.select_one(options.target, "--target")]
    if target in weights:
        raise UsageError(f"--weight-col {options.weight_col} is also the target.", "Choose another with --target.")
    numeric, categorical = numeric_and_categorical(preview, options)
    if (
        options.weight_col is None
        and columns[-1] not in numeric + categorical
        and not (options.target and target is columns[-1])
    ):
        refuse_counted_examples(columns, options)
    if options.target is None:
        _refuse_an_id_as_target(target, free)
    is_measured = (
        target.is_number and not target.is_whole and len(target.texts) > max(2, min(MOST_CATEGORIES, preview.rows / 2))
    )
    if is_measured and target not in categorical:
        problem = f"The target, {quoted(target.name)}, looks like a measurement, and gain needs classes."
        raise XentError(
            problem, "Choose another with --target.", [Fix("take each value as a class", {"categorical": target.name})]
        )
    picked = chosen(preview, options.col, "--col")
    # In a table of counts a real feature may well have each of its values once.
    left_out = [
        each
        for each in without(free, [target], numeric, categorical)
        if not picked and (each.is_id or (not weights and names_the_rows(each)))
    ]
    ids = listed([each.name or f"column {each.index + 1}" for each in left_out])
    if not (features := without(in_order(picked) or free, [target], weights, left_out)):
        problem = f"{table.name} has no feature beside the target" + f", once ids are left out ({ids})" * bool(left_out)
        fixes = [Fix("keep that column", {"categorical": each.name}) for each in left_out]
        raise XentError(f"{problem}.", "" if left_out else "Check its delimiter.", fixes)
    many = [each for each in without(features, categorical) if each.is_number and preview.rows > MOST_COUNTED_NUMBERS]
    measured = [each for each in many if len(each.texts) > MOST_COUNTED_NUMBERS] + without(numeric, [target], weights)
    return FeaturePlan(
        preview=preview,
        options=options,
        target=target.index,
        weight=weights[0].index if weights else None,
        features=[each.index for each in features],
        measured=frozenset(each.index for each in measured),
        categorical=frozenset(each.index for each in categorical),
        notes=[f"Left out as an id, or as different in every row: {ids}.", Hint("--categorical keeps a column.")]
        * bool(left_out),
    )


def numeric_and_categorical(preview: Preview, options: Options) -> tuple[Profiles, Profiles]:
    """The columns that those options name."""
    numeric = chosen(preview, options.numeric, "--numeric")
    categorical = chosen(preview, options.categorical, "--categorical")
    if both := [each for each in numeric if each in categorical]:
        raise UsageError(f"--numeric and --categorical both name {both[0].name}.", "Keep one of them.")
    return numeric, categorical


def names_the_rows(column: Profile) -> bool:
    """Text that differs in every row, or consecutive whole numbers in any order."""
    preview = column.preview
    if preview.rows < 3 or not (column.is_text or column.is_whole) or not column.is_distinct:
        return False
    if column.is_text:
        return True
    values = np.concatenate(
        [preview.numbers_in(block, [column.index])[:, 0] for block in preview.every_block() if block.rows]
    )
    return bool(np.ptp(values) == len(values) - 1) and all_whole(values) and len(np.unique(values)) == len(values)


def _refuse_an_id_as_target(target: Profile, others: Profiles) -> None:
    is_serial = target.preview.rows > 4 and all(text[-1:].isdigit() for text in target.texts)
    if not target.is_usual_truth and (target.is_id or is_serial) and names_the_rows(target):
        likely = [each for each in reversed(others) if each.could_be_labels and not each.is_distinct]
        fixes = [Fix("that is the target", {"target": each.name}) for each in likely[:3]]
        fixes.append(Fix("each row is a class of its own", {"target": target.name}))
        raise XentError(f"{described([target])} would be the target, but looks like an id.", fixes=fixes)
