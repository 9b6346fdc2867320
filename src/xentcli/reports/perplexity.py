"""A language model's perplexity, its worst sequences, and the tokens that surprised it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from xentcli.core.arrays import Array, largest
from xentcli.core.conventions import BITS, NATS
from xentcli.core.intervals import FEWEST_UNITS, Samples
from xentcli.document import Cells, Column, Equation, Facts, Formula, Grid, Paragraph, Part, Passage, Records, Report
from xentcli.errors import Hint, XentError
from xentcli.reports import expect, terms
from xentcli.reports.picture import bar_panel, spread_panel
from xentcli.reports.view import View, perplexity
from xentcli.stats.explanations import Candidate
from xentcli.stats.tokens import KEPT_TOKENS, KeptToken, TokenTally
from xentcli.text.names import counted

_WORST = 5
_FULL_SHADE = 12  # nats


@dataclass(eq=False)
class ScoredText:
    tally: TokenTally
    roles: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    position_word: str = "position"
    left_out: int = 0
    rereadings: Callable[[], list[Candidate]] = list  # the perplexity of the same input, read in other ways

    def __post_init__(self) -> None:
        if not self.tally.mean.divisor:
            raise XentError("No tokens are left to score.")


def of_text(text: ScoredText, view: View, text_bytes: int | None) -> Report:
    formula = Formula(
        "Perplexity", "PPL = exp(−Σ ln p / N)", r"\mathrm{PPL} = \exp\left(-\frac{1}{N} \sum \ln p\right)"
    )
    report, mean = Report("perplexity", view.unit.name, [formula], text.notes, roles=text.roles), text.tally.mean
    report.values = [np.array([value := perplexity(mean.value)])]
    if text.tally.sequences is None:
        return report
    names, sums = text.tally.by_sequence()
    counts, losses = sums[:, 0], sums[:, 1] / sums[:, 0]
    samples = Samples.of(losses, counts)
    ends, size = np.exp(samples.intervals()[0]), text_bytes or float(sums[:, 2].sum())
    columns: list[Cells] = [names, counts.astype(np.int64), view.unit.of(losses), np.exp(losses)]
    report.records = Records(["name", "tokens", "loss", "perplexity"], [columns])
    report.fields = {"value": value, "loss": view.unit.of(mean.value), "tokens": round(mean.divisor)}
    report.fields["interval"] = None if np.isnan(ends).any() else ends.tolist()
    report.fields |= {"bits_per_byte": BITS.of(mean.sum) / size} if size > 0 else {}
    report.fields["sequences"] = report.records
    if view.is_prose:
        is_short = mean.divisor <= KEPT_TOKENS
        report.parts += [_token_grid(view, text, several=len(names) > 1)] if is_short else []
        report.parts += _summary(view, text, ends, samples.size[0], size, len(names))
        report.parts += [_sequence_grid(view, names, counts, losses)] if len(names) > 1 else []
        report.parts += [] if is_short else [_token_grid(view, text, several=len(names) > 1), *_passages(text)]
        if not size > 0 and not is_short:
            report.notes.append(
                Hint("--text-bytes N adds bits per byte, by which models with different tokens compare.")
            )
    if view.plot and text.tally.spread is not None:
        report.picture = [spread_panel(view, text.tally.spread, "loss", mean.value, "token")]
        report.picture += [bar_panel("Each sequence", "perplexity", "", names, [("", np.exp(losses))])] * (
            len(names) > 1
        )
    if view.expected:
        others = [] if view.expected.matches(value) else text.rereadings() + _slips(text, losses)
        expect.check_figure(report, view, value, others)
    return report


def _slips(text: ScoredText, losses: Array) -> list[Candidate]:
    mean = text.tally.mean
    values = {
        "the mean of the sequences' perplexities": float(np.exp(losses).mean()),
        "the mean of the sequences' losses, which counts a short one as much as a long one": perplexity(losses.mean()),
        "the tokens that were left out counted in the divisor, as padding often is": perplexity(
            mean.sum / (mean.divisor + text.left_out)
        ),
        "base 2: 2 to the power of a loss in nats": perplexity(mean.value * BITS.nats),
        "base 2: e to the power of a loss in bits": perplexity(BITS.of(mean.value)),
        "the loss in nats, whose exp is the perplexity": mean.value,
        "the loss in bits, in base 2": BITS.of(mean.value),
    }
    return [Candidate(cause, "", value) for cause, value in values.items()]


def _summary(view: View, text: ScoredText, ends: Array, worth: float, size: float, sequences: int) -> list[Part]:
    """`worth` is how many equal sequences these are worth, and `size` the text's bytes."""
    mean = text.tally.mean
    shown = view.number(perplexity(mean.value))
    facts = []
    if not np.isnan(ends).any():
        facts.append(
            ("95% interval", f"{view.number(ends[0])} to {view.number(ends[1])}, over {sequences:,} sequences")
        )
    elif mean.divisor > KEPT_TOKENS:
        why = (
            "the loss is infinite"
            if mean.infinite
            else f"it takes {FEWEST_UNITS} sequences, and these are worth {worth:.3g} equal ones"
        )
        facts.append(("95% interval", f"none: {why}"))
    if size > 0:
        bits = BITS.of(mean.sum)
        facts.append(
            ("Bits per byte", f"{view.number(bits)} bits / {counted(size, 'byte')} = {view.number(bits / size)}")
        )
    meaning = f"On average, each token was as hard as a fair choice among {shown}."
    return [
        Equation(["Mean loss", f"{view.info(mean.sum)} / {counted(mean.divisor, 'token')}", *view.amounts(mean.value)]),
        Equation(["Perplexity", f"exp({view.number(NATS.of(mean.value))})", shown], is_answer=True),
        *[Facts(facts)] * bool(facts),
        Paragraph(f"The model gave probability 0 to {counted(mean.infinite, 'token')}." if mean.infinite else meaning),
    ]


def _sequence_grid(view: View, names: list[str], counts: Array, losses: Array) -> Grid:
    shown = largest(losses, len(names) if view.every_row or len(names) <= 2 * _WORST else _WORST)
    rows = [
        [names[i], f"{counts[i]:,.0f}", view.info(losses[i]), view.number(perplexity(losses[i]))]
        for i in shown.tolist()
    ]
    if len(shown) < len(names):
        rest = float(np.average(np.delete(losses, shown), weights=(others := np.delete(counts, shown))))
        rows.append(
            [counted(len(others), "other"), f"{others.sum():,.0f}", view.info(rest), view.number(perplexity(rest))]
        )
    columns = [
        Column("sequence", is_text=True),
        Column("tokens"),
        Column("mean loss", bars=terms.scaled(losses[shown])),
        Column("perplexity"),
    ]
    return Grid(columns, rows, title="The sequences, worst first")


def _token_grid(view: View, text: ScoredText, *, several: bool) -> Grid:
    """All of a few tokens, or else the most surprising."""
    tally, is_short = text.tally, text.tally.mean.divisor <= KEPT_TOKENS
    assert tally.first and tally.surprising
    kept = tally.first.details if is_short else tally.surprising.details[: None if view.every_row else _WORST]
    has_words = kept[0].word is not None
    rows = [
        [
            *[each.sequence] * several,
            str(each.position),
            *[str(each.word) if each.is_id else f"'{each.word}'"] * has_words,
            view.probability(math.exp(-each.loss), -each.loss, for_log=True),
            view.info(each.loss),
        ]
        for each in kept
    ]
    columns = [*[Column("sequence", is_text=True)] * several, Column(text.position_word)]
    columns += [*[Column("token id" if kept[0].is_id else "token", is_text=True)] * has_words, Column("p")]
    columns.append(Column(f"−{view.log} p", bars=terms.scaled(np.array([each.loss for each in kept]))))
    footer = [["sum", *[""] * (len(columns) - 2), view.info(tally.mean.sum)]] * is_short
    return Grid(columns, rows, footer, "" if is_short else "The most surprising tokens")


def _passages(text: ScoredText) -> list[Part]:
    def line(token: KeptToken) -> tuple[list[tuple[str, float]], int]:
        return [(word, min(loss / _FULL_SHADE, 1) if loss > 0 else 0) for word, loss in token.context], token.place

    kept = (
        [each for each in text.tally.surprising.details[:_WORST] if each.context and not each.is_id]
        if text.tally.surprising
        else []
    )
    return [Passage(list(map(line, kept)))] if kept else []
