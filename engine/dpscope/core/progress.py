"""How slow work says where it is, and how it is stopped."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

T = TypeVar("T")

Progress: TypeAlias = Callable[[float], None]
"""Called now and then with the share that is done. It may raise, to cancel the work."""


def unwatched(share: float) -> None:
    """The `Progress` of work that nobody follows."""


def between(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a stage that takes the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))


Watcher: TypeAlias = Callable[[float | None], None]
"""A `Progress` that is not always told the share."""
_WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextlib.contextmanager
def watched(watcher: Watcher) -> Iterator[None]:
    """Within this block, and in this thread alone, every `checkpoint` also calls `watcher`.

    That may raise, to stop work that takes no `Progress`.
    """
    outer = _WATCHER.get()

    def both(share: float | None) -> None:
        if outer:
            outer(share)
        watcher(share)

    token = _WATCHER.set(both)
    try:
        yield
    finally:
        _WATCHER.reset(token)


def checkpoint(share: float | None = None) -> None:
    """Call this between pieces of work, with the share that is done if that is known."""
    if watcher := _WATCHER.get():
        watcher(share)


def counted_off(items: Collection[T]) -> Iterator[T]:
    """The items, with a `checkpoint` before each."""
    for done, item in enumerate(items):
        checkpoint(done / len(items))
        yield item
