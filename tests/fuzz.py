"""Mutation fuzzing of the parsers and readers: `make fuzz ARGS="--seconds 300"`.

Looks for tracebacks, and for disagreement between the fast and plain text paths.
A finding is printed with the options that repeat it.
"""

import argparse
import bz2
import gzip
import io
import json
import lzma
import math
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather
from safetensors.numpy import save as safetensors
from tables.table_reading import LISTS, NUMBERS, ODD_NUMBERS, everything_in, random_rows, written

from xentcli.cli import main as cli
from xentcli.errors import XentError
from xentcli.tables import stream
from xentcli.tables.csv import delimited
from xentcli.text.numbers import cell_number, exact_number
from xentcli.text.vectors import typed_rows

PIECES = [
    *"\"\n\r,;\t| #[](){}:=%/-+.e019\\'`\0é猫−，\u00a0\u2028\x1c\ufeff",
    '""',
    "\r\n",
    "Total",
    "NA",
    "inf",
    "```",
]
PIECES += ["null", "1e999", "sep=", "label", "true", "---", "\\ud800"]
TYPED = [*LISTS, "cat=0.7,dog=0.3", "c(1/3, 2/3)", "[[.3,.7],[.4,.6]]", "tensor([0.1, 0.9], grad_fn=<Softmax>)"]
TEXT_TABLES = [
    'id,label,cat,dog\n1,cat,0.8,0.2\n2,"dog",0.4,0.6\n3,cat,0.25,0.75\n',
    "Results\n\ny;p\n1;0,8\n0;0,3\nTotal;1,1\n",
    "# y p\n1 0.8\n0 0.3\n",
    "0,1,2\n0.2,0.3,0.5\n0.1,0.1,0.8\n",
    'label,probs\n0,"[0.7, 0.3]"\n1,"[0.2 0.8]"\n',
    "[0.1, 0.9]\n[0.5, 0.5]\n",
    "```\n| food | n |\n|---|---|\n| rice | 3 |\n| soup | 5 |\n```\n",
    "sky\twind\tplay\nsun\t3\tno\nrain\t1.5\tyes\nsun\t2\tyes\n",
    "".join(json.dumps({"id": f"r{y}", "y": y, "p": [0.25, 0.75]}) + "\n" for y in (0, 1, 1)),
    "".join(json.dumps({"label": y, "p": {"a": 0.25, "b": 0.75}}) + "\n" for y in "aba"),
]
COMMANDS = ["xent", "xent --skip-missing", "kl --json", "entropy", "entropy --observed", "softmax", "gain"]
COMMANDS += ["xent --no-header", "entropy --header", "selfinfo --format csv", "entropy --encoding cp1252"]
COMMANDS += ["joint", "joint --input stationary --json", "gain --counts", "gain --tree --all", "calibrate", "compare"]
COMMANDS += ["perplexity", "perplexity --shift --expect 2", "perplexity --pad 0 --skip-missing --format latex"]
COMMANDS += ["drift PATH", "compare PATH", "kl PATH --true-logits --logits", "xent --logits", "entropy --code"]
TYPED += ["2^-1,1/2^2,2^{-2}", "binomial(3,0.5)", "\\[0.5, 0.5]"]
TEXT_TABLES += [
    "x,a,b,Total\nu,3,1,4\nv,2,4,6\nTotal,5,5,10\n",
    "a,b,n\nu,u,3\nu,v,1\nv,u,2\n",
    '[\n {"y": 1, "p": 0.8, "s": "a\\"\\\\"},\n {"y": 0, "p": 0.3, "s": "[{"}\n]',
    (
        "% c\n@relation r\n@attribute 'a b' {u, v}\n@attribute p real\n@attribute y {0,1}\n@data\n'u',.5,1\n{1 "
        ".2}\nv,?,0\n"
    ),
    '{"id": "a", "tokens": ["x", " y", "z"], "logprobs": [null, -1, 0]}\n{"id": "b", "tokens": [], "logprobs": [-2]}\n',
    "doc,token,logprob\na,x,\na, y,-1\nb,z,-2\n",
    '{"choices": [{"logprobs": {"content": [{"token": "a", "logprob": -1, "bytes": [97]}]}}]}\n'
    '{"choices": [{"logprobs": {"tokens": ["a", "b"], "token_logprobs": [null, -2]}}]}\n',
]


def binary_tables():
    found = [gzip.compress(TEXT_TABLES[0].encode(), mtime=0)]
    for array in (np.eye(2), np.full((2, 2, 2), 0.5, ">f2", order="F"), np.array(["a", "b"])):
        np.save(file := io.BytesIO(), array)
        found.append(file.getvalue())
    table = pa.table({"label": ["a", "b"], "p": [{"a": 0.5, "b": 0.5}] * 2, "z": [[1.0, 2.0]] * 2})
    pq.write_table(table, file := io.BytesIO(), compression="none", store_schema=False)
    found.append(file.getvalue())
    arrays = {"logits": np.arange(12, dtype="f4").reshape(2, 2, 3), "input_ids": np.eye(2, dtype=int)}
    for write in (
        partial(np.savez, **arrays),
        partial(np.savez_compressed, **arrays),
        partial(feather.write_feather, table),
    ):
        write(file := io.BytesIO())
        found.append(file.getvalue())
    text = TEXT_TABLES[0].encode()
    return [
        *found,
        safetensors(arrays),
        bz2.compress(text),
        lzma.compress(text),
        pa.compress(text, "zstd", asbytes=True),
    ]


BINARY_TABLES = binary_tables()


def mutated(random, original):
    """Text or bytes, with a few pieces added, removed or repeated."""
    for _ in range(random.choice([1, 1, 2, 3, 6])):
        start, other = random.randint(0, len(original)), random.randint(0, len(original))
        if isinstance(original, bytes):
            piece, length = random.choice([random.randbytes(1), random.choice(PIECES).encode()[:1]]), 1
        else:
            piece = random.choice([random.choice(PIECES), random.choice(PIECES), "", original[other : other + 12]])
            length = random.choice([0, 0, 1, 1, 5])
        original = original[:start] + piece + original[start + length :]
    return original[: random.randint(0, len(original))] if random.random() < 0.05 else original


def numbers(random, path):
    path.write_bytes((text := mutated(random, random.choice(NUMBERS + ODD_NUMBERS))).encode())
    cell_number(text, decimal_comma=True)
    in_cell = cell_number(text)
    with suppress(XentError, OverflowError):
        if (typed := exact_number(text)) is not None:
            assert in_cell == float(typed), f"{in_cell} in a cell, but {typed} typed"


def typed_lists(random, path):
    path.write_bytes((text := mutated(random, random.choice(TYPED))).encode())
    with suppress(XentError):
        assert not any(value != value for row in typed_rows(text, "") for value in row.values[0])


def text_paths(random, path):
    text = written(random, random_rows(random, random.randint(1, 8)), random.choice(",;\t| "))
    path.write_bytes(mutated(random, text).encode())
    size = random.choice([16, 1 << 20])
    fast, plain = (everything_in(path, fast=fast, block_bytes=size) for fast in (True, False))
    assert fast == plain, f"\nfast:  {fast}\nplain: {plain}"


def commands(random, path):
    content = mutated(random, random.choice(TEXT_TABLES + BINARY_TABLES))
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    arguments = [*random.choice(COMMANDS).replace("PATH", str(path)).split(), str(path)]
    with (
        patch.object(stream, "BLOCK_BYTES", random.choice([32, 1 << 20])),
        patch.object(delimited, "SMALL_FILE_BYTES", random.choice([0, math.inf])),
        redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")),
        redirect_stderr(io.TextIOWrapper(io.BytesIO(), "utf-8")),
    ):
        try:
            assert cli.run(arguments) in (0, 1, 2, 3)
        except Exception as error:
            error.add_note(f"xent {' '.join(arguments)}")
            raise


TARGETS = [numbers, typed_lists, text_paths, commands]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="how long to run; 0 tries one input a target")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    options = parser.parse_args()
    deadline, findings = time.monotonic() + options.seconds, Counter()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input")
        for seed in count(options.seed):
            for target in TARGETS:
                try:
                    target(Random(seed), path)
                except Exception as error:
                    origin = traceback.extract_tb(error.__traceback__)[-1]
                    findings[kind := (origin.filename, origin.lineno)] += 1
                    if findings[kind] <= 2:
                        print(f"\n{target.__name__}: --seed {seed} --seconds 0\n{path.read_bytes()[:300]!r}")
                        traceback.print_exception(error, limit=-3, file=sys.stdout)
            if time.monotonic() > deadline:
                break
    print(f"{(seed - options.seed + 1) * len(TARGETS):,} inputs, {findings.total()} findings")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
