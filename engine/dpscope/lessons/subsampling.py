"""One epoch of noisy sums, attacked when its batches are sampled and when they are shuffled."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from dpscope.lessons.scoring import DELTA, IN_OR_OUT, Attack, Limit, limit_of, measure
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import DPSGD, Gaussian

TRIALS = 2000
COUNTS = (1, 3, 10, 30, 100)
"""The numbers of batches at which ε is always given."""


class Amplification(NamedTuple):
    epsilons: dict[int, float]
    """Under Poisson sampling, by the number of batches."""
    shuffled_epsilon: float
    """Whatever that number: the target is in exactly one step."""
    sampled: Attack
    shuffled: Attack
    sampled_limit: Limit


def sampled_epoch(batches: int, noise: float) -> DPSGD:
    return DPSGD(1 / batches, noise, batches)


def amplify(batches: int, noise: float, seed: int) -> Amplification:
    """Both attacks are likelihood-ratio tests on the worst data known for their loader.

    The target's gradient is 1 if it is present, and 0 if not. Under sampling, every other record's
    is 0. Under shuffling it is −1: a batch has a fixed size, so the target takes the place of one,
    and its batch stands 2 or 1 above the rest (Chua et al., arXiv 2403.17673).
    """
    generator = np.random.default_rng(seed)
    noises = noise * generator.standard_normal((2, TRIALS, batches))
    rate, variance = 1 / batches, noise**2

    sums = noises + IN_OR_OUT[..., None] * (generator.random((TRIALS, batches)) < rate)
    sampled = np.log(1 - rate + rate * np.exp((sums - 0.5) / variance)).sum(-1)

    place = generator.integers(batches, size=(TRIALS, 1)) == np.arange(batches)
    sums = noises + (1 + IN_OR_OUT[..., None]) * place
    present, absent = (logsumexp(lift * (sums - lift / 2) / variance, axis=-1) for lift in (2, 1))
    return Amplification(
        epsilons={
            count: upper_epsilon(sampled_epoch(count, noise), delta=DELTA)
            for count in sorted({batches, *COUNTS})
        },
        shuffled_epsilon=upper_epsilon(Gaussian(noise), delta=DELTA),
        sampled=measure(sampled),
        shuffled=measure(present - absent),
        sampled_limit=limit_of(sampled_epoch(batches, noise)),
    )
