"""The Δ-divergence of Kaissis et al. (arXiv 2406.08918)."""

import numpy as np
from scipy.special import expit, logit

from dpscope.accounting.curve import DeltaCurve
from dpscope.arrays import Floats
from dpscope.mechanisms import Mechanism, loss_of

DIVERGENCE_ERROR = 5e-4
"""Δ is a difference of two bounds, so it is an estimate. Its error stays below this."""


def delta_divergence(a: Mechanism, b: Mechanism) -> float:
    """The most extra attack success, at any prior, that choosing `b` over `a` can cost.

    It is 0 when `b` is at least as private as `a` against every attacker.

    >>> from dpscope import Gaussian, Laplace
    >>> round(delta_divergence(Laplace(scale=1), Gaussian(noise_multiplier=1)), 4)
    0.0341
    """
    return largest_gap(a, b)[1]


def largest_gap(a: Mechanism, b: Mechanism) -> tuple[float, float]:
    """The prior, at most ½, at which choosing `b` over `a` costs most, and that cost."""
    return largest_gap_between(loss_of(a).curves().worst, loss_of(b).curves().worst)


def largest_gap_between(first: DeltaCurve, second: DeltaCurve) -> tuple[float, float]:
    # Bayes errors are linear in the prior between knots. The gap can only peak where the first
    # error bends, or at an end.
    gaps = expit(-first.epsilons) * (second.at(first.epsilons) - first.deltas)
    peak = int(np.argmax(gaps))
    return float(expit(-first.epsilons[peak])), max(float(gaps[peak]), 0.0)


def extra_success(a: Mechanism, b: Mechanism, priors: Floats) -> Floats:
    """How much more often the best attacker is right against `b` than against `a`.

    This is the difference of their Bayes errors, min(π, 1 − π)·(1 − δ(|logit π|)), at each prior
    chance π of membership.
    """
    first, second = (loss_of(each).curves().worst.at(np.abs(logit(priors))) for each in (a, b))
    gaps: Floats = np.minimum(priors, 1 - priors) * (second - first)
    return gaps
