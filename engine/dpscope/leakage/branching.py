"""Upper bounds: branch and bound over boxes of posteriors, in nats.

A stack of boxes has the axes (end, value, output, stack), with the lower end first.
"""

import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import TINY, Floats, Integers
from dpscope.core.progress import Progress
from dpscope.leakage.cells import Cells
from dpscope.leakage.gibbs import gibbs

STACK_SIZE = 512
"""Boxes that are split at once. Their children's arrays fit in a processor's cache."""
NEWTON_STEPS = 3
"""A child starts from its parent's λ, and any λ gives a bound."""
TRIED_PRIORS = 64
"""Of each stack, the priors of this many highest boxes may raise the lower bound."""
RARE_OUTPUT = 1e-3
"""Added to an output's chance when choosing a split, as another prior may make it likely."""
NARROWEST = 1e-12
"""A side is widened to this, so that its chord has a slope."""


class Branched(NamedTuple):
    upper: float
    prior: Floats | None
    """One that leaks more than the lower bound given, if any was met."""


def branch(
    cells: Cells,
    knowledge: float,
    *,
    lower: float,
    ceiling: float,
    tolerance: float,
    max_boxes: int,
    progress: Progress,
) -> Branched:
    """Split the highest boxes until none is over `tolerance` above the lower bound."""
    sides = len(cells.counts), cells.rows.shape[1]
    room = max_boxes + 1
    ends, splits = np.empty((room, 2, *sides)), np.empty(room, dtype=np.int64)
    bounds, log_temperatures = np.empty(room), np.empty(room)
    ends[0, 0], ends[0, 1], splits[0], bounds[0], log_temperatures[0] = 0, 1, 0, ceiling, 0
    count, prior = 1, None
    while True:
        parents = np.flatnonzero(bounds[:count] > lower + tolerance)
        parents = parents[_highest(bounds[parents], min(STACK_SIZE, (room - count) // 2))]
        if len(parents) == 0:
            return Branched(float(bounds[:count].max()), prior)
        progress(count / room)
        boxes = _halves(ends[parents], splits[parents])
        parents = np.tile(parents, 2)
        scores, looseness = _chords(boxes)
        found = gibbs(cells, scores, knowledge, log_temperatures[parents], NEWTON_STEPS)
        outputs = cells.rows.T @ found.priors.sum(axis=0)

        new = slice(count, count + len(parents))
        ends[new] = np.moveaxis(boxes, -1, 0)
        splits[new] = ((outputs + RARE_OUTPUT) * looseness).reshape(-1, len(parents)).argmax(axis=0)
        bounds[new] = np.minimum(found.bounds, bounds[parents])
        log_temperatures[new] = found.log_temperatures
        bounds[parents] = -math.inf  # Its children cover it.
        count = new.stop

        tried = cells.repaired(found.priors[..., _highest(found.bounds, TRIED_PRIORS)], knowledge)
        leakage, _ = cells.leakage(tried)
        if leakage.max() > lower:
            lower, prior = float(leakage.max()), tried[..., [leakage.argmax()]]


def _highest(values: Floats, count: int) -> Integers:
    return (
        np.arange(len(values)) if len(values) <= count else np.argpartition(-values, count)[:count]
    )


def _halves(ends: Floats, splits: Integers) -> Floats:
    """Cut each box midway in arcsin √t, which gives the two chords about the same error."""
    each = np.arange(len(ends))
    value, output = np.divmod(splits, ends.shape[-1])
    middle = np.sin(np.arcsin(np.sqrt(ends[each, :, value, output])).mean(axis=1)) ** 2
    boxes = np.moveaxis(np.concatenate([ends, ends]), 0, -1).copy()
    low, high = boxes
    high[value, output, each] = low[value, output, each + len(ends)] = middle
    # A posterior sums to 1, which narrows the other values' sides.
    least, most = 1 - (high.sum(axis=0) - high), 1 - (low.sum(axis=0) - low)
    np.maximum(low, least, out=low)
    np.minimum(high, most, out=high)
    return np.clip(boxes, 0, 1, out=boxes)


def _chords(boxes: Floats) -> tuple[Floats, Floats]:
    """The scores from the chords of t ln t, and the most by which each chord lies above it."""
    low, high = boxes[0], np.maximum(boxes[1], boxes[0] + NARROWEST)
    start = low * np.log(low + TINY)
    slopes = (high * np.log(high) - start) / (high - low)
    intercepts = start - slopes * low
    return slopes + intercepts.sum(axis=0), intercepts + np.exp(slopes - 1)
