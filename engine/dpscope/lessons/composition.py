"""Many counts: one after another on the same people, and side by side on separate groups."""

from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats, Integers
from dpscope.lessons.budget import simple_sum
from dpscope.lessons.scoring import DELTA, IN_OR_OUT, Attack, Limit, limit_of, measure, rms
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import Laplace, Mechanism, compose

WARDS = 4
TRIALS = 2000
COUNTS = (1, 10, 25, 50, 75, 100)
"""The numbers of queries at which the two accounts are always compared."""

PEOPLE = 300
GROUP_EPSILON = 0.5
GROUP_TRIALS = 4000


class Sequential(NamedTuple):
    simple: dict[int, float]
    tight: dict[int, float]
    """ε at `DELTA`, by the number of queries."""
    adaptive: Attack
    planned: Attack
    limit: Limit


class Parallel(NamedTuple):
    counts: Integers
    released: Floats
    moved: Integers
    """How much the target adds to each count."""
    error: float
    epsilon: float
    simple: float
    """What charging for every count would give."""
    attack: Attack
    limit: Limit


def sequential(queries: int, epsilon: float, seed: int) -> Sequential:
    counts = sorted({queries, *COUNTS})
    simple = {count: simple_sum(epsilon, count) for count in counts}
    return Sequential(
        simple=simple,
        tight={
            count: min(upper_epsilon(_counts(epsilon, count), delta=DELTA), simple[count])
            for count in counts
        },
        adaptive=_search_wards(queries, epsilon, seed, adapts=True),
        planned=_search_wards(queries, epsilon, seed, adapts=False),
        limit=limit_of(_counts(epsilon, queries)),
    )


def parallel(groups: int, memberships: int, seed: int) -> Parallel:
    """Everyone is in `memberships` of the groups. The target is the first person."""
    generator = np.random.default_rng(seed)
    one_person = (np.arange(groups) < memberships).astype(np.int64)
    table = generator.permuted(np.tile(one_person, (PEOPLE, 1)), axis=1)
    target, others, touched = table[0], table[1:].sum(0), int(table.sum(1).max())
    counts = others + IN_OR_OUT[..., None] * target
    released = counts + generator.laplace(0, 1 / GROUP_EPSILON, (2, GROUP_TRIALS, groups))
    return Parallel(
        counts=others + target,
        released=released[0, 0],
        moved=target,
        error=rms(released - counts),
        epsilon=simple_sum(GROUP_EPSILON, touched),
        simple=simple_sum(GROUP_EPSILON, groups),
        attack=measure(_evidence(released - others, GROUP_EPSILON) @ target),
        limit=limit_of(_counts(GROUP_EPSILON, touched)),
    )


def _counts(epsilon: float, count: int) -> Mechanism:
    return compose(Laplace(1 / epsilon), repeat=count)


def _evidence(excess: Floats, epsilon: float) -> Floats:
    """The log-likelihood ratio for one more person, from a noisy count less everyone else."""
    evidence: Floats = epsilon * np.clip(2 * excess - 1, -1, 1)
    return evidence


def _search_wards(queries: int, epsilon: float, seed: int, *, adapts: bool) -> Attack:
    """Is the target in the hospital? Each query counts one ward, and their ward is unknown.

    An analyst who adapts counts the ward that earlier answers make likeliest. One who does not
    takes the wards in turn.
    """
    generator = np.random.default_rng(seed)
    ward = np.where(IN_OR_OUT, generator.integers(WARDS, size=TRIALS), -1).ravel()
    evidence, trials = np.zeros((len(ward), WARDS)), np.arange(len(ward))
    for query in range(queries):
        asked = evidence.argmax(1) if adapts else query % WARDS
        excess = (asked == ward) + generator.laplace(0, 1 / epsilon, len(ward))
        evidence[trials, asked] += _evidence(excess, epsilon)
    return measure(np.logaddexp.reduce(evidence, axis=1).reshape(2, TRIALS))
