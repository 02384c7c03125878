"""δ(ε) of a sum of losses, with every cut-off tail and rounding error charged to it."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.accounting.chernoff import Sum
from dpscope.accounting.convolution import MAX_LENGTH, TiltedStep
from dpscope.accounting.curve import DeltaCurve
from dpscope.accounting.kernel import hockey_sticks
from dpscope.accounting.lattice import Lattice
from dpscope.arrays import Floats

LARGEST_LOG_SCALE = 80
"""Untilting by more than this turns the least allowance for rounding into δ = 1."""


class Composed(NamedTuple):
    curve: DeltaCurve
    rounding: float
    """The allowance for rounding that is in the curve, before untilting."""


def compose(total: Sum, tail: float, *, tilt: float = 0, floor: float = 0) -> Composed:
    """Bound δ(ε) for ε ≥ `floor`, at a cost to δ of a few times `tail`.

    A tilt c weights each loss l by e^(c·l) during the FFT, which shrinks the rounding error at
    large losses. Every tilt gives a valid bound.
    """
    if total.count == 1:
        return Composed(_single_step(total.step, floor), 0)
    total = total.for_losses_above(floor, tail)
    while True:
        window, step = total.window(tail, tilt, floor), TiltedStep.of(total.step, tilt)
        layout = step.layout(total.count, window.period)
        if layout.length <= MAX_LENGTH:
            break
        total = Sum.of(total.step.coarsened(), total.count)

    first, last = window.first // layout.stride, -(-window.last // layout.stride)
    tilted, error = step.convolve(total.count, layout, first * layout.stride)
    spacing = layout.stride * step.spacing
    losses = spacing * np.arange(first, last + 1)
    scales = np.exp(np.minimum(total.count * step.log_scale - tilt * losses, LARGEST_LOG_SCALE))
    masses = np.clip(tilted[: len(losses)] * scales, 0, 1)

    # By Cauchy–Schwarz, errors of norm e move δ by at most e times the norm of their weights.
    # A weight is a scale, which falls from each knot up, times 1 − e^(ε − l).
    terms = min(len(losses), -1 / math.expm1(-2 * tilt * spacing)) if tilt else len(losses)
    rounding = error * math.sqrt(terms) * -math.expm1(min(floor, losses[0]) - losses[-1])
    slack = rounding * scales + (total.infinite_mass + window.mass_outside)
    if losses[0] > floor:
        losses, masses = np.append(floor, losses), np.append(0, masses)
        slack = np.append(slack[0], slack)
    return Composed(_curve(losses, masses, slack), rounding)


def _single_step(step: Lattice, floor: float) -> DeltaCurve:
    above = step.losses > floor
    if not above.any():
        return _curve(np.array([floor, floor + step.spacing]), np.zeros(2), step.infinite_mass)
    losses, masses = np.append(floor, step.losses[above]), np.append(0, step.masses[above])
    return _curve(losses, masses, step.infinite_mass)


def _curve(losses: Floats, masses: Floats, slack: Floats | float) -> DeltaCurve:
    return DeltaCurve(losses, np.minimum(hockey_sticks(losses, masses) + slack, 1))
