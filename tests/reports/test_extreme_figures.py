"""Figures that four decimals or a plain percentage would hide, against mpmath and scipy."""

import mpmath
import numpy as np
import pytest
from report_reading import as_csv, read
from scipy import special, stats


@pytest.mark.parametrize("digits", [2, 7])
def test_digits(xent, digits):
    cell = read(xent, f"selfinfo 0.3 0.6 --digits {digits}").table("event")["−l"][0]
    assert cell == f"{float(-mpmath.log(0.3)):.{digits}f}"


@pytest.mark.parametrize("option", ["", "--all"])
def test_tiny_losses_keep_their_digits(xent, option):
    z = np.linspace(7.5, 40, 25)
    table = read(xent, f"xent --true-col y --pred-col z --logits {option}", as_csv(y=np.ones(25, int), z=z)).table(
        "working"
    )
    losses = [float(mpmath.log1p(mpmath.exp(-each))) for each in z[: len(table.names)]]
    assert list(map(float, table["loss"])) == pytest.approx(losses, rel=1e-4, abs=0)


@pytest.mark.parametrize(("logit", "share"), [(50, ">99.9%"), (-900, "<0.1%")])
def test_a_share_is_never_all_or_nothing_unless_it_is(xent, logit, share):
    # As floats, these two probabilities are exactly 1 and 0.
    assert share in read(xent, f"xent --label 1 --pred 0,{logit} --logits").saying("true class")


def test_a_loss_thousands_of_times_the_baseline(xent):
    y, z = np.arange(30) % 3 == 0, np.full(30, 4000)
    excess = -special.log_expit(np.where(y, z, -z)).mean() / stats.bernoulli.entropy(y.mean()) - 1
    fact = read(xent, "xent --true-col y --pred-col z --logits", as_csv(y=y.astype(int), z=z)).facts["Baseline"]
    (percentage,) = [word for word in fact.split() if word.endswith("%")]
    assert float(percentage[:-1]) == pytest.approx(100 * excess, rel=5e-3)
