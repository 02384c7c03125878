"""The Δ-divergence of Kaissis et al. (arXiv 2406.08918)."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtr

from dpscope.accounting.curve import DeltaCurve
from dpscope.accounting.measures import tradeoff
from dpscope.arrays import Floats
from dpscope.mechanisms import Mechanism, loss_of
from dpscope.parameters import HYPER_PRIOR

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
_RATES = ndtr(np.linspace(-6, 0, 1201))


class Gap(NamedTuple):
    """A Δ-divergence, and the attacker's prior, at most ½, at which it is reached."""

    prior: float
    size: float


def delta_divergence(a: Mechanism, b: Mechanism, *, hyper_prior: str = "uniform") -> float:
    """The most extra attack success, at any prior, that choosing `b` over `a` can cost.

    It is 0 when `b` is at least as private as `a` against every attacker. A `hyper_prior` of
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
    return Gap(float(priors[peak]), max(float(gaps[peak]), 0.0))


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


def crossings(a: Mechanism, b: Mechanism) -> tuple[bool, list[float]]:
    """Whether `b` is the safer at the lowest false-positive rates, and where the lead changes.

    Only the half of the symmetric curves with fewer false positives than negatives is searched,
    and only leads beyond the error count.
    """
    first, second = (tradeoff(mechanism, fpr=_RATES) for mechanism in (a, b))
    # A small step past the middle shows a lead that peaks there.
    gaps = (second - first)[np.append(True, np.maximum(first, second)[:-1] >= _RATES[:-1])]
    clear = np.flatnonzero(np.abs(gaps) >= DIVERGENCE_ERROR)
    rates = []
    for before, after in itertools.pairwise(clear):
        if gaps[before] * gaps[after] < 0:
            last = before + np.flatnonzero(gaps[before:after] * gaps[before] > 0)[-1]
            share = gaps[last] / (gaps[last] - gaps[last + 1])
            rates.append(float(_RATES[last] + share * (_RATES[last + 1] - _RATES[last])))
    return bool(len(clear) and gaps[clear[0]] > 0), rates
