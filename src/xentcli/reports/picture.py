"""What to draw, as plain data. Pictures of tables come from small tallies, never from the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array, largest
from xentcli.core.batch import Batch
from xentcli.reports.view import View

MOST_BARS = 20
_RELIABILITY_BINS = 10
_SPREAD_STEP, _SPREAD_BINS = 0.005, 8000  # in nats; the last bin takes all that lies beyond


@dataclass(eq=False)
class Line:
    name: str
    x: Array
    y: Array
    style: str = "curve"  # or guide, markers, steps


@dataclass(eq=False)
class Panel:
    title: str
    x_label: str
    y_label: str
    lines: list[Line] = field(default_factory=list)
    points: list[tuple[float, float, str]] = field(default_factory=list)
    categories: Sequence[str] = ()  # down the side, for bars or intervals
    bars: list[tuple[str, Sequence[float]]] = field(default_factory=list)
    intervals: list[tuple[float, tuple[float, float] | None]] = field(default_factory=list)


def bar_panel(title: str, x_label: str, y_label: str, names: Sequence[str], series: list[tuple[str, Array]]) -> Panel:
    """Past twenty categories, those with the longest bars."""
    shown = np.arange(len(names))
    if len(names) > MOST_BARS:
        shown = largest(np.max([values for _, values in series], axis=0), MOST_BARS)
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


def spread_tally(values: Array, weights: Array | None) -> Array:
    bins = np.minimum(values / _SPREAD_STEP, _SPREAD_BINS - 1).astype(np.intp)
    return np.bincount(bins, weights, _SPREAD_BINS).astype(float)


def spread_panel(view: View, tally: Array, what: str, mean: float) -> Panel:
    used = int(np.flatnonzero(tally[:-1]).max(initial=0)) + 1
    merge = -(-used // 40)
    starts = np.arange(0, used, merge)
    shares = np.add.reduceat(tally[:used], starts) / tally.sum() * 100
    edges = view.unit.of(np.append(starts, starts[-1] + merge) * _SPREAD_STEP)
    lines = [Line("", edges, shares, "steps")]
    if view.unit.of(mean) <= edges[-1]:
        lines.append(
            Line(f"mean {view.info(mean)}", np.full(2, view.unit.of(mean)), np.array([0, shares.max()]), "guide")
        )
    beyond = f"\n({tally[-1] / tally.sum():.2%} of rows lie off the scale)" if tally[-1] else ""
    return Panel(f"Spread of the {what}{beyond}", f"{what} of a row ({view.unit.name})", "share of rows (%)", lines)


def reliability_tally(batch: Batch) -> Array:
    """For each band of stated probability: the weight, and the weighted sums of that and of what happened."""
    truth, prediction = batch.truth, batch.predictions[0]
    column = np.ones(truth.rows, np.intp) if prediction.classes == 2 else prediction.mode
    stated, happened = np.exp(prediction.log_at(column)), truth.p_at(column)
    weights = np.ones(truth.rows) if (given := batch.question_weights) is None else given
    bands = np.minimum(stated * _RELIABILITY_BINS, _RELIABILITY_BINS - 1).astype(np.intp)
    return np.array([np.bincount(bands, weights * each, _RELIABILITY_BINS) for each in (1, stated, happened)])


def reliability_panel(tally: Array, classes: Sequence[str]) -> Panel:
    weight, stated, happened = tally[:, tally[0] > 0]
    subject = f"class {classes[1]}" if len(classes) == 2 else "the picked class"
    lines = [
        Line("perfectly calibrated", np.array([0, 1]), np.array([0, 1]), "guide"),
        Line("this model", stated / weight, happened / weight, "markers"),
    ]
    return Panel("Reliability", f"stated probability of {subject}", "share of rows where it was true", lines)
