"""What happens when CUDA runs out of memory: smaller stacks, and then the CPU."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

R = TypeVar("R")

SHRINKAGE: ContextVar[int] = ContextVar("shrinkage", default=1)
"""How many times smaller than usual this thread's stacks are."""
SHRINKAGES = (1, 8, 64)
_SIGNS = ("out of memory", "ALLOC_FAILED")
"""torch, the driver, cuBLAS and cuFFT share no class of error for it."""


def within_memory(work: Callable[[Any], R], device: object = None) -> R:
    """Call `work` with `device` until it fits. It starts afresh each time."""
    for shrinkage in SHRINKAGES:
        token = SHRINKAGE.set(shrinkage)
        try:
            return work(device)
        except RuntimeError as error:
            if not any(sign in str(error) for sign in _SIGNS):
                raise
        finally:
            SHRINKAGE.reset(token)
    return work("cpu")
