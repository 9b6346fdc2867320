"""Several models scored on the same rows: a ranking, paired intervals, and a verdict that can say "too close"."""

import math
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.differences import SMALLEST_SAMPLE
from xentcli.document import Cells, Column, Equation, Grid, Panel, Paragraph, Part, Records, Report
from xentcli.read.dataset import Dataset
from xentcli.reports import slopes, table_score
from xentcli.reports.formulas import CROSS_ENTROPY
from xentcli.reports.groups import by_group
from xentcli.reports.picture import MOST_BARS
from xentcli.reports.results import set_results
from xentcli.reports.rows import division
from xentcli.reports.scoring import Scoring
from xentcli.reports.terms import leading, scaled
from xentcli.reports.view import View, percent
from xentcli.stats import scores
from xentcli.stats.slopes import slopes as slope_tallies
from xentcli.text.names import counted, listed

_WORSE, _TOO_CLOSE, _TOO_FEW, _FEW_MISSES = "worse", "too close to call", "too small a sample", "too few wrong picks"
_ROUNDING = 1e-14


def of_table(dataset: Dataset, view: View) -> Report:
    more = [*[slope_tallies] * view.gradient, *[scores.newly_infinite] * view.fail_if_worse]
    table = Scoring(CROSS_ENTROPY, dataset, view, *more, comparing=True)
    report, names = table.report, dataset.models
    values = view.unit.of(np.array([table.value(model) for model in range(len(names))]))
    if view.fail_if_worse:
        _gate(table)
    if not table.is_detailed:
        set_results(report, names, values, always_list=True)
        return report
    ranking = _Ranking(table)
    if len(names) == 1:
        table_score.finished(table)
    elif view.is_prose:
        report.parts += ranking.parts()
    if view.gradient and view.is_prose:
        report.parts += slopes.of_table(view, dataset, table.totals[slope_tallies])
    if view.plot and view.gradient:
        report.picture = slopes.picture(view, dataset, None)
    elif view.plot and len(names) > 1:
        report.picture = ranking.picture()
    extras = [ranking.fields(model) for model in range(len(names))]
    shared = {key: value for key, value in report.fields.items() if key != "value"}
    report.fields = shared | {"rows": table.rows, "baseline": view.unit.of(table.baseline), "best": names[ranking.best]}
    report.fields["verdict"] = " ".join(ranking.verdict()) if len(names) > 1 else None
    set_results(report, names, values, extras, always_list=True)
    report.records = ranking.records(values, extras)
    return report


def _gate(table: Scoring) -> None:
    """Each later model against the first."""
    (first, *later), view, report = table.dataset.models, table.view, table.report
    gaps, margins = table.uncertainty.differences.against_the_best(0)
    is_firm = table.uncertainty.outlasts_more_misses(gaps, 0)
    for model, name in enumerate(later, 1):
        if rows := int(table.totals[scores.newly_infinite][model]):
            report.failures.append(f"{name} has an infinite loss in {counted(rows, 'row')} where {first} does not.")
        elif (
            table.means[model].infinite == table.means[0].infinite
            and gaps[model] - margins[model] > _ROUNDING
            and is_firm[model]
        ):
            interval = view.interval(gaps[model] + margins[model] * np.array([-1, 1]))
            report.failures.append(f"{name} is worse than {first} by {view.amount(gaps[model])} a row ({interval}).")
    if np.isnan(margins).all():
        report.notes.append(
            "There are too few units to tell the models apart, so only an infinite loss can fail the gate."
        )


class _Ranking:
    def __init__(self, table: Scoring) -> None:
        self.table, self.view, self.names = table, table.view, table.dataset.models
        self.means = np.array([mean.value for mean in table.means])
        self.order = np.argsort(self.means, kind="stable").tolist()
        self.best, count = self.order[0], len(self.names)
        self.ranks = 1 + np.searchsorted(np.sort(self.means), self.means)
        self.gaps, margins = np.zeros(1), np.full(1, np.nan)
        if count > 1:
            self.gaps, margins = table.uncertainty.differences.against_the_best(self.best)
        self.gaps = np.where(np.isinf(self.means), self.means - self.means[self.best], self.gaps)
        margins[np.isinf(self.means) | (np.arange(count) == self.best)] = np.nan
        self.is_firm = table.uncertainty.outlasts_more_misses(self.gaps, self.best)
        self.paired: Array = self.gaps[:, None] + margins[:, None] * np.array([-1, 1])

    def judgement(self, model: int) -> str:
        if math.isinf(self.gaps[model]) or self.paired[model, 0] > _ROUNDING:
            return _WORSE if self.is_firm[model] or math.isinf(self.gaps[model]) else _FEW_MISSES
        return _TOO_FEW if math.isnan(self.paired[model, 0]) else _TOO_CLOSE

    def fields(self, model: int) -> dict[str, Any]:
        table, view = self.table, self.view
        fields = table.fields(model) | {
            "rank": int(self.ranks[model]),
            "difference": view.unit.of(float(self.gaps[model])),
            "difference_interval": table.in_unit(self.paired[model]),
        }
        if table.dataset.grouped:
            fields["groups"] = table.groups(model).for_json(view)
        if view.gradient:
            fields |= slopes.table_fields(table.totals[slope_tallies][model], table.dataset, table.means[model].divisor)
        return fields

    def records(self, values: Array, extras: list[dict[str, Any]]) -> Records:
        if self.table.dataset.grouped:
            groups = [self.table.groups(model).for_csv(self.view, CROSS_ENTROPY.name) for model in range(len(values))]
            chunks = [[[name] * len(own["group"]), *own.values()] for name, own in zip(self.names, groups)]
            return Records(["name", *groups[0]], chunks)
        figures = np.array([[extra["accuracy"], extra["brier"]] for extra in extras], float)
        columns: list[Cells] = [
            self.names,
            values,
            self.view.unit.of(self.gaps),
            *self.view.unit.of(self.paired).T,
            figures,
        ]
        return Records(
            ["name", CROSS_ENTROPY.name, "difference", "difference_low", "difference_high", "accuracy", "brier"],
            [columns],
        )

    def parts(self) -> list[Part]:
        table, view, names, best = self.table, self.view, self.names, self.best
        places, rest = leading(view, -self.means, ranked=True)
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
            Column("total loss" if table.summed else "mean loss", bars=scaled(self.means[shown])),
        ]
        columns += [*[Column("95% interval")] * has_intervals, Column("accuracy"), Column("Brier")]
        footer = [[rest, *[""] * (len(columns) - 1)]] * bool(rest)
        title = f"Best first, in {view.unit.name}, on the same {table.rows:,} rows"
        working = [] if table.summed else [division(view, table.means[best], table.dataset)]
        parts: list[Part] = [
            Grid(columns, rows, list(footer), title, marked=[0]),
            Equation([names[best], *working, *view.amounts(table.value(best))], is_answer=True),
        ]
        if math.isfinite(self.means[best]):
            gaps = [
                [names[model], view.info(self.gaps[model]), view.interval(self.paired[model]), self.judgement(model)]
                for model in shown[1:]
            ]
            headings = [
                Column("model", is_text=True),
                Column("extra loss"),
                Column("paired 95% interval"),
                Column("", is_text=True),
            ]
            widened = f", allowing for all {math.comb(len(names), 2):,} pairs of models" * (len(names) > 2)
            parts.append(Grid(headings, gaps, title=f"Row by row against {names[best]}{widened}"))
        baseline = (
            f"The class frequencies alone would lose {view.info(table.baseline)} a "
            f"row{table.against_baseline(best, names[best])}."
        )
        parts.append(Paragraph(" ".join([*self.verdict(), baseline])))
        if not has_intervals and not table.summed and math.isfinite(self.means[best]):
            table.report.notes.append(f"No model's own loss has an interval: {table.why_no_interval(best)}.")
        if table.dataset.grouped:
            parts += by_group(view, [table.groups(model) for model in range(len(names))], names, summed=table.summed)
        return [*parts, table.writer.every_row(table.rows)] if view.every_row else parts

    def verdict(self) -> list[str]:
        names, (first, second, *_) = self.names, self.order
        if math.isinf(self.means[first]):
            return ["Every loss is infinite, so none is best."]
        judged: dict[str, list[str]] = {}
        for model in self.order[1:]:
            judged.setdefault(self.judgement(model), []).append(names[model])
        units = "clusters" if self.table.dataset.clustered else "rows"
        templates = {
            _WORSE: "{0} is better than {1}, by more than chance would explain.",
            _TOO_CLOSE: "The data cannot tell {0} and {1} apart: the paired interval includes 0.",
            _TOO_FEW: f"{{0}} has the lowest loss, but it takes {SMALLEST_SAMPLE} equal {units} to tell models apart.",
            _FEW_MISSES: "The data cannot tell {0} and {1} apart: a few wrong picks more would reverse them.",
        }
        sentences = [
            template.format(names[first], listed(judged[key], 6))
            for key, template in templates.items()
            if key in judged
        ]
        accuracy = [self.table.accuracy(model) or 0.0 for model in range(len(names))]
        sharpest = max(self.order, key=accuracy.__getitem__)
        if percent(accuracy[sharpest]) != percent(accuracy[first]):
            rates = f"{percent(accuracy[sharpest])} against {percent(accuracy[first])}"
            sentences.append(
                f"Accuracy disagrees: {names[sharpest]} picks the right class more often ({rates}), but its "
                "probabilities score worse."
            )
        elif accuracy[first] and math.isclose(accuracy[second], accuracy[first]) and self.gaps[second]:
            sentences.append(
                f"Accuracy is the same for {names[first]} and {names[second]}; the loss also sees how sure each was."
            )
        return sentences

    def picture(self) -> list[Panel]:
        table, unit, shown = self.table, self.view.unit, self.order[:MOST_BARS]
        names = [self.names[model] for model in shown]
        losses = [(unit.of(float(self.means[model])), table.in_unit(table.interval(model))) for model in shown]
        gaps = [
            (
                unit.of(float(np.nan_to_num(self.gaps[model], nan=np.inf, posinf=np.inf))),
                table.in_unit(self.paired[model]),
            )
            for model in shown
        ]
        return [
            Panel(
                "Mean loss, with 95% intervals"
                + f"\n(the best {len(shown)} of {len(self.names):,})" * (len(shown) < len(self.names)),
                f"mean loss ({unit.name})",
                "",
                categories=names,
                intervals=losses,
            ),
            Panel(
                "Against the best, with paired 95% intervals",
                f"extra loss a row ({unit.name})",
                "",
                categories=names,
                intervals=gaps,
            ),
        ]
