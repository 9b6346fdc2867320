"""Two variables: the table with its margins, each entropy, the identities that tie them, and how they overlap."""

import math
from dataclasses import replace

import numpy as np

from xentcli.core.arrays import Array, largest, sums_by
from xentcli.core.chance import LEVEL, chi_square_tail
from xentcli.core.closed_form import cross_entropy_form, kl_form
from xentcli.core.distribution import Distribution, Weights
from xentcli.core.exact import rational
from xentcli.document import Column, Equation, Formula, Grid, Panel, Paragraph, Part, Records, Report
from xentcli.read.cross_table import CrossTable
from xentcli.reports import expect, terms
from xentcli.reports.results import if_known, set_results
from xentcli.reports.view import View, percent
from xentcli.stats.explanations import Candidate

_MOST_COLUMNS, _MOST_CELLS = 10, 1_000_000
_SYMBOLS = {
    "joint_entropy": "H(X,Y)",
    "entropy_x": "H(X)",
    "entropy_y": "H(Y)",
    "x_given_y": "H(X|Y)",
    "y_given_x": "H(Y|X)",
}


def of_table(table: CrossTable, view: View) -> Report:
    joint, unit = table.joint, view.unit
    formula = Formula("Mutual information", "I(X;Y) = H(Y) − H(Y|X)", r"I(X;Y) = H(Y) - H(Y \mid X)")
    report = Report("mutual_information", unit.name, [formula], list(table.notes))
    report.roles = [("Read", table.source)] * bool(table.source)
    report.roles += [(symbol, title) for symbol, title in zip("XY", table.titles) if title.upper() not in ("", symbol)]
    values = (
        joint.joint_entropy,
        joint.entropy_of(0),
        joint.entropy_of(1),
        joint.entropy_given(1),
        joint.entropy_given(0),
    )
    nats, shared = dict(zip(_SYMBOLS, values)), joint.mutual_information
    fields = {key: unit.of(value) for key, value in nats.items()} | {"normalized": joint.normalized}
    exact = None if joint.fractions is None else kl_form(*joint.exact_sides, unit)
    set_results(report, ["I(X;Y)"], [unit.of(shared)], [fields | if_known(exact=exact)])
    row = np.array([[unit.of(shared), *fields.values()]], float)
    report.records = Records([report.measure, *fields], [[row]])
    if table.is_chain:
        report.fields["stationary"] = dict(zip(table.names(0), (joint.counts.margin(0) / joint.total).tolist()))
    spans = _spans(nats, shared)
    if view.is_prose:
        report.parts += [
            *_tables(view, table),
            *_working(view, table, nats, exact),
            _overlap(view, spans),
            _meaning(view, table, nats),
        ]
    if view.plot:
        lengths = [(unit.of(start), unit.of(length)) for start, length in spans.values()]
        title = f"How the entropies overlap: I(X;Y) = {view.amount(shared)}"
        report.picture = [Panel(title, unit.name, "", categories=list(spans), spans=lengths)]
    others = [Candidate(f"{symbol} in place of I(X;Y)", "", nats[key]) for key, symbol in _SYMBOLS.items()]
    others.append(Candidate("I(X;Y) over the mean of H(X) and H(Y)", "", joint.normalized or 0.0, is_in_nats=False))
    expect.check_expected(report, view, shared, others)
    return report


def _distribution(table: CrossTable, summed_axis: int | None) -> Distribution:
    """Of one variable, or of the cells."""
    joint = table.joint
    if joint.fractions is not None:
        return rational(
            (joint.fractions if summed_axis is None else joint.fractions.sum(axis=summed_axis)).reshape(1, -1)
        )
    return Weights((joint.cells[2] if summed_axis is None else joint.counts.margin(1 - summed_axis))[None, :])


def _tables(view: View, table: CrossTable) -> list[Part]:
    if table.given is None:
        return [_matrix(view, table, "Counts" if table.is_counts else "P(X,Y)")]
    shares = "the stationary distribution π, which solves π·P = π" if table.is_chain else "the input"
    return [
        _matrix(view, table.given, "P(Y|X)", has_margins=False),
        _matrix(view, table, f"P(X,Y) = P(X)·P(Y|X), where P(X) is {shares}"),
    ]


def _matrix(view: View, table: CrossTable, title: str, *, has_margins: bool = True) -> Grid:
    """A large table shows its heaviest rows and columns, and one of each for the rest."""
    joint = table.joint
    rows, other_rows = terms.leading(view, joint.counts.margin(0))
    columns = np.arange(joint.shape[1])
    if len(columns) > (_MOST_CELLS // len(rows) if view.every_row else _MOST_COLUMNS):
        columns = largest(joint.counts.margin(1), _MOST_COLUMNS // 2)
    row_names = [*(table.names(0)[i] for i in rows.tolist()), *[other_rows] * bool(other_rows)]
    column_names = [*(table.names(1)[i] for i in columns.tolist()), *["others"] * (len(columns) < joint.shape[1])]
    shape = len(row_names), len(column_names)
    if joint.fractions is not None and (len(rows), len(columns)) == joint.shape:
        cells = joint.fractions
    else:
        x, y = (_places(shown, size)[own] for shown, size, own in zip((rows, columns), joint.shape, joint.cells))
        cells = sums_by(x * shape[1] + y, joint.cells[2], math.prod(shape)).reshape(shape)
    if joint.fractions is not None and any("/" in view.given(each) for each in cells.flat):
        view = replace(view, as_ratios=True)

    def line(name: str, values: Array) -> list[str]:
        return [name, *map(view.given, [*values.tolist(), *[values.sum()] * has_margins])]

    margins = ("total", "total") if table.is_counts else ("P(X)", "P(Y)")
    headings = [Column("X \\ Y", is_text=True), *map(Column, [*column_names, *margins[:has_margins]])]
    return Grid(headings, list(map(line, row_names, cells)), [line(margins[1], cells.sum(axis=0))][:has_margins], title)


def _places(shown: Array, size: int) -> Array:
    places = np.full(size, len(shown))
    places[shown] = np.arange(len(shown))
    return places


def _working(view: View, table: CrossTable, nats: dict[str, float], exact: str | None) -> list[Part]:
    def entropy(key: str, summed_axis: int | None) -> Equation:
        own = _distribution(table, summed_axis)
        steps = terms.substitution(view, own, own, cross_entropy_form(own, own, view.unit))
        return Equation(list(dict.fromkeys([_SYMBOLS[key], *steps, view.amount(nats[key])])))

    joint, shown = table.joint, {key: view.info(value) for key, value in nats.items()}
    x, each, margin = _distribution(table, 1), joint.entropies_given(0), joint.counts.margin(0)

    def conditional(row: int) -> str:
        if joint.fractions is None or not margin[row]:
            return ""
        own = rational(joint.fractions[row : row + 1])
        return ", ".join(view.entry(own, column) for column in range(own.classes))

    columns = [
        terms.probabilities(view, "P(x)", x),
        *[terms.Term("P(Y|x)", conditional)] * (joint.fractions is not None and joint.shape[1] <= 6),
        terms.amounts(view, "H(Y|x)", each, summed=False),
        terms.amounts(view, "P(x)·H(Y|x)", x.p[0] * each, nats["y_given_x"]),
    ]
    steps = "H(Y) − H(Y|X)", f"{shown['entropy_y']} − {shown['y_given_x']}"
    return [
        entropy("entropy_x", 1),
        entropy("entropy_y", 0),
        entropy("joint_entropy", None),
        terms.terms_grid(
            view, "x", table.names(0), columns, margin, title="The uncertainty left in Y, at each value of X"
        ),
        Equation(["H(Y|X)", "Σ P(x)·H(Y|x)", view.amount(nats["y_given_x"])], is_answer=table.is_chain),
        Equation(
            [
                "H(X,Y)",
                "H(X) + H(Y|X)",
                f"{shown['entropy_x']} + {shown['y_given_x']}",
                view.amount(nats["joint_entropy"]),
            ]
        ),
        Equation(
            [
                "H(X|Y)",
                "H(X,Y) − H(Y)",
                f"{shown['joint_entropy']} − {shown['entropy_y']}",
                view.amount(nats["x_given_y"]),
            ]
        ),
        terms.answer(view, "I(X;Y)", joint.mutual_information, *steps, *terms.if_simple(exact, 1)),
    ]


def _spans(nats: dict[str, float], shared: float) -> dict[str, tuple[float, float]]:
    """Where each measure starts along H(X,Y), and its length."""
    return {
        "H(X,Y)": (0, nats["joint_entropy"]),
        "H(X)": (0, nats["entropy_x"]),
        "H(Y)": (nats["x_given_y"], nats["entropy_y"]),
        "H(X|Y)": (0, nats["x_given_y"]),
        "I(X;Y)": (nats["x_given_y"], shared),
        "H(Y|X)": (nats["entropy_x"], nats["y_given_x"]),
    }


def _overlap(view: View, spans: dict[str, tuple[float, float]]) -> Grid:
    starts, lengths = np.array(list(spans.values())).T / (spans["H(X,Y)"][1] or 1)
    column = Column(
        view.unit.name, bars=(starts + lengths).clip(0, 1).tolist(), bar_starts=starts.tolist(), longest_bar=48
    )
    rows = [[name, view.info(length)] for name, (_, length) in spans.items()]
    return Grid([Column("", is_text=True), column], rows, title="How they fit together", marked=[4])


def _meaning(view: View, table: CrossTable, nats: dict[str, float]) -> Paragraph:
    joint, shared = table.joint, table.joint.mutual_information
    x, y = (title or symbol for title, symbol in zip(table.titles, "XY"))
    sentences = [f"The chain's entropy rate is H(Y|X), {view.amount(nats['y_given_x'])} a step."] * table.is_chain
    if shared == 0:
        return Paragraph(
            " ".join([*sentences, f"{x} and {y} are independent: knowing one tells nothing about the other."])
        )
    of_y, of_x = (percent(round(shared / nats[key], 13)) for key in ("entropy_y", "entropy_x"))
    sentences.append(
        f"Knowing {x} removes {of_y} of the uncertainty about {y}, and knowing {y} removes {of_x} of that about {x}."
    )
    if table.is_counts:
        freedom = math.prod(int(np.count_nonzero(joint.counts.margin(axis))) - 1 for axis in (0, 1))
        if joint.total < 5 * freedom:
            sentences.append("With so few observations for so many cells, a sample shows more than its population has.")
        elif chi_square_tail(2 * joint.total * shared, freedom) > LEVEL:
            sentences.append("If these counts are a sample, chance alone could give as much.")
    return Paragraph(" ".join(sentences))
