"""A Huffman code beside the entropy that bounds it."""

import numpy as np

from xentcli.core.conventions import BITS
from xentcli.core.huffman import MAX_OUTCOMES, code_words
from xentcli.document import Equation, Paragraph, Records, Report
from xentcli.errors import UsageError, XentError
from xentcli.read.vectors import Vector
from xentcli.reports import terms
from xentcli.reports.entropy_working import outcome_names
from xentcli.reports.view import View, percent


def add_code(report: Report, view: View, vectors: list[Vector], nats: float) -> None:
    if len(vectors) != 1 or vectors[0].distribution.rows > 1:
        raise UsageError("--code is for one distribution, and there are several.", "Give one at a time.")
    distribution, names = vectors[0].distribution, list(outcome_names(vectors[0]))
    if len(names) > MAX_OUTCOMES or len(set(names)) < len(names):
        raise XentError(f"A code needs a name of its own for each outcome, and has at most {MAX_OUTCOMES:,}.")
    p = distribution.p[0]
    words = code_words((p if distribution.fractions is None else distribution.fractions[0]).tolist())
    lengths = np.array([len(word or "") for word in words])
    mean, bits = float(p @ lengths), BITS.of(nats)
    report.fields |= {"code_length": mean, "code": dict(zip(names, words))}
    report.records = Records(
        ["name", "probability", "length", "word"], [[names, p, lengths, [word or "" for word in words]]]
    )
    columns = [
        terms.probabilities(view, "p", distribution),
        terms.Term("word", lambda i: words[i] or "–"),
        terms.Term("length", lambda i: str(lengths[i])),
        terms.Term("p·length", lambda i: view.number(p[i] * lengths[i]), p * lengths, view.number),
    ]
    if mean - bits < 1e-12:
        meaning = "The mean length is the entropy itself, the least that any code can have."
    else:
        meaning = (
            f"No code can be shorter than the entropy, {view.amount(nats, BITS)}. This one is "
            f"{view.number(mean - bits)} "
            f"longer, so its efficiency is {percent(bits / mean)}."
        )
    report.parts += [
        terms.terms_grid(view, "outcome", names, columns, p, title="A Huffman code"),
        Equation(["Mean length", "Σ p·length", view.amount(mean * BITS.nats, BITS)], is_answer=True),
        Paragraph(meaning),
    ]
