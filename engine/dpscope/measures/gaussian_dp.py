"""μ-GDP and its regret (Gomez et al., arXiv 2503.10945)."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from dpscope.measures.attack_risk import best_guarantees
from dpscope.measures.divergence import largest_gap_between
from dpscope.mechanisms import Mechanism, loss_of
from dpscope.pld.closed_forms import GaussianLoss
from dpscope.pld.curve import DeltaCurve
from dpscope.pld.revealing import RevealingLoss

LEAST_RATE = 1e-10
"""The Gaussian curve must lie under the true one wherever both error rates exceed this."""
RATES = ndtr(np.linspace(ndtri(LEAST_RATE), 0, 1001))
"""The ends of the intervals that are checked. Their width adds about 1e-5 of μ."""


@dataclass(frozen=True, kw_only=True)
class GaussianDP:
    mu: float
    """An upper bound on the least μ for which the mechanism is μ-GDP."""
    regret: float
    """An estimate of the Δ-divergence by which quoting μ alone overstates the risk."""


def gaussian_dp(mechanism: Mechanism) -> GaussianDP:
    """The one-number summary μ: attacks do no better than telling N(μ, 1) from N(0, 1).

    That holds at all error rates above 1e-10. μ is infinite if the rates leave no such range.

    >>> from dpscope import DPSGD
    >>> gaussian_dp(DPSGD(sampling_rate=0.32768, noise_multiplier=9.4, steps=2000))
    GaussianDP(mu=1.56..., regret=0.001...)
    """
    loss = loss_of(mechanism)
    if isinstance(loss, GaussianLoss):
        return GaussianDP(mu=loss.mu * (1 + 1e-12), regret=0.0)
    curve, mu = loss.curves().worst, math.inf
    if curve.deltas[0] == 0:
        return GaussianDP(mu=0.0, regret=0.0)
    if not (isinstance(loss, RevealingLoss) and loss.noiseless):
        # At the least rate δ is smaller still, by a factor that goes with the advantage.
        sharp = loss.tail_curve(LEAST_RATE * max(float(curve.deltas[0]), 1e-9) / 10)
        mu = _least_mu(curve, sharp)
    if math.isinf(mu):
        return GaussianDP(mu=mu, regret=float(1 - curve.deltas[0]) / 2)
    return GaussianDP(
        mu=mu, regret=largest_gap_between(curve, GaussianLoss(mu).curves().worst).size
    )


def _least_mu(*curves: DeltaCurve) -> float:
    """On each interval of rates one guarantee bounds the true-positive rate by e^ε·fpr + δ.

    The Gaussian curve is concave, so it clears that line if it clears both ends. Both curves are
    symmetric, so the half on which false positives are the rarer error decides.
    """
    ends = np.stack([RATES[:-1], RATES[1:]])
    needs = []
    for curve in curves:
        epsilons, deltas = (steep for steep, _ in best_guarantees(curve, ends.mean(axis=0)))
        tpr = np.minimum(np.exp(epsilons) * ends + deltas, 1)
        needs.append((ndtri(tpr) - ndtri(ends)).max(axis=0))
    mus = np.maximum.accumulate(np.min(needs, axis=0))
    # The Gaussian curve's two error rates are equal at Φ(−μ/2). Stop once that is covered.
    mu = float(mus[np.argmax(ends[1] >= ndtr(-mus / 2))])
    return mu * (1 + 1e-9) + 1e-14 if ndtr(-mu / 2) > LEAST_RATE else math.inf
