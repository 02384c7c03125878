"""The settings and results of the lessons that train. Unlike the lessons, this loads no torch."""

from typing import NamedTuple

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.lessons.scoring import DELTA, Attack, Histograms, Limit, Share
from dpscope.mechanisms import DPSGD
from dpscope.planning.calibration import calibrate_noise

WATCHED_RUN = DPSGD(sampling_rate=0.05, noise_multiplier=1.5, steps=100)
WATCHED_RECORDS = 4000

PLANTED = {"marked": "A marked outlier", "ordinary": "An ordinary digit"}
MODELS = 1000
"""Trained with the planted record, and as many again without it."""
MODEL_RECORDS = 100

LINE_UP = 10
TARGETS = 400


@CACHE.memoize
def membership_run(epsilon: float) -> DPSGD:
    """How the models of membership inference train, with the least noise for `epsilon`."""
    rate, steps = 0.5, 12
    noise = calibrate_noise(sampling_rate=rate, steps=steps, epsilon=epsilon, delta=DELTA)
    return DPSGD(rate, noise, steps)


class Model(NamedTuple):
    size: int
    """The number of weights."""
    accuracy: Floats
    """On held-out digits, after each step."""
    pull: float
    """The longest clipped gradient among the records that were checked."""
    noise: float
    """The measured standard deviation of the noise on a weight."""


class Stages(NamedTuple):
    """One step of the smallest model. Pictures are [10, side, side, 1], from 0 to 1."""

    batch_size: int
    clipped_share: float
    batch: Floats
    clipped_sum: Floats
    noisy_sum: Floats
    weights: Floats


class Watched(NamedTuple):
    models: list[Model]
    steps: list[Stages]


class Population(NamedTuple):
    """Many models, half of them with the planted record."""

    scores: Histograms
    attack: Attack
    accuracy: float
    """Their mean accuracy on held-out digits."""


class Membership(NamedTuple):
    exposed: Population
    private: Population
    run: DPSGD
    limit: Limit


class Inverted(NamedTuple):
    noise_multiplier: float
    pictures: Floats
    relative_error: float
    """The root mean squared error, over that of the blind guess."""
    picked: Share
    """How often the attacker picks the record out of `LINE_UP` candidates."""
    most_picked: float


class GradientInversion(NamedTuple):
    originals: Floats
    blind_guess: Floats
    exposed: Inverted
    private: dict[float, Inverted]
    """By ε, from the least."""
