"""Cut a stream of text into chunks of whole records, by its bytes alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from xentcli.core.arrays import Array, lazy
from xentcli.errors import XentError
from xentcli.tables.stream import Stream

MAX_LINE_BYTES = 64 << 20
QUOTED = r'"(?:[^"]++|"")*+"'
_OPENING_FENCE = re.compile(rb"(\s*+)```[\w-]*+[ \r]*+(?=\n)")


class BrokenQuote(Exception):
    def __init__(self, line: int, never_closes: bool) -> None:
        self.line, self.never_closes = line, never_closes

    def error(self, name: str) -> XentError:
        fault = "a quote that never closes" if self.never_closes else "a quote that does not end its cell"
        advice = 'Close the quote. Inside a quoted cell, write a quote mark twice: "5"" disk".'
        return XentError(f"{name}, line {self.line} has {fault}.", advice)


def count_bits(bits: Array) -> int:
    words, rest = np.split(bits, [len(bits) & ~7])
    return int(np.bitwise_count(words.view(np.uint64)).sum() + np.bitwise_count(rest).sum())


@dataclass(eq=False)
class Chunk:
    data: bytes  # ends with a line feed, and has no carriage return without one
    first_line: int
    is_last: bool

    @lazy
    def codes(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    @lazy
    def line_feeds(self) -> Array:
        """One bit for each byte."""
        return np.packbits(self.codes == ord("\n"), bitorder="little")

    @lazy
    def line_count(self) -> int:
        return count_bits(self.line_feeds)

    def check_text(self, name: str) -> None:
        # Read as signed, the bytes that need a closer look are those below 1: NUL, and all beyond ASCII.
        if self.codes.view(np.int8).min(initial=1) < 1:
            self.text(name)

    def text(self, name: str) -> str:
        try:
            if (fault := self.data.find(b"\0")) < 0:
                return self.data.decode()
            problem = "holds a NUL byte, so it is not UTF-8 text"
        except UnicodeDecodeError as error:
            fault, problem = error.start, "is not UTF-8 text"
        line = self.first_line + self.data.count(b"\n", 0, fault)
        advice = "If it is text, name its encoding with --encoding, such as gbk, cp1252 or utf-16."
        raise XentError(f"{name}, line {line} {problem}.", advice)

    def after_lines(self, count: int) -> "Chunk":
        return Chunk(b"".join(self.data.split(b"\n", count)[count:]), self.first_line + count, self.is_last)

    def without_fence(self) -> "Chunk":
        """Without a Markdown code fence at the start or the end of the file."""
        data = self.data
        if self.first_line == 1 and (fence := _OPENING_FENCE.match(data)):
            data = fence[1] + data[fence.end() :]
        if self.is_last and (content := data.rstrip()).rpartition(b"\n")[2] == b"```":
            data = content.removesuffix(b"```")
        return self if data is self.data else Chunk(data, self.first_line, self.is_last)


def chunks(
    stream: Stream, usual_size: int, first_line: int = 1, delimiter: str | None = None, longest: int = 0
) -> Iterator[Chunk]:
    """Given the `delimiter`, no chunk ends inside a quoted cell."""
    carried, size, longest = b"", usual_size, longest or MAX_LINE_BYTES
    is_last = not stream.peek(1)
    while not is_last:
        fresh, is_last = stream.read_lines(size)
        if is_last and not fresh.endswith(b"\n"):
            fresh += b"\n"
        records, carried = _whole_records(carried, fresh, delimiter)
        if len(records) > longest < records.find(b"\n"):
            raise too_long(stream.name, first_line, longest)
        if records:
            chunk = Chunk(records, first_line, is_last)
            first_line += chunk.line_count
            yield chunk
        if len(carried) > longest:
            raise too_long(stream.name, first_line, longest, quoted=b"\n" in carried)
        if carried and is_last:
            raise BrokenQuote(first_line, never_closes=True).error(stream.name)
        # Doubling keeps the rescans of one very long record linear.
        size = usual_size if records else min(max(size, len(carried)), MAX_LINE_BYTES // 4)


def _whole_records(carried: bytes, fresh: bytes, delimiter: str | None) -> tuple[bytes, bytes]:
    """The bytes up to the end of the last whole record, and those after it."""
    if not any(mark in part for mark in (b'"', b"\r") for part in (carried, fresh)):
        cut = fresh.rfind(b"\n") + 1
        return (carried + fresh[:cut], fresh[cut:]) if cut else (b"", carried + fresh)
    data = _with_line_feeds(carried + fresh)
    cut = _last_record_end(data, delimiter)
    return data[:cut], data[cut:]


def too_long(name: str, line: int, longest: int = MAX_LINE_BYTES, *, quoted: bool = False) -> XentError:
    if quoted:
        problem = f"{name}, line {line} opens a quote that does not close within {longest >> 20} MiB."
        return XentError(problem, "Close the quote, or remove it.")
    problem = f"{name}, line {line} is longer than the limit of {longest >> 20} MiB."
    return XentError(problem, "Save very wide data as .npy.")


def _with_line_feeds(data: bytes) -> bytes:
    """Lone carriage returns turned into line feeds. One at the very end may yet get its line feed."""
    if b"\r" not in data:
        return data
    codes = np.frombuffer(data, np.uint8)
    lone = codes == 13
    lone[:-1] &= codes[1:] != 10
    lone[-1] = False
    return np.where(lone, np.uint8(10), codes).tobytes() if lone.any() else data


def _last_record_end(data: bytes, delimiter: str | None) -> int:
    cut = data.rfind(b"\n") + 1
    quote = data.rfind(b'"', 0, cut) if delimiter else -1
    if quote < 0 or delimiter is None:
        return cut
    # A single quote mark straight after ordinary text cannot open a cell, so the cut is outside any.
    if quote and data[quote - 1] not in b'" \n' + delimiter.encode():
        return cut
    cell = cell_pattern(delimiter)
    records = re.match(rf"(?:{cell}(?:{re.escape(delimiter)}{cell})*+\n)*+".encode(), data)
    assert records is not None
    return records.end()


def cell_pattern(delimiter: str) -> str:
    """One cell as the csv module sees it, for matching text or its UTF-8."""
    mark = re.escape(delimiter)
    unquoted = rf"[^\n{mark}]" if delimiter.isascii() else rf"(?:(?!{mark}).)"
    return rf'(?: *+{QUOTED}|(?! *+")){unquoted}*+'
