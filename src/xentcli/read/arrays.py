"""Lists, numpy arrays and pandas objects, as the Python API takes them."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from xentcli.core import rules
from xentcli.core.arrays import Array, lazy
from xentcli.core.conventions import NATS, Conventions, Unit
from xentcli.core.distribution import Distribution
from xentcli.errors import XentError, located
from xentcli.read.alignment import Entries, align
from xentcli.text.names import quoted

_BLOCK_VALUES = 1 << 17
NUMERIC_KINDS = "fiub"


def number_between(keyword: str, value: Any, low: float, high: float = math.inf) -> Fraction:
    with suppress(TypeError, ValueError, OverflowError):
        if low < value < high:
            return Fraction(float(value))
    limits = f"above {low}" if high == math.inf else f"between {low} and {high}"
    raise XentError(f"{keyword} must be a number {limits}, not {value!r}.")


def unit_of(base: float | None) -> Unit:
    if base is None or (isinstance(base, float | str) and base in (math.e, "e")):
        return NATS
    return Unit(number_between("base", base, 1))


def conventions_of(logits: bool, normalize: bool, clip: float | None = None, *, binary: bool = False) -> Conventions:
    limit = None if clip is None else number_between("clip", clip, 0, 0.5)
    return Conventions(scale="logits" if logits else "probabilities", normalize=normalize, binary=binary, clip=limit)


def as_array(values: Any, title: str, dtype: type | None = None) -> Array:
    """Anything with an order, with None for a masked entry. `dtype` is for what has none of its own."""
    if isinstance(values, Set | Mapping):
        raise XentError(f"{title} must be a sequence, not a {type(values).__name__}.")
    if type(values) is np.ndarray:
        return values
    if hasattr(values, "filled") and np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    if hasattr(values, "__array__"):
        try:
            return np.asarray(values)
        except (TypeError, RuntimeError) as error:
            raise XentError(
                f"{title} cannot be read as an array: {error}", "For a tensor, give .detach().cpu().float()."
            ) from None
    if isinstance(values, Iterable) and not isinstance(values, Sequence):
        values = list(values)
    try:
        return np.asarray(values, dtype)
    except ValueError:
        raise XentError(f"{title} has rows of different lengths.") from None


def is_absent(value: object) -> bool:
    return value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT"))


def as_numbers(array: Array, title: str) -> Array:
    if array.dtype == object:
        with suppress(ValueError, TypeError, OverflowError):
            try:
                array = array.astype(float)
            except TypeError:  # pandas' NA has no float value
                array = np.where(np.vectorize(is_absent)(array), np.nan, array).astype(float)
    if not array.size:
        raise XentError(f"{title} is empty.")
    if array.dtype.kind not in NUMERIC_KINDS:
        raise XentError(f"{title} must hold only real numbers, within the range of floats.")
    return array


@dataclass(eq=False)
class Matrix:
    """An array-like as rows along its last axis."""

    title: str
    array: Array
    keys: Any = None  # of the last axis: a mapping's keys, or a pandas index
    added_axes: int = 0  # by broadcasting; a fault is named without them

    @classmethod
    def of(cls, values: Any, title: str) -> "Matrix":
        if isinstance(values, Mapping):  # a mapping of lists is a table, as it is to pandas
            columns = as_numbers(as_array(list(values.values()), title), title)
            return cls(title, np.moveaxis(columns, 0, -1), list(values))
        keys = values.axes[-1] if hasattr(values, "axes") else getattr(values, "columns", None)  # pandas, Polars
        return cls(title, as_numbers(as_array(values, title), title), keys)

    def downwards(self) -> "Matrix":
        """A table's only column is one vector, as it is in a file."""
        is_one_column = self.keys is not None and self.array.ndim == 2 and self.width == 1 < len(self.array)
        return Matrix(self.title, self.array[:, 0]) if is_one_column else self

    @property
    def width(self) -> int:
        return int(self.array.shape[-1]) if self.array.ndim else 1

    @property
    def row_shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape[:-1])

    @property
    def is_named(self) -> bool:
        """pandas' default numbering is not a naming."""
        numbered = type(self.keys).__name__ == "RangeIndex" and (self.keys.start, self.keys.step) == (0, 1)
        return self.keys is not None and not numbered

    @property
    def is_table(self) -> bool:
        return self.array.ndim > 1

    @lazy
    def names(self) -> list[str]:
        return list(map(str, self.keys))

    def blocks(self) -> list[slice]:
        step = max(1, _BLOCK_VALUES // self.width)
        return [slice(start, start + step) for start in range(0, self.array.size // self.width, step)]

    @lazy
    def _flat(self) -> Array:
        return self.array.reshape(-1, self.width)

    @contextmanager
    def rows(self, block: slice | Array) -> Iterator[Array]:
        """Some rows. A fault found in them is named by its index in the whole."""

        def place(row: int, column: int | None) -> str:
            flat = block.start + row if isinstance(block, slice) else block[row]
            index = list(map(str, np.unravel_index(flat, self.row_shape)))[self.added_axes :]
            if column is not None and self.width > 1:
                index.append(quoted(self.names[column]) if self.is_named else str(column))
            return f"{self.title}[{', '.join(index)}]" if index else self.title

        with located(place):
            yield np.ascontiguousarray(self._flat[block])  # so that the digits do not depend on the layout

    def distribution(self, block: slice | Array, conventions: Conventions, *, truth: bool = False) -> Distribution:
        with self.rows(block) as values:
            return rules.distribution(values, conventions, truth=truth)

    def broadcast(self, shape: tuple[int, ...]) -> "Matrix":
        return Matrix(self.title, np.broadcast_to(self.array, shape), self.keys, len(shape) - self.array.ndim)


def lined_up(true: Matrix, pred: Matrix, conventions: Conventions) -> tuple[Matrix, Matrix]:
    """Both in one shape. Where both have names they match by name, and a name that one lacks has probability 0."""
    if _match_by_name(true, pred):
        true, pred = _by_name(true, pred, conventions)
    if true.width != pred.width:
        advice = "Give each the same classes along the last axis. For labels, use log_loss."
        raise XentError(f"{true.title} has {true.width} classes, but pred has {pred.width}.", advice)
    if true.array.shape == pred.array.shape:
        return true, pred
    try:
        shape = np.broadcast_shapes(true.array.shape, pred.array.shape)
    except ValueError:
        raise XentError(f"{true.title} has shape {true.array.shape}, but pred has {pred.array.shape}.") from None
    return true.broadcast(shape), pred.broadcast(shape)


def _match_by_name(true: Matrix, pred: Matrix) -> bool:
    if true.keys is None or pred.keys is None or _same_keys(true, pred):
        return False
    if true.is_named and pred.is_named:
        return True
    # value_counts() gives the default numbering whenever the values happen to come in that order.
    return set(true.names) <= set(pred.names) or set(pred.names) <= set(true.names)


def _same_keys(true: Matrix, pred: Matrix) -> bool:
    # Two pandas indexes compare without a string for each entry.
    return bool(hasattr(true.keys, "equals") and true.keys.equals(pred.keys)) or true.names == pred.names


def _by_name(true: Matrix, pred: Matrix, conventions: Conventions) -> tuple[Matrix, Matrix]:
    alignment = align([Entries(side.title, side.width, side.names, side.is_table) for side in (true, pred)])
    return (
        Matrix(true.title, alignment.arranged(0, true.array, are_logs=conventions.true_logits), alignment.names),
        Matrix(pred.title, alignment.arranged(1, pred.array, are_logs=conventions.are_logs), alignment.names),
    )


def row_weights(weights: Any, rows: int) -> Array | None:
    if weights is None:
        return None
    values = as_numbers(as_array(weights, "weights"), "weights").astype(float, copy=False).ravel()
    if len(values) != rows:
        raise XentError(f"weights has {len(values)} values for {rows} rows.")
    with located(lambda row, _: f"weights[{row}]"):
        rules.check_weights(values)
    if not values.any():
        raise XentError("weights are all 0, so no row counts.")
    return values
