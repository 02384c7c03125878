"""δ(ε) of a sum of losses, with every cut-off tail and rounding error charged to it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from dpscope.core.arrays import TINY, ULP, Array, Column
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.backends.rows import grouped
from dpscope.core.progress import checkpoint
from dpscope.pld.chernoff import Sum, Window
from dpscope.pld.convolution import MAX_LENGTH, Layout, TiltedSum
from dpscope.pld.curve import DeltaCurve
from dpscope.pld.kernel import even_hockey_sticks, hockey_sticks

R = TypeVar("R")

LARGEST_LOG_SCALE = 80
"""Untilting by more than this turns the least allowance for rounding into δ = 1."""


class Reading(NamedTuple):
    epsilon: Column
    excess: Column
    """An estimate, from the slope of δ, of how far `epsilon` is above the truth."""
    rounding: Column


class Cycle(NamedTuple):
    """All that an inverse FFT gave. Past the window it holds the losses below, wrapped round."""

    masses: Array
    first: Column
    points: Column
    spacing: Column
    log_scale: Column
    slack: Column
    """What `masses` may lack, by rounding and by cut-off tails. It is ∞ under a tilt."""

    def may_show(self, epsilon: Column, delta: float) -> bool:
        """Whether the allowances alone leave `reverse_delta` a chance to be under `delta`."""
        xp, allowances = backend_of(epsilon), self.slack + abs(self.log_scale)
        return xp.is_gpu or xp.any(allowances < delta * xp.exp(-epsilon))

    def reverse_delta(self, epsilon: Column) -> Column:
        """An upper bound on δ(ε) with P and Q swapped, which is 1 − e^ε·(1 − δ(−ε)).

        Wrapping only moves mass up, but for what `slack` covers. e^ε magnifies every allowance,
        so this says nothing at a large ε.
        """
        xp, length = backend_of(self.masses), self.masses.shape[-1]
        epsilon, places = xp.minimum(epsilon, LARGEST_LOG_SCALE), xp.arange(length)
        exponents = xp.where(places < self.points, places, places - length)  # To be −ε − l.
        exponents += self.first
        exponents *= -self.spacing
        exponents -= epsilon
        weights = (1 + 2 * ULP) - xp.exp(xp.minimum(exponents, 0))
        scale = xp.exp(xp.minimum(self.log_scale, LARGEST_LOG_SCALE))
        mirrored = scale * (xp.sum(xp.maximum(self.masses, 0) * weights) + self.slack)
        return 1 - xp.exp(epsilon) * (1 - mirrored * (1 + 8 * ULP * length))


class Composed(NamedTuple):
    """Upper bounds on δ at sorted losses, which may repeat."""

    losses: Array
    deltas: Array
    slack: Array
    """The part of each δ that is an allowance."""
    rounding: Column
    """The allowance for rounding, before untilting."""
    blur: Column
    cycle: Cycle | None = None

    def curve(self) -> DeltaCurve:
        """The curve of a single setting."""
        fresh = np.concatenate([[True], self.losses[1:] > self.losses[:-1]])
        return DeltaCurve(self.losses[fresh], self.deltas[fresh])

    def read(self, delta: float) -> Reading:
        """The least ε, from the first loss up, at which the chords in e^ε fall to `delta`."""
        xp = backend_of(self.losses)
        right = xp.argmax(self.deltas <= delta)
        sides = right - 1 * (right > 0), right  # Unlike `maximum`, this keeps an index whole.
        start, end = (xp.take(self.losses, side) for side in sides)
        high, low = (xp.take(self.deltas, side) for side in sides)
        drop = xp.maximum(high - low, TINY)
        share = xp.clip((delta - low) / drop, 0, 1 - 1e-15)
        epsilon = end + xp.log1p(share * xp.expm1(start - end))
        # δ falls by a factor e over this distance. Blur acts like a small Gaussian mechanism.
        fall = delta * xp.maximum(end - start, TINY) / drop
        slack = xp.take(self.slack, sides[0]) / delta
        excess = self.blur * (1 + 1 / xp.maximum(fall, 1e-100)) + slack * fall
        excess = xp.where(slack < 0.5, excess, math.inf)
        return Reading(xp.where(low <= delta, epsilon, math.inf), excess, self.rounding)


@dataclass(frozen=True)
class Plan:
    """How to compose a sum from `floor` up, at a cost to δ of a few times `tail`.

    A tilt c weights each loss l by e^(c·l) during the FFT, which shrinks the rounding error at
    large losses. Every tilt gives a valid bound.
    """

    total: Sum
    floor: Column
    window: Window
    tilted: TiltedSum
    layout: Layout

    @classmethod
    def of(cls, total: Sum, tail: float, tilt: Column, floor: Column) -> "Plan":
        window, tilted = total.window(tail, tilt, floor), TiltedSum.of(total.terms, tilt)
        return cls(total, floor, window, tilted, tilted.layout(window.period))

    @property
    def span(self) -> tuple[Column, Column]:
        """The first and last points of the window, in strides."""
        xp, stride = backend_of(self.floor), self.layout.stride
        return xp.floor(self.window.first / stride), xp.ceil(self.window.last / stride)


def compose(
    total: Sum, tail: float, tilt: Column, floor: Column, read: Callable[[Composed], R]
) -> R:
    """Bound δ(ε) for ε ≥ `floor`, and `read` the result. Only columns can come out of a stack."""
    xp = backend_of(floor)

    def by_count(total: Sum, tilt: Column, floor: Column) -> R:
        if xp.largest(total.count) == 1:
            return read(_single_step(total, floor))
        return by_layout(total.for_losses_above(floor, tail), tilt, floor)

    def by_layout(total: Sum, tilt: Column, floor: Column) -> R:
        plan = Plan.of(total, tail, tilt, floor)
        length, stride, frequencies = plan.layout
        knots = max(step.indices.shape[-1] for step, _ in total.terms)
        cost = length + (stride > 1) * knots * xp.sqrt(frequencies)
        return grouped(length + (stride > 1), convolve, plan, cost=cost)

    def convolve(plan: Plan) -> R:
        checkpoint()
        if xp.largest(plan.layout.length) <= MAX_LENGTH:
            return read(_convolved(plan))
        total = plan.total.coarsened()
        # A tilt that is steep between neighbouring points, or past the orders that bound the
        # period, would keep the FFT long for ever.
        orders = total.orders * (total.orders < xp.last(total.orders))
        steepest = xp.minimum(xp.max(orders), 1 / total.spacing)
        return by_layout(total, xp.minimum(plan.tilted.tilt, steepest), plan.floor)

    return grouped(total.count == 1, by_count, total, tilt, floor)


def error_gain(tilt: Column, spacing: Column, points: Column) -> Column:
    """The norm of the factors that undo a tilt, from any point up, over the first of them.

    By Cauchy–Schwarz, errors of norm e move a sum by at most e times the norm of their weights.
    """
    xp = backend_of(tilt)
    return xp.sqrt(xp.minimum(1 / xp.maximum(-xp.expm1(-2 * tilt * spacing), TINY), points))


def _convolved(plan: Plan) -> Composed:
    xp, (first, last), stride = backend_of(plan.floor), plan.span, plan.layout.stride
    tilted, error = plan.tilted.convolve(plan.layout, first * stride)
    tilt, spacing, points = plan.tilted.tilt, stride * plan.total.spacing, last - first + 1
    places, bottom = xp.arange(int(xp.largest(points))), spacing * first
    # The curve begins at `start`. No mass lies between that and the window.
    start = xp.minimum(plan.floor, bottom)
    losses = xp.join(start, spacing * xp.minimum(first + places, last))
    # Without a tilt, one scale serves every loss.
    is_tilted = xp.is_gpu or xp.any(tilt != 0)
    scaled = losses[..., 1:] if is_tilted else losses[..., 1:2]
    scales = xp.exp(xp.minimum(plan.tilted.log_scales(scaled), LARGEST_LOG_SCALE))
    masses = xp.clip(tilted[..., : len(places)] * scales, 0, 1)
    masses *= places < points

    largest_weight = -xp.expm1(start - xp.last(losses))  # Of 1 − e^(ε − l).
    rounding = error * error_gain(tilt, spacing, points) * largest_weight
    outside = plan.total.infinite_mass + plan.window.mass_outside
    slack = rounding * (xp.join(xp.first(scales), scales) if is_tilted else scales) + outside
    lacking = error * math.sqrt(tilted.shape[-1]) + outside / xp.clip(xp.first(scales), TINY, 1)
    lacking = xp.where(tilt == 0, lacking, math.inf)
    cycle = Cycle(tilted, first, points, spacing, plan.tilted.log_scales(0 * first), lacking)
    deltas = even_hockey_sticks(bottom - start, spacing, masses)
    return _composed(plan.total, losses, deltas, slack, rounding, cycle)


def _single_step(total: Sum, floor: Column) -> Composed:
    xp, step, zero = backend_of(floor), total.terms[0].step, 0 * floor
    # One more point, because a curve needs two even if every loss is below the floor.
    losses = xp.maximum(step.losses, floor)
    losses = xp.join(floor, losses, xp.last(losses) + step.spacing)
    deltas = hockey_sticks(losses, xp.join(zero, step.masses, zero))
    return _composed(total, losses, deltas, step.infinite_mass, zero)


def _composed(
    total: Sum,
    losses: Array,
    deltas: Array,
    slack: Array,
    rounding: Column,
    cycle: Cycle | None = None,
) -> Composed:
    xp, blur = backend_of(losses), total.total(lambda step: step.blur)
    deltas, slack = xp.minimum(deltas + slack, 1), xp.broadcast_to(slack, losses.shape)
    return Composed(losses, deltas, slack, rounding, blur, cycle)
