"""Attacks on one noisy count: after it is transformed, and when relatives are counted too."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.lessons.budget import simple_sum
from dpscope.lessons.scoring import (
    IN_OR_OUT,
    Attack,
    Histograms,
    Limit,
    histograms,
    limit_of,
    measure,
)
from dpscope.mechanisms import Laplace

OTHERS = 100
"""The count without the target and their family. The attacker knows it."""
TRIALS = 10_000
RECORD_EPSILON = 0.5


class Transform(NamedTuple):
    label: str
    apply: Callable[[Floats, np.random.Generator], Floats]
    reversible: bool = False


TRANSFORMS = {
    "round": Transform("Round to fives", lambda count, _: 5 * np.round(count / 5)),
    "threshold": Transform(
        f"Say if over {OTHERS + 0.5}", lambda count, _: (count > OTHERS + 0.5).astype(float)
    ),
    "noise": Transform(
        "Add more noise", lambda count, generator: generator.normal(count, 3, count.shape)
    ),
    "sharpen": Transform(
        "Sharpen", lambda count, _: OTHERS + 0.5 + np.cbrt(count - OTHERS - 0.5) / 2, True
    ),
}
"""Each keeps larger outputs the likelier with the target, so a threshold stays the best attack."""


class Processed(NamedTuple):
    outputs: Histograms
    before: Attack
    after: Attack
    limit: Limit


class Family(NamedTuple):
    outputs: Histograms
    attack: Attack
    epsilon: float
    record_limit: Limit
    family_limit: Limit


def post_process(transform: str, epsilon: float, seed: int) -> Processed:
    generator = np.random.default_rng(seed)
    counts = OTHERS + IN_OR_OUT + generator.laplace(0, 1 / epsilon, (2, TRIALS))
    outputs = TRANSFORMS[transform].apply(counts, generator)
    limit = limit_of(Laplace(1 / epsilon))
    return Processed(histograms(outputs), measure(counts), measure(outputs), limit)


def family(size: int, correlation: float, seed: int) -> Family:
    """Has the target the condition? Each relative copies them by that chance, or tosses a coin."""
    generator, scale = np.random.default_rng(seed), 1 / RECORD_EPSILON
    noise = generator.laplace(0, scale, (2, TRIALS))
    chance = correlation * IN_OR_OUT + (1 - correlation) / 2
    counts = OTHERS + IN_OR_OUT + generator.binomial(size - 1, chance, (2, TRIALS)) + noise
    return Family(
        outputs=histograms(counts),
        attack=measure(counts),
        epsilon=simple_sum(RECORD_EPSILON, size),
        record_limit=limit_of(Laplace(scale)),
        family_limit=limit_of(Laplace(scale / size)),
    )
