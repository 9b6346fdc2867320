"""Models ranked on the same units: their paired differences, a verdict that can say "too close", and the gate."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.differences import SMALLEST_SAMPLE
from xentcli.core.tally import Mean
from xentcli.document import Column, Grid, Panel, Report
from xentcli.reports.picture import MOST_BARS
from xentcli.reports.view import View
from xentcli.stats.uncertainty import Uncertainty
from xentcli.text.names import counted, listed

_WORSE, _TOO_CLOSE, _TOO_FEW, _FEW_MISSES = "worse", "too close to call", "too small a sample", "too few wrong picks"
_ROUNDING = 1e-14


class Ranking:
    def __init__(
        self, view: View, names: Sequence[str], means: Sequence[Mean], uncertainty: Uncertainty, units: str, noun: str
    ) -> None:
        """`units` is what the intervals rest on, such as clusters, and `noun` what a mean is of, such as a row."""
        self.view, self.names, self.tallies, self.uncertainty = view, names, means, uncertainty
        self.units, self.noun, self.means = units, noun, np.array([mean.value for mean in means])
        self.order = np.argsort(self.means, kind="stable").tolist()
        self.best, count = self.order[0], len(names)
        self.ranks = 1 + np.searchsorted(np.sort(self.means), self.means)
        gaps, margins = uncertainty.differences.against_the_best(self.best) if count > 1 else (np.zeros(1), np.zeros(1))
        self.gaps: Array = np.where(np.isinf(self.means), self.means - self.means[self.best], gaps)
        margins[np.isinf(self.means) | (np.arange(count) == self.best)] = np.nan
        self.is_firm = uncertainty.outlasts_more_misses(self.gaps, self.best)
        self.paired: Array = self.gaps[:, None] + margins[:, None] * np.array([-1, 1])

    def gate(self, report: Report, newly_infinite: Array) -> None:
        """Each later model against the first."""
        (first, *later), view = self.names, self.view
        gaps, margins = self.uncertainty.differences.against_the_best(0)
        is_worse = (gaps - margins > _ROUNDING) & self.uncertainty.outlasts_more_misses(gaps, 0)
        for model, name in enumerate(later, 1):
            if newly_infinite[model]:
                where = counted(newly_infinite[model], self.noun)
                report.failures.append(f"{name} has an infinite loss in {where} where {first} does not.")
            elif is_worse[model] and self.tallies[model].infinite == self.tallies[0].infinite:
                interval = view.interval(gaps[model] + margins[model] * np.array([-1, 1]))
                report.failures.append(
                    f"{name} is worse than {first} by {view.amount(gaps[model])} a {self.noun} ({interval})."
                )
        if np.isnan(margins).all():
            report.notes.append(
                f"There are too few {self.units} to tell the models apart, so only an infinite loss can fail the gate."
            )

    def judgement(self, model: int) -> str:
        if math.isinf(self.gaps[model]):
            return _WORSE
        if self.paired[model, 0] > _ROUNDING:
            return _WORSE if self.is_firm[model] else _FEW_MISSES
        return _TOO_FEW if math.isnan(self.paired[model, 0]) else _TOO_CLOSE

    def fields(self, model: int) -> dict[str, Any]:
        return {
            "rank": int(self.ranks[model]),
            "difference": self.view.unit.of(float(self.gaps[model])),
            "difference_interval": self.view.ends(self.paired[model]),
        }

    def gap_grids(self, shown: Sequence[int]) -> list[Grid]:
        view, names = self.view, self.names
        rows = [
            [names[i], view.info(self.gaps[i]), view.interval(self.paired[i]), self.judgement(i)] for i in shown[1:]
        ]
        columns = [
            Column("model", is_text=True),
            Column("extra loss"),
            Column("paired 95% interval"),
            Column("", is_text=True, is_kept_whole=True),
        ]
        widened = f", allowing for all {math.comb(len(names), 2):,} pairs of models" * (len(names) > 2)
        return [Grid(columns, rows, title=f"Against {names[self.best]}{widened}")] * math.isfinite(
            self.means[self.best]
        )

    def verdict(self) -> list[str]:
        if math.isinf(self.means[self.best]):
            return ["Every loss is infinite, so none is best."]
        judged: dict[str, list[str]] = {}
        for model in self.order[1:]:
            judged.setdefault(self.judgement(model), []).append(self.names[model])
        templates = {
            _WORSE: "{0} is better than {1}, by more than chance would explain.",
            _TOO_CLOSE: "The data cannot tell {0} and {1} apart: the paired interval includes 0.",
            _TOO_FEW: (
                f"{{0}} has the lowest loss, but it takes {SMALLEST_SAMPLE} equal {self.units} to tell models apart."
            ),
            _FEW_MISSES: "The data cannot tell {0} and {1} apart: a few wrong picks more would reverse them.",
        }
        return [
            template.format(self.names[self.best], listed(judged[key], 6))
            for key, template in templates.items()
            if key in judged
        ]

    def picture(self) -> list[Panel]:
        view, unit, shown = self.view, self.view.unit, self.order[:MOST_BARS]
        names, gaps = [self.names[model] for model in shown], np.nan_to_num(self.gaps, nan=np.inf, posinf=np.inf)
        losses = [
            (unit.of(float(self.means[i])), view.ends(self.uncertainty.of_model(i).intervals()[0])) for i in shown
        ]
        extra = [(unit.of(float(gaps[i])), view.ends(self.paired[i])) for i in shown]
        cut = f"\n(the best {len(shown)} of {len(self.names):,})" * (len(shown) < len(self.names))
        return [
            Panel(
                f"Mean loss, with 95% intervals{cut}",
                f"mean loss ({unit.name})",
                "",
                categories=names,
                intervals=losses,
            ),
            Panel(
                "Against the best, with paired 95% intervals",
                f"extra loss a {self.noun} ({unit.name})",
                "",
                categories=names,
                intervals=extra,
            ),
        ]
