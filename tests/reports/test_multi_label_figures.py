"""Every figure for a table whose rows hold several yes/no questions, against scikit-learn."""

import numpy as np
import pytest
from report_reading import (
    BIT,
    as_csv,
    assert_spread,
    cells,
    close,
    comes_to,
    highest,
    line,
    mean_interval,
    names,
    panels,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import special, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

RNG = np.random.default_rng(9)
ROWS, TAGS = 40, np.array(["funny", "sad", "long", "old"])
Y = (RNG.random((ROWS, 4)) < [0.3, 0.6, 0.45, 0.75]).astype(int)
Q = special.expit(2 * Y - 1 + RNG.normal(0, 1.4, Y.shape))
LOSSES = -stats.bernoulli.logpmf(Y, Q)
WEIGHTS, TAG_WEIGHTS = RNG.integers(1, 9, ROWS) / 2, np.array([1, 4, 2, 0.5])
TABLE = as_csv(w=WEIGHTS, **{f"t_{tag}": y for tag, y in zip(TAGS, Y.T)}, **dict(zip(TAGS, Q.T)))


def command(questions=4):
    return (
        f"xent --binary --true-col {typed('t_' + tag for tag in TAGS[:questions])} --pred-col {typed(TAGS[:questions])}"
    )


@pytest.mark.parametrize(
    ("options", "weights"),
    [
        ("", np.ones(Y.shape)),
        ("--weight-col w", np.outer(WEIGHTS, np.ones(4))),
        (f"--weight-col w --class-weights {typed(TAG_WEIGHTS)}", np.outer(WEIGHTS, TAG_WEIGHTS)),
    ],
    ids=["plain", "row weights", "question weights"],
)
def test_the_summary_is_over_entries(xent, options, weights):
    report = read(xent, f"{command()} {options} --bits", TABLE)
    y, q, w = Y.ravel(), Q.ravel(), weights.ravel()
    frequencies = np.broadcast_to(np.average(Y, axis=0, weights=weights), Y.shape).ravel()
    assert report.answer == shows((LOSSES * weights).sum() / BIT, w.sum())
    assert report.answer == comes_to(metrics.log_loss(y, q, sample_weight=w), BIT)
    assert report.facts["Baseline"] == shows(metrics.log_loss(y, frequencies, sample_weight=w) / BIT)
    assert report.facts["Accuracy"] == shows(metrics.accuracy_score(y, q > 0.5, sample_weight=w))
    assert report.facts["Squared error"] == shows(metrics.brier_score_loss(y, q, sample_weight=w))
    # The questions of a row go together, so the sample is of rows.
    rows = np.average(LOSSES, axis=1, weights=weights)
    assert report.facts["interval"] == shows(*mean_interval(rows, weights.sum(axis=1)) / BIT)

    table = report.table("precision")
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(Y, Q > 0.5, sample_weight=weights[:, 0])
    assert table.names == list(TAGS)
    assert table["weight" if options else "rows"] == cells(weights.sum(axis=0))
    assert table["loss"] == cells(np.average(LOSSES, axis=0, weights=weights) / BIT)
    assert (table["precision"], table["recall"], table["F1"]) == (cells(precision), cells(recall), cells(f1))


@pytest.mark.parametrize("questions", [3, 4])
def test_a_row_shows_the_sum_of_its_questions(xent, questions):
    losses, table = LOSSES[:, :questions] / BIT, read(xent, f"{command(questions)} --bits", TABLE).table("working")
    worst = highest(losses.sum(axis=1), len(table.names))
    assert (table["line"], table["loss"]) == (cells(worst + 2), cells(losses[worst].sum(axis=1)))
    assert table.rest["loss"] == shows(np.delete(losses, worst, axis=0).sum())
    assert table.total["loss"] == shows(losses.sum())
    if questions == 3:
        assert table["working"] == cells(*losses[worst].T)
        assert table["working"] == [comes_to(row.sum() * BIT, BIT) for row in losses[worst]]
    else:  # too many to write out, so only the worst is named
        assert table["working"] == [shows(4, row.max()) for row in losses[worst]]
        assert table["working"] == [names(tag) for tag in TAGS[losses[worst].argmax(axis=1)]]


def test_a_weighted_row_shows_the_mean_of_its_questions(xent):
    table = read(xent, f"{command()} --weight-col w --all", TABLE).table("working")
    assert (table["loss"], table["weight"]) == (cells(LOSSES.mean(axis=1)), cells(4 * WEIGHTS))
    assert table.total["loss"] == shows(WEIGHTS @ LOSSES.sum(axis=1))


def test_csv_and_the_picture_have_the_mean_of_each_row(xent):
    assert list(read_csv(xent, command(), TABLE).cross_entropy) == close(LOSSES.mean(axis=1))
    reliability, spread = panels(xent, command(), TABLE)
    assert_spread(spread, LOSSES.mean(axis=1))
    model = line(reliability, "markers")
    assert np.array([model.y, model.x]) == close(calibration_curve(Y.ravel(), Q.ravel(), n_bins=10))
