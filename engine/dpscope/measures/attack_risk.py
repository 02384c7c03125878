"""The success of membership attacks, for any mechanism."""

import functools
from typing import overload

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import ULP, Floats
from dpscope.core.parameters import FPR
from dpscope.mechanisms import Mechanism, loss_of
from dpscope.pld.curve import DeltaCurve

LARGEST_EPSILON = 700.0
"""e^ε overflows just above this; larger ε say nothing about rates above 1e-300."""


@overload
def tradeoff(mechanism: Mechanism, *, fpr: float) -> float: ...
@overload
def tradeoff(mechanism: Mechanism, *, fpr: ArrayLike) -> Floats: ...
def tradeoff(mechanism: Mechanism, *, fpr: ArrayLike) -> float | Floats:
    """A lower bound on the false-negative rate of any membership attack, at each `fpr`.

    >>> from dpscope import Gaussian
    >>> round(tradeoff(Gaussian(noise_multiplier=1), fpr=0.1), 4)
    0.6109
    """
    rates = FPR.check_all(fpr)
    fnr = least_fnr(loss_of(mechanism).curves().worst, rates)
    return float(fnr) if rates.ndim == 0 else fnr


def implied_tradeoff(*, epsilon: float, delta: float, fpr: Floats) -> Floats:
    """The least false-negative rates that (ε, δ) alone guarantees."""
    if epsilon > LARGEST_EPSILON:
        return np.zeros_like(fpr)
    return _fnr_from_guarantees(np.array(epsilon), np.array(delta), fpr)


def advantage(mechanism: Mechanism) -> float:
    """An upper bound on any membership attack's true-positive rate less its false-positive rate."""
    return float(loss_of(mechanism).curves().worst.deltas[0])


def least_fnr(curve: DeltaCurve, fpr: Floats) -> Floats:
    fnr: Floats = _fnr_from_guarantees(*best_guarantees(curve, fpr), fpr).max(axis=0)
    return fnr


def best_guarantees(curve: DeltaCurve, fpr: Floats) -> tuple[Floats, Floats]:
    """Each knot is an (ε, δ) guarantee, and so valid at every rate. Find the best for each.

    The first axis has two: the best on the trade-off curve's steep half, and on its flat half.
    """
    epsilons, deltas, corner_fpr, corner_fnr = _corners(curve)
    steep, flat = len(corner_fpr) - corner_fpr.searchsorted(fpr), corner_fnr.searchsorted(fpr)
    knots = np.array([steep, flat])
    return epsilons[knots], deltas[knots]


@functools.lru_cache(maxsize=8)  # A frame reads one curve at several rates.
def _corners(curve: DeltaCurve) -> tuple[Floats, Floats, Floats, Floats]:
    epsilons = np.append(curve.epsilons[curve.epsilons < LARGEST_EPSILON], LARGEST_EPSILON)
    deltas = np.append(curve.deltas[: len(epsilons) - 1], curve.at(epsilons[-1:]))
    # The lines of neighbouring knots cross at the corners (fpr, fnr) of the curve's steep half.
    # Its flat half is the mirror image.
    scaled_fpr = -np.diff(deltas) / np.expm1(np.diff(epsilons))
    corner_fpr = np.maximum.accumulate((scaled_fpr * np.exp(-epsilons[:-1]))[::-1])
    corner_fnr = np.maximum.accumulate(1 - deltas[:-1] - scaled_fpr)
    return epsilons, deltas, corner_fpr, corner_fnr


def _fnr_from_guarantees(epsilons: Floats, deltas: Floats, fpr: Floats) -> Floats:
    covered = 1 - deltas - 4 * ULP
    steep, flat = covered - np.exp(epsilons) * fpr, np.exp(-epsilons) * (covered - fpr)
    fnr: Floats = np.maximum(np.maximum(steep, flat), 0)
    return fnr
