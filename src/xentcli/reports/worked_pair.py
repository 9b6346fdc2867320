"""Cross-entropy and KL of one truth and one prediction, class by class."""

import math

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.closed_form import cross_entropy_form, kl_form
from xentcli.core.distribution import Distribution
from xentcli.core.rules import looks_softmaxed
from xentcli.document import Equation, Facts, Panel, Paragraph, Part, Report
from xentcli.read.dataset import Dataset
from xentcli.reports import expect, notes, terms
from xentcli.reports.formulas import CROSS_ENTROPY, KL, TwoSided
from xentcli.reports.picture import bar_panel, surprise_panel
from xentcli.reports.results import if_known, set_results
from xentcli.reports.view import View, chance, perplexity
from xentcli.stats.explanations import Trial
from xentcli.text.names import listed


def start(kind: TwoSided, dataset: Dataset, view: View) -> tuple[Report, Batch]:
    """A report with its formula, its notes and the softmax steps, and the one row that it is about."""
    batch, conventions = dataset.only_batch(), dataset.conventions
    report = Report(kind.name, view.unit.name, [kind.formula(view)], roles=dataset.roles)
    report.notes = notes.reading_notes(dataset)
    if conventions.binary:
        report.notes.append(notes.YES_NO)
    if any(looks_softmaxed(given, conventions) for given in batch.given):
        report.notes.append(notes.DOUBLE_SOFTMAX)
    if view.is_prose and len(dataset.models) <= 4:
        for name, given, prediction in zip(dataset.models, batch.given, batch.predictions):
            owner = f" of {name}" if len(dataset.models) > 1 else ""
            report.parts += terms.logit_step(view, dataset.classes, given[0], prediction, conventions, owner)
    return report, batch


def certain_class(truth: Distribution) -> int | None:
    present = np.flatnonzero(truth.log_p[0] > -np.inf)
    return int(present[0]) if len(present) == 1 else None


def ruled_out(dataset: Dataset, truth: Distribution, prediction: Distribution) -> str:
    """The classes that happen but were given probability 0."""
    columns = np.flatnonzero((truth.log_p[0] > -np.inf) & (prediction.log_p[0] == -np.inf))
    return ("class " if len(columns) == 1 else "classes ") + listed(
        [dataset.classes[i] for i in columns[:100].tolist()], 5
    )


def _infinite(dataset: Dataset, truth: Distribution, prediction: Distribution) -> Paragraph:
    return Paragraph(
        f"The prediction gives probability 0 to {ruled_out(dataset, truth, prediction)}, "
        "which can happen, so the answer "
        "is infinite. Libraries that print a number have clipped the prediction."
    )


def picture(view: View, dataset: Dataset, batch: Batch, values: Array) -> list[Panel]:
    names = dataset.models if len(dataset.models) > 1 else ["prediction Q"]
    series = [("truth P", batch.truth.p[0]), *((name, each.p[0]) for name, each in zip(names[:5], batch.predictions))]
    panels = [bar_panel("Truth beside prediction", "probability", "class", dataset.classes, series)]
    if (true := certain_class(batch.truth)) is not None:
        title, x_label = (
            "The loss is the surprise at the true class",
            f"probability given to class {dataset.classes[true]}",
        )
        panels.append(surprise_panel(view, list(zip(values.tolist(), names)), title, x_label, "loss"))
    return panels


def _finish(kind: TwoSided, report: Report, dataset: Dataset, batch: Batch, view: View, value: float) -> Report:
    report.notes += terms.rounding_notes(report.parts) + [notes.CLIP] * math.isinf(value)
    if view.expected:
        expect.check_one_row(report, view, Trial(kind.command, batch, dataset.conventions, dataset.sorted_order), value)
    report.picture = picture(view, dataset, batch, np.array([value])) if view.plot else []
    if view.plot and kind is KL:
        parts = view.unit.of(measures.kl_terms(batch.truth, batch.predictions[0])[0])
        title, x_label = f"KL(P‖Q) = {view.amount(value)}, the sum of these", f"p·{view.log}(p/q) ({view.unit.name})"
        report.picture[1:] = [bar_panel(title, x_label, "class", dataset.classes, [("", parts)])]
    return report


def cross_entropy(dataset: Dataset, view: View) -> Report:
    report, batch = start(CROSS_ENTROPY, dataset, view)
    truth, prediction, log = batch.truth, batch.predictions[0], view.log
    value = measures.cross_entropy(truth, prediction).item()
    own, extra = measures.entropy(truth).item(), measures.kl_divergence(truth, prediction).item()
    exact = cross_entropy_form(truth, prediction, view.unit)
    fields = if_known(
        exact=exact, entropy=view.unit.of(own), kl_divergence=view.unit.of(extra), perplexity=perplexity(value)
    )
    set_results(report, dataset.models, [view.unit.of(value)], [fields])
    if view.is_prose:
        true, parts = certain_class(truth), measures.cross_entropy_terms(truth, prediction)[0]
        columns = [
            terms.probabilities(view, "true p", truth),
            terms.probabilities(view, "predicted q", prediction),
            terms.amounts(view, f"−{log} q", -prediction.log_p[0], summed=False),
            terms.amounts(view, f"−p·{log} q", parts, value),
        ]
        if true is not None:
            columns[1] = columns[1].with_bars()
        else:
            columns += [
                terms.amounts(view, f"= −p·{log} p", measures.entropy_terms(truth)[0], own),
                terms.amounts(view, f"+ p·{log}(p/q)", measures.kl_terms(truth, prediction)[0], extra),
            ]
        report.parts += [
            terms.terms_grid(view, "class", dataset.classes, columns, parts + prediction.p[0] * 1e-9, marked=true),
            terms.answer(view, "H(P,Q)", value, *terms.substitution(view, truth, prediction, exact)),
            Equation(["H(P,Q)", "entropy H(P) + KL(P‖Q)", f"{view.info(own)} + {view.info(extra)}"]),
            _infinite(dataset, truth, prediction)
            if math.isinf(value)
            else _meaning(view, dataset, prediction, true, own, extra),
        ]
    return _finish(CROSS_ENTROPY, report, dataset, batch, view, value)


def _meaning(
    view: View, dataset: Dataset, prediction: Distribution, true: int | None, own: float, extra: float
) -> Paragraph:
    if true is not None:
        guess = math.log(prediction.classes)
        verdict = (
            "as much as" if math.isclose(extra, guess, rel_tol=1e-12) else "less than" if extra < guess else "more than"
        )
        return Paragraph(
            f"The prediction gives {chance(prediction, true)} to the true class, "
            f"{dataset.classes[true]}, and so loses "
            f"{verdict} an even guess would ({view.log} {prediction.classes} = {view.info(guess)})."
        )
    if extra == 0:
        return Paragraph("The prediction is the truth, so all that is left is the truth's own uncertainty.")
    return Paragraph(
        f"Even a perfect prediction would lose {view.amount(own)}, the truth's own uncertainty; the other "
        f"{view.info(extra)} is the price of believing Q in place of P."
    )


def _kl_written_out(view: View, truth: Distribution, prediction: Distribution) -> str:
    present = np.flatnonzero(truth.log_p[0] > -np.inf)

    def term(column: int) -> str:
        p, q = (
            f"({text})" if "/" in (text := view.entry(each, column, for_log=True)) else text
            for each in (truth, prediction)
        )
        return f"{p}·{view.log}({p}/{q})"

    return " + ".join(map(term, present.tolist()) if len(present) <= 6 else [*map(term, present[:3].tolist()), "…"])


def kl_divergence(dataset: Dataset, view: View) -> Report:
    report, batch = start(KL, dataset, view)
    truth, prediction, log = batch.truth, batch.predictions[0], view.log
    value, reverse = measures.kl_divergence(truth, prediction).item(), measures.kl_divergence(prediction, truth).item()
    symmetric = measures.jensen_shannon(truth, prediction).item()
    exact = kl_form(truth, prediction, view.unit)
    fields = if_known(exact=exact, reverse=view.unit.of(reverse), jensen_shannon=view.unit.of(symmetric))
    set_results(report, dataset.models, [view.unit.of(value)], [fields])
    if view.is_prose:
        parts = measures.kl_terms(truth, prediction)[0]
        columns = [
            terms.probabilities(view, "p", truth),
            terms.probabilities(view, "q", prediction),
            terms.amounts(view, f"{log}(p/q)", -measures.log_ratio(truth, prediction)[0], summed=False),
            terms.amounts(view, f"p·{log}(p/q)", parts, value),
        ]
        meaning: Part = Paragraph(
            f"Believing Q when P is true costs {view.amount(value)} of extra surprise for each outcome, on average."
            if value
            else "The two are the same, so believing Q costs nothing extra."
        )
        others = [
            ("KL(Q‖P)", f"{view.amount(reverse)}, the other way round"),
            ("Jensen–Shannon", f"{view.amount(symmetric)}, the mean KL of each from their midpoint"),
        ]
        report.parts += [
            terms.terms_grid(view, "class", dataset.classes, columns, parts),
            terms.answer(view, "KL(P‖Q)", value, _kl_written_out(view, truth, prediction), *terms.if_simple(exact, 1)),
            Facts(others),
            _infinite(dataset, truth, prediction) if math.isinf(value) else meaning,
        ]
    return _finish(KL, report, dataset, batch, view, value)
