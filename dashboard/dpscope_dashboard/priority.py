"""Frames come first, and background jobs get the time between them."""

import sys
import threading
from contextvars import ContextVar

CALM = threading.Event()
"""Set while no frame is being drawn or waiting its turn."""
CALM.set()
GIVES_WAY = ContextVar("gives_way", default=False)
"""Whether this thread runs a job that pauses for frames."""
LONGEST_PAUSE = 3
"""Seconds. Even on a server that is never calm, a job moves on and notices a cancel."""


def give_way() -> None:
    if GIVES_WAY.get():
        CALM.wait(LONGEST_PAUSE)


def favour_frames() -> None:
    """Two settings for the whole process."""
    # A frame lets go of Python's lock at every array, and a job would keep it for 5 ms each time.
    sys.setswitchinterval(2e-4)
    # Loading torch takes seconds and reports no progress, so a job also pauses at each module.
    sys.addaudithook(lambda event, _: give_way() if event == "import" else None)
