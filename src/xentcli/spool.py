"""Things set aside in a temporary file, to be gone through again."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Generic, TypeVar

from xentcli.errors import XentError

Item = TypeVar("Item")


def temporary_file(bytes_in_memory: int = 1 << 22) -> IO[bytes]:
    import tempfile  # most runs set nothing aside

    return tempfile.SpooledTemporaryFile(bytes_in_memory)


@contextmanager
def writing_temporary_file() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"A temporary file cannot be written: {error.strerror}."
        raise XentError(problem, "Make room, or set TMPDIR to a folder that has some.") from None


class Spool(Generic[Item]):
    def __init__(self) -> None:
        self.file: IO[bytes] | None = None
        self.count = 0

    def add(self, item: Item) -> None:
        self.file = self.file or temporary_file()
        with writing_temporary_file():
            pickle.dump(item, self.file, pickle.HIGHEST_PROTOCOL)
            self.file.flush()
        self.count += 1

    def __iter__(self) -> Iterator[Item]:
        if self.file:
            self.file.seek(0)
            yield from (pickle.load(self.file) for _ in range(self.count))
