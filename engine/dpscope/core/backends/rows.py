"""Branches for stacks. Where settings need different work, each group gets its own call."""

import dataclasses
import itertools
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from dpscope.core.arrays import Array, Column
from dpscope.core.backends.dispatch import backend_of

R = TypeVar("R")


def grouped(keys: Column, function: Callable[..., R], *arguments: Any, cost: Column = None) -> R:
    """Call `function` on each group of rows with equal `keys`, and put the results back in order.

    Arguments and results are arrays, or dataclasses and tuples of them. A single setting goes
    straight through. `cost` is how many numbers a row needs at once, and splits large groups.
    """
    if keys.ndim < 2:
        return function(*arguments)
    xp = backend_of(keys)
    ones = xp.ones_like(keys, dtype=xp.float64)
    labels, costs = xp.to_numpy(xp.join(keys * ones, ones if cost is None else cost)).T
    groups = []
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        size = max(int(xp.capacity // costs[rows].max()), 1)
        groups += [rows[start : start + size] for start in range(0, len(rows), size)]
    if len(groups) == 1:
        return function(*arguments)
    # The order goes to the device once. Indexing by a list would send it for every array.
    order = np.concatenate(groups)
    there, back = xp.places(np.stack([order, np.argsort(order)]))
    ends = np.cumsum([0, *map(len, groups)]).tolist()
    results = [
        function(*_each(lambda whole, rows=there[start:end]: whole[rows], arguments))
        for start, end in itertools.pairwise(ends)
    ]
    merged: R = _each(lambda *parts: xp.concatenate(parts)[back], *results)
    return merged


def distinct(values: Array) -> Array:
    """Sort, and drop repeats. Shorter rows are padded with their largest value."""
    xp = backend_of(values)
    values = xp.sort(values)
    fresh = values[..., 1:] > values[..., :-1]
    if values.ndim == 1:
        return xp.join(values[:1], values[1:][fresh])
    rest = xp.sort(xp.where(fresh, values[..., 1:], values[..., -1:]))
    return xp.join(values[..., :1], rest[..., : int(xp.sum(fresh).max())])


def _each(function: Callable[..., Array], *alike: Any) -> Any:
    """Apply `function` to the matching arrays inside some values of one shape."""
    first = alike[0]
    if isinstance(first, tuple):
        parts = [_each(function, *part) for part in zip(*alike, strict=True)]
        return type(first)(*parts) if hasattr(first, "_fields") else tuple(parts)
    if dataclasses.is_dataclass(first) and not isinstance(first, type):
        names = [field.name for field in dataclasses.fields(first)]
        fields = {name: _each(function, *(getattr(one, name) for one in alike)) for name in names}
        return dataclasses.replace(first, **fields)
    return function(*alike) if getattr(first, "ndim", 0) == 2 else first
