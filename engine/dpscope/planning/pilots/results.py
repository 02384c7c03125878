"""What pilot runs scored, and the estimate for settings that lie among them."""

import dataclasses
import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from dpscope.core.lazy import cached_property
from dpscope.core.parameters import (
    BATCH_SIZE,
    DATASET_SIZE,
    NOISE_MULTIPLIER,
    STEPS,
    Choice,
    Parameter,
)
from dpscope.planning.pilots.surface import Surface

MOST_PILOTS = 60
"""A link holds them all."""
METRIC = Choice(name="metric", label="Result", options={"accuracy": "Accuracy", "loss": "Loss"})
SCORES = {
    "accuracy": Parameter(
        name="accuracy", label="Accuracy", help="On held-out data.", low=0, high=1
    ),
    "loss": Parameter(name="loss", label="Loss", help="On held-out data.", low=-1e9, high=1e9),
}
PILOT_BATCH = dataclasses.replace(BATCH_SIZE, low=1, low_excluded=False)


class Pilot(NamedTuple):
    batch_size: float
    steps: int
    noise_multiplier: float
    """At 0 it is the non-private result, which no estimate uses."""
    score: float


@dataclass(frozen=True)
class Pilots:
    """Runs of one model on one dataset, tuned in one way. See `load_pilots` and `train_pilots`."""

    rows: tuple[Pilot, ...]
    """Each has a `batch_size`, `steps`, a `noise_multiplier` and a `score`."""
    metric: str = "accuracy"
    """What a score is: "accuracy", from 0 to 1, or "loss"."""
    dataset_size: int | None = None
    """The number of records that they trained on, if it is known."""

    def __post_init__(self) -> None:
        if len(self.rows) > MOST_PILOTS:
            raise ValueError(f"There may be at most {MOST_PILOTS} pilots, got {len(self.rows):,}.")
        rules = PILOT_BATCH, STEPS, NOISE_MULTIPLIER, SCORES[METRIC.check(self.metric)]
        checked = ([r.check(x) for r, x in zip(rules, row, strict=True)] for row in self.rows)
        rows = tuple(Pilot(batch, int(steps), *rest) for batch, steps, *rest in checked)
        object.__setattr__(self, "rows", rows)
        if self.dataset_size is not None:
            object.__setattr__(self, "dataset_size", int(DATASET_SIZE.check(self.dataset_size)))

    def estimate(self, *, batch_size: float, steps: int, noise_multiplier: float) -> float | None:
        """The score to expect, or None outside the pilots' range. It is no bound.

        Runs with the same steps and the same noise on each update, σ ÷ batch, count as alike.

        >>> pilots = Pilots(((100, 50, 1, 0.9), (100, 50, 4, 0.7)))
        >>> round(pilots.estimate(batch_size=200, steps=50, noise_multiplier=4), 3)
        0.8
        >>> pilots.estimate(batch_size=100, steps=50, noise_multiplier=5) is None
        True
        """
        batch, count = BATCH_SIZE.check(batch_size), STEPS.check(steps)
        if NOISE_MULTIPLIER.check(noise_multiplier) == 0 or self._surface is None:
            return None
        return self._surface.at(*_place(batch, count, noise_multiplier))

    @property
    def non_private(self) -> float | None:
        """The best score of a setting without noise, if there is one."""
        scores = [each.score for each in averaged(self) if not each.noise_multiplier]
        return max(scores, key=lambda score: merit(self, score), default=None)

    @cached_property
    def _surface(self) -> Surface | None:
        scores = defaultdict(list)
        for each in self.rows:
            if each.noise_multiplier:
                # Rounded, so that σ ÷ batch is one place however it was reached.
                scores[tuple(round(x, 9) for x in _place(*each[:3]))].append(each.score)
        places = sorted(scores)  # The triangles must not depend on the order of the rows.
        values = np.array([fmean(scores[place]) for place in places])
        return Surface(np.array(places), values) if places else None


def averaged(pilots: Pilots) -> list[Pilot]:
    """One for each setting."""
    scores = defaultdict(list)
    for each in pilots.rows:
        scores[each[:3]].append(each.score)
    return [Pilot(*setting, fmean(found)) for setting, found in sorted(scores.items())]


def merit(pilots: Pilots, score: float) -> float:
    """Larger is better, for a loss too."""
    return score if pilots.metric == "accuracy" else -score


def noise_range(pilots: Pilots, batch_size: float, steps: int) -> tuple[float, float] | None:
    """The least and most σ that have an estimate, at this batch and these steps."""
    if pilots._surface is None or not (span := pilots._surface.span(math.log(steps))):
        return None
    low, high = (batch_size * math.exp(end) for end in span)
    low, high = max(low, NOISE_MULTIPLIER.low), min(high, NOISE_MULTIPLIER.high)
    return (low, high) if low <= high else None


def typical_batch(pilots: Pilots) -> float:
    """The median of those that estimates rest on. There must be one."""
    return float(np.median([each.batch_size for each in pilots.rows if each.noise_multiplier]))


def _place(batch_size: float, steps: float, noise_multiplier: float) -> tuple[float, float]:
    return math.log(noise_multiplier) - math.log(batch_size), math.log(steps)
