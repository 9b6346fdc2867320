"""Text made safe to print: no control characters, and ASCII where the output has nothing else."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")
DEEPEST_INDENT = 16

# Control characters, line separators, marks that reorder text, and undecodable bytes.
UNSAFE_BEYOND_ASCII = r"\x80-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_UNSAFE = re.compile(rf"[\x00-\x1f\x7f{UNSAFE_BEYOND_ASCII}]")
_SYMBOLS = {
    "Σ ": "sum ",
    "Σ": "sum",
    "∫": "integral",
    "−": "-",
    "–": "-",
    "·": "*",
    "‖": "||",
    "…": "...",
    "₂": "2",
    "₁₀": "10",
    "²": "^2",
    "½": "(1/2)",
    "≤": "<=",
    "→": "->",
    "±": "+/-",
    "μ": "mu",
    "σ": "sigma",
    "λ": "lambda",
    "π": "pi*",
    "─": "-",
    "▸": ">",
    "⟦": "[",
    "⟧": "]",
    "′": "'",
}
_SYMBOL = re.compile("|".join(_SYMBOLS))
_FIGURES = re.compile(r" ?(?:(?:≤|<=|>|exactly) [-+.\de]+|\([-+.\de]+, [-+.\de]+\])$")
_LONGEST_FIGURES = 60


def visible(text: str) -> str:
    """Control characters written out, so that they can do nothing."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


class Alphabet:
    """What an output stream can encode."""

    def __init__(self, encoding: str | None) -> None:
        self.encoding = encoding or "utf-8"
        self.is_full = self.encoding.lower().replace("-", "").startswith("utf")

    def fit(self, text: str) -> str:
        if self.is_full or text.isascii():
            return text
        plain = _SYMBOL.sub(lambda found: _SYMBOLS[found[0]], text)
        return plain.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def safe(self, text: str) -> str:
        return self.fit(visible(text))


def spaced(blocks: Iterable[Iterable[str]]) -> Iterator[str]:
    """The lines of each block, with a blank line between one block and the next."""
    for index, block in enumerate(blocks):
        if index:
            yield ""
        yield from block


def batched(items: Iterable[Item], size: int = 10_000) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def figures_at_end(text: str) -> str:
    """A threshold or a range, which is not part of the name before it."""
    found = _FIGURES.search(text[-_LONGEST_FIGURES:])
    return found[0] if found else ""


def shortened(text: str, width: int, dots: str = "…") -> str:
    """Long names often differ only at their end, so that is kept."""
    from rich.cells import cell_len, set_cell_size

    if cell_len(text) <= width:
        return text
    tail = figures_at_end(text) or (text[-min(4, width // 4) :] if width >= 8 else "")
    return set_cell_size(text, max(width - len(dots) - cell_len(tail), 0)).rstrip() + dots + tail


def indented(entries: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A tree's entries. Far down, the depth is given as a number, so that lines stay short."""
    for depth, text in entries:
        yield (depth, text) if depth <= DEEPEST_INDENT else (DEEPEST_INDENT, f"(depth {depth}) {text}")


def packed(steps: list[str]) -> list[str]:
    """An equation's steps, one for each line. The short ones at its end, such as the answer's units, share theirs."""
    lines = list(steps)
    while len(lines) > 1 and len(last := " = ".join(lines[-2:])) <= 48 and not re.search(" [+−/] |·", last):
        lines[-2:] = [last]
    return lines
