"""A truth and predictions in tables, as a stream of batches."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.batch import Adjustments, Batch, Positions
from xentcli.core.distribution import Clipped, Distribution, Explicit, Labels
from xentcli.core.tally import Rescaling
from xentcli.errors import XentError, located
from xentcli.inputs import frames as keys
from xentcli.inputs import roles
from xentcli.inputs.choices import BY_POSITION, Choices
from xentcli.inputs.frames import TRUTH, Frame, Key, Side
from xentcli.inputs.label_column import add_labels, add_usage, sample_labels
from xentcli.inputs.labels import YesNoLabels, class_weights, find_by_name
from xentcli.inputs.line_up import spread
from xentcli.inputs.models import Model, classes_of, line_up
from xentcli.inputs.reading import Job, Reading, weigh
from xentcli.text.names import listed

_SCALE_NOUNS = {
    "probabilities": ("probability", "probabilities"),
    "logits": ("logit", "logits"),
    "logprobs": ("log-probability", "log-probabilities"),
}
_SAME_TRUTH = 1e-6  # two files may round one soft label differently


class TablePair:
    """`truths` has each table that holds a truth, with its columns. They must agree with the first."""

    def __init__(self, truths: list[tuple[Side, list[int]]], models: list[Model], choices: Choices) -> None:
        self.truths, self.models, self.choices = truths, models, choices
        self.sides = list(dict.fromkeys([side for side, _ in truths] + [model.side for model in models]))
        self.streamed = [side for side in self.sides if not side.constant] or self.sides
        self.labels = sample_labels(truths[0][0].sample, truths[0][1], choices)
        width = models[0].width
        self.conventions = replace(choices.conventions, binary=choices.conventions.binary or width == 1)
        self.questions = width if self.conventions.binary else 1
        self._check_widths()
        self.classes = classes_of(models[0], self.labels or [], choices, self._place(models[0]))
        self.class_weights = class_weights(choices.class_weights, self.classes) if choices.class_weights else None
        self._add_models()
        truth_roles = [self._add_truth(side, columns) for side, columns in truths]
        self.roles = [
            ("Truth", truth_roles[0]),
            *((model.name if len(models) > 1 else "Prediction", self._describe(model)) for model in models),
            *keys.add_weights_and_groups(self.sides, choices),
        ]
        if len(self.streamed) > 1:
            from xentcli.inputs.join import add_ids

            self.roles.append(("Rows", add_ids(self.streamed, choices)))
        if choices.row_names and keys.IDS not in self.streamed[0].columns:
            self._add_row_names(self.streamed[0])

    def _check_widths(self) -> None:
        first, advice = self.models[0], "Choose matching columns with --true-col and --pred-col."
        for side, columns in self.truths:
            width = side.sample.width(columns)
            if width != (first.width if self.labels is None else 1) and not self._dummy_places(side, columns):
                problem = f"The truth has {width} numbers a row, but {self._place(first)} has {first.width}."
                raise XentError(problem, advice)
        for model in self.models:
            if self.choices.conventions.binary and model.width != first.width:
                problem = f"{model.name} answers {model.width} yes/no questions, but {first.name} {first.width}."
                raise XentError(problem, advice)

    def _dummy_places(self, side: Side, columns: list[int]) -> list[int]:
        """The classes of a truth with fewer columns, as pandas' dummies have where a class never occurs."""
        names, sample = self.models[0].names, side.sample
        if self.labels is not None or self.conventions.binary or not names or not sample.table.has_header:
            return []
        fewer = 1 < len(columns) < len(names)
        return (fewer and find_by_name(sample.names(columns), names)) or []

    def _add_models(self) -> None:
        for number, model in enumerate(self.models):
            if number:
                own = classes_of(model, self.labels or [], self.choices, self._place(model))
                line_up(model, own, self.models[0], self.classes, labelled=self.labels is not None)
            model.side.add(number, model.columns)

    def _add_truth(self, side: Side, columns: list[int]) -> str:
        """Have a table read its truth, and say what that is."""
        first, choices = self.models[0], self.choices
        add_usage(side, columns)
        if self.labels is not None:
            add_labels(side, columns[0], self.classes, len(self.labels), choices.ignore_label)
            how = ", as positions from 0" if self.classes.by_position else ""
        elif places := self._dummy_places(side, columns):
            read, column_of = side.sample.reader(columns), dict(zip(places, columns))
            width = first.width
            in_order = [column_of.get(place, columns[0]) for place in range(width)]
            side.add(TRUTH, in_order, lambda block: spread(read(block), places, width))
            how = ", paired by name, with 0 for the other classes"
        else:
            chosen = first.chosen and choices.true_col is not None
            columns, by_name = roles.truth_order(side.sample, columns, first.names or choices.classes, chosen=chosen)
            if not by_name and choices.classes:
                columns, by_name = roles.truth_order(side.sample, columns, choices.classes, chosen=True)
            side.add(TRUTH, columns)
            how = ", paired by name" if by_name else ", paired in order" if len(columns) > 1 else ""
        return side.sample.table.name if side.constant else self._columns(side, columns) + how

    def _add_row_names(self, side: Side) -> None:
        sample = side.sample
        used = [column for columns in side.columns.values() for column in columns]
        unused = roles.without(range(len(sample.columns)), used)
        ids = [column for column in unused if sample.is_id(column) and sample.columns[column]]
        if TRUTH not in side.columns:  # rows set against one truth may be models with names
            ids = [column for column in unused if sample.kinds[column] == "text"] + ids
        if self.choices.id_col and self.choices.id_col != BY_POSITION:
            ids = sample.table.select(self.choices.id_col, "--id-col")
        if ids:
            side.add_names(keys.NAMES, ids[0])

    def _columns(self, side: Side, columns: Sequence[int]) -> str:
        sample = side.sample
        if not sample.table.has_header and len(columns) == len(sample.columns):
            return sample.table.name
        described = roles.described(sample, columns)
        return described if len(self.sides) == 1 else f"{described} of {sample.table.name}"

    def _place(self, model: Model) -> str:
        return self._columns(model.side, model.columns)

    def _describe(self, model: Model) -> str:
        one, many = _SCALE_NOUNS[self.conventions.scale]
        if model.width == 1:
            return f"{self._place(model)}: the {one} of label {self.classes.names[0 if model.order else 1]}"
        if self.questions > 1:
            return f"{self._place(model)}: {many} of {model.width:,} yes/no questions"
        names = self.classes.names
        if isinstance(names, Positions) or names == model.names:
            return f"{self._place(model)}: {many} of {model.width:,} classes"
        return f"{self._place(model)}: {many} of the classes {listed(names, 6)}"

    def reading(self) -> Reading:
        yes_no = isinstance(self.classes, YesNoLabels)
        return Reading(
            self._jobs(),
            [model.name for model in self.models],
            ["no", "yes"] if self.questions > 1 else self.classes.names,
            self.conventions,
            questions=self.classes.names if self.questions > 1 else (),
            roles=self.roles,
            afterwards=self._afterwards,
            one_truth=self.truths[0][0].constant,
            weighted=self.class_weights is not None or self.choices.weight_col is not None,
            grouped=self.choices.by is not None,
            has_names=self.choices.row_names and bool({keys.IDS, keys.NAMES} & self.streamed[0].columns.keys()),
            line_word=self.streamed[0].sample.table.line_word,
            sorted_order=self.classes.sorted_order if self.labels is not None or not yes_no else lambda: None,
        )

    def rehearse(self) -> None:
        """Try the first rows, without using them up."""
        samples = [side.sample for side in self.streamed]
        frames = [side.frame(side.sample.blocks[0]) for side in self.streamed]
        if all(sample.complete for sample in samples) and len({sample.rows for sample in samples}) > 1:
            raise XentError("The files have different numbers of rows.", "Give one prediction for each truth.")
        rows = min(map(len, frames))
        self._batch([frame[:rows] for frame in frames])

    def _jobs(self) -> Iterator[Job]:
        if len(self.streamed) > 1:
            from xentcli.inputs.join import paired

            yield from (partial(self._batch, frames) for frames in paired(self.streamed))
            return
        for read in self.streamed[0].frame_jobs():
            yield partial(lambda read: self._batch([read()]), read)

    def _batch(self, streamed: list[Frame]) -> tuple[Batch | None, Adjustments]:
        if not (rows := len(streamed[0])):
            return None, Adjustments()
        constants = [side for side in self.sides if side not in self.streamed]
        sides = self.streamed + constants
        frames = streamed + [side.frame(side.sample.blocks[0])[np.zeros(rows, np.intp)] for side in constants]
        frames, adjustments = keys.kept_rows(sides, frames, self.choices.skip_missing)
        if not (rows := len(frames[0])):
            return None, adjustments
        frame_of = dict(zip(sides, frames))

        def validated(side: Side, key: Key, name: str, build: Callable[[Array], Distribution]) -> Distribution:
            with located(side.place(key, frame_of[side])):
                distribution = build(side.values(key, frame_of[side]))
            if distribution.totals is not None:
                adjustments.rescaled[name] = Rescaling.of(distribution.totals)
            return distribution

        truth = validated(self.truths[0][0], TRUTH, "the truth", self._truth)
        self._check_truths_agree(frame_of)
        predictions = []
        for number, model in enumerate(self.models):
            name = model.name if len(self.models) > 1 else "the prediction"
            prediction = validated(model.side, number, name, partial(self._prediction, model))
            predictions.append(self._for_each_row(prediction, rows))
        batch = Batch(
            frames[0].lines,
            self._for_each_row(rules.smoothed(truth, self.conventions.smooth), rows),
            predictions,
            [frame_of[model.side].array(number) for number, model in enumerate(self.models)],
            keys.row_weights(sides, frames),
            groups=keys.first_coded(frames, keys.GROUPS),
            names=keys.first_coded(frames, keys.IDS, keys.NAMES) if self.choices.row_names else None,
        )
        return weigh(batch, self._for_each_row(truth, rows), self.class_weights, self.questions), adjustments

    def _for_each_row(self, distribution: Distribution, rows: int) -> Distribution:
        """A typed row is worked out once, however many rows it stands beside."""
        if distribution.rows == rows * self.questions:
            return distribution
        return _rounded(distribution).take(np.tile(np.arange(self.questions), rows))

    def _truth(self, values: Array) -> Distribution:
        if values.ndim == 2:
            return rules.distribution(values, self.conventions, truth=True)
        if self.questions > 1:
            return rules.distribution(Labels(values.astype(np.intp), self.questions).p, self.conventions, truth=True)
        if values.dtype.kind == "f" and isinstance(self.classes, YesNoLabels):
            return rules.distribution(values[:, None], self.conventions, truth=True)
        return Labels(values.astype(np.intp, copy=False), len(self.classes.names))

    def _prediction(self, model: Model, values: Array) -> Distribution:
        conventions = replace(self.conventions, binary=self.questions > 1 or values.shape[1] == 1)
        if model.order is None:
            return rules.distribution(values, conventions)
        plain = rules.distribution(values, replace(conventions, clip=None))
        reordered = Explicit(plain.p[:, model.order], plain.log_p[:, model.order])
        return reordered if conventions.clip is None else Clipped(reordered, conventions.clip)

    def _check_truths_agree(self, frame_of: dict[Side, Frame]) -> None:
        (first, _), *others = self.truths
        for side, _ in others:
            mine, theirs = frame_of[first], frame_of[side]
            differs = (abs(mine.array(TRUTH) - theirs.array(TRUTH)) > _SAME_TRUTH).reshape(len(mine), -1).any(axis=1)
            if differs.any():
                row = int(differs.argmax())
                problem = (
                    f"{side.sample.table.place(theirs.lines[row])} has another label "
                    f"than {first.sample.table.place(mine.lines[row])}."
                )
                raise XentError(
                    problem, "Models are compared on the same rows. If only the order differs, add --id-col."
                )

    def _afterwards(self) -> list[str]:
        notes = [note for side in self.sides for note in side.sample.table.notes]
        return notes + (self.classes.afterwards() if isinstance(self.classes, YesNoLabels) else [])


def _rounded(distribution: Distribution) -> Distribution:
    """Probabilities and logs as worked out from exact numbers, without the fractions, which are slow to copy."""
    if isinstance(distribution, Clipped):
        return Clipped(_rounded(distribution.base), distribution.limit)
    if np.count_nonzero(distribution.log_p > -np.inf) == distribution.rows:
        return Labels(distribution.mode, distribution.classes)
    return Explicit(distribution.p, distribution.log_p)
