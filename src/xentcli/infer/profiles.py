"""What is known of one column from its name and its first rows. Names break ties; they do not outvote the numbers."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.core.rules import sum_tolerance, sums_to_one
from xentcli.read.options import NONE, Options
from xentcli.read.plan import Selection
from xentcli.tables.preview import Preview
from xentcli.text.affixes import families
from xentcli.text.names import PREDICTION_WORDS, TRUTH_NAMES, label_key, words

HARD_PICK_WORDS = frozenset(
    {"pred", "preds", "predict", "predicted", "prediction", "predictions", "hat", "yhat", "ypred"}
)
PICK_WORDS = (
    PREDICTION_WORDS | HARD_PICK_WORDS | {"pick", "picked", "guess", "argmax", "top", "baseline", "model", "response"}
)
CONFIDENCE_WORDS = frozenset({"confidence", "conf", "certainty", "max", "top"})
WEIGHT_NAMES = frozenset({"weight", "weights", "sample_weight", "sample_weights"})
COUNT_NAMES = frozenset({"count", "counts", "freq", "frequency"})
AMOUNT_NAMES = COUNT_NAMES | {
    "n",
    "p",
    "prob",
    "probability",
    "num",
    "number",
    "cnt",
    "total",
    "weight",
    "share",
    "size",
    "0",
    "p(x,y)",
    "pxy",
    "pmf",
    "proportion",
    "percent",
    "pct",
    "fraction",
    "p_xy",
}
INPUT_IDS, ATTENTION_MASK = "input_ids", "attention_mask"
_FEATURE = re.compile(r"[xf]_?\d*|x_.+|(?:feat|features?|emb|embeddings?)(?:_.+|\d*)")
_CODE = re.compile(r"(?:\w+_)?([A-Z])\d+")
_FLAG = re.compile(r"(?:is|has|was)_\w+|\w*flag")
_BOOKKEEPING = re.compile(
    r"(?:\w+_|k)?fold|split|batch|seed|epoch|step|time(?:stamp)?|year|rank|position|line|row|(?:sample_)?weights?"
    r"|lr|learning_rate|dropout|temperature|threshold|momentum|p_?val(?:ue)?|q_?value|latency(?:_m?s)?"
    r"|(?:\w+_)?(?:loss|nll|logloss|ce|bce|acc|accuracy|correct|entropy|margin|brier|auc|f1|exact_match|em|error)|acc_\w+"
    r"|conf|confidence|certainty|\w+_(?:max|sum|total)|(?:max|top)_\w+"
)
_MOST_SPELLED = 12
_ROWS_WITH_REPEATS = 20  # from here on, labels are sure to repeat


class Profile:
    def __init__(self, preview: Preview, index: int) -> None:
        self.preview, self.index = preview, index
        self.name, self.key, kind = preview.columns[index], preview.keys[index], preview.kinds[index]
        self.is_number, self.is_text, self.is_list = kind == "number", kind == "text", kind == "list"

    @lazy
    def words(self) -> set[str]:
        return words(self.name) if self.preview.table.has_header else set()

    def says(self, any_of: Iterable[str]) -> bool:
        return not self.words.isdisjoint(any_of)

    @property
    def texts(self) -> Sequence[str]:
        return self.preview.texts(self.index)

    @property
    def span(self) -> "_Span":
        return _spans(self.preview, len(self.preview.later_blocks))[self.index]

    @property
    def is_whole(self) -> bool:
        return self.is_number and self.span.is_whole

    @property
    def is_certain(self) -> bool:
        """Nothing but 0 and 1."""
        return self.is_whole and self.span.low >= 0 and self.span.high <= 1

    @property
    def is_fraction(self) -> bool:
        return self.is_number and self.span.is_fraction

    @property
    def is_distinct(self) -> bool:
        return self.preview.is_distinct(self.index)

    @property
    def is_constant(self) -> bool:
        return self.preview.is_constant(self.index)

    @property
    def is_rising(self) -> bool:
        """Whole numbers in order, each once, as outcomes are often listed."""
        return self.is_whole and bool((np.diff(cells([self])[:, 0]) > 0).all())

    @property
    def has_draws(self) -> bool:
        """Results of 0 and 1, and some of a half."""
        return self.is_fraction and set(map(label_key, self.texts[:4])) == {"0", "0.5", "1"}

    @property
    def is_consecutive(self) -> bool:
        """Three or more whole numbers with no gap between them, in any order."""
        return self.is_whole and self.is_distinct and 2 <= self.span.high - self.span.low == len(self.texts) - 1

    @property
    def could_be_labels(self) -> bool:
        return (self.is_text or self.is_whole or self.has_draws) and (
            self.preview.rows < _ROWS_WITH_REPEATS or not self.is_distinct
        )

    @lazy
    def is_id(self) -> bool:
        return self.preview.is_id(self.index)

    @property
    def is_usual_truth(self) -> bool:
        return self.key in TRUTH_NAMES

    @property
    def is_flag(self) -> bool:
        return bool(_FLAG.fullmatch(self.key)) and self.is_certain

    @lazy
    def is_bookkeeping(self) -> bool:
        """A setting or a metric. Such a name may yet be a class's: win, draw, loss; call, raise, fold."""
        if not _BOOKKEEPING.fullmatch(self.key) or self.name in _codes(self.preview):
            return False
        # A margin may be a logit, and lr is also logistic regression.
        is_model = self.key == "lr" and self.is_number and self.span.high > max(0.1, self.span.low)
        return not (self.is_number and self.span.low < 0) and not is_model

    @lazy
    def is_feature(self) -> bool:
        return bool(_FEATURE.fullmatch(self.key)) and self.name not in _codes(self.preview)

    @property
    def is_extra(self) -> bool:
        return self.is_bookkeeping or self.is_feature or self.is_flag


Profiles = list[Profile]  # of one table


class _Span(NamedTuple):
    low: float
    high: float
    is_whole: bool
    is_fraction: bool


@lru_cache(16)
def _spans(preview: Preview, later_blocks: int) -> dict[int, _Span]:
    """Of all columns of numbers at once, and afresh when later rows have joined the preview."""
    columns = preview.of_kind("number")
    values = preview.cells(columns)
    facts: tuple[Any, ...] = (
        np.fmin.reduce(values),
        np.fmax.reduce(values),
        ~(values > np.floor(values)).any(axis=0),
        are_fractions(values),
    )
    return dict(zip(columns, map(_Span, *(each.tolist() for each in facts))))


@lru_cache(16)
def _codes(preview: Preview) -> set[str]:
    """Names such as B2, C1 and F1, among which F1 is neither a score nor a feature."""
    codes = [match for name in preview.columns if (match := _CODE.fullmatch(name))]
    return {match[0] for match in codes} if len({match[1] for match in codes}) > 2 else set()


def are_within_0_and_1(values: Array) -> Array:
    """For each column, whether most of it is, so that one bad cell is an error and not another reading."""
    found: Array = ((values >= 0) & (values <= 1)).sum(axis=0) >= ((values < 0) | (values > 1)).sum(axis=0)
    return found


def are_fractions(values: Array) -> Array:
    found: Array = are_within_0_and_1(values) & ((values > 0) & (values < 1)).any(axis=0)
    return found


@cache
def profiles(preview: Preview) -> Profiles:
    return [Profile(preview, index) for index in range(len(preview.columns))]


def chosen(preview: Preview, choice: str | None, option: str) -> Profiles:
    return [] if choice is None else [profiles(preview)[index] for index in preview.table.select(choice, option)]


def free_columns(preview: Preview, options: Options) -> Profiles:
    """Those that no option has given another job."""
    keys = [] if options.id_col in (None, NONE) else re.split("[,=]", options.id_col or "")
    choices = [
        each
        for each in (options.weights, options.by, options.cluster, options.mask or ATTENTION_MASK, *keys)
        if each is not None and preview.table.has(each)
    ]
    return without(profiles(preview), [column for choice in choices for column in chosen(preview, choice, "")])


def number_columns(preview: Preview, options: Options) -> Profiles:
    return [each for each in free_columns(preview, options) if (each.is_number or each.is_list) and not each.is_id]


def without(columns: Profiles, *others: Iterable[Profile]) -> Profiles:
    unwanted = set().union(*others)
    return [column for column in columns if column not in unwanted]


def where(columns: Profiles, mask: Array | np.bool) -> Profiles:
    return [columns[place] for place in np.flatnonzero(mask).tolist()]


def in_order(columns: Iterable[Profile]) -> Profiles:
    return sorted(columns, key=lambda column: column.index)


def selection(columns: Profiles, name: str = "", *, listed: bool = False) -> Selection:
    return Selection(columns[0].preview, [column.index for column in columns], name, listed)


def cells(columns: Profiles) -> Array:
    return columns[0].preview.cells([column.index for column in columns]) if columns else np.empty((0, 0))


def numbers(columns: Profiles) -> Array:
    return columns[0].preview.numbers([column.index for column in columns])


def add_up_by_row(columns: Profiles, share: float = 0.5) -> bool:
    return bool(columns) and columns[0].preview.rows_are_distributions([column.index for column in columns], share)


def summing_down(columns: Profiles) -> Profiles:
    """Those that are one distribution each, running down the whole table."""
    values = cells(columns)
    totals, rows, most = np.nansum(values, axis=0), len(values), 1 + sum_tolerance(len(values))
    possible = (totals > 0) & (totals <= most) & ~(values < 0).any(axis=0) & (rows > 1)
    if possible.any() and not (preview := columns[0].preview).complete:
        totals, rows = np.zeros(len(columns)), 0
        for block in preview.every_block():
            totals += np.nansum(preview.numbers_in(block, selection(columns).positions), axis=0)
            rows += block.rows
            if (totals[possible] > most).all():
                break
    return where(columns, possible & sums_to_one(totals, rows))


def name_families(columns: Profiles) -> list[tuple[bool, dict[Profile, str]]]:
    """Groups whose names are alike, largest first: whether they share an affix, and what is left of each name."""
    found = (
        families(dict(enumerate(each.name for each in columns)))
        if columns and columns[0].preview.table.has_header
        else {}
    )
    groups = [(any(affixes), {columns[i]: core for i, core in family.items()}) for affixes, family in found.items()]
    return sorted((group for group in groups if len(group[1]) > 1), key=lambda group: -len(group[1]))


def described(columns: Profiles) -> str:
    preview = columns[0].preview
    return f"{preview.table.name}: {preview.described(selection(columns).positions)}"


def spelled(columns: Profiles) -> str:
    """Columns as they would be given to an option."""
    names, table = [column.name for column in columns], columns[0].preview.table
    if len(names) > _MOST_SPELLED:
        prefix, suffix = (os.path.commonprefix([name[::step] for name in names])[::step] for step in (1, -1))
        if table.matching(glob := f"{prefix}*{suffix}") == selection(columns).positions:
            return glob
    return ",".join(names)
