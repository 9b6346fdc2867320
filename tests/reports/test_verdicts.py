"""What the reports say: figures by class, verdicts, and explanations of another value."""

import io

import mpmath
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics


def flowing(text):
    return " ".join(text.split())


def as_csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize("classes", [3, 15])
def test_figures_by_class_match_scikit_learn(xent, classes):
    rng = np.random.default_rng(classes)
    labels, weights = rng.integers(classes, size=400), rng.random(400)
    q = rng.dirichlet(np.ones(classes), 400)
    table = as_csv(label=labels, w=weights, **{f"p_{i}": q[:, i] for i in range(classes)})
    document, picks = xent.json("xent --weight-col w", table), q.argmax(axis=1)
    expected = metrics.precision_recall_fscore_support(labels, picks, average=None, sample_weight=weights)
    for key, values in zip(("precision", "recall", "f1", "weight"), expected):
        assert [each[key] for each in document["classes"]] == pytest.approx(values)
    assert document["accuracy"] == pytest.approx(metrics.accuracy_score(labels, picks, sample_weight=weights))
    assert document["brier"] == pytest.approx(metrics.brier_score_loss(labels, q, sample_weight=weights))
    frequencies = np.tile(np.bincount(labels, weights) / weights.sum(), (400, 1))
    assert document["baseline"] == pytest.approx(metrics.log_loss(labels, frequencies, sample_weight=weights))


def test_a_tied_truth_counts_in_the_loss_alone(xent):
    document = xent.json("xent", "y,p\n1,0.9\n0,0.6\n0.5,0.7\n")
    assert document["accuracy"] == 0.5 and [each["weight"] for each in document["classes"]] == [1, 1]
    assert document["value"] == pytest.approx(float(-mpmath.log(0.9 * 0.4 * mpmath.sqrt(0.7 * 0.3)) / 3))


def test_worst_rows_come_first_with_their_lines(xent):
    text = flowing(xent.text("xent", as_csv(y=[1] * 40, p=[0.9] * 30 + [0.01] + [0.9] * 9)))
    assert "The worst rows" in text and "32 1 0 −ln 0.01 4.6052" in text
    assert f"35 others {float(-35 * mpmath.log(0.9)):.4f}" in text


def test_an_infinite_loss_names_its_rows_and_the_mean_of_the_rest(xent):
    table = "y,p\n1,0.5\n1,0\n0,0.5\n"
    assert "(line 3)" in xent.run("xent -q", table).err
    document = xent.json("xent", table)
    assert (document["value"], document["interval"]) == ("inf", None)
    assert document["finite_mean"] == pytest.approx(float(mpmath.log(2)))


def test_groups_have_a_line_each_in_csv(xent):
    text = xent.text("xent --by fold --format csv", "fold,y,p\na,1,0.5\nb,1,0.25\na,0,0.5\n")
    groups = pd.read_csv(io.StringIO(text))
    assert groups[["group", "rows"]].values.tolist() == [["a", 2], ["b", 1]]
    assert groups["cross_entropy"].tolist() == pytest.approx([float(mpmath.log(2)), float(mpmath.log(4))])


@pytest.mark.parametrize(
    ("a", "b", "said"),
    [
        ([0.9, 0.8, 0.85] * 6, [0.6, 0.55, 0.6] * 6, "a is better than b"),
        ([0.9, 0.8, 0.85, 0.9, 0.8], [0.6, 0.55, 0.6, 0.65, 0.55], "a few wrong picks more"),
        ([0.9, 0.6, 0.9, 0.6, 0.9], [0.6, 0.9, 0.6, 0.9, 0.7], "cannot tell a and b apart"),
        ([0.99, 0.99, 0.99, 0.99, 0.45], [0.55] * 5, "Accuracy disagrees: b"),
        ([0.9, 0.8], [0.6, 0.7], "it takes 4 equal rows"),
        ([0.9] * 5, [0.9] * 4 + [0], "a is better than b"),
    ],
)
def test_verdict_on_a_table(xent, a, b, said):
    table = as_csv(y=[1] * len(a), a=a, b=b)
    assert said in flowing(xent.text("compare --true-col y --pred-col b --pred-col a", table))


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("--true 0,1,0 --pred .1,.8,.1 --pred .2,.5,.3", "Both pick the right class, 1, so accuracy cannot"),
        ("--true 0,1,0 --pred .3,.4,.3 --pred .51,.49,0", "Accuracy disagrees: A picks the right class"),
        ("--true 0,1,0 --pred .1,.8,.1 --pred .2,.8,0", "A and B are equally close"),
        ("--true 0 --pred 0.82 --pred 0.98 --gradient", "B is more wrong than A, yet squared error pushes it less"),
    ],
)
def test_verdict_on_typed_predictions(xent, command, said):
    assert said in flowing(xent.text(f"compare {command}"))


def log(value):
    return float(mpmath.log(mpmath.mpf(value)))


TWO_ROWS = "y,p,w\n1,0.8,1\n0,0.4,3\n"
ZERO = "xent --true 0,1,0 --pred 0,0,1"


# The clipping values are what scikit-learn 1.9, Keras 3.16 and PyTorch 2.13 return.
@pytest.mark.parametrize(
    ("command", "stdin", "value", "cause"),
    [
        ("entropy 0.5 0.5", "", 1, "base 2"),
        ("entropy 0.5 0.5", "", log(2) / log(10), "base 10"),
        ("entropy 0.33 0.33 0.33", "", -0.99 * log("0.33"), "no rescaling"),
        ("kl 0.7,0.3 0.4,0.6", "", 0.4 * log(4 / 7) + 0.6 * log(2), "swapped"),
        ("kl 0.7,0.3 0.4,0.6", "", -0.7 * log(0.4) - 0.3 * log(0.6), "cross-entropy in place of KL"),
        ("xent 0.7,0.3 0.4,0.6", "", 0.7 * log(7 / 4) - 0.3 * log(2), "KL in place of cross-entropy"),
        ("xent --label 0 --pred 0.7,0.2,0.1", "", -log(0.7) / 3, "mean over the 3 classes"),
        ("xent --label 0 --pred 0.7,0.2,0.1", "", -log(0.7 * 0.8 * 0.9) / 3, "binary formula"),
        ("xent --label 0 --pred 0.9,0.05,0.05", "", log(1 + 2 * mpmath.exp(-0.85)), "twice"),
        ("xent --label 0 --logits --pred 3,1,1", "", -log(0.6), "logits rescaled"),
        ("xent", "label,win,lose\nwin,0.9,0.1\nlose,0.2,0.8\n", -log(0.1 * 0.2) / 2, "sorted"),
        ("xent", TWO_ROWS, -log(0.8 * 0.6), "the sum in place of the mean"),
        ("xent --sum", TWO_ROWS, -log(0.8 * 0.6) / 2, "the mean in place of the sum"),
        ("xent --weight-col w", TWO_ROWS, -log(0.8 * 0.6**3) / 2, "number of rows"),
        (ZERO, "", 36.04365338911715, "scikit-learn does in float64"),
        (ZERO, "", 15.942384719848633, "scikit-learn does in float32"),
        (ZERO, "", 16.11809539794922, "Keras"),
        ("xent --true 0 --pred 1", "", 15.942384719848633, "Keras"),
        (ZERO, "", -log("1e-15"), "Kaggle"),
        (ZERO, "", -log("1e-6"), "mljar"),
        ("xent --true 1 --pred 0", "", 100, "BCELoss"),
        (f"{ZERO} --bits", "", 36.04365338911715, "float64; and in nats"),
        ("entropy 'normal(0,4)'", "", log(2 * mpmath.pi * mpmath.e * 4) / 2, "variance"),
    ],
)
def test_expect_names_the_cause(xent, command, stdin, value, cause):
    document = xent.json(f"{command} --expect {value!r}", stdin, code=3)
    assert any(cause in each["name"] for each in document["explanations"])


@pytest.mark.parametrize("value", [36.04365338911715, 15.942384719848633, 16.11809539794922, 100])
def test_the_option_that_expect_names_reproduces_the_value(xent, value):
    option = xent.json(f"{ZERO} --expect {value}", code=3)["explanations"][0]["option"]
    assert xent.value(f"{ZERO} {option}") == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize(
    ("value", "code"),
    [("0.69", 0), ("0.7", 0), ("0.6932", 0), ("0.6933", 3), ("1", 3), ("0.69314718", 0), ("0.6931470", 0)],
)
def test_expect_allows_one_unit_of_the_last_digit(xent, value, code):
    assert xent.run(f"entropy 0.5 0.5 --expect {value}").code == code


def test_expect_says_when_nothing_explains_it(xent):
    outcome = xent.run("xent -q --expect 0.123456", TWO_ROWS)
    assert outcome.code == 3 and "None of the conventions" in outcome.err
    assert float(outcome.out) == pytest.approx(-log(0.8 * 0.6) / 2)


def test_a_row_wider_than_the_sample_is_not_taken_for_the_whole_table(xent, monkeypatch):
    monkeypatch.setattr("xentcli.tables.preview.PREVIEW_BYTES", 100)
    monkeypatch.setattr("xentcli.tables.stream.BLOCK_BYTES", 100)
    np.save("z.npy", np.zeros((2, 300)))
    assert xent.value("xent --logits --label 1 --pred z.npy") == pytest.approx(log(300))


def test_float_labels_name_their_columns(xent):
    assert xent.value("xent", "y,0.0,1.0\n0,.8,.2\n1,.4,.6\n") == pytest.approx(-log(0.8 * 0.6) / 2)


def test_more_groups_than_the_limit_are_refused(xent):
    table = "y,p,g\n" + "".join(f"1,0.5,g{i}\n" for i in range(100_001))
    assert "100,000 groups" in xent.refusal("xent --by g", table)
