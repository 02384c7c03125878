"""Privacy losses that can be infinite."""

import math
from dataclasses import dataclass

import numpy as np

from dpscope.accounting.closed_forms import ROUNDING_MARGIN
from dpscope.accounting.curve import DeltaCurve, DeltaCurves
from dpscope.accounting.loss import MOMENT_ORDERS, PrivacyLoss, UpperEpsilon
from dpscope.arrays import ULP, Floats
from dpscope.cache import CACHE
from dpscope.parameters import DELTA


@dataclass(frozen=True)
class RevealingLoss:
    """With chance `exposed` a record is given away outright. Otherwise it has the loss `rest`."""

    exposed: float
    rest: PrivacyLoss | None = None
    noiseless: bool = False
    """A step without noise has ε = ∞, even for a δ that would cover the chance of exposure."""

    def epsilon(self, delta: float) -> UpperEpsilon:
        if self.noiseless or delta < self.exposed:
            return UpperEpsilon(math.inf, 0)
        if self.rest is None:
            return UpperEpsilon(0.0, 0)
        left = (delta - self.exposed) / (1 - self.exposed) * (1 - 4 * ULP)
        return self.rest.epsilon(left) if left >= DELTA.low else UpperEpsilon(self.rest.most(), 0)

    def lower_epsilon(self, delta: float) -> float:
        spare = delta * ROUNDING_MARGIN - self.exposed
        if spare < 0:
            return math.inf
        if self.rest is None or self.noiseless or spare >= 1 - self.exposed:
            return 0.0
        return self.rest.lower_epsilon(max(spare / (1 - self.exposed), DELTA.low))

    @CACHE.memoize
    def curves(self) -> DeltaCurves:
        return DeltaCurves.of(self._exposing(self.rest.curves().worst if self.rest else None))

    def tail_curve(self, delta: float) -> DeltaCurve:
        return self._exposing(self.rest.tail_curve(delta) if self.rest else None)

    def most(self) -> float:
        return math.inf if self.exposed else 0.0

    def mean(self) -> float:
        return self.most()

    def log_moments(self) -> Floats:
        return np.full_like(MOMENT_ORDERS, self.most())

    def _exposing(self, hidden: DeltaCurve | None) -> DeltaCurve:
        # The second knot only has to be so far out that e^−ε is nothing.
        hidden = hidden or DeltaCurve(np.array([0.0, 700.0]), np.zeros(2))
        deltas = (self.exposed + (1 - self.exposed) * hidden.deltas) * (1 + 16 * ULP)
        return DeltaCurve(hidden.epsilons, np.minimum(deltas, 1))
