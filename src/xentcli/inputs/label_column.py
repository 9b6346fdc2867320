"""A column of true labels, and the rows that --ignore-label or Kaggle's Usage column leave out."""

from collections.abc import Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.core.rules import all_whole
from xentcli.errors import XentError
from xentcli.inputs.choices import Choices
from xentcli.inputs.frames import IGNORED_LABEL, IGNORED_USAGE, TRUTH, Column, Key, Side
from xentcli.inputs.labels import Classes, YesNoLabels
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block
from xentcli.text.names import fold, label_key, quoted

_FEW_LABELS = 50  # more distinct soft labels than this are read as numbers, not looked up one by one


def sample_labels(sample: Preview, columns: Sequence[int], choices: Choices) -> list[str] | None:
    """The distinct labels that are to be scored; None where the truth is a vector."""
    if len(columns) > 1 or sample.kinds[columns[0]] == "list":
        return None
    texts = sample.texts(columns[0])
    if (usage := _usage_column(sample, columns)) is not None:
        scored = (block.texts(columns[0])[~_is_ignored(block, usage)] for block in sample.blocks)
        texts = list({text: None for cells in scored for text in cells.tolist()})
    ignored = None if choices.ignore_label is None else label_key(choices.ignore_label)
    return [text for text in texts if label_key(text) != ignored]


def add_usage(side: Side, truth: Sequence[int]) -> None:
    if (usage := _usage_column(side.sample, truth)) is not None:
        side.add(IGNORED_USAGE, [usage], lambda block: _is_ignored(block, usage))


def add_labels(side: Side, column: int, classes: Classes | YesNoLabels, distinct: int, ignore: str | None) -> None:
    """Have the table read each row's class. `distinct` is how many labels its first rows hold."""
    if isinstance(classes, YesNoLabels) and classes.soft and distinct > _FEW_LABELS and ignore is None:
        side.add(TRUTH, [column])
        return
    table, usage = side.sample.table, _usage_column(side.sample, [column])
    ignored_key = None if ignore is None else label_key(ignore)

    def read(block: Block) -> dict[Key, Column]:
        cells = block.texts(column)
        labels = list(cells.names)
        ignored = np.array([ignore is not None and label_key(label) == ignored_key for label in labels])
        values = [0 if skip else classes.value(label) for label, skip in zip(labels, ignored)]
        if None in values:
            unknown = np.array([value is None for value in values])[cells.codes]
            if usage is not None:
                unknown &= ~_is_ignored(block, usage)
            if unknown.any():
                row = int(unknown.argmax())
                label, where = labels[cells.codes[row]], table.place(block.lines[row], column)
                problem = f"{where} has the label {quoted(label)}, which matches no class."
                raise XentError(problem, classes.advice(label))
        lookup = np.array(values, float)
        truth = (lookup.astype(np.intp) if all_whole(lookup) else lookup).take(cells.codes)
        return {TRUTH: truth} if ignore is None else {TRUTH: truth, IGNORED_LABEL: ignored[cells.codes]}

    side.columns[TRUTH] = [column]
    side.readers.append(read)


def _usage_column(sample: Preview, truth: Sequence[int]) -> int | None:
    column = sample.keys.index("usage") if "usage" in sample.keys else None
    return None if column is None or column in truth or sample.kinds[column] != "text" else column


def _is_ignored(block: Block, column: int) -> Array:
    cells = block.texts(column)
    ignored: Array = np.array([fold(text) == "ignored" for text in cells.names])[cells.codes]
    return ignored
