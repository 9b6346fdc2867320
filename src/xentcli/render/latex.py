"""A report to paste into a LaTeX document. It needs no package, and says nothing of the command line."""

import re
from collections.abc import Iterator

from xentcli.document import Command, Equation, Facts, Formula, Grid, Outline, Paragraph, Part, Passage, Report, Row
from xentcli.errors import Hint
from xentcli.render.latex_math import cell, escape, mathematics, prose
from xentcli.render.text import batched, indented, packed, spaced

_ROWS_A_TABLE = 40  # a tabular cannot break across pages
_LONGEST_LINE = 64  # of plain text, which then fits an article's line
_BEYOND_LATIN = re.compile(r"[^\x00-\u017f]")
_NEEDS_FONT = "% Some names need a font beyond Latin: use xelatex or lualatex (for Chinese, with the ctex package)."


def lines(report: Report) -> Iterator[str]:
    warned = False
    for line in _lines(report):
        if not warned and _BEYOND_LATIN.search(line):
            warned = True
            yield _NEEDS_FONT
        yield line


def _is_for_the_command_line(part: Part) -> bool:
    return isinstance(part, Command) or (isinstance(part, Paragraph) and isinstance(part.text, Hint))


def _lines(report: Report) -> Iterator[str]:
    yield from spaced(_part(part) for part in report.in_reading_order() if not _is_for_the_command_line(part))
    for note in report.notes:
        yield from () if isinstance(note, Hint) else ("", rf"\noindent\emph{{Note: {prose(note)}}}")
    for line in report.check:
        yield from ("", rf"\noindent {prose(line)}")


def _part(part: Part) -> Iterator[str]:
    match part:
        case Formula(title, _, latex):
            yield from (rf"\par\medskip\noindent\textbf{{{title}}}", rf"\[ {latex} \]")
        case Grid():
            yield from _grid(part)
        case Equation():
            yield from _equation(part)
        case Facts(pairs):
            yield r"\begin{description}"
            yield from (rf"\item[{{{prose(label)}}}] {prose(text)}" for label, text in pairs)
            yield r"\end{description}"
        case Paragraph(text):
            yield rf"\noindent {prose(text)}"
        case Passage(passages):
            yield r"\begin{itemize}"
            for pieces, picked in passages:
                yield r"\item " + "".join(
                    rf"\fbox{{{escape(text)}}}" if place == picked else escape(text)
                    for place, (text, _) in enumerate(pieces)
                )
            yield r"\end{itemize}"
        case Outline(entries):
            yield r"\begin{flushleft}"
            yield from (rf"\hspace*{{{1.5 * depth:g}em}}{escape(text)}\par" for depth, text in indented(entries))
            yield r"\end{flushleft}"


def _equation(equation: Equation) -> Iterator[str]:
    """On one line if it is short, else with a line for each step. The answer is in a box."""
    name, *steps = equation.steps
    if len(" = ".join(equation.steps)) <= _LONGEST_LINE:
        line = " = ".join(map(mathematics, equation.steps))
        yield rf"\[ \fbox{{$\displaystyle {line}$}} \]" if equation.is_answer else rf"\[ {line} \]"
        return
    rows = [
        ("=" if not place else "", mathematics(piece))
        for step in packed(steps)
        for place, piece in enumerate(_broken(step))
    ]
    yield r"\begin{eqnarray*}"
    for place, (sign, piece) in enumerate(rows):
        is_boxed = equation.is_answer and place == len(rows) - 1
        right = rf"\fbox{{$\displaystyle {piece}$}}" if is_boxed else piece if sign else "{} " + piece
        yield f"{mathematics(name) * (not place)} & {sign} & {right}" + r" \\" * (place < len(rows) - 1)
    yield r"\end{eqnarray*}"


def _broken(step: str) -> list[str]:
    """A long sum in pieces that each fit a line."""
    pieces = [""]
    for term in re.split(r" (?=[+−] )", step):
        pieces += [""] * (bool(pieces[-1]) and len(pieces[-1] + term) > _LONGEST_LINE - 8)
        pieces[-1] += " " + term
    return [piece.strip() for piece in pieces]


def _grid(grid: Grid) -> Iterator[str]:
    def row(cells: Row) -> str:
        return (
            " & ".join((escape if column.is_text else cell)(own) for column, own in zip(grid.columns, cells)) + r" \\"
        )

    pieces = batched(grid.rows, _ROWS_A_TABLE)
    piece, heading = next(pieces, []), " & ".join(cell(column.name) for column in grid.columns) + r" \\"
    yield r"\begin{center}"
    yield from [rf"\textbf{{{prose(grid.title)}}}\par\nopagebreak\smallskip"] * bool(grid.title)
    yield r"\renewcommand{\arraystretch}{1.25}"
    while piece:
        yield rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in grid.columns)}}}"
        yield from (r"\hline", heading, r"\hline", *map(row, piece))
        piece = next(pieces, [])
        yield from (r"\hline", *map(row, grid.footer)) if grid.footer and not piece else ()
        yield from (r"\hline", r"\end{tabular}" + r"\par" * bool(piece))
    yield r"\end{center}"
