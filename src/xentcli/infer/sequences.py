"""What names the sequences of a table, which positions are masked, and whether the labels are shifted."""

import os
import re
from collections.abc import Sequence

import numpy as np

from xentcli.core.arrays import Array
from xentcli.errors import Fix, UsageError, XentError
from xentcli.infer.profiles import (
    ATTENTION_MASK,
    INPUT_IDS,
    Profile,
    Profiles,
    chosen,
    described,
    profiles,
    selection,
    without,
)
from xentcli.read.options import NONE, Options
from xentcli.read.plan import Selection
from xentcli.read.sequences import LABELS, NO_LABEL
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block
from xentcli.text.names import is_named_id, listed, quoted

_SEQUENCE_NAMES = frozenset(
    {"sequence", "seq", "doc", "document", "sentence", "sample", "example", "item", "story", "name"}
)
_NEVER_ASKED_ABOUT = frozenset({ATTENTION_MASK, "special_tokens_mask"})
_LENGTH = re.compile(r"(?:\w+_)?(?:len|length)s?|(?:n|num)_?tokens|token_counts?")
_NOT_SEQUENCES = frozenset({"token", "tok", "input", "label", "target", "word", "position", "pos", "vocab", "pred"})


def mask_of(
    previews: Sequence[Preview], options: Options, in_a_file: Preview | None, *, by_labels: bool
) -> Selection | None:
    """`by_labels` is for where the labels are not the truth, and serve only to mark what is not scored."""
    if in_a_file:
        numbers = [each for each in profiles(in_a_file) if not each.is_id and not each.is_text]
        named = [each for each in numbers if each.says({"mask"})]
        if not numbers:
            raise XentError(f"{in_a_file.table.name} holds no mask of 0 and 1.")
        return selection(named or numbers)
    if options.mask == NONE:
        return None
    for preview in previews if by_labels and options.mask is None else ():
        if labels := [each for each in profiles(preview) if _marks_positions(each)]:
            return selection(labels[:1])
    for preview in previews:
        if options.mask is None and ATTENTION_MASK in preview.keys:
            return Selection(preview, [preview.keys.index(ATTENTION_MASK)])
        if options.mask is not None and not preview.table.in_memory and preview.table.has(options.mask):
            return selection(chosen(preview, options.mask, "--mask"))
    if options.mask is not None:
        problem = f"--mask {quoted(options.mask)} is neither a file nor a column."
        raise UsageError(problem, f"The columns are: {listed(previews[-1].columns, 30)}.")
    return None


def refuse_unsettled_mask(previews: Sequence[Preview], options: Options, usual: Selection | None) -> None:
    """Any mask but the `usual` one may or may not say what is scored, and lengths do not say where padding is."""
    if options.mask is not None or options.pad is not None:
        return
    given = {options.true_col, options.col, options.weights, *options.pred_col}
    columns = [each for preview in previews for each in profiles(preview) if each.name not in given]
    masks = [each for each in columns if each.says({"mask", "masks"}) and each.key not in _NEVER_ASKED_ABOUT]
    no_mask = Fix("score every position", {"mask": NONE})
    if masks := [each for each in masks if (each.is_certain or each.is_list) and _has_value(each, 0)]:
        fixes = [Fix("score only where that is 1", {"mask": each.name}) for each in masks]
        names = usual.preview.names(usual.positions) if usual else []
        fixes += [Fix("leave out only what that marks", {"mask": name}) for name in names] or [no_mask]
        raise XentError(f"{described(masks[:1])} may say which positions are scored.", fixes=fixes)
    if usual or options.ignore_label or any(map(_marks_positions, columns)):
        return
    for column in columns:
        if column.preview.table.holds_arrays and is_length(column) and column.span.low < column.span.high:
            problem = f"{described([column])} varies, so the sequences may be padded."
            raise XentError(problem, "Save an attention_mask beside them, with 0 at the padding.", [no_mask])


def is_length(column: Profile) -> bool:
    return bool(_LENGTH.fullmatch(column.key)) and column.is_whole


def _marks_positions(column: Profile) -> bool:
    return column.key == LABELS and _has_value(column, int(NO_LABEL))


def _has_value(column: Profile, value: int) -> bool:
    preview = column.preview

    def lacks_it(block: Block) -> Array:
        values = block.lists(column.index)[0] if column.is_list else preview.numbers_in(block, [column.index])
        return np.full(block.rows, not (values == value).any())

    return not column.is_text and not preview.always(("lacks", column, value), lacks_it)


def mask_path(previews: Sequence[Preview], options: Options) -> str | None:
    """The file that --mask names, unless a column has that name."""
    is_column = any(each.table.has(options.mask or "") for each in previews if not each.table.in_memory)
    return (
        options.mask
        if options.mask not in (None, NONE) and not is_column and os.path.exists(options.mask or "")
        else None
    )


def are_input_ids(labels: Profile) -> bool:
    """By their name, or because they repeat the column of that name wherever they are scored."""
    preview = labels.preview
    if labels.key == INPUT_IDS or os.path.basename(preview.table.name).partition(".")[0] == INPUT_IDS:
        return True
    if INPUT_IDS not in preview.keys:
        return False

    def repeat_them(block: Block) -> Array:
        own, ids = preview.numbers_in(block, [labels.index, preview.keys.index(INPUT_IDS)]).T
        found: Array = (own == ids) | (own == int(NO_LABEL))
        return found

    return preview.always(("input ids", labels), repeat_them)


def sequence_ids(preview: Preview, used: Profiles, options: Options, *, has_a_row_each: bool) -> Profiles:
    """The columns that name the sequences, if any do."""
    if (choice := options.cluster or options.id_col) is not None:
        return [] if choice == NONE else chosen(preview, choice, "--cluster" if options.cluster else "--id-col")
    plain = [each for each in without(profiles(preview), used) if each.is_text or each.is_whole]
    named = [
        each
        for each in plain
        if (each.key and is_named_id(each.name))
        or each.key in _SEQUENCE_NAMES
        or (each.words & _SEQUENCE_NAMES and each.says({"idx", "index", "no", "num"}))
    ]
    named = [each for each in named if not each.says(_NOT_SEQUENCES)]
    if has_a_row_each:
        return ([each for each in named if each.is_distinct] + named)[:1]
    named = [each for each in named if not each.is_distinct]
    if len(named) > 1:
        fixes = [Fix("that names the sequences", {"id_col": each.name}) for each in named]
        raise XentError(f"{described(named)} could each name the sequences.", fixes=fixes)
    return named
