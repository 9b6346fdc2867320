"""Each fault gets an error that says where it is."""

import gzip
import io
import pickle
from random import Random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from xentcli.tables import stream
from xentcli.tables.csv import chunks, delimited, records

ROWS = "note,y,p\n" + '"two\nlines",1,0.5\n' * 6000 + "plain,0,0.25\n" * 6000  # 18,001 lines


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (b"x,1,oops", "stdin, line 18002, column 'p' is 'oops'"),
        (b"x,1,", "stdin, line 18002, column 'p' is missing"),
        (b"x,1", "stdin, line 18002 has 2 cells, but the table has 3"),
        (b"#x,1,0.5,9", "stdin, line 18002 has 4 cells"),
        (b'"x,1,0.5', "stdin, line 18002 has a quote that never closes"),
        (b'"x"y,1,0.5', "stdin, line 18002 has a quote that does not end its cell"),
        (b"caf\xe9,1,0.5", "stdin, line 18002 is not UTF-8"),
        (b"\0\0x,1,0.5", "stdin, line 18002 holds a NUL byte"),
    ],
)
def test_a_fault_far_into_a_pipe(xent, monkeypatch, row, message):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 20_000)
    assert message in xent.refusal("xent", ROWS.encode() + row + b"\n" + b"plain,0,0.25\n" * 3000)


BAD_FILES = {
    "empty": (b"", "is empty"),
    "blank": (b"\n \n", "is empty"),
    "header alone": (b"y,p\n", "no rows"),
    "open quote in the header": (b'"y,p\n1,0.5\n', "line 1 has a quote that never closes"),
    "open quote in the first row": (b'y,p\n"1,0.5\n0,0.5\n', "line 2 has a quote that never closes"),
    "broken quote without a header": (b'"1"x,0.5\n0,0.5\n1,0.5\n', "line 1 has a quote"),
    "short first row": (b"a\t1\nb\t1\t2\nc\t3\t4\n", "line 1 has 2 cells"),
    "one column of decimal commas": (b"p\n0,5\n0,25\n", "decimal commas"),
    "junk": (Random(0).randbytes(5000), "binary data"),
    "workbook": (b"PK\x03\x04" + bytes(50), "cut short or damaged"),
    "old workbook": (b"\xd0\xcf\x11\xe0" + bytes(50), "cut short or damaged"),
    "cut gzip": (gzip.compress(ROWS.encode())[:-20], "cut short"),
    "cut parquet": (parquet(y=[1], p=[0.5])[:-20], "cut short"),
    "parquet without rows": (parquet(y=pa.array([], pa.int8())), "no rows"),
    "parquet lists of two lengths": (parquet(y=[0, 1], p=[[0.5, 0.5], [1.0]]), "row 2, column 'p' holds 1"),
    "cut npy": (npy(np.eye(3))[:-1], "cut short"),
    "cut npy header": (npy(np.eye(3))[:30], "cut short"),
    "two npy arrays": (2 * npy(np.eye(3)), "more data after its array"),
    "npy objects": (npy(np.array([{}, None])), "Python objects"),
    "npy complex": (npy(np.ones(2, complex)), "not real numbers"),
    "npy of four axes": (npy(np.ones((1, 1, 1, 2))), "Reshape"),
    "npy without rows": (npy(np.ones((0, 2))), "is empty"),
    "too many classes": (npy(np.ones((1, 2))).replace(b"2), }       ", b"10000001), }"), "10,000,000"),
    "too many columns": (b"0," * 200_000 + b"1\n", "200,000 columns"),
    "json array": (b'[\n {"y": 1, "p": 0.5}\n', "brackets do not close"),
    "json comment": (b'// today\n{"y": 1, "p": 0.5}\n', "line 1 is not a whole JSON object"),
    "json null": (b'{"y": 1, "p": 0.5}\nnull\n', "line 2 is not a whole JSON object"),
    "json run together": (b'{"y":1,"p":0.5}\n\n{"y":1,"p":0.5}{"y":1,"p":0.5}\n', "line 3 is not a whole JSON object"),
    "json too deep": (b'{"y":' + b"[" * 100_000, "more than 100 deep"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_or_pipe(xent, monkeypatch, name):
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)
    content, message = BAD_FILES[name]
    assert message in xent.refusal(f"xent {xent.write('bad.dat', content)}")
    assert message in xent.refusal("xent -", content)


def test_objects_are_never_unpickled(xent, monkeypatch):
    content = npy(np.array([{}, None]))
    monkeypatch.delattr(pickle, "load")
    assert "Python objects" in xent.refusal("entropy", content)


def test_a_damaged_word_in_an_npy_is_an_unknown_label(xent):
    xent.write("y.npy", npy(np.array(["a", "b"]))[:-1] + b"+")
    assert "y.npy, row 2" in xent.refusal("xent --true y.npy --pred - --classes a,b", npy(np.eye(2)))


def test_any_damaged_byte_in_a_parquet_footer_ends_in_an_answer_or_an_error(xent):
    content = parquet(p=[0.25, 0.75])
    for place in range(len(content) - 8 - int.from_bytes(content[-8:-4], "little"), len(content))[:150]:
        damaged = content[:place] + bytes([content[place] ^ 2]) + content[place + 1 :]
        assert xent.run("entropy -q", damaged).code in (0, 1)


def test_a_folder(xent):
    (xent.folder / "runs").mkdir()
    assert "runs is a folder" in xent.refusal("xent runs")


def test_the_wrong_encoding(xent):
    assert "not in the encoding given" in xent.refusal("xent --encoding ascii", "y,p\né,0.5\n")


@pytest.mark.parametrize(
    ("rest", "message"),
    [("x" * 300_000, "line 18002 is longer than"), ('"x' + "\ny" * 150_000, "line 18002 opens a quote")],
    ids=["line", "quote"],
)
def test_the_limit_on_a_line(xent, monkeypatch, rest, message):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 20_000)
    monkeypatch.setattr(chunks, "MAX_LINE_BYTES", 100_000)
    assert message in xent.refusal("xent", ROWS + rest)


def test_a_huge_row_is_split_only_as_far_as_the_limit(monkeypatch):
    monkeypatch.setattr(records, "_HUGE_LINE", 10)
    monkeypatch.setattr(records, "MAX_COLUMNS", 3)
    text = '1,2,3,4,5,6,7,8,9\n"1,2,3,4,5,6,7\n1,2,3,4,5,6,7",8\n'
    assert [row.cells for row in records.records(text, records.Dialect(","))] == [
        ["1", "2", "3", "4", "…"],
        ["1,2,3,4,5,6,7\n1,2,3,4,5,6,7", "8"],
    ]
