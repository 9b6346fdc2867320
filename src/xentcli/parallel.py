"""Work on blocks in threads, and hand the results back in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 4  # each holds a block and its scratch arrays, so this bounds memory


def thread_count() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, MAX_THREADS)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, but a few items ahead. Errors surface in the order of the items."""
    threads = thread_count()
    if threads == 1 or (isinstance(items, list) and len(items) < 2):
        return (work(item) for item in items)
    return _in_threads(work, iter(items), threads)


def _in_threads(work: Callable[[Item], Result], items: Iterator[Item], threads: int) -> Iterator[Result]:
    from concurrent.futures import Future, ThreadPoolExecutor

    # Threads do not inherit numpy's settings, and infinity is an ordinary answer.
    pool = ThreadPoolExecutor(threads, initializer=np.seterr, initargs=("ignore",))

    def submitted() -> Iterator[Future[Result]]:
        try:
            yield from (pool.submit(work, item) for item in items)
        except Exception as error:  # a fault in reading waits for its turn
            failed = Future[Result]()
            failed.set_exception(error)
            yield failed

    ahead = deque[Future[Result]]()
    try:
        for future in submitted():
            ahead.append(future)
            if len(ahead) > 2 * threads:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
