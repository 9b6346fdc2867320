"""Arrays in .npy, .npz and safetensors files, read a few rows at a time. Pickled objects are refused, never loaded."""

import json
import math
import mmap
import struct
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from tokenize import TokenError
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format

from xentcli.core.arrays import Array
from xentcli.errors import XentError
from xentcli.tables.stream import Stream, damaged

BFLOAT16 = np.dtype("V2")  # as numpy saves it, having no such type
_SAFETENSORS_TYPES = {"BOOL": "?", "BF16": "V2", "F16": "<f2", "F32": "<f4", "F64": "<f8"}
_SAFETENSORS_TYPES |= {f"{kind}{8 * size}": f"<{kind.lower()}{size}" for kind in "IU" for size in (1, 2, 4, 8)}
_LONGEST_NPY_HEADER = 1 << 16


@dataclass(eq=False)
class StoredArray:
    name: str
    title: str  # for a message
    shape: tuple[int, ...]
    dtype: np.dtype
    open: Callable[[], Stream]  # at its first value
    is_fortran: bool = False
    ends_its_file: bool = True

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def fault(self) -> XentError | None:
        """Why it cannot be read, if so."""
        if self.dtype.hasobject:
            problem = f"{self.title} holds Python objects, and unpickling them could run any code."
            return XentError(problem, "Save plain numbers or strings: np.asarray(x, dtype=float).")
        if self.dtype.kind not in "fiubSU" and self.dtype != BFLOAT16:
            return XentError(f"{self.title} holds {self.dtype}, not real numbers.", "Save an array of floats.")
        if not 1 <= len(self.shape) <= 3:
            return XentError(f"{self.title} has shape {self.shape}.", "Reshape it to (N,), (N,K) or (B,T,K).")
        if min(self.shape) <= 0 or not 0 < self.dtype.itemsize <= 1 << 16:
            return XentError(f"{self.title} is empty: it has shape {self.shape}.")
        return None

    def pieces(self, row_shape: tuple[int, ...], step: int) -> Iterator[Callable[[], Array]]:
        """So many rows at a time, each piece left for a thread to fetch."""
        stream, rows = self.open(), math.prod(row_shape)
        row_bytes = self.size // rows * self.dtype.itemsize
        mapped = self._mapper(stream, row_shape, row_bytes) if self.is_fortran or stream.is_plain_file else None
        for start in range(0, rows, step):
            count = min(step, rows - start)
            if mapped:
                stream.advance(count * row_bytes)
                yield partial(mapped, start, count)
            elif len(data := stream.read(count * row_bytes)) == count * row_bytes:
                yield partial(self._decoded, np.frombuffer(data, self.dtype), count)
            else:
                raise self._cut_short()
        if not mapped and stream.peek(1):  # which also has the compressor check its sum
            raise self._goes_on()

    def whole(self) -> Array:
        (piece,) = self.pieces(self.shape, self.size)
        return piece()

    def _mapper(self, stream: Stream, row_shape: tuple[int, ...], row_bytes: int) -> Callable[[int, int], Array]:
        file = stream.seekable_file()
        offset, size = file.tell(), self.size * self.dtype.itemsize
        if (found := file.seek(0, 2) - offset) < size or (found > size and self.ends_its_file):
            raise self._cut_short() if found < size else self._goes_on()

        def read(start: int, count: int, owner: Stream = stream) -> Array:  # a file closes when its stream goes
            # Mapping the file afresh for each block spares a copy, and keeps memory flat.
            if not self.is_fortran:
                # It is mapped as writable, though nothing writes to it, because argmax copies a read-only array.
                data = _mapped(file, offset + start * row_bytes, count * row_bytes, mmap.ACCESS_COPY)
                return self._decoded(np.frombuffer(data, self.dtype), count)
            whole = np.ndarray(self.shape, self.dtype, _mapped(file, offset, size, mmap.ACCESS_READ), order="F")
            leading = self.shape if math.prod(row_shape) == self.size else self.shape[: len(row_shape)]
            return self._decoded(
                np.ascontiguousarray(whole[np.unravel_index(np.arange(start, start + count), leading)]), count
            )

        return read

    def _decoded(self, values: Array, rows: int) -> Array:
        if self.dtype == BFLOAT16:  # the upper half of a float32
            values = np.left_shift(values.view("<u2"), 16, dtype=np.uint32).view(np.float32)
        values = values.astype(values.dtype.newbyteorder("="), copy=not values.flags.aligned)
        if values.dtype.kind == "U":  # damage becomes U+FFFD, as it does in bytes
            codes = values.view(np.uint32)
            is_character = (codes < 0xD800) | ((codes >= 0xE000) & (codes <= sys.maxunicode))
            values = np.where(is_character, codes, np.uint32(0xFFFD)).view(values.dtype)
        return values.reshape(rows, -1)

    def _cut_short(self) -> XentError:
        problem = f"{self.title} is cut short: it ends before its array of shape {self.shape} does."
        return XentError(problem, "Write or download it again.")

    def _goes_on(self) -> XentError:
        problem = f"{self.title} has more data after its array of shape {self.shape}."
        return XentError(problem, "If batches were saved to it one by one, join them with np.concatenate.")


def _mapped(file: IO[bytes], start: int, size: int, access: int) -> memoryview:
    skew = start % mmap.ALLOCATIONGRANULARITY
    try:
        return memoryview(mmap.mmap(file.fileno(), skew + size, access=access, offset=start - skew))[skew:]
    except OSError as error:
        raise XentError(
            f"The array cannot be mapped into memory: {error.strerror}.", "Pipe it in, in C order."
        ) from None


def npy_array(opened: Callable[[], Stream], name: str, title: str, *, ends_its_file: bool = True) -> StoredArray:
    def past_header() -> tuple[Stream, tuple[tuple[int, ...], bool, np.dtype]]:
        stream = opened()
        try:
            major, _ = npy_format.read_magic(stream)
            if major > 1 and int.from_bytes(stream.peek(4), "little") > _LONGEST_NPY_HEADER:
                raise ValueError("the header is too long")
            return stream, (npy_format.read_array_header_1_0 if major == 1 else npy_format.read_array_header_2_0)(
                stream
            )
        except (ValueError, TypeError, SyntaxError, TokenError):
            raise XentError(f"{title} is cut short or damaged in its .npy header.", "Write it again.") from None

    shape, is_fortran, dtype = past_header()[1]
    return StoredArray(name, title, shape, dtype, lambda: past_header()[0], is_fortran, ends_its_file)


def npz_arrays(stream: Stream, archive: Any) -> list[StoredArray]:
    """`archive` is the ZipFile of a stream that can be read anywhere."""

    def opened(member: Any) -> Stream:
        if member.compress_type:
            return stream.reopened().reading(lambda own: type(archive)(own.seekable_file()).open(member.filename).read)
        # A member's own header ends with the lengths of the two fields that follow it.
        header = stream.reopened().at(member.header_offset).read(30).ljust(30, b"\0")
        return stream.reopened().at(member.header_offset + 30 + sum(struct.unpack("<HH", header[26:])))

    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
    return [
        npy_array(partial(opened, member), name, f"{name} in {stream.name}", ends_its_file=bool(member.compress_type))
        for name, member in members.items()
    ]


def safetensors_arrays(stream: Stream) -> list[StoredArray]:
    own, arrays = stream.reopened(), []
    header = own.read(length := int.from_bytes(own.read(8), "little"))
    try:
        for name, described in json.loads(header).items():
            if name == "__metadata__":
                continue
            if described["dtype"] not in _SAFETENSORS_TYPES:
                raise XentError(
                    f"{name} in {stream.name} holds {described['dtype']}.", "Save it as float32 or bfloat16."
                )
            dtype, (start, end) = np.dtype(_SAFETENSORS_TYPES[described["dtype"]]), map(int, described["data_offsets"])
            opened = partial(lambda offset: stream.reopened().at(offset), 8 + length + start)
            array = StoredArray(
                name,
                f"{name} in {stream.name}",
                tuple(map(int, described["shape"])),
                dtype,
                opened,
                ends_its_file=False,
            )
            if not 0 <= start <= end <= (stream.size or 0) - 8 - length or end - start != array.size * dtype.itemsize:
                raise damaged(stream.name, "as safetensors", f"{name} is not all there")
            arrays.append(array)
    except XentError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise damaged(stream.name, "as safetensors", "its header is not whole") from None
    return arrays
