"""Tables and wrapped text in terminal cells. A name may be shortened to fit; a number never is."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

from rich.cells import cell_len, chop_cells, set_cell_size

from xentcli.document import Grid, Streamed
from xentcli.render.text import Alphabet

INDENT = "  "
_NARROWEST_NAME, _WIDEST_NAME, _WIDEST_HEADING = 12, 40, 24
_SHORTEST_BAR, _LONGEST_BAR = 6, 20
_EIGHTHS = " ▏▎▍▌▋▊▉"

Columns = Sequence[Sequence[str]]
Paint = Callable[[str, str], str]


def wrapped(words: Iterable[str], width: int, first: str = "", rest: str = "") -> Iterator[str]:
    """Lines of words. A long word is broken only if it is in a script that is written without spaces."""
    line, empty = first, True
    for word in words:
        unspaced = cell_len(word) > len(word) and cell_len(rest + word) > width
        for piece in chop_cells(word, max(width - len(rest), 2)) if unspaced else [word]:
            if not empty and cell_len(line) + 1 + cell_len(piece) > width:
                yield line
                line, empty = rest, True
            line, empty = line + ("" if empty else " ") + piece, False
    yield line


def _is_narrow(cells: Sequence[str]) -> bool:
    """Whether each character takes one cell."""
    return "".join(cells).replace("−", "").isascii()


class GridLayout:
    def __init__(self, grid: Grid, width: int, alphabet: Alphabet, paint: Paint) -> None:
        self.grid, self.width, self.alphabet, self.paint = grid, width, alphabet, paint
        self.streamed = isinstance(grid.rows, Streamed)
        self.chunks = iter(grid.rows.chunks if isinstance(grid.rows, Streamed) else [list(zip(*grid.rows))])
        self.first: Columns = next(self.chunks, [])
        self.header = [column.name for column in grid.columns]
        self.widths = [self._natural_width(index) for index in range(len(grid.columns))]
        self.gap = 3 if self._span(range(len(self.widths)), 3) + bool(grid.bars) * _SHORTEST_BAR < width else 2
        self._shorten_names()

    def _natural_width(self, index: int) -> int:
        column = self.grid.columns[index]
        cells = self._safe([*(self.first[index] if self.first else ()), *(row[index] for row in self.grid.footer)])
        widest = max(map(len if _is_narrow(cells) else cell_len, cells), default=0)
        widest = max(widest, column.min_width, min(cell_len(self.alphabet.safe(column.name)), _WIDEST_HEADING))
        return min(widest, _WIDEST_NAME) if column.is_text else widest

    def _safe(self, cells: Sequence[str]) -> Sequence[str]:
        joined = "".join(cells)
        plain = joined.isprintable() and (self.alphabet.is_full or joined.isascii())
        return cells if plain else [self.alphabet.safe(cell) for cell in cells]

    def _span(self, columns: Iterable[int], gap: int) -> int:
        return len(INDENT) + sum(self.widths[column] + gap for column in columns) - gap

    def _shorten_names(self) -> None:
        names = [i for i, column in enumerate(self.grid.columns) if column.is_text]
        while names and self._span(range(len(self.widths)), self.gap) > self.width:
            widest = max(names, key=self.widths.__getitem__)
            if self.widths[widest] <= _NARROWEST_NAME:
                return
            self.widths[widest] -= 1

    def _panels(self) -> list[list[int]]:
        """The columns in groups that fit, each led by the first. Streamed rows can be written only once."""
        if self.streamed:
            return [list(range(len(self.widths)))]
        panels, span = [[0]], self._span([0], self.gap)
        for column, width in enumerate(self.widths[1:], 1):
            if len(panels[-1]) > 1 and span + self.gap + width > self.width:
                panels.append([0])
                span = self._span([0], self.gap)
            panels[-1].append(column)
            span += self.gap + width
        return panels

    def lines(self) -> Iterator[str]:
        panels = self._panels()
        for panel in panels:
            span = self._span(panel, self.gap)
            rule = INDENT + self.paint(self.alphabet.fit("─") * (span - len(INDENT)), "rule")
            if panel is not panels[0]:
                yield ""
            yield self.paint(self._rows([[name] for name in self.header], panel, header=True)[0].rstrip(), "heading")
            yield rule
            room = min(self.width - span - self.gap, _LONGEST_BAR)
            bars = iter(self.grid.bars if panel is panels[-1] and room >= _SHORTEST_BAR else ())
            for columns in filter(None, chain([self.first], self.chunks)):
                rows = self._rows(columns, panel)
                for index, share in zip(range(len(rows)), bars):
                    rows[index] += " " * self.gap + self.paint(self._bar(share, room), "bar")
                yield "\n".join(map(str.rstrip, rows))
            if self.grid.footer:
                yield rule
                yield from map(str.rstrip, self._rows(list(zip(*self.grid.footer)), panel))

    def _rows(self, columns: Columns, panel: list[int], *, header: bool = False) -> list[str]:
        """Plain cells are padded by one format for the whole row; only the others are measured one by one."""
        cells, slots = [], []
        for index in panel:
            own, width, is_text = self._safe(columns[index]), self.widths[index], self.grid.columns[index].is_text
            may_cut = is_text or header
            if not _is_narrow(own) or (may_cut and max(map(len, own)) > width):
                padded = {cell: self._padded(cell, width, is_text, may_cut) for cell in set(own)}
                own, width = [padded[cell] for cell in own], 0
            cells.append(own)
            slots.append(f"%{'-' * is_text}{width or ''}s")
        return list(map((INDENT + (" " * self.gap).join(slots)).__mod__, zip(*cells)))

    def _padded(self, cell: str, width: int, is_text: bool, may_cut: bool) -> str:
        if may_cut and cell_len(cell) > width:
            dots = self.alphabet.fit("…")
            tail = cell[-min(4, width // 4) :] if width >= 8 else ""  # long names often differ only at their end
            cell = set_cell_size(cell, width - len(dots) - cell_len(tail)).rstrip() + dots + tail
        spaces = " " * (width - cell_len(cell))
        return cell + spaces if is_text else spaces + cell

    def _bar(self, share: float, room: int) -> str:
        whole, eighths = divmod(round(share * room * 8), 8)
        if not self.alphabet.is_full:
            return "#" * round(share * room)
        return "█" * whole + _EIGHTHS[eighths].strip()
