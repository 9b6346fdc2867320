"""What counts as a number, typed or in a cell."""

import math
from fractions import Fraction

import pytest

from xentcli.errors import XentError
from xentcli.tables.table import list_cell
from xentcli.text.numbers import cell_number, exact_number


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (".5", Fraction(1, 2)),
        ("1e-400", Fraction(1, 10**400)),
        ("1 / 3", Fraction(1, 3)),
        ("12.5%", Fraction(1, 8)),
        ("−０．２５", Fraction(-1, 4)),
        ("-inf", -math.inf),
    ],
)
def test_typed_numbers_are_exact(text, value):
    assert exact_number(text) == value


@pytest.mark.parametrize("text", ["2²", "1/0", "1_000", "0x10", "1e", ".", "1/2/2024", "%", "--1", "1.2.3", "٣"])
def test_near_misses_are_not_numbers(text):
    assert exact_number(text) is None
    assert cell_number(text) is None


def test_a_long_run_of_digits_before_a_letter():
    assert exact_number("1" * 1_000_000 + "x") is None


def test_the_limit_on_a_typed_exponent():
    assert exact_number("1e9999") == 10**9999
    with pytest.raises(XentError, match="±9999"):
        exact_number("1e-10000")


@pytest.mark.parametrize(
    ("text", "with_points", "with_commas"),
    [
        ("0.5", 0.5, 0.5),
        ("0,5", None, 0.5),
        ("1,234", None, 1.234),
        ("1.234", 1.234, None),
        ("1,234.5", 1234.5, None),
        ("1.234,5", None, 1234.5),
        ("1,234,567", 1234567, None),
        ("1 234", 1234, 1234),
        ("12,5 %", None, 0.125),
        ("TRUE", 1, 1),
    ],
)
def test_decimal_and_thousands_marks(text, with_points, with_commas):
    assert (cell_number(text), cell_number(text, decimal_comma=True)) == (with_points, with_commas)


@pytest.mark.parametrize("text", ["", " ", "NA", "NaN", "#N/A", "null", "-nan(ind)"])
def test_missing_cells(text):
    assert math.isnan(cell_number(text))


@pytest.mark.parametrize("text", ["[0.25, 0.75]", "[0.25 0.75]", "c(1/4, 3/4)", "tensor([0.25, 0.75])", "[[.25, .75],"])
def test_lists_in_cells(text):
    assert list(list_cell(text)) == [0.25, 0.75]


@pytest.mark.parametrize("text", ["[0.25,, 0.75]", "[0.25, ..., 0.75]", "[a, b]", "[[1], [2]]"])
def test_cells_that_are_not_lists_of_numbers(text):
    assert list_cell(text) is None
