"""Each format, as its own library writes it, gives the loss of the same table; a broken one is named for what it is."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlwt
from pyarrow import feather
from safetensors.numpy import save as safetensors
from scipy import special
from sklearn.metrics import log_loss

from xentcli.tables import archives, json_document, stream

RNG = np.random.default_rng(0)
P, LABELS = RNG.dirichlet(np.ones(3), 40), RNG.integers(0, 3, 40)
NAMES = np.array(["ant", "bee", "cow"])
FRAME = pd.DataFrame({"label": NAMES[LABELS], **dict(zip(NAMES, P.T)), "note": 'a "b" \\ [{,'})
LOSS = pytest.approx(log_loss(LABELS, P), rel=1e-9)
CSV = FRAME.to_csv(index=False).encode()


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def xls(rows):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    return written(book.save)


def xlsx(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


def arrow_stream(file):
    table = pa.table(FRAME)
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table, 7)


def parquet(column):
    return written(lambda file: pq.write_table(pa.table({"label": column[0], "p": column[1]}), file))


def zipped(**members):
    def write(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return written(write)


ROWS = [list(FRAME.columns), *FRAME.to_numpy().tolist()]
UNTIDY = [["Results"], [], *([None, *row] for row in ROWS), [], [None, "Total", *P.sum(axis=0)]]
ARFF = (
    "% pets\n@relation p\n@attribute label {ant, bee, cow}\n"
    + "".join(f"@ATTRIBUTE '{name}' real\n" for name in NAMES)
    + "@data\n"
)
FILES = {
    "xlsx": written(lambda file: FRAME.to_excel(file, index=False)),
    "untidy xlsx": xlsx(data=UNTIDY),
    "xls": xls(ROWS),
    "ods": written(lambda file: FRAME.to_excel(file, index=False, engine="odf")),
    "json": FRAME.to_json(orient="records", double_precision=15).encode(),
    "indented json": json.dumps(FRAME.to_dict("records"), indent=2).encode(),
    "indented objects": "\n".join(json.dumps(each, indent=1) for each in FRAME.to_dict("records")).encode(),
    "npz": written(lambda file: np.savez(file, label=LABELS, probs=P, seed=3)),
    "compressed npz": written(lambda file: np.savez_compressed(file, y=LABELS, p=np.asfortranarray(P))),
    "npz with classes": written(lambda file: np.savez(file, y=NAMES[LABELS], p=P[:, ::-1], classes=NAMES[::-1])),
    "safetensors": safetensors({"labels": LABELS, "probs": P}, {"format": "np"}),
    "feather": written(lambda file: feather.write_feather(FRAME, file, chunksize=9)),
    "arrow stream": written(arrow_stream),
    "arff": (ARFF + "".join(f"'{name}', {a},{b},{c} % a row\n" for name, a, b, c, _ in ROWS[1:])).encode(),
    "sparse arff": (
        ARFF + "".join(f"{{{f'0 {name}, ' * (name != 'ant')}1 {a}, 2 {b}, 3 {c}}}\n" for name, a, b, c, _ in ROWS[1:])
    ).encode(),
    "zstd": pa.compress(CSV[:100], "zstd", asbytes=True) + pa.compress(CSV[100:], "zstd", asbytes=True),
    "bzip2": bz2.compress(CSV, 1),
    "xz": lzma.compress(CSV),
    "tensor column": parquet((LABELS, pa.FixedShapeTensorArray.from_numpy_ndarray(P))),
    "map column": parquet(
        (
            NAMES[LABELS],
            pa.array(
                [list(zip(NAMES, row))[:: (-1) ** i] for i, row in enumerate(P)], pa.map_(pa.string(), pa.float64())
            ),
        )
    ),
}


@pytest.mark.parametrize("block_bytes", [1 << 20, 64])
@pytest.mark.parametrize("name", FILES)
def test_file_pipe_and_folder(xent, name, block_bytes):
    xent.monkeypatch.setattr(stream, "BLOCK_BYTES", block_bytes)
    (xent.folder / "out").mkdir()
    assert xent.value(f"xent {xent.write('out/data', FILES[name])}") == LOSS
    assert [xent.value("xent", FILES[name]), xent.value("xent out")] == [LOSS, LOSS]
    assert name in ("zstd", "bzip2", "xz") or xent.value("xent", gzip.compress(FILES[name])) == LOSS


@pytest.mark.parametrize("name", [name for name in FILES if "arff" not in name])
@pytest.mark.parametrize("share", [0.05, 0.52, 0.96])
def test_a_file_that_is_cut_short_is_said_to_be(xent, name, share):
    assert "cut short" in xent.refusal("xent", FILES[name][: int(share * len(FILES[name]))])


def test_bfloat16(xent):
    logits = (np.log(P).astype("<f4").view("<u4") >> 16).astype("<u2")
    exact = (logits.astype("<u4") << 16).view("<f4").astype(float)
    saved = safetensors({"labels": LABELS, "logits": logits}).replace(b'"U16",', b'"BF16",')
    saved = (int.from_bytes(saved[:8], "little") + 1).to_bytes(8, "little") + saved[8:]
    assert xent.value("xent --logits", saved) == pytest.approx(
        log_loss(LABELS, special.softmax(exact, axis=1)), rel=1e-6
    )


def test_several_sheets_need_a_choice(xent):
    book = xlsx(notes=[["read me"]], data=ROWS)
    assert xent.offers("xent", book) == ["--sheet data"] and xent.value("xent --sheet DATA", book) == LOSS
    assert "notes, data" in xent.refusal("xent --sheet other", book)
    assert "no input is a workbook" in xent.refusal("xent --sheet data", CSV, code=2)


def test_a_bad_cell_is_named_by_its_row_in_the_sheet(xent):
    assert "row 5, column 'p'" in xent.refusal("xent", xlsx(data=[[], [], ["y", "p"], [1, 0.5], [0, "x"], [1, 0.2]]))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (pickle.dumps(P), "safetensors.torch.save_file"),
        (zipped(**{"archive/data.pkl": b"."}), "safetensors.torch.save_file"),
        (written(lambda file: np.savez(file, y=np.array([{}, {}]))), "Python objects"),
        (zipped(**{"a.csv": CSV}), "zip archive of a.csv"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "a picture"),
        (b"\x89HDF\r\n\x1a\n" + bytes(40), "HDF5"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF"),
        (b"SQLite format 3\0" + bytes(40), "SQLite"),
        (b"<!DOCTYPE html><p>404", "HTML"),
        (FRAME.to_json().encode(), "orient='records'"),
        (b'[{"y":' + b"[" * 101 + b"]" * 101 + b"}]", "100 deep"),
        (ARFF.removesuffix("@data\n").encode(), "before its @data"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(xent, content, said):
    assert said in xent.refusal("xent", content)


def test_the_limits_on_what_unpacks(xent):
    xent.monkeypatch.setattr(json_document, "MAX_DOCUMENT_BYTES", 1000)
    xent.monkeypatch.setattr(archives, "_MAX_UNPACKED_BYTES", 1000)
    assert all(
        "which is the limit" in xent.refusal("xent", content)
        for content in (gzip.compress(FILES["json"]), FILES["xlsx"])
    )


def test_a_stray_cell_far_from_the_table(xent):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "y", 1
    assert "too many cells" in xent.refusal("xent", written(book.save))


@pytest.mark.parametrize("compress", [bz2.compress, lzma.compress])
def test_a_damaged_later_stream_loses_no_rows_in_silence(xent, compress):
    first, second = map(compress, (CSV[: CSV.index(b"\n", 500) + 1], CSV[CSV.index(b"\n", 500) + 1 :]))
    assert xent.value("xent", first + second) == LOSS
    assert "damaged" in xent.refusal("xent", first + second[:30] + bytes(20) + second[50:])
