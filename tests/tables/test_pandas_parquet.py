"""A data frame saved as Parquet reads as the same frame saved as CSV does."""

import mpmath
import pandas as pd
import pytest

LOSS = float(-mpmath.log(mpmath.mpf("0.9") * mpmath.mpf("0.8") * mpmath.mpf("0.6")) / 3)
LABELS, YES = [1, 0, 1], [0.9, 0.2, 0.6]
KEYS = {
    "range": pd.RangeIndex(10, 40, 10),
    "named range": pd.RangeIndex(3, name="id"),
    "numbers": pd.Index([5, 3, 9]),
    "large floats": pd.Index([1e10, 2e10, 3e15], name="id"),
    "days": pd.date_range("2024-01-01", periods=3, name="date"),
    "times": pd.date_range("2024-01-01", periods=3, freq="1500ms", name="time"),
    "times in UTC": pd.date_range("2024-01-01", periods=3, freq="12h", tz="UTC", name="time"),
    "months": pd.period_range("2024-01", periods=3, freq="M", name="month"),
}


@pytest.mark.parametrize("index", KEYS.values(), ids=KEYS)
def test_an_index_pairs_with_the_same_in_csv(xent, index):
    pd.DataFrame({"label": LABELS}, index).to_parquet("a.parquet")
    pd.DataFrame({"p": YES}, index).iloc[[2, 0, 1]].to_csv("b.csv")
    assert xent.value("xent --true a.parquet --pred b.csv") == pytest.approx(LOSS)


@pytest.mark.parametrize("frequency", ["Y", "Q", "Q-MAR", "M", "W", "W-MON", "W-THU", "D", "h", "min"])
def test_periods_have_their_names(xent, frequency):
    periods = pd.period_range("2023-11-15", periods=3, freq=frequency)
    pd.DataFrame({"label": LABELS, "p": YES, "when": periods}).to_parquet("a.parquet")
    groups = xent.json("xent a.parquet --by when")["groups"]
    assert [each["name"] for each in groups] == list(map(str, periods))


def test_an_index_is_not_the_target(xent):
    pd.DataFrame({"sky": list("aabb"), "play": list("yynn")}, [7, 2, 9, 4]).to_parquet("a.parquet")
    assert xent.json("gain a.parquet")["target"] == "play"
