"""The entropy of each row of a table."""

import math
from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.rules import all_whole
from xentcli.document import Column, Equation, Facts, Grid, Report
from xentcli.errors import UsageError
from xentcli.read.dataset import Dataset
from xentcli.read.vectors import Vector, VectorList
from xentcli.reports import expect, terms
from xentcli.reports.entropy import exact_counts, new_report, of_vectors, other_means
from xentcli.reports.entropy_working import added_terms, meaning, picture, side_by_side, worked
from xentcli.reports.results import if_known
from xentcli.reports.rows import RowValues, division, row_name
from xentcli.reports.view import View, perplexity
from xentcli.stats import scores
from xentcli.stats.explanations import TRIALS
from xentcli.stats.one_pass import Statistic
from xentcli.stats.scores import KeptRow
from xentcli.text.vectors import Vectors


def _summary_grid(view: View, vectors: Sequence[Vector], values: Sequence[float], title: str, scale: float) -> Grid:
    rows = [
        [vector.given.title, added_terms(view, vector.distribution), view.info(value), view.number(perplexity(value))]
        for vector, value in zip(vectors, values)
    ]
    columns = [
        Column("", is_text=True),
        Column(f"terms −p·{view.log} p"),
        Column(f"H ({view.unit.name})", bars=[value / (scale or 1) for value in values]),
        Column("perplexity"),
    ]
    return Grid(columns, rows, title=title)


def kept_vector(kept: KeptRow, dataset: Dataset) -> Vector:
    row = kept.alone()
    given, distribution, conventions = row.given[0], row.predictions[0], dataset.conventions
    counts = conventions.normalize and conventions.scale == "probabilities" and all_whole(given)
    if counts and not conventions.binary:
        distribution = exact_counts(given) or distribution
    return Vector(Vectors(given, dataset.classes, row_name(kept, dataset)), distribution, conventions, counts)


def of_rows(dataset: Dataset, view: View) -> Report:
    if view.code:
        first = dataset.only_batch() if dataset.plan.previews[0].rows == 1 else None
        if first is None:
            raise UsageError("--code is for one distribution, and there are several.", "Give one at a time.")
        return of_vectors(VectorList([kept_vector(KeptRow(first, 0, 0), dataset)], dataset.notes), view)
    report, conventions = new_report(view), dataset.conventions
    sized = conventions.are_weights
    more: list[Statistic] = [scores.mean_by_size] if sized else []
    more += [TRIALS["entropy"]] if view.expected else []
    rows = RowValues(dataset, view, report, lambda truth, _: measures.entropy(truth), *more)
    plain, classes = rows.mean, 2 if conventions.binary else len(dataset.classes)
    mean = rows.totals[scores.mean_by_size] if sized else plain
    report.fields |= if_known(
        mean=view.unit.of(plain.value), conditional_entropy=view.unit.of(mean.value) if sized else None
    )
    if view.expected:
        tried, questions = rows.totals[TRIALS["entropy"]], max(len(dataset.questions), 1)
        candidates = expect.candidates_of(tried, plain, rows.rows, classes, questions, conventions)
        expect.check_expected(report, view, mean.value, candidates + other_means(plain)[: int(sized)])
    every_row = None if dataset.weighted else rows.every_row
    if every_row:
        vectors, values = ([kept_vector(kept, dataset) for kept in every_row], [kept.value for kept in every_row])
        if len(vectors) == 1:
            report.parts += [*worked(view, vectors[0], values[0]), meaning(view, vectors[0], values[0])]
        else:
            report.parts += side_by_side(
                view, vectors, values, mean, np.array([each.size for each in vectors]) if sized else None
            )
        report.notes += terms.rounding_notes(report.parts)
        report.picture = picture(view, vectors, values) if view.plot else []
    elif rows.is_described:
        most = math.log(classes)
        facts = [
            (
                "Perplexity",
                f"{view.number(perplexity(plain.value))}: a typical row is like a fair choice among that many",
            ),
            ("Maximum", f"{view.log} {classes} = {view.info(most)}, for {classes:,} equally likely outcomes"),
        ]
        if sized:
            facts.insert(0, ("H(D|A)", f"{view.amount(mean.value)}, the mean weighted by each row's total"))
        report.parts += [
            Equation(["Mean H", division(view, plain, dataset), *view.amounts(plain.value)], is_answer=True),
            Facts(facts),
        ]
        for kept, title in zip(rows.extremes(5), ("The most uncertain rows", "The least uncertain rows")):
            report.parts.append(
                _summary_grid(
                    view, [kept_vector(each, dataset) for each in kept], [each.value for each in kept], title, most
                )
            )
        report.parts += rows.listed("H")
        report.picture = rows.picture("entropy")
    report.parts += rows.by_group("mean H")
    return report
