"""What every measure may ask of a mechanism's privacy loss."""

from typing import NamedTuple, Protocol

import numpy as np

from dpscope.core.arrays import Column, Floats
from dpscope.pld.curve import DeltaCurve, DeltaCurves

MOMENT_ORDERS: Floats = 2.0 ** np.arange(-40, 9)
"""The orders of `log_moments`: tiny ones serve huge losses, and large ones tiny losses."""
RELATIVE_TOLERANCE, ABSOLUTE_TOLERANCE = 2e-3, 1e-5
"""An upper bound on ε is tight if it exceeds the truth by at most 0.2% plus 1e-5."""
SAFE_SHARE = 0.5
"""An estimated excess under this share of the tolerance needs no lower bound to confirm it."""


def is_tight(lower: float, upper: float) -> bool:
    return upper <= lower * (1 + RELATIVE_TOLERANCE) + ABSOLUTE_TOLERANCE


def is_doubtful(upper: Column, excess: Column) -> Column:
    """Whether an upper bound with this estimated excess might not be tight."""
    allowed = SAFE_SHARE * (RELATIVE_TOLERANCE * upper + ABSOLUTE_TOLERANCE)
    return (excess > allowed) & (upper > allowed)


class UpperEpsilon(NamedTuple):
    value: float
    excess: float
    """An estimate of how far `value` is above the truth."""


class PrivacyLoss(Protocol):
    """The law of L = ln(dP/dQ) under P, where P has the record and Q does not.

    Implementations are hashable, and every result but `lower_epsilon` is an upper bound.
    """

    def epsilon(self, delta: float) -> UpperEpsilon:
        """The least ε ≥ 0 with δ(ε) ≤ `delta` in both directions."""

    def lower_epsilon(self, delta: float) -> float:
        """A lower bound on that ε."""

    def curves(self) -> DeltaCurves:
        """δ(ε) from ε = 0 up. Its allowances blur values under about 1e-9."""

    def tail_curve(self, delta: float) -> DeltaCurve:
        """δ(ε) of the worse direction, sharp around a tiny `delta` and perhaps nowhere else."""

    def most(self) -> float:
        """The largest loss there can be: ε at δ = 0."""

    def mean(self) -> float:
        """E L, which is KL(P‖Q)."""

    def log_moments(self) -> Floats:
        """ln E exp(c·L) for each c in `MOMENT_ORDERS`, with no tail left out."""


def is_loose(loss: PrivacyLoss, delta: float) -> bool:
    """Whether ε may be more than 0.2% too high. Ordinary runs are cleared with no lower bound."""
    upper = loss.epsilon(delta)
    return bool(is_doubtful(*upper)) and not is_tight(loss.lower_epsilon(delta), upper.value)
