"""The sessions of all viewers, and the limits on them together."""

import contextlib
import threading
import time
from collections.abc import Iterator

from dpscope_dashboard.session.jobs import CLOSING
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import NO_ROOM

IDLE_SECONDS = 3600
"""A session that has not been used for this long is cleared."""
MOST_SESSIONS = 1024
"""Beyond this the least recently used go, and first those that hold nothing."""
MOST_BYTES = 2**31
"""Of all viewers' records together, with the uploads that are on their way."""
ALWAYS_ADMITTED = 2**20
"""So that a full server still opens a scenario or a talk."""


class Sessions:
    """The sessions of all viewers, each behind a random token that its browser tab keeps."""

    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._lock, self._reserving = threading.Lock(), threading.Lock()
        threading.Thread(target=self._tidy, name="dpscope-sessions", daemon=True).start()

    def get(self, token: str) -> Session:
        if token not in self._sessions:  # A search at every frame would cost a class dearly.
            self.clear_idle()
        with self._lock:
            session = self._sessions[token] = (
                self._sessions.pop(token) if token in self._sessions else Session()
            )
            session.last_used = time.monotonic()
        return session

    def clear_idle(self) -> None:
        now = time.monotonic()
        with self._lock:
            idle = [
                key for key, each in self._sessions.items() if now - each.last_used > IDLE_SECONDS
            ]
            if len(self._sessions) - len(idle) >= MOST_SESSIONS:
                idle.append(min(self._sessions, key=lambda key: not self._sessions[key].is_empty))
            for key in set(idle):
                self._sessions.pop(key).clear()

    def room(self, session: Session | None = None) -> int:
        """How many more bytes of records the server can hold, with what `session` has reserved."""
        with self._lock:
            sessions = list(self._sessions.values())
        held = sum(upload.nbytes for each in sessions for upload in list(each.uploads.values()))
        return MOST_BYTES - held - sum(each.reserved for each in sessions if each is not session)

    @contextlib.contextmanager
    def reserving(self, session: Session, size: int) -> Iterator[None]:
        """Hold room for an upload before any of it is read. Raise `ValueError` if there is none."""
        with self._reserving:
            if size > max(self.room(), ALWAYS_ADMITTED - session.reserved):
                raise ValueError(NO_ROOM)
            session.reserved += size
        try:
            yield
        finally:
            with self._reserving:
                session.reserved -= size

    def _tidy(self) -> None:
        """Uploads must go on a server that nobody is using, too."""
        while not CLOSING.wait(60):
            self.clear_idle()
