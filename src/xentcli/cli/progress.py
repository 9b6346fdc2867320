"""A progress bar on stderr, which appears only once the work has proved slow."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from xentcli.tables import stream

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE = 0.7  # seconds


class _Bar:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.lock = threading.Lock()  # files are read in several threads
        self.done: dict[int | None, int] = {}  # by the file's size, which tells two files apart well enough
        self.progress: Progress | None = None
        self.closed = False

    def advance(self, done: int, size: int | None) -> None:
        with self.lock:
            self.done[size] = done
            if self.closed or done < stream.BLOCK_BYTES or time.monotonic() - self.started < _PATIENCE:
                return
            self.progress = self.progress or _start()
            total = None if None in self.done else sum(filter(None, self.done))
            self.progress.update(self.progress.task_ids[0], completed=sum(self.done.values()), total=total)

    def close(self) -> None:
        with self.lock:
            self.closed = True
            if self.progress:
                self.progress.stop()


def _start() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeElapsedColumn

    columns = "Reading", BarColumn(), DownloadColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.add_task("", total=None)
    progress.start()
    return progress


@contextmanager
def showing_progress(wanted: bool = True) -> Iterator[None]:
    bar = _Bar()
    stream.watcher = bar.advance if wanted and sys.stderr and sys.stderr.isatty() else None
    try:
        yield
    finally:
        stream.watcher = None
        bar.close()
