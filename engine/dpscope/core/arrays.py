"""Array types shared across the engine."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]

Array: TypeAlias = Any
"""A NumPy array or a torch tensor, in double precision. Its last axis belongs to one setting,
and an axis before that makes it a stack."""
Column: TypeAlias = Any
"""One number for each setting: an `Array` whose last axis has length 1, or for a single setting a
plain number."""

ULP = 2.0**-52
"""The gap between 1 and the next float64: the unit of every allowance for rounding."""
TINY = 1e-300
"""Stands in for a zero that would be divided by."""
