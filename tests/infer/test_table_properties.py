"""Seeded tables against scikit-learn, in any order of rows and columns, across many blocks, long and wide."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import log_loss

from xentcli.tables import stream
from xentcli.tables.csv import delimited

CLASSES = ["ant", "bee", "cat", "dog"]
FILES = "xent --true a.csv --pred b.csv"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 2048)
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)


def predictions(rng, rows, present=CLASSES):
    logits = rng.normal(size=(rows, len(CLASSES)))
    return rng.choice(present, rows), logits, softmax(logits, axis=1)


def shuffled(frame, rng):
    return frame.iloc[rng.permutation(len(frame)), rng.permutation(frame.shape[1])].to_csv(index=False)


@pytest.mark.parametrize("scale", ["", "--logits", "--logprobs"])
@pytest.mark.parametrize("seed", range(8))
def test_extras_and_order_change_nothing(xent, small_blocks, seed, scale):
    rng = np.random.default_rng(seed)
    labels, logits, p = predictions(rng, 60, CLASSES[: 1 + seed % 4])
    values = {"": p, "--logits": logits, "--logprobs": np.log(p)}[scale]
    frame = pd.DataFrame(values, columns=[("p_" if seed < 4 else "") + name for name in CLASSES])
    frame = frame.assign(id=range(60), label=labels, pred=rng.choice(CLASSES, 60), fold=rng.integers(5, size=60))
    frame = frame.assign(w=rng.random(60), note="text")
    expected = log_loss(labels, p, sample_weight=frame["w"], labels=CLASSES)
    assert xent.value(f"xent --weight-col w {scale}", shuffled(frame, rng)) == pytest.approx(expected, rel=1e-12)


def write_files(xent, order):
    labels, _, p = predictions(np.random.default_rng(0), 600)
    ids = [f"k{row}" for row in range(600)]
    xent.write("a.csv", pd.DataFrame({"id": ids, "label": labels}).to_csv(index=False))
    xent.write("b.csv", pd.DataFrame(p, columns=CLASSES).assign(id=ids).iloc[order].to_csv(index=False))
    return log_loss(labels, p)


@pytest.mark.parametrize("in_step", [0, 300, 598, 600])
def test_ids_pair_however_far_they_stay_in_step(xent, small_blocks, in_step):
    expected = write_files(xent, [*range(in_step), *reversed(range(in_step, 600))])
    assert xent.value(FILES) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (range(599), "'k599', which is missing"),
        ([*range(300), *range(301, 600)], "'k300', which is missing"),
        ([*range(600), 5], "repeated id, 'k5'"),
        ([*range(600), 599], "repeated id, 'k599'"),
    ],
)
def test_a_missing_or_repeated_id_is_named(xent, small_blocks, order, message):
    write_files(xent, list(order))
    assert message in xent.refusal(FILES)


@pytest.mark.parametrize(
    ("command", "header", "usual", "late", "option"),
    [
        ("xent", "y,p", "1,.8\n0,.4", "2,.5", "--positive"),
        ("xent", "y,a,b", "0,.8,.2\n1,.4,.6", "a,.5,.5", "--classes"),
        ("xent", "y,a,b", "a,.8,.2\nb,.4,.6", "a,2,-1", "--logits"),
        ("entropy", "a,b", "1,2\n3,4", ".5,.5", "--normalize"),
    ],
)
def test_a_late_contradiction_names_its_line_and_an_option(xent, command, header, usual, late, option):
    error = xent.refusal(f"{command} --json", f"{header}\n" + f"{usual}\n" * 5001 + f"{late}\n")
    assert "line 10004" in error
    assert option in error


@pytest.mark.parametrize("scale", ["", "--logits"])
@pytest.mark.parametrize("name", ["class_{}", "w{}x"])
def test_a_wide_table_with_extras(xent, name, scale):
    logits = np.random.default_rng(0).normal(size=(3, 3000))
    p = softmax(logits, axis=1)
    frame = pd.DataFrame(logits if scale else p, columns=map(name.format, range(3000)))
    frame = frame.assign(label=frame.columns[:3], fold=[1, 2, 3])
    assert xent.value(f"xent {scale}", frame.to_csv(index=False)) == pytest.approx(-np.log(p.diagonal()).mean())
