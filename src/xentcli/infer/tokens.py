"""Whether an input is a language model's tokens with their log-probabilities, and in which columns."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from xentcli.core import rules
from xentcli.core.conventions import Conventions
from xentcli.errors import Fix, XentError
from xentcli.infer.inputs import Inputs
from xentcli.infer.judge import Standing, with_tried_advice
from xentcli.infer.profiles import INPUT_IDS, Profile, Profiles, chosen, described, profiles, selection, without
from xentcli.infer.sequences import is_length, mask_of, mask_path, refuse_unsettled_mask, sequence_ids
from xentcli.read.options import Options
from xentcli.read.padding import pad_value, pads_on_the_left
from xentcli.read.plan import Selection
from xentcli.read.token_rules import TokenRules, refuse_whole_distributions
from xentcli.read.tokens import TokenPlan, TokenReader
from xentcli.read.vectors import VectorList
from xentcli.tables.preview import Preview
from xentcli.text.names import SCALE_WORDS, listed
from xentcli.text.vectors import STDIN, Vectors, is_path, typed_rows

_LOG_NAMES = ("token_logprobs", "logprobs", "logprob", "log_probs", "log_prob", "token_logprob", "logp", "logps")
_TEXT_NAMES = ("tokens", "token", "token_str", "token_text", "decoded_token", "words", "word")
_WORD_NAMES = (*_TEXT_NAMES, INPUT_IDS)
_FOR_DISTRIBUTIONS = "logits", "temperature", "shift", "true_col", "ignore_label", "clip", "smooth", "class_weights"
_FOR_TABLES = "classes", "positive", "normalize", "binary", "odds", "true_logits", "weight_col", "by", "sum", "columns"


def _named(preview: Preview, names: Sequence[str]) -> Profiles:
    """In the order of the names. Also as a nested key, such as logprobs.token_logprobs."""
    return [each for name in names for each in profiles(preview) if name in (each.key, each.name.rpartition(".")[2])]


def _named_logs(preview: Preview) -> Profiles:
    """Lists come before a sequence's own total."""
    named = [each for each in _named(preview, _LOG_NAMES) if each.is_list or each.is_number]
    return [each for each in named if each.is_list] or named


def holds_tokens(inputs: Inputs, options: Options) -> bool:
    """As against whole distributions beside their labels."""
    if options.true is not None or options.label is not None or options.true_col:
        return False
    first = next(iter((*options.arguments, *options.pred)), STDIN)
    if not is_path(first):
        return False
    table = inputs.table([first], options.files)
    if table.holds_responses:
        return True
    preview = inputs.preview(table)
    logs = _named_logs(preview)
    if not logs:
        return not table.has_header and _is_a_rectangle_of_logs(preview)
    # Beside labels, only a single log-probability for each row's word is a token's.
    is_one_a_word = len(logs) == 1 and logs[0].is_number and not set(preview.keys).isdisjoint(_TEXT_NAMES)
    return is_one_a_word or not _has_labels(preview)


def _has_labels(preview: Preview) -> bool:
    return any((each.is_usual_truth or each.key == INPUT_IDS) and not each.is_list for each in profiles(preview))


def _is_a_rectangle_of_logs(preview: Preview) -> bool:
    columns = profiles(preview)
    if len(columns) == 1 and columns[0].is_list:
        return not preview.table.sequence_length and np.nanmax(_first_values(selection(columns))[0], initial=0) <= 0
    return all(each.is_number and each.span.high <= 0 for each in columns) and columns[0].span.low < 0


def has_no_labels(inputs: Inputs, options: Options) -> bool:
    """One table, with nothing in it that could be a label."""
    if len(options.arguments) > 1 or options.true_col or options.pred_col:
        return False
    preview = inputs.preview(inputs.table(options.arguments or [STDIN], options.files))
    if preview.table.sequence_length and not preview.table.has_header:
        raise XentError(
            f"{preview.table.name} has a score for every token of the vocabulary, but no token ids.",
            "Give those with --true.",
        )
    return not _has_labels(preview)


def gives_probabilities(inputs: Inputs, options: Options) -> bool:
    """Anything else that a model gives for each token of its vocabulary is as good as a logit."""
    from xentcli.infer.predictions import Known, PredictionSearch

    last: Sequence[str] = options.pred or options.arguments or (STDIN,)
    if not is_path(last[-1]):
        return all(
            row.values.min() >= 0 and rules.sums_to_one(np.array(float(row.values.sum())), row.width)
            for row in typed_rows(last[-1], "")
        )
    preview = inputs.preview(inputs.table(last[-1:], options.files))
    candidates = PredictionSearch(preview, options, Known(width=0)).candidates()
    return any(
        each.standing >= Standing.BORNE_OUT and preview.rows_are_distributions([column.index for column in each.choice])
        for each in candidates
    )


def events_without_padding(options: Options) -> VectorList:
    if not all(map(is_path, options.arguments)):
        options.refuse_idle("the input is typed", "pad")
    reader = TokenReader(plan_tokens(Inputs(), options.arguments or (STDIN,), options), with_words=False)
    losses = np.concatenate(list(reader.map(lambda tokens: tokens.losses[~np.isnan(tokens.losses)])))
    if not len(losses):
        raise XentError("No events are left to score.")
    events = VectorList(adjustments=reader.adjustments)
    events.add(Vectors(-losses[None, :], None, reader.table.name), Conventions(scale="logprobs", events=True), None)
    return events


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
        mask_file = inputs.preview(inputs.table([path], options.files)) if path else None
        mask = mask_of([preview], options, mask_file, by_labels=True)
        refuse_unsettled_mask([preview], options, mask)
        plan = _plan(preview, options, mask)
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
    words = next(iter(_named(preview, _WORD_NAMES)), None)
    has_a_row_each = not selection(logs).is_one_column
    if not (has_a_row_each or words or options.col or options.pred_col):
        _refuse_totals(logs[0])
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


def _refuse_totals(logs: Profile) -> None:
    if lengths := [each for each in profiles(logs.preview) if is_length(each) and each.span.high > 1]:
        problem = f"{described([logs])} may be for whole sequences, since {lengths[0].name} stands beside it."
        advice = "Save each token's. From each sequence's sum, the perplexity is exp(−Σ sums / Σ lengths)."
        raise XentError(problem, advice, [Fix("each row is one token", {"col": logs.name})])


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
