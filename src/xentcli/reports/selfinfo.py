"""Self-information: how much each event tells you, and their total, mean and perplexity."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import row_sums
from xentcli.core.closed_form import closed_form
from xentcli.core.conventions import BITS
from xentcli.core.distribution import Distribution, Explicit
from xentcli.core.rules import looks_softmaxed
from xentcli.core.tally import Mean
from xentcli.document import Column, Equation, Facts, Formula, Grid, Paragraph, Part, Report
from xentcli.read.dataset import Dataset
from xentcli.read.vectors import Vector, VectorList
from xentcli.reports import notes, terms
from xentcli.reports.picture import surprise_panel
from xentcli.reports.results import if_known, set_results
from xentcli.reports.rows import RowValues, row_name
from xentcli.reports.view import MOST_ROWS, View, perplexity
from xentcli.stats.scores import KeptRow
from xentcli.text.names import counted


def _new_report(view: View) -> Report:
    formula = Formula("Self-information", f"I = −{view.log} p", rf"I = -{view.latex_log} p")
    return Report("self_information", view.unit.name, [formula])


def of_vectors(found: VectorList, view: View) -> Report:
    report, vectors = _new_report(view), found.vectors
    fractions = [vector.distribution.fractions for vector in vectors]
    events = Explicit(
        np.hstack([vector.distribution.p for vector in vectors]),
        np.hstack([vector.distribution.log_p for vector in vectors]),
        None if any(each is None for each in fractions) else np.hstack(fractions),  # type: ignore[arg-type]
    )
    nats, count = 0.0 - events.log_p[0], events.classes
    named = all(vector.given.names for vector in vectors)
    names = [name for vector in vectors for name in vector.names] if named else [str(i + 1) for i in range(count)]
    typed = () if events.fractions is None or count > MOST_ROWS else events.fractions[0]
    exact = [closed_form([(Fraction(-1), p)], view.unit) for p in typed]
    report.notes = found.notes + notes.adjustment_notes(found.adjustments, single_rows=True)
    mean = Mean.of(nats)
    if count > 1:
        report.fields = _summary_fields(view, mean)
    set_results(report, names, view.unit.of(nats), [if_known(exact=form) for form in exact])
    if view.is_prose:
        report.parts += [part for vector in vectors for part in _source_step(view, vector, report)]
        columns = [
            terms.probabilities(view, "p", events, summed=False),
            terms.amounts(view, f"−{view.log} p", nats, mean.sum).with_bars(),
        ]
        if count == 1:
            working = "−" + terms.log_of(view, view.entry(events, 0))
            report.parts += [
                terms.answer(view, "I", nats[0], working, *terms.if_simple(exact[0] if exact else None, 1)),
                _meaning(view, nats[0]),
            ]
        else:
            report.parts += [
                terms.terms_grid(view, "event", names, columns, nats),
                *_summary(view, mean, counted(count, "event")),
            ]
            report.notes += terms.rounding_notes(report.parts)
    if view.plot:
        labels = names if named else [f"p = {view.entry(events, i)}" for i in range(min(count, MOST_ROWS))]
        report.picture = [surprise_panel(view, list(zip(nats[:MOST_ROWS].tolist(), labels)))]
    return report


def _source_step(view: View, vector: Vector, report: Report) -> list[Part]:
    conventions, values = vector.conventions, vector.given.values
    if conventions.scale == "logits":
        report.notes += [notes.DOUBLE_SOFTMAX] if looks_softmaxed(values, conventions) else []
        names = vector.given.names or [
            str(i + 1) for i in range(values.shape[1] + (conventions.binary and values.size == 1))
        ]
        return terms.logit_step(
            view,
            names,
            values[0],
            rules.distribution(values, replace(conventions, events=False)),
            conventions,
            symbol="p",
        )
    if conventions.normalize:
        report.notes.append("The entries were rescaled to add up to 1.")
    elif conventions.scale == "logprobs":
        report.notes.append("The input is ln p, so in nats the information is the input without its minus sign.")
    return []


def _meaning(view: View, nats: float) -> Paragraph:
    if nats == 0:
        return Paragraph("The event is certain, so it tells you nothing.")
    if nats == np.inf:
        return Paragraph("The event is impossible, so no finite surprise is enough.")
    tosses = view.number(BITS.of(nats))
    return Paragraph(
        f"This is as surprising as calling {tosses} fair coin {'toss' if tosses == '1' else 'tosses'} right."
    )


def _summary_fields(view: View, mean: Mean) -> dict[str, float]:
    return {"total": view.unit.of(mean.sum), "mean": view.unit.of(mean.value), "perplexity": perplexity(mean.value)}


def _summary(view: View, mean: Mean, divisor: str) -> Sequence[Part]:
    return [
        Equation(["Total", *view.amounts(mean.sum)], is_answer=True),
        Facts(
            [
                ("Mean", f"{view.info(mean.sum)} / {divisor} = {view.amount(mean.value)}"),
                (
                    "Perplexity",
                    f"{view.number(perplexity(mean.value))}: on average, as surprising as one chance in that many",
                ),
            ]
        ),
        Paragraph("If the events are independent, the total is the information in all of them happening."),
    ]


def of_rows(dataset: Dataset, view: View) -> Report:
    report, width = _new_report(view), len(dataset.classes)
    rows = RowValues(
        dataset,
        view,
        report,
        lambda events, _: 0.0 - (row_sums(events.log_p) / width if width > 1 else events.log_p[:, 0]),
        vector=(lambda scored: view.unit.of(0.0 - scored.batch.truth.log_p)) if width > 1 else None,
    )
    mean = rows.mean
    mean = replace(
        mean, total=mean.total * width, weight=mean.weight * width, infinite_weight=mean.infinite_weight * width
    )
    report.fields |= _summary_fields(view, mean)
    if not rows.is_described:
        return report

    def grid(kept: list[KeptRow], title: str) -> Grid:
        shown = range(min(width, 4))

        def cells(events: Distribution, row: int) -> list[str]:
            return [view.entry(events, 0, row)] if width == 1 else [view.info(-events.log_p[row, i]) for i in shown]

        names = ["p"] if width == 1 else [f"I({dataset.classes[i]})" for i in shown]
        columns = [
            Column("event" if width == 1 else "", is_text=True),
            *map(Column, names),
            Column(f"−{view.log} p" if width == 1 else "mean"),
        ]
        body = [[row_name(each, dataset), *cells(each.batch.truth, each.row), view.info(each.value)] for each in kept]
        columns[-1].bars = terms.scaled(np.array([each.value for each in [*kept, *rows.extremes(1)[0]]]))[:-1]
        return Grid(columns, body, title=title)

    divisor = (
        f"{view.given(mean.divisor)} (the events' weights)" if dataset.weighted else counted(mean.divisor, "event")
    )
    if every_row := rows.every_row:
        table = grid(every_row, "")
        table.footer = [["sum", "", view.info(mean.sum)]] if width == 1 and not dataset.weighted else []
        report.parts += [table, *_summary(view, mean, divisor)]
        report.notes += terms.rounding_notes(report.parts)
    else:
        highest, lowest = rows.extremes(5)
        report.parts += [
            *_summary(view, mean, divisor),
            grid(highest, "The most surprising"),
            grid(lowest, "The least surprising"),
        ]
        report.parts += rows.listed(f"−{view.log} p")
    report.parts += rows.by_group("mean")
    if every_row and width == 1:
        report.picture = [surprise_panel(view, [(each.value, row_name(each, dataset)) for each in every_row])]
    else:
        report.picture = rows.picture("information")
    return report
