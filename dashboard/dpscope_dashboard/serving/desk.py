"""What belongs to one viewer alone: an upload, and the work on it. It lives only in memory."""

import dataclasses
import math
import secrets
import threading
import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dpscope import Records, SourceProfile
from dpscope.core.documents import MAX_BYTES
from dpscope.generalization.lab_plan import Plan
from dpscope.reconstruction.caveats import kept_warnings
from dpscope.reconstruction.profile import FORMAT as PROFILE_FORMAT
from dpscope.reconstruction.profile import parse_profile
from dpscope.records import read_records
from dpscope.records.messages import is_warning, one_line, shortened
from dpscope_dashboard.serving.jobs import AUDIT_POOL, CLOSING, HEAVY_POOL, STUDY_POOL, Jobs
from dpscope_dashboard.serving.workbench import Workbench

OWN_PREFIX = "own-"
SCENARIO_FORMAT = "dpscope-scenario"
IDLE_SECONDS = 3600
"""A desk that has not been used for this long is cleared."""
MOST_DESKS = 1024
"""Beyond this the least recently used go, and first those that hold nothing."""
MOST_BYTES = 2**31
"""Of all viewers' records together."""
PATIENCE = 20
"""Long enough for a browser that has slowed a tab in the background."""


class Upload(NamedTuple):
    name: str
    """What a link calls it. It is random, so that no link can mean other data."""
    title: str
    content: Records | SourceProfile
    warnings: tuple[str, ...]
    """Those among the notes that came with the content. A profile holds these, and its own."""

    @classmethod
    def of(
        cls,
        title: str,
        content: Records | SourceProfile,
        *,
        name: str = "",
        notes: Sequence[str] = (),
    ) -> "Upload":
        """The title becomes one short line. `notes` are those that a file kept beside a profile."""
        notes = content.notes if isinstance(content, Records) else notes
        warnings = kept_warnings(filter(is_warning, notes))
        if isinstance(content, SourceProfile) and not set(warnings) <= set(content.warnings):
            joined = kept_warnings([*warnings, *content.warnings])
            content = dataclasses.replace(content, warnings=joined)
        name = name or OWN_PREFIX + secrets.token_hex(6)
        return cls(name, one_line(title[:40]) or "your files", content, warnings)

    @property
    def nbytes(self) -> int:
        return self.content.values.nbytes if isinstance(self.content, Records) else 0


class Desk:
    def __init__(self, *, waits: bool = False) -> None:
        """A desk that `waits` has no browser to poll for it, and gives every result at once."""
        self.upload: Upload | None = None
        self.problem: str | None = None
        """Why the last upload was refused. The one before it stays."""
        self.scenario_file: tuple[str, bytes] | None = None
        """The name and content of one that has arrived, until the next frame opens it."""
        self.may_download = self.shares_images = self.presents_images = False
        self.last_used = time.monotonic()
        self.profiles = Jobs(pool=HEAVY_POOL, patience=PATIENCE, kept=16, exclusive=True, wait=0.02)
        self.attacks = Jobs(pool=HEAVY_POOL, patience=PATIENCE, kept=2, exclusive=True, delay=0.4)
        self.training = Jobs(pool=HEAVY_POOL, patience=PATIENCE, kept=4, exclusive=True)
        self.plans: dict[str, list[Plan]] = {}
        """What the training lab was asked to run, for each source of data."""
        self.studies = Jobs(pool=STUDY_POOL, kept=16, exclusive=True, delay=0.2)
        """For the slow parts of lessons and of mechanism design."""
        self.bench = Workbench()
        """Their own mechanism. It comes and goes apart from the upload."""
        self.audits = Jobs(pool=AUDIT_POOL, kept=64, exclusive=True, wait=0.15, gives_way=False)
        self.jobs = self.profiles, self.attacks, self.training, self.studies, self.audits
        for jobs in self.jobs if waits else ():
            jobs.delay, jobs.wait, jobs.patience = 0, threading.TIMEOUT_MAX, math.inf

    @property
    def is_empty(self) -> bool:
        return self.upload is None and self.bench.is_empty and not self.plans

    def receive(self, files: Sequence[tuple[str, bytes]], room: int = MOST_BYTES) -> None:
        """Read uploaded files as records, a saved profile or a scenario, or else set `problem`."""
        self.scenario_file = None
        if _is_json(files) and not _is_profile(files[0][1]):
            self.problem, self.scenario_file = None, (files[0][0], files[0][1][: MAX_BYTES + 1])
            return
        try:
            upload = Upload.of(_title(files), _content(files))
            if upload.nbytes > room:
                raise ValueError("The server has no room for more records now. Try a sample.")
        except ValueError as error:
            self.problem = str(error)
        else:
            self.forget()
            self.upload = upload

    def forget(self) -> None:
        self.upload = self.problem = None
        self.shares_images = self.presents_images = False
        self.plans.clear()
        for jobs in self.jobs:
            jobs.clear()


class Desks:
    """The desks of all viewers, each behind a random token that its browser tab keeps."""

    def __init__(self) -> None:
        self._desks: dict[str, Desk] = {}
        self._lock = threading.Lock()
        threading.Thread(target=self._tidy, name="dpscope-desks", daemon=True).start()

    def get(self, token: str) -> Desk:
        self.clear_idle()
        with self._lock:
            desk = self._desks[token] = self._desks.pop(token) if token in self._desks else Desk()
            desk.last_used = time.monotonic()
        return desk

    def clear_idle(self) -> None:
        now = time.monotonic()
        with self._lock:
            idle = [key for key, each in self._desks.items() if now - each.last_used > IDLE_SECONDS]
            if len(self._desks) - len(idle) >= MOST_DESKS:
                idle.append(min(self._desks, key=lambda key: not self._desks[key].is_empty))
            for key in set(idle):
                self._desks.pop(key).forget()

    def room_for(self, desk: Desk) -> int:
        with self._lock:
            others = [each.upload for each in self._desks.values() if each is not desk]
        return MOST_BYTES - sum(upload.nbytes for upload in others if upload)

    def _tidy(self) -> None:
        """Uploads must go on a server that nobody is using, too."""
        while not CLOSING.wait(60):
            self.clear_idle()


def _is_json(files: Sequence[tuple[str, bytes]]) -> bool:
    return len(files) == 1 and files[0][0].lower().endswith(".json")


def _is_profile(content: bytes) -> bool:
    """Whether a file, which may be damaged, calls itself a profile. A scenario may hold one."""
    head = content[:MAX_BYTES].replace(b"\0", b"")  # UTF-16 too.
    return PROFILE_FORMAT.encode() in head and SCENARIO_FORMAT.encode() not in head


def _content(files: Sequence[tuple[str, bytes]]) -> Records | SourceProfile:
    if not _is_json(files):
        return read_records(files)
    try:
        return parse_profile(files[0][1])
    except ValueError as error:
        name = shortened(repr(_title(files)))
        raise ValueError(f"Cannot open the profile {name}: {error}") from None


def _title(files: Sequence[tuple[str, bytes]]) -> str:
    """The one file, or the one folder."""
    tops = {PurePosixPath(name).parts[:1] for name, _ in files}
    return "".join(tops.pop()) if len(tops) == 1 else ""
