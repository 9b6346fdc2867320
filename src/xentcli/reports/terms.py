"""The table of terms: one row for each class, and columns that visibly add up."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from xentcli.core.arrays import Array, largest
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Clipped, Distribution, Logits, Tempered
from xentcli.core.exact import to_floats
from xentcli.document import Column, Equation, Formula, Grid, Part, Row
from xentcli.reports.view import MOST_ROWS, View
from xentcli.text.names import counted

_ROWS_WHEN_CUT, _MOST_WRITTEN = 15, 8
ROUNDING_NOTE = "Entries are rounded for display; sums are of the unrounded ones."


@dataclass(eq=False)
class Term:
    name: str
    cell: Callable[[int], str]
    summed: Array | None = None  # the values, if the column adds up
    write: Callable[[float], str] = str
    total: float | None = None  # the measure's own sum, where that is more exact than adding the terms
    bars: Array | None = None
    scale: float = 0  # the value that fills a bar, if not the largest

    def with_bars(self) -> "Term":
        return replace(self, bars=self.summed)


def amounts(view: View, name: str, nats: Array, total: float | None = None, *, summed: bool = True) -> Term:
    return Term(name, lambda i: view.info(nats[i]), nats if summed else None, view.info, total)


def numbers(view: View, name: str, values: Array) -> Term:
    return Term(name, lambda i: view.number(values[i]))


def probabilities(view: View, name: str, distribution: Distribution, *, summed: bool = True) -> Term:
    def write(total: float) -> str:
        return view.given(round(total, 12) if total > 1e-3 else total)

    return Term(name, lambda i: view.entry(distribution, i), distribution.p[0] if summed else None, write)


def inputs(view: View, name: str, values: Array, *, summed: bool = False) -> Term:
    return Term(name, lambda i: view.given(values[i]), to_floats(values) if summed else None, view.given)


def leading(view: View, importance: Array, *, ranked: bool = False) -> tuple[Array, str]:
    """The rows to show, and a name for the rest, if any: past twenty, only those that matter most."""
    if len(importance) <= MOST_ROWS or view.every_row:
        return np.argsort(-importance, kind="stable") if ranked else np.arange(len(importance)), ""
    return largest(importance, _ROWS_WHEN_CUT), counted(len(importance) - _ROWS_WHEN_CUT, "other")


def terms_grid(
    view: View,
    heading: str,
    names: Sequence[str],
    terms: list[Term],
    weight: Array,
    *,
    marked: int | None = None,
    title: str = "",
) -> Grid:
    """Past twenty rows, those of most `weight`, and one line for the rest."""
    shown, rest = leading(view, np.nan_to_num(abs(weight), posinf=np.inf))

    def row(i: int) -> Row:
        return [names[i], *(term.cell(i) for term in terms)]

    def sums(label: str, rows: Array | None) -> Row:
        def cell(term: Term) -> str:
            if term.summed is None:
                return ""
            if rows is None and term.total is not None:
                return term.write(term.total)
            return term.write(float((term.summed if rows is None else np.delete(term.summed, rows)).sum()))

        return [label, *map(cell, terms)]

    rows: Iterable[Row] = map(row, shown.tolist())
    if len(shown) <= MOST_ROWS:
        rows = [*rows, *([sums(rest, shown)] if rest else [])]
    footer = [sums("sum", None)] if any(term.summed is not None for term in terms) else []
    columns = [Column(heading, is_text=True)]
    columns += [
        Column(term.name, bars=() if term.bars is None else scaled(np.append(term.bars[shown], term.scale))[:-1])
        for term in terms
    ]
    return Grid(columns, rows, footer, title, marked=np.flatnonzero(shown == marked).tolist())


def answer(view: View, symbol: str, nats: float, *working: str, is_answer: bool = True) -> Equation:
    return Equation(list(dict.fromkeys([symbol, *working, *view.amounts(nats)])), is_answer)


def if_simple(exact: str | None, most_terms: int) -> list[str]:
    """An exact form, where that has so few terms."""
    return [exact] if exact and exact != "0" and exact.count(" + ") + exact.count(" − ") < most_terms else []


def substitution(view: View, truth: Distribution, prediction: Distribution, exact: str | None) -> list[str]:
    """The formula with its numbers put in, and then its exact form if that is simpler."""
    written = written_out(view, truth, prediction, most=_MOST_WRITTEN, grouped=True)
    return [written, *if_simple(exact, 2 if "/" in written and len(exact or "") < len(written) / 1.5 else 1)]


def scaled(values: Array) -> list[float]:
    """Bar lengths: the largest finite value fills the bar, unless an infinite one does."""
    finite = values[np.isfinite(values)]
    top = finite.max(initial=0) * (1.5 if len(finite) < len(values) else 1)
    shares: list[float] = (values / (top or 1)).clip(0, 1).tolist()
    return shares


def rounding_notes(parts: Sequence[Part]) -> list[str]:
    """A note if someone adding a column by hand would be off by more than one in the last digit."""
    for grid in parts:
        if isinstance(grid, Grid) and isinstance(grid.rows, list) and grid.footer and grid.footer[0][0] == "sum":
            for *cells, total in zip(*grid.rows, grid.footer[0]):
                with suppress(ArithmeticError, ValueError):  # not a column of decimals
                    by_hand = sum(map(Decimal, cells), Decimal(0))
                    if abs(by_hand - Decimal(total)) > Decimal(1).scaleb(int(by_hand.as_tuple().exponent)):
                        return [ROUNDING_NOTE]
    return []


def softmax_formula(temperature: str = "") -> Formula:
    z, latex = ("z/T", "z/T") if temperature else ("z", "z")
    text = f"q = exp({z}) / Σ exp({z})" + (f", with T = {temperature}" if temperature else "")
    return Formula(
        "Softmax",
        text,
        rf"q = \frac{{e^{{{latex}}}}}{{\sum e^{{{latex}}}}}" + (f",\\quad T = {temperature}" if temperature else ""),
    )


def softmax_grid(
    view: View,
    names: Sequence[str],
    given: Array,
    logits: Logits,
    *,
    title: str = "",
    cooled: bool = False,
    symbol: str = "q",
) -> Grid:
    """Shift, exponentiate, divide."""
    shifted = logits.shifted[0]
    powers = np.exp(shifted)
    terms = [
        inputs(view, "z", given),
        inputs(view, "(z − max)/T" if cooled else "z − max", shifted),
        Term("exp of that", lambda i: view.probability(powers[i], shifted[i]), powers, view.number),
        probabilities(view, f"{symbol} = exp / sum", logits).with_bars(),
    ]
    return terms_grid(view, "class", names, terms, logits.p[0], title=title)


def logit_step(
    view: View,
    names: Sequence[str],
    given: Array,
    distribution: Distribution,
    conventions: Conventions,
    owner: str = "",
    symbol: str = "q",
) -> list[Part]:
    """How logits became probabilities, if they did."""
    base = distribution.base if isinstance(distribution, Clipped) else distribution
    if isinstance(base, Tempered):
        logs, title = (
            base.before.log_p[0],
            f"Softmax at temperature {view.given(conventions.temperature)}{owner}, of z = ln {symbol}",
        )
        return [softmax_grid(view, names, logs, base, title=title, cooled=True, symbol=symbol)]
    if not conventions.are_logs:
        return []
    if conventions.binary or conventions.scale == "logprobs":
        sigmoid = conventions.scale == "logits"
        column = Term(
            f"{symbol} = 1 / (1 + exp(−z))" if sigmoid else f"{symbol} = exp(z)",
            lambda i: view.entry(base, 1, i) if conventions.binary else view.entry(base, i),
        )
        title = ("Sigmoid turns the logit" if sigmoid else "exp turns the log") + f"{owner} into a probability"
        labels = names[1:] if conventions.binary and len(given) == 1 else names
        return [terms_grid(view, "class", labels, [inputs(view, "z", given), column], -to_floats(given), title=title)]
    assert isinstance(base, Logits)
    return [
        softmax_grid(
            view,
            names,
            given,
            base,
            title=f"Softmax turns the logits{owner} into probabilities",
            cooled=conventions.temperature != 1,
            symbol=symbol,
        )
    ]


def written_out(
    view: View, truth: Distribution, prediction: Distribution, row: int = 0, most: int = 4, *, grouped: bool = False
) -> str:
    """Cross-entropy with its numbers put in: −0.7·ln 0.4 − 0.3·ln 0.6. Equal terms may be `grouped`."""
    present = np.flatnonzero(truth.log_p[row] > -np.inf)
    repeats = np.ones(len(present), int)
    if grouped and len(present) > 3:
        pairs = truth.log_p[row, present] + 1j * prediction.log_p[row, present].clip(-1e308)
        _, firsts, repeats = np.unique(pairs, return_index=True, return_counts=True)
        present, repeats = present[np.sort(firsts)], repeats[np.argsort(firsts)]
    shown = np.arange(len(present))
    if len(present) > most:
        shown = np.sort(largest(truth.p[row, present] * repeats, max(most // 2, 1)))

    def term(place: int) -> str:
        p, q = view.entry(truth, present[place], row), view.entry(prediction, present[place], row, for_log=True)
        factors = [str(repeats[place]), f"({p})" if "/" in p else p]
        return "".join(f"{each}·" for each in factors if each != "1") + log_of(view, q)

    return "−" + " − ".join([*map(term, shown.tolist()), *(["…"] if len(shown) < len(present) else [])])


def log_of(view: View, number: str) -> str:
    return f"{view.log}({number})" if "/" in number else f"{view.log} {number}"
