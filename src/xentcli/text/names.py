"""When two names are the same, and what the usual column names mean."""

import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

from xentcli.text.numbers import to_ascii

TRUTH_NAMES = frozenset(
    {"label", "target", "truth", "true", "actual", "obs", "outcome", "class", "y", "y_true"}
    | {"labels", "targets", "ytrue", "true_label", "true_class", "ground_truth", "observed", "标签"}
)
TOTAL_NAMES = frozenset({"total", "totals", "grand total", "sum", "all", "合计", "总计"})
NO_WORDS = frozenset({"no", "neg", "negative"})
SCALE_WORDS = {
    "probabilities": frozenset({"p", "q", "pr", "prob", "probs", "proba", "probas", "probability", "probabilities"}),
    "logits": frozenset({"logit", "logits"}),
    "logprobs": frozenset({"logprob", "logprobs", "logp", "log"}),
}
PREDICTION_WORDS = frozenset(
    {"pred", "preds", "predict", "predicted", "prediction", "score", "scores", "forecast"}
).union(*SCALE_WORDS.values()) - {"log"}
SERIES_WORDS = frozenset({"model", "m", "run", "fold", "seed", "epoch", "v", "version", "exp", "trial", "oof"})

# What an id can lose and stay the same, as pairs of a pattern and its replacement: 1.0 is 1, and midnight is the day.
ID_TRIMMINGS = (
    (r"^(-?\d+)\.0+$", r"\1"),
    (r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.0+|(\.\d*[1-9])0*)?(?:Z|\+00:?00)?$", r"\1 \2\3"),
    (r"^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d:\d\d)(?:\.0+|(\.\d*[1-9])0*)?([+-]\d\d):?(\d\d)$", r"\1 \2\3\4\5"),
    (r"^(\d{4}-\d\d-\d\d) 00:00:00$", r"\1"),
)
_ID_NAMES = frozenset({"", "id", "idx", "index", "rownames", ".row", "#", "编号", "序号"})
_ID_LIKE = re.compile(r"(?i:.*[_ .-]id|id[_ ].*|unnamed: \d+|__index_level_\d+__)|.*[a-z0-9](?:Id|ID)")
_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d{1,40}[.,]?\d{0,40}|\.\d{1,40})(?:e[+-]?\d{1,2})?", re.ASCII)
_WHOLE_WITH_DECIMALS = re.compile(r"(-?\d+)(?:\.0+|,00?)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_YES_NO_CODES = frozenset({"no", "y", "n"})


def fold(name: str) -> str:
    """A name without its letter case, Unicode form or surrounding spaces."""
    if name.isascii():
        return name.strip().lower()
    return unicodedata.normalize("NFC", to_ascii(name).strip().casefold())


@lru_cache(1 << 13)
def column_key(name: str) -> str:
    """`Y True`, `y.true` and `y_true` are one usual name."""
    return re.sub(r"[ ._-]+", "_", fold(name)).strip("_")


@lru_cache(1 << 14)
def label_key(label: str) -> str:
    """`1`, `1.0` and `TRUE` are one label, as are `cat` and `Cat`."""
    if label.isdigit() and label.isascii():
        return label.lstrip("0") or "0"
    key = " ".join(fold(label).split())  # a header's line breaks are spaces
    if _PLAIN_NUMBER.fullmatch(key):
        plain = f"{Decimal(key.replace(',', '.')):f}"
        plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
        return "0" if plain == "-0" else plain
    return {"true": "1", "false": "0"}.get(key, key)


def category_key(value: str) -> str:
    """Categories are text, so 1.1 and 1.10 differ, as do 007 and 7. Only whole numbers merge: 1 and 1.0."""
    if not value.isascii():
        return unicodedata.normalize("NFC", value)
    if value.endswith("0") and (whole := _WHOLE_WITH_DECIMALS.fullmatch(value)):
        value = whole[1]
    return "0" if value == "-0" else value


def caseless_category_key(value: str) -> str:
    """Sunny and sunny are one, but short codes keep their case, like the genotypes AA and Aa."""
    key = category_key(value)
    return key if len(key) <= 2 and key.lower() not in _YES_NO_CODES else fold(key)


def id_key(text: str) -> str:
    for pattern, replacement in ID_TRIMMINGS if text[:1].isdigit() and ("." in text or ":" in text) else ():
        text = re.sub(pattern, replacement, text)
    return text


@lru_cache(1 << 14)
def loose_key(name: str) -> str:
    """Like `label_key`, and sees through the marks that tools put in place of spaces: hot dog, hot_dog, hot.dog."""
    key = label_key(name)
    return key if key.isalnum() or (key[-1:].isdigit() and not key[:1].isalpha()) else column_key(key) or key


def whole_number(key: str) -> int | None:
    return int(key) if len(key) < 19 and key.isascii() and key.removeprefix("-").isdigit() else None


def is_id(name: str) -> bool:
    return fold(name) in _ID_NAMES or bool(_ID_LIKE.fullmatch(name.strip()))


def is_named_id(name: str) -> bool:
    """An id that means something outside its own file, as a nameless index does not."""
    return is_id(name) and not re.fullmatch(r"|#|unnamed: \d+|__index_level_\d+__", fold(name))


def is_usual(name: str) -> bool:
    """Whether a cell is far more likely a column's name than its value."""
    key = column_key(name)
    return bool(key) and (key in (TRUTH_NAMES - {"true", "y"}) | {"name"} or key in _ID_NAMES)


def words(name: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(name)}


def counted(count: float, noun: str, plural: str = "") -> str:
    return f"{count:,.0f} {noun if count == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 12) -> str:
    """Names for a message, with a count for those beyond the first few."""
    shown = [_brief(names[i]) for i in range(min(len(names), most))]
    return ", ".join(shown) + (f", … ({len(names):,} in all)" if len(names) > most else "")


def quoted(text: str) -> str:
    return f"'{_brief(text)}'" if text else "''"


def _brief(text: str) -> str:
    return (text if len(text) <= 40 else text[:39] + "…").replace("\n", " ") or "(unnamed)"
