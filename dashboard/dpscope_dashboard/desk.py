"""What belongs to one viewer alone: an upload, and the work on it. It lives only in memory."""

import secrets
import threading
import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from dpscope import Records, SourceProfile
from dpscope.reconstruction.profile import parse_profile
from dpscope.records import read_records
from dpscope_dashboard.jobs import HEAVY_POOL, Jobs

OWN_PREFIX = "own-"
IDLE_SECONDS = 3600
"""A desk that has not been used for this long is cleared."""
MOST_EMPTY_DESKS = 128
MOST_BYTES = 2**31
"""Of all viewers' records together."""
PATIENCE = 20
"""Long enough for a browser that has slowed a tab in the background."""


class Upload(NamedTuple):
    name: str
    """What a link calls it. It is random, so that no link can mean other data."""
    title: str
    content: Records | SourceProfile

    @property
    def nbytes(self) -> int:
        return self.content.values.nbytes if isinstance(self.content, Records) else 0


class Desk:
    def __init__(self) -> None:
        self.upload: Upload | None = None
        self.problem: str | None = None
        """Why the last upload was refused. The one before it stays."""
        self.may_download = False
        self.last_used = time.monotonic()
        self.profiles = Jobs(pool=HEAVY_POOL, patience=PATIENCE, kept=16, exclusive=True, wait=0.02)
        self.attacks = Jobs(pool=HEAVY_POOL, patience=PATIENCE, kept=2, exclusive=True, delay=0.4)

    def receive(self, files: Sequence[tuple[str, bytes]], room: int = MOST_BYTES) -> None:
        """Read uploaded files as records or as one saved profile, or else set `problem`."""
        try:
            upload = Upload(OWN_PREFIX + secrets.token_hex(6), _title(files), _content(files))
            if upload.nbytes > room:
                raise ValueError("The server has no room for more records now. Try a sample.")
        except ValueError as error:
            self.problem = str(error)
        else:
            self.forget()
            self.upload = upload

    def forget(self) -> None:
        self.upload = self.problem = None
        self.profiles.clear()
        self.attacks.clear()


class Desks:
    """The desks of all viewers, each behind a random token that its browser tab keeps."""

    def __init__(self) -> None:
        self._desks: dict[str, Desk] = {}
        self._lock = threading.Lock()

    def get(self, token: str) -> Desk:
        now = time.monotonic()
        with self._lock:
            desk = self._desks[token] = self._desks.pop(token) if token in self._desks else Desk()
            desk.last_used = now
            empty = [key for key, each in self._desks.items() if each.upload is None]
            idle = [key for key, each in self._desks.items() if now - each.last_used > IDLE_SECONDS]
            for key in {*idle, *empty[:-MOST_EMPTY_DESKS]}:
                self._desks.pop(key).forget()
        return desk

    def room_for(self, desk: Desk) -> int:
        with self._lock:
            others = [each.upload for each in self._desks.values() if each is not desk]
        return MOST_BYTES - sum(upload.nbytes for upload in others if upload)


def _content(files: Sequence[tuple[str, bytes]]) -> Records | SourceProfile:
    if len(files) != 1 or not files[0][0].lower().endswith(".json"):
        return read_records(files)
    try:
        return parse_profile(files[0][1])
    except ValueError as error:
        raise ValueError(f"Cannot open the profile {_title(files)!r}: {error}") from None


def _title(files: Sequence[tuple[str, bytes]]) -> str:
    """The one file, or the one folder."""
    tops = {PurePosixPath(name).parts[:1] for name, _ in files}
    return "".join(tops.pop())[:40] if len(tops) == 1 else "your files"
