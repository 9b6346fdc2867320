"""Loss, precision, recall and F1 for each class, and the confusion matrix."""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from xentcli.document import Column, Grid
from xentcli.read.dataset import Dataset
from xentcli.reports.terms import leading
from xentcli.reports.view import View, percent
from xentcli.stats.classification import Classification

_BESIDE = 3  # up to this many classes, the confusion matrix shares the table


@dataclass(eq=False)
class ClassFigures:
    index: int
    name: str
    weight: float
    loss: float
    precision: float | None
    recall: float | None
    f1: float | None


def class_figures(tally: Classification, dataset: Dataset) -> list[ClassFigures]:
    """For a multi-label table, one for each question, with yes as its class."""
    multi_label = bool(dataset.questions)
    names = dataset.questions or dataset.classes
    picked = tally.picked(2 * len(names) if multi_label else len(names))
    sums: dict[int, list[float]] = defaultdict(lambda: [0.0] * 4)  # weight, loss, true, hits
    for key, (weight, loss, infinite) in tally.outcomes.items():
        true, hit = divmod(key, 2)
        counts = not multi_label or true % 2
        entry = sums[true // 2 if multi_label else true]
        for place, amount in enumerate(
            (weight, math.inf if infinite else loss, weight * counts, weight * counts * hit)
        ):
            entry[place] += amount
    figures = []
    for index in sorted(sums.keys() | (set() if multi_label else picked.keys())):
        weight, loss, true_weight, hits = sums[index]
        picks = picked.get(2 * index + 1 if multi_label else index, 0)
        ratios = [
            top / bottom if bottom else None
            for top, bottom in ((hits, picks), (hits, true_weight), (2 * hits, picks + true_weight))
        ]
        figures.append(ClassFigures(index, names[index], weight, loss / weight if weight else math.nan, *ratios))
    return figures


def class_grids(view: View, dataset: Dataset, tally: Classification, noun: str) -> list[Grid]:
    figures, title, footer = class_figures(tally, dataset), "", []
    if not figures:
        return []

    def amount(weight: float) -> str:
        return view.given(round(weight, 4)) if dataset.weighted else f"{weight:,.0f}"

    shown, others = leading(view, np.array([each.loss * each.weight if each.weight else 0 for each in figures]))
    if others:
        figures, rest = [figures[i] for i in shown], [figures[i] for i in np.delete(np.arange(len(figures)), shown)]
        weight = sum(each.weight for each in rest)
        loss = sum(each.loss * each.weight for each in rest if each.weight) / weight if weight else math.nan
        title, footer = (
            f"The classes that add most to the {noun}",
            [[others, amount(weight), view.info(loss), "", "", ""]],
        )
    first = Column("question" if dataset.questions else "true class", is_text=True)
    columns = [first, *map(Column, ("weight" if dataset.weighted else "rows", noun, "precision", "recall", "F1"))]
    rows = [
        [
            each.name,
            amount(each.weight),
            view.info(each.loss),
            *(percent(share, aligned=True) for share in (each.precision, each.recall, each.f1)),
        ]
        for each in figures
    ]
    if tally.confusion is None:
        return [Grid(columns, rows, list(footer), title)]
    cells, count = {key: weight for key, (weight,) in tally.confusion.items()}, len(dataset.classes)
    matrix = [[amount(cells.get(true.index * count + pick.index, 0)) for pick in figures] for true in figures]
    if (
        len(figures) <= _BESIDE
        and sum(len(each.name) + 10 for each in figures) + max(len(each.name) for each in figures) < 32
    ):
        return [
            Grid(
                columns + [Column(f"picked {each.name}") for each in figures],
                [row + more for row, more in zip(rows, matrix)],
            )
        ]
    confusion = Grid(
        [Column("true \\ picked", is_text=True), *(Column(each.name) for each in figures)],
        [[each.name, *row] for each, row in zip(figures, matrix)],
    )
    return [Grid(columns, rows), confusion]
