"""Several models scored on the same rows: a ranking, paired intervals, and a verdict that can say "too close"."""

import math
from typing import Any

import numpy as np

from xentcli.core.tally import SMALLEST_SAMPLE
from xentcli.document import Cells, Column, Equation, Grid, Panel, Paragraph, Part, Records, Report
from xentcli.read.dataset import Dataset
from xentcli.reports import slopes, table_score
from xentcli.reports.formulas import CROSS_ENTROPY
from xentcli.reports.groups import group_columns, groups_grid
from xentcli.reports.picture import MOST_BARS
from xentcli.reports.results import set_results
from xentcli.reports.rows import division
from xentcli.reports.scoring import Scoring
from xentcli.reports.terms import scaled
from xentcli.reports.view import View, percent
from xentcli.stats import scores
from xentcli.stats.slopes import slopes as slope_tallies
from xentcli.text.names import listed


def of_table(dataset: Dataset, view: View) -> Report:
    table = Scoring(CROSS_ENTROPY, dataset, view, *[slope_tallies] * view.gradient, comparing=True)
    report, names = table.report, dataset.models
    values = np.array([table.value(model) for model in range(len(names))])
    order = np.argsort(values, kind="stable").tolist()
    if not table.is_detailed:
        set_results(report, names, view.unit.of(values), always_list=True)
        return report
    if len(names) == 1:
        table_score.finished(table)
    elif view.is_prose:
        report.parts += _parts(table, order)
    if view.gradient and view.is_prose:
        report.parts += slopes.of_table(view, dataset, table.totals[slope_tallies])
    if view.plot and len(names) > 1:
        report.picture = _picture(table, order)
    extras = [_fields(table, model, order) for model in range(len(names))]
    shared = {key: value for key, value in report.fields.items() if key != "value"}
    report.fields = shared | {"rows": table.rows, "baseline": view.unit.of(table.baseline), "best": names[order[0]]}
    report.fields["verdict"] = " ".join(_verdict(table, order)) if len(names) > 1 else None
    set_results(report, names, view.unit.of(values), extras, always_list=True)
    report.records = _records(table, values, extras)
    return report


def _difference(table: Scoring, model: int, best: int) -> tuple[float | None, tuple[float, float] | None]:
    """The mean per-row loss of `model` minus that of `best`, and its paired interval."""
    if table.means[best].infinite:
        return None, None
    if table.means[model].infinite or model == best:
        return 0.0 if model == best else math.inf, None
    paired, sign = table.totals[scores.differences][min(model, best), max(model, best)], 1 if model > best else -1
    ends = [sign * end for end in paired.interval or ()]
    return sign * paired.value, (min(ends), max(ends)) if ends else None


def _fields(table: Scoring, model: int, order: list[int]) -> dict[str, Any]:
    view, mean = table.view, table.means[model]
    difference, interval = _difference(table, model, order[0])
    fields = table.fields(model) | {
        "rank": 1 + sum(other.value < mean.value for other in table.means),
        "difference": None if difference is None else view.unit.of(difference),
        "difference_interval": table.interval(interval),
    }
    if table.dataset.grouped:
        columns = group_columns(view, table.totals[scores.groups][model], summed=table.summed)
        fields["groups"] = Records(["name", "rows", "value"], [columns])
    if view.gradient:
        fields |= slopes.table_fields(table.totals[slope_tallies][model], table.dataset, mean.divisor)
    return fields


def _records(table: Scoring, values: np.ndarray, extras: list[dict[str, Any]]) -> Records:
    names = table.dataset.models
    if table.dataset.grouped:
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


def _parts(table: Scoring, order: list[int]) -> list[Part]:
    view, dataset = table.view, table.dataset
    names, best = dataset.models, table.means[order[0]]
    summed = dataset.conventions.summed
    ranking, gaps = [], []
    for model in order:
        interval = [] if summed else [view.interval(table.means[model].interval)]
        ranking.append(
            [
                names[model],
                view.info(table.value(model)),
                *interval,
                percent(table.accuracy(model), aligned=True),
                view.number(table.brier(model)),
            ]
        )
        difference, paired = _difference(table, model, order[0])
        if model != order[0] and difference is not None:
            gaps.append([names[model], view.info(difference), view.interval(paired), _judgement(difference, paired)])
    headings = ["total loss"] if summed else ["mean loss", "95% interval"]
    bars = scaled(np.array([table.means[model].value for model in order]))
    working = [] if summed else [division(view, best, dataset)]
    parts: list[Part] = [
        Grid(
            [Column("model", is_text=True), *map(Column, (*headings, "accuracy", "Brier"))],
            ranking,
            title=f"Best first, in {view.unit.name}, on the same {table.rows:,} rows",
            bars=bars,
        ),
        Equation([names[order[0]], *working, *view.amounts(table.value(order[0]))], True),
    ]
    if gaps:
        columns = [
            Column("model", is_text=True),
            Column("extra loss"),
            Column("paired 95% interval"),
            Column("", is_text=True),
        ]
        parts.append(Grid(columns, gaps, title=f"Row by row against {names[order[0]]}"))
    standing = table.against_baseline(order[0], names[order[0]])
    baseline = f"The class frequencies alone would lose {view.info(table.baseline)} a row{standing}."
    parts.append(Paragraph(" ".join([*_verdict(table, order), baseline])))
    if dataset.grouped:
        parts.append(groups_grid(view, table.totals[scores.groups], names, summed=summed))
    if view.every_row:
        parts.append(table.writer.every_row(table.rows))
    return parts


def _judgement(difference: float, paired: tuple[float, float] | None) -> str:
    if math.isinf(difference) or (paired and paired[0] > 1e-14):
        return "worse"
    return "too close to call" if paired else "too few rows"


def _verdict(table: Scoring, order: list[int]) -> list[str]:
    names = table.dataset.models
    first, best = order[0], names[order[0]]
    if table.means[first].infinite:
        return ["Every loss is infinite, so none is best."]
    judged: dict[str, list[str]] = {}
    for model in order[1:]:
        difference, paired = _difference(table, model, first)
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
    accuracy = [table.accuracy(model) or 0.0 for model in range(len(names))]
    sharpest = max(order, key=lambda model: accuracy[model])
    if percent(accuracy[sharpest]) != percent(accuracy[first]):
        sentences.append(
            f"Accuracy disagrees: {names[sharpest]} picks the right class "
            f"more often ({percent(accuracy[sharpest])} against "
            f"{percent(accuracy[first])}), but its probabilities score worse."
        )
    elif (
        accuracy[first] and math.isclose(accuracy[order[1]], accuracy[first]) and _difference(table, order[1], first)[0]
    ):
        sentences.append(
            f"Accuracy is the same for {best} and {names[order[1]]}; the loss also sees how sure each was."
        )
    return sentences


def _picture(table: Scoring, order: list[int]) -> list[Panel]:
    unit, order = table.view.unit, order[:MOST_BARS]
    names = [table.dataset.models[model] for model in order]

    def in_unit(value: float | None, ends: tuple[float, float] | None) -> tuple[float, tuple[float, float] | None]:
        return unit.of(math.inf if value is None else value), ends and (unit.of(ends[0]), unit.of(ends[1]))

    losses = [in_unit(table.means[model].value, table.means[model].interval) for model in order]
    gaps = [in_unit(*_difference(table, model, order[0])) for model in order]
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
