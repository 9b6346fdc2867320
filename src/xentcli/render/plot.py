"""A report's picture, as PNG, SVG or PDF."""

import logging
import math
import os
import tempfile
import warnings
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from rich.cells import cell_len

from xentcli.document import Panel
from xentcli.errors import XentError
from xentcli.render.plot_tree import draw_tree, tree_size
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
        size = 1.5 + 5 * len(panels), max(4, 1.4 + tallest)
        figure = Figure(figsize=tree_size(panels[0]) if panels[0].tree else size, layout="constrained")
        drawn = list(zip(figure.subplots(1, len(panels), squeeze=False)[0], panels))
        for axes, panel in drawn:
            _draw(axes, panel)
        try:
            if any(panel.points for panel in panels):
                figure.draw_without_rendering()  # so that each point's place on the page is known
            for axes, panel in drawn:
                _label_points(axes, panel)
            figure.savefig(image, format=kind, dpi=130)
        except (ValueError, OverflowError):
            raise XentError("These numbers are too large to draw.", "Drop --plot.") from None
    _replace(path, image.getvalue())
    if kind != "svg" and any("missing from" in str(each.message) for each in caught):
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
    for x, y, _ in panel.points:
        axes.plot(x, y, "o", color=_COLOURS[5], clip_on=False)
    _draw_spans(axes, panel)
    if panel.tree:
        draw_tree(axes, panel)
    _draw_intervals(axes, panel)
    if panel.categories:
        axes.set_yticks(range(len(panel.categories)), [_label(name) for name in panel.categories])
        axes.set_ylim(len(panel.categories) - 0.4, -0.6)
    # Labels are passed by hand, since matplotlib drops any that begins with an underscore.
    if named := [(artist, _label(name, 32)) for artist, name in keyed if name]:
        legend = axes.legend([artist for artist, _ in named], [" "] * len(named), frameon=False, fontsize=9)
        for text, (_, name) in zip(legend.get_texts(), named):
            text.set_text(name)


def _label_points(axes: Axes, panel: Panel) -> None:
    """Each label takes the nearest place that is free, with a line to its point if that is far."""
    to_points = 72 / axes.figure.dpi
    frame = Bbox(axes.get_window_extent().get_points() * to_points)
    places = [axes.transData.transform((x, y)) * to_points for x, y, _ in panel.points]
    taken = [Bbox([place - 4, place + 4]) for place in places]
    for (x, y, name), place in zip(panel.points, places):
        label = _label(name, 18)
        size = np.array([5.6 * cell_len(label) + 4, 12])

        def is_free(offset: tuple[float, float], place: Any = place, size: Any = size) -> bool:
            box = Bbox([place + offset, place + offset + size])
            is_inside = frame.x0 <= box.x0 and box.x1 <= frame.x1 and frame.y0 <= box.y0 and box.y1 <= frame.y1
            return is_inside and not box.count_overlaps(taken)

        offsets = [
            (dx, dy) for step in range(20) for dy in (6 + 13 * step, -18 - 13 * step) for dx in (7, -7 - size[0])
        ]
        offset = next(filter(is_free, offsets), offsets[0])
        taken.append(Bbox([place + offset, place + offset + size]))
        leader = {"arrowstyle": "-", "color": "0.6", "linewidth": 0.6} if not -19 < offset[1] < 7 else None
        style = {"fontsize": 9, "bbox": _BACKING, "arrowprops": leader, "va": "bottom", "in_layout": False}
        axes.annotate(label, (x, y), xytext=offset, textcoords="offset points", **style)  # type: ignore[arg-type]


def _draw_spans(axes: Axes, panel: Panel) -> None:
    for row, (start, length) in enumerate(panel.spans):
        axes.barh(row, length, 0.7, start, color=_COLOURS[row % len(_COLOURS)])
        axes.text(start + length / 2, row, f"{length:.4g}", ha="center", va="center", bbox=_BACKING)
        axes.axvline(start + length, color="0.8", linewidth=0.8, zorder=0)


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
        bars = axes.barh(rows, np.nan_to_num(values, posinf=0, neginf=0), height, color=_COLOURS[index % len(_COLOURS)])
        axes.bar_label(bars, [f"{value:.3g}" for value in values], padding=3, fontsize=8)
        axes.margins(x=0.14)
        keyed.append((bars, name))
    return keyed
