"""Bound A on approximate max-information. docs/generalization.md has the proof.

    κ = n·CVaR_β₂(ψ(L)) + ln(1/β₁)/λ,    ψ(l) = (e^(λl) − 1)/λ − 1 + e^(−l),    β₁ + β₂ = β

Every λ, split of β and threshold of the CVaR gives a valid bound; the search only tightens it.
"""

import math
from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.backends.rows import distinct
from dpscope.core.backends.single_backend import SINGLE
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
_SHARES, _BEYOND = np.linspace(0, 1, KNOTS), np.arange(1, 33) / 32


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


def any_run_floor(loss: PrivacyLoss, size: int, beta: float) -> float:
    """A value that `any_run_bound` is not below, with no search.

    CVaR_β(L) is at least g, the least ε + δ(ε)/β. ψ is convex, and ψ(g) ≥ g − 1 + e^(−g) + λg²/2.
    """
    if loss.mean() in (0, math.inf):
        return loss.mean()
    curve = loss.curves().remove
    # The last δ is what the allowances come to, which the bound need not pay.
    gain = float(np.min(curve.epsilons + (curve.deltas - curve.deltas[-1]) / beta))
    return size * (gain + math.expm1(-gain)) + gain * math.sqrt(-2 * size * math.log(beta))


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
        log_renyi = (log_factors[:, None] - MOMENT_ORDERS[:, None] * gains).min(axis=0)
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
        end = float(self.gains[-1])
        steeper = slice(MOMENT_ORDERS.searchsorted(rate, "right"), None)
        decay = MOMENT_ORDERS[steeper] - rate
        log_integral = SINGLE.min(self.log_factors[steeper] - decay * end - np.log(decay))
        beyond = (1 + rate) * math.exp(min(log_integral, 300))
        # The last δ is a mass at +∞, of which the knots see ψ + ψ′ at their end.
        within = self.last_gain_delta * (1 + rate) * math.expm1(rate * end) / rate
        return beyond + within + self.last_drop_delta


def _knots(curve: DeltaCurve, end: float) -> Floats:
    """Some of the curve's knots from 0 to `end`, and more beyond its last."""
    count = int(np.searchsorted(curve.epsilons, end))
    picks = np.concatenate([1 + (count - 1) * _SHARES, count**_SHARES])
    inside = curve.epsilons[distinct(picks.astype(np.int64)) - 1]
    beyond = inside[-1] + (end - inside[-1]) * _BEYOND if count == len(curve.epsilons) else [end]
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
    return float(SINGLE.min(size * thresholds + cost / beta_2 - log_beta_1 / rate))


def _excesses(psi: Floats, masses: Floats) -> tuple[Floats, Floats]:
    """Each value of ψ as a threshold t, with E(ψ − t)₊."""
    order = (-psi).argsort(kind="stable")
    thresholds, mass_above = np.maximum(psi[order], 0), masses[order[:-1]].cumsum()
    excess = np.zeros(len(psi))
    (mass_above * (thresholds[:-1] - thresholds[1:])).cumsum(out=excess[1:])
    return thresholds, np.maximum(excess, 0)
