"""A language model's saved output, read and scored, for `perplexity` and `compare`."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from xentcli.core import measures
from xentcli.core.batch import Batch
from xentcli.core.conventions import Conventions
from xentcli.core.tally import Mean, merged
from xentcli.errors import Fix, UsageError, XentError
from xentcli.infer.inputs import TABLE_OPTIONS, TEXT_OPTIONS, Inputs
from xentcli.infer.profiles import INPUT_IDS
from xentcli.infer.tokens import gives_probabilities, has_no_labels, holds_tokens, plan_tokens
from xentcli.read.dataset import Dataset
from xentcli.read.options import NONE, Options
from xentcli.read.sequences import NO_SHIFT, SHIFT
from xentcli.read.tokens import TokenPlan, TokenReader, Tokens
from xentcli.reports import notes
from xentcli.reports.perplexity import ScoredText
from xentcli.reports.view import perplexity
from xentcli.stats.explanations import Candidate
from xentcli.stats.one_pass import Scored, gather
from xentcli.stats.tokens import TokenTally, tokens_of
from xentcli.tables.table import Table
from xentcli.text.vectors import STDIN, is_path, typed_arguments, typed_rows

_PADDING = "padding counted as tokens"


def scored_text(options: Options, *, in_detail: bool, again: bool) -> ScoredText:
    """`again` leaves a pipe to be read in other ways."""
    has_sides = options.true is not None or options.label is not None or bool(options.pred)
    if options.arguments and not has_sides and not any(map(is_path, options.arguments)):
        return _typed(options, in_detail=in_detail)
    inputs = Inputs()
    if has_sides or not (options.col or holds_tokens(inputs, options) or has_no_labels(inputs, options)):
        return _Distributions(inputs, options).scored(in_detail=in_detail, again=again)
    paths = options.arguments or (STDIN,)
    text = of_tokens(plan_tokens(inputs, paths, options), in_detail=in_detail, again=again)

    def rereadings() -> list[Candidate]:
        with suppress(XentError):
            plan = plan_tokens(inputs, paths, replace(options, pad=NONE, mask=NONE))
            loss = of_tokens(plan, in_detail=False, again=True).tally.mean.value
            return [Candidate(_PADDING, "--pad none --mask none", perplexity(loss))]
        return []

    text.rereadings = rereadings
    return text


def _typed(options: Options, *, in_detail: bool) -> ScoredText:
    options.refuse_idle(
        "the input is typed", *TABLE_OPTIONS, *TEXT_OPTIONS, "pad", "logits", "temperature", "ignore_label"
    )
    rows = [row for text in typed_arguments(options.arguments) for row in typed_rows(text, "the input")]
    conventions = Conventions(scale=options.conventions.scale, events=True)
    try:
        losses = np.concatenate([0.0 - row.distribution(conventions).log_p[0] for row in rows])
    except XentError as error:  # each number is one token's own, so no other scale makes sense
        error.fixes = [fix for fix in error.fixes if fix.options.keys() == {"logprobs"}]
        raise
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
    word = "position" if plan.has_a_row_each else _position_word(table)
    stated = table.notes + notes.adjustment_notes(reader.adjustments, single_rows=False)
    return ScoredText(tally, roles, stated, word, reader.adjustments.left_out)


class _Distributions:
    """A distribution for each position, beside the token that came."""

    def __init__(self, inputs: Inputs, options: Options) -> None:
        if options.pad is not None and options.pad.isdecimal():
            fixes = [Fix("that token is padding", {"pad": None, "ignore_label": options.pad})]
            raise UsageError("--pad is for a log-probability, and this input has token ids.", fixes=fixes)
        options.refuse_idle("the input has whole distributions", "pad", "col")
        self.inputs, self.options = inputs, replace(options, are_sequences=True)
        if not (options.logits or options.logprobs or gives_probabilities(inputs, self.options)):
            self.options = replace(self.options, logits=True)
        self.dataset = self._read()
        if options.shift is None and not self.dataset.plan.shift and not self.dataset.is_typed:
            raise self._unsettled_shift()

    def _read(self, **changes: Any) -> Dataset:
        from xentcli.infer.two_sided import read_two_sides

        found = read_two_sides(replace(self.options, **changes), inputs=self.inputs)
        if not isinstance(found, Dataset) or found.plan.labels is None:
            problem = "perplexity needs the token that came at each position."
            raise UsageError(problem, "Give its id, and not a distribution.")
        return found

    def _loss(self, **changes: Any) -> float:
        def mean(batch: Batch) -> Mean:
            return Mean.of(measures.cross_entropy(batch.truth, batch.predictions[0]))

        return merged(self._read(**changes).map(mean, again=True)).value

    def _unsettled_shift(self) -> XentError:
        losses = [(self._loss(**fix.options), fix) for fix in (SHIFT, NO_SHIFT)]
        fixes = [
            fix._replace(meaning=f"{fix.meaning}: perplexity {perplexity(loss):.4f}, loss {loss:.4f}")
            for loss, fix in sorted(losses, key=lambda each: each[0])
        ]
        return XentError("The labels may be the model's input, or already moved on by one position.", fixes=fixes)

    def _rereadings(self) -> list[Candidate]:
        plan = self.dataset.plan
        unmasked: dict[str, Any] = {"mask": NONE, "shift": plan.shift}
        if INPUT_IDS in plan.truths[0].preview.keys:
            unmasked["true_col"] = INPUT_IDS
        if plan.shift:
            other_shift = "no shift: each position scored on its own label", "--no-shift", NO_SHIFT.options
        else:
            other_shift = "a shift of labels that were already shifted", "--shift", SHIFT.options
        found = []
        for cause, option, changes in (other_shift, (_PADDING, "--mask none", unmasked)):
            with suppress(XentError):
                found.append(Candidate(cause, option, perplexity(self._loss(**changes))))
        return found

    def scored(self, *, in_detail: bool, again: bool) -> ScoredText:
        def tally(scored: Scored) -> TokenTally:
            if in_detail:
                return TokenTally.of(tokens_of(scored), in_detail=True)
            return TokenTally(Mean.of(scored.values[0]))

        dataset = self.dataset
        totals = gather(dataset, measures.cross_entropy, [tally], again=again)
        return ScoredText(
            totals[tally],
            dataset.roles,
            notes.reading_notes(dataset),
            position_word=_position_word(dataset.table),
            left_out=dataset.adjustments.left_out - dataset.adjustments.sequence_ends,
            rereadings=self._rereadings,
        )


def _position_word(table: Table) -> str:
    """Such as line, row or position."""
    return list(table.places(np.zeros(0, np.int64)))[-1]
