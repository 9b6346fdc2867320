"""How the input is to be read: the role of each column, and how the rows of several tables pair."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from xentcli.core.batch import Adjustments
from xentcli.core.conventions import Conventions
from xentcli.errors import Fix
from xentcli.read.options import Options
from xentcli.tables.preview import Preview


@dataclass(frozen=True)
class Selection:
    """Some columns of a table."""

    preview: Preview
    positions: Sequence[int]
    name: str = ""  # of a model
    listed: bool = False  # by the user, whose order then holds unless the names say otherwise

    @property
    def width(self) -> int:
        return self.preview.width(self.positions)

    @property
    def class_names(self) -> Sequence[str] | None:
        return self.preview.class_names(self.positions)

    @property
    def is_one_column(self) -> bool:
        """Of single values, and not of lists."""
        return len(self.positions) == 1 and self.preview.kinds[self.positions[0]] != "list"

    def described(self, *, with_table: bool = True) -> str:
        preview = self.preview
        if not preview.table.has_header and len(self.positions) == len(preview.columns):
            return preview.table.name
        return preview.described(self.positions) + f" of {preview.table.name}" * with_table


@dataclass(frozen=True)
class Witness:
    """A column of each of two tables, which must agree on every row if those pair by position."""

    first: Selection
    second: Selection
    fixes: Sequence[Fix]


@dataclass(frozen=True, kw_only=True)
class Plan:
    options: Options
    conventions: Conventions
    models: Sequence[Selection]
    truths: Sequence[Selection] = ()  # none for a one-sided command; any after the first must agree with it
    labels: Sequence[str] | None = None  # those in the preview, if the truth is labels
    keys: Sequence[Selection] = ()  # each table's, if rows pair on them
    witnesses: Sequence[Witness] = ()
    unmatched_keys: Sequence[Selection] = ()  # which cast doubt on a pairing by position
    even_weights: Sequence[Selection] = ()  # named as weights, and left out on condition that they never vary
    row_names: Selection | None = None
    mask: Selection | None = None
    shift: bool = False  # each row is scored on the next one's label
    sequence_ids: Selection | None = None
    first_row_is_truth: bool = False
    whole_counts: bool = False  # the first rows hold counts, so the rest must too
    notes: Sequence[str] = ()
    adjustments: Adjustments = field(default_factory=Adjustments)  # made to columns that were read whole

    @property
    def previews(self) -> list[Preview]:
        return list(dict.fromkeys(columns.preview for columns in (*self.truths, *self.models, self.mask) if columns))
