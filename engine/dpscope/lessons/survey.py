"""What ε means: one yes-or-no survey, released by randomized response and as a noisy count."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from dpscope.core.arrays import Floats
from dpscope.lessons.scoring import IN_OR_OUT, Histograms, histograms, limit_of, rms
from dpscope.mechanisms import RandomizedResponse

PREVALENCE = 0.3
SURVEYS = 2000
RELEASES = 20_000
"""Enough noisy counts for a smooth histogram."""
EPSILONS: Floats = np.geomspace(0.05, 20, 19)


class Errors(NamedTuple):
    """Root mean squared errors of the estimated count, in people."""

    response: float
    laplace: float


class Survey(NamedTuple):
    yes: int
    flip: float
    """The chance that a randomized response is not the true one."""
    errors: Errors
    sweep: list[Errors]
    """At each of `EPSILONS`."""
    counts: Histograms
    """The noisy count, when one person's answer is yes and when it is no."""
    most_accuracy: float
    """A ceiling on guessing that answer, from any ε-private release."""


def survey(epsilon: float, people: int, seed: int) -> Survey:
    yes = round(PREVALENCE * people)
    noise = np.random.default_rng(seed).laplace(0, 1 / epsilon, (2, RELEASES))
    return Survey(
        yes=yes,
        flip=float(expit(-epsilon)),
        errors=_errors(epsilon, people, yes, seed),
        sweep=[_errors(each, people, yes, seed) for each in EPSILONS.tolist()],
        counts=histograms(yes - 1 + IN_OR_OUT + noise),
        most_accuracy=limit_of(RandomizedResponse(epsilon)).accuracy,
    )


def _errors(epsilon: float, people: int, yes: int, seed: int) -> Errors:
    generator, flip = np.random.default_rng(seed), float(expit(-epsilon))
    counted = yes + generator.laplace(0, 1 / epsilon, SURVEYS)
    lost, gained = (generator.binomial(size, flip, SURVEYS) for size in (yes, people - yes))
    estimated = (yes - lost + gained - flip * people) / (1 - 2 * flip)
    return Errors(rms(estimated - yes), rms(counted - yes))
