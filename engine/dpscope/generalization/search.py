"""A search for the least of a function of one variable. SciPy's would add 0.3 s to every start."""

import math
from collections.abc import Callable


def least(function: Callable[[float], float], low: float, high: float, *, steps: int) -> float:
    """The least value that golden sections meet. Each narrows the range 1.6 times."""
    inner = low + (math.sqrt(5) - 1) / 2 * (high - low)
    best = function(inner)
    for _ in range(steps):
        probe = low + high - inner
        value = function(probe)
        if value < best:
            inner, probe, best = probe, inner, value
        low, high = (probe, high) if probe < inner else (low, probe)
    return best
