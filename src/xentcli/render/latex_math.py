"""A report's plain-text mathematics as LaTeX. Any word that is not a number, a letter or a function stays text."""

import re
import unicodedata
from itertools import groupby

from xentcli.render.text import visible


def _greek(letter: str) -> str:
    name = unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
    return "\\" + (name.title() if letter.isupper() else name)


_LETTERS = {each: _greek(each) for each in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΦΨΩ"}
_SYMBOLS = _LETTERS | {
    "−": "-",
    "·": r"\cdot",
    "‖": r"\,\|\,",
    "Σ": r"\sum",
    "∫": r"\int",
    "½": r"\frac{1}{2}",
    "≤": r"\le",
    "≥": r"\ge",
    "→": r"\to",
    "±": r"\pm",
    "×": r"\times",
    "∞": r"\infty",
    "²": "{}^2",
    "₂": "{}_2",
    "₁": "{}_1",
    "₀": "{}_0",
    "′": "{}'",
    "<": "<",
    ">": ">",
    "|": "|",
}
_WORDS = {
    "ln": r"\ln",
    "log₂": r"\log_2",
    "log₁₀": r"\log_{10}",
    "exp": r"\exp",
    "max": r"\max",
    "inf": r"\infty",
    "-inf": r"-\infty",
    "KL": r"\mathrm{KL}",
    "JS": r"\mathrm{JS}",
    "dx": r"\,dx",
    "2πe": r"2\pi e",
    "…": r"\cdots",
}
_ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "]": "{]}", "*": "{*}", '"': r"\texttt{\char34}", "…": r"\ldots{}", "–": r"\textendash{}"}
    | {symbol: f"\\({command}\\)" for symbol, command in _SYMBOLS.items()}
)
_OPERATORS = "−·‖Σ∫½≤≥→±×²′<>|+=/(),;"
_TOKEN = re.compile(
    rf"(?P<fraction>\(\d+/\d+\)|(?<![^\s−+=,(])\d+/\d+(?![^\s,)]))"
    rf"|(?P<number>-?\d+(?:,\d{{3}})*(?:\.\d+)?(?:e[-+]?\d+)?%?(?![^\s{_OPERATORS}]))"
    rf"|(?P<operator>[{_OPERATORS}])|(?P<word>[^\s{_OPERATORS}]+)",
    re.ASCII,
)
_PLAINLY_MATHEMATICS = re.compile(r"[−·‖Σ∫½≤≥²′]|^(?:\(?(?:ln|log[₀-₉]+)|[=+]|(?:[HIPghq]|KL|JS)\(.+\))$")
_OPERAND = re.compile(r"[A-Za-zα-ω]|-?[\d.,/]+(?:e[-+]?\d+)?\)?")


def escape(text: str) -> str:
    escaped = unicodedata.normalize("NFC", visible(text)).translate(_ESCAPES).replace("--", "-{}-")
    return re.sub(r"(?<![\w}-])-(?=\d|inf)", r"\\(-\\)", escaped)


def _token(match: re.Match[str]) -> str | None:
    """None for a word of text."""
    text = match[0]
    if match["fraction"]:
        return r"\frac{{{}}}{{{}}}".format(*text.strip("()").split("/")).join(
            ("(", ")") if _is_argument(match) else ("", "")
        )
    if match["number"]:
        number = text.replace(",", "{,}").replace("%", r"\%")
        return re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^{\1\2}", number)
    if match["operator"] or text in _LETTERS or (len(text) == 1 and text.isascii() and text.isalpha()):
        return (
            r"\mid"
            if text == "|" and match.string.count("|") < 2 * match.string.count("(")
            else _SYMBOLS.get(text, text)
        )
    if base := re.fullmatch(r"log_([\d.e+]+)", text):
        return rf"\log_{{{base[1]}}}"
    return _WORDS.get(text)


def _is_argument(match: re.Match[str]) -> bool:
    """Whether a fraction's brackets are a function's, such as H(1/2); a log needs none."""
    return match[0].startswith("(") and bool(re.search(r"(?<!l)[A-Za-z]$", match.string[: match.start()][-2:]))


def mathematics(text: str) -> str:
    """For use between dollar signs."""
    text, pieces = visible(text), []
    tokens = [(match, _token(match)) for match in _TOKEN.finditer(text)]
    for is_text, run in groupby(tokens, lambda token: token[1] is None):
        own = list(run)
        if is_text:
            start, end = own[0][0].start(), own[-1][0].end()
            before, after = (
                r"\ " * (gap.strip("=+−/ ") != "" and " " in gap)
                for gap in (text[max(start - 2, 0) : start], text[end : end + 2])
            )
            pieces.append(rf"{before}\textrm{{{escape(text[start:end])}}}{after}")
        else:
            pieces += [latex or "" for _, latex in own]
    return re.sub(r"(?<=[(]) | (?=[(),;])|(?<=^-) ", "", " ".join(pieces))


def cell(text: str) -> str:
    """A figure, some working, or the heading of either."""
    if not text.strip("0123456789.,"):
        return text
    tokens = [_token(match) for match in _TOKEN.finditer(visible(text))]
    return prose(text) if None in tokens else f"${mathematics(text)}$"


def prose(text: str) -> str:
    """Sentences, with each run of mathematics in them between dollar signs."""
    words = visible(text).split(" ")
    bare = [word.rstrip(".,:;") for word in words]
    is_math = [bool(_PLAINLY_MATHEMATICS.search(word)) for word in bare]
    for step in (1, -1):  # a number or a letter joins the mathematics beside it
        for place in range(1, len(words))[::step]:
            own, neighbour = (place, place - 1)[::step]
            if (
                is_math[neighbour]
                and bare[place - 1] == words[place - 1]
                and bare[own] != "a"
                and _OPERAND.fullmatch(bare[own])
            ):
                is_math[own] = True
    pieces = []
    for is_run, run in groupby(zip(is_math, words), lambda pair: pair[0]):
        joined = " ".join(word for _, word in run)
        body = joined.rstrip(".,:;")
        pieces.append(f"${mathematics(body)}${joined[len(body) :]}" if is_run else escape(joined))
    return " ".join(pieces)
