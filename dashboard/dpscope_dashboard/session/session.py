"""What belongs to one viewer alone: their uploads, their work and their jobs."""

import dataclasses
import math
import threading
import time
from collections.abc import Hashable
from typing import Any, TypeVar, cast

from dpscope_dashboard.session.jobs import Jobs
from dpscope_dashboard.session.page_work import KeptWork, PageWork
from dpscope_dashboard.session.reach import touch
from dpscope_dashboard.session.upload import Upload

W = TypeVar("W", bound=PageWork)
K = TypeVar("K", bound=KeptWork)

MOST_UPLOADS = 20


class Session:
    def __init__(self, *, waits: bool = False) -> None:
        """A session that `waits` has no browser to poll for it, and gives every result at once."""
        self.uploads: dict[str, Upload] = {}
        """By name. One stays until the viewer has it forgotten."""
        self.arrivals: dict[str, Any] = {}
        """By ticket, what an upload leaves for the frame that follows it."""
        self.reserved = 0
        """The bytes of uploads that are on their way."""
        self.may_download = False
        self.last_used = time.monotonic()
        self._waits = waits
        self._jobs: dict[Jobs, Jobs] = {}
        self._work: dict[type[PageWork], PageWork] = {}

    @property
    def all_jobs(self) -> list[Jobs]:
        touch()
        return list(self._jobs.values())

    @property
    def all_work(self) -> list[PageWork]:
        touch()
        return sorted(self._work.values(), key=lambda work: work.key)

    @property
    def kept(self) -> list[KeptWork]:
        return [work for work in list(self._work.values()) if isinstance(work, KeptWork)]

    @property
    def shows_everywhere(self) -> bool:
        """Whether it holds something that a page may show without a `touch`."""
        return bool(self.uploads or self.kept)

    @property
    def is_empty(self) -> bool:
        return not self.uploads and not any(work.description for work in self.all_work)

    def jobs(self, pattern: Jobs) -> Jobs:
        """This viewer's own jobs of one kind, which start as an empty copy of `pattern`."""
        touch()
        if pattern not in self._jobs:
            at_once = {"delay": 0, "wait": threading.TIMEOUT_MAX, "patience": math.inf}
            changes: dict[str, Any] = at_once if self._waits else {}
            self._jobs.setdefault(pattern, dataclasses.replace(pattern, **changes))
        return self._jobs[pattern]

    def has_job(self, pattern: Jobs, key: Hashable) -> bool:
        return pattern in self._jobs and key in self._jobs[pattern]

    def work(self, kind: type[W]) -> W:
        touch()
        return cast(W, self._work.get(kind) or self._work.setdefault(kind, kind()))

    def begun(self, kind: type[K]) -> K | None:
        """`work`, for a caller that only looks."""
        return cast(K | None, self._work.get(kind))

    def add(self, *uploads: Upload) -> None:
        """All or none. Records that are here are never replaced by a profile of them."""
        touch()
        if len(self.uploads.keys() | {upload.name for upload in uploads}) > MOST_UPLOADS:
            raise ValueError(
                f"A tab holds at most {MOST_UPLOADS} uploads. Forget one under “Your data” on the "
                "Reconstruction page."
            )
        for upload in uploads:
            here = self.uploads.setdefault(upload.name, upload)
            here.profiles.update(upload.profiles | here.profiles)

    def forget(self, name: str) -> None:
        """Drop an upload, and all that was worked out from it."""
        self.uploads.pop(name, None)
        for jobs in self.all_jobs:
            jobs.forget(name)
        for work in self.all_work:
            work.forget(name)

    def clear(self) -> None:
        for jobs in self.all_jobs:
            jobs.clear()
        for held in (self.uploads, self.arrivals, self._work):
            held.clear()
