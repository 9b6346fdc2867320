"""A line for each value of --by."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array
from xentcli.document import Cells, Column, Grid, Paragraph, Part, Records, Report
from xentcli.reports.terms import leading, scaled
from xentcli.reports.view import View
from xentcli.stats import scores
from xentcli.stats.one_pass import Totals
from xentcli.stats.uncertainty import Uncertainty
from xentcli.text.names import counted, listed


@dataclass(eq=False)
class GroupFigures:
    """In nats. An interval is for the mean, and is NaN where there is none."""

    names: list[str]
    rows: Array
    values: Array
    intervals: Array
    stands_out: Array  # 1 above the rest, −1 below
    baselines: Array | None = None

    @classmethod
    def of(
        cls, totals: Totals, model: int = 0, *, summed: bool = False, baselines: Array | None = None
    ) -> "GroupFigures":
        names, rows, values = totals[scores.groups][model].values(summed=summed)
        samples = Uncertainty(totals, len(totals[scores.groups])).of_groups(model, names)
        return cls(names, rows, values, samples.intervals(), samples.standing_out(), baselines)

    def for_json(self, view: View) -> Records:
        columns: dict[str, Cells] = {"name": self.names, "rows": self.rows, "value": view.unit.of(self.values)}
        columns |= {
            "interval": view.unit.of(self.intervals),
            **self._baseline(view),
            "stands_out": self.stands_out != 0,
        }
        return Records(list(columns), [list(columns.values())])

    def for_csv(self, view: View, measure: str) -> dict[str, Cells]:
        low, high = view.unit.of(self.intervals).T
        return {
            "group": self.names,
            "rows": self.rows,
            measure: view.unit.of(self.values),
            "low": low,
            "high": high,
            **self._baseline(view),
        }

    def _baseline(self, view: View) -> dict[str, Cells]:
        return {} if self.baselines is None else {"baseline": view.unit.of(self.baselines)}


def add_groups(report: Report, view: View, groups: GroupFigures, measure: str = "") -> None:
    columns = groups.for_csv(view, measure or report.measure)
    report.fields["groups"], report.records = groups.for_json(view), Records(list(columns), [list(columns.values())])


def by_group(
    view: View, models: Sequence[GroupFigures], headings: Sequence[str], *, summed: bool = False
) -> list[Part]:
    """With a column for each model. One model alone has room for its intervals."""
    first = models[0]
    shown, rest = leading(view, np.nan_to_num(first.values, nan=-1, posinf=np.inf))
    columns = [Column("group", is_text=True), Column("rows"), *map(Column, headings)]
    cells = [
        [first.names[i] or "(empty)", f"{first.rows[i]:,}", *(view.info(each.values[i]) for each in models)]
        for i in shown.tolist()
    ]
    if len(models) == 1:
        columns[-1].bars = scaled(np.nan_to_num(first.values[shown], posinf=np.inf))
    if len(models) == 1 and not summed and not np.isnan(first.intervals).all():
        columns.append(Column("95% interval"))
        cells = [[*row, view.interval(first.intervals[i])] for row, i in zip(cells, shown.tolist())]
    if first.baselines is not None and not summed:
        columns.append(Column("baseline"))
        cells = [[*row, view.info(first.baselines[i])] for row, i in zip(cells, shown.tolist())]
    footer = [[rest, f"{first.rows.sum() - first.rows[shown].sum():,}", *[""] * (len(columns) - 2)]]
    grid = Grid(columns, cells, list(footer) if rest else [], "The highest groups" if rest else "By group")
    subjects = ["The mean"] if len(models) == 1 else [f"For {name}, the mean" for name in headings]
    sentences = [each for groups, subject in zip(models[:5], subjects) for each in _standing_out(groups, subject)]
    if not sentences and len(first.names) > 1:
        has_intervals = any(np.isfinite(each.intervals).any() for each in models)
        sentences = [
            "No group differs from the rest by more than chance."
            if has_intervals
            else "The groups have too few units or wrong picks to tell them apart."
        ]
    if 0 < (small := int(np.isnan(first.intervals[:, 0]).sum())) < len(first.names):
        sentences.append(
            f"Not tested, for too few units or wrong picks to give an interval: {counted(small, 'group')}."
        )
    return [grid, Paragraph(" ".join(sentences))] if sentences else [grid]


def _standing_out(groups: GroupFigures, subject: str) -> list[str]:
    found = []
    for sign, word in ((1, "higher"), (-1, "lower")):
        own = np.flatnonzero(groups.stands_out == sign)
        if names := [groups.names[i] or "(empty)" for i in own[np.argsort(-sign * groups.values[own])].tolist()]:
            found.append(f"{subject} is {word} in {listed(names, 6)} than in the rest, by more than chance.")
    return found
