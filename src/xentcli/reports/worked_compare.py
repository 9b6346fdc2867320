"""Several predictions of one truth, side by side, with a verdict."""

import math
from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.closed_form import cross_entropy_form
from xentcli.core.conventions import BITS, NATS
from xentcli.document import Column, Equation, Grid, Paragraph, Part, Report
from xentcli.errors import UsageError
from xentcli.read.dataset import Dataset
from xentcli.reports import notes, slopes, terms, worked_pair
from xentcli.reports.formulas import CROSS_ENTROPY
from xentcli.reports.picture import bar_panel
from xentcli.reports.results import gate_exactly, if_known, set_results, standing
from xentcli.reports.rows import RowValues, row_name
from xentcli.reports.view import View, chance
from xentcli.stats import scores
from xentcli.stats.scores import KeptRow
from xentcli.text.names import listed

_MOST_SIDE_BY_SIDE = 4


def of_one_truth(dataset: Dataset, view: View) -> Report:
    report, batch = worked_pair.start(CROSS_ENTROPY, dataset, view)
    truth, names, yes_no = batch.truth, dataset.models, dataset.conventions.binary
    values = np.array([measures.cross_entropy(truth, prediction)[0] for prediction in batch.predictions])
    order = np.argsort(values, kind="stable").tolist()
    best = float(values[order[0]])
    exact = [cross_entropy_form(truth, prediction, view.unit) for prediction in batch.predictions]
    extras = [if_known(exact=form) | standing(view, values, value) for form, value in zip(exact, values.tolist())]
    gradients = (
        [measures.slopes(truth, prediction, yes_no=yes_no) for prediction in batch.predictions] if view.gradient else []
    )
    for extra, (plain, quadratic) in zip(extras, gradients):
        extra |= {"gradient": plain[0].tolist(), "quadratic_gradient": quadratic[0].tolist()}
    set_results(report, names, view.unit.of(values), extras, always_list=True)
    report.fields["best"] = names[order[0]]
    gate_exactly(report, view, names, values)
    if view.is_prose:
        if len(names) <= _MOST_SIDE_BY_SIDE or view.every_row:
            report.parts.append(_terms(view, dataset, batch, values))
        if len(names) == 1:
            report.parts.append(
                terms.answer(view, "H(P,Q)", best, *terms.substitution(view, truth, batch.predictions[0], exact[0]))
            )
        else:
            shown, rest = terms.leading(view, -values, ranked=True)
            workings = [terms.written_out(view, truth, batch.predictions[i], most=2) for i in shown]
            ranking = _ranking(view, [names[i] for i in shown], workings, values[shown], "Best first")
            ranking.marked = [0] * math.isfinite(best)
            ranking.footer = [[rest, *[""] * (len(ranking.columns) - 1)]] if rest else []
            report.parts.append(ranking)
        report.parts.append(Paragraph(" ".join(_verdict(view, dataset, batch, values, order))))
        report.parts += slopes.of_one_truth(view, dataset, batch, gradients, values) if gradients else []
        report.notes += terms.rounding_notes(report.parts) + [notes.CLIP] * math.isinf(values.max())
    if view.plot and view.gradient:
        report.picture = slopes.picture(view, dataset, batch)
    elif view.plot:
        report.picture = worked_pair.picture(view, dataset, batch, values)
        if len(report.picture) == 1 and len(names) > 1:
            report.picture.append(
                bar_panel(
                    "Lower is better", f"cross-entropy ({view.unit.name})", "", names, [("", view.unit.of(values))]
                )
            )
    return report


def _terms(view: View, dataset: Dataset, batch: Batch, values: Array) -> Grid:
    columns, weight = [terms.probabilities(view, "true p", batch.truth)], np.zeros(batch.truth.classes)
    for name, prediction, value in zip(dataset.models, batch.predictions, values):
        parts = measures.cross_entropy_terms(batch.truth, prediction)[0]
        heading = f"{name}: q" if len(values) > 1 else "predicted q"
        columns += [
            terms.probabilities(view, heading, prediction),
            terms.amounts(view, f"−p·{view.log} q", parts, value),
        ]
        weight += parts + prediction.p[0] * 1e-9
    if len(values) == 1:
        columns[1] = columns[1].with_bars()
    return terms.terms_grid(
        view, "class", dataset.classes, columns, weight, marked=worked_pair.certain_class(batch.truth)
    )


def _ranking(view: View, names: Sequence[str], workings: Sequence[str], values: Array, title: str) -> Grid:
    units = list(dict.fromkeys((view.unit, NATS, BITS)))
    rows = [
        [name, working, *(view.number(unit.of(value)) for unit in units)]
        for name, working, value in zip(names, workings, values.tolist())
    ]
    columns = [Column("", is_text=True), Column("H(P,Q)"), *(Column(unit.name) for unit in units)]
    columns[2].bars = terms.scaled(values)
    return Grid(columns, rows, title=title)


def _top_class(p: Array) -> int | None:
    return int(p.argmax()) if np.count_nonzero(p == p.max()) == 1 else None


def _verdict(view: View, dataset: Dataset, batch: Batch, values: Array, order: list[int]) -> list[str]:
    truth, names = batch.truth, dataset.models
    true, picks = _top_class(truth.log_p[0]), [_top_class(each.log_p[0]) for each in batch.predictions]
    first, sentences = order[0], []
    infinite = [i for i in order if math.isinf(values[i])]
    if len(names) == 1:
        sentences.append(_lone_verdict(view, dataset, batch, float(values[0]), true, picks[0]))
    elif len(infinite) == len(names):
        sentences.append("Every loss is infinite, so none is best.")
    else:
        second = order[1]
        tied = [names[i] for i in order if math.isclose(values[i], values[first], rel_tol=1e-13)]
        if len(tied) > 1:
            sentences.append(f"{listed(tied[:-1], 5)} and {tied[-1]} are equally close to the truth.")
        else:
            margin = "" if second in infinite else f", by {view.amount(values[second] - values[first])}"
            sentences.append(f"{names[first]} is {'closer' if len(names) == 2 else 'closest'} to the truth{margin}.")
            sentences += _accuracy_remark(
                names[first], names[second], picks[first], picks[second], true, dataset, batch
            )
    for i in infinite[:3]:
        who = names[i] if len(names) > 1 else "It"
        where = worked_pair.ruled_out(dataset, truth, batch.predictions[i])
        sentences.append(f"{who} gives probability 0 to {where}, which can happen, so its loss is infinite.")
    if (own := float(measures.entropy(truth)[0])) > 0:
        sentences.append(
            f"No prediction can lose less than the truth's own entropy, {view.amount(own)}; the rest is KL."
        )
    return sentences


def _lone_verdict(view: View, dataset: Dataset, batch: Batch, value: float, true: int | None, pick: int | None) -> str:
    classes, guess = dataset.classes, math.log(len(dataset.classes))
    even = (
        "the same as" if math.isclose(value, guess, rel_tol=1e-12) else "better than" if value < guess else "worse than"
    )
    against_guess = f"{even} an even guess ({view.log} {len(classes)} = {view.info(guess)})."
    if true is None or pick is None:
        return f"The prediction is {against_guess}"
    share = chance(batch.predictions[0], true)
    if pick == true:
        return f"The prediction picks the right class, {classes[true]}, and gives it {share}. That is {against_guess}"
    return (
        f"The prediction picks class {classes[pick]}, and gives only {share} to the true class, "
        f"{classes[true]}. That is {against_guess}"
    )


def _accuracy_remark(
    best: str,
    second: str,
    best_pick: int | None,
    second_pick: int | None,
    true: int | None,
    dataset: Dataset,
    batch: Batch,
) -> list[str]:
    if true is None or best_pick is None or second_pick is None:
        return []
    pair, name = "Both" if len(dataset.models) == 2 else f"{best} and {second} both", dataset.classes[true]
    if best_pick == second_pick == true:
        why = (
            f"{best} is surer"
            if worked_pair.certain_class(batch.truth) is not None
            else f"{best} has the proportions nearer right"
        )
        return [f"{pair} pick the right class, {name}, so accuracy cannot tell them apart; the loss sees that {why}."]
    if second_pick == true:
        return [f"Accuracy disagrees: {second} picks the right class, {name}, and {best} does not."]
    if best_pick == true:
        return [f"It picks the right class, {name}, and {second} does not."]
    return [
        f"{pair} miss the right class, {name}, so accuracy cannot tell them apart; "
        f"the loss sees that {best} is less wrong."
    ]


def of_many_rows(dataset: Dataset, view: View) -> Report:
    """A table too long to set side by side, whose every row is a model."""
    if view.gradient or view.fail_if_worse:
        raise UsageError(
            "That option sets a few predictions side by side, and this table has too many.", "Give it fewer rows."
        )
    report = Report(
        CROSS_ENTROPY.name, view.unit.name, [CROSS_ENTROPY.formula(view, yes_no=dataset.conventions.binary)]
    )
    rows = RowValues(dataset, view, report, measures.cross_entropy, scores.lowest_rows)
    report.fields["best"] = row_name(rows.totals[scores.lowest_rows].details[0], dataset)
    if not rows.is_described:
        return report

    def ranking(kept: list[KeptRow], title: str) -> Part:
        workings = [
            "mean of its questions"
            if dataset.questions
            else terms.written_out(view, each.batch.truth, each.batch.predictions[0], each.row, 2)
            for each in kept
        ]
        return _ranking(
            view, [row_name(each, dataset) for each in kept], workings, np.array([each.value for each in kept]), title
        )

    worst, best = rows.extremes(5)
    report.parts += [
        Equation(
            [f"Best of {rows.rows:,}: {row_name(best[0], dataset)}", *view.amounts(best[0].value)], is_answer=True
        ),
        ranking(best, "The closest to the truth"),
        ranking(worst, "The furthest"),
        *rows.listed("H(P,Q)"),
        *rows.by_group("mean loss"),
    ]
    report.picture = rows.picture("loss")
    return report
