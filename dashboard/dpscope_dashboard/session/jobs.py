"""Slow work, kept off the sliders' path. A page polls for it, and it ends when nobody does."""

import dataclasses
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent import futures
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from dpscope.core.progress import Progress, watched
from dpscope_dashboard.session import priority
from dpscope_dashboard.session.reach import touch

T = TypeVar("T")

PATIENCE = 20
"""Seconds: long enough for a browser that has slowed a tab in the background."""
FORSAKEN = 0.75
"""Seconds without a poll after which a viewer has moved on. A duplicated tab polls sooner."""
CLOSING = threading.Event()
"""Set when the server stops, so that it need not wait for any job."""


@dataclass(frozen=True, kw_only=True)
class Status(Generic[T]):
    result: T | None = None
    progress: float = 0
    error: ValueError | None = None
    """Why there is no result, in words for the viewer."""
    cancelled: bool = False
    early: T | None = None
    """A first result, which the job is still improving."""

    @property
    def is_early(self) -> bool:
        return self.early is not None and self.result is self.early

    @property
    def unfinished(self) -> bool:
        return self.busy or self.is_early

    def with_early(self, early: T | None) -> "Status[T]":
        """While it is busy, `early` stands in for its result, and the page asks again."""
        if not self.busy or early is None:
            return self
        touch(unfinished=True)
        return Status(result=early, early=early, progress=self.progress)

    @property
    def busy(self) -> bool:
        return self.result is None and self.error is None and not self.cancelled


_PUBLISH: ContextVar[Callable[[Any], None]] = ContextVar("publish")


def publish(early: Any) -> None:
    """Call this within a job, to give its status an `early` result."""
    _PUBLISH.get()(early)


class _StoppedError(Exception):
    """Raised into a job through its `Progress`."""


@dataclass
class _Job:
    first_asked: float
    last_asked: float
    status: Status[Any]
    future: futures.Future[None] | None = None
    offered: float = 0


class Pool:
    """A few threads, with a queue of bounded length."""

    def __init__(self, threads: int, name: str, *, most_jobs: int = 64) -> None:
        self._executor = futures.ThreadPoolExecutor(threads, f"dpscope-{name}")
        self._room = threading.Semaphore(most_jobs)

    def offer(self, work: Callable[[], None]) -> futures.Future[None] | None:
        """None when it is full. The next poll offers the job again."""
        if not self._room.acquire(blocking=False):
            return None
        future = self._executor.submit(work)
        future.add_done_callback(lambda _: self._room.release())
        return future


@dataclass(kw_only=True, eq=False)
class Jobs:
    """Jobs of one kind, each known by a key, and the results of those that have ended."""

    pool: Pool
    delay: float = 0
    """A job starts once it has been wanted for this long, so a drag starts none."""
    wait: float = 0
    """For this long after a job is queued, a poll waits for it to end."""
    patience: float = 3
    """A job that has not been polled for this long stops."""
    remembered: int = 256
    """How many jobs, with their results, are remembered."""
    exclusive: bool = False
    """Whether asking for one job stops the others, as it should when all are one viewer's."""

    gives_way: bool = True
    """Whether its jobs pause for frames. Not if frames wait for them."""

    def __post_init__(self) -> None:
        self._jobs: OrderedDict[Hashable, _Job] = OrderedDict()
        self._lock = threading.Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._jobs

    def poll(self, key: Hashable, work: Callable[[Progress], T]) -> Status[T]:
        """Equal keys share one job. An error other than a `ValueError` is raised here, once."""
        touch()
        now = time.monotonic()
        with self._lock:
            job = self._jobs.setdefault(key, _Job(now, now, Status()))
            if self.exclusive:
                # Against this job's last poll, so that slow frames may ask for several jobs.
                since = job.last_asked - FORSAKEN
                self._drop(lambda other: other.status.busy and other.last_asked < since)
            self._jobs.move_to_end(key)
            if len(self._jobs) > self.remembered:
                self._jobs.popitem(last=False)
            job.last_asked = now
            if job.future is None and job.status.busy and now - job.first_asked >= self.delay:
                job.future, job.offered = self.pool.offer(lambda: self._run(key, job, work)), now
        wait = max(self.wait - max(now - job.offered, 0), 0)
        ended = job.future and futures.wait([job.future], wait).done
        if job.future and ended and (error := job.future.exception()):
            self.discard(key)
            raise error
        return job.status

    def cancel(self) -> None:
        """Stop what is running. Polls do not start it again until `retry`."""
        with self._lock:
            for job in self._jobs.values():
                if job.status.busy:
                    job.status = Status(cancelled=True)

    def retry(self) -> None:
        """Forget what was cancelled or refused."""
        with self._lock:
            self._drop(lambda job: job.status.cancelled or job.status.error is not None)

    def forget(self, name: str) -> None:
        """Drop the jobs whose key is a tuple that holds `name`."""
        with self._lock:
            for key in [key for key in self._jobs if isinstance(key, tuple) and name in key]:
                del self._jobs[key]

    def discard(self, key: Hashable) -> None:
        with self._lock:
            self._jobs.pop(key, None)

    def clear(self) -> None:
        with self._lock:
            self._jobs.clear()

    def _drop(self, unwanted: Callable[[_Job], bool]) -> None:
        for key in [key for key, job in self._jobs.items() if unwanted(job)]:
            del self._jobs[key]

    def _run(self, key: Hashable, job: _Job, work: Callable[[Progress], Any]) -> None:
        def progress(share: float | None) -> None:
            priority.give_way()
            with self._lock:
                if self._jobs.get(key) is not job or job.status.cancelled:
                    raise _StoppedError
                if CLOSING.is_set() or time.monotonic() - job.last_asked > self.patience:
                    del self._jobs[key]
                    raise _StoppedError
                if share is not None:
                    job.status = Status(progress=share, early=job.status.early)

        def keep(early: Any) -> None:
            with self._lock:
                job.status = dataclasses.replace(job.status, early=early)

        _PUBLISH.set(keep)
        priority.begin(gives_way=self.gives_way)
        try:
            progress(0)
            with watched(progress):
                result = work(progress)
            job.status = Status(result=result, progress=1)
        except ValueError as error:
            job.status = Status(error=error.with_traceback(None))
        except _StoppedError:
            return


HEAVY_POOL = Pool(2, "heavy")
"""For profiles, attacks and training, which take seconds to minutes."""
STUDY_POOL = Pool(2, "study")
"""For lessons and designs, so that a class never waits behind those."""
AUDIT_POOL = Pool(2, "audit")
"""For viewers' own mechanisms."""
STUDIES = Jobs(pool=STUDY_POOL, remembered=16, exclusive=True, delay=0.2)
"""The slow parts of lessons and of mechanism design. Each session has its own copy."""
QUICK = Jobs(pool=Pool(2, "quick"), wait=0.25, patience=1, gives_way=False)
"""For rough results that usually make it into the frame that asks for them."""
SLOW = Jobs(pool=Pool(1, "slow"), delay=0.2)
"""For maps, which any viewer may share."""
