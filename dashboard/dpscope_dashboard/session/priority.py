"""Frames come first, and background jobs get the time between them."""

import gc
import sys
import threading
import time
from contextvars import ContextVar

from threadpoolctl import threadpool_limits

CALM = threading.Event()
"""Set while no frame is being drawn in this process, and none is waiting its turn."""
CALM.set()
PAUSE_RATIO = 5
"""A job pauses for at most this many times as long as it has worked, so it keeps a sixth."""
LONGEST_PAUSE = 3
"""In seconds."""
_WORKING_SINCE: ContextVar[float | None] = ContextVar("working_since", default=None)
"""None on a thread that never pauses."""


def begin(*, gives_way: bool) -> None:
    """Call this on a job's thread, as the job starts."""
    _WORKING_SINCE.set(time.monotonic() if gives_way else None)


def give_way() -> None:
    if (since := _WORKING_SINCE.get()) is not None:
        CALM.wait(min(PAUSE_RATIO * (time.monotonic() - since), LONGEST_PAUSE))
        _WORKING_SINCE.set(time.monotonic())


def favour_frames() -> None:
    """Call this before torch is loaded, which may keep its own threads."""
    # A frame lets go of Python's lock at every array, and a job would keep it 5 ms each time.
    sys.setswitchinterval(2e-4)
    # A frame's matrix products are tiny, and after each a second thread would spin on a core.
    threadpool_limits(1, "blas")


def collect_seldom() -> None:
    """Call this once all is loaded. The garbage collector would take a twentieth of each frame."""
    gc.freeze()
    gc.set_threshold(10_000)
