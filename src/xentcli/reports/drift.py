"""Two samples: their columns ranked by how far they moved, and the worst one's bins with their terms."""

import math

import numpy as np

from xentcli.core.drift import Shift, drifted
from xentcli.document import Cells, Column, Equation, Facts, Formula, Grid, Paragraph, Part, Records, Report
from xentcli.read.samples import Samples
from xentcli.reports import terms
from xentcli.reports.picture import bar_panel
from xentcli.reports.results import set_results
from xentcli.reports.view import View, percent
from xentcli.text.names import counted, listed


def of_samples(samples: Samples, view: View) -> Report:
    shifts, unit = samples.shifts, view.unit
    formula = Formula(
        "Drift",
        "JS = ½·KL(P‖M) + ½·KL(Q‖M), where M = (P + Q)/2",
        r"\mathrm{JS} = \frac{1}{2} \mathrm{KL}(P \,\|\, M) + \frac{1}{2} \mathrm{KL}(Q \,\|\, M), "
        r"\quad M = \frac{P + Q}{2}",
    )
    report = Report("jensen_shannon", unit.name, [formula], samples.notes)
    sides = zip(("Before, P", "After, Q"), samples.names, samples.rows)
    report.roles = [(side, f"{name}, {counted(rows, 'row')}") for side, name, rows in sides]
    names, values, flags = (
        [each.name for each in shifts],
        np.array([each.jensen_shannon for each in shifts]),
        drifted(shifts),
    )
    figures = {
        "kl_divergence": [unit.of(each.kl_divergence) for each in shifts],
        "psi": [float(each.psi_terms.sum()) for each in shifts],
        "p_value": [each.p_value for each in shifts],
    }
    extras = [dict(zip([*figures, "drifted"], own)) for own in zip(*figures.values(), flags)]
    set_results(report, names, unit.of(values), extras, always_list=True)
    columns: list[Cells] = [
        names,
        unit.of(values),
        *map(np.array, figures.values()),
        [str(flag).lower() for flag in flags],
    ]
    report.records = Records(["name", report.measure, *figures, "drifted"], [columns])
    # A column of many rare values is far from itself by chance, so one that has drifted comes first.
    worst = shifts[max(range(len(shifts)), key=lambda column: (flags[column], values[column]))]
    report.fields |= {"worst": worst.name, "rows_before": samples.rows[0], "rows_after": samples.rows[1]}
    report.notes += [note for each in shifts for note in _empty_bins(view, each)][
        : None if view.every_row or not view.is_prose else 5
    ]
    if view.is_prose:
        report.parts += [_ranking(view, shifts, flags), _verdict(shifts, flags)]
        for shift in sorted(shifts, key=lambda each: -each.jensen_shannon) if view.every_row else [worst]:
            report.parts += _working(view, shift, is_answer=shift is worst)
    if view.plot:
        series = [(side, 100 * shares.p[0]) for side, shares in zip(("before", "after"), worst.shares)]
        report.picture = [bar_panel(f"The bins of {worst.name}", "share of rows (%)", "", worst.bins, series)]
        if len(shifts) > 1:
            order = np.argsort(-values, kind="stable")
            labels = [names[i] + " (drifted)" * flags[i] for i in order]
            ranking = bar_panel(
                "How far each moved", f"Jensen–Shannon ({unit.name})", "", labels, [("", unit.of(values[order]))]
            )
            report.picture.insert(0, ranking)
    return report


def _empty_bins(view: View, shift: Shift) -> list[str]:
    sides = []
    for side, counts in (("before", shift.before), ("after", shift.after)):
        if len(empty := np.flatnonzero(counts == 0)):
            sides.append(f"no rows {side} in {listed([shift.bins[i] for i in empty.tolist()], 5)}")
    rest = view.number(float(shift.psi_terms[np.isfinite(shift.psi_terms)].sum()))
    return [f"{shift.name} has {', and '.join(sides)}, so its PSI is infinite. The other bins give {rest}."] * bool(
        sides
    )


def _p_value(value: float) -> str:
    return f"{value:.3f}" if value >= 0.001 else "<0.001"


def _ranking(view: View, shifts: list[Shift], flags: list[bool]) -> Grid:
    values = np.array([each.jensen_shannon for each in shifts])
    shown, rest = terms.leading(view, values, ranked=True)
    whole = 10 * values.max()  # so that all have fixed decimals if the largest has
    rows = [
        [
            shift.name,
            view.part(view.unit.of(shift.jensen_shannon), view.unit.of(whole)),
            view.part(view.unit.of(shift.kl_divergence), view.unit.of(whole)),
            view.part(float(shift.psi_terms.sum()), whole),
            _p_value(shift.p_value),
            "drifted" if flags[i] else "",
        ]
        for i, shift in ((i, shifts[i]) for i in shown.tolist())
    ]
    columns = [Column("column", is_text=True), Column("JS", bars=terms.scaled(values[shown]))]
    columns += [*map(Column, ("KL(Q‖P)", "PSI", "p-value")), Column("", is_text=True)]
    marked = [row for row, i in enumerate(shown.tolist()) if flags[i]]
    return Grid(columns, rows, [[rest, *[""] * 5]] if rest else [], f"Furthest first, in {view.unit.name}", marked)


def _verdict(shifts: list[Shift], flags: list[bool]) -> Paragraph:
    moved = sorted((each for each, flag in zip(shifts, flags) if flag), key=lambda each: -each.jensen_shannon)
    allowing = f", allowing for the {len(shifts):,} columns" * (len(shifts) > 1)
    subject = listed([each.name for each in moved], 8) if moved else "No column"
    sentences = [f"{subject} moved by more than chance{allowing}."]
    if moved and moved[0].jensen_shannon < 0.005:
        sentences.append("The move is small: so many rows show even a slight one.")
    if untested := [each.name for each in shifts if not each.is_testable and len(each.bins) > 1]:
        sentences.append(f"The bins of {listed(untested, 5)} have too few rows to tell.")
    return Paragraph(" ".join(sentences))


def _working(view: View, shift: Shift, *, is_answer: bool) -> list[Part]:
    def shares(name: str, side: int) -> terms.Term:
        p = shift.shares[side].p[0]
        return terms.Term(
            name,
            lambda i: percent(p[i], aligned=True),
            p,
            lambda total: percent(round(total, 12), aligned=True),
            scale=longest,
        )

    def parts(name: str, values: np.ndarray) -> terms.Term:
        whole = float(values[np.isfinite(values)].sum())
        return terms.Term(name, lambda i: view.part(values[i], whole), values, lambda total: view.part(total, whole))

    longest = max(float(each.p.max()) for each in shift.shares)
    columns = [shares("before, p", 0).with_bars(), shares("after, q", 1).with_bars()]
    columns += [parts("JS term", view.unit.of(shift.terms)), parts("PSI term", shift.psi_terms)]
    title = f"The bins of {shift.name}" + ", cut at the first sample's quantiles" * shift.is_measured
    formulas = [
        ("JS term", f"½·p·{view.log}(p/m) + ½·q·{view.log}(q/m), where m = (p + q)/2"),
        ("PSI term", "(q − p)·ln(q/p)"),
    ]
    return [
        terms.terms_grid(view, "bin", shift.bins, columns, shift.terms, title=title),
        *[Facts(formulas)] * is_answer,
        Equation([f"JS({shift.name})", *view.amounts(shift.jensen_shannon)], is_answer),
        *[Paragraph(f"That is {percent(shift.jensen_shannon / math.log(2))} of the most that it can be, {view.log} 2.")]
        * is_answer,
    ]
