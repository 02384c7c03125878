"""Which back end holds an array, or serves a device."""

import numpy as np

from dpscope.core.arrays import Array
from dpscope.core.backends.numpy_backend import NUMPY, Backend
from dpscope.core.backends.single_backend import SINGLE

_NUMBERS = (float, np.generic, int)


def backend_of(values: Array) -> Backend:
    if isinstance(values, np.ndarray):
        return SINGLE if values.ndim < 2 else NUMPY
    return SINGLE if isinstance(values, _NUMBERS) else torch_backend(values.device)


def torch_backend(device: object = None) -> Backend:
    # Imported here, so that a single query does not wait for torch.
    from dpscope.core.backends.torch_backend import backend_on

    return backend_on(device)


def stack_backend(device: object = None) -> Backend:
    """For the accountant's stacks. On a CPU, NumPy on threads is quicker than torch."""
    xp = NUMPY if device == "cpu" else torch_backend(device)
    return xp if xp.is_gpu else NUMPY
