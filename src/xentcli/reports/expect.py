"""What --expect found: a match, or each convention or slip that gives the other value."""

from collections.abc import Sequence

import numpy as np

from xentcli.core.conventions import Conventions
from xentcli.core.tally import Mean
from xentcli.document import Report
from xentcli.reports.view import View
from xentcli.stats import explanations
from xentcli.stats.explanations import Candidate, Trial


def check_expected(report: Report, view: View, nats: float, candidates: Sequence[Candidate] = ()) -> None:
    if view.expected is not None:
        _check(
            report,
            view.expected,
            view.unit.of(nats),
            explanations.explanations(view.expected, nats, view.unit, candidates),
        )


def check_figure(report: Report, view: View, value: float, candidates: Sequence[Candidate]) -> None:
    """For a figure that has no unit."""
    if (expected := view.expected) is not None:
        found = [each for each in candidates if expected.matches(each.value)]
        _check(report, expected, value, found or explanations.float32_rounding(expected, value))


def _check(report: Report, expected: explanations.Expected, value: float, causes: list[Candidate]) -> None:
    report.missed = not expected.matches(value)
    found = causes if report.missed else []
    report.fields |= {
        "expected": expected.value,
        "matches": not report.missed,
        "explanations": [{"name": each.cause, "option": each.option or None, "value": each.value} for each in found],
    }
    if not report.missed:
        report.check = [f"{expected.text} matches the answer, {value:.10g}."]
        return
    outcome = "It is what you get with:" if found else "None of the conventions or slips that xent knows gives it."
    report.check = [f"{expected.text} does not match the answer, {value:.10g}. {outcome}"]
    for each in found:
        report.check.append(
            f"{each.cause}: {each.value:.10g}" + (f" (reproduce it with {each.option})" if each.option else "")
        )


def candidates_of(
    tried: dict[int, explanations.Outcome],
    mean: Mean,
    rows: int,
    classes: int,
    questions: int,
    conventions: Conventions,
) -> list[Candidate]:
    summed = conventions.summed
    value, square = mean.sum if summed else mean.value, float(conventions.temperature) * float(conventions.temperature)
    scaled = [Candidate("the factor T² of a distillation loss", "", value * square)] * (square != 1)
    return (
        scaled
        + explanations.from_divisors(mean, rows, classes, questions, summed)
        + explanations.from_causes(tried, rows, summed=summed)
    )


def check_one_row(report: Report, view: View, trial: Trial, nats: float) -> None:
    if view.expected:
        batch = trial.batch
        mean = Mean.of(np.array([nats]), batch.weights)
        candidates = candidates_of(
            explanations.try_causes(trial), mean, 1, batch.truth.classes, batch.questions, trial.conventions
        )
        check_expected(report, view, nats, candidates)
