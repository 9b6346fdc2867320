"""The ID3 tree, drawn and nested."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from xentcli.core.tree import LEAF, Tree
from xentcli.document import Nested, Outline, Paragraph, Records, Report
from xentcli.read.features import DecisionTable
from xentcli.reports.gain import branch_name
from xentcli.reports.view import View
from xentcli.text.names import counted

_MOST_COUNTS = 6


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

    def described(fields: dict[str, Any]) -> str:
        start = f"{fields['branch']} → " if "branch" in fields else ""
        if "feature" in fields:
            return f"{start}{fields['feature']}?  gain {view.number(fields['gain'])}"
        counts = sorted(fields["counts"].items(), key=lambda pair: -pair[1])
        listed = ", ".join(f"{name}: {count:.12g}" for name, count in counts[:_MOST_COUNTS])
        return f"{start}{fields['class']}  ({listed}{', …' * (len(counts) > _MOST_COUNTS)})"

    def chunks() -> Iterator[list[Any]]:
        walk = nodes()
        while some := list(islice(walk, 10_000)):
            texts = ([fields.get(key, "") for _, fields in some] for key in ("branch", "feature", "class"))
            numbers = [(fields.get("gain"), sum(fields["counts"].values())) for _, fields in some]
            yield [np.array([depth for depth, _ in some]), *texts, np.array(numbers, float)]

    leaves = sum(level.feature.count(LEAF) for level in tree.levels)
    size = f"{counted(leaves, 'leaf', 'leaves')} and depth {len(tree.levels) - 1}"
    report.parts += [
        Paragraph(
            f"The ID3 tree has {size}. Each question shows its gain in {view.unit.name}, "
            f"and each leaf its counts of {table.target}."
        ),
        Outline((depth, described(fields)) for depth, fields in nodes()),
    ]
    report.fields["tree"] = Nested(nodes())
    report.records = Records(["depth", "branch", "feature", "class", "information_gain", "count"], chunks())
