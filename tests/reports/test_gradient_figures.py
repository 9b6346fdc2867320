"""Every figure of `compare --gradient`, against numerical derivatives of the two losses."""

import numpy as np
import pytest
from report_reading import as_csv, cells, close, field, highest, names, read, shows, typed
from scipy import special

HEADINGS, KEYS = ("cross-entropy slope", "squared-error slope"), ("gradient", "quadratic_gradient")


def slopes(p, q):
    """Both losses' derivatives by each logit, for rows of p and q. One column is a yes/no probability."""
    p, q = np.atleast_2d(p, q)
    yes_no = q.shape[1] == 1

    def losses(z):
        out = 1 / (1 + np.exp(-z)) if yes_no else np.exp(z) / np.exp(z).sum(axis=1, keepdims=True)
        cross_entropy = -p * np.log(out) - ((1 - p) * np.log(1 - out) if yes_no else 0)
        return np.array([cross_entropy.sum(axis=1), ((p - out) ** 2).sum(axis=1) / 2])

    # A step along the imaginary axis gives a derivative with no cancellation.
    z = special.logit(q) if yes_no else np.log(q)
    return np.stack([losses(z + 1e-20j * step).imag / 1e-20 for step in np.eye(q.shape[1])], axis=-1)


def test_yes_no_predictions(xent):
    q, command = [0.82, 0.98, 0.3], "compare --true 0 --pred 0.82 --pred 0.98 --pred 0.3 --gradient --bits"
    expected = slopes(np.zeros((3, 1)), np.c_[q])  # in nats, whatever the unit
    report, results = read(xent, command), xent.json(command)["results"]
    table = report.table(*HEADINGS)
    assert (table["y"], table["q"]) == (cells([0, 0, 0]), cells(q))
    for heading, key, values in zip(HEADINGS, KEYS, expected):
        assert table[heading] == cells(values[:, 0])
        assert np.array(field(results, key)) == close(values)
    plain, quadratic = expected[:, :, 0]
    assert report.saying("more wrong") == names("B", "A")
    assert report.saying("more wrong") == shows(quadratic[1], quadratic[0])
    assert report.saying("pushes it more") == shows(plain[1], plain[0])


def test_no_lesson_is_drawn_where_both_losses_push_the_worse_model_harder(xent):
    assert (np.diff(slopes(np.zeros((2, 1)), [[0.2], [0.5]]), axis=1) > 0).all()
    assert not read(xent, "compare --true 0 --pred 0.2 --pred 0.5 --gradient").all_saying("more wrong")


def test_predictions_of_several_classes(xent):
    p, q = np.array([0.2, 0.7, 0.1]), np.array([[0.5, 0.2, 0.3], [0.02, 0.01, 0.97]])
    command, expected = f"compare --true {typed(p)} --pred {typed(q[0])} --pred {typed(q[1])} --gradient", slopes(p, q)
    report, results = read(xent, command), xent.json(command)["results"]
    lengths = np.linalg.norm(expected, axis=2)
    for model, table in enumerate(report.tables("class", *HEADINGS)):
        assert (table.title, table["p"], table["q"]) == ("AB"[model], cells(p), cells(q[model]))
        assert [table[heading] for heading in HEADINGS] == [cells(values) for values in expected[:, model]]
    assert model == 1
    assert [report.table(title="length")[heading] for heading in HEADINGS] == [cells(each) for each in lengths]
    assert np.array([field(results, key) for key in KEYS]) == close(expected)
    assert report.saying("more wrong") == shows(lengths[1, 1], lengths[1, 0])


def test_many_classes_are_cut_to_the_steepest(xent):
    p, q = np.random.default_rng(14).dirichlet(np.ones(25), 2)
    table, plain = read(xent, f"compare {typed(p)} {typed(q)} --gradient").table(*HEADINGS), slopes(p, q)[0, 0]
    top = highest(abs(plain), len(table.names))
    assert (table.names, table[HEADINGS[0]]) == (cells(top), cells(plain[top]))


def test_a_typed_list_of_questions_has_a_slope_for_each(xent):
    (result,) = xent.json("compare --true 1,0,1 --pred 0.9,0.3,0.4 --binary --gradient")["results"]
    assert np.array([result[key] for key in KEYS]) == close(slopes(np.c_[[1, 0, 1]], np.c_[[0.9, 0.3, 0.4]])[:, :, 0])


@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize("classes", [1, 3], ids=["yes/no", "three classes"])
def test_a_table(xent, classes, weighted):
    rng = np.random.default_rng(15)
    labels, weights = rng.integers(max(classes, 2), size=50), rng.integers(1, 9, 50) / 2
    z = rng.normal(0, 3, (2, 50, classes))
    p, q = (labels[:, None], special.expit(z)) if classes == 1 else (np.eye(3)[labels], special.softmax(z, axis=2))
    columns = {f"{name}_{i if classes > 1 else 1}": each[:, i] for name, each in zip("ab", q) for i in range(classes)}
    command = "compare --true-col y --pred-col 'a_*' --pred-col 'b_*' --gradient" + " --weight-col w" * weighted
    stdin, weights = as_csv(y=labels, w=weights, **columns), weights if weighted else np.ones(50)
    sizes = []
    for each, result in zip(q, xent.json(command, stdin)["results"], strict=True):
        expected, far_off = slopes(p, each), abs(each - p).max(axis=1) > 0.9
        assert np.array([result[key] for key in KEYS]) == close(np.average(expected, axis=1, weights=weights))
        lengths = np.linalg.norm(expected, axis=2)
        sizes += [np.average(lengths, axis=1, weights=weights * chosen) for chosen in (1, far_off)]
    table = read(xent, command, stdin).table(*HEADINGS)
    assert [table[heading] for heading in HEADINGS] == [cells(column) for column in np.transpose(sizes)]
