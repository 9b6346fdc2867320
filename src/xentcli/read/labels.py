"""A column of true labels, and the rows that --ignore-label or Kaggle's Usage column leave out."""

from collections.abc import Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.errors import located
from xentcli.read.classes import Classes, YesNoClasses
from xentcli.read.source import IGNORED_LABEL, IGNORED_USAGE, TRUTH, Key, Source, Values
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block
from xentcli.text.names import fold, label_key

_FEW_LABELS = 50  # more distinct soft labels than this are read as numbers, not looked up one by one


def scored_labels(preview: Preview, column: int, ignore: str | None) -> list[str]:
    """The distinct labels in the preview that are to be scored."""
    cells = preview.text_column(column)
    labels = list(cells.names)
    if (usage := _usage_column(preview, [column])) is not None:
        labels = list(dict.fromkeys(cells[~preview.text_column(usage).where(_is_ignored)].tolist()))
    return labels if ignore is None else [label for label in labels if label_key(label) != label_key(ignore)]


def add_usage(source: Source, truth: Sequence[int]) -> None:
    if (usage := _usage_column(source.preview, truth)) is not None:
        source.add(IGNORED_USAGE, [usage], lambda block: block.texts(usage).where(_is_ignored))


def add_labels(source: Source, column: int, classes: Classes, ignore: str | None, *, is_masked: bool = False) -> None:
    """Have the table read each row's class. Under a mask, which is applied later, a label that fits none is missing."""
    if isinstance(classes, YesNoClasses) and classes.soft and len(classes.labels) > _FEW_LABELS and ignore is None:
        source.add(TRUTH, [column])
        return
    usage = _usage_column(source.preview, [column])

    def read(block: Block) -> dict[Key, Values]:
        cells, ignored = block.texts(column), dict[Key, Array]()
        if ignore is not None:
            ignored[IGNORED_LABEL] = cells.where(lambda label: label_key(label) == label_key(ignore))
        unscored = [*ignored.values(), *([] if usage is None else [block.texts(usage).where(_is_ignored)])]
        if is_masked and (is_unknown := cells.where(lambda label: classes.value(label) is None)).any():
            return {TRUTH: np.where(is_unknown, np.nan, classes.encode(cells, is_unknown)), **ignored}
        with located(lambda row, _: source.table.place(block.lines[row], column)):
            return {TRUTH: classes.encode(cells, np.any(unscored, axis=0) if unscored else None), **ignored}

    source.columns[TRUTH] = [column]
    source.readers.append(read)


def _usage_column(preview: Preview, truth: Sequence[int]) -> int | None:
    column = preview.keys.index("usage") if "usage" in preview.keys else None
    return None if column is None or column in truth or preview.kinds[column] != "text" else column


def _is_ignored(usage: str) -> bool:
    return fold(usage) == "ignored"
