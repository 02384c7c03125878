"""Why a reconstruction floor exists: right answers take information, and a release has little."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.binary_kl import binary_kl
from dpscope.lessons.scoring import Share, gaussian_noise, share_of
from dpscope.measures.information import information_leakage
from dpscope.mechanisms import Gaussian

ANSWERS_TRIED = 20_000
"""Over all the records of one experiment, or just under."""
EPSILONS = (0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
ERRORS: Floats = np.linspace(0, 0.5, 101)
_ROOT_ERROR = 1e-9


class Rebuilt(NamedTuple):
    leaked_bits: float
    floor: float
    """The least share of answers that any attacker gets wrong, on average."""
    wrong: Share
    """The best attacker's."""


def bits_needed(answers: int) -> Floats:
    """For each of `ERRORS`: the rate–distortion function of that many fair coins."""
    return np.array([answers * binary_kl(error, 0.5) / math.log(2) for error in ERRORS.tolist()])


def leaked_bits(epsilon: float) -> float:
    return information_leakage(Gaussian(gaussian_noise(epsilon))) / math.log(2)


def floor_of(epsilon: float, answers: int) -> float:
    """The least error whose `bits_needed` the release can supply."""
    from scipy.optimize import brentq  # Slow to import, and the first screen has no use for it.

    nats = leaked_bits(epsilon) * math.log(2) / answers
    if nats >= math.log(2):
        return 0.0
    return max(brentq(lambda error: binary_kl(error, 0.5) - nats, 0, 0.5) - _ROOT_ERROR, 0.0)


def rebuild(epsilon: float, answers: int, seed: int) -> dict[float, Rebuilt]:
    """By ε, from the least. A record is a row of ±1 scaled to length 1, released with noise.

    Reading off each sign is the best attack, because the answers are independent.
    """
    generator, shape = np.random.default_rng(seed), (ANSWERS_TRIED // answers, answers)
    records = generator.choice([-1, 1], shape) / math.sqrt(answers)
    noise = generator.standard_normal(shape)

    def attacked(epsilon: float) -> Rebuilt:
        guesses = np.sign(records + gaussian_noise(epsilon) * noise)
        wrong = share_of(np.count_nonzero(guesses != np.sign(records)), records.size)
        return Rebuilt(leaked_bits(epsilon), floor_of(epsilon, answers), wrong)

    return {each: attacked(each) for each in sorted({epsilon, *EPSILONS})}
