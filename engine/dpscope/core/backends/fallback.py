"""What happens when a GPU fails: smaller stacks if it is short of memory, and then the CPU."""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar

R = TypeVar("R")

LOG = logging.getLogger("dpscope")
SHRINKAGE: ContextVar[int] = ContextVar("shrinkage", default=1)
"""How many times smaller than usual this thread's stacks are."""
SHRINKAGES = (1, 8, 64)
_SHORT_OF_MEMORY = ("out of memory", "ALLOC_FAILED", "_INTERNAL_ERROR", "_NOT_INITIALIZED")
"""torch and the driver share no class of error for it. cuFFT, cuSOLVER, cuBLAS and cuDNN give the
last two when they have no room for a plan or a handle."""
_UNFIT = ("no kernel image", "CUDA error", "CUFFT_", "CUBLAS_", "CUSOLVER_", "CUDNN_")


def within_memory(work: Callable[[Any], R], device: object = None) -> R:
    """Call `work` with `device` until it fits. It starts afresh each time."""
    for shrinkage in SHRINKAGES:
        token = SHRINKAGE.set(shrinkage)
        try:
            return work(device)
        except RuntimeError as error:
            fault = str(error)
            if not any(sign in fault for sign in _SHORT_OF_MEMORY + _UNFIT):
                raise
        finally:
            SHRINKAGE.reset(token)
        if not is_short_of_memory(fault):
            break
    LOG.warning("dpscope moves this work to the CPU, because the GPU failed: %s", first_line(fault))
    return work("cpu")


def is_short_of_memory(fault: object) -> bool:
    return any(sign in str(fault) for sign in _SHORT_OF_MEMORY)


def first_line(fault: object) -> str:
    return str(fault).strip().partition("\n")[0]
