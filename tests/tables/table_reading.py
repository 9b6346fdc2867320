"""Ways to read a file through each of the readers' paths, and untidy text to read."""

import csv
import io
from unittest.mock import patch

from xentcli.errors import XentError
from xentcli.tables import stream
from xentcli.tables.csv import delimited, scanned
from xentcli.tables.detect import open_table
from xentcli.tables.table import FileOptions

NUMBERS = ["0", "1", "0.25", "-1.5e-3", ".5", "7.", "+2", "1e400", "-inf", "12345678901234567890", "007"]
ODD_NUMBERS = ["", "NA", "nan", "-nan(ind)", "80%", "1/3", "True", "0,5", "1.234", "1,234", "１", "−2", "0x1", "1_0"]
WORDS = ["cat", "a dog", "Ünï", "猫", '5" disk', '"so"', "a,b", "a;b", "two\nlines", "x\r\ny", "#1", "null", "\u00a0"]
LISTS = ["[0.1, 0.9]", "[0.5 0.5]", "[1e-3,-inf]", "[ 1 , 2 ]", "[1,,2]", "[1, 2, 3]", "[nan, 1]", "(1, 2)", "[]"]


def blocks_of(path, *, fast, block_bytes=1 << 20, options=None):
    with (
        patch.object(stream, "BLOCK_BYTES", block_bytes),
        patch.object(delimited, "SMALL_FILE_BYTES", 0 if fast else 1 << 40),
        patch.object(scanned, "scan", scanned.scan if fast else lambda *_: None),
    ):
        table = open_table(stream.Stream(str(path)), options or FileOptions())
        blocks = [pending() for pending in table.blocks(range(len(table.columns)))]
        return table, [block for block in blocks if block.rows]


def rows_of(path, **how):
    """The column names, or None without a header, and each row's line and cells."""
    table, blocks = blocks_of(path, **how)
    rows = [(int(line), block.row(row)) for block in blocks for row, line in enumerate(block.lines)]
    return table.columns if table.has_header else None, rows


def everything_in(path, **how):
    """All that the rest of the program can ask of a file, or the error. Floats are text, so that NaN equals NaN."""
    try:
        table, blocks = blocks_of(path, **how)
    except XentError as error:
        return error.problem
    found = {"rows": [(int(line), block.row(row)) for block in blocks for row, line in enumerate(block.lines)]}
    for column in range(len(table.columns)):
        found["texts", column] = [text for block in blocks for text in block.texts(column).tolist()]
        found["names", column] = [text for block in blocks for text in block.names(column).tolist()]
        numbers = [block.numbers([column], strict=False)[:, 0].tolist() for block in blocks]
        found["numbers", column] = [repr(number + 0.0) for some in numbers for number in some]
        found["lists", column] = _lists(blocks, column)
    return found


def _lists(blocks, column):
    found = []
    for block in blocks:
        try:
            found += map(repr, block.vectors(column, 2).tolist())
        except XentError as error:
            return int(block.lines[error.row]), error.problem
    return found


def random_rows(random, count):
    choices = [NUMBERS, NUMBERS, NUMBERS + ODD_NUMBERS, WORDS[:4], WORDS, LISTS[:3], LISTS]
    columns = random.choices(choices, k=random.randint(1, 4))
    return [[f"c{i}" for i in range(len(columns))]] + [list(map(random.choice, columns)) for _ in range(count)]


def written(random, rows, delimiter):
    """The rows as Python's csv module writes them, with one or several kinds of line end and some blank lines."""
    ends = random.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n", "\r", "\n\n"]])
    quoting = random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    bare_inches = random.random() < 0.5 and delimiter != " "
    lines = []
    for row in rows:
        csv.writer(line := io.StringIO(), delimiter=delimiter, quoting=quoting).writerow(row)
        text = line.getvalue().removesuffix("\r\n")
        lines.append((text.replace('"5"" disk"', '5" disk') if bare_inches else text) + random.choice(ends))
    return "".join(lines)
