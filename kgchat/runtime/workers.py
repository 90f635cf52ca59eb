"""Independent turns on all cores at once. The graphs release the GIL while they run."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from threading import current_thread
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4  # past that, the Python between the graphs is what limits the rate
CORES_EACH = max(1, (os.cpu_count() or 1) // MAX_WORKERS)
_NAME = "kgchat-worker"


def is_worker() -> bool:
    return current_thread().name.startswith(_NAME)


def in_parallel(run: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results keep their order, and only a few are computed ahead."""
    workers, waiting = min(os.cpu_count() or 1, MAX_WORKERS), iter(items)
    for item in waiting:  # the first alone, so that models load once
        yield run(item)
        break
    running: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(workers, _NAME)
    try:
        for item in waiting:
            running.append(pool.submit(run, item))
            if len(running) > 2 * workers:
                yield running.popleft().result()
        yield from (future.result() for future in running)
    finally:
        pool.shutdown(cancel_futures=True)
