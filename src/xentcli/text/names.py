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
HARD_PREDICTION_NAMES = frozenset(
    {"y_pred", "pred", "predict", "predicted", "prediction", "predictions", "preds", "ypred", "y_hat", "yhat"}
    | {"pred_class", "pred_label", "predicted_class", "predicted_label", "prediction_label"}
)
BOOKKEEPING_NAMES = frozenset(
    {"kfold", "seed", "epoch", "step", "timestamp", "year", "rank", "position", "sample_weight", "log_loss", "nll"}
    | {"line", "row"}  # as xent's own CSV has them
)
NO_WORDS = frozenset({"no", "neg", "negative"})
# Usually bookkeeping too, but each could be a class: win, draw, loss; call, raise, fold.
DOUBTFUL_NAMES = frozenset({"fold", "split", "batch", "correct", "loss", "weight", "confidence", "entropy", "time"})
# What follows the classes' prefix in a column that sums them up, such as p_max.
SUMMARY_NAMES = frozenset({"max", "sum", "total", "true", "label", "class", "pred", "confidence", "entropy"})
COUNT_NAMES = frozenset({"count", "counts", "freq", "frequency"})
SCALE_WORDS = {
    "probabilities": frozenset({"p", "q", "pr", "prob", "probs", "proba", "probas", "probability", "probabilities"}),
    "logits": frozenset({"logit", "logits"}),
    "logprobs": frozenset({"logprob", "logprobs", "logp", "log"}),
}
PREDICTION_WORDS = frozenset(
    {"pred", "preds", "predict", "predicted", "prediction", "score", "scores", "forecast"}
).union(*SCALE_WORDS.values()) - {"log"}
FEATURE_WORDS = frozenset({"x", "f", "feat", "feature", "emb", "embedding"})
SERIES_WORDS = frozenset({"model", "m", "run", "fold", "seed", "epoch", "v", "version", "exp", "trial"})
_ID_NAMES = frozenset({"", "id", "idx", "index", "rownames", ".row", "#", "编号", "序号"})
_ID_LIKE = re.compile(r"(?i:.*[_ .-]id|id[_ ].*|unnamed: \d+|__index_level_\d+__)|.*[a-z0-9](?:Id|ID)")
_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d{1,40}[.,]?\d{0,40}|\.\d{1,40})(?:e[+-]?\d{1,2})?", re.ASCII)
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


def label_key(label: str) -> str:
    """`1`, `1.0` and `TRUE` are one label, as are `cat` and `Cat`."""
    if label.isdigit() and label.isascii():
        return label.lstrip("0") or "0"
    key = fold(label)
    if _PLAIN_NUMBER.fullmatch(key):
        plain = f"{Decimal(key.replace(',', '.')):f}"
        plain = plain.rstrip("0").rstrip(".") if "." in plain else plain
        return "0" if plain == "-0" else plain
    return {"true": "1", "false": "0"}.get(key, key)


def category_key(value: str) -> str:
    """Like `label_key`, but short codes keep their case (the genotypes AA and Aa) and zeros (007)."""
    key = label_key(value)
    value = unicodedata.normalize("NFC", value.strip())
    short_code = len(value) <= 2 and key.isalpha() and key not in _YES_NO_CODES
    return value if short_code or re.fullmatch(r"0\d+", value) else key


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


def listed(names: Sequence[str], most: int = 12) -> str:
    """Names for a message, with a count for those beyond the first few."""
    shown = [_brief(names[i]) for i in range(min(len(names), most))]
    return ", ".join(shown) + (f", … ({len(names):,} in all)" if len(names) > most else "")


def quoted(text: str) -> str:
    return f"'{_brief(text)}'" if text else "''"


def _brief(text: str) -> str:
    return (text if len(text) <= 40 else text[:39] + "…").replace("\n", " ") or "(unnamed)"
