"""The backend for torch, on CUDA where there is one that works."""

import functools
import reprlib
import threading
from typing import Any

import torch

from dpscope.core.arrays import Array, Column, Floats, Integers
from dpscope.core.backends.fallback import LOG, first_line, is_short_of_memory
from dpscope.core.backends.numpy_backend import Backend

CUDA_CAPACITY = 2**25
"""Enough work to fill a GPU, in a few gigabytes of its memory."""
_PROBING = threading.Lock()


class TorchBackend(Backend):
    special, threads = torch.special, 1

    def __init__(self, device: torch.device) -> None:
        self.device = device
        if device.type == "cuda":
            self.name = f"CUDA ({torch.cuda.get_device_name(device)})"
            self.usual_capacity, self.is_gpu = CUDA_CAPACITY, True

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)

    def array(self, values: Any) -> Array:
        return torch.as_tensor(values, dtype=torch.float64, device=self.device)

    def places(self, values: Integers) -> Array:
        return torch.as_tensor(values, device=self.device)

    def rfft(self, values: Array) -> Array:
        return torch.fft.rfft(self._padded(values))[: len(values)]

    def irfft(self, values: Array, length: int) -> Array:
        return torch.fft.irfft(self._padded(values), length)[: len(values)]

    def _padded(self, rows: Array) -> Array:
        """cuFFT makes a plan for each number of rows, so that is rounded up to a power of two."""
        missing = (1 << (len(rows) - 1).bit_length()) - len(rows) if self.is_gpu else 0
        return torch.nn.functional.pad(rows, (0, 0, 0, missing)) if missing else rows

    def generator(self, seed: int) -> torch.Generator:
        return torch.Generator(self.device).manual_seed(seed)

    def to_numpy(self, values: Array) -> Floats:
        on_host: Floats = values.cpu().numpy()
        return on_host

    def arange(self, count: int) -> Array:
        return torch.arange(count, dtype=torch.float64, device=self.device)

    def maximum(self, values: Array, other: Column) -> Array:
        return torch.clamp(values, min=other)

    def minimum(self, values: Array, other: Column) -> Array:
        return torch.clamp(values, max=other)

    def rint(self, values: Array) -> Array:
        return values.round()

    def sum(self, values: Array) -> Column:
        return values.sum(-1, keepdim=True)

    def max(self, values: Array) -> Column:
        return values.amax(-1, keepdim=True)

    def min(self, values: Array) -> Column:
        return values.amin(-1, keepdim=True)

    def largest_of_each(self, *columns: Column) -> list[float]:
        return torch.stack([each.max() for each in columns]).tolist()

    def argmax(self, values: Array) -> Column:
        return values.double().argmax(-1, keepdim=True)

    def exp_above(self, logs: Array, least: float) -> Array:
        return logs.clamp_(min=least).exp_()

    def take(self, values: Array, places: Array) -> Array:
        return values.gather(-1, places)

    def join(self, *parts: Array) -> Array:
        return torch.cat(parts, -1)

    def complex(self, real: Array, imaginary: Array) -> Array:
        return torch.complex(real, imaginary)

    def flip(self, values: Array) -> Array:
        return values.flip(-1)

    def sort(self, values: Array) -> Array:
        return values.sort().values

    def search(self, ordered: Array, values: Array) -> Array:
        return torch.searchsorted(ordered, values)

    def log_cumsum(self, logs: Array) -> Array:
        return logs.logcumsumexp(-1)

    def bins(self, slots: Array, weights: Array, length: int) -> Array:
        return weights.new_zeros(*slots.shape[:-1], length).scatter_add_(-1, slots.long(), weights)


def backend_on(device: object) -> TorchBackend:
    """None picks CUDA if it works. Apple's MPS has no double precision, and gets the CPU."""
    name = "cuda" if device is None else str(device)
    with _PROBING:
        backends = _backends()
        if name in ("mps", "mps:0") or (device is None and name not in backends):
            name = "cpu"
        if name not in backends:
            raise ValueError(
                f"device must be None or one that this machine has ({', '.join(backends)}), "
                f"got {reprlib.repr(device)}."
            )
        return backends[name if name == "cpu" or _works(name) else "cpu"]


@functools.cache
def _backends() -> dict[str, TorchBackend]:
    names = ["cpu"]
    if torch.cuda.is_available():
        names += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    return {name: TorchBackend(torch.device(name)) for name in names}


@functools.cache
def _works(name: str) -> bool:
    """Try a kernel, because a card that is too old for this torch still counts as available.

    That kernel is `eigh`. torch loads its solvers on their first use, and fails if two threads
    get there at once.
    """
    try:
        torch.linalg.eigh(_backends()[name].array([[2, 1], [1, 2]]) + 1)[0].tolist()
    except RuntimeError as error:
        if is_short_of_memory(error):  # That may pass, so it is not remembered.
            raise
        LOG.warning("dpscope uses the CPU, because %s failed a test: %s", name, first_line(error))
        return False
    return True
