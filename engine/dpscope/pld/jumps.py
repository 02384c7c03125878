"""A second try at a tiny δ, for runs in which one rare, large loss can decide ε.

Such jumps stop a tilt from hiding the FFT's rounding. So compose apart the runs without a jump,
which can be tilted freely, and those with one, whose small chance then scales their rounding too.
"""

import dataclasses

import numpy as np

from dpscope.core.arrays import Array, Column
from dpscope.pld.chernoff import Sum, Term
from dpscope.pld.composition import Composed
from dpscope.pld.fitted_grid import sharp_curve
from dpscope.pld.lattice import Lattice

DELTA_GIVEN_A_JUMP = 1e-7
"""The cut leaves a run this much of δ, given a jump: a size at which rounding is harmless."""
LARGEST_CHANCE = 1e-4
"""Jumps more common than this would too often come two to a run, and be counted twice."""
LARGEST_DELTA = 1e-7
"""Above this, rounding is never what makes a bound loose."""


def cut_for(term: Term, delta: float) -> float | None:
    """The loss above which a step counts as a jump, if it makes sense to set any apart."""
    step, copies = term
    chances = copies * np.cumsum(step.masses[::-1])[::-1]
    rare = chances < min(delta / DELTA_GIVEN_A_JUMP, LARGEST_CHANCE)
    if delta > LARGEST_DELTA or copies == 1 or not (rare & (step.masses > 0)).any():
        return None
    return float(step.losses[np.argmax(rare) - 1])


def restricted(step: Lattice, kept: Array, log_divisor: float = 0) -> Lattice:
    """Some of a step's points, with their masses divided by e^`log_divisor`."""
    log_masses = step.log_masses[kept] - log_divisor
    return dataclasses.replace(step, indices=step.indices[kept], log_masses=log_masses)


def epsilon_with_jumps_apart(term: Term, cut: float, delta: float) -> Column:
    """δ(ε) is at most that of the runs with no jump, plus that of a jump at each step in turn."""
    step, copies = term
    log_chance = float(np.logaddexp.reduce(step.log_masses[step.losses > cut]))
    weight = copies.item() * np.exp(log_chance) * (1 + 1e-12)
    # The runs without a jump carry the mass at +∞ for all.
    finite = dataclasses.replace(step, infinite_mass=np.zeros(1))
    jump = Term(restricted(finite, step.losses > cut, log_chance), np.ones(1))
    without = sharp_curve(Sum.of([Term(restricted(step, step.losses <= cut), copies)]), delta)
    with_one = sharp_curve(Sum.of([jump, Term(finite, copies - 1)]), min(delta / weight, 0.5))
    losses = np.union1d(without.epsilons, with_one.epsilons)
    deltas = without.at(losses) + weight * with_one.at(losses)
    return Composed(losses, deltas, 0 * deltas, np.zeros(1), np.zeros(1)).read(delta).epsilon
