"""A report for a person at a terminal."""

from collections.abc import Iterator

import click
from rich.cells import cell_len

from xentcli.document import Equation, Facts, Formula, Grid, Outline, Paragraph, Part, Report
from xentcli.render.layout import INDENT, GridLayout, wrapped
from xentcli.render.text import Alphabet, spaced

_WIDEST_TEXT = 100
_DEEPEST_DRAWN = 16
_STYLES = {
    "title": {"bold": True},
    "heading": {"bold": True},
    "answer": {"bold": True, "fg": "green"},
    "miss": {"bold": True, "fg": "red"},
    "rule": {"dim": True},
    "note": {"dim": True},
    "bar": {"fg": "cyan"},
}


class Terminal:
    def __init__(self, width: int, alphabet: Alphabet, *, colour: bool) -> None:
        self.width, self.alphabet, self.colour = width, alphabet, colour

    def paint(self, text: str, style: str) -> str:
        return click.style(text, **_STYLES[style]) if self.colour and text else text  # type: ignore[arg-type]

    def wrap(self, text: str, first: str = "", rest: str = "") -> Iterator[str]:
        return wrapped(self.alphabet.safe(text).split(" "), min(self.width, _WIDEST_TEXT), first, rest)

    def lines(self, report: Report) -> Iterator[str]:
        yield from spaced(map(self._part, report.in_reading_order()))
        if report.notes:
            yield ""
            for note in report.notes:
                yield from (self.paint(line, "note") for line in self.wrap(note, "Note: ", " " * 6))
        if report.check:
            yield ""
            yield from (self.paint(line, "miss" if report.missed else "answer") for line in self.wrap(report.check[0]))
            for line in report.check[1:]:
                yield from self.wrap(line, INDENT + "- ", INDENT * 2)

    def _part(self, part: Part) -> Iterator[str]:
        safe = self.alphabet.safe
        match part:
            case Formula(title, text):
                if len(title) + 3 + len(safe(text)) <= self.width:
                    yield f"{self.paint(title, 'title')}   {safe(text)}"
                else:
                    yield self.paint(title, "title")
                    yield from self.wrap(text, INDENT, INDENT * 2)
            case Grid():
                yield from (self.paint(line, "title") for line in self.wrap(part.title) if line)
                yield from GridLayout(part, self.width, self.alphabet, self.paint).lines()
            case Equation(steps, is_answer):
                hang = INDENT + " " * min(cell_len(safe(steps[0])) + 1, 12)
                pieces = [safe(steps[0]), *(f"= {safe(step)}" for step in steps[1:])]
                words = [
                    word
                    for piece in pieces
                    for word in (piece.split(" ") if cell_len(hang + piece) > self.width else [piece])
                ]
                for line in wrapped(words, self.width, INDENT, hang):
                    yield self.paint(line, "answer") if is_answer else line
            case Facts(pairs):
                widest = min(max(cell_len(safe(label)) for label, _ in pairs), 24)
                for label, text in pairs:
                    padding = " " * max(widest - cell_len(safe(label)), 0)
                    yield from self.wrap(text, f"{INDENT}{safe(label)}{padding}   ", INDENT + " " * (widest + 3))
            case Paragraph(text):
                yield from self.wrap(text)
            case Outline():
                yield from (INDENT + safe(line) for line in drawn(part))


def drawn(outline: Outline) -> Iterator[str]:
    """A tree with its branches. Far down, the depth is given as a number, so that lines stay short."""
    stems: list[str] = []
    for depth, is_last, text in outline.entries:
        del stems[max(depth - 1, 0) :]
        if depth:
            deep = f"(depth {depth}) " if depth > _DEEPEST_DRAWN else ""
            yield f"{''.join(stems[: _DEEPEST_DRAWN - 1])}{'└─ ' if is_last else '├─ '}{deep}{text}"
            stems.append("   " if is_last else "│  ")
        else:
            yield text
