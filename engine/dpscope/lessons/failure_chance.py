"""What δ allows: a release that publishes each record, in the clear, with chance δ."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.lessons.scoring import Share, gaussian_noise, share_of
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import WorstCase

RELEASES = 2000
DELTAS: Floats = np.array([float(f"1e{power}") for power in range(-9, -1)])
COUNT_EPSILON = 1.0
"""Of the honest release beside it: a count with Gaussian noise."""


class Lottery(NamedTuple):
    epsilon: float
    """At its own δ."""
    published: float
    """The mean number of records in a release."""
    exposing: Share
    """Releases that hold at least one record."""
    sweep: Floats
    """That share, at each of `DELTAS`."""
    noise: float
    noises: Floats
    """What the honest count needs at this δ, and at each of `DELTAS`."""


def chance_of_exposure(delta: float, people: int) -> float:
    """That at least one of them is published."""
    return -math.expm1(people * math.log1p(-delta))


def lottery(delta: float, people: int, seed: int) -> Lottery:
    generator = np.random.default_rng(seed)
    published = generator.binomial(people, delta, RELEASES)
    sweep = generator.binomial(people, DELTAS, (RELEASES, len(DELTAS)))
    return Lottery(
        epsilon=upper_epsilon(WorstCase(0, delta), delta=delta),
        published=float(published.mean()),
        exposing=share_of(np.count_nonzero(published), RELEASES),
        sweep=(sweep > 0).mean(0),
        noise=gaussian_noise(COUNT_EPSILON, delta),
        noises=np.array([gaussian_noise(COUNT_EPSILON, each) for each in DELTAS.tolist()]),
    )
