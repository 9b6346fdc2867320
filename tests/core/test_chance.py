"""The tails of Student's t and chi-square, against scipy's."""

import numpy as np
import pytest
from scipy import stats

from xentcli.core.chance import chi_square_tail, student_quantile, student_quantiles


@pytest.mark.parametrize("miss", [0.05, 1e-3, 1e-9])
def test_students_quantile(miss):
    freedoms = [3, 3.25, 9, 40.5, 999, 1000, 1e9, np.inf]
    assert [student_quantile(miss, each) for each in freedoms] == pytest.approx(stats.t.isf(miss / 2, freedoms), 1e-7)


def test_many_quantiles_at_once():
    freedoms = np.geomspace(9, 1e6, 500)
    assert student_quantiles(0.001, freedoms) == pytest.approx(stats.t.isf(0.0005, freedoms), 1e-5)


@pytest.mark.parametrize("freedom", [1, 2, 9, 100, 20_000])
def test_the_tail_of_chi_square(freedom):
    statistics = [0, *stats.chi2.isf([0.999, 0.5, 0.05, 1e-10, 1e-200], freedom), np.inf]
    found = [chi_square_tail(each, freedom) for each in statistics]
    assert found == pytest.approx(stats.chi2.sf(statistics, freedom), rel=1e-8, abs=0)
