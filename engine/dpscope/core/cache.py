"""One least-recently-used cache for the engine, bounded in bytes and safe across threads."""

import functools
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, ParamSpec, TypeVar, cast

from dpscope.core.progress import checkpoint

P = ParamSpec("P")
R = TypeVar("R")

ENTRY_OVERHEAD = 1024
"""Bytes charged for a key and its bookkeeping, so that cached scalars are bounded too."""


class Cache:
    """Remembers results until they exceed `capacity` bytes, as told by their `nbytes`.

    Written here because the engine must import with NumPy and SciPy alone.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.size = 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def memoize(self, function: Callable[P, R]) -> Callable[P, R]:
        """Cache a pure function of hashable arguments."""

        @functools.wraps(function)
        def lookup(*args: P.args, **kwargs: P.kwargs) -> R:
            key = (function, args, tuple(kwargs.items()))
            with self._lock:
                if key in self._entries:
                    self._entries.move_to_end(key)
                    return cast(R, self._entries[key][0])
            checkpoint()
            # Computed outside the lock: one slow query must not stall other viewers.
            result = function(*args, **kwargs)
            self._store(key, result)
            return result

        return lookup

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()
            self.size = 0

    def _store(self, key: Hashable, result: object) -> None:
        size = ENTRY_OVERHEAD + getattr(result, "nbytes", 0)
        with self._lock:
            if size > self.capacity or key in self._entries:
                return
            self._entries[key] = (result, size)
            self.size += size
            while self.size > self.capacity:
                self.size -= self._entries.popitem(last=False)[1][1]


CACHE = Cache(capacity=128 * 2**20)
