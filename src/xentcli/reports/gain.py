"""Information gain: each feature's counts and branch entropies, then the ranking and the winner."""

import math
from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, largest
from xentcli.core.distribution import Weights
from xentcli.core.gain import MISSING
from xentcli.core.splits import Split, best_split, entropy_of_counts
from xentcli.document import Cells, Column, Equation, Formula, Grid, Paragraph, Part, Records, Report
from xentcli.errors import Hint
from xentcli.read.features import DecisionTable
from xentcli.read.observations import MISSING_NAME
from xentcli.reports import notes, terms
from xentcli.reports.entropy import exact_counts
from xentcli.reports.picture import bar_panel
from xentcli.reports.results import if_known, set_results
from xentcli.reports.view import MOST_ROWS, View, percent
from xentcli.text.names import counted, listed

_MOST_WORKED = 6
_MOST_CLASS_COLUMNS = 8


def threshold_text(threshold: float) -> str:
    """Without the rounding of a midpoint, but with every digit that can tell two rows apart."""
    return f"{threshold:.{15 if abs(threshold) < 1e14 else 17}g}"


def branch_name(categories: Sequence[str] | None, branch: int, threshold: float | None) -> str:
    if categories is not None:
        return categories[branch]
    if branch == MISSING:
        return MISSING_NAME
    if threshold is None or math.isinf(threshold):
        return "(known)"
    return f"{'>' if branch else '≤'} {threshold_text(threshold)}"


def of_table(table: DecisionTable, splits: list[Split], view: View, *, brief: bool) -> Report:
    """`brief` shows only the winner's working, to leave room for a tree."""
    unit, whole = view.unit, entropy_of_counts(table.class_counts)
    formula = Formula(
        "Information gain",
        "g(D,A) = H(D) − H(D|A),  H(D|A) = Σ share·H(branch)",
        r"g(D,A) = H(D) - H(D \mid A), \quad H(D \mid A) = \sum_v \frac{|D_v|}{|D|} H(D_v)",
    )
    report = Report(
        "information_gain",
        unit.name,
        [formula],
        table.notes + notes.adjustment_notes(table.adjustments, single_rows=False),
    )
    report.roles = [
        (
            "Target",
            (
                f"{table.target}, with {counted(len(table.classes), 'class', 'classes')} in "
                f"{counted(table.rows or 0, 'row')}"
            ),
        )
    ] * (table.rows is not None)
    names, gains = [split.feature.name for split in splits], np.array([split.gain for split in splits])
    winner = best_split(splits)
    if view.format == "quiet" and not view.plot:
        set_results(report, names, unit.of(gains), always_list=True)
        return report

    left = np.array([split.entropy_left for split in splits])
    ratios, spreads = (
        np.array([split.gain_ratio for split in splits]),
        np.array([split.split_entropy for split in splits]),
    )
    thresholds = [split.threshold if split.threshold != math.inf else None for split in splits]
    extras = [
        if_known(
            conditional_entropy=unit.of(rest), split_entropy=unit.of(spread), gain_ratio=ratio, threshold=threshold
        )
        for rest, spread, ratio, threshold in zip(left.tolist(), spreads.tolist(), ratios.tolist(), thresholds)
    ]
    report.fields = {"entropy": unit.of(whole), "target": table.target, "rows": table.rows, "best": winner.feature.name}
    set_results(report, names, unit.of(gains), extras, always_list=True)
    columns: list[Cells] = [names, unit.of(gains), unit.of(left), ratios, np.array(thresholds, float)]
    report.records = Records(["name", "information_gain", "conditional_entropy", "gain_ratio", "threshold"], [columns])
    report.picture = [
        bar_panel(
            f"Information gain on {table.target}", f"gain ({unit.name})", "feature", names, [("", unit.of(gains))]
        )
    ]
    if not view.is_prose:
        return report

    report.parts += target_working(view, table, table.class_counts)
    few = not brief and len(splits) <= _MOST_WORKED and all(split.branch_count <= MOST_ROWS for split in splits)
    for split in splits:
        if few or view.every_row or split is winner:
            report.parts += split_working(view, table, split)
    if not few and not view.every_row and len(splits) > 1:
        report.notes.append(Hint("Only the winner's working is shown; --all shows every feature's."))
    order, rest = terms.leading(view, gains.round(13), ranked=True)
    rows = [
        [
            names[i] + ("" if (cut := thresholds[i]) is None else f" ≤ {threshold_text(cut)}"),
            view.info(left[i]),
            view.info(gains[i]),
            view.info(spreads[i]),
            view.number(ratios[i]),
        ]
        for i in order
    ]
    footer = [[rest, "", "", "", ""]] if rest else []
    headings = [Column("feature A", is_text=True), *map(Column, ("H(D|A)", "gain", "H(A)", "ratio = gain/H(A)"))]
    headings[2].bars = terms.scaled(gains[order]) * (len(splits) > 1)
    report.parts += [
        Grid(
            headings,
            rows,
            list(footer),
            "Best first" * (len(splits) > 1),
            marked=[0] * (winner.gain > 0 and len(splits) > 1),
        ),
        Equation([f"g(D,{winner.feature.name})", *view.amounts(winner.gain)], is_answer=True),
        _verdict(table, splits, winner, whole, names[int(ratios.round(13).argmax())]),
    ]
    report.notes += terms.rounding_notes(report.parts)
    return report


def target_working(view: View, table: DecisionTable, counts: Array, title: str = "") -> list[Part]:
    shares, whole = exact_counts(counts[None, :]) or Weights(counts[None, :]), entropy_of_counts(counts)
    columns = [
        terms.inputs(view, "count", counts, summed=True),
        terms.Term("p", lambda i: view.share(counts[i], counts.sum()), shares.p[0], view.given),
        terms.amounts(view, f"−p·{view.log} p", measures.entropy_terms(shares)[0], whole),
    ]
    return [
        terms.terms_grid(view, table.target, table.classes, columns, counts, title=title),
        Equation(["H(D)", *terms.substitution(view, shares, shares, None), *view.amounts(whole)]),
    ]


def split_working(view: View, table: DecisionTable, split: Split) -> list[Part]:
    present, class_counts, left = np.flatnonzero(split.known_sizes), split.class_counts, split.entropy_left
    if not len(present):
        return []
    places, others = terms.leading(view, split.sizes[present])
    shown, total = present[places], float(class_counts.sum())
    counts = split.counts(shown)
    entropies, sizes = measures.entropy(Weights(counts)), split.sizes[shown]
    weighted: Array = entropies * sizes / total
    many = len(table.classes) > _MOST_CLASS_COLUMNS and not view.every_row
    classes = (largest(table.class_counts, 5) if many else np.arange(len(table.classes))).tolist()

    def counts_of(row: Array) -> list[str]:
        return [*map(view.given, row[classes].tolist()), *([view.given(np.delete(row, classes).sum())] if many else [])]

    rows = [
        [
            branch_name(split.feature.categories, branch, split.threshold),
            *counts_of(row),
            view.info(entropy),
            view.share(size, total),
            view.info(part),
        ]
        for branch, row, entropy, size, part in zip(
            shown.tolist(), counts, entropies.tolist(), sizes.tolist(), weighted.tolist()
        )
    ]
    if others:
        share = view.share(total - sizes.sum(), total)
        rest = (class_counts - counts.sum(axis=0)).clip(0)
        rows.append([others, *counts_of(rest), "", share, view.info(max(left - weighted.sum(), 0))])
    names = [*(table.classes[i] for i in classes), *["others"] * many, "H(branch)", "share", "share·H"]
    footer = ["sum", *counts_of(class_counts), "", "1", view.info(left)]
    grid = Grid([Column(split.feature.name, is_text=True), *map(Column, names)], rows, [footer])
    working = f"{view.info(entropy_of_counts(class_counts))} − {view.info(left)}"
    if total < split.sizes.sum():  # on the rows where it is known, times their share
        working = f"{view.share(total, split.sizes.sum())} known · ({working})"
    products = " + ".join(f"({row[-2]})·{row[-3]}" if "/" in row[-2] else f"{row[-2]}·{row[-3]}" for row in rows)
    return [
        *([_thresholds(view, split)] if view.every_row and split.threshold is not None and split.gain else []),
        grid,
        *[Equation([f"H(D|{split.feature.name})", products, view.amount(left)])] * (len(rows) <= 6 and not others),
        Equation([f"g(D,{split.feature.name})", working, view.amount(split.gain)]),
    ]


def _thresholds(view: View, split: Split) -> Grid:
    thresholds, gains = split.every_threshold()
    rows = list(zip(map(threshold_text, thresholds.tolist()), view.numbers(view.unit.of(gains))))
    columns = [Column(f"{split.feature.name} ≤"), Column("gain", bars=terms.scaled(gains))]
    return Grid(
        columns,
        rows,
        title="Each threshold that could be taken",
        marked=np.flatnonzero(thresholds == split.threshold).tolist(),
    )


def _verdict(table: DecisionTable, splits: list[Split], winner: Split, whole: float, by_ratio: str) -> Paragraph:
    name = winner.feature.name
    if winner.gain == 0:
        why = (
            f"{table.target} has one class, so there is nothing to gain."
            if whole == 0
            else f"No feature alone tells anything about {table.target}."
        )
        return Paragraph(why)
    other = "" if by_ratio == name else f" By gain ratio, which C4.5 uses, {by_ratio} wins."
    if tied := [
        each.feature.name
        for each in splits
        if each is not winner and math.isclose(each.gain, winner.gain, rel_tol=1e-12)
    ]:
        other = f" It ties with {listed(tied, 5)}, and the earlier column wins.{other}"
    return Paragraph(
        f"{f'ID3 splits on {name} first: knowing it' if len(splits) > 1 else f'Knowing {name}'} removes "
        f"{percent(round(winner.gain / whole, 13))} "
        f"of the uncertainty about {table.target}.{other}"
    )
