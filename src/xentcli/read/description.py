"""What was read as what, in words: the lines at the top of a report."""

from collections.abc import Sequence

from xentcli.core.batch import Positions
from xentcli.read.batches import BatchBuilder
from xentcli.read.plan import Selection
from xentcli.read.source import CLUSTERS, GROUPS, WEIGHTS
from xentcli.text.names import counted, listed

_MOST_MODELS = 20  # with a line each
_SCALE_NOUNS = {
    "probabilities": ("probability", "probabilities"),
    "logits": ("logit", "logits"),
    "logprobs": ("log-probability", "log-probabilities"),
    "odds": ("odds", "decimal odds"),
}


def roles(builder: BatchBuilder) -> list[tuple[str, str]]:
    """Such as ("Truth", "column label")."""
    plan = builder.plan
    found = [("Truth", _truth(builder)), *_predictions(builder)] if plan.truths else [("Read", _vectors(builder))]
    for source in builder.streamed:
        for key in (WEIGHTS, GROUPS, CLUSTERS):
            if columns := source.columns.get(key):
                found.append((key.capitalize(), source.preview.described(columns)))
    if plan.mask:
        found.append(("Mask", _place(builder, plan.mask)))
    if plan.shift:
        found.append(("Shift", "each position is scored on the next one's label"))
    if len(builder.streamed) > 1:
        keys = plan.keys and listed(plan.keys[0].preview.names(plan.keys[0].positions))
        found.append(("Rows", f"paired on {keys}" if keys else "paired by position"))
    return found


def _place(builder: BatchBuilder, columns: Selection) -> str:
    return columns.described(with_table=len(builder.plan.previews) > 1 or builder.streamed[0].table.has_parts)


def _vectors(builder: BatchBuilder) -> str:
    plan, table = builder.plan, builder.streamed[0].table
    is_weights = plan.conventions.normalize and plan.conventions.scale == "probabilities"
    what = "counts" if plan.whole_counts else "weights" if is_weights else plan.conventions.scale
    where = plan.models[0].described() if table.has_header else f"each row of {table.name}"
    return f"{where}, as {what}"


def _truth(builder: BatchBuilder) -> str:
    truth, lineup = builder.plan.truths[0], builder.lineup
    where = _place(builder, truth)
    if truth.preview.is_one_row_in_memory:
        return where
    if builder.plan.labels is None:
        return f"{where}, paired by name" if lineup.alignment.by_name else f"{where}, paired in order"
    return f"{where}, as positions from 0" if lineup.classes.by_position else where


def _predictions(builder: BatchBuilder) -> list[tuple[str, str]]:
    models = builder.plan.models
    readings = [_reading(builder, number) for number in range(len(models))]
    if len(models) <= _MOST_MODELS:
        labels = [model.name for model in models] if len(models) > 1 else ["Prediction"]
        return [(label, f"{_place(builder, model)}: {what}") for label, model, what in zip(labels, models, readings)]
    alike: dict[str, list[str]] = {}
    for model, what in zip(models, readings):
        alike.setdefault(what, []).append(model.name)
    return [(counted(len(names), "model"), f"{listed(names, 6)}: {what}") for what, names in alike.items()]


def _reading(builder: BatchBuilder, number: int) -> str:
    model, places = builder.plan.models[number], builder.lineup.alignment.places[number]
    one, many = _SCALE_NOUNS[builder.plan.conventions.scale]
    names: Sequence[str] = builder.lineup.classes.names
    if model.width == 1:
        return f"the {one} of label {names[places[1]]}"
    if builder.questions > 1:
        return f"{many} of {model.width:,} yes/no questions"
    if isinstance(names, Positions) or names == model.class_names:
        return f"{many} of {model.width:,} classes"
    return f"{many} of the classes {listed([names[place] for place in places], 6)}"
