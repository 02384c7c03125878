"""The budget: a curator who refuses what would overspend it, against one who never refuses."""

import math
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpscope.core.arrays import Floats
from dpscope.lessons.scoring import rms

PEOPLE = 1000
PREVALENCE = 0.3
COST = 0.2
"""The ε of one query."""
ANALYSTS = 400


def simple_sum(epsilon: float, count: int) -> float:
    """Added as decimals, as the budget is.

    >>> simple_sum(0.1, 3), 0.1 * 3
    (0.3, 0.30000000000000004)
    """
    return float(Decimal(str(epsilon)) * count)


class Curator:
    """Answers counts with Laplace noise, for as long as their ε values sum to at most `budget`.

    That sum is a valid filter even if the analyst picks each ε after seeing earlier answers.
    """

    def __init__(self, budget: float, generator: np.random.Generator) -> None:
        self._budget, self._spent, self._generator = Decimal(str(budget)), Decimal(0), generator

    @property
    def spent(self) -> float:
        return float(self._spent)

    def count(self, matches: NDArray[np.bool_], epsilon: float) -> Floats | None:
        """One answer in each of `ANALYSTS` separate worlds, or a refusal that reads no record."""
        total = self._spent + Decimal(str(epsilon))
        if total > self._budget:
            return None
        self._spent = total
        return np.count_nonzero(matches) + self._generator.laplace(0, 1 / epsilon, ANALYSTS)


class Interview(NamedTuple):
    """One query, asked again and again. `answers` and `means` are the first analyst's."""

    answers: Floats
    means: Floats
    spent: Floats
    """After each query, refused or not."""
    error: float | None
    """The root mean squared error of all analysts' final means, if any query was answered."""


class Averaging(NamedTuple):
    truth: int
    guarded: Interview
    unguarded: Interview


def average_away(budget: float, queries: int, seed: int) -> Averaging:
    """Both curators draw the same noise, so they differ only from the first refusal."""
    table = np.random.default_rng([seed, 0]).random(PEOPLE) < PREVALENCE
    guarded, unguarded = (
        _interview(Curator(each, np.random.default_rng([seed, 1])), table, queries)
        for each in (budget, math.inf)
    )
    return Averaging(int(table.sum()), guarded, unguarded)


def _interview(curator: Curator, table: NDArray[np.bool_], queries: int) -> Interview:
    answers, spent = [], []
    for _ in range(queries):
        if (answer := curator.count(table, COST)) is not None:
            answers.append(answer)
        spent.append(curator.spent)
    first = np.array([answer[0] for answer in answers])
    means = first.cumsum() / np.arange(1, len(first) + 1)
    error = rms(np.mean(answers, axis=0) - table.sum()) if answers else None
    return Interview(first, means, np.array(spent), error)
