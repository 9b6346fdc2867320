"""Several models scored on the same rows: a ranking, paired intervals, and a verdict that can say "too close"."""

import math
from typing import Any

import numpy as np

from xentcli.core.tally import SMALLEST_SAMPLE
from xentcli.document import Cells, Column, Equation, Grid, Paragraph, Part, Records, Report
from xentcli.inputs.reading import Reading
from xentcli.reports import slopes, table_score
from xentcli.reports.formulas import CROSS_ENTROPY
from xentcli.reports.picture import MOST_BARS, Panel
from xentcli.reports.results import set_results
from xentcli.reports.row_pass import division, group_values, groups_grid
from xentcli.reports.table_pass import TablePass
from xentcli.reports.table_rows import RowWriter
from xentcli.reports.terms import scaled
from xentcli.reports.view import View, percent
from xentcli.text.names import listed


def of_table(reading: Reading, view: View) -> Report:
    table = TablePass(CROSS_ENTROPY, reading, view, comparing=True)
    list(table.chunks())
    report, scores, names = table.report, table.totals.scores, reading.models
    values = np.array([table.value(model) for model in scores.models])
    order = np.argsort(values, kind="stable").tolist()
    if scores.class_mass is None:
        set_results(report, names, view.unit.of(values), always_list=True)
        return report

    if len(names) == 1:
        table_score.finish(table)
    elif view.is_prose:
        report.parts += _parts(table, order)
    if view.gradient and view.is_prose:
        report.parts += slopes.of_table(view, reading, scores.models)
    if view.plot and len(names) > 1:
        report.picture = _picture(table, order)
    extras = [_fields(table, model, order) for model in range(len(names))]
    shared = {key: value for key, value in report.fields.items() if key != "value"}
    report.fields = shared | {"rows": scores.rows, "baseline": view.unit.of(table.baseline), "best": names[order[0]]}
    report.fields["verdict"] = " ".join(_verdict(table, order)) if len(names) > 1 else None
    set_results(report, names, view.unit.of(values), extras, always_list=True)
    report.records = _records(table, values, extras)
    return report


def _fields(table: TablePass, model: int, order: list[int]) -> dict[str, Any]:
    scores, unit = table.totals.scores, table.view.unit
    own = scores.models[model]
    difference, interval = scores.difference(model, order[0])
    fields = table.model_fields(own) | {
        "rank": 1 + sum(other.mean.value < own.mean.value for other in scores.models),
        "difference": None if difference is None else unit.of(difference),
        "difference_interval": table.interval(interval),
    }
    if own.groups:
        names, rows, values = group_values(own.groups, table.reading.conventions.summed)
        fields["groups"] = Records(["name", "rows", "value"], [[names, rows, unit.of(values)]])
    return fields | (slopes.table_fields(own, table.slope_for_each_row) if table.view.gradient else {})


def _records(table: TablePass, values: np.ndarray, extras: list[dict[str, Any]]) -> Records:
    names = table.reading.models
    if table.reading.grouped:
        groups = [next(iter(extra["groups"].chunks)) for extra in extras]
        chunks = [[[name] * len(columns[0]), *columns] for name, columns in zip(names, groups)]
        return Records(["name", "group", "rows", CROSS_ENTROPY.name], chunks)
    rows = [
        [extra["difference"], *(extra["difference_interval"] or (None, None)), extra["accuracy"], extra["brier"]]
        for extra in extras
    ]
    columns: list[Cells] = [names, table.view.unit.of(values), np.array(rows, float)]
    return Records(
        ["name", CROSS_ENTROPY.name, "difference", "difference_low", "difference_high", "accuracy", "brier"], [columns]
    )


def _parts(table: TablePass, order: list[int]) -> list[Part]:
    view, reading, scores = table.view, table.reading, table.totals.scores
    names, best = reading.models, scores.models[order[0]]
    summed = reading.conventions.summed
    ranking, gaps = [], []
    for model in order:
        own, fields = scores.models[model], table.model_fields(scores.models[model])
        interval = [] if summed else [view.interval(own.mean.interval)]
        ranking.append(
            [
                names[model],
                view.info(table.value(own)),
                *interval,
                percent(fields["accuracy"], aligned=True),
                view.number(fields["brier"]),
            ]
        )
        difference, paired = scores.difference(model, order[0])
        if model != order[0] and difference is not None:
            gaps.append([names[model], view.info(difference), view.interval(paired), _judgement(difference, paired)])
    headings = ["total loss"] if summed else ["mean loss", "95% interval"]
    bars = scaled(np.array([scores.models[model].mean.value for model in order]))
    working = [] if summed else [division(view, best.mean, reading)]
    parts: list[Part] = [
        Grid(
            [Column("model", is_text=True), *map(Column, (*headings, "accuracy", "Brier"))],
            ranking,
            title=f"Best first, in {view.unit.name}, on the same {scores.rows:,} rows",
            bars=bars,
        ),
        Equation([names[order[0]], *working, *view.amounts(table.value(best))], True),
    ]
    if gaps:
        columns = [
            Column("model", is_text=True),
            Column("extra loss"),
            Column("paired 95% interval"),
            Column("", is_text=True),
        ]
        parts.append(Grid(columns, gaps, title=f"Row by row against {names[order[0]]}"))
    standing = table.against_baseline(best.mean.value)
    baseline = (
        f"The class frequencies alone would lose {view.info(table.baseline)} a row"
        + (standing and f"; {names[order[0]]} {standing}")
        + "."
    )
    parts.append(Paragraph(" ".join([*_verdict(table, order), baseline])))
    if reading.grouped:
        parts.append(groups_grid(view, [model.groups for model in scores.models if model.groups], names, summed=summed))
    if view.every_row:
        parts.append(RowWriter(view, reading, CROSS_ENTROPY).grid(table.every_row, "Every row", scores.rows))
    return parts


def _judgement(difference: float, paired: tuple[float, float] | None) -> str:
    if math.isinf(difference) or (paired and paired[0] > 1e-14):
        return "worse"
    return "too close to call" if paired else "too few rows"


def _verdict(table: TablePass, order: list[int]) -> list[str]:
    scores, names = table.totals.scores, table.reading.models
    first, best = order[0], names[order[0]]
    if scores.models[first].mean.infinite:
        return ["Every loss is infinite, so none is best."]
    judged: dict[str, list[str]] = {}
    for model in order[1:]:
        difference, paired = scores.difference(model, first)
        judged.setdefault(_judgement(difference or 0.0, paired), []).append(names[model])
    sentences = []
    if "worse" in judged:
        sentences.append(f"{best} is better than {listed(judged['worse'], 6)}, by more than chance would explain.")
    if "too close to call" in judged:
        sentences.append(
            f"The data cannot tell {best} and {listed(judged['too close to call'], 6)} apart: "
            "the paired interval includes 0."
        )
    if "too few rows" in judged:
        sentences.append(
            f"{best} has the lowest loss, "
            f"but with a sample below {SMALLEST_SAMPLE} the data cannot tell the models apart."
        )
    accuracy = [table.model_fields(model)["accuracy"] or 0.0 for model in scores.models]
    sharpest = max(order, key=lambda model: accuracy[model])
    if percent(accuracy[sharpest]) != percent(accuracy[first]):
        sentences.append(
            f"Accuracy disagrees: {names[sharpest]} picks the right class "
            f"more often ({percent(accuracy[sharpest])} against "
            f"{percent(accuracy[first])}), but its probabilities score worse."
        )
    elif (
        accuracy[first] and math.isclose(accuracy[order[1]], accuracy[first]) and scores.difference(order[1], first)[0]
    ):
        sentences.append(
            f"Accuracy is the same for {best} and {names[order[1]]}; the loss also sees how sure each was."
        )
    return sentences


def _picture(table: TablePass, order: list[int]) -> list[Panel]:
    scores, unit, order = table.totals.scores, table.view.unit, order[:MOST_BARS]
    names = [table.reading.models[model] for model in order]

    def in_unit(value: float | None, ends: tuple[float, float] | None) -> tuple[float, tuple[float, float] | None]:
        return unit.of(math.inf if value is None else value), ends and (unit.of(ends[0]), unit.of(ends[1]))

    losses = [in_unit(scores.models[model].mean.value, scores.models[model].mean.interval) for model in order]
    gaps = [in_unit(*scores.difference(model, order[0])) for model in order]
    return [
        Panel("Mean loss, with 95% intervals", f"mean loss ({unit.name})", "", categories=names, intervals=losses),
        Panel(
            "Against the best, with paired 95% intervals",
            f"extra loss a row ({unit.name})",
            "",
            categories=names,
            intervals=gaps,
        ),
    ]
