"""The process: its settings, its start and its end."""

import gc
import os
import signal

INTERRUPTED = 130


def main() -> None:
    # Set before any slow import. Nothing is left half written: a picture replaces its file in one step.
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    # Starting BLAS's threads would only slow numpy's import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # pyarrow's allocator otherwise reserves a gigabyte of address space, which counts against ulimit -v.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")
    gc.set_threshold(100_000)  # imports and rows make many objects, and hardly any cycles
    from xentcli.cli.main import run

    # Everything is written by then. Leaving at once skips the teardown of threads and of large arrays.
    os._exit(run())


if __name__ == "__main__":
    main()
