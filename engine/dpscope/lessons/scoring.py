"""An attack's measured curve, its confidence band, and the limit that it is held against."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.measures.attack_risk import advantage, tradeoff
from dpscope.mechanisms import Mechanism
from dpscope.planning.calibration import calibrate_noise

CONFIDENCE = 0.95
DELTA = 1e-5
"""The δ of every lesson whose ε is not pure."""
RATES: Floats = np.arange(101) / 100
"""The false-positive rates at which curves are given."""
IN_OR_OUT = np.array([[1], [0]])
"""A first axis for trials: those with the target, then those without."""
BINS = 61


class Attack(NamedTuple):
    """True-positive rates at `RATES`. The band holds at all of them at once."""

    tpr: Floats
    lower: Floats
    upper: Floats
    accuracy: float
    """The share of right guesses, when both cases are equally likely."""
    margin: float
    """How far any one rate, or the accuracy, can be off."""


class Limit(NamedTuple):
    """The accountant's ceilings on an `Attack`'s true rates."""

    tpr: Floats
    accuracy: float


class Share(NamedTuple):
    """How often something succeeded, with Hoeffding's margin."""

    accuracy: float
    margin: float


class Histograms(NamedTuple):
    centres: Floats
    present: Floats
    absent: Floats
    discrete: bool
    """Whether `centres` are the outputs themselves, and not the middles of bins."""


def measure(scores: Floats) -> Attack:
    """The attack that says "present" above a threshold, and tosses a coin on it.

    `scores` has independent trials along `IN_OR_OUT`. By the Dvoretzky–Kiefer–Wolfowitz
    inequality, each row's distribution function is within the margin at every threshold.
    Hoeffding's inequality gives the accuracy on each half of the trials the same margin.
    """
    tpr, fpr = (np.append(0, rates) for rates in _flagged(scores, np.unique(scores)[::-1]))
    first, second = np.array_split(scores, 2, axis=1)
    trials = scores.shape[1]
    margin = _margin(trials, (1 - CONFIDENCE) / 2)
    return Attack(
        tpr=np.interp(RATES, fpr, tpr),
        lower=np.maximum(np.interp(RATES - margin, fpr, tpr, left=0) - margin, 0),
        upper=np.minimum(np.interp(RATES + margin, fpr, tpr) + margin, 1),
        accuracy=(_accuracy(first, second) + _accuracy(second, first)) / 2,
        margin=margin,
    )


def share_of(successes: int | np.integer, trials: int) -> Share:
    return Share(int(successes) / trials, _margin(trials, 1 - CONFIDENCE))


def limit_of(mechanism: Mechanism) -> Limit:
    return Limit(1 - tradeoff(mechanism, fpr=RATES), (1 + advantage(mechanism)) / 2)


@CACHE.memoize
def gaussian_noise(epsilon: float, delta: float = DELTA) -> float:
    """The least that makes one query of sensitivity 1 (`epsilon`, `delta`)-private."""
    return calibrate_noise(sampling_rate=1, steps=1, epsilon=epsilon, delta=delta)


def histograms(outputs: Floats) -> Histograms:
    """The share of each row's trials in each bin. The farthest 1% are out of the picture."""
    low, high = np.quantile(outputs, [0.005, 0.995], method="nearest")
    if len(values := np.unique(outputs[(low <= outputs) & (outputs <= high)])) < BINS:
        present, absent = (outputs[..., None] == values).mean(1)
        return Histograms(values, present, absent, discrete=True)
    edges = np.linspace(low, high, BINS + 1)
    present, absent = (np.histogram(row, edges)[0] / len(row) for row in outputs)
    return Histograms((edges[1:] + edges[:-1]) / 2, present, absent, discrete=False)


def rms(errors: Floats) -> float:
    return math.sqrt(np.square(errors).mean())


def _flagged(scores: Floats, thresholds: Floats) -> list[Floats]:
    """For each row, the share of its scores that reach each threshold."""
    return [1 - np.searchsorted(np.sort(row), thresholds) / len(row) for row in scores]


def _accuracy(practice: Floats, test: Floats) -> float:
    """The threshold is chosen on other trials, or its luck would count as skill."""
    thresholds = np.unique(practice)
    best = np.subtract(*_flagged(practice, thresholds)).argmax()
    tpr, fpr = _flagged(test, thresholds[[best]])
    return (1 + float(tpr[0] - fpr[0])) / 2


def _margin(trials: int, failure: float) -> float:
    return math.sqrt(math.log(2 / failure) / (2 * trials))
