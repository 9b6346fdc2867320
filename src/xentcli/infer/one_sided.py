"""The input of `entropy`, `selfinfo` and `softmax`: vectors, typed or from a table."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, row_sums
from xentcli.core.continuous import Density
from xentcli.core.conventions import Conventions
from xentcli.core.exact import is_typed, to_floats
from xentcli.errors import Fix, UsageError, XentError
from xentcli.infer import layouts
from xentcli.infer.inputs import TABLE_OPTIONS, TEXT_OPTIONS, Inputs
from xentcli.infer.judge import with_tried_advice
from xentcli.infer.profiles import (
    Profiles,
    chosen,
    described,
    free_columns,
    numbers,
    profiles,
    selection,
    summing_down,
    without,
)
from xentcli.infer.two_sided import refuse_options_for_densities
from xentcli.infer.vector_table import COUNTS, count_its_values, refuse_doubtful_counts, value_columns
from xentcli.read.dataset import Dataset
from xentcli.read.downwards import read_downwards
from xentcli.read.options import Options
from xentcli.read.plan import Plan
from xentcli.read.vectors import VectorList
from xentcli.tables.preview import Preview
from xentcli.text.lists import NotANumber
from xentcli.text.names import quoted
from xentcli.text.vectors import STDIN, Vectors, density, is_path, typed_arguments, typed_rows

# Whole numbers are counts in distributions; events need not add up to 1.
Kind = Literal["distributions", "events", "scores"]
_JOINT = Fix("it is a joint table of two variables", {}, command="joint")


def read_one_side(options: Options, kind: Kind) -> VectorList | Dataset | list[Density]:
    found = with_tried_advice(partial(_attempt, Inputs(), kind), options)
    return Dataset(found) if isinstance(found, Plan) else found


def _attempt(inputs: Inputs, kind: Kind, options: Options) -> tuple[VectorList | Plan | list[Density], float]:
    if options.observed or options.text is not None:  # advice to count the values, which any input allows
        return VectorList(), 0
    if options.logits:
        options.refuse_idle("softmax already rescales", "normalize")
    if options.binary:
        options.refuse_idle("yes/no probabilities are not rescaled", "normalize", "odds")
    paths = [argument for argument in options.arguments if is_path(argument)] if options.arguments else [STDIN]
    if not paths:
        return _typed(options, kind), 0
    if typed := [argument for argument in options.arguments if argument not in paths]:
        raise UsageError(f"This command reads one table, so {quoted(typed[0])} is left over.", "Run it once for each.")
    table = inputs.table(paths, options.files)
    return inputs.with_headers_settled([table], options, lambda: _from_table(inputs.preview(table), options, kind)), 0


def _typed(options: Options, kind: Kind) -> VectorList | list[Density]:
    texts = typed_arguments(options.arguments)
    if densities := [found for text in texts if (found := density(text))]:
        if len(densities) < len(texts) or kind != "distributions":
            problem = f"{densities[0].text} is continuous, and cannot stand where a list of numbers is needed."
            raise XentError(problem, "Give it to entropy, xent, kl or compare, beside others of its kind.")
        refuse_options_for_densities(options)
        return densities
    options.refuse_idle("the input is typed", *TABLE_OPTIONS, *TEXT_OPTIONS)
    try:
        lists = [each for text in texts for each in typed_rows(text, "the input")]
    except NotANumber as error:
        raise XentError(error.problem, error.advice, _ways_to_count(options.arguments)) from None
    if len(lists) > 1:
        lists = [replace(each, title=f"list {number}") for number, each in enumerate(lists, 1)]
    elif kind == "distributions" and options.conventions.expects_probabilities and not options.binary:
        _refuse_doubtful_list(lists[0], options)
    try:
        return _in_memory(lists, options, kind, VectorList())
    except XentError as error:
        is_table = len(lists) > 1 and len({each.width for each in lists}) == 1 and kind == "distributions"
        error.fixes[:0] = [_JOINT] * (is_table and _sums_to_one_as_a_whole(np.vstack([each.values for each in lists])))
        raise


def _ways_to_count(arguments: tuple[str, ...]) -> list[Fix]:
    text = " ".join(arguments)
    if any(map(str.isdigit, text)):
        return []
    fixes = [Fix("count its characters", {"arguments": (), "text": text})]
    return [Fix("count how often each value occurs", {"observed": True})] * (len(arguments) > 1 or "," in text) + fixes


def _refuse_doubtful_list(given: Vectors, options: Options) -> None:
    values = given.values[0]
    if given.names or not rules.all_whole(values) or not is_typed(values):
        return
    if len(values) == 1 and values[0] > 1:
        fixes = [Fix(f"{values[0]} equally likely outcomes", {"arguments": (f"uniform({values[0]})",)})]
        fixes += [Fix("a yes/no probability", {"arguments": (f"{values[0]}%",)})]
        raise XentError(f"{values[0]} alone is neither a probability nor a distribution.", fixes=fixes)
    if rules.may_be_observations(values) and not options.classes:
        fixes = [Fix("they are the outcomes themselves", {"observed": True}), COUNTS]
        raise XentError("These zeros and ones could be observations, or counts of outcomes.", fixes=fixes)


def _sums_to_one_as_a_whole(values: Array) -> bool:
    cells = to_floats(values)
    return min(cells.shape) > 1 and cells.min() >= 0 and bool(rules.sums_to_one(cells.sum(), cells.size))


def _conventions(options: Options, kind: Kind) -> Conventions:
    return replace(options.conventions, events=kind == "events")


def _in_memory(lists: list[Vectors], options: Options, kind: Kind, into: VectorList) -> VectorList:
    for given in lists:
        conventions = _conventions(options, kind)
        is_plain = kind == "distributions" and conventions.scale == "probabilities" and not conventions.binary
        if is_plain and rules.are_counts(given.values):
            conventions = replace(conventions, normalize=True)
        elif (
            given.width == 1
            and not conventions.normalize
            and (kind == "distributions" or (kind == "events" and options.logits))
        ):
            conventions = replace(conventions, binary=True)
        into.add(given, conventions, options.class_names)
    return into


def _from_table(preview: Preview, options: Options, kind: Kind) -> VectorList | Plan:
    conventions, are_counts = _conventions(options, kind), False
    columns = chosen(preview, options.col, "--col") or value_columns(preview, options, events=kind == "events")
    if kind == "distributions" and all(each.is_text for each in columns):
        raise XentError(f"{described(columns)} holds text.", fixes=[count_its_values(columns, options)])
    if kind == "distributions" and conventions.expects_probabilities and not conventions.binary:
        values = numbers(columns)
        if len(values) and rules.all_whole(values) and values.min() >= 0:
            refuse_doubtful_counts(columns, values, options)
            are_counts = bool((row_sums(values) != 1).any())
    if kind == "events" and options.normalize and len(columns) == 2 and all(each.is_whole for each in columns):
        refuse_doubtful_counts(columns, numbers(columns), options)
    is_streamed = conventions.binary or (kind == "events" and not options.logits and not options.normalize)
    if options.columns or (selection(columns).is_one_column and not is_streamed):
        return _downwards(columns, options, kind)
    naming = layouts.naming_column(without(free_columns(preview, options), columns))
    plan = Plan(
        options=options,
        conventions=replace(conventions, normalize=conventions.normalize or are_counts),
        models=[selection(columns, preview.table.name)],
        row_names=selection(naming) if naming else None,
        whole_counts=are_counts,
    )
    try:
        Dataset(plan).rehearse()
    except XentError as error:
        if len(columns) > 1 and summing_down(columns) == columns:
            error.fixes.insert(0, layouts.DOWNWARDS)
        elif kind == "distributions" and len(columns) > 1 and _sums_to_one_as_a_whole(numbers(columns)):
            error.fixes.insert(0, _JOINT)
        raise
    return plan


def _downwards(columns: Profiles, options: Options, kind: Kind) -> VectorList:
    if options.by or options.weights:
        problem = "--by and --weight-col work on rows, but this column is one distribution running downwards."
        raise UsageError(problem, fixes=[Fix("each row is a yes/no probability", {"binary": True})])
    if len(options.arguments) > 1:
        raise UsageError("Each of these files is one distribution, running downwards.", "Run it once for each.")
    into, naming = VectorList(), layouts.naming_column(without(profiles(columns[0].preview), columns))
    lists = read_downwards(
        selection(columns),
        selection(naming) if naming else None,
        into.notes,
        into.adjustments,
        skip_missing=options.skip_missing,
    )
    return _in_memory(lists, options, kind, into)
