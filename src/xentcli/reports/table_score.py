"""The report on one model's predictions for many rows."""

from collections.abc import Iterator, Sequence

import numpy as np

from xentcli.core.exact import to_float
from xentcli.core.tally import Mean
from xentcli.document import Cells, Equation, Facts, Grid, Paragraph, Part, Records, Report
from xentcli.inputs.reading import Reading
from xentcli.reports import expect, picture
from xentcli.reports.by_class import class_figures, class_grids
from xentcli.reports.formulas import KL, TwoSided
from xentcli.reports.row_pass import add_groups, division, groups_grid
from xentcli.reports.table_pass import TablePass
from xentcli.reports.table_rows import RowWriter
from xentcli.reports.view import View, counted, percent
from xentcli.stats.scores import ModelScore, whole_table

_WORST_ROWS = 5


def of_table(kind: TwoSided, reading: Reading, view: View) -> Report:
    table = TablePass(kind, reading, view)

    def streamed() -> Iterator[Sequence[Cells]]:
        yield from table.chunks()
        finish(table)

    if table.per_row_csv:
        table.report.records = Records(table.csv_header, streamed())
    else:
        list(streamed())
    return table.report


def finish(table: TablePass) -> None:
    report, view, reading, scores = table.report, table.view, table.reading, table.totals.scores
    model = scores.models[0]
    value = table.value(model)
    report.values, report.fields = (
        [np.array([view.unit.of(value)])],
        {"value": view.unit.of(value), "rows": scores.rows},
    )
    if model.classification is not None:
        report.fields |= table.model_fields(model) | {"baseline": view.unit.of(table.baseline)}
        report.fields |= {key: view.unit.of(mean) for key, mean in _other_divergences(model).items()}
        if view.format == "json":
            report.fields["classes"] = [
                {
                    "name": each.name,
                    "weight": each.weight,
                    "value": view.unit.of(each.loss),
                    "precision": each.precision,
                    "recall": each.recall,
                    "f1": each.f1,
                }
                for each in class_figures(model.classification, reading)
            ]
    if model.groups:
        add_groups(report, view, model.groups, summed=reading.conventions.summed)
    if view.is_prose:
        report.parts += _parts(table, model)
    if view.plot:
        report.picture = [
            picture.reliability_panel(np.asarray(model.extras["reliability"]), reading.classes),
            picture.spread_panel(view, np.asarray(model.extras["spread"]), table.kind.noun, model.mean.value),
        ]
    if view.expected:
        candidates = expect.candidates_of(
            table.totals.slips, model.mean, scores.rows, len(reading.classes), table.questions, reading.conventions
        )
        expect.check_expected(report, view, value, candidates)


def _other_divergences(model: ModelScore) -> dict[str, float]:
    """Only where every row had a soft truth, and so was tallied."""
    means = {key: model.extras.get(key) for key in ("reverse", "jensen_shannon")}
    return {
        key: mean.value for key, mean in means.items() if isinstance(mean, Mean) and mean.divisor == model.mean.divisor
    }


def _parts(table: TablePass, model: ModelScore) -> list[Part]:
    view, reading, mean, noun = table.view, table.reading, model.mean, table.kind.noun
    assert model.classification is not None
    mean_steps = [division(view, mean, reading), *view.amounts(mean.value)]
    if reading.conventions.summed:
        answer = Equation(
            [f"Total {noun} of {counted(table.totals.scores.rows, 'row')}", *view.amounts(mean.sum)], True
        )
        facts = [("Mean", " = ".join(mean_steps[:2]))]
    else:
        answer, facts = Equation([f"Mean {noun}", *mean_steps], True), []
    parts: list[Part] = [answer, Facts(facts + _facts(table, model))]
    if model.groups:
        parts.append(groups_grid(view, [model.groups], [noun], summed=reading.conventions.summed))
    parts += [*class_grids(view, reading, model.classification, noun), _rows(table, model)]
    if model.classification.ties:
        tied = counted(model.classification.ties, "row")
        table.report.notes.append(
            f"The truth is a tie in {tied}: they count in the {noun} and the squared error, "
            "but not in accuracy or by class."
        )
    if table.kind is not KL and 0 < mean.value < 700:
        share = float(np.exp(-mean.value))
        parts.insert(2, Paragraph(f"On average (geometric), the model gives {percent(share)} to what really happens."))
    return parts


def _facts(table: TablePass, model: ModelScore) -> list[tuple[str, str]]:
    view, mean, fields = table.view, model.mean, table.report.fields
    facts = []
    if mean.interval:
        as_if = (
            f", taking the weighted rows as a sample of {float(mean.sample_size):,.0f}"
            if table.reading.weighted
            else ""
        )
        facts.append(("95% interval", view.interval(mean.interval) + as_if))
    own, others = table.truth_entropy, _other_divergences(model)
    if table.kind is KL:
        facts.append(
            ("Cross-entropy", f"{view.info(own + mean.value)} = entropy {view.info(own)} + KL {view.info(mean.value)}")
        )
        facts += [
            (name, view.info(others[key]))
            for key, name in (("reverse", "KL(Q‖P)"), ("jensen_shannon", "Jensen–Shannon"))
            if key in others
        ]
    elif own:
        facts.append(("Split", f"the truth's entropy {view.info(own)} + KL {view.info(max(mean.value - own, 0))}"))
    standing = table.against_baseline(mean.value)
    facts += [
        (
            "Baseline",
            f"{view.info(table.baseline)} from the class frequencies alone"
            + (standing and f"; this {standing}").replace(" of that", ""),
        ),
        ("Perplexity", view.number(fields["perplexity"])),
        (
            "Accuracy",
            percent(fields["accuracy"])
            + (", picking yes above 0.5" if table.reading.conventions.binary else ", picking the most probable class"),
        ),
        (
            "Squared error",
            f"{view.number(fields['brier'])}, "
            f"the mean of {'(y−q)²' if table.reading.conventions.binary else 'Σ(p−q)²'} (Brier)",
        ),
    ]
    return facts


def _rows(table: TablePass, model: ModelScore) -> Grid:
    """The rows that matter most, and a line for the rest, so that the column adds up."""
    view, reading, count, mean = table.view, table.reading, table.totals.scores.rows, model.mean
    writer = RowWriter(view, reading, table.kind)
    assert model.worst is not None
    if every_row := whole_table(model.worst, count):
        grid = writer.grid([writer.row(each) for each in every_row], "")
    elif view.every_row:
        grid = writer.grid(table.every_row, "Every row", count)
    else:
        kept = model.worst.details[:_WORST_ROWS]
        rows = [writer.row(each) for each in kept]
        grid = writer.grid(rows, "The worst rows")
        if not reading.weighted:
            shown = sum(each.value for each in kept if each.value < np.inf) * writer.scale
            rest = np.inf if mean.infinite > len(kept) else max(to_float(mean.total) - shown, 0.0)
            rows.append([counted(count - len(kept), "other"), *[""] * (len(grid.columns) - 2), view.info(rest)])
    label = "weighted sum" if reading.weighted else "sum"
    grid.footer = [[label, *[""] * (len(grid.columns) - 2), view.info(mean.sum)]]
    return grid
