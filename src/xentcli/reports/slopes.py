"""Why not squared error: how hard each loss pushes on the logits."""

import math
from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array
from xentcli.core.batch import Batch
from xentcli.core.distribution import Logits, YesNo
from xentcli.document import Column, Facts, Grid, Line, Panel, Paragraph, Part
from xentcli.read.dataset import Dataset
from xentcli.reports import terms
from xentcli.reports.view import View
from xentcli.stats.slopes import Slopes, is_listed

_HEADINGS = "cross-entropy slope", "squared-error slope"
_FIELDS = "gradient", "quadratic_gradient"
_MOST_MODELS, _POINTS = 4, 400
_DAMPING = (
    "Cross-entropy's slope is the error itself. Squared error's is damped as an output nears 0 or 1, "
    "so a model that is sure and wrong hardly learns from it."
)


def _definitions(yes_no: bool) -> list[Part]:
    plain, quadratic = (
        ("q − y", "(q − y)·q·(1 − q), of ½(y − q)²") if yes_no else ("q − p", "q·(q − p − Σ q·(q − p)), of ½Σ(p − q)²")
    )
    return [
        Paragraph("Why not squared error? The slope of each loss with respect to the logits, in nats:"),
        Facts([("Cross-entropy", plain), ("Squared error", quadratic)]),
    ]


def of_one_truth(
    view: View, dataset: Dataset, batch: Batch, gradients: Sequence[tuple[Array, Array]], losses: Array
) -> list[Part]:
    names, truth, yes_no = dataset.models, batch.truth, dataset.conventions.binary
    parts = _definitions(yes_no)
    if yes_no:
        rows = [
            [
                name,
                view.entry(truth, 1),
                view.entry(prediction, 1),
                view.number(plain[0, 0]),
                view.number(quadratic[0, 0]),
            ]
            for name, prediction, (plain, quadratic) in zip(names, batch.predictions, gradients)
        ]
        parts.append(Grid([Column("", is_text=True), *map(Column, ("y", "q", *_HEADINGS))], rows))
    else:
        for name, prediction, pair in list(zip(names, batch.predictions, gradients))[
            : None if view.every_row else _MOST_MODELS
        ]:
            columns = [
                terms.probabilities(view, "p", truth, summed=False),
                terms.probabilities(view, "q", prediction, summed=False),
            ]
            columns += [terms.numbers(view, heading, slope[0]) for heading, slope in zip(_HEADINGS, pair)]
            parts.append(
                terms.terms_grid(
                    view, "class", dataset.classes, columns, pair[0][0], title=name if len(names) > 1 else ""
                )
            )
    sizes = np.array([[np.linalg.norm(slope) for slope in pair] for pair in gradients])
    if not yes_no and len(names) > 1:
        rows = [[name, *map(view.number, pair)] for name, pair in zip(names, sizes.tolist())]
        parts.append(
            Grid([Column("", is_text=True), *map(Column, _HEADINGS)], rows, title="The length of each list of slopes")
        )
    return [*parts, Paragraph(_lesson(view, names, losses, sizes))]


def _lesson(view: View, names: Sequence[str], losses: Array, sizes: Array) -> str:
    worst = int(losses.argmax())
    for other in np.argsort(-losses).tolist():
        if losses[other] < losses[worst] and sizes[worst, 1] < sizes[other, 1] and sizes[worst, 0] > sizes[other, 0]:
            (harder, fainter), (plain, quadratic) = ([view.number(size) for size in sizes[i]] for i in (worst, other))
            return (
                f"{names[worst]} is more wrong than {names[other]}, "
                f"yet squared error pushes it less ({fainter} against {quadratic}), "
                f"because its output is nearer saturation. Cross-entropy pushes it more ({harder} against {plain})."
            )
    return _DAMPING


def table_fields(tally: Slopes, dataset: Dataset, divisor: float) -> dict[str, list[float]]:
    return {name: (sums / (1 if is_listed(dataset) else divisor)).tolist() for name, sums in zip(_FIELDS, tally.sums)}


def of_table(view: View, dataset: Dataset, tallies: Sequence[Slopes]) -> list[Part]:
    rows = [
        [name, scope, *(view.number(mean.value) for mean in means)]
        for name, tally in zip(dataset.models, tallies)
        for scope, means in (("all rows", tally.sizes), ("rows off by over 0.9", tally.sizes_when_wrong))
        if means[0].weight
    ]
    columns = [Column("model", is_text=True), Column("mean size on", is_text=True), *map(Column, _HEADINGS)]
    return [*_definitions(dataset.conventions.binary), Grid(columns, rows), Paragraph(_DAMPING)]


def picture(view: View, dataset: Dataset, batch: Batch | None) -> list[Panel]:
    """Both losses and their slopes for one output. Among many classes that is the true one, against the rest."""
    true = 1 if batch is None or dataset.conventions.binary else int(batch.truth.mode[0])
    target = 1.0 if batch is None else float(batch.truth.p[0, true])
    stated = [] if batch is None else [float(each.p[0, true]) for each in batch.predictions[:_MOST_MODELS]]
    models = [(math.log(q / (1 - q)), name) for q, name in zip(stated, dataset.models) if 0 < q < 1]
    reach = max([6.0, *(1.1 * abs(logit) for logit, _ in models)])
    logits = np.append(np.linspace(-reach, reach, _POINTS), [logit for logit, _ in models])
    truth, output = YesNo(np.full(len(logits), target)), Logits(np.column_stack((0 * logits, logits)))
    losses = measures.cross_entropy(truth, output), measures.squared_error(truth, output, yes_no=True) / 2
    sizes = [abs(slope[:, 0]) for slope in measures.slopes(truth, output, yes_no=True)]

    def panel(title: str, y_label: str, curves: Sequence[Array]) -> Panel:
        lines = [
            Line(name, logits[:_POINTS], curve[:_POINTS])
            for name, curve in zip(("cross-entropy", "½ squared error"), curves)
        ]
        points = [(logit, float(y), name) for curve in curves for (logit, name), y in zip(models, curve[_POINTS:])]
        return Panel(title, f"logit of class {dataset.classes[true]}", y_label, lines, points)

    return [
        panel(f"The losses, for a target of {view.given(target)}", "loss (nats)", losses),
        panel("Squared error's slope fades as the output saturates", "size of the slope", sizes),
    ]
