"""The same rows in each format, written by the libraries that people use."""

import gzip
import io
import json
import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scipy.special import log_softmax

from xentcli.tables import stream
from xentcli.tables.csv import delimited

ROWS, CLASSES = 300, 3
random = np.random.default_rng(0)
LABELS = random.integers(CLASSES, size=ROWS)
P = random.dirichlet(np.ones(CLASSES), ROWS)
NAMES = np.array(["cat", "dog", "owl"])
BY_NAME = dict(zip(NAMES.tolist(), P.T))


def mean_loss(log_p, labels):
    return -np.take_along_axis(log_p, labels[:, None], 1).mean()


LOSS = mean_loss(np.log(P), LABELS)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), row_group_size=70)
    return file.getvalue()


def lines(line, header=""):
    return (header + "".join(line(label, p) + "\n" for label, p in zip(LABELS.tolist(), P.tolist()))).encode()


FILES = {
    "csv": lines(lambda y, p: f"{NAMES[y]},{p[0]},{p[1]},{p[2]}", "label,cat,dog,owl\n"),
    "csv lists": lines(lambda y, p: f'{y},"{p}"', "label,probs\n"),
    "csv numpy lists": lines(lambda y, p: f'{y},"[{p[0]} {p[1]}\n {p[2]}]"', "label,probs\n"),
    "jsonl lists": lines(lambda y, p: json.dumps({"label": y, "probs": p})),
    "jsonl nested": lines(lambda y, p: json.dumps({"label": NAMES[y], "p": dict(zip(NAMES, p))})),
    "jsonl with words": lines(lambda y, p: json.dumps({"tokens": ["a", "\ud83d"], "label": y, "probs": p})),
    "parquet": parquet(label=NAMES[LABELS], **BY_NAME),
    "parquet dictionary": parquet(label=pa.array(NAMES[LABELS]).dictionary_encode(), **BY_NAME),
    "parquet large text": parquet(label=pa.array(NAMES[LABELS], pa.large_string()), **BY_NAME),
    "parquet struct": parquet(label=NAMES[LABELS], p=pa.StructArray.from_arrays(list(P.T), list(BY_NAME))),
    "parquet dotted names": parquet(label=NAMES[LABELS], **{f"p.{name}": p for name, p in BY_NAME.items()}),
    "parquet lists": parquet(label=LABELS.astype("u1"), probs=P.tolist()),
    "parquet fixed lists": parquet(label=LABELS, probs=pa.FixedSizeListArray.from_arrays(P.ravel(), CLASSES)),
    "parquet extras": parquet(
        tokens=[["a", "b"]] * ROWS,
        image=[b"\xff\x00"] * ROWS,
        when=pa.array(range(ROWS), pa.timestamp("ns", "UTC")),
        nothing=pa.nulls(ROWS),
        label=LABELS,
        probs=pa.array(P.tolist(), pa.large_list(pa.float64())),
    ),
}


@pytest.fixture(params=[1 << 20, 1000], ids=["one block", "many blocks"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", request.param)


@pytest.mark.parametrize("name", FILES)
def test_file_pipe_and_gzip_give_the_same_digits(xent, any_blocks, name):
    loss = xent.value(f"xent {xent.write('rows', FILES[name])}")
    assert loss == pytest.approx(LOSS, rel=1e-13)
    assert xent.value("xent", FILES[name]) == loss
    assert xent.value("xent", gzip.compress(FILES[name])) == loss


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="no process substitution here")
@pytest.mark.parametrize(
    "content", [b"0.2,0.8\n", npy(np.array([[0.2, 0.8]])), parquet(p0=[0.2], p1=[0.8])], ids=["csv", "npy", "parquet"]
)
def test_process_substitution(xent, content):
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    assert xent.value(f"xent --label 1 --pred /dev/fd/{reading}") == pytest.approx(-np.log(0.8))
    os.close(reading)


@pytest.mark.parametrize("kind", ["<f8", ">f8", "<f4", ">f4", "<f2", ">f2", ">i2"])
@pytest.mark.parametrize("order", "CF")
def test_npy_of_any_type_and_order(xent, any_blocks, kind, order):
    logits = np.asarray(10 * P, kind, order)
    xent.write("y.npy", npy(LABELS.astype(">i4")))
    xent.write("z.npy", npy(logits))
    loss = xent.value("xent --logits --true y.npy --pred z.npy")
    assert loss == pytest.approx(mean_loss(log_softmax(logits.astype(float), 1), LABELS), rel=1e-6)
    assert xent.value("xent --logits --true y.npy --pred -", gzip.compress(npy(logits))) == loss


@pytest.mark.parametrize("shape", [(4, 5, 7), (2, 300, 3), (3, 4, 4), (1, 6, 300), (5, 1, 3)])
@pytest.mark.parametrize("order", "CF")
def test_token_logits_with_padding(xent, any_blocks, shape, order):
    random = np.random.default_rng(1)
    logits, labels = random.normal(size=shape), random.integers(shape[2], size=shape[:2])
    labels[-1, -2:] = -100
    xent.write("y.npy", npy(np.asarray(labels, order=order)))
    xent.write("z.npy", npy(np.asarray(logits, order=order)))
    expected = mean_loss(log_softmax(logits[labels >= 0], 1), labels[labels >= 0])
    assert xent.value("xent --logits --true y.npy --pred z.npy --ignore-label -100") == pytest.approx(expected, 1e-13)


def test_npy_labels_that_are_words(xent):
    xent.write("y.npy", npy(NAMES[LABELS]))
    assert xent.value("xent --true y.npy --pred - --classes cat,dog,owl", npy(P)) == pytest.approx(LOSS, rel=1e-13)


@pytest.mark.parametrize("kind", [pa.float16(), pa.float32(), pa.decimal128(5, 3), pa.string()], ids=str)
def test_parquet_numbers_of_any_type(xent, kind):
    content = parquet(y=[True, False], p=pa.array([0.75, 0.125]).cast(kind))
    assert xent.value("xent", content) == pytest.approx(-np.log(0.75 * 0.875) / 2, rel=1e-14)


@pytest.mark.parametrize(
    "content",
    [
        parquet(y=[1, 1, 0], p=[0.75, None, 0.125]),
        parquet(y=[1, None, 0], p=[0.75, 0.5, 0.125]),
        parquet(y=[1, 1, 0], p=[[0.25, 0.75], None, [0.875, 0.125]]),
        parquet(y=[1, 1, 0], p=[[0.25, 0.75], [None, 0.5], [0.875, 0.125]]),
        parquet(y=[1, 1, 0], p=[{"0": 0.25, "1": 0.75}, None, {"0": 0.875, "1": 0.125}]),
        b'{"y":1,"p":0.75}\n{"y":1,"p":null}\n{"y":0,"p":0.125}\n',
        b'{"y":1,"p":0.75}\n{"y":1}\n{"p":0.125,"y":0}\n',
    ],
    ids=["number", "label", "list", "entry", "struct", "json null", "json absent"],
)
def test_a_null_is_missing(xent, any_blocks, content):
    message = xent.refusal("xent", content)
    assert "row 2" in message or "line 2" in message
    assert xent.value("xent --skip-missing", content) == pytest.approx(-np.log(0.75 * 0.875) / 2, rel=1e-14)
