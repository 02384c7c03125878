"""The Δ-divergence of Kaissis et al. (arXiv 2406.08918)."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from dpscope.core.arrays import Floats
from dpscope.core.parameters import HYPER_PRIOR
from dpscope.measures.attack_risk import tradeoff
from dpscope.mechanisms import Mechanism, loss_of
from dpscope.pld.curve import DeltaCurve

DIVERGENCE_ERROR = 5e-4
"""Δ is a difference of two bounds, so it is an estimate. Its error stays below this."""

WEIGHTS: dict[str, Callable[[Floats], Floats]] = {
    "uniform": np.ones_like,
    "jeffreys": lambda priors: 1 / (np.pi * np.sqrt(priors * (1 - priors))),
    "u_quadratic": lambda priors: 12 * (priors - 0.5) ** 2,
}
"""The density of each hyper-prior over the attacker's prior. All are symmetric about ½."""

_LOG_ODDS = np.linspace(0, 24, 2401)
"""Where a weighted gap is sought between knots. Beyond, even Jeffreys' weight leaves 2e-6."""
_RATES = np.union1d(ndtr(np.linspace(-7, 0, 1401)), np.linspace(0, 0.5, 4001))
"""False-positive rates that follow a trade-off curve to its middle, or beyond."""
_TIE = 1e-9
"""The accountant's allowances blur a curve by this much."""


class Gap(NamedTuple):
    """A Δ-divergence, and the attacker's prior, at most ½, at which it is reached."""

    prior: float
    size: float


class Lead(NamedTuple):
    """A stretch of false-positive rates on which one of two mechanisms is the safer."""

    second_is_safer: bool
    start: float
    end: float


def delta_divergence(a: Mechanism, b: Mechanism, *, hyper_prior: str = "uniform") -> float:
    """The most extra attack success, at any prior, that choosing `b` over `a` can cost.

    It is 0 when `b` is at least as private as `a` against every attacker. As an estimate within
    5e-4 it misses rarer events, so a result of 0 does not prove that. A `hyper_prior` of
    "jeffreys" or "u_quadratic" weights each prior by that density first.

    >>> from dpscope import Gaussian, Laplace
    >>> round(delta_divergence(Laplace(scale=1), Gaussian(noise_multiplier=1)), 4)
    0.0341
    """
    return largest_gap(a, b, hyper_prior).size


def largest_gap(a: Mechanism, b: Mechanism, hyper_prior: str = "uniform") -> Gap:
    curves = loss_of(a).curves().worst, loss_of(b).curves().worst
    return largest_gap_between(*curves, HYPER_PRIOR.check(hyper_prior))


def largest_gap_between(first: DeltaCurve, second: DeltaCurve, hyper_prior: str = "uniform") -> Gap:
    # Bayes errors are linear in the prior between knots. Unweighted, the gap can only peak where
    # the first error bends, or at an end.
    odds, deltas = first.epsilons, first.deltas
    if hyper_prior != "uniform":
        odds = np.append(odds[odds < _LOG_ODDS[-1]], _LOG_ODDS)
        deltas = first.at(odds)
    priors = expit(-odds)
    gaps = WEIGHTS[hyper_prior](priors) * priors * (second.at(odds) - deltas)
    peak = int(np.argmax(gaps))
    return Gap(float(priors[peak]), max(0.0, float(gaps[peak])))  # In this order, never −0.0.


def bayes_error(mechanism: Mechanism, priors: Floats) -> Floats:
    """A floor on how often any attacker errs, at each prior chance π of membership.

    It is min(π, 1 − π)·(1 − δ(|logit π|)).
    """
    deltas = loss_of(mechanism).curves().worst.at(np.abs(logit(priors)))
    errors: Floats = np.minimum(priors, 1 - priors) * (1 - deltas)
    return errors


def extra_success(a: Mechanism, b: Mechanism, priors: Floats) -> Floats:
    """How much more often the best attacker is right against `b` than against `a`."""
    return bayes_error(a, priors) - bayes_error(b, priors)


def leads(a: Mechanism, b: Mechanism) -> list[Lead]:
    """Where each is the safer, in order. A lead that never reaches the error of Δ is left out.

    Curves are compared along the diagonal, as Δ compares them: at an equal fnr − fpr, the safer
    one forces more false positives. Each is its own mirror image, so the steep half settles both.
    """
    halves = _steep_half(a), _steep_half(b)
    spreads = np.union1d(0.0, np.concatenate([at[at > 0] for at, _ in halves]))
    first, second = (np.interp(spreads, *half) for half in halves)
    # From the first corner to the middle, and on through the mirror image.
    gaps = np.append((second - first)[::-1], (second - first)[1:])
    rates = np.append(first[::-1], (first + spreads)[1:])
    signs = np.sign(gaps) * (np.abs(gaps) > _TIE)

    def change_before(place: int) -> float:
        if place in (0, len(gaps)):
            return float(place > 0)
        share = np.clip(gaps[place - 1] / (gaps[place - 1] - gaps[place]), 0, 1)
        return float(rates[place - 1] + share * (rates[place] - rates[place - 1]))

    edges = [0, *(np.flatnonzero(np.diff(signs)) + 1).tolist(), len(gaps)]
    return [
        Lead(bool(signs[start] > 0), change_before(start), change_before(end))
        for start, end in itertools.pairwise(edges)
        if np.abs(gaps[start:end]).max() >= DIVERGENCE_ERROR
    ]


def _steep_half(mechanism: Mechanism) -> tuple[Floats, Floats]:
    """Rising values of fnr − fpr along a trade-off curve, up to 1, and the fpr at each."""
    spreads = tradeoff(mechanism, fpr=_RATES) - _RATES
    return np.append(spreads[::-1], 1), np.append(_RATES[::-1], 0)
