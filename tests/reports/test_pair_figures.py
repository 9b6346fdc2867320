"""Every figure of `xent` and `kl` for one truth and one prediction, against scipy."""

import math

import numpy as np
import pytest
from report_reading import (
    BIT,
    as_csv,
    bars,
    cells,
    close,
    comes_to,
    highest,
    in_each_unit,
    names,
    panels,
    points,
    read,
    read_csv,
    shows,
    typed,
)
from scipy import special, stats
from scipy.spatial.distance import jensenshannon

CLASSES, P, Q = ["cat", "dog", "bird"], np.array([0.2, 0.7, 0.1]), np.array([0.5, 0.2, 0.3])
ENTROPY, KL = stats.entropy(P), stats.entropy(P, Q)
PAIR = f"{typed(P, CLASSES)} {typed(Q, CLASSES)}"
from_each_source = pytest.mark.parametrize(
    ("arguments", "stdin"),
    [(PAIR, ""), ("--true-col p --pred-col q --columns", as_csv(name=CLASSES, p=P, q=Q))],
    ids=["typed", "columns"],
)


@in_each_unit
@from_each_source
def test_cross_entropy_of_a_soft_truth(xent, option, unit, arguments, stdin):
    command, loss = f"xent {arguments} {option}", ENTROPY + KL
    report = read(xent, command, stdin)
    terms = report.table("class")
    assert terms.names == CLASSES
    assert terms["−l"] == cells(-np.log(Q) / unit)
    for heading, values in {
        "true": P,
        "predicted": Q,
        "−p·": -P * np.log(Q) / unit,
        "= −p·": special.entr(P) / unit,
        "(p/q)": special.rel_entr(P, Q) / unit,
    }.items():
        assert (terms[heading], terms.total[heading]) == (cells(values), shows(values.sum()))
    assert report.answer == shows(-0.2, 0.5, 0.7, 0.2, 0.1, 0.3, loss / unit)
    assert report.answer == comes_to(loss, unit)
    assert report.saying("+ KL") == shows(ENTROPY / unit, KL / unit)
    assert report.saying("+ KL") == comes_to(loss, unit)
    assert report.saying("perfect") == shows(ENTROPY / unit, KL / unit)

    document = xent.json(command, stdin)
    assert [document[key] * unit for key in ("value", "entropy", "kl_divergence")] == close([loss, ENTROPY, KL])
    assert document["perplexity"] == close(math.exp(loss))
    assert list(read_csv(xent, command, stdin).cross_entropy) == close([loss / unit])


@in_each_unit
@pytest.mark.parametrize(("true", "verdict"), [(0, "less than"), (1, "more than")])
def test_cross_entropy_of_a_label(xent, option, unit, true, verdict):
    command, loss = f"xent --label {CLASSES[true]} --pred {typed(Q, CLASSES)} {option}", -math.log(Q[true])
    report = read(xent, command)
    assert report.table("class")["−p·"] == cells(np.eye(3)[true] * loss / unit)
    assert report.answer == shows(Q[true], loss / unit)
    assert report.answer == comes_to(loss, unit)
    assert report.saying("+ KL") == shows(0, loss / unit)
    assert report.saying("even guess") == shows(Q[true], 3, math.log(3) / unit)
    assert report.saying("even guess") == names(CLASSES[true], verdict)
    assert xent.json(command)["exact"] == comes_to(loss)
    _, panel = panels(xent, command)
    assert (points(panel), panel.x_label) == (close([[Q[true]], [loss / unit]]), names(CLASSES[true]))


@in_each_unit
@from_each_source
def test_kl(xent, option, unit, arguments, stdin):
    command, reverse, symmetric = f"kl {arguments} {option}", stats.entropy(Q, P), jensenshannon(P, Q) ** 2
    report = read(xent, command, stdin)
    terms = report.table("class")
    assert (terms["p"], terms["q"], terms["(p/q)"]) == (cells(P), cells(Q), cells(np.log(P / Q) / unit))
    assert (terms["p·"], terms.total["p·"]) == (cells(special.rel_entr(P, Q) / unit), shows(KL / unit))
    assert report.answer == comes_to(KL, unit)
    assert report.facts["Q‖P"] == shows(reverse / unit)
    assert report.facts["Jensen"] == shows(symmetric / unit)
    assert report.saying("costs") == shows(KL / unit)
    document = xent.json(command, stdin)
    assert [document[key] * unit for key in ("value", "reverse", "jensen_shannon")] == close([KL, reverse, symmetric])
    assert list(read_csv(xent, command, stdin).kl_divergence) == close([KL / unit])


@in_each_unit
def test_the_exact_forms_have_the_truth_first(xent, option, unit):
    p, q = [3 / 4, 1 / 4], [1 / 3, 2 / 3]
    for command, nats in (("kl", stats.entropy(p, q)), ("xent", stats.entropy(p, q) + stats.entropy(p))):
        assert xent.json(f"{command} 3/4,1/4 1/3,2/3 {option}")["exact"] == comes_to(nats)
        assert read(xent, f"{command} 3/4,1/4 1/3,2/3 {option}").answer == comes_to(nats, unit)


def test_another_base(xent):
    assert read(xent, f"kl {PAIR} --base 10").answer == shows(stats.entropy(P, Q, base=10), KL, KL / BIT)


def test_one_probability_speaks_for_yes(xent):
    report = read(xent, "xent --true 0.25 --pred 0.6")
    terms = report.table("class")
    assert (terms["true"], terms["predicted"]) == (cells([0.75, 0.25]), cells([0.4, 0.6]))
    assert report.answer == comes_to(-0.25 * math.log(0.6) - 0.75 * math.log(0.4))


@pytest.mark.parametrize("command", ["xent", "kl", "compare"])
def test_many_classes_are_cut_to_the_largest_terms(xent, command):
    p, q = np.random.default_rng(6).dirichlet(np.full(30, 4), 2)
    parts = special.rel_entr(p, q) if command == "kl" else -p * np.log(q)
    arguments = f"{command} --true {typed(p)} --pred {typed(q)}"
    report = read(xent, arguments)
    terms = report.table("class")
    top = highest(abs(parts), len(terms.names))  # a term of KL matters whatever its sign
    assert (terms.names, terms["p·"]) == (cells(top), cells(parts[top]))
    assert terms.left_out == 30 - len(top)
    assert (terms.rest["p·"], terms.total["p·"]) == (shows(np.delete(parts, top).sum()), shows(parts.sum()))
    assert read(xent, f"{arguments} --all").table("class")["p·"] == cells(parts)
    if command != "kl":
        first, second, *_ = sorted(highest(p, 4))
        assert report.answer == shows(-p[first], q[first], p[second], q[second], parts.sum())


@pytest.mark.parametrize("command", ["xent", "kl"])
def test_the_picture_has_the_truth_beside_the_prediction(xent, command):
    panel, *_ = panels(xent, f"{command} {PAIR}")
    assert (list(panel.categories), bars(panel)) == (CLASSES, close([P, Q]))
    assert [name for name, _ in panel.bars] == [names("P"), names("Q")]


def test_a_cut_picture_keeps_the_classes_that_are_large_on_either_side(xent):
    p, q = np.random.default_rng(7).dirichlet(np.ones(30), 2)
    panel, _ = panels(xent, f"kl {typed(p)} {typed(q)}")
    top = highest(np.maximum(p, q), len(panel.categories))
    assert (list(panel.categories), bars(panel)) == (cells(top), close([p[top], q[top]]))


@pytest.mark.parametrize("command", ["xent", "compare"])
def test_a_cut_table_has_the_true_class_and_then_the_likeliest(xent, command):
    q = np.random.default_rng(6).dirichlet(np.full(30, 4))
    terms = read(xent, f"{command} --label {q.argmin()} --pred {typed(q)}").table("class")
    assert terms.names == cells([q.argmin(), *highest(q, len(terms.names) - 1)])


@pytest.mark.parametrize("command", ["xent", "kl"])
def test_an_infinite_loss_names_the_class_that_was_ruled_out(xent, command):
    report = read(xent, f"{command} cat=0,dog=0.4,bird=0.6,fish=0 cat=0.5,dog=0.5,bird=0,fish=0")
    assert report.answer == shows(math.inf)
    assert [name for name in (*CLASSES, "fish") if name in report.saying("infinite")] == ["bird"]


def test_smoothing_clipping_and_rescaling_are_shown_as_applied(xent):
    report = read(xent, "xent --label 1 --pred 0.01,0.6,0.38 --smooth 0.3 --clip 0.05")
    terms = report.table("class")
    assert terms["true"] == cells([0.1, 0.8, 0.1])
    assert terms["predicted"] == cells([0.05, 0.6 / 0.99, 0.38 / 0.99])
    assert report.saying("smoothed") == shows(1, 0.3, 0.3 / 3)
    assert report.saying("clipped") == shows(0.05, 1, 0.05)
    assert report.saying("divided") == shows(0.99)
