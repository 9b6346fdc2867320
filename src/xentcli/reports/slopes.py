"""Why not squared error: how hard each loss pushes on the logits."""

from collections.abc import Sequence

import numpy as np

from xentcli.core import measures
from xentcli.core.arrays import Array, row_squares
from xentcli.core.batch import Batch
from xentcli.core.tally import Mean
from xentcli.document import Column, Facts, Grid, Paragraph, Part
from xentcli.inputs.reading import Reading
from xentcli.reports import terms
from xentcli.reports.view import View
from xentcli.stats.scores import ModelScore

_HEADINGS = "cross-entropy slope", "squared-error slope"
_FIELDS = "gradient", "quadratic_gradient"
_MOST_MODELS = 4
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
    view: View, reading: Reading, batch: Batch, gradients: Sequence[tuple[Array, Array]], losses: Array
) -> list[Part]:
    names, truth, yes_no = reading.models, batch.truth, reading.conventions.binary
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
                    view, "class", reading.classes, columns, pair[0][0], title=name if len(names) > 1 else ""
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


def tally(batch: Batch, model: int, yes_no: bool, keep_rows: bool) -> dict[str, Mean | Array]:
    """Over a table: the slopes summed by class, and their sizes on all rows and on those that are sure and wrong."""
    prediction = batch.predictions[model]
    weights = np.ones(batch.rows) if batch.weights is None else batch.weights
    pair = [slope.reshape(batch.rows, -1) for slope in measures.slopes(batch.truth, prediction, yes_no=yes_no)]
    wrong = abs(pair[0]).max(axis=1) > 0.9
    found: dict[str, Mean | Array] = {}
    for name, slope in zip(_FIELDS, pair):
        sizes = np.sqrt(row_squares(slope))
        found[name] = slope.ravel() if keep_rows else (slope * weights[:, None]).sum(axis=0)
        found[f"{name} size"], found[f"{name} wrong"] = (Mean.of(sizes, weights), Mean.of(sizes[wrong], weights[wrong]))
    return found


def table_fields(score: ModelScore, kept_rows: bool) -> dict[str, list[float]]:
    divisor = 1 if kept_rows else score.mean.divisor
    return {name: (np.asarray(score.extras[name]) / divisor).tolist() for name in _FIELDS}


def of_table(view: View, reading: Reading, scores: Sequence[ModelScore]) -> list[Part]:
    rows = []
    for name, score in zip(reading.models, scores):
        for scope, key in (("all rows", "size"), ("rows off by over 0.9", "wrong")):
            means = [score.extras[f"{slope} {key}"] for slope in _FIELDS]
            if sizes := [view.number(mean.value) for mean in means if isinstance(mean, Mean) and mean.weight]:
                rows.append([name, scope, *sizes])
    columns = [Column("model", is_text=True), Column("mean size on", is_text=True), *map(Column, _HEADINGS)]
    return [*_definitions(reading.conventions.binary), Grid(columns, rows), Paragraph(_DAMPING)]
