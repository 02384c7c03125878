"""One count under Laplace noise and under Gaussian noise, with one ε and two trade-off curves."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from dpscope.core.arrays import Floats
from dpscope.lessons.one_count import OTHERS, TRIALS
from dpscope.lessons.scoring import (
    DELTA,
    IN_OR_OUT,
    Attack,
    Histograms,
    Limit,
    Share,
    gaussian_noise,
    histograms,
    limit_of,
    measure,
    share_of,
)
from dpscope.measures.attack_risk import implied_tradeoff, tradeoff
from dpscope.mechanisms import Gaussian, Laplace, Mechanism, WorstCase


class Release(NamedTuple):
    outputs: Histograms
    attack: Attack
    threshold: float
    """The output that is passed with the chosen chance when the target is absent."""
    caught: Share
    """The measured share of outputs with the target that pass it."""
    most_caught: float


def twins(epsilon: float) -> tuple[Laplace, Gaussian]:
    """Each is (`epsilon`, `DELTA`)-private."""
    return Laplace(1 / epsilon), Gaussian(gaussian_noise(epsilon))


def most_caught(mechanism: Mechanism, fpr: float) -> float:
    return 1 - tradeoff(mechanism, fpr=fpr)


def allowed_by_epsilon(epsilon: float, fpr: float) -> float:
    """The share of members that (`epsilon`, `DELTA`) alone lets an attacker catch."""
    return 1 - float(implied_tradeoff(epsilon=epsilon, delta=DELTA, fpr=np.array(fpr)))


def limit_by_epsilon(epsilon: float) -> Limit:
    return limit_of(WorstCase(epsilon, DELTA))


def release_twins(epsilon: float, fpr: float, seed: int) -> tuple[Release, Release]:
    """`fpr` is at most one half."""
    generator, (laplace, gaussian) = np.random.default_rng(seed), twins(epsilon)

    def attacked(mechanism: Mechanism, noise: Floats, quantile: float) -> Release:
        counts, threshold = OTHERS + IN_OR_OUT + noise, OTHERS + quantile
        caught = share_of(np.count_nonzero(counts[0] > threshold), TRIALS)
        most = most_caught(mechanism, fpr)
        return Release(histograms(counts), measure(counts), threshold, caught, most)

    scale, sigma, shape = laplace.scale, gaussian.noise_multiplier, (2, TRIALS)
    return (
        attacked(laplace, generator.laplace(0, scale, shape), -scale * math.log(2 * fpr)),
        attacked(gaussian, generator.normal(0, sigma, shape), -sigma * float(ndtri(fpr))),
    )
