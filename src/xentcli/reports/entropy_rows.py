"""The entropy of each row of a table."""

import math
from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.rules import all_whole
from xentcli.document import Column, Equation, Facts, Grid, Report
from xentcli.inputs.given import Given
from xentcli.inputs.reading import Reading
from xentcli.inputs.vectors import Vector
from xentcli.reports import expect, terms
from xentcli.reports.entropy import exact_counts, new_report, other_means
from xentcli.reports.entropy_working import added_terms, meaning, picture, side_by_side, worked
from xentcli.reports.picture import spread_panel
from xentcli.reports.results import if_known
from xentcli.reports.row_pass import RowPass, division, groups_grid, row_name
from xentcli.reports.view import View, perplexity
from xentcli.stats.scores import KeptRow


def _summary_grid(view: View, vectors: Sequence[Vector], values: Sequence[float], title: str, scale: float) -> Grid:
    rows = [
        [vector.given.title, added_terms(view, vector.distribution), view.info(value), view.number(perplexity(value))]
        for vector, value in zip(vectors, values)
    ]
    columns = [
        Column("", is_text=True),
        Column(f"terms −p·{view.log} p"),
        Column(f"H ({view.unit.name})"),
        Column("perplexity"),
    ]
    return Grid(columns, rows, title=title, bars=[value / (scale or 1) for value in values])


def kept_vector(kept: KeptRow, reading: Reading) -> Vector:
    row = kept.alone()
    given, distribution, conventions = row.given[0], row.predictions[0], reading.conventions
    counts = conventions.normalize and conventions.scale == "probabilities" and all_whole(given)
    if counts and not conventions.binary:
        distribution = exact_counts(given) or distribution
    return Vector(Given(given, reading.classes, row_name(kept, reading.line_word)), distribution, conventions, counts)


def of_rows(reading: Reading, view: View) -> Report:
    report, conventions = new_report(view), reading.conventions
    sized = conventions.normalize and conventions.scale == "probabilities"
    rows = RowPass(reading, view, report, lambda batch: batch.per_row(measures.entropy(batch.truth)), sized=sized)
    if (summary := rows.run()) is None:
        return report
    mean, classes = summary.by_size or summary.mean, 2 if conventions.binary else len(reading.classes)
    report.fields |= if_known(
        mean=view.unit.of(summary.mean.value), conditional_entropy=summary.by_size and view.unit.of(mean.value)
    )
    candidates = expect.candidates_of(
        summary.slips, summary.mean, summary.rows, classes, max(len(reading.questions), 1), conventions
    )
    expect.check_expected(report, view, mean.value, candidates + other_means(summary.mean)[: int(sized)])
    every_row = None if reading.weighted else summary.every_row
    if every_row:
        vectors, values = ([kept_vector(kept, reading) for kept in every_row], [kept.value for kept in every_row])
        if len(vectors) == 1:
            report.parts += [*worked(view, vectors[0], values[0]), meaning(view, vectors[0], values[0])]
        else:
            report.parts += side_by_side(
                view, vectors, values, mean, np.array([each.size for each in vectors]) if sized else None
            )
        report.notes += terms.rounding_notes(report.parts)
        report.picture = picture(view, vectors, values) if view.plot else []
    elif summary.highest:
        plain, most = summary.mean, math.log(classes)
        facts = [
            (
                "Perplexity",
                f"{view.number(perplexity(plain.value))}: a typical row is like a fair choice among that many",
            ),
            ("Maximum", f"{view.log} {classes} = {view.info(most)}, for {classes:,} equally likely outcomes"),
        ]
        if summary.by_size:
            facts.insert(0, ("H(D|A)", f"{view.amount(mean.value)}, the mean weighted by each row's total"))
        report.parts += [
            Equation(["Mean H", division(view, plain, reading), *view.amounts(plain.value)], True),
            Facts(facts),
        ]
        for kept, title in zip(summary.extremes(5), ("The most uncertain rows", "The least uncertain rows")):
            report.parts.append(
                _summary_grid(
                    view, [kept_vector(each, reading) for each in kept], [each.value for each in kept], title, most
                )
            )
        report.parts += [rows.listing_grid("H", summary.rows)] if view.every_row else []
        report.picture = (
            [spread_panel(view, summary.spread, "entropy", plain.value)] if summary.spread is not None else []
        )
    if summary.groups:
        report.parts.append(groups_grid(view, [summary.groups], ["mean H"], summed=False))
    return report
