"""What to draw, as plain data. Pictures of tables come from small tallies, never from the rows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from xentcli.core.arrays import Array, largest
from xentcli.document import Line, Panel
from xentcli.read.dataset import Dataset
from xentcli.reports.view import View
from xentcli.stats.pictures import SPREAD_STEP

if TYPE_CHECKING:
    from xentcli.stats.calibration import Bins

MOST_BARS = 20


def bar_panel(title: str, x_label: str, y_label: str, names: Sequence[str], series: list[tuple[str, Array]]) -> Panel:
    """Past twenty categories, those with the longest bars."""
    shown = np.arange(len(names))
    if len(names) > MOST_BARS:
        shown = largest(np.max([abs(values) for _, values in series], axis=0), MOST_BARS)
        title += f" (the largest {MOST_BARS} of {len(names):,})"
    bars: list[tuple[str, Sequence[float]]] = [(name, values[shown].tolist()) for name, values in series]
    return Panel(title, x_label, y_label, categories=[names[i] for i in shown.tolist()], bars=bars)


def surprise_panel(
    view: View,
    events: list[tuple[float, str]],
    title: str = "The rarer the event, the more it tells",
    x_label: str = "probability p",
    what: str = "information",
) -> Panel:
    """The curve of −log p, with events given as their information in nats."""
    finite = [(nats, name) for nats, name in events if np.isfinite(nats)][:MOST_BARS]
    nats = np.linspace(0, 1, 400) ** 2 * max([5.0] + [1.05 * nats for nats, _ in finite])
    curve = Line(f"−{view.log} p", np.exp(-nats), view.unit.of(nats))
    points = [(float(np.exp(-nats)), view.unit.of(nats), name) for nats, name in finite]
    if infinite := [name for nats, name in events if np.isinf(nats)]:
        title += f"\n(infinite, and so off the chart: {', '.join(infinite[:3])})"
    return Panel(title, x_label, f"{what} ({view.unit.name})", [curve], points)


def spread_panel(view: View, tally: Array, what: str, mean: float, noun: str = "row") -> Panel:
    used = int(np.flatnonzero(tally[:-1]).max(initial=0)) + 1
    merge = -(-used // 40)
    starts = np.arange(0, used, merge)
    shares = np.add.reduceat(tally[:used], starts) / tally.sum() * 100
    edges = view.unit.of(np.append(starts, starts[-1] + merge) * SPREAD_STEP)
    lines = [Line("", edges, shares, "steps")]
    if view.unit.of(mean) <= edges[-1]:
        lines.append(
            Line(f"mean {view.info(mean)}", np.full(2, view.unit.of(mean)), np.array([0, shares.max()]), "guide")
        )
    beyond = f"\n({tally[-1] / tally.sum():.2%} of {noun}s lie off the scale)" if tally[-1] else ""
    return Panel(
        f"Spread of the {what}{beyond}", f"{what} of a {noun} ({view.unit.name})", f"share of {noun}s (%)", lines
    )


def reliability_panel(bins: "Bins", subject: str, title: str = "Reliability") -> Panel:
    used, (low, high) = bins.rows > 0, bins.intervals()
    lines = [
        Line("perfectly calibrated", np.array([0, 1]), np.array([0, 1]), "guide"),
        Line(
            "this model, with 95% intervals",
            bins.predicted[used],
            bins.observed[used],
            "markers",
            (low[used], high[used]),
        ),
    ]
    return Panel(title, f"stated probability of {subject}", "share of rows where it was true", lines)


def binned(dataset: Dataset) -> str:
    """What the bins are of."""
    return f"label {dataset.classes[1]}" if dataset.conventions.binary else "the picked class"
