"""Bound A on approximate max-information. docs/generalization.md has the proof.

    κ = n·CVaR_β₂(ψ(L)) + ln(1/β₁)/λ,    ψ(l) = (e^(λl) − 1)/λ − 1 + e^(−l),    β₁ + β₂ = β

Every λ, split of β and threshold of the CVaR gives a valid bound; the search only tightens it.
"""

import math
from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.core.lazy import cached_property
from dpscope.generalization.search import least
from dpscope.pld.chernoff import log_hockey_stick_factor
from dpscope.pld.curve import DeltaCurve, chord_masses
from dpscope.pld.loss import MOMENT_ORDERS, PrivacyLoss

KNOTS = 256
"""Knots on each of two scales, even and geometric. They add about 0.05% to κ."""
LARGEST_RATE = 10.0
"""The largest λ tried. It is reached only when κ is already under one nat."""
LARGEST_ADD_LOSS = 40.0
"""Losses below −40 are charged at the supremum of their term, which is 1."""
NEGLIGIBLE_DELTA = 1e-16
"""The knots run on until the Rényi bound on δ falls to this, and that bound covers the rest."""
SEARCH_STEPS = 14
"""Golden sections of ln λ. They narrow it 800 times, and κ is flat at its least."""
ROUNDING_MARGIN = 1 + 1e-6


@CACHE.memoize
def any_run_bound(loss: PrivacyLoss, size: int, beta: float) -> float:
    if loss.mean() in (0, math.inf):
        return loss.mean()
    law = _DominatingLaw.of(loss)
    # Keep e^(λl) finite. The best λ is near 1/(l·√n), far above the lower end.
    high = math.log(min(LARGEST_RATE, 200 / law.gains[-1]))
    low = high - math.log(1e6 * math.sqrt(size))

    def kappa(log_rate: float) -> float:
        return _kappa(law, math.exp(log_rate), size, beta)

    return least(kappa, low, high, steps=SEARCH_STEPS) * ROUNDING_MARGIN


@CACHE.memoize
def any_run_floor(loss: PrivacyLoss, size: int, beta: float) -> float:
    """A value that `any_run_bound` is not below, with no search: n·CVaR_β(ψ(L)) at λ = 0."""
    if loss.mean() in (0, math.inf):
        return loss.mean()
    losses, masses, falls = _DominatingLaw.of(loss).points
    thresholds, excess = _excesses(losses + falls, masses)
    return size * float(np.min(thresholds + excess / beta))


def rough_floor(loss: PrivacyLoss, size: int, beta: float) -> float:
    """Less than `any_run_floor`, and far quicker: n·ψ of a loss that is passed with chance 2β."""
    curve = loss.curves().remove
    # The chord from one knot to the next gives the chance of a loss at the next or above.
    growths = np.expm1(np.minimum(np.diff(curve.epsilons), 700))
    chances = curve.deltas[:-1] - np.diff(curve.deltas) / growths
    gain = float(curve.epsilons[max(np.argmax(chances < 2 * beta) - 1, 0)])
    return size * (gain + math.expm1(-gain))


@dataclass(frozen=True)
class _DominatingLaw:
    """Point masses whose δ(ε) is the chords through upper bounds on the true one.

    Positive losses (`gains`) carry masses under P. Negative ones (−`drops`) carry masses under
    Q, so that e^(−l) never multiplies a rounding error.
    """

    gains: Floats
    gain_masses: Floats
    last_gain_delta: float
    drops: Floats
    drop_masses: Floats
    last_drop_delta: float
    log_factors: Floats
    """δ(ε) ≤ exp(log_factor − c·ε) for each c in `MOMENT_ORDERS`."""

    @property
    def nbytes(self) -> int:
        return 5 * (self.gains.nbytes + self.drops.nbytes) + self.log_factors.nbytes

    @classmethod
    @CACHE.memoize
    def of(cls, loss: PrivacyLoss) -> "_DominatingLaw":
        curves = loss.curves()
        log_factors = loss.log_moments() + log_hockey_stick_factor(MOMENT_ORDERS)
        end = float(np.min((log_factors - math.log(NEGLIGIBLE_DELTA)) / MOMENT_ORDERS))
        gains = _knots(curves.remove, end)
        log_renyi = np.min(log_factors - np.multiply.outer(gains, MOMENT_ORDERS), axis=1)
        gain_deltas = np.minimum(curves.remove.at(gains), np.exp(np.minimum(log_renyi, 0)))
        drops = _knots(curves.add, LARGEST_ADD_LOSS)
        drop_deltas = curves.add.at(drops)
        return cls(
            gains=gains[1:],
            gain_masses=chord_masses(gains, gain_deltas),
            last_gain_delta=float(gain_deltas[-1]),
            drops=drops[1:],
            drop_masses=chord_masses(drops, drop_deltas),
            last_drop_delta=float(drop_deltas[-1]),
            log_factors=log_factors,
        )

    @cached_property
    def points(self) -> tuple[Floats, Floats, Floats]:
        """Every loss l, its mass under P, and the part of ψ that λ does not change: e^(−l) − 1."""
        losses = np.concatenate([self.gains, -self.drops, [0]])
        masses = np.concatenate([self.gain_masses, self.drop_masses * np.exp(-self.drops), [0]])
        return losses, masses, np.expm1(-losses)

    def remainder(self, rate: float) -> float:
        """What the point masses leave out of E(ψ − t)₊, for every t ≥ 0."""
        end, steeper = self.gains[-1], rate < MOMENT_ORDERS
        decay = MOMENT_ORDERS[steeper] - rate
        log_integral = np.min(self.log_factors[steeper] - decay * end - np.log(decay))
        beyond = (1 + rate) * math.exp(min(log_integral, 300))
        # The last δ is a mass at +∞, of which the knots see ψ + ψ′ at their end.
        within = self.last_gain_delta * (1 + rate) * math.expm1(rate * end) / rate
        return beyond + within + self.last_drop_delta


def _knots(curve: DeltaCurve, end: float) -> Floats:
    """Some of the curve's knots from 0 to `end`, and more beyond its last."""
    count = int(np.searchsorted(curve.epsilons, end))
    picks = np.concatenate([np.linspace(1, count, KNOTS), np.geomspace(1, count, KNOTS)])
    inside = curve.epsilons[np.unique(picks.astype(np.int64)) - 1]
    beyond = np.linspace(inside[-1], end, 33)[1:] if count == len(curve.epsilons) else [end]
    return np.concatenate([inside, beyond])


def _kappa(law: _DominatingLaw, rate: float, size: float, beta: float) -> float:
    """κ at λ = `rate`, with the best threshold t and the best split of β."""
    losses, masses, falls = law.points
    thresholds, excess = _excesses(np.expm1(rate * losses) / rate + falls, masses)
    cost = size * (excess + law.remainder(rate))
    # cost/β₂ + ln(1/β₁)/λ is least where β₂² = λ·cost·β₁.
    ratio = 4 * beta / np.maximum(rate * cost, 1e-30)
    root = 1 + np.sqrt(1 + ratio)
    beta_2, log_beta_1 = 2 * beta / root, np.log(beta * ratio / root**2)
    return float(np.min(size * thresholds + cost / beta_2 - log_beta_1 / rate))


def _excesses(psi: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Each value of ψ as a threshold t, with E(ψ − t)₊."""
    order = np.argsort(-psi, kind="stable")
    thresholds, mass_above = np.maximum(psi[order], 0), np.cumsum(masses[order])[:-1]
    excess = np.zeros(len(psi))
    np.cumsum(mass_above * (thresholds[:-1] - thresholds[1:]), out=excess[1:])
    return thresholds, np.maximum(excess, 0)
