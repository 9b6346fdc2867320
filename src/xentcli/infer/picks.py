"""What a column of labels would mean beside the predictions: whether it fits them, and whether it is their own pick."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from xentcli.core.arrays import Array, pick
from xentcli.core.batch import Positions
from xentcli.errors import XentError
from xentcli.infer.judge import leaders
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import Profile, Profiles, cells, chosen, selection
from xentcli.read.classes import Classes, YesNoClasses, spelled_as_labels
from xentcli.read.labels import scored_labels
from xentcli.read.options import Options
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block
from xentcli.text.names import label_key

_ROWS_TO_SEE_A_THRESHOLD = 30
_HALF = {"logits": 0.0, "logprobs": float(np.log(0.5))}


def known_of(truth: Profiles, options: Options) -> Known:
    """The labels in a truth's columns or, if it is made of vectors, their width and names."""
    if not (columns := selection(truth)).is_one_column:
        return Known(columns.class_names or (), columns.width, truth)
    labels = scored_labels(columns.preview, truth[0].index, options.ignore_label)
    # A table sorted by its labels shows only the first. 0 and no are taken to be the no.
    if len(labels) == 1 and label_key(labels[0]) not in ("0", "no") and not truth[0].is_constant:
        labels = scored_labels(columns.preview, truth[0].index, options.ignore_label)
    return Known(labels, None, truth)


class Labelling:
    def __init__(self, column: Profile, predictions: Preview, options: Options) -> None:
        self.column, self.options, known = column, options, known_of([column], options)
        models = [chosen(predictions, each, "--pred-col") for each in options.pred_col if predictions.table.has(each)]
        models = models or [each.choice for each in leaders(PredictionSearch(predictions, options, known).candidates())]
        found = ((model, self._classes(model, known.labels)) for model in models if not column.is_list)
        self.readings = [(model, classes) for model, classes in found if classes]

    def _classes(self, model: Profiles, labels: Sequence[str]) -> Classes | None:
        columns, given = selection(model), self.options.class_names
        if columns.width > 1:
            names = spelled_as_labels(columns.class_names, labels) if columns.class_names else Positions(columns.width)
            return Classes(given or names, labels, given=bool(given))
        try:
            return YesNoClasses(labels, model[0].name, self.options.positive, given)
        except XentError:
            if len(labels) != 2:
                return None
            unsettled = YesNoClasses(labels, "", None, list(labels))  # it lacks only --positive
            unsettled.by_position = True
            return unsettled

    def _knows_most_rows(self, classes: Classes) -> bool:
        labels = self.column.preview.text_column(self.column.index)
        return bool(labels.where(lambda label: classes.value(label) is not None).mean() >= 0.5)

    @property
    def names_the_classes(self) -> bool:
        return any(not classes.by_position and self._knows_most_rows(classes) for _, classes in self.readings)

    @property
    def fits(self) -> bool:
        """Whether a prediction could be scored against it, at least once the classes are named."""
        count = len(self.column.texts)
        fitting = (1 < count <= len(classes.names) or self._knows_most_rows(classes) for _, classes in self.readings)
        return self.column.is_list or any(fitting)

    def repeats_the_pick(self) -> bool:
        preview = self.column.preview
        for model, classes in self.readings:
            holds = (
                self._is_yes_no_pick(model, classes)
                if len(model) == 1 == selection(model).width
                else partial(self._is_top, model, classes)
            )
            if preview.always(("the pick", self.column, *model), holds):
                return True
        return False

    def _labels(self, block: Block, classes: Classes) -> Array:
        labels = block.texts(self.column.index)
        return np.array([classes.value(label) for label in labels.names], float).take(labels.codes)

    def _is_top(self, model: Profiles, classes: Classes, block: Block) -> Array:
        labels, values = self._labels(block, classes), self.column.preview.numbers_in(block, selection(model).positions)
        values = -values if self.options.odds else values
        is_top: Array = ~(pick(values, np.nan_to_num(labels).astype(np.intp)) < values.max(axis=1)) & ~np.isnan(labels)
        return is_top

    def _is_yes_no_pick(self, model: Profiles, classes: Classes) -> "partial[Array]":
        labels = np.concatenate([self._labels(block, classes) for block in self.column.preview.blocks])
        values, half = cells(model)[: len(labels), 0], _HALF.get(self.options.conventions.scale, 0.5)
        yes = int(not classes.by_position or np.nanmean(np.where(labels == 1, values - half, half - values)) > 0)
        gap = np.nanmax(values[labels != yes], initial=-np.inf), np.nanmin(values[labels == yes], initial=np.inf)
        is_cut_elsewhere = len(labels) >= _ROWS_TO_SEE_A_THRESHOLD and -np.inf < gap[0] <= gap[1] < np.inf
        return partial(self._is_on_its_side, model[0], classes, yes, gap if is_cut_elsewhere else (half, half))

    def _is_on_its_side(
        self, model: Profile, classes: Classes, yes: int, gap: tuple[float, float], block: Block
    ) -> Array:
        labels, values = self._labels(block, classes), model.preview.numbers_in(block, [model.index])[:, 0]
        return np.where(labels == yes, ~(values < gap[0]), ~(values > gap[1]) & (labels == 1 - yes))
