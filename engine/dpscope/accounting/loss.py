"""What every measure may ask of a mechanism's privacy loss."""

from typing import Protocol

import numpy as np

from dpscope.accounting.curve import DeltaCurves
from dpscope.arrays import Floats

MOMENT_ORDERS: Floats = 2.0 ** np.arange(-40, 9)
"""The orders of `log_moments`: tiny ones serve huge losses, and large ones tiny losses."""


class PrivacyLoss(Protocol):
    """The law of L = ln(dP/dQ) under P, where P has the record and Q does not.

    Implementations are hashable, and every result is an upper bound.
    """

    def epsilon(self, delta: float) -> float:
        """The least ε ≥ 0 with δ(ε) ≤ `delta` in both directions."""

    def curves(self) -> DeltaCurves:
        """δ(ε) from ε = 0 up."""

    def mean(self) -> float:
        """E L, which is KL(P‖Q)."""

    def log_moments(self) -> Floats:
        """ln E exp(c·L) for each c in `MOMENT_ORDERS`, with no tail left out."""
