"""A page whose answers take too long for a frame gets them from a job, and shows its progress."""

import time
from collections.abc import Hashable
from contextlib import AbstractContextManager
from typing import Any

from dpscope.core.progress import watched
from dpscope_dashboard.session.jobs import Jobs, Pool
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Page
from dpscope_dashboard.ui.state import State
from dpscope_dashboard.ui.waiting import stand_in

PATIENCE = 1.0
"""Seconds of the processor's time, which a busy server does not use up sooner."""
ANSWERING = Jobs(pool=Pool(2, "answers"), remembered=4, exclusive=True, delay=0.2)
_WHY = "These settings take longer than most. You can change them meanwhile."


class TooSlowError(Exception):
    """Raised into work that has used up its patience."""


def impatient(seconds: float) -> AbstractContextManager[None]:
    """A block that raises `TooSlowError` at its first checkpoint after that much work."""
    end = time.thread_time() + seconds

    def check(_: float | None) -> None:
        if time.thread_time() > end:
            raise TooSlowError

    return watched(check)


def body_in_time(page: Page[Any], state: State[Any], key: Hashable, patience: float) -> Node:
    """`key` tells this page and these settings from all others."""
    if not state.session.has_job(ANSWERING, key):
        try:
            with impatient(patience):
                return page.body(state)
        except TooSlowError:
            pass
    jobs = state.session.jobs(ANSWERING)
    # A state of its own, because this frame's still serves the header and the controls.
    status = jobs.poll(key, lambda _: page.body(state.with_choices(state.choices)))
    if status.result is None:
        return element("div.answers", stand_in("Working out the answers", status, _WHY))
    jobs.discard(key)  # It may show other jobs, which move on. What was slow is cached by now.
    return status.result
