"""How slow work says where it is, and how it is stopped."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import TypeAlias

Progress: TypeAlias = Callable[[float], None]
"""Called now and then with the share that is done. It may raise, to cancel the work."""


def unwatched(share: float) -> None:
    """The `Progress` of work that nobody follows."""


def between(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a stage that takes the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


_WATCHER: ContextVar[Callable[[], None] | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def watched(watcher: Callable[[], None]) -> Iterator[None]:
    """Within this block, and in this thread alone, every `checkpoint` also calls `watcher`.

    That may raise, to stop work that takes no `Progress`.
    """
    outer = _WATCHER.get()

    def both() -> None:
        if outer:
            outer()
        watcher()

    token = _WATCHER.set(both)
    try:
        yield
    finally:
        _WATCHER.reset(token)


def checkpoint() -> None:
    """The accountant calls this between its pieces of work."""
    if watcher := _WATCHER.get():
        watcher()
