"""The working of one entropy or of a few, and its picture."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, largest
from xentcli.core.closed_form import cross_entropy_form
from xentcli.core.distribution import Distribution, YesNo
from xentcli.core.tally import Mean
from xentcli.document import Equation, Line, Panel, Paragraph, Part
from xentcli.errors import Hint
from xentcli.read.vectors import Vector
from xentcli.reports import terms
from xentcli.reports.picture import bar_panel
from xentcli.reports.view import MOST_ROWS, View, percent, perplexity

_MOST_WORKED = 4


def exact_form(view: View, vector: Vector) -> str | None:
    distribution = vector.distribution
    return cross_entropy_form(distribution, distribution, view.unit) if distribution.rows == 1 else None


def outcome_names(vector: Vector) -> Sequence[str]:
    if vector.conventions.binary and vector.given.width == 1:
        return [f"not {vector.given.names[0]}", vector.given.names[0]] if vector.given.names else ["no", "yes"]
    return vector.names


def worked(view: View, vector: Vector, value: float, title: str = "") -> list[Part]:
    distribution, given, names = vector.distribution, vector.given.values[0], outcome_names(vector)
    parts = terms.logit_step(view, names, given, distribution, vector.conventions, title and f" of {title}", "p")
    if distribution.rows > 1:
        each = measures.entropy(distribution)
        columns = [
            terms.Term("p", lambda i: view.entry(distribution, 1, i)),
            terms.amounts(view, "H(p, 1 − p)", each).with_bars(),
        ]
        steps = ["Mean H", f"{view.info(each.sum())} / {len(each)}", *view.amounts(value)]
        return [
            *parts,
            terms.terms_grid(view, "question", names, columns, each, title=title),
            Equation(steps, not title),
        ]
    parts_of_sum = measures.entropy_terms(distribution)[0]
    rescaled = vector.conventions.normalize and vector.conventions.scale == "probabilities" and vector.size != 1
    columns = [
        *([terms.inputs(view, "count" if vector.is_counts else "weight", given, summed=True)] if rescaled else []),
        terms.probabilities(view, "p", distribution).with_bars(),
        terms.amounts(view, f"−{view.log} p", -distribution.log_p[0], summed=False),
        terms.amounts(view, f"−p·{view.log} p", parts_of_sum, value),
    ]
    grid = terms.terms_grid(view, "outcome", names, columns, distribution.p[0], title=title)
    if title and isinstance(grid.rows, list) and len(names) <= MOST_ROWS:  # beside others, absent outcomes are clutter
        present = (distribution.log_p[0] > -np.inf).tolist()
        grid.rows = list(compress(grid.rows, present))
        for column in grid.columns:
            column.bars = list(compress(column.bars, present))
    return [
        *parts,
        grid,
        terms.answer(
            view,
            f"H({title or 'P'})",
            value,
            *terms.substitution(view, distribution, distribution, exact_form(view, vector)),
            is_answer=not title,
        ),
    ]


def meaning(view: View, vector: Vector, value: float) -> Paragraph:
    classes = vector.distribution.classes
    most = math.log(classes)
    if value == 0:
        limit = (
            f" The most for {classes:,} outcomes is {view.log} {classes} = {view.info(most)}." if classes > 1 else ""
        )
        return Paragraph(f"The outcome is certain, so learning it tells you nothing (perplexity 1).{limit}")
    if math.isclose(value, most, rel_tol=1e-14):
        return Paragraph(
            f"The {classes:,} outcomes are equally likely, so this is the maximum, "
            f"{view.log} {classes}, and the perplexity is {classes:,}."
        )
    return Paragraph(
        f"This is as uncertain as a fair choice among {view.number(perplexity(value))} outcomes (the perplexity), and "
        f"{percent(value / most)} of the maximum for {classes:,} outcomes, {view.log} {classes} = {view.info(most)}."
    )


def added_terms(view: View, distribution: Distribution) -> str:
    """The terms of one entropy: 0.3466 + 0.3466."""
    parts = (
        measures.entropy(distribution) / distribution.rows
        if distribution.rows > 1
        else measures.entropy_terms(distribution)[0]
    )
    parts = parts[parts > 0]
    if len(parts) <= 3:
        return " + ".join(map(view.info, parts.tolist())) or "0"
    top = largest(parts, 2)
    return " + ".join(map(view.info, parts[top].tolist())) + f" + {view.info(np.delete(parts, top).sum())} (rest)"


def side_by_side(
    view: View, vectors: Sequence[Vector], values: Sequence[float], mean: Mean, sizes: Array | None
) -> list[Part]:
    titles, entropies = [vector.given.title for vector in vectors], np.array(values)
    parts: list[Part] = []
    if len(vectors) <= _MOST_WORKED or (view.every_row and len(vectors) <= 1000):
        parts += [
            part for vector, value in zip(vectors, values) for part in worked(view, vector, value, vector.given.title)
        ]
        columns = []
    else:
        columns = [terms.Term(f"terms −p·{view.log} p", lambda i: added_terms(view, vectors[i].distribution))]
    columns.append(replace(terms.amounts(view, "H", entropies, summed=sizes is None), bars=entropies))
    if sizes is None:
        maxima = np.log([vector.distribution.classes for vector in vectors])
        columns += [
            terms.amounts(view, "maximum", maxima, summed=False),
            terms.Term("perplexity", lambda i: view.number(perplexity(values[i]))),
        ]
        steps = ["Mean H", f"{view.info(mean.sum)} / {view.given(mean.divisor)}"]
    else:
        total = float(sizes.sum())
        columns += [
            terms.Term("perplexity", lambda i: view.number(perplexity(values[i]))),
            terms.Term("share", lambda i: view.share(sizes[i], total), sizes / total, view.given),
            terms.amounts(view, "share·H", entropies * sizes / total, mean.value),
        ]
        steps = ["H(D|A)", "Σ share·H"]
    parts += [
        terms.terms_grid(view, "", titles, columns, entropies, title="Side by side"),
        Equation(steps + view.amounts(mean.value), is_answer=True),
    ]
    highest, lowest = titles[int(entropies.argmax())], titles[int(entropies.argmin())]
    ranking = (
        f"The most uncertain is {highest}, and the least is {lowest}."
        if np.ptp(entropies) > 1e-14
        else "All are equally uncertain."
    )
    conditional = " H(D|A) is the uncertainty that is left, on average, once you know which one an outcome is from."
    parts.append(Paragraph(ranking + (conditional if sizes is not None else "")))
    if sizes is not None and len({vector.given.width for vector in vectors}) == 1:
        parts.append(Paragraph(Hint("If these are the branches of one feature, xent gain gives its information gain.")))
    return parts


def picture(view: View, vectors: Sequence[Vector], values: Sequence[float]) -> list[Panel]:
    unit, first = view.unit, vectors[0]
    if len(vectors) > 1 or first.distribution.rows > 1:
        titles = [vector.given.title for vector in vectors] if len(vectors) > 1 else first.names
        entropies = np.array(values) if len(vectors) > 1 else measures.entropy(first.distribution)
        panels = [bar_panel("Entropy", f"entropy ({unit.name})", "", titles, [("", unit.of(entropies))])]
    else:
        panels = [
            bar_panel(
                f"H = {view.amount(values[0])}",
                "probability",
                "outcome",
                outcome_names(first),
                [("", first.distribution.p[0])],
            )
        ]
    if all(vector.distribution.classes == 2 and vector.distribution.rows == 1 for vector in vectors):
        p = np.linspace(0, 1, 401)
        curve = Line("H(p, 1 − p)", p, unit.of(measures.entropy(YesNo(p))))
        points = [
            (
                float(vector.distribution.p[0, 1]),
                unit.of(value),
                vector.given.title if len(vectors) > 1 else view.info(value),
            )
            for vector, value in zip(vectors[:MOST_ROWS], values)
        ]
        panels.append(
            Panel(
                "Entropy of two outcomes",
                f"probability p of outcome {outcome_names(first)[1]}",
                f"entropy ({unit.name})",
                [curve],
                points,
            )
        )
    return panels
