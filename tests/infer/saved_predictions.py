"""A known model's predictions, saved as people really save them, with the loss that xent should find.

`python tests/infer/saved_predictions.py FIRST COUNT` tries a range of seeds, and describes those that go wrong.
Add `--keep DIR`, with a COUNT of 1, to look at one seed's files.

Every case is one whose meaning a careful person could recover, or would know to ask about.
"""

import argparse
import io
import os
import sys
import tempfile
import traceback
from collections import Counter
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import saved_columns as columns
import saved_files
from habits import Habits
from known_model import draw_model
from saved_keys import draw_keys
from verdicts import REACHED, RIGHT, UNREACHABLE, WRONG, describe, judge

from xentcli.cli import main as cli


@dataclass
class Case:
    seed: int
    files: dict[str, bytes]
    arguments: list[str]  # everything after the program's name
    loss: float
    traits: list[str]
    headers: list[list[str]]

    def save(self, folder):
        for name, content in self.files.items():
            path = Path(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)


def case(seed):
    habits = Habits(seed)
    file_format = habits.trait("format", {"csv": 68, "jsonl": 16, "parquet": 16})
    layout = habits.trait("layout", {"one file": 60, "two files": 28, "shards": 12})
    model = draw_model(habits, file_format)
    keys = draw_keys(habits, model.rows, file_format, layout == "two files")
    weights = columns.weight_column(habits, model) if habits.sometimes(0.1) else {}
    loss = float(np.average(model.losses(), weights=next(iter(weights.values()), None)))

    make_tables = separate_tables if layout == "two files" else joint_table
    order = row_order(habits, model, keys)
    tables = [pd.DataFrame(table).iloc[order] for table in make_tables(habits, model, keys, weights, file_format)]
    if layout == "two files":
        files, names = saved_files.two_files(habits, *tables, keys, file_format)
    elif layout == "shards":
        files, names = saved_files.shards(habits, *tables, model.truth[order], file_format)
    else:
        files, names = saved_files.one_file(habits, *tables, file_format)
    arguments = ["xent", *names, *(["--logits"] if model.logits else [])]
    return Case(seed, files, arguments, loss, habits.traits, [list(table) for table in tables])


def joint_table(habits, model, keys, weights, file_format):
    truth = columns.truth_column(habits, model)
    predictions, positional = columns.prediction_columns(habits, model, file_format)
    if habits.sometimes(0.08, "dummies"):
        truth |= columns.dummy_columns(habits, model, ["is_{}", "true_{}", "label_{}", "target_{}"])
    about_examples = columns.columns_about_examples(habits, model)
    about_predictions = columns.columns_about_predictions(habits, model)
    blocks = [keys.beside_truth, *about_examples, truth, predictions, *about_predictions, weights]
    return [columns.arranged(habits, blocks, list(predictions) if positional else [])]


def separate_tables(habits, model, keys, weights, file_format):
    truth = columns.truth_column(habits, model)
    (truth_name,) = truth
    predictions, positional = columns.prediction_columns(habits, model, file_format)
    about_examples = columns.columns_about_examples(habits, model)
    copied = about_examples if about_examples and habits.sometimes(0.2, "features in both files") else []

    if habits.sometimes(0.1, "truth in both files"):
        copied = [*copied, truth]
    elif model.lone_class == 1 and model.label_kind == "from 0" and habits.sometimes(0.3, "named as the truth is"):
        # As a Kaggle submission has it.
        predictions = {truth_name: next(iter(predictions.values()))}
    else:
        # The other file is free to give the model's picks the truth's own name.
        habits.taken_names.remove(truth_name)
        if model.classes > 2 and not positional and habits.sometimes(0.12, "one-hot truth"):
            truth = columns.dummy_columns(habits, model, ["{}"])
    about_predictions = columns.columns_about_predictions(habits, model)
    prediction_blocks = [keys.beside_predictions, *copied, predictions, *about_predictions]
    return [
        columns.arranged(habits, [keys.beside_truth, *about_examples, truth, weights]),
        columns.arranged(habits, prediction_blocks, list(predictions) if positional else []),
    ]


def row_order(habits, model, keys):
    way = habits.trait("sorted by", {"nothing": 60, "label": 16, "confidence": 12, "id": 12 * bool(keys.beside_truth)})
    if way == "label":
        return np.argsort(model.truth, kind="stable")
    if way == "confidence":
        return np.argsort(-(model.confidence() if model.lone_class is None else model.written[:, 0]), kind="stable")
    if way == "id":
        return np.argsort(next(iter(keys.beside_truth.values())), kind="stable")
    return np.arange(model.rows)


def run_in_process(arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True) for _ in range(2))
    with open(os.devnull) as nothing, patch.object(sys, "stdin", nothing), redirect_stdout(out), redirect_stderr(err):
        try:
            code = cli.run(arguments)
        except Exception:
            # One crash should not end a long run.
            return "by a crash", "", traceback.format_exc(limit=-2)
    return code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many seeds to try")
    parser.add_argument("--keep", metavar="DIR", help="leave one seed's files here")
    options = parser.parse_args()
    if options.keep and options.count != 1:
        parser.error("--keep leaves one seed's files, so give a count of 1")

    tally = Counter()
    for seed in range(options.first, options.first + options.count):
        saved = case(seed)
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            saved.save(folder)
            verdict = judge(saved, run_in_process)
        tally[verdict.kind] += 1
        if options.keep:
            saved.save(options.keep)
        if options.keep or verdict.kind in (UNREACHABLE, WRONG):
            print(describe(saved, verdict), end="\n\n", flush=True)
    print(", ".join(f"{tally[kind]} {kind}" for kind in (RIGHT, REACHED, UNREACHABLE, WRONG)))
    return 1 if tally[UNREACHABLE] or tally[WRONG] else 0


if __name__ == "__main__":
    sys.exit(main())
