"""The same few numbers for -q, JSON and CSV."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.batch import TextColumn
from xentcli.document import Cells, Records, Report
from xentcli.reports.view import View


def set_results(
    report: Report,
    names: Sequence[str],
    values: Sequence[float] | Array,
    extras: Sequence[dict[str, Any]] = (),
    *,
    always_list: bool = False,
) -> None:
    """Values are in the report's unit. `extras` has each result's further JSON fields."""
    numbers = np.asarray(values, float) + 0.0
    columns: list[Cells] = [TextColumn(np.arange(len(numbers)), names), numbers]
    report.values = [numbers]
    report.records = Records(["name", report.measure], [columns])
    if len(numbers) == 1 and not always_list:
        report.fields = {"value": float(numbers[0]), **(extras[0] if extras else {}), **report.fields}
    elif extras:
        results = [
            {"name": name, "value": value, **extra} for name, value, extra in zip(names, numbers.tolist(), extras)
        ]
        report.fields = {"results": results, **report.fields}
    else:
        report.fields = {"results": Records(["name", "value"], [columns]), **report.fields}


def if_known(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}


def standing(view: View, values: Array, value: float) -> dict[str, Any]:
    """One model's place among all the models' values."""
    difference = view.unit.of(value - values.min()) if values.min() < np.inf else None
    return if_known(rank=1 + int((values < value).sum()), difference=difference)


def gate_exactly(report: Report, view: View, names: Sequence[str], values: Array) -> None:
    """--fail-if-worse against one known truth, where nothing is left to chance."""
    for name, value in zip(names, values.tolist()) if view.fail_if_worse else ():
        if value > values[0] * (1 + 1e-13):
            report.failures.append(f"{name} is worse than {names[0]} by {view.amount(value - values[0])}.")
