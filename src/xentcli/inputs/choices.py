"""What the user said about how to read the input."""

from dataclasses import dataclass, field

from xentcli.core.conventions import Conventions
from xentcli.errors import UsageError
from xentcli.tables.table import FileOptions

BY_POSITION = "none"  # given to --id-col
_TABLE_OPTIONS = ("true_col", "pred_col", "col", "id_col", "weight_col", "by")


@dataclass(eq=False)
class Choices:
    conventions: Conventions = field(default_factory=Conventions)
    read: FileOptions = field(default_factory=FileOptions)
    true_col: str | None = None
    pred_col: tuple[str, ...] = ()
    col: str | None = None
    id_col: str | None = None
    weight_col: str | None = None
    by: str | None = None
    columns: bool = False
    classes: list[str] | None = None
    positive: str | None = None
    class_weights: str | None = None
    ignore_label: str | None = None
    skip_missing: bool = False
    row_names: bool = True  # whether the output names its rows, which costs a column's reading

    @property
    def need_rows(self) -> bool:
        """Whether an option only makes sense with a prediction in each row."""
        per_row = self.weight_col, self.by, self.positive, self.class_weights, self.ignore_label
        return self.conventions.binary or any(option is not None for option in per_row)

    def refuse_table_options(self) -> None:
        for name in _TABLE_OPTIONS:
            if getattr(self, name):
                option = "--" + name.replace("_", "-")
                raise UsageError(f"{option} picks a column of a table, but the input is typed.", f"Drop {option}.")

    def refuse_for_densities(self) -> None:
        self.refuse_table_options()
        if self.conventions != Conventions() or self.classes or self.class_weights:
            problem = "Options such as --logits, --normalize and --clip apply to lists, not to a continuous family."
            raise UsageError(problem, "Drop them.")
