"""Many DP-SGD runs at once, through the same accountant as a single query."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dpscope.accounting import fitted_grid
from dpscope.accounting.fitted_grid import CURVE_TAIL, Uses
from dpscope.accounting.grid_loss import GridLoss
from dpscope.accounting.loss import PrivacyLoss, is_doubtful, is_loose
from dpscope.accounting.sampled_pairs import MixturePair
from dpscope.arrays import Column, Floats
from dpscope.batching.backend import Backend, backend_of

ROOM = 2
"""A run's knots are joined and mirrored, so they take this many times their own number."""
NOISE_PER_STEP = 1e-12
"""A smaller result is largely allowances for rounding, which differ from one device to another."""


class Measure(NamedTuple):
    """One number for each run, in its two forms."""

    single: Callable[[PrivacyLoss], float]
    batched: Callable[[list[Uses]], Column]
    """NaN marks a run that needs a second try, which only the single form has."""


def epsilon_at(delta: float, on_loose: Callable[[], None] | None = None) -> Measure:
    """`on_loose` is called for each ε that may be more than 0.2% too high."""

    def single(loss: PrivacyLoss) -> float:
        if on_loose and is_loose(loss, delta):
            on_loose()
        return loss.epsilon(delta).value

    def batched(parts: list[Uses]) -> Column:
        epsilon, excess, _ = fitted_grid.upper_epsilon(parts, delta)
        return backend_of(epsilon).where(is_doubtful(epsilon, excess), math.nan, epsilon)

    return Measure(single, batched)


# The advantage is a total variation distance, which is the same in both directions.
ADVANTAGE = Measure(
    lambda loss: float(loss.curves().worst.deltas[0]),
    lambda parts: fitted_grid.untilted(
        fitted_grid.directions(parts, CURVE_TAIL)[0], lambda composed: composed.deltas[..., :1]
    ),
)


def measure_all(
    losses: Sequence[PrivacyLoss], measure: Measure, xp: Backend
) -> Iterator[tuple[list[int], Floats]]:
    """Yield places in `losses` with their values, a batch at a time, so a caller can stop."""
    kinds: defaultdict[object, list[tuple[int, MixturePair, float]]] = defaultdict(list)
    for place, loss in enumerate(losses):
        match loss:
            case GridLoss(parts=[Uses(pair=MixturePair() as pair, steps=steps)]):
                kinds[type(pair), pair.group_size].append((place, pair, steps))
            case _:  # Closed forms, which no device would speed up.
                yield [place], np.array([measure.single(loss)])
    for rows in kinds.values():
        rows.sort(key=lambda row: row[1].sigma)  # The first of a batch then has the most knots.
        while rows:
            size = max(xp.capacity // (ROOM * rows[0][1].work()), 1)
            (places, pairs, counts), rows = zip(*rows[:size], strict=True), rows[size:]
            q, sigma, steps = (
                xp.array(values)[:, None]
                for values in ([pair.q for pair in pairs], [pair.sigma for pair in pairs], counts)
            )
            batch = Uses(dataclasses.replace(pairs[0], q=q, sigma=sigma), steps)
            values = xp.to_numpy(measure.batched([batch]))[:, 0]
            noisy = (values > 0) & (values < NOISE_PER_STEP * np.array(counts))
            for row in np.flatnonzero(np.isnan(values) | noisy):
                values[row] = measure.single(losses[places[row]])
            yield list(places), values
