"""A language model's saved output, read and scored, for `perplexity`, `compare` and `selfinfo`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from xentcli.core import measures, rules
from xentcli.core.conventions import Conventions
from xentcli.core.tally import Mean, merged
from xentcli.errors import UsageError, XentError
from xentcli.infer.inputs import TABLE_OPTIONS, TEXT_OPTIONS, Inputs
from xentcli.infer.judge import Standing
from xentcli.infer.predictions import Known, PredictionSearch
from xentcli.infer.profiles import INPUT_IDS, profiles
from xentcli.infer.tokens import holds_tokens, plan_tokens
from xentcli.infer.two_sided import read_two_sides
from xentcli.read.dataset import Dataset
from xentcli.read.options import NONE, Options
from xentcli.read.sequences import NO_SHIFT, SHIFT
from xentcli.read.tokens import TokenPlan, TokenReader, Tokens
from xentcli.read.vectors import VectorList
from xentcli.reports import notes
from xentcli.reports.perplexity import ScoredText
from xentcli.reports.view import perplexity
from xentcli.stats.explanations import Candidate
from xentcli.stats.one_pass import Scored, gather
from xentcli.stats.tokens import TokenTally, tokens_of
from xentcli.text.vectors import STDIN, Vectors, is_path, typed_arguments, typed_rows

_PADDING = "padding counted as tokens"


def scored_text(options: Options, *, in_detail: bool, again: bool) -> ScoredText:
    """`again` leaves a pipe to be read in other ways."""
    has_sides = options.true is not None or options.label is not None or bool(options.pred)
    if options.arguments and not has_sides and not any(map(is_path, options.arguments)):
        return _typed(options, in_detail=in_detail)
    inputs = Inputs()
    if has_sides or not (options.col or holds_tokens(inputs, options) or _is_alone(inputs, options)):
        return _of_distributions(inputs, options, in_detail=in_detail, again=again)
    paths = options.arguments or (STDIN,)
    text = of_tokens(plan_tokens(inputs, paths, options), in_detail=in_detail, again=again)

    def rereadings() -> list[Candidate]:
        with suppress(XentError):
            plan = plan_tokens(inputs, paths, replace(options, pad=NONE, mask=NONE))
            return [
                Candidate(
                    _PADDING,
                    "--pad none --mask none",
                    perplexity(of_tokens(plan, in_detail=False, again=True).tally.mean.value),
                )
            ]
        return []

    text.rereadings = rereadings
    return text


def _is_alone(inputs: Inputs, options: Options) -> bool:
    """One table, with nothing in it that could be a label."""
    if len(options.arguments) > 1 or options.true_col or options.pred_col:
        return False
    preview = inputs.preview(inputs.table(options.arguments or [STDIN], options.files))
    if preview.table.sequence_length and not preview.table.has_header:
        raise XentError(
            f"{preview.table.name} has a score for every token of the vocabulary, but no token ids.",
            "Give those with --true.",
        )
    return not any((each.is_usual_truth or each.key == INPUT_IDS) and not each.is_list for each in profiles(preview))


def _typed(options: Options, *, in_detail: bool) -> ScoredText:
    options.refuse_idle(
        "the input is typed", *TABLE_OPTIONS, *TEXT_OPTIONS, "pad", "logits", "temperature", "ignore_label"
    )
    rows = [row for text in typed_arguments(options.arguments) for row in typed_rows(text, "the input")]
    conventions = Conventions(scale=options.conventions.scale, events=True)
    losses = np.concatenate([0.0 - row.distribution(conventions).log_p[0] for row in rows])
    words = [name for row in rows for name in row.names or ()] if all(row.names for row in rows) else None
    names = [f"list {number}" for number in range(1, len(rows) + 1)]
    return ScoredText(
        TokenTally.of(Tokens(losses, np.array([row.width for row in rows]), names.copy, words), in_detail=in_detail)
    )


def of_tokens(plan: TokenPlan, *, in_detail: bool, again: bool = False, to_compare: bool = False) -> ScoredText:
    reader, table = TokenReader(plan, with_words=in_detail), plan.logs.preview.table
    tally = merged(reader.map(partial(TokenTally.of, in_detail=in_detail, with_checksums=to_compare), again=again))
    what = "probabilities" if plan.rules.are_probabilities else "natural logs"
    how = "a sequence a row" if plan.has_a_row_each else "a token a row"
    where = (
        f"the responses in {table.name}, a sequence for each choice: its output, or else its prompt"
        if table.holds_responses
        else f"{plan.logs.described()}, as {what}, {how}"
    )
    roles = [("Tokens", where), *([("Mask", plan.mask.described())] if plan.mask else [])]
    roles += [("Sequences", plan.logs.preview.described(plan.ids))] if plan.ids and not table.holds_responses else []
    word = "position" if plan.has_a_row_each else list(table.places(np.zeros(0, np.int64)))[-1]
    stated = table.notes + notes.adjustment_notes(reader.adjustments, single_rows=False)
    return ScoredText(tally, roles, stated, word, reader.adjustments.left_out)


def _of_distributions(inputs: Inputs, options: Options, *, in_detail: bool, again: bool) -> ScoredText:
    options.refuse_idle("the input has whole distributions", "pad", "col")
    options = replace(options, are_sequences=True)

    def read(**changes: Any) -> Dataset:
        found = read_two_sides(replace(options, **changes), inputs=inputs)
        if not isinstance(found, Dataset) or found.plan.labels is None:
            raise UsageError(
                "perplexity needs the token that came at each position.", "Give its id, and not a distribution."
            )
        return found

    def loss(**changes: Any) -> float:
        dataset = read(**changes)
        return merged(
            dataset.map(lambda batch: Mean.of(measures.cross_entropy(batch.truth, batch.predictions[0])), again=True)
        ).value

    if not (options.logits or options.logprobs) and not _are_probabilities(inputs, options):
        options = replace(options, logits=True)
    dataset = read()
    if options.shift is None and not dataset.plan.shift and not dataset.is_typed:
        losses = [(loss(**fix.options), fix) for fix in (SHIFT, NO_SHIFT)]
        fixes = [
            fix._replace(meaning=f"{fix.meaning}: perplexity {perplexity(own):.4f}, loss {own:.4f}")
            for own, fix in sorted(losses, key=lambda each: each[0])
        ]
        raise XentError("The labels may be the model's input, or already moved on by one position.", fixes=fixes)

    def tally(scored: Scored) -> TokenTally:
        return TokenTally.of(tokens_of(scored), in_detail=True) if in_detail else TokenTally(Mean.of(scored.values[0]))

    def rereadings() -> list[Candidate]:
        has_ids, shift = INPUT_IDS in dataset.plan.truths[0].preview.keys, dataset.plan.shift
        readings: list[tuple[str, str, dict[str, Any]]] = [
            ("no shift: each position scored on its own label", "--no-shift", {"shift": False}),
            ("a shift of labels that were already shifted", "--shift", {"shift": True}),
            (_PADDING, "--mask none", {"mask": NONE, "shift": shift, **({"true_col": INPUT_IDS} if has_ids else {})}),
        ]
        found = []
        for cause, option, changes in readings[:1] * shift + readings[1:2] * (not shift) + readings[2:]:
            with suppress(XentError):
                found.append(Candidate(cause, option, perplexity(loss(**changes))))
        return found

    totals = gather(dataset, measures.cross_entropy, [tally], again=again)
    word = list(dataset.table.places(np.zeros(0, np.int64)))[-1]
    return ScoredText(
        totals[tally],
        dataset.roles,
        notes.reading_notes(dataset),
        word,
        dataset.adjustments.left_out - dataset.adjustments.sequence_ends,
        rereadings,
    )


def _are_probabilities(inputs: Inputs, options: Options) -> bool:
    """Anything else that a model gives for each token of its vocabulary is as good as a logit."""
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
