"""The bars beside a report's rows are in proportion to the figures that they stand for."""

import numpy as np
import pytest
from report_reading import as_csv, bar_lengths, typed
from scipy import special, stats

P = np.array([0.3, 0.6, 0.1])
ROWS = np.random.default_rng(20).dirichlet([1, 1, 1], 30)
ENTROPIES = np.sort(stats.entropy(ROWS, axis=1))
# The command, its input, and the figure behind each bar.
BARS = {
    "selfinfo": (f"selfinfo {typed(P)}", "", -np.log(P)),
    "entropy": (f"entropy {typed(P)}", "", P),
    "softmax": ("softmax 0.5 1 -0.5", "", special.softmax([0.5, 1, -0.5])),
    "xent": (f"xent --label 0 --pred {typed(P)}", "", P),
    "compare": ("compare --true 1 --pred 0.3 --pred 0.6 --pred 0.1", "", np.sort(-np.log(P))),
    "groups": ("xent --true-col y --pred-col q --by g", as_csv(y=[1, 1, 1], q=P, g=list("abc")), -np.log(P)),
}


@pytest.mark.parametrize(("command", "stdin", "values"), BARS.values(), ids=BARS)
def test_bars_are_in_proportion(xent, command, stdin, values):
    lengths = bar_lengths(xent, command, stdin)[-len(values) :]
    assert lengths.max() >= 6
    assert lengths == pytest.approx(values / values.max() * lengths.max(), abs=0.15)


def test_an_infinite_bar_is_longer_than_any_other(xent):
    likely, rare, impossible = bar_lengths(xent, "selfinfo 0.6 0.1 0")
    assert likely < rare < impossible


def test_both_ends_of_a_long_table_share_one_scale(xent):
    lengths = bar_lengths(xent, "entropy", as_csv(**dict(zip("abc", ROWS.T))))
    half = len(lengths) // 2
    values = np.array([*ENTROPIES[::-1][:half], *ENTROPIES[:half]])
    assert lengths == pytest.approx(values / values.max() * lengths.max(), abs=0.15)
