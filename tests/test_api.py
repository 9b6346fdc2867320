"""The Python functions: what they take, what they refuse, and that they agree with other libraries."""

import math
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from sklearn import metrics

from xentcli import (
    XentError,
    cross_entropy,
    entropy,
    information_gain,
    kl_divergence,
    log_loss,
    self_information,
    softmax,
)

pytestmark = pytest.mark.filterwarnings("error")

QUARTERS = [0.5, 0.25, 0.25]
PRED = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3], [0.2, 0.2, 0.6], [0.5, 0.4, 0.1]]
LABELS = [0, 1, 2, 1]
PETS = ["dog", "cat", "bird", "cat"]
LOSS = -math.log(0.7 * 0.6 * 0.6 * 0.4) / 4
YES = [0.9, 0.2, 0.6]
YES_LOSS = -math.log(0.9 * 0.8 * 0.6) / 3


def close(expected):
    return pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    "p",
    [
        QUARTERS,
        (2, 1, 1),
        [Fraction(1, 2), Decimal("0.25"), 0.25],
        Counter("aabc"),
        Counter("aabc").values(),
        np.array([200, 100, 100], np.uint8),
        np.array([2**62, 2**61, 2**61]),
        [2 * 10**30, 10**30, 10**30],
        *(np.array(QUARTERS, kind) for kind in (np.float16, np.float32, np.longdouble, ">f8", object)),
        np.ma.array(QUARTERS),
        pd.Series(QUARTERS, index=[7, 7, 3]),
        pd.Series(QUARTERS, dtype="Float64"),
        pd.Series([2, 1, 1], dtype="Int64"),
        pd.Series(QUARTERS, dtype="category"),
    ],
)
def test_any_array_like_is_a_distribution(p):
    value = entropy(p, base=2)
    assert (type(value), value) == (float, close(1.5))


def test_one_number_is_a_probability_of_yes():
    assert entropy(0.3) == entropy([0.3]) == close(stats.entropy([0.3, 0.7]))
    assert [entropy(0), entropy(1), entropy(True)] == [0, 0, 0]
    assert cross_entropy(1, np.float64(0.82)) == close(-math.log(0.82))
    assert self_information(0.25, base=2) == 2
    assert self_information(0, logits=True) == entropy(0, logits=True) == close(math.log(2))
    assert math.copysign(1, self_information(1)) == 1


@pytest.mark.parametrize("shape", [(5,), (1, 5), (4, 3), (2, 3, 70), (300, 150, 4)])
def test_work_is_along_the_last_axis_in_any_layout(shape):
    p, q = np.random.default_rng(0).dirichlet(np.ones(shape[-1]), (2, *shape[:-1]))
    for got, expected in [
        (entropy(p), stats.entropy(p, axis=-1)),
        (kl_divergence(p, q, base=10), stats.entropy(p, q, axis=-1, base=10)),
        (cross_entropy(p, q), -special.xlogy(p, q).sum(axis=-1)),
        (softmax(p, temperature=0.5), special.softmax(2 * p, axis=-1)),
        (self_information(p), -np.log(p)),
    ]:
        np.testing.assert_allclose(got, expected, rtol=1e-9, strict=True)
    strided = np.repeat(q, 2, axis=-1)[..., ::2]
    np.testing.assert_array_equal(kl_divergence(np.asfortranarray(p), strided), kl_divergence(p, q))


def test_one_side_is_broadcast():
    assert cross_entropy([0, 1, 0], PRED) == close(-np.log(PRED)[:, 1])
    assert kl_divergence(np.array(PRED)[:, None], PRED).shape == (4, 4)


@pytest.mark.parametrize(
    ("true", "pred"),
    [
        ({"a": 0.8, "b": 0.2}, {"b": 0.3, "c": 0.1, "a": 0.6}),
        ({"A": 0.8, "B": 0.2}, {"b": 0.3, "c": 0.1, "a": 0.6}),
        (pd.Series({"a": 0.8, "b": 0.2, "c": 0}), pd.Series({"p_c": 0.1, "p_b": 0.3, "p_a": 0.6})),
        (pd.Series([0.8, 0.2]), pd.Series([0.1, 0.3, 0.6], index=pd.RangeIndex(2, -1, -1))),
        (pd.Series([0.8, 0.2, 0]), {1: 0.3, 0: 0.6, 2: 0.1}),
        (pd.Series([0.8, 0.2, 0]), pd.Series([0.6, 0.3, 0.1], index=[10, 30, 20])),
        ([0.8, 0.2, 0], {"z": 0.6, "y": 0.3, "x": 0.1}),
        ({"a": [0.8] * 3, "b": [0.2] * 3}, pd.DataFrame({"c": [0.1] * 3, "b": [0.3] * 3, "a": [0.6] * 3})),
    ],
)
def test_classes_match_by_name_where_both_have_names(true, pred):
    assert cross_entropy(true, pred) == close(-0.8 * math.log(0.6) - 0.2 * math.log(0.3))


def test_a_name_that_the_prediction_lacks_has_no_mass():
    assert cross_entropy({"a": 0.5, "b": 0.5}, {"a": 1}) == math.inf
    assert cross_entropy({"a": 1, "b": 0}, {"a": 0, "c": 0}, logits=True) == close(math.log(2))


@pytest.mark.parametrize(
    ("labels", "pred", "options"),
    [
        (LABELS, PRED, {}),
        (iter(LABELS), PRED, {}),
        (np.array(LABELS, np.uint8)[:, None], PRED, {}),
        (np.array(LABELS, np.float32), pd.DataFrame(PRED), {}),
        (np.reshape(LABELS, (2, 2)), np.reshape(PRED, (2, 2, 3)), {}),
        (np.eye(3)[LABELS].tolist(), PRED, {}),
        (LABELS, np.log(PRED) + 5, {"logits": True}),
        (LABELS, np.multiply(PRED, 10), {"normalize": True}),
        (pd.Series(LABELS, index=[9, 2, 5, 1], dtype="Int64"), pd.DataFrame(PRED, dtype="Float64"), {}),
        ([1, 2, 3, 2], PRED, {"classes": range(1, 4)}),
        ([1, 2, 3, 2], pd.DataFrame(PRED, columns=range(1, 4)), {}),
        (PETS, PRED, {"classes": np.array(PETS[:3])}),
        (pd.Series(PETS, dtype="category"), pd.DataFrame(PRED, columns=["p_dog", "p_cat", "p_bird"]), {}),
        (pd.Series(PETS, dtype="string"), dict(zip(PETS, np.transpose(PRED))), {}),
        (pd.get_dummies(PETS), pd.DataFrame(PRED, columns=PETS[:3]), {}),
    ],
)
def test_labels_with_a_vector_each(labels, pred, options):
    assert log_loss(labels, pred, **options) == close(LOSS)


@pytest.mark.parametrize(
    ("labels", "pred", "options"),
    [
        ([1, 0, 1], YES, {}),
        ([[1], [0], [1]], YES, {}),
        ([True, False, True], np.array(YES)[:, None], {}),
        ([1, -1, 1], special.logit(YES), {"logits": True}),
        (["yes", "no", "yes"], pd.Series(YES, index=[5, 3, 4]), {}),
        (pd.Series([True, False, True], dtype="boolean"), pd.Series(YES, name=0), {}),
        (["cat", "dog", "cat"], YES, {"positive": "cat"}),
        (["cat", "dog", "cat"], YES, {"classes": ["dog", "cat"]}),
        (["cat", "dog", "cat"], pd.Series(YES, name="p_cat"), {}),
        ([0, 1, 0], pd.Series(YES, name="p_0"), {}),
        ([0, 1, 0], YES, {"positive": 0}),
    ],
)
def test_labels_with_one_probability_each(labels, pred, options):
    assert log_loss(labels, pred, **options) == close(YES_LOSS)


def test_soft_labels():
    assert log_loss([0.25, 1], [0.5, 0.5]) == close(math.log(2))


@pytest.mark.parametrize("classes", [2, 7])
def test_log_loss_agrees_with_scikit_learn(classes):
    rng, rows = np.random.default_rng(1), 70_000
    labels, pred, weights = rng.integers(classes, size=rows), rng.dirichlet(np.ones(classes), rows), rng.random(rows)
    pred[:5] = np.eye(classes)[0]
    pred = pred[:, 1] if classes == 2 else pred
    for chosen in (None, weights):
        expected = metrics.log_loss(labels, pred, sample_weight=chosen)
        assert log_loss(labels, pred, weights=chosen, clip=2**-52) == close(expected)


@pytest.mark.parametrize(
    "feature",
    [
        "aaabbb",
        (letter for letter in "aaabbb"),
        [None, math.nan, pd.NA, "b", "b", "b"],
        [0.1, 0.2, 0.3, 0.4, 0.5, 0.6],
        np.ma.array([1, 2, 3, 1, 1, 1], mask=[1, 1, 1, 0, 0, 0]),
        pd.Series([1, 1, 1, None, None, None], dtype="Int64", index=range(6, 0, -1)),
        pd.Categorical(["Sunny", "sunny", "Sunny", "Rain", "Rain", "Rain"], ["Snow", "Rain", "Sunny", "sunny"]),
        pd.DataFrame({"wet": [True] * 3 + [False] * 3}),
    ],
)
def test_any_sequence_is_a_feature(feature):
    assert information_gain(feature, list("yyynnn")) == close(1)


def test_inputs_are_left_as_they_were():
    scores = np.array([[np.inf, 0, 1], [1, -np.inf, 2]])
    p, labels, weights = np.array(PRED[:2]), np.array([0, 2]), np.array([0.0, 2])
    arrays = scores, p, labels, weights
    for array in arrays:
        array.flags.writeable = False
    results = [softmax(scores), self_information(p), entropy(p), kl_divergence(p, scores, logits=True, clip=0.1)]
    assert log_loss(labels, p, weights=weights) == close(-math.log(0.3))
    assert information_gain(weights, labels, weights=weights) == 0
    assert not any(np.shares_memory(result, array) for result in results for array in arrays)


def test_infinity_is_an_answer_even_where_numpy_is_set_to_raise():
    with np.errstate(all="raise"):
        assert log_loss(np.ones(300_000, int), np.zeros(300_000)) == math.inf
        assert softmax([1e300, -1e300]).tolist() == [1, 0]
        assert np.geterr()["divide"] == "raise"


LATE_FAULT = np.full((3, 50_000, 2), 0.5)
LATE_FAULT[2, 40_000, 1] = np.nan


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: entropy([0.5, 0.2]), r"p adds up to 0.7, not 1.\nAdd normalize=True \(.*\nAdd logits=True \("),
        (lambda: entropy([0.5, -0.5]), r"p\[1\] is -0.5(?s:.*)logits=True"),
        (lambda: entropy(1.5), r"p is 1.5(?s:.*)logits=True"),
        (lambda: entropy({"a": 0.5, "b": None}), r"p\['b'\] is NaN"),
        (lambda: entropy(LATE_FAULT), r"p\[2, 40000, 1\] is NaN"),
        (lambda: entropy(pd.DataFrame([[0.5, None]], dtype="Float64")), r"p\[0, 1\] is NaN"),
        (lambda: entropy(np.ma.array([0.5, 0.5], mask=[0, 1])), r"p\[1\] is NaN"),
        (lambda: entropy([0, 0]), "adds up to 0"),
        (lambda: entropy([]), "p is empty"),
        (lambda: entropy({}), "p is empty"),
        (lambda: entropy({0.4, 0.6}), "not a set"),
        (lambda: entropy([[1], [0.5, 0.5]]), "different lengths"),
        (lambda: entropy("half"), "real numbers"),
        (lambda: entropy([1j, 1]), "real numbers"),
        (lambda: entropy([10**400, 1]), "range of floats"),
        (lambda: entropy(QUARTERS, base=1), "base must be a number above 1"),
        (lambda: entropy(QUARTERS, base="two"), "base must be"),
        (lambda: self_information([3, 1]), "normalize=True"),
        (lambda: softmax([1, 2], temperature=0), "temperature must be"),
        (lambda: softmax([1, 2], temperature=None), "temperature must be"),
        (lambda: softmax([np.inf, np.inf]), "more than one class"),
        (lambda: softmax([-np.inf, -np.inf]), "every class"),
        (lambda: cross_entropy([0, 0], [0.5, 0.5]), r"true adds up to 0, not 1\.$"),
        (lambda: cross_entropy([0, -1, 2], PRED), r"true\[1\] is -1"),
        (lambda: cross_entropy(1, QUARTERS), "use log_loss"),
        (lambda: cross_entropy(PRED[:3], PRED), r"shape \(3, 3\)"),
        (lambda: cross_entropy({"a": [1], "b": [0]}, {"c": [1], "b": [0]}), "same names"),
        (lambda: entropy(32), "32 alone"),
        (lambda: kl_divergence(1, 0.5, clip=0.5), "clip must be"),
        (lambda: log_loss([0, 1, 3, 1], PRED), r"labels\[2\] has the label '3'(?s:.*)classes="),
        (lambda: log_loss([0, -100, 2, 1], PRED), r"labels\[1\] has the label '-100'"),
        (lambda: log_loss([0, 0.5, 2, 1], PRED), r"labels\[1\] has the label '0.5'"),
        (lambda: log_loss(PETS, PRED), "classes="),
        (lambda: log_loss(["dog", math.nan], PRED[:2], classes=PETS[:3]), r"labels\[1\] is missing"),
        (lambda: log_loss(np.ma.array([1, 0, 1], mask=[0, 1, 0]), YES), r"labels\[1\] is missing"),
        (lambda: log_loss(["a", "b", "a"], YES), "positive="),
        (lambda: log_loss([0, 1, 2], YES), "positive="),
        (lambda: log_loss(["a", "b", "a"], YES, positive="c"), "the label 'c'"),
        (lambda: log_loss(LABELS, PRED, positive=1), "one probability a row"),
        (lambda: log_loss(LABELS, PRED, classes=[]), "classes has 0 names"),
        (lambda: log_loss([], PRED), "one label for each row"),
        (lambda: log_loss(np.zeros((2, 3), int), np.full((3, 2, 2), 0.5)), "one label for each row"),
        (lambda: log_loss([[1, 0], [1]], PRED[:2]), "different lengths"),
        (lambda: log_loss([1, 0], [0.5, 2]), r"pred\[1\] is 2"),
        (lambda: log_loss([1, 0], [0.5, 0.5], weights={0: 1, 1: 3}), "weights must be a sequence"),
        (lambda: log_loss([1, 0], [0.5, 0.5], weights=[1, -1]), r"weights\[1\] is -1"),
        (lambda: log_loss([1, 0], [0.5, 0.5], weights=[0, 0]), "all 0"),
        (lambda: log_loss([1, 0], [0.5, 0.5], weights=[1]), "1 values for 2 rows"),
        (lambda: information_gain("ab", "abc"), "target has 3"),
        (lambda: information_gain("ab", ["a", None]), r"target\[1\] is missing"),
        (lambda: information_gain(5, 5), "feature must be a sequence"),
        (lambda: information_gain(pd.DataFrame({"a": [1, 2], "b": [1, 2]}), "ab"), "feature must be a sequence"),
    ],
)
def test_errors_say_what_is_wrong_in_the_callers_terms(call, message):
    with pytest.raises(ValueError, match=message) as caught:
        call()
    assert isinstance(caught.value, XentError)
    assert "--" not in str(caught.value)


def test_using_the_functions_loads_nothing_that_only_the_command_needs():
    script = (
        "import sys, xentcli; xentcli.log_loss(['no'], [0.5]); xentcli.information_gain('ab', 'ab');"
        "print({'click', 'rich', 'pyarrow', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
