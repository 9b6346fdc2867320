"""A report's picture, as PNG or SVG."""

import logging
import math
import os
import tempfile
import warnings
from io import BytesIO
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from xentcli.document import Panel
from xentcli.errors import XentError
from xentcli.render.text import shortened, visible

_COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"]  # Okabe and Ito's, for colour blindness
_CJK_FONTS = [
    "Noto Sans CJK SC",
    "Noto Sans CJK JP",
    "Source Han Sans SC",
    "PingFang SC",
    "Hiragino Sans GB",
    "Microsoft YaHei",
    "SimHei",
    "WenQuanYi Zen Hei",
    "Arial Unicode MS",
]


_BACKING = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
Keyed = list[tuple[Any, str]]  # what the legend shows: an artist, and its name


def save(panels: list[Panel], path: Path) -> list[str]:
    """Draw the picture, and only then replace any file at `path`. Returns notes for the user."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    installed = {font.name for font in font_manager.fontManager.ttflist}
    settings = {
        "font.family": ["DejaVu Sans", *(name for name in _CJK_FONTS if name in installed)],
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 11,
    }
    image, kind = BytesIO(), path.suffix[1:].lower()
    with style.context(["default", settings]), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        tallest = max(len(panel.categories) * max(len(panel.bars) * 0.14, 0.26) for panel in panels)
        figure = Figure(figsize=(1.5 + 5 * len(panels), max(4, 1.4 + tallest)), layout="constrained")
        for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels):
            _draw(axes, panel)
        try:
            figure.savefig(image, format=kind, dpi=130)
        except (ValueError, OverflowError):
            raise XentError("These numbers are too large to draw.", "Drop --plot.") from None
    _replace(path, image.getvalue())
    if kind == "png" and any("missing from" in str(each.message) for each in caught):
        return [
            "No installed font has some of the characters in the picture. Install Noto Sans CJK, or save it as .svg."
        ]
    return []


def _replace(path: Path, data: bytes) -> None:
    path = path.resolve()
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(data)
            if path.exists():
                draft.chmod(path.stat().st_mode)
            os.replace(draft, path)
    except OSError as error:
        raise XentError(f"The picture cannot be written to {path}: {error.strerror}.") from None


def _label(text: str, width: int = 26) -> str:
    return shortened(visible(text), width)


def _draw(axes: Axes, panel: Panel) -> None:
    axes.set_title("\n".join(_label(line, 60) for line in panel.title.split("\n")[:2]))
    axes.set_xlabel(_label(panel.x_label, 56))
    axes.set_ylabel(_label(panel.y_label, 44))
    keyed = [*_draw_lines(axes, panel), *_draw_bars(axes, panel)]
    _draw_points(axes, panel)
    _draw_intervals(axes, panel)
    if panel.categories:
        axes.set_yticks(range(len(panel.categories)), [_label(name) for name in panel.categories])
        axes.set_ylim(len(panel.categories) - 0.4, -0.6)
    # Labels are passed by hand, since matplotlib drops any that begins with an underscore.
    if named := [(artist, _label(name, 32)) for artist, name in keyed if name]:
        legend = axes.legend([artist for artist, _ in named], [" "] * len(named), frameon=False, fontsize=9)
        for text, (_, name) in zip(legend.get_texts(), named):
            text.set_text(name)


def _draw_points(axes: Axes, panel: Panel) -> None:
    crowded, height = 0, max((float(np.ptp(line.y)) for line in panel.lines), default=1)
    for (last_x, last_y, _), (x, y, name) in pairwise([(-1.0, 0.0, ""), *sorted(panel.points)]):
        crowded = crowded + 1 if x - last_x < 0.15 and abs(y - last_y) < height / 15 else 0
        axes.plot(x, y, "o", color=_COLOURS[5], clip_on=False)
        offset = (-6 if x > 0.8 else 6, 8 + 14 * (crowded % 6))
        axes.annotate(
            _label(name, 18),
            (x, y),
            xytext=offset,
            textcoords="offset points",
            ha="right" if x > 0.8 else "left",
            fontsize=9,
            bbox=_BACKING,
        )


def _draw_intervals(axes: Axes, panel: Panel) -> None:
    for row, (value, ends) in enumerate(panel.intervals):
        if math.isinf(value):
            axes.text(1, row, "infinite →", ha="right", va="center", transform=axes.get_yaxis_transform())
        else:
            axes.errorbar(
                value, row, xerr=ends and [[value - ends[0]], [ends[1] - value]], fmt="o", capsize=4, color=_COLOURS[0]
            )
            axes.annotate(
                f"{value:.4g}", (value, row), xytext=(0, 7), textcoords="offset points", ha="center", fontsize=8
            )
    if panel.intervals and panel.intervals[0][0] == 0:
        axes.axvline(0, color="0.6", linestyle="--", linewidth=1, zorder=0)


def _draw_lines(axes: Axes, panel: Panel) -> Keyed:
    keyed: Keyed = []
    solid = 0
    for line in panel.lines:
        colour = _COLOURS[solid % len(_COLOURS)]
        if line.style == "guide":
            keyed.append((axes.plot(line.x, line.y, "--", color="0.4", linewidth=1)[0], line.name))
            continue
        solid += 1
        if line.style == "steps":
            axes.stairs(line.y, line.x, fill=True, color=colour, alpha=0.85)
        else:
            if line.ends:
                axes.vlines(line.x, *line.ends, color=colour, alpha=0.35, linewidth=5)
            keyed.append(
                (axes.plot(line.x, line.y, "o-" if line.style == "markers" else "-", color=colour)[0], line.name)
            )
    return keyed


def _draw_bars(axes: Axes, panel: Panel) -> Keyed:
    keyed: Keyed = []
    for index, (name, values) in enumerate(panel.bars):
        height = 0.8 / len(panel.bars)
        rows = np.arange(len(values)) - 0.4 + height * (index + 0.5)
        bars = axes.barh(rows, np.nan_to_num(values, posinf=0), height, color=_COLOURS[index % len(_COLOURS)])
        axes.bar_label(bars, [f"{value:.3g}" for value in values], padding=3, fontsize=8)
        axes.margins(x=0.14)
        keyed.append((bars, name))
    return keyed
