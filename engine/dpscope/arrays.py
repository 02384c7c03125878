"""Array types shared across the engine."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.int64]
Complexes = NDArray[np.inexact[Any]]

ULP = 2.0**-52
"""The gap between 1 and the next float64: the unit of every allowance for rounding."""
