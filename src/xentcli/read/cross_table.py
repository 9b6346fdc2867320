"""Two variables as a table of their cells: from a matrix, or counted from rows. A channel becomes one too."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np

from xentcli.core import markov, rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Positions
from xentcli.core.conventions import Conventions
from xentcli.core.counts import Counts
from xentcli.core.exact import is_typed, to_floats
from xentcli.core.joint import MOST_EXACT_CELLS, Joint, as_fractions
from xentcli.core.splits import MOST_CATEGORIES
from xentcli.errors import Fix, Place, XentError, located
from xentcli.read.alignment import Entries, align, find_by_name
from xentcli.text.names import TOTAL_NAMES, fold, listed
from xentcli.text.numbers import cell_number
from xentcli.text.vectors import typed, typed_arguments

STATIONARY = "stationary"
_LINES = "row", "column"
_MARGIN = re.compile(r"margin\w*|p_?[xy]?\s*\([^,|]*\)|p_?[xy]|σ|n|(?:row|col\w*)[ _]?(?:total|sum)s?")


@dataclass(eq=False)
class CrossTable:
    joint: Joint
    titles: tuple[str, str] = ("", "")  # of the rows' variable and the columns', if they have any
    notes: list[str] = field(default_factory=list)
    source: str = ""  # what was read, unless it was typed
    given: "CrossTable | None" = None  # P(Y|X), if this came of that and a distribution of X
    is_chain: bool = False

    @classmethod
    def of_matrix(cls, matrix: Array, rows: Sequence[str] | None, columns: Sequence[str] | None) -> "CrossTable":
        """Rows and columns with no names count from 1, as a textbook's do."""
        rows, columns = (names or Positions(size, 1) for names, size in zip((rows, columns), matrix.shape))
        floats = to_floats(matrix)
        rules.check_total_weight(floats.sum())
        if not floats.any():
            raise XentError("Every cell of the table is 0.")
        fractions = as_fractions(matrix) if matrix.size <= MOST_EXACT_CELLS else None
        return cls(Joint(Counts.of_matrix(floats, rows, columns), fractions))

    @classmethod
    def of_counts(cls, counts: Counts) -> "CrossTable":
        joint = Joint(counts)
        if joint.shape[0] * joint.shape[1] <= MOST_EXACT_CELLS:
            joint.fractions = as_fractions(joint.matrix())
        return cls(joint)

    def names(self, axis: int) -> Sequence[str]:
        return self.joint.counts.columns[axis].names

    @property
    def is_counts(self) -> bool:
        return rules.all_whole(self.joint.counts.weights) and self.joint.total > 1


def check_cells(matrix: Array, place: Place) -> None:
    with located(place):
        rules.refuse_unless_weights(to_floats(matrix), "a cell")


def refuse_measurements(what: str, texts: Sequence[str], rows: int, fixes: list[Fix]) -> None:
    if len(texts) > max(4, min(MOST_CATEGORIES, rows / 2)):
        numbers = [cell_number(text) for text in islice(texts, 100)]
        if None not in numbers and any((number or 0) % 1 > 0 for number in numbers):
            problem = f"{what} holds measurements, and each value would be a category of its own."
            raise XentError(
                problem, "Cut it into ranges first, or let information gain find its best threshold.", fixes
            )


def without_margins(
    matrix: Array, rows: Sequence[str] | None, columns: Sequence[str] | None, *, are_cells: bool
) -> CrossTable:
    """A last row or column of sums goes if it is so named or, unless all `are_cells`, can be nothing else."""
    if columns and fold(columns[0]) in TOTAL_NAMES:
        matrix, columns = np.roll(matrix, -1, axis=1), [*columns[1:], columns[0]]
    values, names = to_floats(matrix), [rows, columns]
    sums, lasts = (
        [_is_sum_of_the_rest(values, axis) for axis in (0, 1)],
        [fold(own[-1]) if own else "" for own in names],
    )
    for line, last, is_sum in zip(_LINES, lasts, sums):
        if last in TOTAL_NAMES - {"all"} and not is_sum:
            raise XentError(f"The {line} named {last} is not the sum of the others.", "Check the cells.")
    dropped = [is_sum and (last in TOTAL_NAMES or bool(_MARGIN.fullmatch(last))) for is_sum, last in zip(sums, lasts)]
    if dropped != sums and not are_cells:
        inner = values[: len(values) - sums[0], : values.shape[1] - sums[1]]
        # Two small numbers are often sums by chance.
        is_evident = all(sums) or values.shape[sums[0]] > 2 or inner.sum() >= 50
        if not rules.all_whole(values):
            dropped = sums if rules.sums_to_one(inner.sum(), inner.size) else dropped
        elif is_evident:
            lines = " and ".join(line for line, is_sum, gone in zip(_LINES, sums, dropped) if is_sum and not gone)
            fixes = [Fix("they are cells like the rest", {"normalize": True})]
            raise XentError(
                f"The last {lines} could hold the sums of the others.", "Leave sums out, or name them Total.", fixes
            )
    kept = [slice(-1 if gone else None) for gone in dropped]
    table = CrossTable.of_matrix(matrix[kept[0], kept[1]], rows and rows[kept[0]], columns and columns[kept[1]])
    table.notes += [f"The last {line} holds sums, and was left out." for line, gone in zip(_LINES, dropped) if gone]
    return table


def _is_sum_of_the_rest(values: Array, axis: int) -> bool:
    lines = values.T if axis else values
    tolerance = 0 if rules.all_whole(values) else min(rules.sum_tolerance(len(lines)), 0.05 * lines[-1].max())
    return len(lines) > 2 and bool((abs(lines[:-1].sum(axis=0) - lines[-1]) <= tolerance).all())


def may_be_pairs(values: Array) -> bool:
    """Whether two columns of whole numbers repeat their rows, as observations do."""
    return (
        values.shape[1] == 2
        and len(values) > 4
        and rules.all_whole(values)
        and len(np.unique(values, axis=0)) < len(values)
    )


def check_sum(table: CrossTable, *, normalize: bool) -> None:
    """Counts, or probabilities that add up to 1 as a whole."""
    joint, (rows, columns) = table.joint, table.joint.shape
    if table.is_counts or abs(joint.total - 1) <= rules.WORTH_STATING:
        return
    if normalize or rules.sums_to_one(np.array(joint.total), rows * columns):
        table.notes.append(f"The cells add up to {joint.total:.10g}, so each was divided by that.")
        return
    fixes = [Fix("they are weights, to be rescaled", {"normalize": True})]
    problem = f"The table adds up to {joint.total:.10g}, not 1."
    if rules.sums_to_one(joint.counts.margin(0), columns).all():
        problem += " Each row does, so they may be P(Y|X)."
        fixes = [Fix("it is a Markov chain", {"input": STATIONARY})] * (rows == columns)
        fixes += [Fix("it is a channel with equally likely inputs", {"input": f"uniform({rows})"})]
        fixes += [Fix("give another distribution of X", {"input": ...})]
    elif rules.sums_to_one(joint.counts.margin(1), rows).all():
        raise XentError(f"{problem} Each column does.", "For a channel or a chain, give each P(Y|X) as a row.", fixes)
    raise XentError(problem, fixes=fixes)


def with_input(given: CrossTable, text: str, *, normalize: bool) -> CrossTable:
    """The joint table of a channel, or of one step of a chain."""
    rows, columns = given.names(0), given.names(1)
    is_chain = text.lower() == STATIONARY
    if len(rows) * len(columns) > markov.MAX_STATES**2:
        raise XentError(f"A channel or a chain has at most {markov.MAX_STATES:,} × {markov.MAX_STATES:,} cells.")
    matrix = given.joint.matrix()
    with located(lambda row, _: f"Row {rows[row]}"):
        steps = rules.distribution(matrix, Conventions(normalize=normalize or given.is_counts))
    matrix, notes = steps.p if steps.fractions is None else steps.fractions, list(given.notes)
    if steps.totals is not None and abs(steps.totals - 1).max() > rules.WORTH_STATING:
        notes.append("Each row was divided by its sum.")
    if is_chain:
        matrix, columns = _square(matrix, rows, columns), rows
        shares = markov.stationary(matrix)
    else:
        shares = _input_distribution(text, rows, notes, normalize=normalize)
    shares = shares if is_typed(matrix) else to_floats(shares)
    product = CrossTable.of_matrix(shares[:, None] * matrix, rows, columns).joint
    return replace(
        given, joint=product, notes=notes, given=CrossTable.of_matrix(matrix, rows, columns), is_chain=is_chain
    )


def _square(matrix: Array, rows: Sequence[str], columns: Sequence[str]) -> Array:
    """With the columns in the order of the rows."""
    places = find_by_name(list(columns), list(rows))
    is_unnamed = isinstance(rows, Positions) or isinstance(columns, Positions)
    if is_unnamed and len(rows) == len(columns):
        return matrix
    if is_unnamed or places is None:
        problem = (
            f"A chain needs a row for each state, but the rows are {listed(rows)} and the columns {listed(columns)}."
        )
        raise XentError(problem, "Give both the same names.")
    square = np.zeros((len(rows), len(rows)), matrix.dtype) * matrix[0, 0]
    square[:, places] = matrix
    found: Array = square
    return found


def _input_distribution(text: str, rows: Sequence[str], notes: list[str], *, normalize: bool) -> Array:
    given = typed(" ".join(typed_arguments([text])), "--input", Conventions())
    if given.rows > 1 or (given.width != len(rows) and not given.names):
        raise XentError(f"--input needs a probability for each of the {len(rows):,} rows: {listed(rows)}.")
    distribution = given.distribution(Conventions(normalize=normalize or rules.are_counts(given.values)))
    if distribution.totals is not None and abs(distribution.totals[0] - 1) > rules.WORTH_STATING:
        notes.append(f"The input adds up to {distribution.totals[0]:.10g}, so each entry was divided by that.")
    shares = (distribution.p if distribution.fractions is None else distribution.fractions)[0]
    if not given.names:
        input_distribution: Array = shares
        return input_distribution
    alignment = align([Entries("the table", len(rows), list(rows)), Entries("--input", given.width, given.names)])
    if len(alignment.names) > len(rows):
        raise XentError(f"--input names {listed(given.names)}, but the rows are {listed(rows)}.")
    notes += alignment.notes
    return alignment.arranged(1, shares)
