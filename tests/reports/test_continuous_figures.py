"""Every figure for the continuous families, against scipy's densities and numerical integration."""

import math
from functools import cache

import numpy as np
import pytest
from report_reading import cells, close, comes_to, field, in_each_unit, line, names, panels, read, read_csv, shows
from scipy import integrate, stats

DENSITIES = {
    "normal(1,2)": stats.norm(1, 2),
    "normal(-0.5,3)": stats.norm(-0.5, 3),
    "normal(4,1.5)": stats.norm(4, 1.5),
    "normal(2,2.5)": stats.norm(2, 2.5),
    "uniform(1,2.5)": stats.uniform(1, 1.5),
    "uniform(-1,4)": stats.uniform(-1, 5),
    "exponential(3)": stats.expon(scale=1 / 3),
    "exponential(0.8)": stats.expon(scale=1 / 0.8),
}
# The symbols are those of the printed formulas, which are worked out with these values.
for_each_family = pytest.mark.parametrize(
    ("p", "q", "symbols"),
    [
        ("normal(1,2)", "normal(-0.5,3)", {"μ": 1, "σ": 2, "m": -0.5, "s": 3}),
        ("uniform(1,2.5)", "uniform(-1,4)", {"a": 1, "b": 2.5, "c": -1, "d": 4}),
        ("exponential(3)", "exponential(0.8)", {"λ": 3, "r": 0.8}),
    ],
    ids=["normal", "uniform", "exponential"],
)


@cache
def cross_entropy(p, q):
    p, q = DENSITIES[p], DENSITIES[q]
    ends = p.ppf(1e-15), p.isf(1e-15)
    return -integrate.fixed_quad(lambda x: p.pdf(x) * q.logpdf(x), *ends, n=100)[0]


def kl(p, q):
    return cross_entropy(p, q) - DENSITIES[p].entropy()


def assert_working(report, nats, unit, symbols):
    # The closed form is in nats whatever the unit, and stands just before the answer.
    assert report.sentences[report.sentences.index(report.answer) - 1] == comes_to(nats, **symbols)
    assert report.answer == comes_to(nats, unit)


@in_each_unit
@for_each_family
def test_entropy(xent, option, unit, p, q, symbols):
    report, nats = read(xent, f"entropy '{p}' {option}"), float(DENSITIES[p].entropy())
    assert_working(report, nats, unit, symbols)
    assert report.saying("wide") == shows(math.exp(nats))
    assert xent.value(f"entropy '{p}' {option}") == close(nats / unit)
    (panel,) = panels(xent, f"entropy '{p}'")
    assert line(panel, "curve").y == close(DENSITIES[p].pdf(line(panel, "curve").x))


@in_each_unit
@pytest.mark.parametrize(
    ("p", "q"),
    [("uniform(1,2.5)", "uniform(-1,4)"), ("normal(1,2)", "normal(-0.5,3)"), ("exponential(3)", "exponential(0.8)")],
)
def test_several_entropies(xent, option, unit, p, q):
    both = np.array([DENSITIES[p].entropy(), DENSITIES[q].entropy()])
    assert read(xent, f"entropy '{p}' '{q}' {option}").answers == [comes_to(each, unit) for each in both]
    assert field(xent.json(f"entropy '{p}' '{q}' {option}")["results"], "value") == close(both / unit)


@in_each_unit
@for_each_family
def test_cross_entropy(xent, option, unit, p, q, symbols):
    command, own = f"xent '{p}' '{q}' {option}", float(DENSITIES[p].entropy())
    report, document = read(xent, command), xent.json(command)
    assert_working(report, cross_entropy(p, q), unit, symbols)
    settings = [word for symbol, value in symbols.items() for word in (symbol, value)]
    assert report.facts["P"] == names(*settings[: len(symbols)])
    assert report.facts["Q"] == names(*settings[len(symbols) :])
    assert report.saying("+ KL") == shows(own / unit, kl(p, q) / unit)
    assert report.saying("+ KL") == comes_to(cross_entropy(p, q), unit)
    expected = [cross_entropy(p, q), own, kl(p, q)]
    assert [document[key] * unit for key in ("value", "entropy", "kl_divergence")] == close(expected)


@in_each_unit
@for_each_family
def test_kl(xent, option, unit, p, q, symbols):
    command = f"kl '{p}' '{q}' {option}"
    report, document = read(xent, command), xent.json(command)
    assert_working(report, kl(p, q), unit, symbols)
    assert report.facts["Q‖P"] == shows(kl(q, p) / unit)  # infinite for the uniform pair
    assert [document["value"], float(document["reverse"])] == close([kl(p, q) / unit, kl(q, p) / unit])


@in_each_unit
def test_compare(xent, option, unit):
    p, models = "normal(1,2)", np.array(["normal(4,1.5)", "normal(2,2.5)", "normal(-0.5,3)"])
    command = f"compare --true '{p}' " + " ".join(f"--pred '{q}'" for q in models) + f" {option}"
    losses, gaps = np.array([[cross_entropy(p, q), kl(p, q)] for q in models]).T
    report, order = read(xent, command), np.argsort(losses)
    assert report.answers == [comes_to(loss, unit) for loss in losses]
    table = report.table(title="best")
    assert (table.names, table["h(P,Q)"]) == (list(models[order]), cells(losses[order] / unit))
    assert (table["h(P)"], table["KL"]) == (cells([DENSITIES[p].entropy() / unit] * 3), cells(gaps[order] / unit))
    assert report.saying("closest") == names(models[order[0]])
    results = xent.json(command)["results"]
    assert (field(results, "value"), field(results, "kl_divergence")) == (close(losses / unit), close(gaps / unit))
    assert list(read_csv(xent, command).cross_entropy) == close(losses / unit)


@for_each_family
@pytest.mark.parametrize("command", ["xent", "kl", "compare"])
def test_the_picture_has_each_density(xent, command, p, q, symbols):
    (panel,) = panels(xent, f"{command} '{p}' '{q}'")
    for curve, text, side in zip(panel.lines, (p, q), "PQ", strict=True):
        assert curve.name == names(side, text)
        assert curve.y == close(DENSITIES[text].pdf(curve.x))
        assert integrate.trapezoid(curve.y, curve.x) == pytest.approx(1, abs=0.02)  # nearly all of it is in view
