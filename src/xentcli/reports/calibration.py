"""Are these probabilities honest, and what would mend them?"""

import math
from dataclasses import asdict, dataclass

import numpy as np

from xentcli.core import measures
from xentcli.core.batch import Batch
from xentcli.core.intervals import FEWEST_UNITS
from xentcli.core.isotonic import Parts
from xentcli.core.tally import Mean
from xentcli.core.temperature import Scores
from xentcli.document import Column, Command, Equation, Formula, Grid, Paragraph, Part, Records, Report
from xentcli.errors import Hint, XentError
from xentcli.read.dataset import Dataset
from xentcli.reports import notes
from xentcli.reports.picture import binned, reliability_panel
from xentcli.reports.view import View, percent
from xentcli.stats import calibration, scores
from xentcli.stats.calibration import BINS, Bins, Calibration, Mended, Residuals
from xentcli.stats.one_pass import gather
from xentcli.text.names import counted, listed

_SLIGHT = 0.005  # a saving below this share of the loss is not worth a change
_NOTABLE = 0.05  # and one above this share is no reason to keep the probabilities, even if it may be noise
_MOST_CLASSES_NAMED = 3


@dataclass(eq=False)
class _Findings:
    dataset: Dataset
    view: View
    temperature: float
    loss: Mean
    bins: Bins
    mended: Mended
    sureness: Residuals
    parts: tuple[Parts, Parts] | None

    @property
    def is_off_in_sureness(self) -> bool:
        """By more than chance."""
        return bool(self.sureness.beyond_chance()[0])

    @property
    def saving(self) -> float:
        return max(self.loss.finite_mean - self.mended.loss.finite_mean, 0.0) if self.loss.weight else 0.0

    def classes_off(self) -> list[tuple[str, float, float]]:
        """Those predicted too often or too seldom, beyond chance and the temperature: worst first, with both rates."""
        gaps, observed = self.mended.class_gaps, self.mended.class_weights
        total = self.mended.weight
        if gaps is None or observed is None:
            return []
        off = sorted(np.flatnonzero(gaps.beyond_chance()).tolist(), key=lambda each: -abs(gaps.sums[each]))
        names = self.dataset.questions or list(self.dataset.classes)[-len(observed) :]
        return [(names[i], (observed[i] + gaps.sums[i]) / total, observed[i] / total) for i in off]


def of_table(dataset: Dataset, view: View, command: str) -> Report:
    """`command` scores other data as this was read."""
    yes_no = dataset.conventions.binary
    rows = Calibration(yes_no=yes_no)
    totals = gather(
        dataset, measures.cross_entropy, [scores.row_count, scores.means, *[calibration.bins] * view.wants_detail], rows
    )
    (loss,), temperature = totals[scores.means], rows.temperature()
    if loss.infinite and not loss.weight:
        raise XentError(
            "Every row gives its truth probability 0, so there is nothing to fit.",
            "Check that the labels match the classes.",
        )
    _ = loss.value  # an error if every weight is 0
    formula = Formula("Calibration", "q′ = softmax(ln q / T)", r"q' = \mathrm{softmax}(\ln q / T)")
    report = Report("temperature", view.unit.name, [formula], notes.reading_notes(dataset), roles=dataset.roles)
    report.values = [np.array([temperature])]
    if loss.infinite:
        report.notes.append(
            f"The truth has probability 0 in {counted(loss.infinite, 'row')}, whose loss is infinite at every "
            "temperature, "
            "so the temperature is fitted on the rest."
        )
        report.notes.append(Hint("To count them too, add --clip 1e-6."))
    if dataset.weighted:
        report.notes.append(
            "Every rate and loss is weighted, but chance is judged on the rows: a weight is not a count of repeats."
        )
    if view.format == "csv":
        _write_mended(rows, dataset, view, temperature)
        report.notes.append(f"The probabilities are at temperature {temperature:.10g}.")
    if view.wants_detail:
        found = _Findings(
            dataset,
            view,
            temperature,
            loss,
            totals[calibration.bins],
            rows.mended(temperature),
            rows.sureness(),
            rows.parts() if yes_no else None,
        )
        report.fields = {"value": temperature, "rows": totals[scores.row_count], **_fields(found)}
        report.parts += [
            *_bins_working(found),
            *_split_working(found),
            *_temperature_working(found),
            *_verdict(found, command),
        ]
        report.picture = [
            reliability_panel(found.bins, binned(found.dataset), f"As given: loss {view.info(loss.value)}"),
            reliability_panel(
                found.mended.bins,
                binned(found.dataset),
                f"At temperature {view.number(temperature)}: loss {view.info(found.mended.loss.value)}",
            ),
        ]
    return report


def _write_mended(rows: Calibration, dataset: Dataset, view: View, temperature: float) -> None:
    assert view.stream is not None
    yes_no, places = dataset.conventions.binary, dataset.table.places
    headings = dataset.questions or ([f"p_{dataset.classes[1]}"] if yes_no else dataset.classes)
    writer = view.stream([*places(np.zeros(0, np.int64)), *["name"] * dataset.has_names, *headings])

    def text(batch: Batch, own: Scores) -> str:
        names, mended = [] if batch.names is None else [batch.names], own.tempered(temperature).p
        return writer.text([*places(batch.lines).values(), *names, mended[:, yes_no:].reshape(batch.rows, -1)])

    for lines in rows.map(text):
        writer.write(lines)


def _fields(found: _Findings) -> dict[str, object]:
    unit, bins = found.view.unit, found.bins
    columns = [
        np.arange(BINS) / BINS,
        np.arange(1, BINS + 1) / BINS,
        bins.rows,
        bins.predicted,
        bins.observed,
        np.column_stack(bins.intervals()),
    ]
    fields: dict[str, object] = {
        "loss": unit.of(found.loss.value),
        "calibrated_loss": unit.of(found.mended.loss.value),
        "ece": bins.error,
        "sureness": _sureness(found) if found.is_off_in_sureness else None,
        "biased_classes": [dict(zip(("name", "predicted", "observed"), each)) for each in found.classes_off()],
        "bins": Records(["low", "high", "rows", "predicted", "observed", "interval"], [columns]),
    }
    if found.parts:
        fields |= {name: unit.of(value) for name, value in asdict(found.parts[0]).items()}
        brier = fields["brier"] = asdict(found.parts[1])
        if found.dataset.clustered:  # it is simulated for independent rows
            fields["chance_miscalibration"] = brier["chance_miscalibration"] = None
    return fields


def _bins_working(found: _Findings) -> list[Part]:
    bins, view, rows = found.bins, found.view, []
    used, (lows, highs) = np.flatnonzero(bins.rows), bins.intervals()
    for i in used.tolist():
        rates = (percent(each[i], aligned=True) for each in (bins.predicted, bins.observed))
        rows.append(
            [f"{i / BINS:.1f}–{(i + 1) / BINS:.1f}", f"{bins.rows[i]:,}", *rates, f"{lows[i]:.0%} to {highs[i]:.0%}"]
        )
    columns = [
        Column("bin", is_text=True),
        Column("rows"),
        Column("predicted"),
        Column("observed", bars=bins.observed[used].tolist()),
        Column("95% interval"),
    ]
    footer = [
        [
            "all",
            f"{bins.rows.sum():,}",
            *(percent(each.sum() / bins.sums[1].sum(), aligned=True) for each in bins.sums[3:]),
            "",
        ]
    ]
    off = np.flatnonzero(((bins.predicted < lows) | (bins.predicted > highs))[used]).tolist()
    title = f"The probability of {binned(found.dataset)}, against how often it was true"
    parts: list[Part] = [
        Grid(columns, rows, list(footer), title, marked=off),
        Equation(["Calibration error", "Σ share·|predicted − observed|", view.number(bins.error)]),
    ]
    if off:
        names = listed([rows[row][0] for row in off])
        chance = "That is more than chance." if bins.are_off else "By chance, one bin in twenty is."
        parts.append(Paragraph(f"The predicted rate is outside the interval in {names}. {chance}"))
    return parts


def _split_working(found: _Findings) -> list[Part]:
    if found.parts is None:
        return []
    view, (log, brier) = found.view, found.parts
    rows = [
        [
            sign + name,
            view.part(view.unit.of(getattr(log, name)), view.unit.of(log.uncertainty)),
            view.part(getattr(brier, name), brier.uncertainty),
        ]
        for sign, name in (("  ", "uncertainty"), ("− ", "discrimination"), ("+ ", "miscalibration"))
    ]
    total = [
        "= loss",
        view.info(found.loss.value),
        view.number(brier.uncertainty - brier.discrimination + brier.miscalibration),
    ]
    columns = [Column("", is_text=True), Column("log loss"), Column("Brier")]
    meaning = (
        "The base rate alone loses the uncertainty. Ranking the rows saves the discrimination, and stating wrong "
        "rates costs the miscalibration."
    )
    if not found.dataset.clustered:
        chance = (
            f"{view.info(log.chance_miscalibration)} (Brier "
            f"{view.part(brier.chance_miscalibration, brier.uncertainty)})"
        )
        meaning += f" Honest probabilities would show about {chance} of that, by chance alone."
    return [Grid(columns, rows, [total], "The loss in parts, by isotonic regression"), Paragraph(meaning)]


def _temperature_working(found: _Findings) -> list[Part]:
    view, loss = found.view, found.loss
    parts: list[Part] = [Equation(["Best temperature T", view.number(found.temperature)], is_answer=True)]
    if loss.weight:
        before, after = loss.finite_mean, found.mended.loss.finite_mean
        name = "Saving on the other rows" if loss.infinite else "Saving"
        share = f", or {percent(found.saving / before)} of the loss" if before else ""
        parts.append(Equation([name, f"{view.info(before)} − {view.info(after)}", view.amount(found.saving) + share]))
    return parts


def _sureness(found: _Findings) -> str:
    return "too sure" if found.temperature > 1 else "too timid"


def _verdict(found: _Findings, command: str) -> list[Part]:
    temperature, off = found.temperature, found.classes_off()
    if not found.sureness.has_enough_units:
        return [Paragraph(f"It takes {FEWEST_UNITS} clusters to tell a fault from chance. Fit on more of them.")]
    if not found.loss.total and temperature == 1:
        return [Paragraph("Every probability is 0 or 1, which no temperature changes.")]
    if found.is_off_in_sureness:
        sentences = [f"The model is {_sureness(found)}, by more than chance."]
    elif math.isclose(temperature, 1, rel_tol=0.02):
        sentences = ["The model is neither too sure nor too timid."]
    else:
        sentences = [f"The model looks {_sureness(found)}, but by no more than chance would explain."]
    for name, predicted, observed in off[:_MOST_CLASSES_NAMED]:
        how = "often" if predicted > observed else "seldom"
        sentences.append(
            f"Class {name} is predicted too {how}, by more than chance: {percent(predicted)} against "
            f"{percent(observed)} observed, even at that temperature."
        )
    if len(off) > _MOST_CLASSES_NAMED:
        sentences.append(f"So are {len(off) - _MOST_CLASSES_NAMED} more.")
    if not off and found.mended.class_gaps is not None:
        sentences.append("No class is predicted too often or too seldom, beyond chance.")
    steps = _next_steps(found, has_bias=bool(off))
    parts: list[Part] = [Paragraph(" ".join(sentences)), Paragraph(" ".join(steps))]
    if 0 < temperature < math.inf:
        parts.append(Paragraph(Hint("--format csv gives these rows at that temperature. To score other data with it:")))
        parts.append(Command(f"{command} --temperature {temperature:.6g}"))
    return parts


def _next_steps(found: _Findings, *, has_bias: bool) -> list[str]:
    temperature, steps = found.temperature, []
    if temperature == 0:
        return [
            "Every pick here is right, so the loss falls without end as the model grows surer. Fit on more rows, "
            "with some misses."
        ]
    if temperature == math.inf:
        return [
            "The loss falls without end towards an even guess, so these probabilities tell nothing. Check that "
            "the labels match the classes."
        ]
    is_worth_it = found.is_off_in_sureness and found.saving > _SLIGHT * found.loss.finite_mean
    if has_bias:
        steps.append(
            "No temperature mends a class's rate: shift that class's logit, or retrain on data with these frequencies."
        )
    elif found.mended.bins.look_poor(found.mended.loss.finite_mean):
        steps.append("Some bins stay off at any temperature: isotonic regression on held-out rows would mend more.")
    if is_worth_it:
        steps.append("Apply the temperature.")
    elif found.saving > _NOTABLE * found.loss.finite_mean:
        steps.append("The saving would be worth having, but these rows are too few to tell it from noise. Fit on more.")
        if found.dataset.weighted:
            steps.append("If the weights are counts, give the rows that were counted.")
    else:
        reason = (
            "would save too little to matter" if found.is_off_in_sureness else "may only fit the noise of these rows"
        )
        steps += ["Keep the probabilities as they are."] * (not steps)
        steps.append(f"The temperature {reason}.")
    return steps
