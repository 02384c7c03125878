"""Lower bounds: feasible priors, improved by alternating the posterior and the Gibbs step."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.leakage.cells import Cells
from dpscope.leakage.gibbs import gibbs

CORNER_STARTS = 64
RANDOM_STARTS = 16
UNIFORM_SHARE = 0.1
"""Mixed into a corner, so that no posterior starts at 0 and stays there."""
FIRST_NEWTON_STEPS = 12
NEWTON_STEPS = 3
"""After the first step of an ascent, λ is nearly right already."""
CONVERGED = 1e-11
"""A gain in nats this small ends an ascent."""


class Ascent(NamedTuple):
    priors: Floats
    history: Floats
    """The leakage at each step, from each start. It never falls."""

    @property
    def leakage(self) -> float:
        return float(self.history[-1].max())

    def winner(self) -> "Ascent":
        best = [self.history[-1].argmax()]
        return Ascent(self.priors[..., best], self.history[:, best])


def standard_starts(cells: Cells) -> Floats:
    """Corners, which give each value of the record one class, and seeded random priors.

    The uniform prior is not among them: for parity it leaks nothing, and never moves.
    """
    generator = np.random.default_rng(0)
    choices = [np.flatnonzero(counts) for counts in cells.counts]
    if math.prod(map(len, choices)) <= CORNER_STARTS:
        picks = np.array(list(itertools.product(*choices))).T
    else:
        picks = np.array([generator.choice(classes, CORNER_STARTS) for classes in choices])
    corners = (picks[:, None] == np.arange(len(cells.rows))[:, None]) / len(picks)
    shape = (*cells.counts.shape[:2], RANDOM_STARTS)
    random = (cells.counts > 0) * generator.exponential(size=shape) ** 2
    return np.concatenate([softened(cells, corners), random / random.sum(axis=(0, 1))], axis=-1)


def softened(cells: Cells, priors: Floats) -> Floats:
    return (1 - UNIFORM_SHARE) * priors + UNIFORM_SHARE * cells.uniform


def ascend(cells: Cells, starts: Floats, knowledge: float, steps: int) -> Ascent:
    """Climb from every start at once. Each prior on the way is feasible."""
    priors = cells.repaired(starts, knowledge)
    leakage, scores = cells.leakage(priors)
    history = [leakage]
    log_temperatures = np.zeros_like(leakage)
    for step in range(steps if knowledge > 0 else 0):
        newton_steps = NEWTON_STEPS if step else FIRST_NEWTON_STEPS
        found, _, log_temperatures = gibbs(cells, scores, knowledge, log_temperatures, newton_steps)
        found = cells.repaired(found, knowledge)
        reached, found_scores = cells.leakage(found)
        if abs(reached - leakage).max() < CONVERGED:
            break
        # Only an exact step is sure to gain. After a loss, the search for λ goes on in place.
        gained = reached > leakage
        priors, scores = np.where(gained, found, priors), np.where(gained, found_scores, scores)
        leakage = np.maximum(leakage, reached)
        history.append(leakage)
    return Ascent(priors, np.array(history))
