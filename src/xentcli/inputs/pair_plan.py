"""Choose the layout of a two-sided input that has at least one table in it."""

from collections.abc import Iterator
from dataclasses import replace

from xentcli.errors import UsageError, XentError
from xentcli.inputs import roles
from xentcli.inputs.choices import Choices
from xentcli.inputs.downward_pair import Columns, DownwardPair, pair_of_sources
from xentcli.inputs.frames import Side
from xentcli.inputs.given import Given
from xentcli.inputs.label_column import sample_labels
from xentcli.inputs.labels import Classes, class_names
from xentcli.inputs.line_up import one_number_error, refuse_labels_as_truth, spread
from xentcli.inputs.models import Model
from xentcli.inputs.table_pair import TablePair
from xentcli.inputs.typed_table import typed_side
from xentcli.tables.preview import Preview
from xentcli.text.names import listed

Source = Given | Preview
Truth = tuple[Side, list[int]]


def plan_reading(
    truth: Source | list[str] | None, sources: list[Source], names: list[str], choices: Choices, several: bool
) -> TablePair | DownwardPair:
    """`truth` is a list for --label, and None where each table holds its own."""
    if truth is None:
        return _plan_shared(sources, names, choices, several)
    if downwards := pair_of_sources(truth, sources, names, choices):
        return downwards
    if isinstance(truth, Preview):
        found = Side(truth), roles.truth_in_own_file(truth, choices, _side(sources[0]).sample)
        if choices.conventions.binary and truth.width(found[1]) == 1:
            sources = [source.as_column() if isinstance(source, Given) else source for source in sources]
    elif choices.true_col:
        raise UsageError("--true-col picks a column of a table, but the truth is typed.", "Keep one of them.")
    else:
        table = next(source for source in sources if isinstance(source, Preview))
        found = _every_column(typed_side(_fitted(truth, table, choices) if isinstance(truth, Given) else truth))
    models = [
        model
        for source, name in zip(sources, names)
        for model in _models(source, _side(source), name, len(sources), found, choices)
    ]
    return TablePair([found], models, choices)


def _side(source: Source) -> Side:
    return Side(source) if isinstance(source, Preview) else typed_side(source)


def _every_column(side: Side) -> Truth:
    return side, list(range(len(side.sample.columns)))


def _plan_shared(sources: list[Source], names: list[str], choices: Choices, several: bool) -> TablePair | DownwardPair:
    """The first table holds a truth beside its predictions, and any other may hold it too."""
    if len(sources) == 1 and isinstance(only := sources[0], Preview):
        if roles.has_truth_row(only, choices):
            return _plan_truth_row(only, choices)
        if pair := roles.downward_pair(only, choices, several=several):
            return DownwardPair(None, [Columns(only, [pair[0], *pair[1]])], None, choices)
    sides = list(map(_side, sources))
    tables = [side for side, source in zip(sides, sources) if isinstance(source, Preview)]
    holders = [side for side in tables if side is tables[0] or roles.could_hold_truth(side.sample, choices)]
    truths = {side: (side, roles.truth_beside_predictions(side.sample, choices)) for side in holders}
    first = next(iter(truths.values()))
    models = [
        model
        for source, side, name in zip(sources, sides, names)
        for model in _models(source, side, name, len(tables), truths.get(side, first), choices)
    ]
    return TablePair(list(truths.values()), models, choices)


def _plan_truth_row(sample: Preview, choices: Choices) -> TablePair:
    table, block = sample.table, sample.blocks[0]
    if sample.rows == 1:
        problem = f"{table.name} has one row, so there is a truth but no prediction."
        raise XentError(problem, "Add a row below it, or give --true.")
    side, columns = _every_column(Side(sample, first_line=int(block.lines[0]) + 1))
    truth = typed_side(Given(sample.reader(columns)(block)[:1], None, table.place(block.lines[0])))
    return TablePair([_every_column(truth)], [Model(table.name, side, columns)], choices)


def _models(source: Source, side: Side, name: str, tables: int, truth: Truth, choices: Choices) -> Iterator[Model]:
    """The predictions in one source: one for each --pred-col, or else the one that can be inferred."""
    if isinstance(source, Given):
        yield Model(name, *_every_column(side))
    elif not choices.pred_col:
        yield Model(name, side, _inferred_columns(side, truth, choices))
    else:
        for choice in choices.pred_col:
            columns = source.table.select(choice, "--pred-col")
            if side is truth[0] and set(columns) & set(truth[1]):
                raise UsageError(f"--pred-col {choice} includes the truth's own column.", "Choose other columns.")
            title = choice if tables == 1 else name if len(choices.pred_col) == 1 else f"{name}: {choice}"
            yield Model(title, side, columns, chosen=True)


def _inferred_columns(side: Side, truth: Truth, choices: Choices) -> list[int]:
    truth_side, columns = truth
    sample, shared = truth_side.sample, side is truth_side
    labels = sample_labels(sample, columns, choices)
    width = sample.width(columns) if labels is None else None
    if labels is None and sample.table.has_header and not shared:
        labels = sample.names(columns)
    labels = [label for label in [*(labels or ()), *(choices.classes or ())] if label]
    return roles.prediction_columns(side.sample, choices, columns if shared else [], labels, width)


def _fitted(truth: Given, predictions: Preview, choices: Choices) -> Given:
    """A typed truth in the shape of a table of predictions, with zeros for the classes that only that has."""
    bare = truth.width == 1 and not truth.names
    if choices.pred_col:
        columns = predictions.table.select(choices.pred_col[0], "--pred-col")
    else:
        columns = roles.prediction_columns(predictions, choices, [], truth.names or (), None if bare else truth.width)
    width = predictions.width(columns)
    if choices.conventions.binary or width == 1:
        return truth.as_column() if choices.conventions.binary and width == 1 else truth
    if bare:
        if truth.rows == 1:
            raise one_number_error(truth, width, is_truth=True)
        return truth
    refuse_labels_as_truth(truth, predictions.rows, width, choices.conventions)
    truth.distribution(choices.conventions, truth=True)
    named = predictions.table.has_header and width == len(columns)
    if truth.names and (choices.classes or named or truth.width < width):
        names = choices.classes or class_names(predictions.names(columns), truth.names)
        places = _places(truth, Classes(names, truth.names))
    elif truth.width < width:
        places = list(range(truth.width))
    else:
        return truth
    title = f"{truth.title}, padded with zeros to {width} classes" if truth.width < width else truth.title
    return replace(truth, values=spread(truth.values, places, width), names=None, title=title)


def _places(truth: Given, classes: Classes) -> list[int]:
    names = truth.names or ()
    places = [place for name in names if (place := classes.named(name)) is not None]
    if len(set(places)) < len(names):
        problem = f"{truth.title} names {listed(names)}, but the classes are {listed(classes.names)}."
        raise XentError(problem, "Name them in order with --classes.")
    return places
