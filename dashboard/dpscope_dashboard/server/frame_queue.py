"""Frames are drawn one at a time. Side by side they fight over Python's lock, and finish later."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from starlette.concurrency import run_in_threadpool

from dpscope_dashboard.session.priority import CALM

R = TypeVar("R")

LONGEST_WAIT = 0.08
"""Seconds. A slower frame goes on beside the next, so that it holds up no other viewer."""


class FrameQueue:
    def __init__(self) -> None:
        self._lock = asyncio.Lock()
        self._waiting = 0

    async def run(self, work: Callable[[], R]) -> R:
        """In order of arrival, on a thread. Background jobs give way meanwhile."""
        self._waiting += 1
        CALM.clear()
        try:
            async with self._lock:
                running = asyncio.ensure_future(run_in_threadpool(work))
                await asyncio.wait([running], timeout=LONGEST_WAIT)
        finally:
            self._waiting -= 1
            if not self._waiting:
                CALM.set()
        return await running
