"""Work on blocks in threads, and hand the results back in order."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 4  # each holds a block and its scratch arrays, so this bounds memory
_LONGEST_WAIT = 0.5  # seconds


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
    """Each thread fetches its own next item. A ThreadPoolExecutor fed by the caller was a tenth slower on CSV."""
    outcomes = SimpleQueue[SimpleQueue[list[Result] | Exception]]()  # in the order of the items; none at their end
    room, fetching, is_stopped = threading.Semaphore(2 * threads + 1), threading.Lock(), False

    def keep_working() -> None:
        np.seterr(all="ignore")  # threads do not inherit it, and infinity is an ordinary answer
        while room.acquire() and not is_stopped:
            outcome = SimpleQueue[list[Result] | Exception]()
            try:
                with fetching:
                    outcomes.put(outcome)
                    fetched = list(islice(items, 1))
                outcome.put([work(item) for item in fetched])
            except Exception as error:
                outcome.put(error)
            fetched = []  # so that a waiting thread does not keep a block alive

    crew = [threading.Thread(target=keep_working, daemon=True) for _ in range(threads)]
    for thread in crew:
        thread.start()
    try:
        while results := outcomes.get().get():
            if isinstance(results, Exception):
                raise results
            room.release()
            yield results.pop()
    finally:
        is_stopped = True
        room.release(threads)
        for thread in crew:  # one still in native code at exit can abort the process; one that waits for input is left
            thread.join(_LONGEST_WAIT)
