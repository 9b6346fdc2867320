"""A JSON document, which may be an array of records or objects over many lines, rewritten with one record a line."""

from typing import IO

import numpy as np

from xentcli.core.arrays import Array
from xentcli.errors import XentError
from xentcli.tables import stream as streams
from xentcli.tables.stream import Stream, damaged

MAX_DOCUMENT_BYTES, MAX_DEPTH = 256 << 20, 100
_STEPS = np.zeros(256, np.int8)
_STEPS[list(b"[{")], _STEPS[list(b"]}")] = 1, -1


def _structure(data: bytes, depth: int, *, in_string: bool) -> tuple[Array, Array]:
    """For each byte, whether it is in a string, and the depth after it."""
    codes = np.frombuffer(data.replace(b"\\\\", b"__").replace(b'\\"', b"__"), np.uint8)
    is_inside = np.logical_xor.accumulate(codes == ord('"')) ^ in_string
    return is_inside, depth + np.cumsum(_STEPS.take(codes) * ~is_inside, dtype=np.int32)


def check_depth(data: bytes, where: str) -> None:
    if data.count(b"[") + data.count(b"{") > MAX_DEPTH:
        _check_depths(_structure(data, 0, in_string=False)[1], where)


def _check_depths(depths: Array, where: str) -> None:
    if depths.max() > MAX_DEPTH:
        raise XentError(f"{where} has JSON nested more than {MAX_DEPTH} deep, which is the limit.")


def write_lines(stream: Stream, into: IO[bytes]) -> None:
    top = int(stream.peek(1000).lstrip().startswith(b"["))  # the depth at which records stand
    depth, in_string, size = 0, False, 0
    while data := stream.read(streams.BLOCK_BYTES):
        if (len(data) - len(data.rstrip(b"\\"))) % 2:  # an escape stays with what it escapes
            data += stream.read(1)
        if max(size := size + len(data), stream.size or 0) > MAX_DOCUMENT_BYTES:
            problem = (
                f"{stream.name} is a JSON document of more than {MAX_DOCUMENT_BYTES >> 20} MiB, which is the limit."
            )
            raise XentError(problem, "Save it as JSON Lines, with one object a line.")
        is_inside, depths = _structure(data, depth, in_string=in_string)
        _check_depths(depths, stream.name)
        codes, steps = np.frombuffer(data, np.uint8), np.diff(depths, prepend=depth)
        is_gap = (codes <= ord(" ")) & ~is_inside
        is_between = (depths + (steps < 0) <= top) & np.isin(codes, list(b"[],")) & ~is_inside
        is_kept = ~(is_gap | is_between)
        ends = np.cumsum(is_kept)[(depths == top) & (steps < 0)]
        into.write(np.insert(codes[is_kept], ends, ord("\n")).tobytes())
        depth, in_string = int(depths[-1]), bool(is_inside[-1])
    if depth or in_string:
        raise damaged(stream.name, "as JSON", "its brackets do not close")
