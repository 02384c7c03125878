"""How slow work says where it is."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float], None]
"""Called now and then with the share that is done. It may raise, to cancel the work."""


def unwatched(share: float) -> None:
    """The `Progress` of work that nobody follows."""


def between(progress: Progress, start: float, end: float) -> Progress:
    """The `Progress` of a stage that takes the whole from `start` to `end`."""
    return lambda share: progress(start + share * (end - start))
