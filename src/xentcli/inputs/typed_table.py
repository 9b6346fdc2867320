"""Typed rows in the shape of a table, so that they can stand beside a real one."""

from collections.abc import Iterator, Sequence

from xentcli.core.exact import to_floats
from xentcli.inputs.frames import Side
from xentcli.inputs.given import Given
from xentcli.tables.preview import Preview
from xentcli.tables.table import Block, Pending, RowsBlock, Table


class TypedTable(Table):
    """Typed rows that stand beside a real table."""

    line_word = "row"

    def __init__(self, name: str, header: Sequence[str] | None, rows: list[list[str]]) -> None:
        super().__init__(name)
        self.has_header = header is not None
        self.columns = list(header or map(str, range(1, len(rows[0]) + 1)))
        self.block = RowsBlock(rows, range(1, len(rows) + 1))

    def head(self) -> Iterator[Block]:
        yield self.block

    def blocks(self, columns: Sequence[int]) -> Iterator[Pending]:
        yield lambda: self.block


def typed_side(source: Given | list[str]) -> Side:
    if isinstance(source, list):
        return Side(Preview(TypedTable("--label", None, [[label] for label in source])), constant=len(source) == 1)
    rows = [list(map(repr, row)) for row in to_floats(source.values).tolist()]
    return Side(Preview(TypedTable(source.title, source.names, rows)), constant=source.rows == 1, exact=source.values)
