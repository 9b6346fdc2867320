"""`perplexity` and `compare` on the log-probabilities of tokens, however they were saved."""

import io
import json
import math

import numpy as np
import pandas as pd
import pytest
from report_reading import (
    BIT,
    assert_spread,
    cells,
    close,
    comes_to,
    field,
    highest,
    mean_interval,
    paired_interval,
    panels,
    read,
    read_csv,
    shows,
)

import xentcli
from xentcli.tables import stream
from xentcli.tables.csv import delimited

RNG = np.random.default_rng(2)
LENGTHS = RNG.integers(5, 30, 14)
LOGS = [(-RNG.exponential(2, length)).round(6).tolist() for length in LENGTHS]
WORDS = [RNG.choice([" the", "Total", " café", ",", " ", '"', "\n", "NA"], length).tolist() for length in LENGTHS]
IDS = [f"doc{number}" for number in range(14)]
LOSSES, MEANS = -np.concatenate(LOGS), np.array([-np.mean(each) for each in LOGS])
BYTES = len("".join(map("".join, WORDS)).encode())
LISTS = pd.DataFrame(
    {"id": IDS, "tokens": [["<s>", *each] for each in WORDS], "token_logprobs": [[None, *each] for each in LOGS]}
)
LONG = (
    LISTS.explode(["tokens", "token_logprobs"])
    .set_axis(["doc_id", "token", "logprob"], axis=1)
    .astype({"logprob": float})
)


def chat(name, words, logs, **more):
    content = [
        {"token": word, "logprob": log, "bytes": list(word.encode()), "top_logprobs": []}
        for word, log in zip(words, logs)
    ]
    return {
        "id": name,
        "object": "chat.completion",
        "choices": [{"index": 0, "logprobs": {"content": content}, **more}],
    }


def lines(objects):
    return "".join(json.dumps(each) + "\n" for each in objects)


def each_document(write):
    return [write(*own) for own in zip(IDS, WORDS, LOGS)]


def prompt(name, words, logs):
    entries = [
        {"1": {"logprob": -0.1, "rank": 1}, "7": {"logprob": log, "decoded_token": word}}
        for word, log in zip(words, logs)
    ]
    return {"id": name, "choices": [{"prompt_logprobs": [None, *entries], "prompt_token_ids": [0] + [7] * len(logs)}]}


def streamed(name, words, logs):
    parts = [chat(name, [word], [log], delta={}) for word, log in zip(words, logs)] + [{"id": name, "choices": []}]
    return "".join(f"data: {json.dumps(part)}\n\n" for part in parts) + "data: [DONE]\n\n"


def output(name, words, logs):
    content = [{"type": "output_text", "logprobs": chat(name, words, logs)["choices"][0]["logprobs"]["content"]}]
    return {"id": name, "object": "response", "output": [{"type": "reasoning"}, {"content": content}]}


FILES = {
    "lists in JSON Lines": LISTS.to_json(orient="records", lines=True),
    "lists in Parquet": LISTS.to_parquet(),
    "lists in CSV": LISTS.to_csv(index=False),
    "rows in CSV": LONG.to_csv(index=False),
    "rows in Parquet": LONG.to_parquet(index=False),
    "rows in JSON Lines": LONG.to_json(orient="records", lines=True),
    "chat": lines(each_document(chat)),
    "an array of chats": json.dumps(each_document(chat), indent=2),
    "a batch": lines(
        {"custom_id": each["id"], "response": {"body": each | {"id": "x"}}, "error": None}
        for each in each_document(chat)
    ),
    "completions": lines({"id": row.pop("id"), "choices": [{"logprobs": row}]} for row in LISTS.to_dict("records")),
    "vLLM's prompt": lines(each_document(prompt)),
    "a stream": "".join(each_document(streamed)),
    "the Responses API": lines(each_document(output)),
}


@pytest.mark.parametrize("in_blocks", [False, True])
@pytest.mark.parametrize("name", FILES)
def test_every_way_of_saving(xent, name, in_blocks):
    if in_blocks:
        xent.monkeypatch.setattr(stream, "BLOCK_BYTES", 700)
        xent.monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)
    found = xent.json("perplexity", FILES[name])
    assert [found["value"], xent.value("perplexity", FILES[name])] == close([math.exp(LOSSES.mean())] * 2)
    assert [found["tokens"], found["loss"], found["bits_per_byte"]] == close(
        [len(LOSSES), LOSSES.mean(), LOSSES.sum() / BIT / BYTES]
    )
    assert found["interval"] == pytest.approx(np.exp(mean_interval(MEANS, LENGTHS)), rel=1e-6)
    sequences = found["sequences"]
    assert (field(sequences, "name"), field(sequences, "tokens")) == (IDS, list(LENGTHS))
    assert field(sequences, "perplexity") == close(np.exp(MEANS))


def test_the_report(xent):
    report, worst = read(xent, "perplexity", FILES["chat"]), highest(MEANS, 5)
    assert (report.saying("Mean loss"), report.answer) == (
        comes_to(LOSSES.mean()),
        shows(LOSSES.mean(), math.exp(LOSSES.mean())),
    )
    assert report.facts["Bits per byte"] == shows(LOSSES.sum() / BIT, BYTES, LOSSES.sum() / BIT / BYTES)
    assert report.facts["interval"] == shows(*np.exp(mean_interval(MEANS, LENGTHS)), 14)
    table, rest = report.table("perplexity"), np.average(np.delete(MEANS, worst), weights=np.delete(LENGTHS, worst))
    assert (table.names, table["tokens"], table["perplexity"]) == (
        [IDS[i] for i in worst],
        cells(LENGTHS[worst]),
        cells(np.exp(MEANS[worst])),
    )
    assert (table["mean loss"], table.rest["mean loss"]) == (cells(MEANS[worst]), shows(rest))
    top, positions = highest(LOSSES, 5), np.concatenate([np.arange(1, each + 1) for each in LENGTHS])
    tokens = report.table("position")
    assert (tokens["position"], tokens["p"], tokens["−ln p"]) == (
        cells(positions[top]),
        cells(np.exp(-LOSSES[top])),
        cells(LOSSES[top]),
    )
    assert read_csv(xent, "perplexity", FILES["chat"])["loss"].to_numpy() == close(MEANS)
    assert_spread(panels(xent, "perplexity", FILES["chat"])[0], LOSSES)


def test_a_surprising_token_is_shown_in_its_context(xent):
    words = " ".join(["so"] * 25 + ["the cat sat on the piano and sang"]).replace(" ", "\0 ").split("\0")
    text = xent.text("perplexity", json.dumps(chat("a", words, [-9 if "piano" in word else -1 for word in words])))
    assert "the cat sat on the⟦ piano⟧ and sang" in text


def padded(side):
    rows = np.zeros((14, 30))
    for row, logs in zip(rows, LOGS):
        row[slice(len(logs)) if side == "right" else slice(-len(logs), None)] = logs
    return rows


def saved(write, *arrays, **named):
    write(buffer := io.BytesIO(), *arrays, **named)
    return buffer.getvalue()


@pytest.mark.parametrize("side", ["right", "left"])
def test_padding(xent, side):
    rows, expected = padded(side), close(math.exp(LOSSES.mean()))
    for content in (
        saved(np.save, rows),
        pd.DataFrame(rows).to_csv(index=False, header=False),
        lines({"logprobs": row} for row in rows.tolist()),
    ):
        assert (
            xent.offers("perplexity", content)
            == xent.offers("selfinfo --logprobs", content)
            == ["--pad 0", "--pad none"]
        )
        assert xent.value("perplexity --pad 0", content) == expected
        assert xent.values("selfinfo --logprobs --pad 0", content) == close(LOSSES)
        assert xent.value("perplexity --pad none", content) == close(math.exp(-rows.mean()))
    assert xent.value("perplexity", saved(np.savez, logprobs=rows, attention_mask=rows < 0)) == expected
    assert (
        xent.value(f"perplexity --mask {xent.write('m.npy', saved(np.save, rows < 0))}", saved(np.save, rows))
        == expected
    )
    assert [xentcli.perplexity(rows, pad=0), xentcli.perplexity(LISTS.token_logprobs), xentcli.perplexity(-LOSSES)] == [
        expected
    ] * 3
    with pytest.raises(xentcli.XentError, match="pad="):
        xentcli.perplexity(rows)


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (math.exp(-padded("right").mean()), "padding counted"),
        (np.exp(MEANS).mean(), "sequences' perplexities"),
        (math.exp(MEANS.mean()), "sequences' losses"),
        (2 ** LOSSES.mean(), "base 2"),
    ],
)
def test_expect(xent, value, cause):
    assert cause in str(
        xent.json(f"perplexity --pad 0 --expect {value:.5f}", saved(np.save, padded("right")), code=3)["explanations"]
    )


@pytest.mark.parametrize(
    ("options", "content", "said", "code"),
    [
        ("", '{"logprobs": [null, -1, null]}', "token 3 is missing", 1),
        ("", '{"logprobs": [-1, 0.5]}', "never above 0", 1),
        ("", '{"choices": [{"logprobs": null, "finish_reason": "stop"}]}', "no logprobs", 1),
        ("", '{"choices": [{"logprobs": {"content": [1]}}]}', "not in the shape", 1),
        ("", '{"logprobs": [-1, -100]}\n{"logprobs": [-1, -2]}', "--pad -100", 1),
        ("", lines([{"logprobs": [-math.log(6)] * 6}] * 2), "whole distribution", 1),
        ("", saved(np.savez, [-1.0, -2], [-3.0, -4, -5]), "has shape", 1),
        ("", lines([chat("a", ["x"], [-1]), {"error": {"code": 1}}]), "--skip-missing", 1),
        ("", "a,b\n-1,-2\n-3,-1\n", "--col a", 1),
        ("--temperature 2", '{"logprobs": [-1, -2]}', "own probability", 2),
    ],
)
def test_refusals(xent, options, content, said, code):
    assert said in xent.refusal(f"perplexity {options}", content, code)


def test_tokens_spelled_as_in_a_vocabulary_give_no_bytes(xent):
    assert "bits_per_byte" not in xent.json("perplexity", '{"tokens": ["A", "Ġcat"], "logprobs": [-1, -2]}')


def test_compare_pairs_the_sequences(xent):
    worse = [(np.array(each) - RNG.uniform(0, 0.3)).tolist() for each in LOGS]
    gaps = np.array([-np.mean(each) for each in worse]) - MEANS
    xent.write("a.jsonl", FILES["chat"])
    xent.write("b.jsonl", lines({"id": name, "logprobs": logs} for name, logs in reversed(list(zip(IDS, worse)))))
    first, second = xent.json("compare a.jsonl b.jsonl --fail-if-worse", code=3)["results"]
    assert [first["value"], second["value"]] == close([LOSSES.mean(), -np.concatenate(worse).mean()])
    assert second["difference_interval"] == close(paired_interval(gaps, LENGTHS))
    assert read(xent, "compare a.jsonl b.jsonl").table("perplexity")["perplexity"] == cells(
        np.exp([first["value"], second["value"]])
    )
    xent.write("b.jsonl", lines({"id": name, "logprobs": logs[1:]} for name, logs in zip(IDS, worse)))
    assert "same tokens" in xent.refusal("compare a.jsonl b.jsonl")


@pytest.mark.parametrize(
    "content",
    [
        '{"logprobs": [-1, -3, -9], "labels": [1, 1, -100]}',
        "[[-1, -2], [-3]]",
        '{"logprobs": [{"token": "a", "logprob": -1}, {"token": "b", "logprob": -3}]}',
        '{"prompt_logprobs": [null, {"1": {"logprob": -0.1, "rank": 1}, "5": {"logprob": -2, "rank": 7}}]}',
    ],
)
def test_more_shapes(xent, content):
    assert xent.value("perplexity", content) == close(math.exp(2))


def test_batches_of_different_widths(xent):
    for name, rows in (("a.npy", [[-1, -2], [-3, 0]]), ("b.npy", [[-1, -2, -3], [-2, -2, -2]])):
        np.save(name, np.array(rows, float))
    assert xent.offers("perplexity a.npy b.npy")[0] == "--pad 0"
    assert xent.value("perplexity a.npy b.npy --pad 0") == close(math.exp(2))


def test_two_models_are_not_pooled_nor_two_texts_compared(xent):
    for name, tokens in (("a.jsonl", "ab"), ("b.jsonl", "xy")):
        xent.write(name, json.dumps({"id": "one", "tokens": list(tokens), "logprobs": [-1, -2]}))
    assert "two models" in xent.refusal("perplexity a.jsonl b.jsonl")
    assert "other tokens" in xent.refusal("compare a.jsonl b.jsonl")


def test_a_position_missing_from_every_row_is_not_passed_over(xent):
    xent.write("gap.csv", "-1,nan,-3\n-2,nan,-2\n")
    assert "token 2 is missing" in xent.refusal("perplexity gap.csv")
    assert xent.value("perplexity gap.csv --skip-missing") == close(math.exp(2))
