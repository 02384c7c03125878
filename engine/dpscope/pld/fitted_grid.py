"""The fitted-grid accountant: a lattice sized to the run, composed by FFT in both directions."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import NamedTuple, TypeVar

from dpscope.core.arrays import TINY, Array, Column
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.backends.rows import grouped
from dpscope.pld.chernoff import Sum, Term
from dpscope.pld.composition import Composed, Reading, compose
from dpscope.pld.curve import DeltaCurve
from dpscope.pld.lattice import Tails
from dpscope.pld.pairs import Pair

R = TypeVar("R")

RESOLUTION = 0.08
"""The spacing, in standard deviations of one step. It adds about RESOLUTION²/10 to ε."""
MIN_POINTS = 4096
"""Short runs are far from normal, and get a finer lattice at no noticeable cost."""
WINDOW_DEVIATIONS = 13
"""The width of a near-normal sum's window, in standard deviations."""
TAIL_SHARE = 1e-4
"""The share of δ that each cut-off tail may cost."""
ROUNDING_SHARE = 1e-3
"""The share of δ that the FFT's rounding allowance may cost before the sum is tilted."""
TYPICAL_ROUNDING = 5e-14
"""The usual allowance for rounding, per √step."""
CURVE_TAIL = 1e-12
"""The tails cut off from whole curves, which serve no particular δ."""


class Uses(NamedTuple):
    """Some adaptive uses of a mechanism that `pair` dominates."""

    pair: Pair
    steps: Column


class Found(NamedTuple):
    """An upper bound on ε, with an estimate of its excess and the tilt that was tried last."""

    epsilon: Column
    excess: Column
    tilt: Column
    reverse: Column = math.inf
    """An upper bound on ε in the other direction, if the same work gave one."""


def fit(parts: Sequence[Uses], tail: float, fineness: float = 1) -> tuple[list[Array], Column]:
    """Knots for each part that leave out `tail` in all, and a spacing for the common lattice."""
    xp, count = backend_of(parts[0].steps), sum(steps for _, steps in parts)
    knots = [pair.knots(tail / count) for pair, _ in parts]
    sizes = [(pair.size(), steps) for pair, steps in parts]
    mean = sum(steps * size.mean for size, steps in sizes)
    variance = sum(steps * size.deviation**2 for size, steps in sizes)
    spans = (xp.last(each) - xp.first(each) for each in knots)
    width = reduce(xp.maximum, spans, WINDOW_DEVIATIONS * xp.sqrt(variance))
    # A lattice adds to the mean as well as to the variance. A normal loss has variance
    # 2·mean; with little noise the mean is the smaller, and the one to protect.
    scale = xp.sqrt(xp.minimum(variance, 2 * mean) / count)
    spacing = xp.minimum(RESOLUTION * scale, width / MIN_POINTS) / fineness
    # Each alignment undoes the last, so one pair gets it: the others' point masses are split.
    aligned = (pair.aligned(spacing) for pair, _ in parts)
    return knots, reduce(xp.minimum, aligned)


class Grid(NamedTuple):
    """The steps of all parts, on one lattice."""

    tails: tuple[Tails, ...]
    copies: tuple[Column, ...]

    @classmethod
    def of(cls, parts: Sequence[Uses], tail: float, fineness: float = 1) -> "Grid":
        knots, spacing = fit(parts, tail, fineness)
        pairs, copies = zip(*parts, strict=True)
        tails = tuple(Tails.of(*each, spacing) for each in zip(pairs, knots, strict=True))
        return cls(tails, copies)

    @property
    def symmetric(self) -> bool:
        return all(each.symmetric for each in self.tails)

    def removing(self) -> Sum:
        return Sum.of(map(Term, map(Tails.removing, self.tails), self.copies))

    def adding(self) -> Sum:
        return Sum.of(map(Term, map(Tails.adding, self.tails), self.copies))


def directions(parts: Sequence[Uses], tail: float, fineness: float = 1) -> list[Sum]:
    """The loss of removing a record and, if it differs, the loss of adding one."""
    grid = Grid.of(parts, tail, fineness)
    return [grid.removing()] if grid.symmetric else [grid.removing(), grid.adding()]


def untilted(total: Sum, read: Callable[[Composed], R]) -> R:
    """Compose a whole curve, from ε = 0."""
    zero = 0 * total.spacing
    return compose(total, CURVE_TAIL, zero, zero, read)


def sharp_curve(total: Sum, delta: float) -> DeltaCurve:
    """A single setting's curve from ε = 0, tilted so that it is sharp around `delta`."""
    zero = 0 * total.spacing
    tilt = backend_of(zero).maximum(epsilon_above(zero, total, delta).tilt, 0)
    return compose(total, delta * TAIL_SHARE, tilt, zero, Composed.curve)


def upper_epsilon(parts: Sequence[Uses], delta: float, fineness: float = 1) -> Found:
    """Most of the time, the work on removing a record also shows that adding one is no worse."""
    xp, zero = backend_of(parts[0].steps), 0 * parts[0].steps
    grid = Grid.of(parts, delta * TAIL_SHARE, fineness)

    def with_adding(is_done: Column, grid: Grid, found: Found) -> Found:
        if xp.all(is_done):
            return found
        new = epsilon_above(found.epsilon, grid.adding(), delta)
        higher = ~(new.epsilon <= found.epsilon)  # So that NaN comes through.
        return Found(*(xp.where(higher, *both) for both in zip(new, found, strict=True)))

    found = epsilon_above(zero, grid.removing(), delta, both_ways=not grid.symmetric)
    excess = xp.where(found.epsilon > 0, found.excess, zero)
    found = found._replace(epsilon=xp.maximum(found.epsilon, 0), excess=excess)
    if not grid.symmetric:
        is_done = found.reverse <= found.epsilon
        found = grouped(is_done, with_adding, is_done, grid, found)
    if xp.any(xp.isnan(found.epsilon)):
        raise ArithmeticError("The accountant failed on these settings, and has no bound.")
    return found._replace(epsilon=with_margin(found.epsilon))


def with_margin(epsilon: Column) -> Column:
    """A last allowance for rounding: a single step is otherwise exact at its knots."""
    return epsilon * (1 + 1e-10) + 1e-13 * backend_of(epsilon).sign(epsilon)


def epsilon_above(
    floor: Column,
    total: Sum,
    delta: float,
    *,
    both_ways: bool = False,
) -> Found:
    """One direction's ε. Work stops as soon as it is known to be under `floor`.

    `both_ways` tries to bound the other direction too.
    """
    xp, tail = backend_of(floor), delta * TAIL_SHARE

    def read(composed: Composed) -> tuple[Reading, Column]:
        found = composed.read(delta)
        reverse, cycle = 0 * found.rounding + math.inf, composed.cycle
        if both_ways and cycle and cycle.may_show(found.epsilon, delta):
            reverse = xp.where(cycle.reverse_delta(found.epsilon) <= delta, found.epsilon, reverse)
        return found, reverse

    # Tilt no more than it takes to hide rounding under δ, because a tilt lengthens the FFT.
    # That depends on ε and on the rounding: guess both, and try again if the guess was far off.
    def improve(total: Sum, floor: Column, best: Found, guess: Column, rounding: Column) -> Found:
        shrinkage = ROUNDING_SHARE * delta / xp.maximum(rounding, TINY)
        wanted = best.epsilon > floor
        if xp.any(wanted & (best.tilt >= 0)):
            wanted = wanted & (total.least_tilt(guess, 10 * shrinkage, tail) > best.tilt)
        return grouped(wanted, attempt, wanted, total, floor, best, guess, shrinkage)

    def attempt(
        wanted: Column, total: Sum, floor: Column, best: Found, guess: Column, shrinkage: Column
    ) -> Found:
        if not xp.all(wanted):
            return best
        tilt = total.least_tilt(guess, shrinkage, tail)
        new, reverse = compose(total, tail, tilt, floor, read)
        excess = xp.where(new.epsilon <= best.epsilon, new.excess, best.excess)
        best = Found(
            xp.minimum(new.epsilon, best.epsilon), excess, tilt, xp.minimum(reverse, best.reverse)
        )
        return improve(total, floor, best, best.epsilon, new.rounding)

    renyi, centre = total.epsilon(delta), total.total(lambda step: step.mean)
    guess = xp.maximum(floor, centre + 0.7 * (renyi - centre))
    start = Found(renyi, 0 * floor + math.inf, 0 * floor - math.inf, 0 * floor + math.inf)
    return improve(total, floor, start, guess, TYPICAL_ROUNDING * xp.sqrt(total.count))
