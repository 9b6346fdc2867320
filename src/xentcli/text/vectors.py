"""Vectors that are wholly in memory: typed, or a table's column read downwards."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array
from xentcli.core.continuous import Density
from xentcli.core.conventions import Conventions
from xentcli.core.distribution import Distribution
from xentcli.core.exact import to_float
from xentcli.errors import Place, XentError, located
from xentcli.text.families import finite_family
from xentcli.text.lists import (
    density_parts,
    holds_list,
    is_finite_family,
    is_vector,
    join_pieces,
    looks_like_list,
    number_lists,
)
from xentcli.text.names import quoted
from xentcli.text.numbers import exact_number, to_ascii

STDIN = "-"
_ONE_COMMA = re.compile(r"[+-]?\d+,\d+%?")
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3}){0,5},0\d\d(?:,\d{3})*(?![\d.])")


@dataclass(eq=False)
class Vectors:
    values: Array  # a vector a row
    names: Sequence[str] | None
    title: str
    origin: Place | None = None  # names the place of a value that came from a file
    ragged: bool = False  # some of its rows were padded with zeros

    @property
    def rows(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def place(self, row: int, column: int | None) -> str:
        if self.origin:
            return self.origin(row, column)
        whole = self.title if self.rows == 1 else f"row {row + 1} of {self.title}"
        if column is not None and self.width > 1:
            whole = f"entry {quoted(self.names[column]) if self.names else column + 1} of {whole}"
        return whole if whole.startswith("-") else whole[0].upper() + whole[1:]

    def distribution(self, conventions: Conventions, *, truth: bool = False) -> Distribution:
        with located(self.place):
            return rules.distribution(self.values, conventions, truth=truth)

    def as_column(self) -> "Vectors":
        """A flat list of yes/no answers as a batch, with one of them in each row."""
        if not self.rows == 1 < self.width:
            return self
        return Vectors(self.values.T, None, self.title, lambda row, _: self.place(0, row))


def is_path(argument: str) -> bool:
    """Whether an argument names a file, even one that is not there, and is not meant as numbers."""
    if argument == STDIN:
        return True
    if argument == "/" or density_parts(argument) or exact_number(argument) is not None:
        return False
    if os.path.exists(argument):
        return True
    return not is_vector(argument) and bool(
        re.search(r"[^\d\s]\.[A-Za-z]\w*$|\.[a-z]{2,}$|^[~.]*/|[a-z]/[a-z]", argument)
    )


def density(text: str) -> Density | None:
    if (parts := density_parts(text)) is None:
        if re.fullmatch(r"\s*[A-Za-z]+\s*\(.*\)\s*", text) and not (looks_like_list(text) or is_finite_family(text)):
            advice = (
                "The families are uniform(n), bernoulli(p), binomial(n,p), normal(μ,σ), uniform(a,b) and "
                "exponential(λ)."
            )
            raise XentError(f"{quoted(text)} is not a distribution that xent knows.", advice)
        return None
    words = parts[1].split(",") if parts[1].strip() else []
    parameters = tuple(number for word in words if isinstance(number := exact_number(word), Fraction))
    if len(parameters) < len(words):
        raise XentError(
            f"The parameters of {quoted(text)} must be plain, finite numbers.", "Write them without names: normal(0,1)."
        )
    return Density(parts[0], parameters, f"{parts[0]}({parts[1].replace(' ', '')})")


def typed_rows(text: str, title: str) -> list[Vectors]:
    """Each vector in the text, at its own length."""
    refuse_decimal_commas(text.split())
    pieces = join_pieces(text.split())
    pieces = pieces if all(map(holds_list, pieces)) else [text]
    found = []
    for piece in pieces or [text]:
        if (family := finite_family(piece)) is not None:
            found.append(Vectors(family[None, :], None, title))
        else:
            found += [Vectors(np.array([each.values], object), each.names, title) for each in number_lists(piece)]
    return found


def typed(text: str, title: str, conventions: Conventions) -> Vectors:
    """A vector, or a batch of them."""
    rows = typed_rows(text, title)
    names, width = rows[0].names, max(row.width for row in rows)
    if any(row.names != names for row in rows):
        raise XentError(f"The rows of {title} have different names.", "Give each row the same names, in one order.")
    ragged = any(row.width < width for row in rows)
    if ragged and (conventions.scale != "probabilities" or conventions.binary):
        raise XentError(f"The rows of {title} differ in length.", "Give every row one number for each class.")
    if len(rows) == 1:
        return rows[0]
    values = np.full((len(rows), width), Fraction(0), object)
    for place, row in enumerate(rows):
        values[place, : row.width] = row.values[0]
    return Vectors(values, names, title, ragged=ragged)


def typed_arguments(arguments: Sequence[str]) -> list[str]:
    """Arguments as vectors: all of them one, unless any holds a whole list."""
    pieces = join_pieces(list(arguments))
    refuse_decimal_commas(pieces)
    return pieces if any(density(piece) or holds_list(piece) for piece in pieces) else [" ".join(pieces)]


def refuse_decimal_commas(pieces: Sequence[str]) -> None:
    text = to_ascii(" ".join(piece for piece in pieces if not is_finite_family(piece)))
    pieces = re.findall(r"[^;\s]+", text.strip("[]()"))
    if grouped := _THOUSANDS.search(text):
        problem = f"{grouped[0][:40]} could be one number with a thousands separator, or a list."
        raise XentError(
            problem, f"Write {grouped[0][:40].replace(',', '')}, or put a space after each comma of a list."
        )
    if len(pieces) < 2 or not any(map(_ONE_COMMA.fullmatch, pieces)):
        return
    decimals = [number for piece in pieces if (number := exact_number(piece.replace(",", "."))) is not None]
    if len(decimals) == len(pieces) and abs(sum(map(to_float, decimals)) - 1) <= rules.sum_tolerance(len(pieces)):
        shown = " ".join(pieces)[:60]
        problem = f"{shown} looks like one distribution with decimal commas, but a comma separates entries."
        raise XentError(problem, f"Write decimal points: {shown.replace(',', '.')}")
