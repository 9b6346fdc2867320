"""Whether an input is a language model's tokens with their log-probabilities, and in which columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xentcli.errors import Fix, XentError
from xentcli.infer.inputs import Inputs
from xentcli.infer.judge import with_tried_advice
from xentcli.infer.profiles import INPUT_IDS, Profiles, chosen, described, profiles, selection, without
from xentcli.infer.sequences import mask_of, mask_path, sequence_ids
from xentcli.read.options import Options
from xentcli.read.padding import pad_value, pads_on_the_left
from xentcli.read.plan import Selection
from xentcli.read.token_rules import TokenRules, refuse_whole_distributions
from xentcli.read.tokens import TokenPlan, TokenReader
from xentcli.tables.preview import Preview
from xentcli.text.names import SCALE_WORDS, listed
from xentcli.text.vectors import STDIN, is_path

_LOG_NAMES = ("token_logprobs", "logprobs", "logprob", "log_probs", "log_prob", "token_logprob", "logp", "logps")
_WORD_NAMES = ("tokens", "token", "token_str", "token_text", "decoded_token", "words", "word", INPUT_IDS)
_FOR_DISTRIBUTIONS = "logits", "temperature", "shift", "true_col", "ignore_label", "clip", "smooth", "class_weights"
_FOR_TABLES = "classes", "positive", "normalize", "binary", "odds", "true_logits", "weight_col", "by", "sum", "columns"


def _named_logs(preview: Preview) -> Profiles:
    """Also as a nested key, such as logprobs.token_logprobs. Lists come before a sequence's own total."""
    columns = [each for each in profiles(preview) if each.is_list or each.is_number]
    named = [each for name in _LOG_NAMES for each in columns if name in (each.key, each.name.rpartition(".")[2])]
    return [each for each in named if each.is_list] or named


def holds_tokens(inputs: Inputs, options: Options) -> bool:
    """As against whole distributions beside their labels."""
    if options.true is not None or options.label is not None or options.true_col:
        return False
    first = next(iter((*options.arguments, *options.pred)), STDIN)
    if not is_path(first) or (table := inputs.table([first], options.files)).holds_responses:
        return is_path(first)
    preview = inputs.preview(table)
    columns, logs = profiles(preview), _named_logs(preview)
    has_labels = any((each.is_usual_truth or each.key == INPUT_IDS) and not each.is_list for each in columns)
    if logs or not table.has_header:
        values = [each for each in columns if each.is_number]
        are_logs = bool(logs) or (
            values == columns and all(each.span.high <= 0 for each in values) and values[0].span.low < 0
        )
        is_wide = (
            len(columns) == 1
            and columns[0].is_list
            and not table.sequence_length
            and np.nanmax(_first_values(selection(columns))[0], initial=0) <= 0
        )
        return (are_logs or is_wide) and not (
            has_labels
            and (logs[0].is_list or len(logs) > 1 or not any(key in _WORD_NAMES[:-1] for key in preview.keys))
        )
    return False


def plan_tokens(inputs: Inputs, paths: Sequence[str], options: Options) -> TokenPlan:
    options.refuse_idle("the input has only each token's own probability", *_FOR_DISTRIBUTIONS, *_FOR_TABLES)
    return with_tried_advice(partial(_attempt, inputs, paths), options)


def _attempt(inputs: Inputs, paths: Sequence[str], options: Options) -> tuple[TokenPlan, float]:
    table = inputs.table(paths, options.files)
    if table.holds_arrays:
        table = inputs.table(paths, replace(options.files, rows_as_lists=True))

    def attempt() -> TokenPlan:
        preview = inputs.preview(table)
        if not set(preview.keys).isdisjoint(_WORD_NAMES) and table.is_text:
            table.keep_spaces()
            preview = Preview(table)
        path = mask_path([preview], options)
        plan = _plan(
            preview,
            options,
            mask_of(
                [preview],
                options,
                inputs.preview(inputs.table([path], options.files)) if path else None,
                by_labels=True,
            ),
        )
        TokenReader(plan, with_words=False).rehearse()
        return plan

    return inputs.with_headers_settled([table], options, attempt), 0


def _plan(preview: Preview, options: Options, mask: Selection | None) -> TokenPlan:
    logs = _logs(preview, options, mask)
    values, lengths = _first_values(selection(logs))
    refuse_whole_distributions(values, lengths, preview.table.name)
    is_named = logs[0].says(SCALE_WORDS["probabilities"]) and not logs[0].says(SCALE_WORDS["logprobs"])
    are_probabilities = (
        not options.logprobs and np.nanmin(values, initial=0) >= 0 and (is_named or not preview.table.has_header)
    )
    pad = pad_value(options.pad)
    words = next(
        (
            each
            for name in _WORD_NAMES
            for each in profiles(preview)
            if name in (each.key, each.name.rpartition(".")[2])
        ),
        None,
    )
    has_a_row_each = not selection(logs).is_one_column
    ids = sequence_ids(preview, [*logs, *filter(None, [words])], options, has_a_row_each=has_a_row_each)
    if has_a_row_each and not ids and len(logs) > 1:
        ids = [each for each in profiles(preview) if each.is_text][:1]
    return TokenPlan(
        logs=selection(logs),
        rules=TokenRules(
            are_probabilities=bool(are_probabilities),
            pad=pad,
            pads_on_the_left=pads_on_the_left(values, lengths, pad),
            skip_missing=options.skip_missing,
        ),
        asks_about_padding=has_a_row_each and options.pad is None and not mask and not preview.table.holds_responses,
        words=None if words is None or (words.is_list and preview.table.holds_arrays) else words.index,
        ids=[each.index for each in ids],
        merges_ids=options.cluster is not None,
        mask=mask,
    )


def _logs(preview: Preview, options: Options, mask: Selection | None) -> Profiles:
    if choice := options.col or next(iter(options.pred_col), None):
        return chosen(preview, choice, "--col" if options.col else "--pred-col")
    masks = [profiles(preview)[each] for each in mask.positions] if mask and mask.preview is preview else []
    numbers = without(
        [each for each in profiles(preview) if (each.is_list or each.is_number) and not each.is_id], masks
    )
    found = _named_logs(preview) or [each for each in numbers if each.key in SCALE_WORDS["probabilities"]]
    if len(found) == 1:
        return found
    is_rectangle = not preview.table.has_header or all(each.name[-1:].isdigit() for each in numbers)
    if not found and numbers and is_rectangle and (len(numbers) == 1 or _are_alike(numbers)):
        return _with_empty_columns(numbers) if len(numbers) > 1 else numbers
    fixes = [Fix("those are the log-probabilities", {"col": each.name}) for each in (found or numbers)[:10]]
    if not found and (named := [each for each in profiles(preview) if each.key in _LOG_NAMES]):
        raise XentError(
            f"{described(named)} holds neither numbers nor plain lists of them.",
            "Save each sequence as one list.",
            fixes,
        )
    problem = f"{described(found)} could each be" if found else f"{preview.table.name} has no column named as"
    raise XentError(f"{problem} the log-probabilities.", f"Its columns are: {listed(preview.columns, 30)}.", fixes)


def _with_empty_columns(rectangle: Profiles) -> Profiles:
    """A position that every sequence lacks is a gap, or the unscored first token, and keeps its place."""
    preview = rectangle[0].preview
    first = rectangle[0].index if preview.table.has_header else 0
    within = profiles(preview)[first : rectangle[-1].index + 1]
    return [each for each in within if each in rectangle or preview.kinds[each.index] == "empty"]


def _are_alike(columns: Profiles) -> bool:
    """A rectangle of one kind of number, and not ids or labels beside them."""
    return all(each.is_number for each in columns) and not (columns[0].is_whole and columns[0].span.high > 0)


def _first_values(columns: Selection) -> tuple[np.ndarray, np.ndarray]:
    preview, block = columns.preview, columns.preview.blocks[0]
    if preview.kinds[columns.positions[0]] != "list":
        values = preview.cells(columns.positions)
        return values.ravel(), np.full(len(values), values.shape[1]) if values.shape[1] > 1 else np.array([len(values)])
    try:
        return block.lists(columns.positions[0])
    except XentError:  # which is reported, with its place, when the row is read
        return np.empty(0), np.empty(0, np.intp)
