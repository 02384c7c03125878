"""Array work on several cores. NumPy lets go of Python's lock while it computes."""

import contextvars
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def side_by_side(function: Callable[[T], R], items: Sequence[T], threads: int) -> Iterator[R]:
    """`map`, on threads that keep the caller's context. A caller who pauses or stops halts them."""
    if min(threads, len(items)) <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[R]] = deque()
        for item in items:
            running.append(pool.submit(contextvars.copy_context().run, function, item))
            if len(running) > threads:
                yield running.popleft().result()
        yield from (each.result() for each in running)
