"""Entropy of distributions in memory: typed, read downwards, or counted from observations."""

import math
from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.conventions import Conventions
from xentcli.core.counts import joined
from xentcli.core.distribution import Distribution, Weights
from xentcli.core.exact import rational
from xentcli.core.rules import all_whole, looks_softmaxed
from xentcli.core.tally import Mean
from xentcli.document import Formula, Report
from xentcli.read.observations import Observations
from xentcli.read.vectors import Vector, VectorList
from xentcli.reports import expect, notes, terms
from xentcli.reports.entropy_working import exact_form, meaning, picture, side_by_side, worked
from xentcli.reports.results import if_known, set_results
from xentcli.reports.view import MOST_ROWS, View, perplexity
from xentcli.stats.explanations import Candidate, Trial
from xentcli.text.vectors import Vectors


def new_report(view: View) -> Report:
    formula = Formula("Entropy", f"H(P) = −Σ p·{view.log} p", rf"H(P) = -\sum p \, {view.latex_log} p")
    return Report("entropy", view.unit.name, [formula])


def _value(vector: Vector) -> float:
    return float(measures.entropy(vector.distribution).mean())


def of_vectors(found: VectorList, view: View) -> Report:
    report, vectors = new_report(view), found.vectors
    values = [_value(vector) for vector in vectors]
    report.notes = found.notes + notes.adjustment_notes(found.adjustments, single_rows=True) + _reading_notes(vectors)
    extras = [
        if_known(
            perplexity=perplexity(value),
            maximum=view.unit.of(math.log(vector.distribution.classes)),
            exact=exact_form(view, vector),
        )
        for vector, value in zip(vectors, values)
    ]
    set_results(report, [vector.given.title for vector in vectors], view.unit.of(np.array(values)), extras)
    if len(vectors) == 1:
        vector = vectors[0]
        if view.is_prose:
            report.parts += [*worked(view, vector, values[0]), meaning(view, vector, values[0])]
        batch = Batch(np.ones(1, int), vector.distribution, [vector.distribution], [vector.given.values])
        batch.question_shares = np.full(vector.distribution.rows, 1 / vector.distribution.rows)
        expect.check_one_row(report, view, Trial("entropy", batch, vector.conventions), values[0])
    else:
        sizes = np.array([vector.size for vector in vectors]) if all(vector.is_counts for vector in vectors) else None
        mean = Mean.of(np.array(values), sizes)
        if view.is_prose:
            report.parts += side_by_side(view, vectors, values, mean, sizes)
        report.fields["mean" if sizes is None else "conditional_entropy"] = view.unit.of(mean.value)
        expect.check_expected(report, view, mean.value, other_means(Mean.of(np.array(values))))
    if view.code:
        from xentcli.reports.code import add_code

        add_code(report, view, vectors, values[0])
    report.notes += terms.rounding_notes(report.parts)
    report.picture = picture(view, vectors, values) if view.plot else []
    return report


def other_means(plain: Mean) -> list[Candidate]:
    return [
        Candidate("the plain mean of the entropies, not weighted by size", "", plain.value),
        Candidate("the sum of the entropies in place of their mean", "", plain.sum),
    ]


def _reading_notes(vectors: Sequence[Vector]) -> list[str]:
    found = []
    if any(vector.is_counts and vector.size != 1 for vector in vectors):
        found.append("Whole numbers were read as counts, and divided by their sum.")
    elif any(vector.conventions.normalize and not vector.is_counts for vector in vectors):
        found.append("The entries were divided by their sum.")
    if any(vector.conventions.binary and vector.given.width == 1 for vector in vectors):
        found.append(notes.YES_NO)
    if any(looks_softmaxed(vector.given.values, vector.conventions) for vector in vectors):
        found.append(notes.DOUBLE_SOFTMAX)
    return found


def exact_counts(counts: Array) -> Distribution | None:
    """A few whole counts as fractions, which gives them an exact form."""
    small = counts.size <= MOST_ROWS and all_whole(counts) and counts.max() < 1e15
    return rational(counts.astype(np.int64).astype(object)) if small else None


def of_observations(observed: Observations, view: View) -> Report:
    outcomes, weights = joined(observed.counts.columns, ", "), observed.counts.weights
    order = np.flatnonzero(weights)
    if len(order) <= MOST_ROWS or view.every_row:
        order = order[np.argsort(-weights[order], kind="stable")]
    counts, names = weights[order][None, :], outcomes[order].tolist()
    distribution = exact_counts(counts) or Weights(counts)
    vector = Vector(Vectors(counts, names, observed.what), distribution, Conventions(normalize=True), is_counts=True)
    report = of_vectors(VectorList([vector]), view)
    report.roles = [("Counted", f"{counts.sum():,.12g} {observed.what}; {len(order):,} distinct")]
    report.notes = observed.notes + terms.rounding_notes(report.parts)
    report.fields |= {"observations": float(counts.sum()), "distinct": len(order)}
    return report
