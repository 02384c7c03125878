"""The backend for stacks: torch, on CUDA where there is one."""

import functools
import reprlib
from typing import Any

import torch

from dpscope.core.arrays import Array, Column, Floats
from dpscope.core.backends.numpy_backend import Backend

CUDA_CAPACITY = 2**25
"""Enough work to fill a GPU, in a few gigabytes of its memory."""


class TorchBackend(Backend):
    special = torch.special

    def __init__(self, device: torch.device) -> None:
        self.device = device
        if device.type == "cuda":
            self.name = f"CUDA ({torch.cuda.get_device_name(device)})"
            self.usual_capacity = CUDA_CAPACITY

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)

    def array(self, values: Any) -> Array:
        return torch.as_tensor(values, dtype=torch.float64, device=self.device)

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

    def sum(self, values: Array) -> Column:
        return values.sum(-1, keepdim=True)

    def max(self, values: Array) -> Column:
        return values.amax(-1, keepdim=True)

    def min(self, values: Array) -> Column:
        return values.amin(-1, keepdim=True)

    def argmax(self, values: Array) -> Column:
        return values.double().argmax(-1, keepdim=True)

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
    """None picks CUDA if present. Apple's MPS has no double precision, and gets the CPU."""
    backends = _backends()
    name = ("cuda" if "cuda" in backends else "cpu") if device is None else str(device)
    if name in ("mps", "mps:0"):
        name = "cpu"
    if name not in backends:
        raise ValueError(
            f"device must be None or one that this machine has ({', '.join(backends)}), "
            f"got {reprlib.repr(device)}."
        )
    return backends[name]


@functools.cache
def _backends() -> dict[str, TorchBackend]:
    names = ["cpu"]
    if torch.cuda.is_available():
        names += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    return {name: TorchBackend(torch.device(name)) for name in names}
