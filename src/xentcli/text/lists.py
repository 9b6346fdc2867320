"""Lists of numbers as people type and paste them."""

import re
from collections import Counter
from dataclasses import dataclass

from xentcli.errors import XentError
from xentcli.text.numbers import Exact, exact_number, to_ascii

_WRAPPER = re.compile(r"\b(?:(?:np|numpy|torch|tf|jnp)\.)?(?:array|tensor|c|list|counter|dict)\s*(?=\()", re.IGNORECASE)
_SCALAR = re.compile(r"\b(?:(?:np|numpy)\.)(?:float|int)\d*\(([^()]*)\)")
_ANNOTATION = re.compile(r",\s*(?:grad_fn|dtype|device|requires_grad|shape)\s*=\s*(?:\([^()]*\)|[^,()]*)")
_DRESSINGS = [
    (re.compile(r"\\(?=[\[\]])"), ""),  # as Markdown escapes a bracket
    (re.compile(r"(?<=\d)\^[{(]([+-]?\d+)[})]"), r"^\1"),
    (re.compile(r"^\s*<tf\.Tensor:.*?numpy=(.*)>\s*$", re.DOTALL), r"\1"),
    (_ANNOTATION, ""),
    (_SCALAR, r"\1"),
    (_WRAPPER, ""),
    (re.compile(r"^\s*\w{1,40}\s*=\s*(?=[\[({])"), ""),  # p = [0.2, 0.8]
    (re.compile(r"\b[Pp]\(([\w ]{1,40})\)(?=\s*=)"), r"\1"),  # P(rain)=0.3
    (re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}"), r"\1/\2"),
    (re.compile(r"(?<=\.\d)(\d*+)\.\s*$"), r"\1"),  # a full stop after the last number
]
_NAMED = r"""(?:"[^"]*"|'[^']*'|[^\s,;=:()\[\]{}]+(?: [^\s\d,;=:()\[\]{}]+){0,8})\s*[=:]\s*"""
_TOKEN = re.compile(rf"(?P<name>{_NAMED})?(?P<word>[^\s,;()\[\]{{}}]+(?: ?/ ?[\d.e^]+| %)?)|(?P<mark>\S)")
_R_PRINTED = re.compile(r"\s*\[1\](?:\s+(?:\[\d+\]\s+)?[^\s,\[\]]+)+\s*")  # [1] 0.2 0.8
_QUOTED_WORDS = re.compile(r"\[(?:'[^']*'\s*)+\]")  # as numpy prints them: ['cat' 'dog']
_DENSITY = re.compile(r"(normal|uniform|exponential)\s*\((.*)\)", re.IGNORECASE)
FINITE_FAMILY = re.compile(r"(uniform)\s*\(([^,()]*)\)|(bernoulli|binomial)\s*\(([^()]*)\)", re.IGNORECASE)
_OPENING, _CLOSING = "([{", ")]}"


class NotANumber(XentError):
    """A word among the numbers. The caller may know what else it could be."""


@dataclass(eq=False)
class NumberList:
    values: list[Exact]
    names: list[str] | None = None


@dataclass(eq=False)
class Entry:
    name: str | None
    word: str


def looks_like_list(text: str) -> bool:
    text = to_ascii(text.lstrip()[:20])
    return text.startswith(("[", "(", "\\[")) or bool(_WRAPPER.match(text))


def open_brackets(text: str) -> int:
    text = to_ascii(text)
    return sum(map(text.count, _OPENING)) - sum(map(text.count, _CLOSING))


def is_finite_family(text: str) -> bool:
    return FINITE_FAMILY.fullmatch(to_ascii(text).strip()) is not None


def density_parts(text: str) -> tuple[str, str] | None:
    """The family and the parameters in `normal(0,1)`."""
    match = _DENSITY.fullmatch(to_ascii(text).strip())
    return None if not match or is_finite_family(text) else (match[1].lower(), match[2])


def split_rows(text: str) -> list[list[Entry]]:
    """The innermost lists of a possibly nested list, as words."""
    plain = to_ascii(text)
    for dressing, bare in _DRESSINGS:
        plain = dressing.sub(bare, plain)
    if _R_PRINTED.fullmatch(plain):
        plain = re.sub(r"\[\d+\]", "", plain)
    # As in MATLAB, a semicolon ends a row if something else separates the entries.
    semicolon_rows = ";" in plain and bool(re.search(r"\d\.?[,\s]+[-+.\d]", plain))
    rows: list[list[Entry]] = [[]]
    depth, depths, previous, in_braces = 0, set(), "", "{" in plain
    for token in _TOKEN.finditer(plain):
        mark = token["mark"] or ""
        if not mark:
            name = token["name"] and token["name"].rstrip()[:-1].strip().strip("'\"")
            if name and not in_braces and token["name"].rstrip()[-1] == ":" and exact_number(name) is not None:
                problem = f"{_short(token[0])} could be a ratio, a range, or a name and its number."
                raise XentError(
                    problem, f"Write {name},{token['word']} for two entries, or {name}={token['word']} for a name."
                )
            rows[-1].append(Entry(name, token["word"]))
            depths.add(depth)
        elif mark in _OPENING or mark in _CLOSING:
            depth += 1 if mark in _OPENING else -1
            rows.append([])
        elif mark == ";" and semicolon_rows:
            rows.append([])
        elif previous == mark == ",":
            raise XentError(f"{_short(text)} has an empty entry between two commas.", "Write 0 if you mean zero.")
        if depth < 0:
            break
        previous = mark
    if depth:
        raise XentError(f"The brackets in {_short(text)} do not match.", "Put the whole list in quotes.")
    if len(depths) > 1:
        has_a_name = re.search(r"[])]=", plain)
        advice = "Quote a name that has brackets: \"'[UNK]'=1\"." if has_a_name else "Give just the list: '[0.2, 0.8]'."
        raise XentError(f"{_short(text)} has something outside its brackets.", advice)
    return [row for row in rows if row]


def number_lists(text: str) -> list[NumberList]:
    """One vector, or several from a nested list."""
    found = [_number_list(row) for row in split_rows(text)]
    if not found:
        raise XentError(f"{_short(text)} holds no numbers.", "Give a list such as 0.2,0.8.")
    return found


def _number_list(entries: list[Entry]) -> NumberList:
    values = []
    for entry in entries:
        if (value := exact_number(entry.word)) is None:
            advice = "Write numbers like 0.25, 1/4, 25% or 2.5e-1, and names like rice=3."
            if entry.word in ("...", "…"):
                advice = "The list was shortened when it was printed. Save it whole, as .npy or CSV."
            raise NotANumber(f"{_short(entry.word)} is not a number.", advice)
        values.append(value)
    names = [entry.name for entry in entries if entry.name]
    if not names:
        return NumberList(values)
    if len(names) < len(values):
        raise XentError(
            f"Some entries have names, such as {names[0]}, and some have none.",
            "Name all or none: a=0.2,b=0.8 or 0.2,0.8.",
        )
    if len(set(names)) < len(names):
        twice = Counter(names).most_common(1)[0][0]
        raise XentError(f"The name {twice} is given twice.", "Give each outcome once.")
    return NumberList(values, names)


def split_labels(text: str) -> list[str]:
    """Labels or class names: separated by commas, or by spaces if they are all numbers."""
    plain = _WRAPPER.sub("", _ANNOTATION.sub("", text.replace("，", ",").replace("、", ","))).strip()
    if is_vector(plain):
        labels = [entry.word for row in split_rows(plain) for entry in row]
    elif _QUOTED_WORDS.fullmatch(plain):
        labels = re.findall(r"'([^']*)'", plain)
    else:
        inner = plain.strip("[]() ") if plain.startswith(("[", "(")) else plain
        labels = [label.strip().strip("'\"") for label in inner.removesuffix(",").split(",")]
    if not labels or not all(labels):
        raise XentError(f"{_short(text)} has an empty entry.", "Give a list such as cat,dog.")
    return labels


def is_vector(text: str) -> bool:
    """Whether the text is made of numbers, so that it is neither a file nor an option."""
    try:
        return is_finite_family(text) or all(
            exact_number(entry.word) is not None for row in split_rows(text) for entry in row
        )
    except XentError:
        return False


def holds_list(text: str) -> bool:
    """Whether the text is a whole list, and not one entry of one."""
    return is_vector(text) and (is_finite_family(text) or "[" in to_ascii(text) or sum(map(len, split_rows(text))) > 1)


def join_pieces(arguments: list[str]) -> list[str]:
    """Put back together each list that the shell split at its spaces."""
    if arguments[:1] == ["[1]"] and _R_PRINTED.fullmatch(" ".join(arguments)):
        return [" ".join(arguments)]
    whole: list[list[str]] = []
    depth = 0
    for argument in arguments:
        if whole and (depth > 0 or runs_on(whole[-1][-1], argument)):
            whole[-1].append(argument)
        else:
            whole.append([argument])
            depth = 0
        depth += open_brackets(argument)
    return [" ".join(pieces) for pieces in whole]


def runs_on(word: str, following: str) -> bool:
    """Whether a comma, a slash or an equals sign ties two words of a command line together."""
    return (
        "/" in (word, following)
        or to_ascii(word).rstrip().endswith((",", "="))
        or to_ascii(following).startswith((",", "="))
    )


def _short(text: str) -> str:
    return f"'{text}'" if len(text) <= 40 else f"'{text[:39]}…'"
