"""A value worked out under another convention is traced back to that convention."""

import warnings

import numpy as np
import pytest
from scipy import special, stats
from scipy.spatial import distance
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


@pytest.mark.parametrize(("row", "value"), [("1,0", 15.424948692321777), ("0,1", 15.33323860168457)])
def test_keras_2_adds_epsilon_inside_the_log(xent, row, value):
    """The values are Keras 2.15's."""
    assert "Keras 2" in causes(xent, "xent --pred-col p", value, f"y,p\n{row}\n")


@pytest.mark.parametrize("divisor", [1 + 3 + 3, 3])
def test_pytorch_weighs_each_term_of_a_smoothed_truth(xent, divisor):
    q, weights = np.array([P, Q, Q[::-1]]), np.array([1, 3, 2])
    total = -((0.8 * np.eye(3)[[0, 1, 1]] + 0.2 / 3) * weights * np.log(q)).sum()
    table = "label,a,b,c\n" + "".join(f"{label},{a},{b},{c}\n" for label, (a, b, c) in zip("abb", q))
    assert "PyTorch" in causes(xent, "xent --smooth 0.2 --class-weights 1,3,2", total / divisor, table)


def test_a_float32_sum(xent):
    q = np.random.default_rng(1).uniform(0.01, 0.99, 30_000).round(3)
    value = np.cumsum(-np.log(q), dtype=np.float32)[-1] / np.float32(len(q))
    assert "float32" in causes(xent, "xent", value, "y,p\n" + "".join(f"1,{each}\n" for each in q))


@pytest.mark.parametrize("unit", ["--nats", "--bits"])
@pytest.mark.parametrize("base", [None, 2])
@pytest.mark.parametrize(("power", "cause"), [(1, "distance"), (2, "divergence in place")])
def test_jensen_shannon_for_kl(xent, unit, base, power, cause):
    assert cause in causes(xent, f"kl 0.7,0.2,0.1 0.3,0.45,0.25 {unit}", distance.jensenshannon(P, Q, base) ** power)
