"""Laws for a random number K of tries, with generating function φ(z) = E z^K.

A try that each other beats with chance s wins in proportion to φ′(1 − s). docs/runs/tuning.md
turns that into a bound.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import exprel

from dpscope.core.arrays import TINY, Floats
from dpscope.core.lazy import cached_property
from dpscope.pld.closed_forms import ROUNDING_MARGIN
from dpscope.pld.loss import PrivacyLoss

LARGEST_BLUNT_ODDS = 1e8
"""Up to this value of 1/γ, the allowances in a whole curve do not show in the shift."""
BISECTIONS = 64


@dataclass(frozen=True)
class PoissonTries:
    """φ(z) = e^(−`mean`·(1 − z))."""

    mean: float

    @property
    def log_chance_of_none(self) -> float:
        return -self.mean

    def any_of(self, chance: float) -> float:
        """1 − φ(1 − `chance`), from above: that some try has an event of this chance."""
        return min(-math.expm1(-self.mean * chance) * ROUNDING_MARGIN, 1)

    def shift(self, base: PrivacyLoss) -> float:
        """ρ: the most by which neighbours can differ in ln φ′(1 − s)."""
        return self.mean * float(base.curves().worst.deltas[0]) * ROUNDING_MARGIN


@dataclass(frozen=True)
class NegativeBinomialTries:
    """K ≥ 1, and φ′(1 − s) is proportional to (γ + (1 − γ)·s)^(−1 − `shape`)."""

    mean: float
    shape: float

    log_chance_of_none = -math.inf

    @cached_property
    def log_odds(self) -> float:
        """ln(1/γ), from above. γ itself underflows for a shape near −1."""
        wanted = math.log(self.mean * ROUNDING_MARGIN)
        # The search is in (1 + shape)·ln(1/γ), which stays in this range for every shape.
        low, high = 1e-30, 100 * self.mean
        for _ in range(BISECTIONS):
            middle = math.sqrt(low * high)
            is_enough = self._log_mean(middle / (1 + self.shape)) >= wanted
            low, high = (low, middle) if is_enough else (middle, high)
        return high / (1 + self.shape)

    def any_of(self, chance: float) -> float:
        """1 − φ(1 − `chance`), from above: that some try has an event of this chance."""
        if chance == 0:
            return 0.0
        t, size = self.log_odds, abs(self.shape)
        part = float(self._log_ratio(np.array(chance)))
        share = part / t * exprel(-size * part) / exprel(-size * t)
        if self.shape < 0:
            share *= (math.exp(-t) - math.expm1(-t) * chance) ** size
        return min(float(share) * ROUNDING_MARGIN, 1)

    def shift(self, base: PrivacyLoss) -> float:
        """ρ: the most by which neighbours can differ in ln φ′(1 − s)."""
        curves = [base.curves().worst]
        if self.log_odds > math.log(LARGEST_BLUNT_ODDS):
            curves.append(base.tail_curve(max(math.exp(-self.log_odds), 1e-20)))
        # Every x gives a bound. The best is where the rising x meets the falling ratio.
        low, high = 0.0, float(self._log_ratio(curves[0].deltas[0]))
        for _ in range(7):  # Each round narrows the bracket 32 times.
            x = np.linspace(low, high, 65)
            deltas = np.min([curve.at(x) for curve in curves], axis=0)
            bounds = np.maximum(x, self._log_ratio(deltas))
            best = len(x) - 1 - int(np.argmin(bounds[::-1]))
            low, high = x[max(best - 1, 0)], x[min(best + 1, len(x) - 1)]
        return (1 + self.shape) * float(bounds[best]) * ROUNDING_MARGIN

    def _log_ratio(self, chances: Floats) -> Floats:
        """ln(1 + (1/γ − 1)·chances)."""
        log_factor = self.log_odds + math.log(-math.expm1(-self.log_odds))
        return np.logaddexp(0, log_factor + np.log(np.maximum(chances, TINY)))

    def _log_mean(self, t: float) -> float:
        """ln of η(1 − γ)/(γ(1 − γ^η)) at γ = e^−t, in a form that holds at η = 0 too."""
        return (1 + min(self.shape, 0)) * t + math.log(exprel(-t) / exprel(-abs(self.shape) * t))


Tries = PoissonTries | NegativeBinomialTries
