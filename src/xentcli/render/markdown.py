"""A report to paste into notes."""

import re
from collections.abc import Iterator, Sequence

from xentcli.document import (
    Command,
    Equation,
    Facts,
    Formula,
    Grid,
    Outline,
    Paragraph,
    Part,
    Passage,
    Report,
    Row,
    Streamed,
)
from xentcli.errors import Hint
from xentcli.render.text import indented, spaced, visible

# An underscore inside a word is literal; a colon or a dot can begin an emoji or a link.
_ACTIVE = re.compile(r"[\\`*\[\]|$~!#@]|(?<![^\W_])_|_(?![^\W_])|:(?=[\w/+-])|(?<=www)\.")
_LIST_MARK = re.compile(r"^(\d*)([-+.)])(?= )")


def escape(text: str) -> str:
    escaped = _ACTIVE.sub(lambda found: "\\" + found[0], visible(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _line(text: str) -> str:
    return _LIST_MARK.sub(r"\1\\\2", escape(text))


def lines(report: Report) -> Iterator[str]:
    yield from spaced(map(_part, report.in_reading_order()))
    for note in report.notes:
        yield from ("", f"> {'Hint' if isinstance(note, Hint) else 'Note'}: {escape(note)}")
    if report.check:
        yield from ("", f"**{escape(report.check[0])}**", *[""] * (len(report.check) > 1))
        yield from (f"- {escape(line)}" for line in report.check[1:])


def _part(part: Part) -> Iterator[str]:
    match part:
        case Formula(title, _, latex):
            yield from (f"### {title}", "", f"$${_without_escaped_marks(latex)}$$")
        case Grid(columns, rows, footer, title):
            yield from (f"**{escape(title)}**", "") if title else ()
            yield _row([column.name for column in columns])
            yield "|" + "|".join(":---" if column.is_text else "---:" for column in columns) + "|"
            yield from map(_rows, rows.chunks) if isinstance(rows, Streamed) else map(_row, rows)
            yield from (_row(row, "**") for row in footer)
        case Equation(steps, is_answer):
            yield f"**{escape(' = '.join(steps))}**" if is_answer else _line(" = ".join(steps))
        case Facts(pairs):
            yield from (f"- **{escape(label)}:** {escape(text)}" for label, text in pairs)
        case Paragraph(text):
            yield _line(text)
        case Command(text):
            yield "    " + visible(text)  # an indented block has no fence for a name to close
        case Passage(passages):
            for pieces, picked in passages:
                before, own, after = (
                    "".join(text for text, _ in pieces[span])
                    for span in (slice(picked), slice(picked, picked + 1), slice(picked + 1, None))
                )
                yield f"- …{escape(f'{before}⟦{own}⟧{after}')}"
        case Outline(entries):
            yield from (f"{'  ' * depth}- {_line(text)}" for depth, text in indented(entries))


def _without_escaped_marks(latex: str) -> str:
    """GitHub takes a backslash before punctuation as Markdown's, and drops it."""
    return latex.replace(r"\,\|\,", r"\parallel").replace(r" \, ", " ")


def _rows(columns: Sequence[Sequence[str]]) -> str:
    """Many rows at once. Most columns have nothing to escape, which one look at the whole column shows."""
    escaped = [cells if escape(text := " ".join(set(cells))) == text else map(escape, cells) for cells in columns]
    return "| " + " |\n| ".join(map(" | ".join, zip(*escaped))) + " |"


def _row(cells: Row, emphasis: str = "") -> str:
    return "| " + " | ".join(cell and emphasis + escape(cell) + emphasis for cell in cells) + " |"
