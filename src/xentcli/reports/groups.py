"""A line for each value of --by."""

from collections.abc import Sequence

import numpy as np

from xentcli.document import Cells, Column, Grid, Records, Report
from xentcli.reports.terms import leading, scaled
from xentcli.reports.view import View
from xentcli.stats.scores import Groups


def group_columns(view: View, groups: Groups, *, summed: bool) -> list[Cells]:
    names, rows, values = groups.values(summed=summed)
    return [names, rows, view.unit.of(values)]


def add_groups(report: Report, view: View, groups: Groups, *, summed: bool) -> None:
    columns = group_columns(view, groups, summed=summed)
    report.fields["groups"] = Records(["name", "rows", "value"], [columns])
    report.records = Records(["group", "rows", report.measure], [columns])


def groups_grid(view: View, groups: Sequence[Groups], headings: Sequence[str], *, summed: bool) -> Grid:
    """With a column for each model."""
    names, rows, first = groups[0].values(summed=summed)
    values = [each.values(summed=summed)[2] for each in groups]
    shown, rest = leading(view, np.nan_to_num(first, nan=-1, posinf=np.inf))
    footer = [[f"{rest} (--all)", f"{rows.sum() - rows[shown].sum():,}", *("" for _ in values)]] if rest else []
    cells = [[names[i] or "(empty)", f"{rows[i]:,}", *(view.info(each[i]) for each in values)] for i in shown.tolist()]
    columns = [Column("group", is_text=True), Column("rows"), *map(Column, headings)]
    bars = scaled(np.nan_to_num(first[shown], posinf=np.inf)) if len(groups) == 1 else ()
    return Grid(columns, cells, list(footer), "The highest groups" if rest else "By group", bars)
