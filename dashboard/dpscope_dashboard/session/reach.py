"""What a frame needed beyond its link. One that needs nothing can be drawn in any process."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass


class OutOfReachError(Exception):
    """A worker process met something that only the server's own process holds."""


@dataclass
class Reach:
    is_confined: bool = False
    """Whether it is drawn in a worker, which has no sessions and runs no jobs."""
    touched: bool = False
    """Whether it used a session or a job."""
    unfinished: bool = False
    """Whether it shows a result that a job is still improving."""


_REACH: ContextVar[Reach | None] = ContextVar("reach", default=None)


@contextlib.contextmanager
def reaching(*, is_confined: bool = False) -> Iterator[Reach]:
    """Note what the block reaches for. A block within another shares its notes."""
    token = _REACH.set(reach := _REACH.get() or Reach(is_confined))
    try:
        yield reach
    finally:
        _REACH.reset(token)


def touch(*, unfinished: bool = False) -> None:
    """Call this before any use of a session's work or of a job."""
    if reach := _REACH.get():
        if reach.is_confined:
            raise OutOfReachError
        reach.touched = True
        reach.unfinished |= unfinished
