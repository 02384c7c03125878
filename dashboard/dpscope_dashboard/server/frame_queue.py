"""Whose frame is drawn next, and where. The viewer who has had the least time goes first."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Lane = TypeVar("Lane")


@dataclass(eq=False)
class Viewer:
    """The queue's notes on one browser tab."""

    used: float = 0
    """Seconds of drawing, on a clock that moves on for a viewer who asks for nothing."""
    drawing: int = 0
    """How many of their frames hold a lane."""


@dataclass(eq=False)
class _Waiter(Generic[Lane]):
    viewer: Viewer
    turn: asyncio.Future[Lane]


@dataclass
class FrameQueue(Generic[Lane]):
    """Start-time fair queuing, over lanes that each draw one frame at a time."""

    on_change: Callable[[], None] = lambda: None
    _free: list[Lane] = field(default_factory=list)
    _waiting: list[_Waiter[Lane]] = field(default_factory=list)
    _clock: float = 0
    busy: int = 0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    def offer(self, lane: Lane) -> None:
        """The lane that came free last is used first, so a lone viewer keeps to one cache."""
        self._free.append(lane)
        self._serve()

    async def take(self, viewer: Viewer) -> Lane:
        """Wait for a lane. Hand it back with `finish`, and then with `offer`."""
        viewer.used = max(viewer.used, self._clock)
        turn: asyncio.Future[Lane] = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiter(viewer, turn))
        self._serve()
        return await turn

    def finish(self, viewer: Viewer, seconds: float) -> None:
        viewer.used += seconds
        viewer.drawing -= 1
        self.busy -= 1
        self._serve()

    def _serve(self) -> None:
        while self._free and self._waiting:
            waiter = min(self._waiting, key=lambda each: (each.viewer.drawing, each.viewer.used))
            self._waiting.remove(waiter)
            if not waiter.turn.cancelled():
                self._clock = max(self._clock, waiter.viewer.used)
                waiter.viewer.drawing += 1
                self.busy += 1
                waiter.turn.set_result(self._free.pop())
        self.on_change()
