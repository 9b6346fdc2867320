"""A table fitted to the terminal. A name may be shortened; a number never is."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

from rich.bar import Bar
from rich.box import Box
from rich.cells import cell_len, set_cell_size
from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from xentcli.document import Column, Grid, Row, Streamed
from xentcli.render.text import Alphabet, figures_at_end, shortened

INDENT = 2
_NARROWEST_NAME, _WIDEST_NAME, _WIDEST_HEADING = 12, 40, 24
_SHORTEST_NAME = 8  # before a threshold
_SHORTEST_BAR = 6
_MOST_CELLS_DRAWN = 3000  # rich takes a tenth of a millisecond for each
_RULES = "\n".join(["    ", "    ", " ── ", "    ", " ── ", " ── ", "    ", "    "])

Columns = Sequence[Sequence[str]]


def _is_narrow(cells: Sequence[str]) -> bool:
    """Whether each character takes one cell."""
    return "".join(cells).replace("−", "").isascii()


class FittedGrid:
    def __init__(self, grid: Grid, width: int, alphabet: Alphabet) -> None:
        self.grid, self.width, self.alphabet = grid, width, alphabet
        self.is_streamed = isinstance(grid.rows, Streamed)
        self.chunks = iter(grid.rows.chunks if isinstance(grid.rows, Streamed) else [list(zip(*grid.rows))])
        self.first: Columns = next(self.chunks, []) or [()] * len(grid.columns)
        self.is_long = self.is_streamed or len(self.first[0]) * len(grid.columns) > _MOST_CELLS_DRAWN
        self.cell_widths = [self._cell_width(index) for index in range(len(grid.columns))]
        self.widths = list(map(self._with_heading, grid.columns, self.cell_widths))
        every_column, has_bars = range(len(self.widths)), any(column.bars for column in grid.columns)
        self.gap = 3 if self._span(every_column, 3) + has_bars * _SHORTEST_BAR < width else 2
        self._shorten_names()

    def _cell_width(self, index: int) -> int:
        cells = self._safe([*self.first[index], *(row[index] for row in self.grid.footer)])
        return max(map(len if _is_narrow(cells) else cell_len, cells), default=0)

    def _with_heading(self, column: Column, width: int) -> int:
        width = max(width, column.min_width, min(cell_len(self.alphabet.safe(column.name)), _WIDEST_HEADING))
        return min(width, _WIDEST_NAME) if column.is_text else width

    def _safe(self, cells: Sequence[str]) -> Sequence[str]:
        joined = "".join(cells)
        is_plain = joined.isprintable() and (self.alphabet.is_full or joined.isascii())
        return cells if is_plain else [self.alphabet.safe(cell) for cell in cells]

    def _span(self, columns: Sequence[int], gap: int) -> int:
        return INDENT + sum(self.widths[column] + gap for column in columns) - gap

    def _shorten_names(self) -> None:
        floors = {index: self._narrowest(index) for index, column in enumerate(self.grid.columns) if column.is_text}
        for index, floor in floors.items():
            self.widths[index] = max(self.widths[index], min(floor, self.cell_widths[index]))
        excess = self._span(range(len(self.widths)), self.gap) - self.width
        while excess > 0 and (names := [index for index, floor in floors.items() if self.widths[index] > floor]):
            self.widths[max(names, key=self.widths.__getitem__)] -= 1
            excess -= 1

    def _narrowest(self, index: int) -> int:
        if self.grid.columns[index].is_kept_whole:
            return self.cell_widths[index]
        figures = (figures_at_end(self.alphabet.safe(cell)) for cell in self.first[index][:_MOST_CELLS_DRAWN])
        return max(_NARROWEST_NAME, max(map(len, figures), default=0) + _SHORTEST_NAME)

    def _panels(self) -> list[list[int]]:
        """The columns in groups that fit, each led by the first. Streamed rows can be written only once."""
        panels, span = [[0]], self._span([0], self.gap)
        for column, width in enumerate(self.widths[1:], 1):
            if not self.is_streamed and len(panels[-1]) > 1 and span + self.gap + width > self.width:
                panels.append([0])
                span = self._span([0], self.gap)
            panels[-1].append(column)
            span += self.gap + width
        return panels

    def _fitted(self, cell: str, index: int) -> str:
        return shortened(self.alphabet.safe(cell), self.widths[index], self.alphabet.fit("…"))

    def tables(self) -> Iterator[tuple[RenderableType, int]]:
        """Each with the width that it needs."""
        for panel in self._panels():
            bars = self._widen_for_bars(panel)
            table = Table(box=Box(self.alphabet.fit(_RULES), ascii=True), show_edge=False, pad_edge=False)
            table.padding, table.border_style, table.header_style = (0, 0, 0, self.gap - 1), "quiet", "heading"
            for index in panel:
                side: Literal["left", "right"] = (
                    "left" if self.grid.columns[index].is_text or index in bars else "right"
                )
                heading = Text(self._fitted(self.grid.columns[index].name, index))
                heading.align(side, self.widths[index])  # which sets the width, as min_width does not in rich 13
                table.add_column(heading, justify=side, no_wrap=True)
            rows: list[Row] = list(zip(*self.first))
            for number, row in enumerate(rows):
                style = "marked" if number in self.grid.marked else ""
                table.add_row(*(self._cell(row, index, bars.get(index), number) for index in panel), style=style)
            table.add_section()
            for row in self.grid.footer:
                table.add_row(*(self._cell(row, index, bars.get(index)) for index in panel), style="heading")
            pointers = [self.alphabet.fit("▸") * (number in self.grid.marked) for number in range(len(rows))]
            beside = Table.grid()
            beside.add_column(width=INDENT, style="marked")
            beside.add_row("\n".join(["", "", *pointers]), table)
            yield beside, self._span(panel, self.gap)

    def _widen_for_bars(self, panel: list[int]) -> dict[int, int]:
        """The length of each column's bars, where there is room. They share its heading with its numbers."""
        columns = [index for index in panel if self.grid.columns[index].bars]
        spare = self.width - self._span(panel, self.gap) + sum(self.widths[i] - self.cell_widths[i] for i in columns)
        if (
            not columns
            or (length := min(spare // len(columns) - 1, self.grid.columns[columns[0]].longest_bar)) < _SHORTEST_BAR
        ):
            return {}
        for index in columns:
            self.widths[index] = max(self.widths[index], self.cell_widths[index] + 1 + length)
        return dict.fromkeys(columns, length)

    def _cell(self, row: Row, index: int, bar_length: int | None, number: int | None = None) -> RenderableType:
        text, column = self._fitted(row[index], index), self.grid.columns[index]
        if bar_length is None:
            return Text(text)
        figure = Text(text.rjust(self.cell_widths[index]) + " ")
        if number is None or number >= len(column.bars):
            return figure
        end, start = column.bars[number], column.bar_starts[number] if column.bar_starts else 0
        colour = "yellow" if number in self.grid.marked else "cyan"
        bar: RenderableType = Bar(1, start, end, width=bar_length, color=colour)
        if not self.alphabet.is_full:
            bar = Text(("#" * (round(end * bar_length) - round(start * bar_length))).rjust(round(end * bar_length)))
        both = Table.grid()
        both.add_row(figure, bar)
        return both

    def plain_lines(self) -> Iterator[str]:
        """For more rows than rich draws quickly."""
        for number, panel in enumerate(self._panels()):
            rule = " " * INDENT + self.alphabet.fit("─") * (self._span(panel, self.gap) - INDENT)
            headings = [[self._fitted(column.name, index)] for index, column in enumerate(self.grid.columns)]
            yield from [""] * bool(number) + [self._plain_rows(headings, panel), rule]
            yield from (
                self._plain_rows(columns, panel)
                for columns in chain([self.first], self.chunks)
                if columns and columns[0]
            )
            if self.grid.footer:
                yield from (rule, self._plain_rows(list(zip(*self.grid.footer)), panel))

    def _plain_rows(self, columns: Columns, panel: list[int]) -> str:
        """Narrow cells are padded by one format for the whole row; only the others are measured one by one."""
        cells, slots = [], []
        for index in panel:
            own, width, is_text = self._safe(columns[index]), self.widths[index], self.grid.columns[index].is_text
            if is_text and (not _is_narrow(own) or max(map(len, own)) > width):
                padded = {cell: set_cell_size(self._fitted(cell, index), width) for cell in set(own)}
                own, width = [padded[cell] for cell in own], 0
            cells.append(own)
            slots.append(f"%{'-' * is_text}{width or ''}s")
        return "\n".join(map(str.rstrip, map((" " * INDENT + (" " * self.gap).join(slots)).__mod__, zip(*cells))))
