"""Why privacy limits overfitting: picking the best of many worthless rules, with DP and without."""

from typing import NamedTuple

import numpy as np
from scipy.special import comb

from dpscope.core.arrays import Floats, Integers
from dpscope.lessons.scoring import Histograms, histograms
from dpscope.measures.attack_risk import advantage
from dpscope.mechanisms import RandomizedResponse

RECORDS = 100
DATASETS = 1000
EPSILONS = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0)
_SCORES = np.arange(RECORDS + 1)


class Gap(NamedTuple):
    measured: float
    """Training accuracy less the true one half, on average over datasets."""
    limit: float


class Overfitting(NamedTuple):
    accuracies: Histograms
    """On the training records: of the private pick, and of the best rule."""
    gaps: dict[float, Gap]
    """By ε, from the least."""
    bare_gap: float
    fresh_accuracy: float
    """Of a rule on as many new records."""


def gap_limit(epsilon: float) -> float:
    """A ceiling on the mean gap, for any ε-private learner.

    "Say that a record was trained on if the rule gets it right" is a membership attack, and the
    gap is its advantage.
    """
    return advantage(RandomizedResponse(epsilon))


def overfit(epsilon: float, rules: int, seed: int) -> Overfitting:
    """Labels and rules' predictions are all coin tosses, so only each rule's score matters.

    The private learner is the exponential mechanism: replacing a record moves a score by at most 1.
    """
    generator = np.random.default_rng(seed)
    chances = comb(RECORDS, _SCORES)
    rules_by_score = generator.multinomial(rules, chances / chances.sum(), DATASETS)
    best = np.where(rules_by_score, _SCORES, 0).max(1)
    luck = generator.random((DATASETS, 1))
    picks = {each: _picked(rules_by_score, each, luck) for each in sorted({epsilon, *EPSILONS})}
    return Overfitting(
        accuracies=histograms(100 * np.stack([picks[epsilon], best]) / RECORDS),
        gaps={each: Gap(_gap(scores), gap_limit(each)) for each, scores in picks.items()},
        bare_gap=_gap(best),
        fresh_accuracy=float(generator.binomial(RECORDS, 0.5, DATASETS).mean()) / RECORDS,
    )


def _picked(rules_by_score: Integers, epsilon: float, luck: Floats) -> Integers:
    weights = (rules_by_score * np.exp(epsilon * _SCORES / 2)).cumsum(1)
    scores: Integers = (weights > luck * weights[:, -1:]).argmax(1)
    return scores


def _gap(scores: Integers) -> float:
    return float(scores.mean()) / RECORDS - 0.5
