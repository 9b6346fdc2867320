"""Write seeded input files: data.py FOLDER SCALE NAME..."""

import gzip
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.special import expit, logit, softmax

FOLDER, SCALE, NAMES = Path(sys.argv[1]), float(sys.argv[2]), sys.argv[3:]
ANIMALS = ["bird", "cat", "dog"]
COLOURS = ["amber", "blue", "green", "red", "violet"]


def scaled(rows):
    return max(100, round(rows * SCALE))


ROWS = scaled(2_000_000)


def pick(names, indices):
    return pl.Series(names).gather(indices)


def columns(matrix, prefix):
    return pl.from_numpy(matrix, schema=[f"{prefix}{index}" for index in range(matrix.shape[1])])


def binary(rows):
    rng = np.random.default_rng(0)
    probability = expit(rng.normal(0, 2, rows))
    return pl.DataFrame({"label": (rng.random(rows) < probability).astype(int), "p": probability})


def multiclass(rows=ROWS, classes=3, seed=0):
    rng = np.random.default_rng(seed)
    probabilities = softmax(rng.normal(0, 1.5, (rows, classes)), axis=1)
    labels = (probabilities.cumsum(axis=1)[:, :-1] < rng.random((rows, 1))).sum(axis=1)
    return columns(probabilities, "p_").insert_column(0, pl.Series("label", labels))


def animals():
    table = multiclass()
    table.columns = ["label", *ANIMALS]
    return table.with_columns(label=pick(ANIMALS, table["label"]))


def as_r_writes_it():
    row_names = pl.int_range(1, pl.len() + 1).cast(pl.String).alias("")
    return animals().select(row_names, pl.all())


def grouped():
    folds = np.random.default_rng(1).integers(20, size=ROWS)
    return multiclass().with_columns(fold=pick([f"fold{index:02}" for index in range(20)], folds))


def lists():
    return multiclass().select("label", probs=pl.concat_list(pl.exclude("label")))


def lists_as_text():
    numbers = pl.concat_str(pl.exclude("label"), separator=", ")
    return multiclass().select("label", probs=pl.format("[{}]", numbers))


def shuffled_submission():
    return multiclass().drop("label").with_row_index("id")[np.random.default_rng(1).permutation(ROWS)]


def five_models():
    table = binary(ROWS)
    noise = np.random.default_rng(1).normal(0, [0.1, 0.2, 0.4, 0.8, 1.6], (ROWS, 5))
    log_odds = (table["p"] / (1 - table["p"])).log().to_numpy()
    return table.select("label").hstack(columns(expit(log_odds[:, None] + noise), "model_"))


def tokens():
    rng = np.random.default_rng(0)
    vocabulary = [f"word{rank}" for rank in range(50_000)]
    ranks = rng.zipf(1.2, ROWS) % len(vocabulary)
    return pl.DataFrame({"token": pick(vocabulary, ranks), "logprob": -rng.exponential(3, ROWS)})


def text_features(rows, noise):
    """Twelve features of three to five values. Six decide the target, so without noise the tree is finite."""
    rng = np.random.default_rng(0)
    features, score = {}, rng.normal(0, noise, rows)
    for index in range(12):
        values = 3 + index % 3
        codes = rng.integers(values, size=rows)
        features[f"feature_{index}"] = pick(COLOURS, codes)
        if index < 6:
            score += rng.permutation(np.linspace(-1, 1, values))[codes] * rng.uniform(0.5, 1.5)
    return pl.DataFrame(features).with_columns(target=pick(["no", "yes"], (score > 0).astype(int)))


def numeric_features():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(ROWS, 4))
    score = features @ [2, 1.5, 1, 0.5] + rng.normal(size=ROWS)
    return columns(features, "feature_").with_columns(target=pick(["no", "yes"], (score > 0).astype(int)))


def token_logits():
    return np.random.default_rng(0).standard_normal((scaled(4096), 50257), dtype=np.float32) * 3


def token_labels():
    return np.random.default_rng(1).integers(50257, size=scaled(4096))


def two_models(noise):
    logits = np.random.default_rng(2).standard_normal((scaled(2048), 50257), dtype=np.float32) * 3
    return logits + np.random.default_rng(3).standard_normal(logits.shape, dtype=np.float32) * np.float32(noise)


def customers(shift):
    rng = np.random.default_rng(shift)
    numbers = {f"number_{index}": rng.normal(0.02 * shift * index, 1, ROWS).round(6) for index in range(4)}
    words = {
        f"word_{size}": pick([f"kind{each}" for each in range(size)], rng.integers(size, size=ROWS))
        for size in (3, 12, 200)
    }
    return pl.DataFrame(numbers | words | {"visits": rng.poisson(2, ROWS)})


def documents():
    rng = np.random.default_rng(0)
    lengths = rng.integers(100, 900, scaled(10_000))
    logs = np.split(-rng.exponential(3, lengths.sum()), np.cumsum(lengths)[:-1])
    return pl.DataFrame(
        {"id": [f"doc{number}" for number in range(len(logs))], "token_logprobs": list(map(pl.Series, logs))}
    )


def tensors(out):
    table = multiclass()
    probabilities = pa.FixedShapeTensorArray.from_numpy_ndarray(table.drop("label").to_numpy(order="c"))
    pq.write_table(pa.table({"label": table["label"].to_numpy(), "probs": probabilities}), out)


def many_models():
    table = binary(1000)
    noise = np.random.default_rng(1).normal(0, 0.5, (1000, 1000))
    return table.select("label").hstack(columns(expit(logit(table["p"].to_numpy())[:, None] + noise), "model_"))


def wide_words():
    codes = np.random.default_rng(0).integers(3, size=(10_001, 20))
    names = [*(f"feature_{index}" for index in range(10_000)), "target"]
    return pl.DataFrame({name: pick(COLOURS, own) for name, own in zip(names, codes)})


def gzipped(table):
    return gzip.compress(table.write_csv().encode(), compresslevel=6, mtime=0)


WRITERS = {
    "binary.csv": lambda out: binary(scaled(10_000_000)).write_csv(out),
    "ten.csv": lambda out: multiclass(classes=10).write_csv(out),
    "thousand.csv": lambda out: multiclass(scaled(20_000), classes=1000).write_csv(out),
    "logits.npy": lambda out: np.save(out, token_logits()),
    "labels.npy": lambda out: np.save(out, token_labels()),
    "base.npy": lambda out: np.save(out, two_models(0)),
    "rounded.npy": lambda out: np.save(out, two_models(0.2)),
    "before.csv": lambda out: customers(0).write_csv(out),
    "after.csv": lambda out: customers(1).write_csv(out),
    "documents.jsonl": lambda out: documents().write_ndjson(out),
    "tensors.parquet": tensors,
    "many.csv": lambda out: many_models().write_csv(out),
    "floats.csv": lambda out: pl.DataFrame({"token": np.random.default_rng(0).random(scaled(3_000_000))}).write_csv(
        out
    ),
    "wide.csv": lambda out: wide_words().write_csv(out),
    "words.csv": lambda out: text_features(ROWS, noise=1).write_csv(out),
    "small.csv": lambda out: multiclass(1000).write_csv(out),
    # The same rows in every dialect and format, so that all must give the same answer.
    "three.csv": lambda out: multiclass().write_csv(out),
    "grouped.csv": lambda out: grouped().write_csv(out),
    "animals.csv": lambda out: animals().write_csv(out),
    "crlf.csv": lambda out: multiclass().write_csv(out, line_terminator="\r\n"),
    "semicolons.csv": lambda out: multiclass().write_csv(out, separator=";", decimal_comma=True),
    "quoted.csv": lambda out: as_r_writes_it().write_csv(out, quote_style="non_numeric"),
    "three.csv.gz": lambda out: out.write(gzipped(multiclass())),
    "three.parquet": lambda out: multiclass().write_parquet(out, compression="snappy"),
    "three.jsonl": lambda out: multiclass().write_ndjson(out),
    "lists.csv": lambda out: lists_as_text().write_csv(out),
    "lists.parquet": lambda out: lists().write_parquet(out, compression="snappy"),
    "solution.csv": lambda out: multiclass().select("label").with_row_index("id").write_csv(out),
    "submission.csv": lambda out: shuffled_submission().write_csv(out),
    "models.csv": lambda out: five_models().write_csv(out),
    "teacher.csv": lambda out: multiclass(seed=1).drop("label").write_csv(out),
    "student.csv": lambda out: multiclass(seed=2).drop("label").write_csv(out),
    "scores.csv": lambda out: columns(np.random.default_rng(0).normal(0, 3, (ROWS, 3)), "z_").write_csv(out),
    "tokens.csv": lambda out: tokens().write_csv(out),
    "numbers.csv": lambda out: numeric_features().write_csv(out),
    "tree.csv": lambda out: text_features(scaled(200_000), noise=0).write_csv(out),
}

for name in NAMES:
    # An interrupted run must not leave a short file that the next one takes for finished.
    partial = FOLDER / f"{name}.partial"
    with partial.open("wb") as out:
        WRITERS[name](out)
    partial.replace(FOLDER / name)
