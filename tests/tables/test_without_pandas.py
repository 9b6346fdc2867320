"""The fast readers need pyarrow alone. `make oldest` runs these on the oldest libraries, with no pandas installed."""

import json
import subprocess
import sys

import mpmath
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

LOSS = float(-mpmath.log(mpmath.mpf("0.9") * mpmath.mpf("0.8")) / 2)
ROWS = 30_000
COLUMNS = {"id": list(range(ROWS)), "label": [1, 0] * (ROWS // 2), "probs": [[0.1, 0.9], [0.8, 0.2]] * (ROWS // 2)}


def value_of(folder, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "xentcli", "xent", *arguments.split(), "-q"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0 and "pandas.core" not in done.stderr, done.stderr[-2000:]
    return float(done.stdout)


def test_parquet_beside_unused_lists_of_nanoseconds(tmp_path):
    times = pa.array([[1, 2]] * ROWS, pa.list_(pa.timestamp("ns")))
    pq.write_table(pa.table(COLUMNS | {"times": times, "w": [2] * ROWS}), tmp_path / "a.parquet")
    assert value_of(tmp_path, "a.parquet --weight-col w") == pytest.approx(LOSS)


def test_json_lines_joined_with_csv(tmp_path):
    rows = (json.dumps({"id": row, "probs": probs}) for row, probs in zip(COLUMNS["id"], COLUMNS["probs"]))
    (tmp_path / "b.jsonl").write_text("\n".join(rows))
    (tmp_path / "a.csv").write_text("id,label\n" + "".join(f"{row}.0,{1 - row % 2}\n" for row in reversed(range(ROWS))))
    assert value_of(tmp_path, "--true a.csv --pred b.jsonl") == pytest.approx(LOSS)
