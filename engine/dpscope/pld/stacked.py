"""A stack of many runs at once, through the same accountant as a single query."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Array, Column, Floats
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.backends.numpy_backend import Backend
from dpscope.core.threads import side_by_side
from dpscope.pld import fitted_grid
from dpscope.pld.curve import chords
from dpscope.pld.fitted_grid import CURVE_TAIL, Grid, Uses
from dpscope.pld.grid_loss import GridLoss
from dpscope.pld.groups import UNPOOLED
from dpscope.pld.loss import PrivacyLoss, is_doubtful, is_loose
from dpscope.pld.pairs import Pair
from dpscope.pld.sampled_pairs import MixturePair, ReplacedRecordPair, SampledGaussianPair
from dpscope.pld.symmetrised import SymmetrisedPair

ROOM = 2
"""A run's knots are joined and mirrored, so they take this many times their own number."""
STACKABLE = (SampledGaussianPair, ReplacedRecordPair)
"""A stack varies only q and σ, so it would lose any other field that a pair had."""
LEAST_SHARE = 64
"""Fewer runs are not worth a thread of their own."""
NOISE_PER_STEP = 1e-12
"""A smaller result is largely allowances for rounding, which differ from one device to another."""


class Measure(NamedTuple):
    """How to get some numbers from one run's loss, and the same from a stack of runs."""

    single: Callable[[PrivacyLoss], ArrayLike]
    stacked: Callable[[list[Uses]], Array]
    """NaN marks a run that needs a second try, which only the single form has."""


def epsilon_at(delta: float, on_loose: Callable[[PrivacyLoss], None] | None = None) -> Measure:
    """`on_loose` is called for each ε that may be more than 0.2% too high."""

    def single(loss: PrivacyLoss) -> float:
        if on_loose and is_loose(loss, delta):
            on_loose(loss)
        return loss.epsilon(delta).value

    def stacked(parts: list[Uses]) -> Column:
        epsilon, excess, *_ = fitted_grid.upper_epsilon(parts, delta)
        return backend_of(epsilon).where(is_doubtful(epsilon, excess), math.nan, epsilon)

    return Measure(single, stacked)


def deltas_at(epsilons: Floats) -> Measure:
    """Upper bounds on δ at each of `epsilons`, for the worse of adding and removing."""

    def stacked(parts: list[Uses]) -> Array:
        xp = backend_of(parts[0].steps)
        grid, places = Grid.of(parts, CURVE_TAIL), xp.array(epsilons)
        totals = [grid.removing()]
        # δ(0) is a total variation distance, the same in both directions.
        if epsilons.any() and not grid.symmetric:
            totals.append(grid.adding())
        found = (
            fitted_grid.untilted(total, lambda each: chords(each.losses, each.deltas, places))
            for total in totals
        )
        return reduce(xp.maximum, found)

    return Measure(lambda loss: loss.curves().worst.at(epsilons), stacked)


ADVANTAGE = deltas_at(np.zeros(1))


def stackable(loss: PrivacyLoss) -> tuple[Pair, float] | None:
    """The pair and the steps of a loss that can join a stack. Any other is measured alone."""
    match loss:
        case GridLoss(parts=[Uses(pair=pair, steps=steps)]):
            # A stack has a term for every count, which a large group could not afford.
            if type(base := _base(pair)) in STACKABLE and base.group_size <= UNPOOLED:
                return pair, steps
    return None


def measure_all(
    losses: Sequence[PrivacyLoss], measure: Measure, xp: Backend
) -> Iterator[tuple[list[int], Floats]]:
    """Measure every loss. Yield indices into `losses`, with one row of values for each.

    Results come a stack at a time, so that a caller can show progress or stop.
    """
    kinds: defaultdict[object, list[_Row]] = defaultdict(list)
    for place, loss in enumerate(losses):
        if found := stackable(loss):
            pair, base = found[0], _base(found[0])
            kinds[type(pair), type(base), base.group_size].append(
                _Row(base.sigma, base.q, place, *found)
            )
        else:
            yield [place], np.reshape(measure.single(loss), (1, -1))

    def measured(rows: list[_Row]) -> tuple[list[_Row], Floats]:
        columns = np.array([(row.q, row.sigma, row.steps) for row in rows]).T[..., None]
        q, sigma, steps = xp.array(columns)
        pair: Pair = dataclasses.replace(_base(rows[0].pair), q=q, sigma=sigma)
        if isinstance(rows[0].pair, SymmetrisedPair):
            pair = SymmetrisedPair(pair)
        return rows, xp.to_numpy(measure.stacked([Uses(pair, steps)]))

    # Once glibc has freed a block this large, it reuses smaller ones and stops asking the system
    # for fresh pages at every array. That saves a fifth of a map's time.
    np.empty(4_000_000)
    stacks = [stack for rows in kinds.values() for stack in _stacks(rows, xp)]
    for rows, values in side_by_side(measured, stacks, xp.threads):
        steps = np.array([row.steps for row in rows])
        noisy = (values[:, 0] > 0) & (values[:, 0] < NOISE_PER_STEP * steps)
        for row in np.flatnonzero(np.isnan(values[:, 0]) | noisy):
            values[row] = measure.single(losses[rows[row].place])
        yield [row.place for row in rows], values


class _Row(NamedTuple):
    sigma: float
    q: float
    place: int
    pair: Pair
    steps: float


def _stacks(rows: list[_Row], xp: Backend) -> Iterator[list[_Row]]:
    rows, start = sorted(rows), 0  # The first of a stack then has the most knots.
    most = max(math.ceil(len(rows) / xp.threads), LEAST_SHARE)
    while start < len(rows):
        size = min(max(xp.capacity // (ROOM * _base(rows[start].pair).work()), 1), most)
        yield rows[start : start + size]
        start += size


def _base(pair: Pair) -> MixturePair:
    return cast(MixturePair, pair.base if isinstance(pair, SymmetrisedPair) else pair)
