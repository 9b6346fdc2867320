"""KL from one model's logits to another's, as quantisation and distillation are measured."""

import numpy as np

from xentcli.document import Column, Equation, Facts, Grid, Part, Report
from xentcli.reports import expect, picture, terms
from xentcli.reports.groups import add_groups, by_group
from xentcli.reports.rows import division
from xentcli.reports.scoring import Scoring
from xentcli.reports.table_score import interval_fact
from xentcli.reports.view import percent
from xentcli.stats import pictures, scores
from xentcli.stats.divergences import divergences

_WORST_ROWS = 5


def finished(table: Scoring) -> Report:
    report, view, dataset, value = table.report, table.view, table.dataset, table.value(0)
    report.values = [np.array([view.unit.of(value)])]
    report.fields = {"value": view.unit.of(value), "rows": table.rows}
    if table.is_detailed:
        report.fields |= {"interval": view.ends(table.interval(0)), **table.divergence_fields()}
    if dataset.grouped and table.is_detailed:
        add_groups(report, view, table.groups(0))
    if view.is_prose:
        report.parts += _parts(table)
    if view.plot:
        report.picture = [picture.spread_panel(view, table.totals[pictures.spread], "KL", table.means[0].value)]
    expect.check_expected(report, view, value, table.candidates())
    return report


def _parts(table: Scoring) -> list[Part]:
    view, mean, spread = table.view, table.means[0], table.totals[divergences]
    steps = ["Total KL"] if table.summed else ["Mean KL", division(view, mean, table.dataset)]
    facts = [
        interval_fact(table),
        ("Median", view.info(spread.quantile(0.5, table.rows))),
        ("99th percentile", view.info(spread.quantile(0.99, table.rows))),
        ("Maximum", view.info(spread.maximum)),
        ("Same top pick", f"{percent(spread.same_top.value)} of rows"),
    ]
    parts: list[Part] = [Equation([*steps, *view.amounts(table.value(0))], is_answer=True), Facts(facts)]
    parts += by_group(view, [table.groups(0)], ["KL"], summed=table.summed) if table.dataset.grouped else []
    return [*parts, table.writer.every_row(table.rows) if view.every_row else _worst(table)]


def _worst(table: Scoring) -> Grid:
    view, dataset, kept = table.view, table.dataset, table.totals[scores.highest_rows].details[:_WORST_ROWS]
    rows = []
    for each in kept:
        row = each.alone()
        places = [str(cells.tolist()[0]) for cells in dataset.table.places(row.lines).values()]
        picks = (
            (dataset.classes[int(own.mode[0])], percent(float(own.p_at(own.mode)[0])))
            for own in (row.truth, row.predictions[0])
        )
        rows.append([*places, *(f"{name} ({share})" for name, share in picks), view.info(each.value)])
    columns = [Column(word, is_text=word == "file") for word in dataset.table.places(np.zeros(0, np.int64))]
    columns += [Column("P picks", is_text=True), Column("Q picks", is_text=True)]
    columns.append(Column("KL", bars=terms.scaled(np.array([each.value for each in kept]))))
    return Grid(columns, rows, title="Where they differ most")
