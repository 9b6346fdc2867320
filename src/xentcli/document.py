"""A report as plain data. Every string in it is text: a renderer escapes it, and never interprets it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:  # --help does not wait for numpy
    from xentcli.core.arrays import Array
    from xentcli.core.batch import TextColumn

Row = Sequence[str]


@dataclass(eq=False)
class Formula:
    title: str
    text: str
    latex: str


@dataclass(eq=False)
class Column:
    name: str
    is_text: bool = False  # names go on the left and may be shortened; numbers never are
    is_kept_whole: bool = False  # for text that is no name, such as a verdict
    min_width: int = 0  # for rows that are streamed, and so cannot be measured first
    bars: Sequence[float] = ()  # from 0 to 1, to draw beside this column's own numbers
    bar_starts: Sequence[float] = ()  # if not at 0
    longest_bar: int = 20


@dataclass(eq=False)
class Streamed:
    """More rows than should be held at once, as chunks of columns."""

    chunks: Iterable[Sequence[Sequence[str]]]

    def __iter__(self) -> Iterator[Row]:
        return (row for columns in self.chunks for row in zip(*columns))


@dataclass(eq=False)
class Grid:
    columns: list[Column]
    rows: Iterable[Row]
    footer: Sequence[Row] = ()
    title: str = ""
    marked: Sequence[int] = ()  # the rows to pick out: the true class, or the winner


@dataclass(eq=False)
class Equation:
    """Steps joined by equals signs."""

    steps: list[str]
    is_answer: bool = False


@dataclass(eq=False)
class Facts:
    pairs: list[tuple[str, str]]


@dataclass(eq=False)
class Paragraph:
    text: str


@dataclass(eq=False)
class Command:
    """A line to paste into a shell."""

    text: str


@dataclass(eq=False)
class Outline:
    """A tree: each entry's depth and its text, depth first."""

    entries: Iterable[tuple[int, str]]


@dataclass(eq=False)
class Passage:
    """Lines of text, as pieces that each have a shade from 0 to 1. One piece of each line is picked out."""

    lines: Sequence[tuple[Sequence[tuple[str, float]], int]]


Part = Formula | Passage | Grid | Equation | Facts | Paragraph | Command | Outline
Cells: TypeAlias = "Array | TextColumn | list[str]"


@dataclass(eq=False)
class Records:
    """Rows at full precision, as chunks of columns. In JSON, a list of objects."""

    header: Sequence[str]
    chunks: Iterable[Sequence[Cells]]


@dataclass(eq=False)
class Nested:
    """A tree for JSON: each node's depth and fields, depth first. Its children go under `children`."""

    nodes: Iterable[tuple[int, dict[str, Any]]]


@dataclass(eq=False)
class Line:
    name: str
    x: "Array"
    y: "Array"
    style: str = "curve"  # or guide, markers, steps
    ends: "tuple[Array, Array] | None" = None  # of each point's interval


@dataclass(eq=False)
class Panel:
    title: str
    x_label: str
    y_label: str
    lines: list[Line] = field(default_factory=list)
    points: list[tuple[float, float, str]] = field(default_factory=list)
    categories: Sequence[str] = ()  # down the side, for bars or intervals
    bars: list[tuple[str, Sequence[float]]] = field(default_factory=list)
    spans: Sequence[tuple[float, float]] = ()  # a start and a length for each category
    tree: Sequence[tuple[int, str, str]] = ()  # each node's depth, the branch that leads to it, and its text
    intervals: Sequence[tuple[float, Sequence[float] | None]] = ()


@dataclass(eq=False)
class RowStream:
    """Where rows go as they are read, in the formats that have no layout."""

    text: Callable[[Sequence[Cells]], str]  # in any thread
    write: Callable[[str], None]


@dataclass(eq=False)
class Report:
    measure: str
    unit: str
    parts: list[Part] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    values: Iterable["Array"] = ()  # for -q
    fields: dict[str, Any] = field(default_factory=dict)  # for JSON
    records: Records | None = None  # for CSV
    picture: list[Panel] = field(default_factory=list)
    roles: list[tuple[str, str]] = field(default_factory=list)  # what was read as what
    check: list[str] = field(default_factory=list)  # what --expect found
    missed: bool = False
    peak: float | None = None  # the highest of the values, if they were streamed
    failures: list[str] = field(default_factory=list)  # why each gate failed

    def in_reading_order(self) -> list[Part]:
        return [*self.parts[:1], *([Facts(self.roles)] if self.roles else []), *self.parts[1:]]

    @property
    def statements(self) -> list[str]:
        """The roles and the notes, for outputs that have no layout."""
        return [f"{label}: {text}." for label, text in self.roles] + self.notes
