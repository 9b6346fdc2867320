"""One byte stream for every source: a file or a pipe, compressed or not, in any stated encoding."""

import codecs
import importlib
import io
import os
import re
import stat
import sys
import threading
import weakref
from collections.abc import Callable
from typing import IO, Any

from xentcli.errors import XentError
from xentcli.spool import temporary_file, writing_temporary_file
from xentcli.text.vectors import STDIN

BLOCK_BYTES = 1 << 20
_NEAR = 1 << 16
_DECOMPRESSORS: dict[str | None, str] = {"bz2": "BZ2Decompressor", "lzma": "LZMADecompressor"}
_COMPRESSED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY|\x17rE))|(?P<lzma>\xfd7zXZ)|(?P<zstd>\x28\xb5\x2f\xfd|\x50\x2a\x4d\x18)"
)

# Told the bytes read so far and the size of the file, where that is known.
watcher: Callable[[int, int | None], None] | None = None


def display_name(path: str) -> str:
    return "stdin" if path == STDIN else path


def damaged(name: str, how: str, reason: object) -> XentError:
    problem = f"{name} is cut short or damaged, and cannot be read {how} ({' '.join(str(reason).split()).rstrip('.')})."
    return XentError(problem, "Write or download it again.")


def _decompressor(kind: str | None, file: IO[bytes]) -> Any:
    if kind == "zstd":
        import pyarrow as pa

        return pa.CompressedInputStream(file, "zstd")
    module = importlib.import_module(kind or "")
    return module.open(file) if kind == "gzip" else _JoinedStreams(file, getattr(module, _DECOMPRESSORS[kind]))


class _JoinedStreams:
    """bz2.open and lzma.open take a damaged later stream for the end of the file, and would lose its rows."""

    def __init__(self, file: IO[bytes], new_decompressor: Callable[[], Any]) -> None:
        self.file, self.new_decompressor, self.decompressor = file, new_decompressor, new_decompressor()

    def read(self, size: int) -> bytes:
        found = bytearray()
        while len(found) < size:
            data = self.file.read(_NEAR) if self.decompressor.needs_input or self.decompressor.eof else b""
            if self.decompressor.eof:
                if not (data := (self.decompressor.unused_data + data).lstrip(b"\0")):
                    break
                self.decompressor = self.new_decompressor()
            elif self.decompressor.needs_input and not data:
                raise EOFError("it ends before its compressed stream does")
            found += self.decompressor.decompress(data, size - len(found))
        return bytes(found)


class Stream:
    """Reads return all that was asked for until the end, so a pipe is cut into the same blocks as a file."""

    def __init__(self, path: str, *, decompress: bool = True, recording: "_Recording | None" = None) -> None:
        self.path, self.name = path, display_name(path)
        self.file = recording.pipe if recording else _open(path)
        if path != STDIN and not recording:
            weakref.finalize(self, self.file.close)
        status = os.fstat(self.file.fileno())
        self.size = status.st_size if stat.S_ISREG(status.st_mode) else None
        if stat.S_ISFIFO(status.st_mode):
            _widen_pipe(self.file.fileno())
        starts_at_0 = recording.is_file if recording else self.size is not None and self.file.tell() == 0
        self.is_plain_file = starts_at_0
        # Standard input and pipes cannot be opened afresh.
        self._recording = recording or (None if starts_at_0 and path != STDIN else _Recording(self.file, starts_at_0))
        self._encoding: str | None = None
        self._done = 0
        self._ahead = b""
        self._read: Callable[[int], bytes] = self._read_file
        if decompress and (found := _COMPRESSED.match(self.peek(10))):
            self._read = _decompressor(found.lastgroup, self._so_far()).read

    def reopened(self) -> "Stream":
        """The same bytes from their start."""
        stream = Stream(self.path, recording=self._recording)
        stream.transcode(self._encoding)
        return stream

    def at(self, offset: int) -> "Stream":
        """A plain file's bytes from there on."""
        self._done, self._ahead = min(offset, self.size or 0), b""
        if not self._recording:
            self.file.seek(self._done)
        return self

    def reading(self, opened: Callable[["Stream"], Callable[[int], bytes]]) -> "Stream":
        """What some layer makes of these bytes."""
        self._read, self._ahead, self.is_plain_file = opened(self), b"", False
        return self

    def converted(self, write: Callable[[IO[bytes]], object]) -> "Stream":
        """What `write` puts in a temporary file, under this stream's name."""
        import tempfile

        with writing_temporary_file():
            file = tempfile.TemporaryFile()  # noqa: SIM115
            recording = _Recording(file, is_file=True)
            weakref.finalize(recording, file.close)
            write(file)
            file.flush()
        return Stream(self.path, recording=recording)

    def as_plain_file(self) -> "Stream":
        """For formats that are not read front to back. A pipe is copied to a temporary file."""
        if self.is_plain_file:
            return self
        import shutil

        return self.converted(lambda file: shutil.copyfileobj(self, file, BLOCK_BYTES))

    def stop_recording(self) -> None:
        if self._recording:
            self._recording.is_on = False

    def _read_file(self, size: int) -> bytes:
        data = self._recording.read(self._done, size) if self._recording else self.file.read(size)
        self.advance(len(data))
        return data

    def advance(self, size: int) -> None:
        self._done += size
        if watcher:
            watcher(self._done, self.size)

    def _so_far(self) -> io.BufferedReader:
        """The stream as it stands, for another layer to read from."""
        layer = _Layer(self._ahead, self._read)
        self._ahead, self.is_plain_file = b"", False
        return io.BufferedReader(layer, BLOCK_BYTES)

    def transcode(self, encoding: str | None) -> None:
        """From here on, give UTF-8."""
        self._encoding = encoding
        if encoding and codecs.lookup(encoding).name not in ("utf-8", "utf-8-sig"):
            text = io.TextIOWrapper(self._so_far(), encoding, newline="")
            self._read = lambda size: text.read(size).encode()
        if self.peek(3) == codecs.BOM_UTF8:
            self.read(3)

    def peek(self, size: int) -> bytes:
        self._fill(size)
        return self._ahead[:size]

    def _fill(self, size: int) -> None:
        if len(self._ahead) < size:
            try:
                self._ahead += self._read(size - len(self._ahead))
            except UnicodeError as error:
                problem = f"{self.name} is not in the encoding given ({getattr(error, 'reason', error)})."
                raise XentError(problem, "Try another --encoding: gbk, cp1252, utf-16.") from None
            except (XentError, MemoryError):
                raise
            except Exception as error:  # each decompressor has errors of its own
                raise damaged(self.name, "to its end", error) from None

    def read(self, size: int = BLOCK_BYTES, /) -> bytes:
        data = self.peek(size)
        self._ahead = self._ahead[size:]
        return data

    def read_lines(self, size: int) -> tuple[bytes, bool]:
        """About that many bytes, up to a line feed if one is near, and whether they are the last.

        A short tail joins them, so that a Total row is never alone. A file is searched in place, to spare a copy.
        """
        if self.is_plain_file and self.size and not self._recording:
            self.file.seek((start := self._done - len(self._ahead)) + size)
            near, left = self.file.read(_NEAR), self.size - start
            self.file.seek(self._done)
        else:
            self._fill((size + _NEAR) * 5 // 4 + 1)
            near, left = self._ahead[size : size + _NEAR], len(self._ahead)
        size += near.find(b"\n") + 1
        if left > size + size // 4:
            return self.read(size), False
        return self.read(left), True

    def seekable_file(self) -> IO[bytes]:
        """With a place of its own, at this stream's."""
        plain = self.as_plain_file()
        start = plain._done - len(plain._ahead)
        if not plain._recording:
            plain.file.seek(start)
            return plain.file
        return io.BufferedReader(_Window(plain._recording, start))


class _Recording:
    """A pipe's bytes, kept for as long as they may be wanted again."""

    def __init__(self, pipe: IO[bytes], is_file: bool) -> None:
        self.pipe, self.is_file, self.file = pipe, is_file, temporary_file(32 * BLOCK_BYTES)
        self.size, self.is_on, self.lock = 0, True, threading.Lock()

    def read(self, offset: int, size: int) -> bytes:
        if self.is_file:
            with self.lock:
                self.pipe.seek(offset)
                return self.pipe.read(size)
        kept = b""
        if offset < self.size:
            self.file.seek(offset)
            kept = self.file.read(size)
        fresh = self.pipe.read(size - len(kept))
        if self.is_on:
            with writing_temporary_file():
                self.file.seek(self.size)
                self.size += self.file.write(fresh)
                self.file.flush()
        return kept + fresh


class _Window(io.RawIOBase):
    """One reader's place in a file that others read too."""

    def __init__(self, recording: _Recording, place: int) -> None:
        self.recording, self.place = recording, place

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self.recording.pipe.fileno()

    def seek(self, offset: int, whence: int = 0) -> int:
        self.place = offset + (0, self.place, os.fstat(self.fileno()).st_size)[whence]
        return self.place

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.recording.read(self.place, len(buffer))
        buffer[: len(data)], self.place = data, self.place + len(data)
        return len(data)


class _Layer(io.RawIOBase):
    def __init__(self, ahead: bytes, read: Callable[[int], bytes]) -> None:
        self.ahead, self.read_more = io.BytesIO(ahead), read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        data = self.ahead.read(len(buffer)) or self.read_more(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def _open(path: str) -> IO[bytes]:
    if path == STDIN:
        if sys.stdin is None:
            raise XentError("There is no standard input to read.", "Give a file.")
        return sys.stdin.buffer
    try:
        return open(path, "rb")
    except FileNotFoundError:
        raise XentError(f"There is no file named {path}.", "Check its name and folder.") from None
    except OSError as error:
        raise XentError(f"{path} cannot be read: {error.strerror}.") from None


def _widen_pipe(descriptor: int) -> None:
    """Linux pipes hold 64 kB, which has the writer and the reader take turns sixteen times a block."""
    if sys.platform == "linux":
        import fcntl
        from contextlib import suppress

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, BLOCK_BYTES)
