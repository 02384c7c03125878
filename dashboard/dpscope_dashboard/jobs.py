"""Slow work, kept off the sliders' path. A view polls for it, and it ends when nobody does."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from concurrent import futures
from dataclasses import dataclass
from typing import Any, TypeVar, cast

T = TypeVar("T")

KEPT = 256
"""How many jobs, with their results, are remembered."""


@dataclass
class _Job:
    first_asked: float
    last_asked: float
    future: futures.Future[None] | None = None
    latest: Any = None


@dataclass(kw_only=True)
class Jobs:
    workers: int
    delay: float = 0
    """A job starts once it has been wanted for this long, so a drag starts none."""
    wait: float = 0
    """How long a poll waits for its job to end."""
    patience: float = 3
    """A job that has not been polled for this long stops at its next result."""

    def __post_init__(self) -> None:
        self._pool = futures.ThreadPoolExecutor(self.workers, "dpscope-job")
        self._jobs: OrderedDict[Hashable, _Job] = OrderedDict()
        self._lock = threading.Lock()

    def poll(self, key: Hashable, work: Callable[[], Iterator[T]]) -> T | None:
        """The latest result that `work` has yielded, if any. Equal keys share one job.

        If the work failed, its error is raised here, and the next poll starts afresh.
        """
        now = time.monotonic()
        with self._lock:
            job = self._jobs.setdefault(key, _Job(now, now))
            self._jobs.move_to_end(key)
            if len(self._jobs) > KEPT:
                self._jobs.popitem(last=False)
            job.last_asked = now
            if job.future is None and now - job.first_asked >= self.delay:
                job.future = self._pool.submit(self._run, job, work)
            future = job.future
        if future and futures.wait([future], self.wait).done and (error := future.exception()):
            job.future = job.latest = None
            raise error
        return cast(T | None, job.latest)

    def _run(self, job: _Job, work: Callable[[], Iterator[Any]]) -> None:
        results = work()
        while True:
            with self._lock:
                if time.monotonic() - job.last_asked > self.patience:
                    job.future = job.latest = None
                    return
            if (result := next(results, None)) is None:
                return
            job.latest = result


QUICK = Jobs(workers=2, wait=0.25, patience=1)
"""For rough results that usually make it into the frame that asks for them."""
SLOW = Jobs(workers=1, delay=0.2)
