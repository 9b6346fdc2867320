"""Several models scored on the same rows."""

import math
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.document import Cells, Column, Equation, Grid, Paragraph, Part, Records, Report
from xentcli.read.dataset import Dataset
from xentcli.reports import slopes, table_score
from xentcli.reports.formulas import CROSS_ENTROPY
from xentcli.reports.groups import by_group
from xentcli.reports.ranking import Ranking
from xentcli.reports.results import set_results
from xentcli.reports.rows import division
from xentcli.reports.scoring import Scoring
from xentcli.reports.terms import leading, scaled
from xentcli.reports.view import View, percent
from xentcli.stats import scores
from xentcli.stats.slopes import slopes as slope_tallies


def of_table(dataset: Dataset, view: View) -> Report:
    more = [*[slope_tallies] * view.gradient, *[scores.newly_infinite] * view.fail_if_worse]
    table = Scoring(CROSS_ENTROPY, dataset, view, *more, comparing=True)
    report, names = table.report, dataset.models
    values = view.unit.of(np.array([table.value(model) for model in range(len(names))]))
    if not (table.is_detailed or view.fail_if_worse):
        set_results(report, names, values, always_list=True)
        return report
    ranking = Ranking(view, names, table.means, table.uncertainty, "clusters" if dataset.clustered else "rows", "row")
    if view.fail_if_worse:
        ranking.gate(report, table.totals[scores.newly_infinite])
    if not table.is_detailed:
        set_results(report, names, values, always_list=True)
        return report
    if len(names) == 1:
        table_score.finished(table)
    elif view.is_prose:
        report.parts += _parts(table, ranking)
    if view.gradient and view.is_prose:
        report.parts += slopes.of_table(view, dataset, table.totals[slope_tallies])
    if view.plot and (view.gradient or len(names) > 1):
        report.picture = slopes.picture(view, dataset, None) if view.gradient else ranking.picture()
    extras = [_fields(table, model) | ranking.fields(model) for model in range(len(names))]
    shared = {key: value for key, value in report.fields.items() if key != "value"}
    report.fields = shared | {"rows": table.rows, "baseline": view.unit.of(table.baseline), "best": names[ranking.best]}
    report.fields["verdict"] = " ".join(_verdict(table, ranking)) if len(names) > 1 else None
    set_results(report, names, values, extras, always_list=True)
    report.records = _group_records(table) if dataset.grouped else _records(ranking, values, extras)
    return report


def _fields(table: Scoring, model: int) -> dict[str, Any]:
    fields = table.fields(model)
    if table.dataset.grouped:
        fields["groups"] = table.groups(model).for_json(table.view)
    if table.view.gradient:
        fields |= slopes.table_fields(table.totals[slope_tallies][model], table.dataset, table.means[model].divisor)
    return fields


def _group_records(table: Scoring) -> Records:
    names = table.dataset.models
    groups = [table.groups(model).for_csv(table.view, CROSS_ENTROPY.name) for model in range(len(names))]
    return Records(
        ["name", *groups[0]], [[[name] * len(own["group"]), *own.values()] for name, own in zip(names, groups)]
    )


def _records(ranking: Ranking, values: Array, extras: list[dict[str, Any]]) -> Records:
    unit, figures = ranking.view.unit, np.array([[extra["accuracy"], extra["brier"]] for extra in extras], float)
    columns: list[Cells] = [list(ranking.names), values, unit.of(ranking.gaps), unit.of(ranking.paired), figures]
    header = ["name", CROSS_ENTROPY.name, "difference", "difference_low", "difference_high", "accuracy", "brier"]
    return Records(header, [columns])


def _parts(table: Scoring, ranking: Ranking) -> list[Part]:
    view, names, best = table.view, ranking.names, ranking.best
    places, rest = leading(view, -ranking.means, ranked=True)
    shown = places.tolist()
    has_intervals = not table.summed and any(np.isfinite(table.interval(model)).all() for model in shown)
    rows = [
        [
            names[model],
            view.info(table.value(model)),
            *[view.interval(table.interval(model))] * has_intervals,
            percent(table.accuracy(model), aligned=True),
            view.number(table.brier(model)),
        ]
        for model in shown
    ]
    columns = [
        Column("model", is_text=True),
        Column("total loss" if table.summed else "mean loss", bars=scaled(ranking.means[shown])),
    ]
    columns += [*[Column("95% interval")] * has_intervals, Column("accuracy"), Column("Brier")]
    footer = [[rest, *[""] * (len(columns) - 1)]] * bool(rest)
    working = [] if table.summed else [division(view, table.means[best], table.dataset)]
    baseline = f"The class frequencies alone would lose {view.info(table.baseline)} a row"
    parts: list[Part] = [
        Grid(columns, rows, footer, f"Best first, in {view.unit.name}, on the same {table.rows:,} rows", marked=[0]),
        Equation([names[best], *working, *view.amounts(table.value(best))], is_answer=True),
        *ranking.gap_grids(shown),
        Paragraph(" ".join([*_verdict(table, ranking), f"{baseline}{table.against_baseline(best, names[best])}."])),
    ]
    if not has_intervals and not table.summed and math.isfinite(ranking.means[best]):
        table.report.notes.append(f"No model's own loss has an interval: {table.why_no_interval(best)}.")
    if table.dataset.grouped:
        parts += by_group(view, [table.groups(model) for model in range(len(names))], names, summed=table.summed)
    return [*parts, table.writer.every_row(table.rows)] if view.every_row else parts


def _verdict(table: Scoring, ranking: Ranking) -> list[str]:
    names, (first, second, *_), sentences = ranking.names, ranking.order, ranking.verdict()
    if math.isinf(ranking.means[first]):
        return sentences
    accuracy = [table.accuracy(model) or 0.0 for model in range(len(names))]
    sharpest = max(ranking.order, key=accuracy.__getitem__)
    if percent(accuracy[sharpest]) != percent(accuracy[first]):
        rates = f"{percent(accuracy[sharpest])} against {percent(accuracy[first])}"
        sentences.append(
            f"Accuracy disagrees: {names[sharpest]} picks the right class more often ({rates}), but its "
            "probabilities score worse."
        )
    elif accuracy[first] and math.isclose(accuracy[second], accuracy[first]) and ranking.gaps[second]:
        sentences.append(
            f"Accuracy is the same for {names[first]} and {names[second]}; the loss also sees how sure each was."
        )
    return sentences
