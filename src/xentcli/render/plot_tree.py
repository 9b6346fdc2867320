"""A tree drawn from its root down, with a place across the page for each leaf."""

from matplotlib.axes import Axes

from xentcli.document import Panel
from xentcli.render.text import shortened, visible


def _leaves(panel: Panel) -> list[int]:
    depths = [depth for depth, _, _ in panel.tree]
    return [node for node, (depth, following) in enumerate(zip(depths, [*depths[1:], 0])) if following <= depth]


def tree_size(panel: Panel) -> tuple[float, float]:
    """In inches."""
    return max(6, 1.5 * len(_leaves(panel))), 1.6 + 1.4 * max(depth for depth, _, _ in panel.tree)


def draw_tree(axes: Axes, panel: Panel) -> None:
    leaves, path, parents = _leaves(panel), list[int](), dict[int, int]()
    for node, (depth, _, _) in enumerate(panel.tree):
        path[depth:] = [node]
        parents |= {node: path[-2]} if depth else {}
    across = {node: float(place) for place, node in enumerate(leaves)}
    for node in reversed(range(len(panel.tree))):
        if children := [across[child] for child, parent in parents.items() if parent == node]:
            across[node] = (min(children) + max(children)) / 2
    for node, (depth, branch, text) in enumerate(panel.tree):
        box = {
            "boxstyle": "round,pad=0.4",
            "facecolor": "#D9F0E8" if "?\n" not in text else "#DCEBF7",
            "edgecolor": "0.4",
        }
        lines = "\n".join(shortened(visible(line), 20) for line in text.split("\n")[:3])
        axes.text(across[node], -depth, lines, ha="center", va="center", fontsize=9, bbox=box)
        if depth:
            x, above = across[node], across[parents[node]]
            axes.plot([above, x], [1 - depth, -depth], color="0.5", linewidth=1, zorder=0)
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            label = shortened(visible(branch), 16)
            axes.text(0.4 * above + 0.6 * x, 0.4 - depth, label, ha="center", va="center", fontsize=8, bbox=backing)
    axes.set_xlim(-0.5, len(leaves) - 0.5)
    axes.set_ylim(-max(depth for depth, _, _ in panel.tree) - 0.4, 0.4)
    axes.set_axis_off()
