"""The backend for a single setting, whose columns are plain numbers.

An operation on a number takes a tenth of the time of one on an array of length 1, and a query
makes hundreds. The numbers are NumPy's, so that dividing by 0 or overflowing works as in an array.
"""

import numpy as np

from dpscope.core.arrays import Array, Column
from dpscope.core.backends.numpy_backend import Backend

_NUMBER = (float, int)


class SingleBackend(Backend):
    """Each function also takes whatever `Backend`'s does, and gives the same values."""

    def maximum(self, a: Array, b: Array) -> Array:
        if isinstance(a, _NUMBER) and isinstance(b, _NUMBER):
            return np.float64(a if a >= b or a != a else b)  # So that either's NaN comes through.
        return np.maximum(a, b)

    def minimum(self, a: Array, b: Array) -> Array:
        if isinstance(a, _NUMBER) and isinstance(b, _NUMBER):
            return np.float64(a if a <= b or a != a else b)
        return np.minimum(a, b)

    def where(self, condition: Array, a: Array, b: Array) -> Array:
        if isinstance(condition, np.bool_) and isinstance(a, _NUMBER) and isinstance(b, _NUMBER):
            return np.float64(a if condition else b)
        return np.where(condition, a, b)

    def any(self, conditions: Column) -> bool:
        return bool(conditions if conditions.size == 1 else conditions.any())

    def all(self, conditions: Column) -> bool:
        return bool(conditions if conditions.size == 1 else conditions.all())

    def first(self, values: Array) -> Column:
        return values[0] if values.ndim == 1 else super().first(values)

    def last(self, values: Array) -> Column:
        return values[-1] if values.ndim == 1 else super().last(values)

    def sum(self, values: Array) -> Column:
        return np.add.reduce(values) if values.ndim == 1 else super().sum(values)

    # Finding the place is quicker than a reduction, and a NaN is found first.
    def max(self, values: Array) -> Column:
        return values[values.argmax()] if values.ndim == 1 else super().max(values)

    def min(self, values: Array) -> Column:
        return values[values.argmin()] if values.ndim == 1 else super().min(values)

    def argmax(self, values: Array) -> Column:
        return values.argmax() if values.ndim == 1 else super().argmax(values)

    def largest(self, column: Column) -> float:
        return column if isinstance(column, float) else super().largest(column)

    def join(self, *parts: Array) -> Array:
        return np.concatenate([[part] if isinstance(part, float) else part for part in parts], -1)

    def bins(self, slots: Array, weights: Array, length: int) -> Array:
        if slots.ndim > 1:
            return super().bins(slots, weights, length)
        return np.bincount(slots.astype(np.int64), weights, length)


SINGLE = SingleBackend()
