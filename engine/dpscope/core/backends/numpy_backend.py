"""The array functions that the accountant uses, under one name for NumPy and for torch."""

from typing import Any

import numpy as np
from scipy import special

from dpscope.core.arrays import Array, Column, Floats, Integers
from dpscope.core.backends.fallback import SHRINKAGE
from dpscope.core.threads import cores


class Backend:
    """NumPy, along the last axis. A function that is not listed here is NumPy's own.

    Whole numbers are held as floats throughout: torch would turn an integer times a Python
    float into single precision.
    """

    name = "the CPU"
    is_gpu = False
    """Whether a wait for a value, or a new FFT plan, costs more than some needless arithmetic."""
    usual_capacity = 2**19
    """About how many numbers to work on at once. More would fall out of a CPU's cache."""
    threads = min(cores(), 6)
    """How many stacks to work on at once. More would only wait for Python's lock."""
    special: Any = special

    @property
    def capacity(self) -> int:
        return self.usual_capacity // SHRINKAGE.get()

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, getattr(np, name))  # Found at once the next time.
        return getattr(np, name)

    def array(self, values: Any) -> Array:
        return np.asarray(values, np.float64)

    def places(self, values: Integers) -> Array:
        """For indexing."""
        return values

    def rfft(self, values: Array) -> Array:
        return np.fft.rfft(values)

    def irfft(self, values: Array, length: int) -> Array:
        return np.fft.irfft(values, length)

    def to_numpy(self, values: Array) -> Floats:
        return np.asarray(values)

    def arange(self, count: int) -> Array:
        return np.arange(count, dtype=np.float64)

    def sum(self, values: Array) -> Column:
        return np.add.reduce(values, -1, keepdims=True)

    def max(self, values: Array) -> Column:
        return np.maximum.reduce(values, -1, keepdims=True)

    def min(self, values: Array) -> Column:
        return np.minimum.reduce(values, -1, keepdims=True)

    def first(self, values: Array) -> Column:
        return values[..., :1]

    def last(self, values: Array) -> Column:
        return values[..., -1:]

    def any(self, conditions: Column) -> bool:
        """In the whole stack, as for `all` and `largest`."""
        return bool(conditions.any())

    def all(self, conditions: Column) -> bool:
        return bool(conditions.all())

    def largest(self, column: Column) -> float:
        return float(column.max())

    def largest_of_each(self, *columns: Column) -> list[float]:
        """For one wait on the device."""
        return [self.largest(each) for each in columns]

    def argmax(self, values: Array) -> Column:
        """The first place of the largest value, for `take`."""
        return values.argmax(axis=-1, keepdims=True)

    def clip(self, values: Array, low: float, high: float) -> Array:
        return self.minimum(self.maximum(values, low), high)

    def exp_above(self, logs: Array, least: float) -> Array:
        """e^max(logs, least), written over `logs`."""
        return np.exp(np.maximum(logs, least, out=logs), out=logs)

    def take(self, values: Array, places: Array) -> Array:
        return values[places] if values.ndim == 1 else np.take_along_axis(values, places, -1)

    def join(self, *parts: Array) -> Array:
        return np.concatenate(parts, axis=-1)

    def complex(self, real: Array, imaginary: Array) -> Array:
        values = real.astype(np.complex128)
        values.imag = imaginary
        return values

    def diff(self, values: Array) -> Array:
        return values[..., 1:] - values[..., :-1]

    def flip(self, values: Array) -> Array:
        return values[..., ::-1]

    def sort(self, values: Array) -> Array:
        return np.sort(values)

    def search(self, ordered: Array, values: Array) -> Array:
        """The first place in `ordered` that is not below each value, for `take`."""
        if ordered.ndim == 1:
            return ordered.searchsorted(values)
        return np.stack([np.searchsorted(*row) for row in zip(ordered, values, strict=True)])

    def log_cumsum(self, logs: Array) -> Array:
        return np.logaddexp.accumulate(logs, axis=-1)

    def bins(self, slots: Array, weights: Array, length: int) -> Array:
        """The total weight in each of the slots 0, …, length − 1."""
        rows = slots.size // slots.shape[-1]
        flat = slots.reshape(rows, -1).astype(np.int64) + length * np.arange(rows)[:, None]
        totals = np.bincount(flat.ravel(), weights.ravel(), rows * length)
        return totals.reshape(*slots.shape[:-1], length)


NUMPY = Backend()
