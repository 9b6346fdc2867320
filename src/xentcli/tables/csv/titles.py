"""Which of a file's first lines are titles and comments, and not part of its table."""

from xentcli.errors import Fix, XentError
from xentcli.tables.csv.dialect import commonest, has_numbers, uncommented
from xentcli.tables.csv.header import names_numbers
from xentcli.tables.csv.records import WIDTH_ADVICE, Dialect, Record
from xentcli.text.names import TRUTH_NAMES, column_key, is_usual, whole_number
from xentcli.text.numbers import has_decimal_comma, is_number

_ROWS_LOOKED_AT = 32


def count_titles(rows: list[Record], dialect: Dialect) -> int:
    width = commonest(row.filled for row in uncommented(rows))
    padded_width = commonest(len(row.cells) for row in uncommented(rows))
    for index, row in enumerate(rows[:-1]):
        if row.starts_with_hash:
            belongs = _is_hash_in_table(row, width, dialect)
        else:
            belongs = not _is_title(row, rows[index + 1 : index + _ROWS_LOOKED_AT], width, padded_width, dialect)
        if belongs:
            return index
    return len(rows) - 1


def _is_hash_in_table(row: Record, width: int, dialect: Dialect) -> bool:
    """`#,label,p` is a header and `#ff0000,3` a row; `#1,0.8` has been commented out."""
    if row.filled != width or width == 1:
        return False
    name = row.cells[0].strip()[1:]
    if not name:
        return dialect.delimiter != " "
    return not row.is_comment and not dialect.is_numeric(name) and any(map(dialect.is_numeric, row.cells[1:]))


def _is_title(row: Record, rest: list[Record], width: int, padded_width: int, dialect: Dialect) -> bool:
    following, below = rest[0], rest[1:]
    header_follows = names_numbers(following, below, dialect)
    if all(map(dialect.is_numeric, row.cells[: row.filled])):
        return row.filled == 1 < width and header_follows  # a year, say
    blank_follows = following.line > row.line + 1
    if row.filled < width:
        if len(row.cells) < padded_width or header_follows:
            return True
        # A spreadsheet pads a title with separators, like a row whose other cells are empty.
        return row.filled == 1 and (blank_follows or following.filled < width or not has_numbers(below, dialect))
    if row.filled == width and _names_truth(row.cells) and not _names_truth(following.cells):
        return False  # the header, above a row with a bad cell
    return header_follows and (row.filled > width or blank_follows or width == 1)


def _names_truth(cells: list[str]) -> bool:
    return any(column_key(cell) in TRUTH_NAMES for cell in cells)


def header_in_title(title: Record, rows: list[Record], dialect: Dialect) -> Record | None:
    """The last title as a header, if it is one in disguise."""
    width = commonest(row.filled for row in rows)
    read = _commented_header if title.starts_with_hash else _header_without_corner
    names = read(title, rows, dialect)
    return Record(title.line, names, title.broken) if len(names) == width else None


def _commented_header(title: Record, rows: list[Record], dialect: Dialect) -> list[str]:
    """numpy writes `# y,p`."""
    names = [title.cells[0].lstrip("# "), *title.cells[1 : title.filled]]
    if dialect.delimiter == " ":
        names, terse = list(filter(None, names)), False
    else:
        terse = len(names) > 1 and not any(" " in name.strip() or dialect.is_numeric(name) for name in names)
    return names if (terse or _names_truth(names)) and has_numbers(rows, dialect) else []


def _header_without_corner(title: Record, rows: list[Record], dialect: Dialect) -> list[str]:
    """R writes no name above the row names."""
    row_names = [row.cells[0].strip() for row in rows]
    numbers = list(map(whole_number, row_names))
    numbered = any(numbers == list(range(start, start + len(rows))) for start in (0, 1))
    named = dialect.delimiter in " \t" and len(set(row_names)) == len(rows) and not is_usual(row_names[0])
    could_name = len(title.cells) > 1 and not any(map(is_number, title.cells))
    return ["", *title.cells] if could_name and (numbered or named) and rows[0].line == title.line + 1 else []


def check_nothing_dropped(titles: list[Record], rows: list[Record], name: str, confirmed: bool) -> None:
    """A short line above rows with no header may be a damaged row, or the header of decimal commas."""
    last = next((row for row in reversed(titles) if not row.starts_with_hash), None)
    if last is None:
        return
    if len(last.cells) == 1 and not confirmed and all(has_decimal_comma(",".join(row.cells)) for row in rows):
        problem = f"{name} could be one column with decimal commas, or two columns under a title."
        fixes = [Fix("one column", {"delimiter": ";"}), Fix("two columns", {"delimiter": ","})]
        raise XentError(problem, fixes=fixes)
    if last.filled > 1 and (not confirmed or any(map(is_number, last.cells))):
        problem = f"{name}, line {last.line} has {last.filled} cells, but line {rows[0].line} has {rows[0].filled}."
        raise XentError(problem, WIDTH_ADVICE)
