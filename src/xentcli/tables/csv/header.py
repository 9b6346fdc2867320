"""Whether a table's first row names its columns."""

from xentcli.tables.csv.records import Dialect, Record
from xentcli.text.names import is_usual, label_key, whole_number
from xentcli.text.numbers import cell_number, is_missing

_ROWS_LOOKED_AT = 30
_YEARS = range(1900, 2101)


def looks_like_header(first: Record, below: list[Record], dialect: Dialect) -> bool | None:
    """None where it could as well be a row."""
    cells = [cell.strip() for cell in first.cells[: first.filled]]
    numeric = [cell for cell in cells if dialect.is_numeric(cell)]
    numbers = [cell for cell in numeric if not _is_true_or_false(cell)]

    is_word_and_amount = len(cells) == 2 and len(numbers) == 1 and numbers[0] not in ("0", "1")  # class,120
    if not is_word_and_amount and any(is_usual(cell) and not _recurs(cell, i, below) for i, cell in enumerate(cells)):
        return True
    # pandas names the columns of float labels 0.0, 1.0, …
    spelled = [cell.removesuffix(".0") for cell in numbers] if len(numbers) < len(cells) else numbers
    wholes = [whole for cell in spelled if (whole := whole_number(cell)) is not None]
    if len(wholes) < len(numbers):
        return False
    if names_numbers(first, below, dialect) or _numbers_name_classes(first, below, dialect):
        return True
    if not numeric:
        if len(cells) > 1:  # a whole row that comes again may be the header of a joined file
            below = [row for row in below if row.cells != first.cells] or below
        return 2 * sum(_recurs(cell, column, below) for column, cell in enumerate(cells)) <= len(cells)
    if not wholes or not below:
        return False
    if len(numeric) == len(cells):  # pandas' default header, or a row that happens to count up
        return None if wholes == list(range(len(wholes))) else False
    if not cells[0]:
        return _counts_up(wholes) or _are_years(wholes)
    if numbers == cells[-1:] == ["0"] and len(cells) > 2:  # as pandas names the sizes of groups
        repeats = (
            len(set(own := _column(below, column))) < len(own) and not _recurs(cell, column, below)
            for column, cell in enumerate(cells[:-1])
        )
        return all(repeats)
    if len(wholes) < 2 or _recurs(cells[0], 0, below):
        return False
    return _numbers_are_names(wholes, below, dialect)


def names_numbers(row: Record, below: list[Record], dialect: Dialect) -> bool:
    """Whether the row has text above a column of numbers."""
    for column, cell in enumerate(row.cells):
        if is_missing(cell) or (dialect.is_numeric(cell) and not _is_true_or_false(cell)):
            continue
        values = [other for other in _column(below[:_ROWS_LOOKED_AT], column) if not is_missing(other)]
        numbers = list(filter(dialect.is_numeric, values))
        if _is_true_or_false(cell):  # a name above probabilities, but a value above labels
            numbers = [number for number in numbers if label_key(number) not in ("0", "1")]
        if values and 2 * len(numbers) >= len(values):
            return True
    return False


def _numbers_name_classes(first: Record, below: list[Record], dialect: Dialect) -> bool:
    """Different whole numbers, in any order, above rows that are each a distribution."""
    wholes = {
        column: whole for column, cell in enumerate(first.cells) if (whole := whole_number(cell.strip())) is not None
    }
    rows = [row.cells for row in below[:_ROWS_LOOKED_AT] if len(row.cells) == len(first.cells)]
    if len(rows) < 3 or not 1 < len(set(wholes.values())) == len(wholes) or max(wholes.values()) < 2:
        return False
    totals = (sum(cell_number(cells[column], dialect.decimal_comma) or 0 for column in wholes) for cells in rows)
    return all(abs(total - 1) <= 0.2 for total in totals)


def _numbers_are_names(wholes: list[int], below: list[Record], dialect: Dialect) -> bool | None:
    """For a first row like `image,0,1,2` or `food,2020,2021`."""
    cells = [cell for row in below[:_ROWS_LOOKED_AT] for cell in row.cells]
    values = [value for cell in cells if (value := cell_number(cell, dialect.decimal_comma)) is not None]
    has_fractions = any(value % 1 > 0 for value in values)
    if has_fractions and max(wholes) > 1 and not any(value < 0 or value > 1 for value in values):
        return True  # above probabilities, it cannot be a row
    if _are_years(wholes):
        return True if _counts_up(wholes) else None
    return None if _counts_up(wholes) and (wholes[0] == 0 or has_fractions) else False


def _counts_up(wholes: list[int]) -> bool:
    return wholes == list(range(wholes[0], wholes[0] + len(wholes)))


def _are_years(wholes: list[int]) -> bool:
    return all(whole in _YEARS for whole in wholes) and wholes == sorted(set(wholes))


def _is_true_or_false(cell: str) -> bool:
    return cell.strip().lower() in ("true", "false")


def _recurs(cell: str, column: int, below: list[Record]) -> bool:
    return label_key(cell) in map(label_key, _column(below, column))


def _column(rows: list[Record], column: int) -> list[str]:
    return [row.cells[column] for row in rows if column < len(row.cells)]
