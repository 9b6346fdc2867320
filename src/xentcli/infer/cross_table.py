"""The input of `joint`, and of `gain` from counts: typed rows, a matrix, long form, or raw observations."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import first_true
from xentcli.core.batch import Adjustments, Positions
from xentcli.core.conventions import Conventions
from xentcli.errors import Fix, UsageError, XentError
from xentcli.infer.count_tables import is_named_count, may_count_the_rows
from xentcli.infer.inputs import TEXT_OPTIONS, Inputs
from xentcli.infer.judge import with_tried_advice
from xentcli.infer.profiles import (
    AMOUNT_NAMES,
    Profile,
    Profiles,
    add_up_by_row,
    chosen,
    described,
    numbers,
    profiles,
    selection,
    spelled,
    without,
)
from xentcli.read.classes import are_yes_no
from xentcli.read.cross_table import (
    CrossTable,
    check_cells,
    check_sum,
    may_be_pairs,
    refuse_measurements,
    with_input,
    without_margins,
)
from xentcli.read.downwards import read_downwards
from xentcli.read.observations import count_values
from xentcli.read.options import NONE, Options
from xentcli.tables.preview import Preview
from xentcli.tables.table import Table
from xentcli.text.lists import join_pieces
from xentcli.text.names import TOTAL_NAMES, fold
from xentcli.text.numbers import is_number
from xentcli.text.vectors import STDIN, is_path, typed

_BARE_ROW = re.compile(r"[^][ ;()]+,[^][ ;()]+")
_CORNER = re.compile(r"x|.+[\\/|].+")  # the heading of the rows' names, as in X\Y
_FEWEST_IN_A_PARENT = 8  # fewer examples than this are often a sum by chance


def read_joint(options: Options) -> CrossTable:
    def attempt(options: Options) -> tuple[CrossTable, float]:
        table = _read(inputs, options)
        if options.input is not None:
            return with_input(table, options.input, normalize=options.normalize), 0
        check_sum(table, normalize=options.normalize)
        return table, 0

    inputs = Inputs()
    return with_tried_advice(attempt, options)


def read_branch_counts(inputs: Inputs, options: Options) -> CrossTable:
    options.refuse_idle("each row is one branch's counts", "target", "numeric", "categorical", "weight_col")
    table = _read(inputs, replace(options, counts=True))
    if not options.normalize:
        _refuse_doubtful_branches(table)
    return table


def _refuse_doubtful_branches(table: CrossTable) -> None:
    joint, names = table.joint, table.names(0)
    if not table.is_counts and rules.sums_to_one(joint.counts.margin(0), joint.shape[1]).all():
        fixes = [Fix("the branches are equally large", {"normalize": True})]
        raise XentError("Each row adds up to 1, so the branches' sizes are not known.", "Give their counts.", fixes)
    if joint.fractions is None or len(names) < 3 or joint.total < 2 * _FEWEST_IN_A_PARENT:
        return
    matrix = joint.matrix()
    for which, row in (("first", 0), ("last", len(names) - 1)):
        may_be_a_parent = isinstance(names, Positions) or fold(names[row]) in ("parent", "root")
        if may_be_a_parent and (2 * matrix[row] == matrix.sum(axis=0)).all():
            fixes = [Fix("it is a branch like the rest", {"normalize": True})]
            problem = f"The {which} row is the sum of the others, as their parent would be."
            raise XentError(problem, "Give only the branches.", fixes)


def _read(inputs: Inputs, options: Options) -> CrossTable:
    if options.arguments and not any(map(is_path, options.arguments)):
        options.refuse_idle("the input is typed", "col", "weight_col", "categorical", "skip_missing", *TEXT_OPTIONS)
        return _typed(options)
    table = inputs.table(options.arguments or [STDIN], options.files)
    if options.header is None and table.is_text and not table.has_header:
        table = _with_header_settled(inputs, table, options)
    return inputs.with_headers_settled([table], options, partial(_from_table, inputs, table, options))


def _typed(options: Options) -> CrossTable:
    rows = [f"[{row}]" if _BARE_ROW.fullmatch(row) else row for row in join_pieces(list(options.arguments))]
    given = typed(" ".join(rows), "the table", Conventions())
    if given.ragged:
        raise XentError("The rows differ in length.", "Give every row one number for each column, 0 too.")
    if min(given.values.shape) < 2:
        raise XentError("A table needs two rows and two columns, or more.", "Join each row with commas: 6,2 3,3.")
    check_cells(given.values, given.place)
    return without_margins(given.values, None, given.names, are_cells=_are_cells(options))


def _with_header_settled(inputs: Inputs, table: Table, options: Options) -> Table:
    """Numbers that count up, above rows that have names, name the columns."""
    preview = inputs.preview(table)
    corner, *cells = preview.blocks[0].row(0)
    if (
        not is_number(corner)
        and preview.rows > 2
        and (preview.kinds[0] == "number" or not corner or _CORNER.fullmatch(fold(corner)))
    ):
        return _with_header(table)
    counts_up = [start for start in (0, 1) if cells == [str(start + place) for place in range(len(cells))]]
    if len(cells) < 2 or preview.rows < 3 or preview.kinds[0] != "text" or not counts_up:
        return table
    if counts_up == [1]:
        fixes = [Fix("it names the columns", {"header": True}), Fix("it is data", {"header": False})]
        raise XentError(f"The first line of {table.name} could be a header, or a row.", fixes=fixes)
    return _with_header(table)


def _with_header(table: Table) -> Table:
    table.set_header(True)
    table.header_in_doubt = False
    return table


def _from_table(inputs: Inputs, table: Table, options: Options) -> CrossTable:
    preview = inputs.preview(table)
    columns, picked = profiles(preview), chosen(preview, options.col, "--col")
    weights = chosen(preview, options.weights, "--weight-col")
    if options.counts or (len(picked) > 2 and picked[-1].key not in AMOUNT_NAMES):
        options.refuse_idle("the table is a matrix", "weight_col", "categorical")
        return _matrix(preview, picked, options)
    free = picked or without(columns, weights)
    if not picked and len(free) > 2:
        free = [each for each in free if not (each.is_id and each.is_number)]
    if not weights and _is_long_form(free):
        return _counted(free[:2], replace(options, weight_col=options.weight_col or free[2].name))
    if picked or weights or (len(free) == 2 and (free[1].is_text or _has_repeated_words(free[0]))):
        _refuse_unsettled_amounts(without(columns, free), options)
        return _counted(free, options)
    _refuse_more_than_two_variables(columns, free)
    _refuse_doubtful_matrix(preview)
    return _matrix(preview, [], options)


def _is_long_form(columns: Profiles) -> bool:
    """x, y and an amount, as against a matrix whose last column happens to have such a name."""
    if len(columns) != 3:
        return False
    x, y, amount = columns
    has_row_names = x.is_text and x.is_distinct and y.is_number and not y.is_certain
    is_a_margin = amount.key in TOTAL_NAMES and y.is_number
    return amount.key in AMOUNT_NAMES and amount.is_number and not (has_row_names or y.is_fraction or is_a_margin)


def _has_repeated_words(column: Profile) -> bool:
    return column.is_text and not column.is_distinct


def _refuse_more_than_two_variables(columns: Profiles, free: Profiles) -> None:
    if not free:
        return
    table, pair, last = columns[0].preview.table, free[:2], free[-1]
    observations = [] if last.is_fraction else [_observations(free[-2:])]
    has_pairs = len(free) == 3 and all(each.could_be_labels and not each.is_distinct for each in pair)
    if has_pairs and last.is_number and table.has_header:
        weighing = Fix("it gives each pair's weight", {"col": spelled(pair), "weight_col": last.name})
        fixes = [weighing, *observations, Fix("each cell is a count", {"counts": True})]
        raise XentError(f"{described([last])} may weigh the pairs of values beside it.", fixes=fixes)
    if sum(each.is_text for each in columns) > 1 or _has_repeated_words(columns[0]):
        fixes = [*observations, Fix("choose two", {"col": ...})]
        raise XentError(f"{table.name} has more than two variables.", fixes=fixes)


def _observations(columns: Profiles) -> Fix:
    return Fix("each row is one observation of these two", {"col": spelled(columns)})


def _refuse_unsettled_amounts(others: Profiles, options: Options) -> None:
    for column in others[-1:] if options.weight_col is None else ():
        if (column.key in AMOUNT_NAMES and column.is_number) or is_named_count(column):
            raise may_count_the_rows(column, Fix("all count alike", {"weight_col": NONE}))


def _counted(columns: Profiles, options: Options) -> CrossTable:
    if len(columns) != 2:
        raise UsageError(
            f"{described(columns)} should be two variables, X and Y.", fixes=[Fix("choose two", {"col": ...})]
        )
    preview = columns[0].preview
    for column in without(columns, chosen(preview, options.categorical, "--categorical")):
        fix = Fix("take each value as a category", {"categorical": spelled(columns)})
        refuse_measurements(described([column]), column.texts, preview.rows, [fix])
    may_be_refused = options.input is not None or options.weights is not None  # and advice then tried on the same rows
    may_be_refused |= options.on_trial or preview.complete
    observed = count_values(preview, selection(columns).positions, options, "", again=may_be_refused)
    how = "one observation a row" if options.weights is None else f"weighted by {options.weights}"
    titles = tuple(each.name if preview.table.has_header else "" for each in columns)
    source = f"{selection(columns).described()}, {how}"
    return replace(CrossTable.of_counts(observed.counts.in_order()), titles=titles, notes=observed.notes, source=source)  # type: ignore[arg-type]


def _naming(columns: Profiles) -> Profiles:
    """The first column, if it names the rows."""
    first, rest = columns[0], columns[1:]
    if not first.is_number or first.is_id:
        return [first]
    if not (first.is_distinct and len(rest) > 1 and all(each.is_number for each in rest)):
        return []
    heads_names = bool(_CORNER.fullmatch(first.key)) and rest[0].key != "y"
    is_alone_in_words = not first.key[:1].isdigit() and all(
        each.key[:1].isdigit() or each.key in TOTAL_NAMES for each in rest
    )
    is_alone_in_wholes = first.is_whole and first.span.high >= 1 and not rules.all_whole(numbers(rest))
    if heads_names or is_alone_in_words or are_yes_no(each.name for each in rest):
        return [first]
    return [first] if is_alone_in_wholes and not add_up_by_row(columns, 1.0) else []


def _refuse_doubtful_matrix(preview: Preview) -> None:
    columns = profiles(preview)
    has_index = columns[0].is_id and columns[0].is_number and not any(each.key[:1].isdigit() for each in columns)
    columns = columns[1:] if has_index else columns
    if (_naming(columns) and not has_index) or len(columns) < 2 or not all(each.is_whole for each in columns):
        return
    if may_be_pairs(numbers(columns)) or (preview.table.has_header and not preview.has_default_header):
        fixes = [_observations(columns[-2:]), Fix("each cell is a count", {"counts": True})]
        if len(columns) > 2 and columns[0].is_rising:
            fixes.insert(0, Fix("the first column names the rows", {"counts": True, "col": spelled(columns[1:])}))
        raise XentError(f"{preview.table.name} could hold one observation a row, or a table of counts.", fixes=fixes)


def _matrix(preview: Preview, picked: Profiles, options: Options) -> CrossTable:
    columns = profiles(preview)
    naming = without(columns[:1], picked) if picked else _naming(columns)
    naming = [each for each in without(columns, picked)[:2] if each.is_text and each.is_distinct][:1] or naming
    cells = picked or [each for each in without(columns, naming) if not each.is_id]
    if len(cells) < 2 or preview.rows < 2:
        raise XentError(f"{preview.table.name} needs two rows and two columns of numbers, or more.")
    may_be_numbered = preview.table.has_header and len(cells) > 2 and not (picked or naming or options.normalize)
    if may_be_numbered and columns[0].is_consecutive and columns[0].is_rising:
        fixes = [Fix("it does", {"col": spelled(cells[1:])}), Fix("it holds counts too", {"col": spelled(cells)})]
        raise XentError(f"{described(columns[:1])} may name the rows.", fixes=fixes)
    notes = list[str]()
    lists = read_downwards(
        selection(cells), selection(naming) if naming else None, notes, Adjustments(), keep_missing=True
    )
    matrix = np.vstack([each.values for each in lists]).T
    notes.pop()  # that the columns were read downwards
    if (is_empty := np.isnan(matrix)).any():
        if not options.skip_missing:
            row, column = first_true(is_empty)
            raise XentError(
                f"{lists[column].place(0, row)} is missing.", fixes=[Fix("such cells are 0", {"skip_missing": True})]
            )
        matrix, notes = np.where(is_empty, 0, matrix), [*notes, "Missing cells count as 0."]
    check_cells(matrix, lambda row, column: lists[column or 0].place(0, row))
    headings: Sequence[str] | None = [each.name for each in cells] if preview.table.has_header else None
    title, rows = naming[0].name if naming and preview.table.has_header else "", lists[0].names
    x, y = (*re.split(r"\s*[\\/|]\s*", title, maxsplit=1), "")[:2]
    if (fold(x), fold(y)) == ("y", "x"):
        matrix, rows, headings, x, y = matrix.T, headings, rows, y, x
        notes.append("The table was turned, so that X has the rows.")
    table = without_margins(matrix, rows, headings, are_cells=_are_cells(options))
    return replace(
        table, titles=(x, y), notes=notes + table.notes, source=f"{selection(cells).described()}, as a matrix"
    )


def _are_cells(options: Options) -> bool:
    return options.normalize or options.col is not None or options.input is not None
