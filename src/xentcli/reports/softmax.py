"""Softmax: shift, exponentiate, divide."""

from fractions import Fraction

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import largest
from xentcli.core.distribution import Logits
from xentcli.core.rules import looks_softmaxed
from xentcli.document import Column, Equation, Facts, Grid, Panel, Paragraph, Part, Report
from xentcli.read.dataset import Dataset
from xentcli.read.vectors import Vector, VectorList
from xentcli.reports import notes, terms
from xentcli.reports.entropy_rows import kept_vector
from xentcli.reports.picture import bar_panel
from xentcli.reports.results import set_results
from xentcli.reports.rows import RowValues, division
from xentcli.reports.view import View, chance
from xentcli.stats.scores import KeptRow

_MOST_WORKED = 4
_TWICE = "The scores already add up to 1, so they may be probabilities, and softmax has then been applied twice."


def _new_report(view: View, temperature: Fraction) -> Report:
    return Report(
        "softmax", "probability", [terms.softmax_formula("" if temperature == 1 else view.given(temperature))]
    )


def of_vectors(found: VectorList, view: View) -> Report:
    temperature = found.vectors[0].conventions.temperature
    report, vectors = _new_report(view, temperature), found.vectors
    names = (
        vectors[0].names
        if len(vectors) == 1
        else [f"{vector.given.title}: {name}" for vector in vectors for name in vector.names]
    )
    set_results(report, names, np.hstack([vector.distribution.p[0] for vector in vectors]), always_list=True)
    report.notes = found.notes + notes.adjustment_notes(found.adjustments, single_rows=True)
    if any(vector.given.width > 1 and looks_softmaxed(vector.given.values, vector.conventions) for vector in vectors):
        report.notes.append(_TWICE)
    if any(vector.given.width == 1 for vector in vectors):
        report.notes.append("One score has no rival, so it takes everything. For its sigmoid, put a 0 beside it.")
    if view.is_prose:
        report.parts += _worked(view, vectors, temperature)
    report.picture = _picture(vectors) if view.plot else []
    return report


def _worked(view: View, vectors: list[Vector], temperature: Fraction) -> list[Part]:
    parts: list[Part] = []
    for vector in vectors:
        logits = vector.distribution
        assert isinstance(logits, Logits)
        title, top = vector.given.title if len(vectors) > 1 else "", int(logits.mode[0])
        parts.append(
            terms.softmax_grid(view, vector.names, vector.given.values[0], logits, title=title, cooled=temperature != 1)
        )
        parts.append(
            Equation(
                [f"q({vector.names[top]})", f"1 / {view.number(1 + logits.rest[0])}", view.entry(logits, top)],
                is_answer=True,
            )
        )
    first = vectors[0].distribution
    share = (
        f"The highest score gets {chance(first, int(first.mode[0]))} of the probability. " if len(vectors) == 1 else ""
    )
    return [
        *parts,
        Paragraph(
            f"{share}Only the differences between scores matter, "
            "so taking off the largest changes nothing, and keeps exp from overflowing."
        ),
    ]


def _picture(vectors: list[Vector]) -> list[Panel]:
    alike = [vector for vector in vectors[:_MOST_WORKED] if vector.given.width == vectors[0].given.width]
    series = [(vector.given.title if len(vectors) > 1 else "", vector.distribution.p[0]) for vector in alike]
    return [bar_panel("Softmax", "probability", "class", vectors[0].names, series)]


def of_rows(dataset: Dataset, view: View) -> Report:
    temperature = dataset.conventions.temperature
    report = _new_report(view, temperature)
    rows = RowValues(
        dataset,
        view,
        report,
        lambda q, _: measures.entropy(q),
        vector=lambda scored: scored.batch.truth.p,
        summarised="entropy",
        twice=_TWICE,
    )
    if not rows.is_described:
        return report

    def grid(kept: list[KeptRow], title: str) -> Grid:
        classes, vectors = dataset.classes, [kept_vector(each, dataset) for each in kept]

        def cells(vector: Vector) -> list[str]:
            if len(classes) <= 6:
                return [view.entry(vector.distribution, i) for i in range(len(classes))]
            top = largest(vector.distribution.log_p[0], 2).tolist()
            return [cell for i in top for cell in (classes[i], view.entry(vector.distribution, i))]

        headings = (
            [Column(name) for name in classes]
            if len(classes) <= 6
            else [Column("first", is_text=True), Column("q"), Column("second", is_text=True), Column("q")]
        )
        body = [[vector.given.title, *cells(vector), view.info(each.value)] for vector, each in zip(vectors, kept)]
        return Grid([Column("", is_text=True), *headings, Column("entropy")], body, title=title)

    every_row = rows.every_row
    if every_row and len(every_row) <= _MOST_WORKED:
        vectors = [kept_vector(each, dataset) for each in every_row]
        report.parts += [*_worked(view, vectors, temperature), *rows.by_group("mean entropy")]
        report.picture = _picture(vectors) if view.plot else []
        return report
    report.parts.append(
        Facts([("Mean entropy", " = ".join([division(view, rows.mean, dataset), *view.amounts(rows.mean.value)]))])
    )
    if every_row:
        report.parts.append(grid(every_row, ""))
    else:
        report.parts += map(grid, rows.extremes(5), ("The most uncertain rows", "The least uncertain rows"))
        report.parts += rows.listed("") or [Paragraph("--format csv gives every row's probabilities.")]
    report.parts += rows.by_group("mean entropy")
    report.picture = rows.picture("entropy")
    return report
