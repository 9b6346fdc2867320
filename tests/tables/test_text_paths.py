"""However text is cut into blocks, and whichever parser reads them, the cells are the same."""

import re
from random import Random

import pytest
from table_reading import blocks_of, everything_in, random_rows, rows_of, written

from xentcli.tables.csv.scanned import ScannedBlock
from xentcli.tables.table import FileOptions, RowsBlock


@pytest.fixture
def path(tmp_path):
    return tmp_path / "table.csv"


def test_the_two_paths_are_really_taken(path):
    path.write_text('a,b\n"x, y",0.5\n')
    assert [type(blocks_of(path, fast=fast)[1][0]) for fast in (True, False)] == [ScannedBlock, RowsBlock]


@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", " "])
def test_fast_and_plain_paths_agree(path, delimiter):
    for seed in range(40):
        random = Random(f"{seed}{delimiter}")
        path.write_bytes(written(random, random_rows(random, 12), delimiter).encode())
        options = FileOptions(delimiter, True)
        fast = everything_in(path, fast=True, block_bytes=random.choice([64, 1 << 20]), options=options)
        assert fast == everything_in(path, fast=False, options=options), seed


@pytest.mark.parametrize("delimiter", [",", "\t", "，"])
@pytest.mark.parametrize("fast", [True, False])
def test_no_block_size_splits_a_quoted_cell(path, delimiter, fast):
    cells = ["plain", '5" disk', '"', '""', "a\nb", 'a"\n"b', f"a{delimiter}\nb", "x\r\ny", '\n"\n', "！", ""]
    for seed in range(8):
        random = Random(seed)
        rows = [["a", "b", "c"]] + [[random.choice(cells), f"r{i}", random.choice(cells)] for i in range(10)]
        text = written(random, rows, delimiter)
        path.write_bytes(text.encode())
        expected = []
        for row in rows[1:]:
            line_of_middle_cell = 1 + len(re.findall("\r\n|\r|\n", text[: text.index(row[1])]))
            expected.append((line_of_middle_cell - row[0].count("\n"), [cell.strip() for cell in row]))
        for size in (2, 3, 5, 8, 13, 30, 70, 1000):
            found = rows_of(path, fast=fast, block_bytes=size, options=FileOptions(delimiter, True))
            assert found == (rows[0], expected), (seed, size)


@pytest.mark.parametrize(
    "text",
    [
        'p\n0.5\n""\n  \n0.25\n',
        "a b\nx \t\ny 2\n",
        '"a" "b"\r\n"x\r\ny" "[0.1,\n 0.9]"\r\n',
        "a;b\nx;1;\ny;2;\n",
        "a,b\n1,nan(1)\n2,3\n",
        "a;b\nx;0,5\ny;1,0e400\n",
        f"a;b\nx;0,5\ny;0,{'3' * 500}\n",
        "a,b\nx,1\n\t,\u3000\ny,2\n",
        f"a,b\n{' ' * 100}x,1{' ' * 100}\nx,2\n",
    ],
)
def test_paths_agree_on_rare_cells(path, text):
    path.write_bytes(text.encode())
    assert everything_in(path, fast=True) == everything_in(path, fast=False)
