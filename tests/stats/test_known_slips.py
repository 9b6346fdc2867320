"""A value worked out under another convention is traced back to that convention."""

import warnings

import numpy as np
import pytest
from scipy import special, stats
from sklearn.metrics import log_loss

P, Q, Z = np.array([0.7, 0.2, 0.1]), np.array([0.3, 0.45, 0.25]), np.array([2.0, 1.0, 0.5])
PAIR = "xent --true 0.7,0.2,0.1 --pred 0.3,0.45,0.25"


def causes(xent, command, value, stdin=""):
    return str(xent.json(f"{command} --expect {value:.7f}", stdin, code=3)["explanations"])


@pytest.mark.parametrize(
    ("command", "value", "cause"),
    [
        (PAIR, -P @ np.log2(Q), "another base"),
        (PAIR, -Q @ np.log(P), "swapped"),
        (PAIR, stats.entropy(P, Q), "KL in place of"),
        (PAIR, -P @ special.log_softmax(Q), "applied twice"),
        (PAIR, -P @ np.log(Q) / 3, "mean over the 3 classes"),
        (PAIR, -np.mean(P * np.log(Q) + (1 - P) * np.log(1 - Q)), "binary formula"),
        ("xent --true 0.7,0.2,0.1 --pred 2,1,0.5 --logits", -P @ np.log(Z / Z.sum()), "logits rescaled"),
        ("xent --true 1,0 --pred 0.5,0.49", -np.log(0.5), "no rescaling"),
    ],
)
def test_slips_on_one_pair(xent, command, value, cause):
    assert cause in causes(xent, command, value)


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_scikit_learns_clipping(xent, kind):
    value = log_loss([1, 0, 1], np.array([0, 1, 0.75], kind))
    assert f"scikit-learn does in {kind.__name__}" in causes(xent, "xent", value, "y,p\n1,0\n0,1\n1,0.75\n")


def test_scikit_learns_sorted_columns(xent):
    with warnings.catch_warnings(action="ignore"):
        value = log_loss(["dog", "bird"], [P, Q], labels=["dog", "bird", "cat"])
    assert "sorted" in causes(xent, "xent", value, "label,dog,bird,cat\ndog,0.7,0.2,0.1\nbird,0.3,0.45,0.25\n")
