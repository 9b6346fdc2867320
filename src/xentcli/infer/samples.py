"""Which columns of two raw samples `drift` compares, and how it reads each."""

from dataclasses import replace
from functools import partial

from xentcli.errors import Fix, Hint, UsageError, XentError
from xentcli.infer.count_tables import refuse_counted_samples
from xentcli.infer.features import MOST_COUNTED_NUMBERS, names_the_rows, numeric_and_categorical
from xentcli.infer.inputs import Inputs
from xentcli.infer.judge import with_tried_advice
from xentcli.infer.profiles import Profile, Profiles, chosen, profiles
from xentcli.read.options import Options
from xentcli.read.samples import SamplePlan, SharedColumn
from xentcli.tables.preview import Preview
from xentcli.tables.table import Table
from xentcli.text.names import category_key, fold, listed
from xentcli.text.vectors import STDIN, is_path

_ROWS_TO_KNOW_AN_ID = 20  # in fewer, a real column may have each value once


def plan_samples(options: Options, bins: int) -> SamplePlan:
    paths = [*options.arguments, STDIN][: max(len(options.arguments), 2)]
    if len(paths) != 2 or paths.count(STDIN) > 1 or not all(map(is_path, paths)):
        problem = "drift takes two files or folders of raw rows: BEFORE and AFTER."
        raise UsageError(problem, "For two distributions, use xent kl.")
    return with_tried_advice(partial(_attempt, Inputs(), paths, bins), options)


def _attempt(inputs: Inputs, paths: list[str], bins: int, options: Options) -> tuple[SamplePlan, float]:
    tables = [inputs.table([path], options.files) for path in paths]
    if options.header is None and all(table.is_text for table in tables):
        _settle_headers(inputs, tables)

    def attempt() -> SamplePlan:
        plan = _plan(inputs.preview(tables[0]), inputs.preview(tables[1]), options, bins)
        for side, preview in enumerate(plan.previews):
            plan.source(side).frame(preview.blocks[0].take(slice(100)))
        return plan

    return inputs.with_headers_settled(tables, options, attempt), 0


def _settle_headers(inputs: Inputs, tables: list[Table]) -> None:
    """Above nothing but text, only the other file can tell a header from a row."""
    if any(
        set(inputs.preview(table).kinds) != {"text"} for table in tables if table.has_header or table.header_in_doubt
    ):
        return
    for table in tables:
        table.set_header(False)
    previews = [inputs.preview(table) for table in tables]
    firsts = [preview.blocks[0].row(0) for preview in previews]

    def count(cell: str, column: int) -> int:
        own = (each.text_column(column).where(cell.__eq__) for each in previews if column < len(each.columns))
        return sum(int(each.sum()) for each in own)

    shared = set(map(fold, firsts[0])) & set(map(fold, firsts[1]))
    recurs = any(count(cell, column) > 2 for first in firsts for column, cell in enumerate(first))
    is_text = all(set(preview.kinds) == {"text"} for preview in previews)
    if is_text and not shared and not recurs and min(preview.rows for preview in previews) > 1:
        counts = [count(cell, column) for first in firsts for column, cell in enumerate(first)]
        if max(counts) == 1:
            fixes = [Fix("they name the columns", {"header": True}), Fix("they are data", {"header": False})]
            raise XentError("The first lines of the two files differ, and could be headers or rows.", fixes=fixes)
    for table in tables:
        table.set_header(is_text and bool(shared) and not recurs)
        table.header_in_doubt = False


def _plan(before: Preview, after: Preview, options: Options, bins: int) -> SamplePlan:
    pairs, notes = _matched(before, after, options)
    if options.numeric is None and options.categorical is None:
        refuse_counted_samples(before, after, chosen(before, options.col, "--col"))
    numeric, categorical = numeric_and_categorical(before, options)
    left_out = (
        []
        if options.col
        else [own for own, _ in pairs if own not in numeric + categorical and _is_no_variable(own, len(pairs))]
    )
    if left_out:
        notes.append(
            "Left out as an id, a list, or as different in nearly every row: "
            f"{listed([each.name for each in left_out])}."
        )
        notes.append(Hint("--col chooses the columns."))
    if len(left_out) == len(pairs):
        raise XentError(f"No column is left to compare. {notes[-2]}", fixes=[Fix("choose columns", {"col": ...})])
    columns = []
    for own, other in pairs:
        if own.is_list and own not in left_out:
            raise XentError(f"Column {own.name} holds lists, and drift compares single values.")
        has_many = (
            own.is_number
            and before.rows > MOST_COUNTED_NUMBERS
            and len(set(map(category_key, own.texts))) > MOST_COUNTED_NUMBERS
        )
        column = SharedColumn(
            own.name,
            (own.index, other.index),
            is_measured=has_many or own in numeric,
            has_fractions=has_many and not own.is_whole,
        )
        if own not in left_out:
            columns.append(replace(column, is_measured=False, is_categorical=True) if own in categorical else column)
    return SamplePlan((before, after), columns, bins, options.skip_missing, notes)


def _is_no_variable(column: Profile, count: int) -> bool:
    is_evident = column.preview.rows >= _ROWS_TO_KNOW_AN_ID and (count > 1 or column.is_text)
    is_nearly_distinct = column.is_text and len(column.texts) > 0.8 * column.preview.rows
    return column.is_id or column.is_list or (is_evident and (is_nearly_distinct or names_the_rows(column)))


def _matched(before: Preview, after: Preview, options: Options) -> tuple[list[tuple[Profile, Profile]], list[str]]:
    """Columns match by name or, where there are no names or just one column, by position."""
    if options.col:
        own, other = (chosen(each, options.col, "--col") for each in (before, after))
    else:
        own, other = profiles(before), profiles(after)
    are_named = before.table.has_header and after.table.has_header
    if len(own) == len(other) and (not are_named or len(own) == 1):
        is_plain = not (before.table.has_header or after.table.has_header) or fold(own[0].name) == fold(other[0].name)
        note = f"The columns of {after.table.name} were matched by position."
        return list(zip(own, other)), [] if is_plain else [note]
    theirs = _by_name(other)
    pairs = [(column, theirs[name]) for name, column in _by_name(own).items() if name in theirs] if are_named else []
    if not pairs:
        sides = (f"{each.table.name} has {listed(each.columns)}" for each in (before, after))
        raise XentError(f"The files have no column in common: {', but '.join(sides)}.", "Give both the same header.")
    notes, matched = [], {column for pair in pairs for column in pair}
    for columns in (own, other):
        if alone := [each.name for each in columns if each not in matched and each.name]:
            notes.append(f"Only {columns[0].preview.table.name} has {listed(alone, 50)}.")
    return pairs, notes


def _by_name(columns: Profiles) -> dict[str, Profile]:
    named = {fold(each.name): each for each in columns}
    if len(named) < len(columns):
        named = {each.name: each for each in columns}
    if len(named) < len(columns):
        raise XentError(f"{columns[0].preview.table.name} has two columns of one name.", "Rename one of them.")
    return named
