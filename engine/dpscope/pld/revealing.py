"""Privacy losses that can be infinite."""

import math
from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import ULP, Floats
from dpscope.core.cache import CACHE
from dpscope.core.parameters import DELTA
from dpscope.pld.closed_forms import ROUNDING_MARGIN, GaussianLoss
from dpscope.pld.curve import DeltaCurve, DeltaCurves
from dpscope.pld.loss import MOMENT_ORDERS, PrivacyLoss, UpperEpsilon

KNOT_DECIMALS = 7
"""Between knots any closer than this, the slope of δ would be mostly rounding."""


@dataclass(frozen=True)
class RevealingLoss:
    """With chance `exposed` a record is given away outright. Otherwise it has the loss `rest`."""

    exposed: float
    absence_exposed: float
    """The chance that a record's absence is given away. It is at most `exposed`."""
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
        if self.rest and self.absence_exposed < self.exposed < 1:
            return DeltaCurves.of(self._lopsided(self.rest.curves()))
        return DeltaCurves.of(self._exposing(self.rest.curves().worst if self.rest else None))

    def tail_curve(self, delta: float) -> DeltaCurve:
        return self._exposing(self.rest.tail_curve(delta) if self.rest else None)

    def most(self) -> float:
        return math.inf if self.exposed else 0.0

    def mean(self) -> float:
        return self.most()

    def log_moments(self) -> Floats:
        return np.full_like(MOMENT_ORDERS, self.most())

    def _lopsided(self, hidden: DeltaCurves) -> DeltaCurve:
        """Staying hidden is itself evidence of absence, which lowers every finite loss by `shift`.

        docs/comparison.md derives both directions.
        """
        present, absent = self.exposed, self.absence_exposed
        shift = math.log1p(-absent) - math.log1p(-present)

        def both_directions(epsilons: Floats) -> tuple[Floats, Floats]:
            below = np.maximum(shift - epsilons, 0)
            add = np.where(
                below > 0,
                np.exp(-below) * hidden.remove.at(below) - np.expm1(-below),
                hidden.add.at(np.maximum(epsilons - shift, 0)),
            )
            remove = hidden.remove.at(epsilons + shift)
            return present + (1 - present) * remove, absent + (1 - absent) * add

        bends = np.append(np.abs(hidden.remove.epsilons - shift), hidden.add.epsilons + shift)
        knots = np.union1d(0.0, bends)
        # Between those both directions are linear in e^ε. The worse also bends where they cross.
        gaps = np.subtract(*both_directions(knots))
        left = np.flatnonzero(gaps[:-1] * gaps[1:] < 0)
        share = np.minimum(gaps[left + 1] / (gaps[left + 1] - gaps[left]), 1 - ULP)
        crossings = knots[left + 1] + np.log1p(share * np.expm1(knots[left] - knots[left + 1]))
        knots = np.unique(np.append(knots, crossings).clip(0).round(KNOT_DECIMALS))
        worst = np.maximum(*both_directions(knots))
        return DeltaCurve(knots, np.minimum(worst * ROUNDING_MARGIN, 1))

    def _exposing(self, hidden: DeltaCurve | None) -> DeltaCurve:
        """As if absence were exposed as often as presence, which can only raise δ."""
        # The second knot only has to be so far out that e^−ε is nothing.
        hidden = hidden or DeltaCurve(np.array([0.0, 700.0]), np.zeros(2))
        deltas = (self.exposed + (1 - self.exposed) * hidden.deltas) * (1 + 16 * ULP)
        return DeltaCurve(hidden.epsilons, np.minimum(deltas, 1))


def gaussian_loss(distance: float, deviation: float) -> PrivacyLoss:
    """The loss between two normal laws `distance` apart. With no `deviation` it reveals all."""
    if deviation == 0:
        return RevealingLoss(1, 1, noiseless=True)
    return GaussianLoss(distance / deviation)
