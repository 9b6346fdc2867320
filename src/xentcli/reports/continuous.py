"""Continuous families: the integral, its closed form, the numbers put in, and the answer."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from xentcli.core import continuous
from xentcli.core.continuous import Density
from xentcli.core.conventions import NATS
from xentcli.document import Column, Equation, Facts, Formula, Grid, Line, Panel, Paragraph, Part, Report
from xentcli.errors import UsageError
from xentcli.reports import expect, terms
from xentcli.reports.results import gate_exactly, set_results, standing
from xentcli.reports.view import View
from xentcli.stats.explanations import Candidate


@dataclass(eq=False)
class Form:
    """A closed form in nats, with a slot for each parameter: P's, then Q's."""

    symbols: tuple[str, ...]
    entropy: str
    cross_entropy: str
    kl_divergence: str


_FORMS = {
    "normal": Form(
        ("μ", "σ", "m", "s"),
        "½·ln(2πe·{1}²)",
        "½·ln(2π·{3}²) + ({1}² + ({0} − {2})²) / (2·{3}²)",
        "ln({3}/{1}) + ({1}² + ({0} − {2})²) / (2·{3}²) − ½",
    ),
    "uniform": Form(("a", "b", "c", "d"), "ln({1} − {0})", "ln({3} − {2})", "ln(({3} − {2}) / ({1} − {0}))"),
    "exponential": Form(("λ", "r"), "1 − ln {0}", "{1}/{0} − ln {1}", "ln({0}/{1}) + {1}/{0} − 1"),
}
_INTEGRALS = {
    "entropy": Formula("Differential entropy", "h(P) = −∫ p(x)·ln p(x) dx", r"h(P) = -\int p(x) \ln p(x) \, dx"),
    "cross_entropy": Formula("Cross-entropy", "h(P,Q) = −∫ p(x)·ln q(x) dx", r"h(P,Q) = -\int p(x) \ln q(x) \, dx"),
    "kl_divergence": Formula(
        "KL divergence",
        "KL(P‖Q) = ∫ p(x)·ln(p(x)/q(x)) dx",
        r"\mathrm{KL}(P \,\|\, Q) = \int p(x) \ln \frac{p(x)}{q(x)} \, dx",
    ),
}
_NEGATIVE = "Unlike the entropy of a list, differential entropy can be negative, and it changes with the unit of x."


def _working(
    view: View, measure: str, symbol: str, densities: Sequence[Density], nats: float, names: str = "PQ"
) -> list[Part]:
    form, count = _FORMS[densities[0].family], len(densities[0].parameters)
    numbers = [view.given(parameter) for density in densities for parameter in density.parameters]
    bracketed = [f"({number})" if any(mark in number for mark in "-/e") else number for number in numbers]
    settings = [f"{name} = {number}" for name, number in zip(form.symbols, numbers)]
    facts = Facts(
        [
            (name, f"{density.text}: {', '.join(settings[i * count : (i + 1) * count])}")
            for i, (name, density) in enumerate(zip(names, densities))
        ]
    )
    template: str = getattr(form, measure)
    if math.isinf(nats) and densities[0].family == "uniform":
        why = Paragraph("P reaches outside Q's range, where q(x) = 0, so the integral is infinite.")
        return [facts, Equation([symbol, *view.amounts(nats)], is_answer=True), why]
    steps = [symbol, template.format(*form.symbols), template.format(*bracketed)]
    if view.unit == NATS:
        return [facts, Equation(steps), Equation([symbol, *view.amounts(nats)], is_answer=True)]
    converted = [
        symbol,
        f"{view.number(nats)} / ln {view.unit.base_text}",
        *(each for each in view.amounts(nats) if each != view.amount(nats, NATS)),
    ]
    return [facts, Equation([*steps, view.amount(nats, NATS)]), Equation(converted, is_answer=True)]


def _new_report(view: View, measure: str, densities: Sequence[Density], names: Sequence[str]) -> Report:
    report = Report(measure, view.unit.name, [_INTEGRALS[measure]])
    if view.plot:
        ends = [end for density in densities for end in density.extent]
        x = np.unique(
            np.concatenate(
                [np.linspace(min(ends), max(ends), 500), *(np.linspace(*each.extent, 500) for each in densities)]
            )
        )
        lines = [Line(f"{name}{density.text}", x, density.pdf(x)) for name, density in zip(names, densities)]
        report.picture = [Panel("The densities", "x", "probability density (per unit of x)", lines)]
    return report


def entropy(densities: list[Density], view: View) -> Report:
    report = _new_report(view, "entropy", densities, [""] * len(densities))
    values = [continuous.entropy(density) for density in densities]
    set_results(report, [density.text for density in densities], [view.unit.of(value) for value in values])
    for density, value in zip(densities, values):
        report.parts += _working(view, "entropy", "h(P)", [density], value)
    width = (
        f"P is as spread out as a uniform distribution {view.number(float(np.exp(values[0])))} wide. "
        if len(values) == 1
        else ""
    )
    report.parts.append(Paragraph(width + _NEGATIVE))
    if view.expected and len(values) > 1:
        raise UsageError("--expect checks one value, but there are several distributions.", "Give one.")
    expect.check_expected(report, view, values[0], _variance_slip(densities[:1], "entropy"))
    return report


def _variance_slip(densities: Sequence[Density], measure: str) -> list[Candidate]:
    if densities[0].family == "uniform":
        return []
    normal = densities[0].family == "normal"

    def misread(density: Density) -> Density:
        *others, last = density.parameters
        root = Fraction(math.isqrt(last.numerator * last.denominator * 10**40), last.denominator * 10**20)
        return Density(density.family, (*others, root if normal else 1 / last), density.text)

    cause = (
        "the second parameter taken as the variance, not σ"
        if normal
        else "the parameter taken as the mean, not the rate"
    )
    return [Candidate(cause, "", getattr(continuous, measure)(*map(misread, densities)))]


def pair(measure: str, truth: Density, prediction: Density, view: View) -> Report:
    report = _new_report(view, measure, [truth, prediction], ["P: ", "Q: "])
    own, cross, divergence = (
        continuous.entropy(truth),
        continuous.cross_entropy(truth, prediction),
        continuous.kl_divergence(truth, prediction),
    )
    swapped = getattr(continuous, measure)(prediction, truth)
    if measure == "kl_divergence":
        value, other, extra = (
            divergence,
            Candidate("cross-entropy in place of KL", "xent xent", cross),
            {"reverse": view.unit.of(swapped)},
        )
        report.parts += [
            *_working(view, measure, "KL(P‖Q)", [truth, prediction], value),
            Facts([("KL(Q‖P)", f"{view.amount(swapped)}, the other way round")]),
        ]
        report.parts.append(
            Paragraph(
                "KL is the extra surprise from believing Q when P is true. "
                "It is never negative, and the same in any unit of x."
            )
        )
    else:
        value, other = cross, Candidate("KL in place of cross-entropy", "xent kl", divergence)
        extra = {"entropy": view.unit.of(own), "kl_divergence": view.unit.of(divergence)}
        report.parts += _working(view, measure, "h(P,Q)", [truth, prediction], value)
        report.parts += [
            Equation(["h(P,Q)", "entropy h(P) + KL(P‖Q)", f"{view.info(own)} + {view.info(divergence)}"]),
            Paragraph(_NEGATIVE),
        ]
    set_results(report, [prediction.text], [view.unit.of(value)], [extra])
    swap = Candidate("swapped arguments: the prediction taken as the truth", "--true and --pred exchanged", swapped)
    expect.check_expected(report, view, value, [swap, other, *_variance_slip([truth, prediction], measure)])
    return report


def compare(truth: Density, predictions: list[Density], view: View) -> Report:
    if view.gradient:
        raise UsageError("--gradient needs logits, and a continuous family has none.", "Drop --gradient.")
    report = _new_report(view, "cross_entropy", [truth, *predictions], ["P: "] + ["Q: "] * len(predictions))
    values = [continuous.cross_entropy(truth, prediction) for prediction in predictions]
    gaps = np.array([continuous.kl_divergence(truth, prediction) for prediction in predictions])
    names, order = [prediction.text for prediction in predictions], np.argsort(gaps, kind="stable").tolist()
    set_results(
        report,
        names,
        [view.unit.of(value) for value in values],
        [{"kl_divergence": view.unit.of(gap), **standing(view, gaps, gap)} for gap in gaps.tolist()],
        always_list=True,
    )
    report.fields["best"] = names[order[0]]
    gate_exactly(report, view, names, gaps)
    for prediction, value in zip(predictions, values):
        report.parts += _working(view, "cross_entropy", "h(P,Q)", [truth, prediction], value)
    rows = [[names[i], view.info(values[i]), view.info(continuous.entropy(truth)), view.info(gaps[i])] for i in order]
    columns = [Column("Q", is_text=True), Column("h(P,Q)"), Column("= h(P)")]
    columns.append(Column("+ KL(P‖Q)", bars=terms.scaled(gaps[order])))
    report.parts.append(Grid(columns, rows, title="Best first", marked=[0]))
    best = [names[i] for i in order if gaps[i] == gaps[order[0]]]
    verdict = (
        f"{best[0]} is closest to the truth."
        if len(best) == 1
        else f"{' and '.join(best)} are equally close to the truth."
    )
    report.parts.append(Paragraph(f"{verdict} {_NEGATIVE}" if len(names) > 1 else _NEGATIVE))
    return report
