"""A thread pool for work that releases the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_PREFIX = "cutline-worker"


def thread_count() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS, which joblib and Dask set."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix=_PREFIX)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child inherits no threads.


def map_in_threads(task: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield task(item) in order, holding only a few results at a time."""
    # A task that waited on the pool from inside it could deadlock, so nested work is serial.
    nested = threading.current_thread().name.startswith(_PREFIX)
    if len(items) < 2 or nested or (threads := thread_count()) == 1:
        yield from map(task, items)
        return
    yield from map_in_order(
        lambda item: _pool(threads).submit(task, item), items, ahead=2 * threads
    )


def map_in_order(submit: Callable[[T], Any], items: Iterable[T], ahead: int) -> Iterator[Any]:
    """Yield the results of the futures that `submit` gives, keeping only a few `ahead`."""
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
