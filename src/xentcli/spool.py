"""Rows set aside on disk until the summary that goes above them is known."""

import pickle
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

from xentcli.core.arrays import lazy

Item = TypeVar("Item")


class Spool(Generic[Item]):
    def __init__(self) -> None:
        self.count = 0

    @lazy
    def file(self) -> IO[bytes]:
        import tempfile  # most runs set nothing aside

        return tempfile.SpooledTemporaryFile(1 << 22)

    def add(self, item: Item) -> None:
        pickle.dump(item, self.file, pickle.HIGHEST_PROTOCOL)
        self.count += 1

    def __iter__(self) -> Iterator[Item]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self.count))
