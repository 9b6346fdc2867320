"""What the user said about the input. Each field has the name of its option, so that a `Fix` can set it."""

from dataclasses import dataclass
from fractions import Fraction

from xentcli.core.conventions import Conventions, Scale
from xentcli.errors import Fix, UsageError
from xentcli.tables.table import FileOptions
from xentcli.text.lists import split_labels

NONE = "none"  # given to --id-col or --weight-col
_SCALES: tuple[Scale, ...] = ("logits", "logprobs", "odds")


@dataclass(frozen=True, kw_only=True)
class Options:
    arguments: tuple[str, ...] = ()
    true: str | None = None
    label: str | None = None
    pred: tuple[str, ...] = ()

    logits: bool = False
    logprobs: bool = False
    odds: bool = False
    true_logits: bool = False
    normalize: bool = False
    binary: bool = False
    clip: Fraction | None = None
    smooth: Fraction | None = None
    temperature: Fraction | None = None
    sum: bool = False

    classes: str | None = None
    positive: str | None = None
    class_weights: str | None = None
    ignore_label: str | None = None

    true_col: str | None = None
    pred_col: tuple[str, ...] = ()
    col: str | None = None
    id_col: str | None = None
    weight_col: str | None = None
    by: str | None = None
    cluster: str | None = None
    columns: bool = False
    skip_missing: bool = False
    delimiter: str | None = None
    header: bool | None = None
    encoding: str | None = None

    sheet: str | None = None
    mask: str | None = None
    shift: bool | None = None
    pad: str | None = None
    text_bytes: int | None = None
    observed: bool = False
    text: str | None = None
    bytes: bool = False
    counts: bool = False
    input: str | None = None
    target: str | None = None
    numeric: str | None = None
    categorical: str | None = None

    row_names: bool = True  # whether the output names its rows, which costs a column's reading
    are_sequences: bool = False  # the rows are a language model's positions, whatever their shape
    on_trial: bool = False  # these options are advice, which must stand up to the evidence as an inference does

    @property
    def conventions(self) -> Conventions:
        scales = [scale for scale in _SCALES if getattr(self, scale)]
        if len(scales) > 1:
            raise UsageError(f"--{scales[0]} and --{scales[1]} do not go together.", "Keep one of them.")
        return Conventions(
            scale=scales[0] if scales else "probabilities",
            true_logits=self.true_logits,
            normalize=bool(self.normalize),
            binary=bool(self.binary),
            clip=self.clip,
            smooth=self.smooth or Fraction(0),
            summed=self.sum,
            temperature=self.temperature or Fraction(1),
        )

    @property
    def files(self) -> FileOptions:
        return FileOptions(self.delimiter, self.header, self.encoding, self.sheet, self.skip_missing)

    @property
    def class_names(self) -> list[str] | None:
        names = None if self.classes is None else split_labels(self.classes)
        if names and len(set(names)) < len(names):
            raise UsageError("--classes has a name twice.", "Give each class its own name.")
        return names

    @property
    def weights(self) -> str | None:
        """The column of weights, unless that was declined."""
        return None if self.weight_col == NONE else self.weight_col

    @property
    def need_rows(self) -> bool:
        """Whether an option only makes sense with a prediction in each row."""
        per_row = (
            self.mask,
            self.shift,
            self.weights,
            self.by,
            self.cluster,
            self.positive,
            self.class_weights,
            self.ignore_label,
        )
        return self.binary or any(option is not None for option in per_row)

    def refuse_idle(self, reason: str, *names: str) -> None:
        """An option that would do nothing is a sign of a misunderstanding."""
        for name in names:
            if (value := getattr(self, name)) != getattr(Options, name) and value is not None:
                option = ("--no-" if value is False else "--") + name.replace("_", "-")
                fix = Fix("without that option", {name: None})
                raise UsageError(f"{option} would do nothing here: {reason}.", fixes=[fix])
