"""A report for a person at a terminal, drawn with rich. All text goes in as `Text`, so none is read as markup."""

import io
import re
from collections.abc import Iterator
from itertools import chain, islice

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.panel import Panel
from rich.rule import Rule
from rich.table import Table
from rich.text import Text
from rich.theme import Theme
from rich.tree import Tree

from xentcli.document import Command, Equation, Facts, Formula, Grid, Outline, Paragraph, Part, Passage, Report
from xentcli.errors import Hint
from xentcli.render.terminal_grid import INDENT, FittedGrid
from xentcli.render.text import DEEPEST_INDENT, Alphabet, indented, packed, spaced

_WIDEST_TEXT, _WIDEST_LABEL = 100, 24
_MOST_NODES_DRAWN = 1000
_NUMBER = re.compile(r"\S*\d[!-~]*")
_SHADES = ["", *(f"black on color({colour})" for colour in (230, 223, 216, 209, 203))]
_THEME = Theme(
    {
        "title": "bold cyan",
        "heading": "bold",
        "label": "cyan",
        "answer": "bold green",
        "frame": "green",
        "miss": "bold red",
        "marked": "bold yellow",
        "quiet": "dim",
        "command": "bold cyan",
    }
)


class Terminal:
    def __init__(self, encoding: str | None, width: int, *, colour: bool) -> None:
        self.alphabet, self.width, self.text_width = Alphabet(encoding), width, min(width, _WIDEST_TEXT)
        unused = io.TextIOWrapper(io.BytesIO(), self.alphabet.encoding)  # tells rich which symbols it may draw
        self.console = Console(file=unused, theme=_THEME, color_system="256" if colour else None, legacy_windows=False)

    def lines(self, report: Report) -> Iterator[str]:
        blocks = [*map(self._part, report.in_reading_order())]
        if report.notes:
            blocks.append(
                self._hanging(
                    [("Hint:" if isinstance(note, Hint) else "Note:", note) for note in report.notes], style="quiet"
                )
            )
        if report.check:
            verdict = self._paragraph(report.check[0], "miss" if report.missed else "answer")
            blocks.append(chain(verdict, self._hanging([("-", line) for line in report.check[1:]], indent=INDENT)))
        return spaced(blocks)

    def _drawn(self, renderable: RenderableType, width: int) -> Iterator[str]:
        self.console.width = width
        with self.console.capture() as captured:
            self.console.print(renderable)
        return map(str.rstrip, captured.get().split("\n")[:-1])

    def _text(self, text: str, style: str = "") -> Text:
        return Text(self.alphabet.safe(text), style, overflow="fold")

    def _room_for(self, texts: list[str], margin: int) -> int:
        """The width to wrap at: the terminal's, unless that would break a number."""
        numbers = (number for text in texts for number in _NUMBER.findall(self.alphabet.safe(text)))
        return max(self.text_width, margin + min(max(map(len, numbers), default=8), _WIDEST_TEXT))

    def _part(self, part: Part) -> Iterator[str]:
        match part:
            case Formula(title, text):
                rule = Rule(self._text(title, "title"), characters=self.alphabet.fit("─"), style="quiet", align="left")
                yield from self._drawn(rule, max(self.text_width, len(title) + 4))
                yield from self._paragraph(text, indent=INDENT)
            case Grid():
                yield from self._paragraph(part.title, "heading") if part.title else ()
                grid = FittedGrid(part, self.width, self.alphabet)
                if grid.is_long:
                    yield from grid.plain_lines()
                else:
                    yield from spaced(self._drawn(table, width) for table, width in grid.tables())
            case Equation():
                yield from self._equation(part)
            case Facts(pairs):
                yield from self._hanging(pairs, indent=INDENT, gap=3, label_style="label")
            case Paragraph(text):
                yield from self._paragraph(text)
            case Command(text):  # on one line, so that it can be copied
                line = self._text(" " * INDENT + text, "command")
                yield from self._drawn(line, line.cell_len)
            case Passage(lines):
                for pieces, picked in lines:
                    line = Text(overflow="fold")
                    for place, (piece, shade) in enumerate(pieces):
                        shaded = self._text(
                            f"⟦{piece}⟧" if place == picked else piece, _SHADES[round(shade * (len(_SHADES) - 1))]
                        )
                        line.append_text(shaded)
                    yield from self._drawn(Padding.indent(line, INDENT), self.text_width)
            case Outline():
                yield from self._tree(part)

    def _paragraph(self, text: str, style: str = "", indent: int = 0) -> Iterator[str]:
        return self._drawn(Padding.indent(self._text(text, style), indent), self._room_for([text], indent))

    def _hanging(
        self, pairs: list[tuple[str, str]], *, indent: int = 0, gap: int = 1, style: str = "", label_style: str = ""
    ) -> Iterator[str]:
        """Texts that each wrap beside their label."""
        if not pairs:
            return iter(())
        grid, margin = self._labelled(pairs, gap, style, label_style)
        width = self._room_for([text for _, text in pairs], indent + margin)
        if width > self.width:
            stacked = (
                (self._paragraph(label, label_style or style), self._paragraph(text, style, INDENT))
                for label, text in pairs
            )
            return chain.from_iterable(chain.from_iterable(stacked))
        return self._drawn(Padding.indent(grid, indent), width)

    def _labelled(self, pairs: list[tuple[str, str]], gap: int, style: str, label_style: str = "") -> tuple[Table, int]:
        """The grid, and the width of its labels."""
        labels = [self._text(label, label_style or style) for label, _ in pairs]
        widest = min(max(label.cell_len for label in labels), _WIDEST_LABEL)
        grid = Table.grid()
        grid.add_column(width=widest + gap)
        for label, (_, text) in zip(labels, pairs):
            grid.add_row(Padding(label, (0, gap, 0, 0)), self._text(text, style))
        return grid, widest + gap

    def _equation(self, equation: Equation) -> Iterator[str]:
        """On one line if it fits, else with its equals signs one under another. The answer is framed."""
        (name, *steps), style = equation.steps, "answer" if equation.is_answer else ""
        margin = INDENT + 2 * equation.is_answer
        body: RenderableType = self._text(" = ".join(equation.steps), style)
        if margin + cell_len(str(body)) > self.text_width:
            steps, is_short = packed(steps), cell_len(name) <= _WIDEST_LABEL // 2
            labels = [
                f"{name} =" if is_short else "  =",
                *[" " * cell_len(name) + " =" if is_short else "  ="] * len(steps),
            ]
            grid, hang = self._labelled(list(zip(labels, steps)), 1, style)
            body, margin = grid if is_short else Group(self._text(name, style), grid), margin + hang
        width = self._room_for(steps, margin)
        if width > self.width:  # a frame and a hanging indent leave a number no room
            return chain(self._paragraph(name, style), *(self._paragraph(f"= {step}", style) for step in steps))
        framed = (
            Panel.fit(body, box.ROUNDED, border_style="frame") if equation.is_answer else Padding.indent(body, INDENT)
        )
        return self._drawn(framed, width)

    def _tree(self, outline: Outline) -> Iterator[str]:
        entries = iter(outline.entries)
        first = list(islice(entries, _MOST_NODES_DRAWN + 1))
        if len(first) > _MOST_NODES_DRAWN or max(depth for depth, _ in first) > DEEPEST_INDENT:
            for depth, text in indented(chain(first, entries)):
                yield " " * INDENT * (depth + 1) + self.alphabet.safe(text)
            return
        path, width = list[Tree](), self.text_width
        for depth, text in first:
            label = self._text(text)
            path[depth:] = [path[depth - 1].add(label) if depth else Tree(label, guide_style="quiet")]
            width = max(width, self._room_for([text], INDENT + 4 * depth))
        yield from self._drawn(Padding.indent(path[0], INDENT), width)
