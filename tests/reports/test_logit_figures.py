"""A language model's logits: the shift, the masks, and the KL between two models."""

import math

import numpy as np
import pytest
from report_reading import as_csv, cells, close, field, highest, mean_interval, read, shows
from safetensors.numpy import save_file
from scipy import special

import xentcli
from xentcli.tables import stream

RNG = np.random.default_rng(4)
BATCH, LENGTH, VOCABULARY = 14, 12, 300
IDS = RNG.integers(0, VOCABULARY, (BATCH, LENGTH))
LOGITS = (RNG.normal(size=(BATCH, LENGTH, VOCABULARY)) + 3 * np.eye(VOCABULARY)[np.roll(IDS, -1, axis=1)]).astype("f4")
OTHER = (LOGITS + RNG.normal(size=LOGITS.shape) * RNG.uniform(0.01, 1, (BATCH, LENGTH, 1))).astype("f4")
RIGHT = np.arange(LENGTH) < RNG.integers(8, LENGTH + 1, (BATCH, 1))
LOGS = special.log_softmax(LOGITS.astype(float), axis=-1)
SHIFTED = -np.take_along_axis(LOGS[:, :-1], IDS[:, 1:, None], -1)[..., 0]
UNSHIFTED = -np.take_along_axis(LOGS, IDS[..., None], -1)[..., 0]


def near(expected):
    return pytest.approx(np.asarray(expected), rel=1e-6)


@pytest.fixture(params=[1 << 20, 1500], ids=["one block", "many blocks"], autouse=True)
def files(xent, request):
    xent.monkeypatch.setattr(stream, "BLOCK_BYTES", request.param)
    for name, array in {
        "logits": LOGITS,
        "other": OTHER,
        "ids": IDS,
        "mask": RIGHT,
        "labels": np.where(RIGHT, IDS, -100),
    }.items():
        np.save(f"{name}.npy", array)


@pytest.mark.parametrize("mask", [RIGHT, RIGHT[:, ::-1]], ids=["right", "left"])
def test_input_ids_are_shifted_within_the_mask(xent, mask):
    is_scored, arrays = (
        mask[:, 1:] & mask[:, :-1],
        {"logits": np.where(mask[..., None], LOGITS, np.nan), "input_ids": IDS, "attention_mask": mask.astype(int)},
    )
    np.savez_compressed("a.npz", **arrays)
    save_file(arrays | {"labels": np.where(mask, IDS, -100)}, "a.safetensors")
    loss, sizes = SHIFTED[is_scored].mean(), is_scored.sum(axis=1)
    means = (SHIFTED * is_scored).sum(axis=1) / sizes
    for name in ("a.npz", "a.safetensors"):
        found = xent.json(f"perplexity {name}")
        assert [found["value"], found["tokens"], xent.value(f"xent {name} --logits")] == near(
            [math.exp(loss), sizes.sum(), loss]
        )
        assert field(found["sequences"], "perplexity") == near(np.exp(means))
        assert (
            np.log(found["interval"])
            == near(mean_interval(means, sizes))
            == xent.json(f"xent {name} --logits")["interval"]
        )
    top = highest(np.where(is_scored, SHIFTED, 0).ravel(), 5)
    table, (sequences, places) = read(xent, "perplexity a.npz").table("position"), np.divmod(top, LENGTH - 1)
    assert (table["sequence"], table["position"], table["token id"]) == (
        cells(sequences + 1),
        cells(places + 2),
        cells(IDS[sequences, places + 1]),
    )


def test_other_labels_need_a_choice_and_the_refusal_shows_both(xent):
    command, losses = (
        "perplexity --true labels.npy --pred logits.npy",
        [SHIFTED[RIGHT[:, 1:]].mean(), UNSHIFTED[RIGHT].mean()],
    )
    assert xent.refusal(command) == shows(math.exp(losses[0]), losses[0], losses[1])
    assert [xent.value(f"{command} {offer}") for offer in xent.offers(command)] == near(np.exp(losses))
    assert "no shift" in xent.text(f"{command} --shift --expect {math.exp(losses[1]):.1f}", code=3)


@pytest.mark.parametrize("command", ["xent", "kl", "compare"])
def test_labels_that_fit_far_better_shifted_are_refused(xent, command):
    command += " --true ids.npy --pred logits.npy --logits --mask mask.npy"
    assert xent.offers(command) == ["--shift", "--no-shift"]
    assert [xent.value(f"{command} --shift"), xent.value(f"{command} --no-shift")] == near(
        [SHIFTED[RIGHT[:, 1:]].mean(), UNSHIFTED[RIGHT].mean()]
    )


def test_labels_that_are_already_shifted_are_scored(xent):
    np.save("next.npy", np.column_stack((IDS[:, 1:], np.full(BATCH, -100))))
    assert xent.value("xent next.npy logits.npy --logits") == near(SHIFTED.mean())


def test_flat_logits_take_their_sequences_from_the_labels(xent):
    np.save("flat.npy", LOGITS.reshape(-1, VOCABULARY))
    assert xent.value("perplexity ids.npy flat.npy --shift") == near(math.exp(SHIFTED.mean()))


def test_a_shift_in_a_table_stays_within_each_document(xent):
    table = as_csv(doc=list("aabb"), label=[0, 1, 1, 0], p0=[0.2, 0.5, 0.6, 0.5], p1=[0.8, 0.5, 0.4, 0.5])
    assert xent.value("xent --shift", table) == close(-np.log([0.8, 0.6]).mean())


def test_a_fault_is_named_by_sequence_and_position(xent):
    np.save(
        "bad.npy", np.where((np.arange(BATCH * LENGTH) == 2 * LENGTH + 4).reshape(BATCH, LENGTH, 1), np.nan, LOGITS)
    )
    assert "bad.npy, sequence 3, position 5" in xent.refusal("perplexity ids.npy bad.npy --shift")


@pytest.mark.parametrize("temperature", [1, 2])
def test_kl_between_two_models(xent, temperature):
    p, q = (special.softmax(each.astype(float) / temperature, axis=-1) for each in (LOGITS, OTHER))
    every = special.rel_entr(p, q).sum(axis=-1)
    values, same = every[RIGHT], (p.argmax(axis=-1) == q.argmax(axis=-1))[RIGHT].mean()
    np.savez("a.npz", logits=LOGITS, input_ids=IDS, attention_mask=RIGHT)
    np.savez("b.npz", logits=OTHER, input_ids=IDS, attention_mask=RIGHT)
    assert xent.offers("kl a.npz b.npz")[0] == "--true-logits --logits"
    for files in ("a.npz b.npz", "logits.npy other.npy --mask mask.npy"):
        command = f"kl {files} --true-logits --logits --temperature {temperature}"
        found, report = xent.json(command), read(xent, command)
        assert [found["value"], found["maximum"], found["same_top"]] == pytest.approx(
            [values.mean(), values.max(), same], rel=1e-5
        )
        assert [found["median"], found["p99"]] == pytest.approx(np.quantile(values, [0.5, 0.99]), rel=0.01)
        assert [report.facts[key] for key in ("Median", "99th", "Maximum", "Same")] == cells(
            [found["median"], found["p99"], values.max(), same]
        )
        top, worst = highest((every * RIGHT).ravel(), 5), report.table("KL")
        assert (worst["sequence"], worst["position"], worst["KL"]) == (
            cells(top // LENGTH + 1),
            cells(top % LENGTH + 1),
            cells(every.ravel()[top]),
        )
        assert worst["Q picks"] == cells(q.argmax(axis=-1).ravel()[top], q.max(axis=-1).ravel()[top])
    assert temperature == 1 or "T²" in xent.text(f"{command} --expect {4 * values.mean():.5f}", code=3)


@pytest.mark.parametrize("noise", [0, 1e-4, 0.05, 3])
@pytest.mark.parametrize("spread", [0.1, 3, 30])
def test_kl_from_float32_keeps_its_promise(noise, spread):
    a = (RNG.normal(-100, spread, (4, 50_257))).astype("f4")
    a[0, :9] = -np.inf
    b = (a + noise * RNG.normal(size=a.shape)).astype("f4")
    logs = [np.nan_to_num(special.log_softmax(each.astype(float), axis=1), neginf=-1e4) for each in (a, b)]
    found = xentcli.kl_divergence(a, b, logits=True, true_logits=True)
    assert found == pytest.approx((np.exp(logs[0]) * (logs[0] - logs[1])).sum(axis=1), rel=1e-5, abs=1e-6 * bool(noise))
    assert found.min() >= 0


def test_one_logit_on_each_side(xent):
    p, q = special.expit([[1.5, -0.5], [0.3, 2]])
    expected = np.mean(-p * np.log(q) - (1 - p) * np.log(1 - q))
    assert xent.value("xent --true-logits --logits", "teacher,student\n1.5,0.3\n-0.5,2\n") == close(expected)


def test_single_entries_of_multi_label_rows_are_left_out(xent):
    xent.write("true.csv", "a,b\n1,-1\n0,1\n-1,-1\n")
    xent.write("pred.csv", "b,a\n,.9\n.7,.2\n.5,.5\n")
    xent.write("mask.csv", "b,a\n0,1\n1,1\n0,0\n")
    for option in ("--ignore-label -1", "--mask mask.csv"):
        command = f"xent --true true.csv --pred pred.csv --binary {option}"
        assert xent.json(command)["value"] == close(-np.log([0.9, 0.8, 0.7]).mean())
        assert read(xent, command).saying("Left out") == shows(3)


def test_a_model_against_itself_and_against_its_transpose(xent):
    np.save("turned.npy", LOGITS.transpose(1, 0, 2).copy())
    assert xent.value("kl logits.npy logits.npy --true-logits --logits") == 0
    assert "shape" in xent.refusal("kl logits.npy turned.npy --true-logits --logits")


def test_labels_mask_the_kl(xent):
    np.savez("a.npz", logits=LOGITS, labels=np.where(RIGHT, IDS, -100))
    assert xent.json("kl a.npz other.npy --true-logits --logits")["rows"] == RIGHT.sum()


def test_padding_with_no_mask_is_asked_about(xent):
    np.savez("a.npz", logits=np.zeros((1, 8, 1000), "f4"), input_ids=[[1, 2, 3, 9, 9, 9, 9, 9]])
    if stream.BLOCK_BYTES > 10_000:  # a run is seen within one block
        assert xent.offers("perplexity a.npz")[0] == "--ignore-label 9"
    assert xent.json("perplexity a.npz --ignore-label 9")["tokens"] == 2
