"""The report on one model's predictions for many rows."""

import numpy as np

from xentcli.core.exact import to_float
from xentcli.document import Equation, Facts, Grid, Paragraph, Part, Report
from xentcli.errors import Hint
from xentcli.reports import expect, picture
from xentcli.reports.by_class import class_figures, class_grids
from xentcli.reports.formulas import KL
from xentcli.reports.groups import add_groups, by_group
from xentcli.reports.rows import division
from xentcli.reports.scoring import Scoring
from xentcli.reports.view import percent
from xentcli.stats import calibration, pictures, scores
from xentcli.stats.classification import outcomes
from xentcli.text.names import counted

_WORST_ROWS = 5


def finished(table: Scoring) -> Report:
    report, view, dataset, totals, value = table.report, table.view, table.dataset, table.totals, table.value(0)
    report.values = [np.array([view.unit.of(value)])]
    report.fields = {"value": view.unit.of(value), "rows": table.rows}
    if table.is_detailed:
        report.fields |= table.fields(0) | {"baseline": view.unit.of(table.baseline)}
        report.fields |= {key: view.unit.of(mean) for key, mean in _other_divergences(table).items()}
        report.fields |= table.divergence_fields()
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
            for each in class_figures(totals[outcomes][0], dataset)
        ]
    if dataset.grouped and table.is_detailed:
        add_groups(report, view, table.groups(0))
    if view.is_prose:
        report.parts += _parts(table)
    if view.plot:
        report.picture = [
            picture.reliability_panel(totals[calibration.bins], picture.binned(dataset)),
            picture.spread_panel(view, totals[pictures.spread], table.kind.noun, table.means[0].value),
        ]
    expect.check_expected(report, view, value, table.candidates())
    return report


def _other_divergences(table: Scoring) -> dict[str, float]:
    """Only where every row had a soft truth, and so was tallied."""
    means = table.totals[scores.other_divergences] if table.kind is KL else None
    return {key: mean.value for key, mean in (means or {}).items() if mean.divisor == table.means[0].divisor}


def _parts(table: Scoring) -> list[Part]:
    view, dataset, mean, noun = table.view, table.dataset, table.means[0], table.kind.noun
    picks = table.totals[outcomes][0]
    mean_steps = [division(view, mean, dataset), *view.amounts(mean.value)]
    if dataset.conventions.summed:
        answer = Equation([f"Total {noun} of {counted(table.rows, 'row')}", *view.amounts(mean.sum)], is_answer=True)
        facts = [("Mean", " = ".join(mean_steps[:2]))]
    else:
        answer, facts = Equation([f"Mean {noun}", *mean_steps], is_answer=True), []
    is_small = table.rows <= scores.KEPT_ROWS  # and so its rows are the working, which comes first
    parts: list[Part] = [*([_rows(table)] if is_small else []), answer, Facts(facts + _facts(table))]
    if table.kind is not KL and 0 < mean.value < 700:
        share = float(np.exp(-mean.value))
        parts.append(Paragraph(f"On average (geometric), the model gives {percent(share)} to what really happens."))
    is_judged = table.kind is not KL and dataset.plan.options.class_weights is None and not dataset.conventions.smooth
    if is_judged and mean.weight and table.totals[calibration.glance].look_poor(mean.finite_mean):
        parts.append(Paragraph(Hint("Calibration looks poor: xent calibrate shows how, and what would mend it.")))
    if dataset.grouped:
        parts += by_group(view, [table.groups(0)], [noun], summed=table.summed)
    parts += [*class_grids(view, dataset, picks, noun), *([] if is_small else [_rows(table)])]
    if picks.ties:
        tied = counted(picks.ties, "row")
        table.report.notes.append(
            f"The truth is a tie in {tied}: they count in the {noun} and the squared error, "
            "but not in accuracy or by class."
        )
    return parts


def interval_fact(table: Scoring) -> tuple[str, str]:
    interval, size = table.view.interval(ends := table.interval(0)), table.uncertainty.of_model(0).size[0]
    if np.isnan(ends).any():
        interval = f"none: {table.why_no_interval(0)}"
    elif table.dataset.clustered or table.dataset.weighted:
        interval += f", from {'clusters' if table.dataset.clustered else 'weighted rows'} worth {size:,.0f} equal ones"
    return "95% interval", interval + ", of the mean" * (table.summed and not np.isnan(ends).any())


def _facts(table: Scoring) -> list[tuple[str, str]]:
    view, mean, fields, facts = table.view, table.means[0], table.report.fields, [interval_fact(table)]
    own, others = table.truth_entropy, _other_divergences(table)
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
    facts += [
        (
            "Baseline",
            f"{view.info(table.baseline)} from the class frequencies alone" + table.against_baseline(0, "this"),
        ),
        ("Perplexity", view.number(fields["perplexity"])),
        (
            "Accuracy",
            percent(fields["accuracy"])
            + (", picking yes above 0.5" if table.dataset.conventions.binary else ", picking the most probable class"),
        ),
        (
            "Squared error",
            f"{view.number(fields['brier'])}, "
            f"the mean of {'(y−q)²' if table.dataset.conventions.binary else 'Σ(p−q)²'} (Brier)",
        ),
    ]
    return facts


def _rows(table: Scoring) -> Grid:
    """The rows that matter most, and a line for the rest, so that the column adds up."""
    view, dataset, count, mean = table.view, table.dataset, table.rows, table.means[0]
    writer, worst = table.writer, table.totals[scores.highest_rows]
    if every_row := scores.whole_table(worst, count):
        grid = writer.grid([writer.row(each) for each in every_row], "")
    elif view.every_row:
        grid = writer.every_row(count)
    else:
        kept = worst.details[:_WORST_ROWS]
        rows = [writer.row(each) for each in kept]
        grid = writer.grid(rows, "The worst rows")
        if not dataset.weighted:
            shown = sum(each.value for each in kept if each.value < np.inf) * writer.scale
            rest = np.inf if mean.infinite > len(kept) else max(to_float(mean.total) - shown, 0.0)
            rows.append([counted(count - len(kept), "other"), *[""] * (len(grid.columns) - 2), view.info(rest)])
    label = "weighted sum" if dataset.weighted else "sum"
    grid.footer = [[label, *[""] * (len(grid.columns) - 2), view.info(mean.sum)]]
    return grid
