"""Tables as files: whole, in shards, or as a pair."""

import json
from itertools import pairwise

import numpy as np
from saved_keys import INDEX


def keeps_default_index(habits, file_format):
    """pandas numbers the rows unless told not to, and in Parquet nobody sees that it did."""
    return habits.sometimes({"csv": 0.08, "parquet": 0.6, "jsonl": 0}[file_format], "default index")


def file_bytes(table, file_format, numbered):
    """What pandas or `json` would write. `numbered` is pandas' default index, counting from 0."""
    if file_format == "jsonl":
        return "".join(json.dumps(row, default=str) + "\n" for row in table.to_dict("records")).encode()
    table = table.reset_index(drop=True)
    indexed = INDEX in table
    if indexed:
        index = table.pop(INDEX).to_numpy()
        # Parquet holds an index that merely counts the rows in its metadata alone.
        if not np.array_equal(index, table.index):
            table.index = index
    if file_format == "parquet":
        return table.to_parquet(index=None if indexed or numbered else False)
    return table.to_csv(index=indexed or numbered, lineterminator="\n").encode()


def one_file(habits, table, file_format):
    name = f"{habits.one_of(['predictions', 'results', 'oof', 'val_preds'])}.{file_format}"
    return {name: file_bytes(table, file_format, keeps_default_index(habits, file_format))}, [name]


def shards(habits, table, truth, file_format):
    pieces = shard_slices(habits, truth)
    # Each worker numbers its own rows, so an index starts again in every shard.
    numbered = INDEX in table or keeps_default_index(habits, file_format)
    table = table.drop(columns=INDEX, errors="ignore")
    parts = [file_bytes(table.iloc[piece], file_format, numbered) for piece in pieces]
    way = habits.trait("shards", {"files": 40, "folder": 35, "cat": 40 * (file_format == "csv")})
    if way == "cat":
        return {"all.csv": b"".join(parts)}, ["all.csv"]
    pattern = habits.one_of(["part-{:05}", "rank{}", "preds_{}"])
    files = {f"{pattern.format(at)}.{file_format}": part for at, part in enumerate(parts)}
    if way == "files":
        return files, list(files)
    if habits.sometimes(0.4):
        files["_SUCCESS"] = b""
    return {f"out/{name}": content for name, content in files.items()}, ["out"]


def shard_slices(habits, truth):
    rows = len(truth)
    count = min(habits.random.randint(2, 5), rows // 4)
    pieces = [slice(*ends) for ends in pairwise(rows * at // count for at in range(count + 1))]
    if len({tuple(truth[piece]) for piece in pieces}) == count:
        return pieces
    # Shards whose labels repeat row for row could as well be models, which shards of two lengths cannot.
    return [slice(0, rows // 2 + 1), slice(rows // 2 + 1, rows)]


def two_files(habits, truth_table, prediction_table, keys, file_format):
    tables = [truth_table, prediction_table]
    if keys.pair_rows and habits.sometimes(0.55):
        side = habits.one_of([0, 1, 1])
        tables[side] = tables[side].iloc[other_order(habits, len(truth_table))]
    truth_format = "csv" if habits.sometimes(0.3) else file_format
    truth_stem, prediction_stem = habits.one_of([("solution", "submission"), ("labels", "preds"), ("test", "scores")])
    truth_name, prediction_name = f"{truth_stem}.{truth_format}", f"{prediction_stem}.{file_format}"
    # A default index agrees between the files whatever their order, so the real key must win over it.
    numbered = INDEX in truth_table or keeps_default_index(habits, file_format)
    files = {
        truth_name: file_bytes(tables[0], truth_format, numbered and truth_format == file_format),
        prediction_name: file_bytes(tables[1], file_format, numbered),
    }
    return files, ["--true", truth_name, "--pred", prediction_name]


def other_order(habits, rows):
    order = np.arange(rows)
    way = habits.trait("second order", {"shuffled": 65, "reversed": 10, "interleaved": 12, "last rows shuffled": 13})
    if way == "reversed":
        return order[::-1]
    if way == "interleaved":
        return np.concatenate([order[::2], order[1::2]])
    habits.numbers.shuffle(order if way == "shuffled" else order[-min(40, rows // 2) :])
    return order
