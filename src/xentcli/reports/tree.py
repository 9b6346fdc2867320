"""The ID3 tree, drawn and nested."""

import math
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

import numpy as np

from xentcli.core.arrays import sums_by
from xentcli.core.splits import Split
from xentcli.core.tree import LEAF, Tree
from xentcli.document import Nested, Outline, Panel, Paragraph, Part, Records, Report
from xentcli.errors import Fix, XentError
from xentcli.read.features import DecisionTable
from xentcli.reports.gain import branch_name, split_working, target_working
from xentcli.reports.view import View
from xentcli.text.names import counted

_MOST_COUNTS, _MOST_DRAWN, _MOST_WORKED = 6, 60, 1000


def add_tree(report: Report, table: DecisionTable, tree: Tree, view: View) -> None:
    def nodes() -> Iterator[tuple[int, dict[str, Any]]]:
        for depth, node, parent in tree.walk():
            level, fields = tree.levels[depth], dict[str, Any]()
            if depth:
                above = tree.levels[depth - 1]
                fields["branch"] = branch_name(
                    tree.features[above.feature[parent]].categories, level.branch[node], above.threshold[parent]
                )
            counts = level.class_counts(node)
            fields["class"] = table.classes[max(counts, key=lambda pair: pair[1])[0]]
            fields["counts"] = {table.classes[label]: count for label, count in counts}
            if level.feature[node] != LEAF:
                fields |= {"feature": tree.features[level.feature[node]].name, "gain": view.unit.of(level.gain[node])}
                fields |= {"threshold": level.threshold[node]} if math.isfinite(level.threshold[node]) else {}
            yield depth, fields

    def described(fields: dict[str, Any], gap: str = "  ") -> str:
        if "feature" in fields:
            return f"{fields['feature']}?{gap}gain {view.number(fields['gain'])}"
        counts = sorted(fields["counts"].items(), key=lambda pair: -pair[1])
        listed = ", ".join(
            f"{name}: {int(count) if count.is_integer() else view.number(count)}"
            for name, count in counts[:_MOST_COUNTS]
        )
        return f"{fields['class']}{gap}({listed}{', …' * (len(counts) > _MOST_COUNTS)})"

    def chunks() -> Iterator[list[Any]]:
        walk = nodes()
        while some := list(islice(walk, 10_000)):
            texts = ([fields.get(key, "") for _, fields in some] for key in ("branch", "feature", "class"))
            numbers = [(fields.get("gain"), sum(fields["counts"].values())) for _, fields in some]
            yield [np.array([depth for depth, _ in some]), *texts, np.array(numbers, float)]

    leaves = sum(level.feature.count(LEAF) for level in tree.levels)
    size = f"{counted(leaves, 'leaf', 'leaves')} and depth {len(tree.levels) - 1}"
    if view.every_row and view.is_prose:
        report.parts += _inner_nodes(view, table, tree, [fields for _, fields in nodes()])
    report.parts += [
        Paragraph(
            f"The ID3 tree has {size}. Each question shows its gain in {view.unit.name}, "
            f"and each leaf its counts of {table.target}."
        ),
        Outline((depth, (f"{fields['branch']} → " if depth else "") + described(fields)) for depth, fields in nodes()),
    ]
    if view.plot:
        sizes = np.cumsum([len(level.feature) for level in tree.levels])
        deepest = max(int(np.count_nonzero(sizes <= _MOST_DRAWN)) - 1, 0)
        drawn = [
            (depth, fields.get("branch", ""), described(fields, "\n")) for depth, fields in nodes() if depth <= deepest
        ]
        title = f"The ID3 tree for {table.target}" + f", down to depth {deepest}" * (deepest < len(sizes) - 1)
        report.picture = [Panel(title, "", "", tree=drawn)]
    report.fields["tree"] = Nested(nodes())
    report.records = Records(["depth", "branch", "feature", "class", "information_gain", "count"], chunks())


def _inner_nodes(view: View, table: DecisionTable, tree: Tree, described: list[dict[str, Any]]) -> list[Part]:
    """The working at each node below the root that splits."""
    if sum("feature" in fields for fields in described) > _MOST_WORKED:
        problem = f"--all works at most {_MOST_WORKED:,} nodes, and this tree has more."
        raise XentError(problem, fixes=[Fix("limit the tree", {"max_depth": ...})])
    parts, path = list[Part](), list[dict[str, Any]]()
    for (depth, node, _), fields in zip(tree.walk(), described):
        path[depth:] = [fields]
        if not depth or "feature" not in fields:
            continue
        steps = (
            f"{above['feature']}{' = ' if 'threshold' not in above else ' '}{below['branch']}"
            for above, below in pairwise(path)
        )
        splits = [
            split for split in map(Split, tree.features_at(depth, node)) if np.count_nonzero(split.known_sizes) > 1
        ]
        cases = splits[0].feature.cases
        parts += target_working(
            view, table, sums_by(cases.classes, cases.weights, cases.class_count), f"Where {' and '.join(steps)}"
        )
        parts += [part for split in splits for part in split_working(view, table, split)]
        parts.append(Paragraph(f"Here {fields['feature']} gains the most."))
    return parts
