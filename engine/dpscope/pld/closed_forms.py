"""The Gaussian privacy loss, which needs no grid."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.pld.curve import DeltaCurve, DeltaCurves
from dpscope.pld.loss import UpperEpsilon
from dpscope.pld.pairs import GaussianPair

KNOTS = 8192
"""Keeps the chords of a Gaussian's δ(ε) within about 1e-6 of it."""
DEVIATIONS = 12
"""Beyond this many standard deviations lies less than 1e-32 of a normal law."""
ROUNDING_MARGIN = 1 + 1e-9
"""Covers the cancellation in δ, which is at worst 1e-10 at the least μ."""


@dataclass(frozen=True)
class GaussianLoss:
    """The loss between N(μ, 1) and N(0, 1): normal, with mean μ²/2 and deviation μ."""

    mu: float

    def epsilon(self, delta: float) -> UpperEpsilon:
        # Within the margin of δ = 1, that margin is most of what is left.
        excess = 0 if delta < 0.999 else math.inf
        return UpperEpsilon(self._bracket(delta)[1] * ROUNDING_MARGIN, excess)

    def lower_epsilon(self, delta: float) -> float:
        return self._bracket(delta * ROUNDING_MARGIN**2)[0] / ROUNDING_MARGIN

    @CACHE.memoize
    def curves(self) -> DeltaCurves:
        reach = DEVIATIONS * self.mu
        epsilons = np.linspace(max(self.mean() - reach, 0), self.mean() + reach, KNOTS)
        epsilons = np.union1d(0.0, epsilons)
        return DeltaCurves.of(DeltaCurve(epsilons, self._deltas(epsilons)))

    def tail_curve(self, delta: float) -> DeltaCurve:
        return self.curves().worst

    def most(self) -> float:
        return math.inf

    def mean(self) -> float:
        return GaussianPair(self.mu).mean()

    def log_moments(self) -> Floats:
        return GaussianPair(self.mu).log_moments()

    @CACHE.memoize
    def _bracket(self, delta: float) -> tuple[float, float]:
        """Two close values of ε between which the bound on δ falls to `delta`."""
        if self._deltas(np.zeros(1))[0] <= delta:
            return 0.0, 0.0
        # δ(ε) ≤ P(L > ε), so a quantile of L brackets the answer.
        low, high = 0.0, self.mean() + self.mu * (1 + abs(float(ndtri(delta))))
        for _ in range(7):  # Each round narrows the bracket 64 times.
            epsilons = np.linspace(low, high, 65)
            above = int(np.argmax(self._deltas(epsilons[1:]) <= delta))
            low, high = epsilons[above : above + 2]
        return float(low), float(high)

    def _deltas(self, epsilons: Floats) -> Floats:
        """Φ(−z) − e^ε·Φ(−z − μ) with z = ε/μ − μ/2 (Balle and Wang, 2018).

        The second term is written with erfcx, in which e^ε cancels exactly.
        """
        z = epsilons / self.mu - self.mu / 2
        scaled = np.exp(-(z**2) / 2) * erfcx((z + self.mu) / math.sqrt(2)) / 2
        deltas: Floats = np.minimum((np.exp(log_ndtr(-z)) - scaled) * ROUNDING_MARGIN, 1)
        return deltas
