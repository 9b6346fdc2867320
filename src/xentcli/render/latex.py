"""A report to paste into a LaTeX document. It needs no package."""

import re
import unicodedata
from collections.abc import Iterator

from xentcli.document import Command, Equation, Facts, Formula, Grid, Outline, Paragraph, Part, Report, Row
from xentcli.render.text import batched, indented, spaced, visible

_ROWS_A_TABLE = 40  # a tabular cannot break across pages
_SIGNS = {"−": "-", "·": r"\cdot", "‖": r"\|", "∫": r"\int", "½": r"\frac{1}{2}", "<": "<", ">": ">", "|": "|"}
_RELATIONS = {"≤": r"\le", "≥": r"\ge", "→": r"\to", "±": r"\pm", "∞": r"\infty", "×": r"\times"}
_SCRIPTS = {"₂": "{}_2", "₁": "{}_1", "₀": "{}_0", "²": "{}^2"}


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return "\\" + (name.title() if letter.isupper() else name)


_MATH = _SIGNS | _RELATIONS | _SCRIPTS | {each: _greek(each) for each in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"}
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}", "…": r"\ldots{}", "–": r"\textendash{}"}
    | {symbol: rf"\ensuremath{{{command}}}" for symbol, command in _MATH.items()}
)
_BEYOND_LATIN = re.compile(r"[^\x00-\u017f]")
_NEEDS_FONT = "% Some names need a font beyond Latin: use xelatex or lualatex (for Chinese, with the ctex package)."


def escape(text: str) -> str:
    escaped = unicodedata.normalize("NFC", visible(text)).translate(_ESCAPES).replace("--", "-{}-")
    return re.sub(r"(?<![\w}-])-(?=\d|inf)", r"\\ensuremath{-}", escaped)


def lines(report: Report) -> Iterator[str]:
    warned = False
    for line in _lines(report):
        if not warned and _BEYOND_LATIN.search(line):
            warned = True
            yield _NEEDS_FONT
        yield line


def _lines(report: Report) -> Iterator[str]:
    yield from spaced(map(_part, report.in_reading_order()))
    for note in report.notes:
        yield from ("", rf"\noindent\emph{{Note: {escape(note)}}}")
    for line in report.check:
        yield from ("", rf"\noindent {escape(line)}")


def _part(part: Part) -> Iterator[str]:
    match part:
        case Formula(title, _, latex):
            yield from (rf"\par\medskip\noindent\textbf{{{title}}}", rf"\[ {latex} \]")
        case Grid(columns, rows, footer, title):
            pieces = batched(rows, _ROWS_A_TABLE)
            piece = next(pieces, [])
            yield r"\begin{center}"
            yield from [rf"\textbf{{{escape(title)}}}\par\nopagebreak\smallskip"] * bool(title)
            while piece:
                yield rf"\begin{{tabular}}{{{''.join('l' if column.is_text else 'r' for column in columns)}}}"
                yield from (r"\hline", _row([column.name for column in columns]), r"\hline", *map(_row, piece))
                piece = next(pieces, [])
                yield from (r"\hline", *map(_row, footer)) if footer and not piece else ()
                yield from (r"\hline", r"\end{tabular}" + r"\par" * bool(piece))
            yield r"\end{center}"
        case Equation(steps, is_answer):
            text = escape(" = ".join(steps))
            yield (
                rf"\begin{{center}}{{\bfseries\boldmath {text}}}\end{{center}}"
                if is_answer
                else rf"\begin{{center}}{text}\end{{center}}"
            )
        case Facts(pairs):
            yield r"\begin{description}"
            yield from (rf"\item[{escape(label)}] {escape(text)}" for label, text in pairs)
            yield r"\end{description}"
        case Paragraph(text):
            yield rf"\noindent {escape(text)}"
        case Command(text):
            yield rf"\begin{{flushleft}}\ttfamily {escape(text)}\end{{flushleft}}"
        case Outline(entries):
            yield r"\begin{flushleft}"
            yield from (rf"\hspace*{{{1.5 * depth:g}em}}{escape(text)}\par" for depth, text in indented(entries))
            yield r"\end{flushleft}"


def _row(cells: Row) -> str:
    return " & ".join(map(escape, cells)) + r" \\"
