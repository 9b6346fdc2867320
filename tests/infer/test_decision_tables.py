"""Which columns `gain` takes, and as what."""

import math
import random

import pytest
from sklearn.metrics import mutual_info_score

from xentcli.tables import stream
from xentcli.tables.csv import delimited

TARGET = list("yynnyn")


def table(**columns):
    return "\n".join(",".join(map(str, row)) for row in [columns, *zip(*columns.values())]) + "\n"


def gain(feature, target=TARGET):
    return mutual_info_score(list(map(str, feature)), target) / math.log(2)


def best_threshold(feature, target=TARGET):
    return max(
        gain([value if value == "" else value <= cut for value in feature], target) for cut in set(feature) - {""}
    )


def gains(xent, text, options=""):
    return {result["name"]: result["value"] for result in xent.json(f"gain {options}", text)["results"]}


def test_ids_are_left_out(xent):
    text = table(userID="aabbcc", name="uvwxyz", day=[3, 1, 2, 6, 5, 4], f="aaabbb", t=TARGET)
    assert gains(xent, text) == pytest.approx({"f": gain("aaabbb")})
    assert gains(xent, text, "--categorical name").keys() == {"name", "f"}


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        ([1, 3, 2, 2, 3, 1], "", gain),
        ([1, 3, 2, 2, 3, 1], "--numeric f", best_threshold),
        ([1, 9, 2, 2, 3, 1], "", best_threshold),
        ([1, 9, 2, 2, 3, 1], "--categorical f", gain),
        ([0.5, 3, 2, 2, 3, 0.5], "", best_threshold),
        ([0.5, "", 2, 1, "", 3], "", best_threshold),
        (["a", "", "NA", "NA", "", "a"], "", gain),
        (["1", "3+", "2", "2", "3+", "1"], "", gain),
        ([""] * 6, "", gain),
    ],
)
def test_numeric_or_categorical(xent, values, options, expected):
    assert gains(xent, table(f=values, t=TARGET), options) == pytest.approx({"f": expected(values)})


def test_a_missing_target_needs_permission(xent):
    text = table(f="aaabbba", t=[*TARGET, ""])
    assert "--skip-missing" in xent.refusal("gain", text)
    assert xent.value("gain --skip-missing", text) == pytest.approx(gain("aaabbb"))


def test_the_target_cannot_be_the_weight(xent):
    assert "--weight-col" in xent.refusal("gain --target n --weight-col n", table(f="aab", n=[1, 2, 1]), code=2)


def test_a_default_header_above_words_is_a_header(xent):
    assert gains(xent, table(**{"0": "aaabbb", "1": TARGET})) == pytest.approx({"0": gain("aaabbb")})


def test_shuffled_row_numbers_are_left_out_of_a_long_table(xent):
    numbers = random.Random(0).sample(range(12_000), 12_000)
    assert gains(xent, table(n=numbers, f="aaabbb" * 2000, t=TARGET * 2000)) == pytest.approx({"f": gain("aaabbb")})


@pytest.mark.parametrize("seed", range(4))
def test_weights_count_as_repeated_rows_across_blocks(xent, monkeypatch, seed):
    monkeypatch.setattr(stream, "BLOCK_BYTES", 512)
    monkeypatch.setattr(delimited, "SMALL_FILE_BYTES", 0)
    draw = random.Random(seed).choices
    words, sizes = draw(["red", "green", "blue", ""], k=200), draw([0.5, 1.5, 2, 7], k=200)
    target, counts = draw("abc", k=200), draw(range(4), k=200)

    def repeated(column):
        return [value for value, count in zip(column, counts) for _ in range(count)]

    expected = [gain(repeated(words), repeated(target)), best_threshold(repeated(sizes), repeated(target))]
    text = table(f=words, g=sizes, t=target, n=counts)
    assert xent.values("gain --weight-col n", text) == pytest.approx(expected, rel=1e-9)
