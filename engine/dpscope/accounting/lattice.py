"""Privacy losses on a lattice, discretised so that they can only overstate δ."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpscope.accounting.pairs import LogTails, Pair
from dpscope.arrays import ULP, Floats, Integers

MASS_MARGIN = 1 + 64 * ULP
"""Covers the rounding of a mass, here and when it is tilted."""
TAIL_ROUNDING = 4 * ULP
"""The relative error allowed to a tail probability."""


@dataclass(frozen=True)
class Lattice:
    """Upper bounds on a loss's masses at `indices · spacing`, and on its mass at +∞."""

    spacing: float
    indices: Integers
    masses: Floats
    infinite_mass: float

    @cached_property
    def losses(self) -> Floats:
        return self.indices * self.spacing

    @cached_property
    def log_masses(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.masses)

    @cached_property
    def mean(self) -> float:
        return float(np.sum(self.masses * self.losses))

    @cached_property
    def deviation(self) -> float:
        """The standard deviation, but no less than the lattice can resolve."""
        variance = np.sum(self.masses * (self.losses - self.mean) ** 2)
        return max(float(np.sqrt(variance)), 0.01 * self.spacing)

    def log_moments(self, orders: Floats) -> Floats:
        """ln E exp(c·L) over the finite losses, for each order c."""
        exponents = np.multiply.outer(orders, self.losses) + self.log_masses
        largest = exponents.max(axis=-1)
        # Clipping only adds, and spares exp its slow path for results that underflow.
        terms = np.exp(np.maximum(exponents - largest[:, None], -100))
        moments: Floats = largest + np.log(terms.sum(axis=-1))
        return moments

    def coarsened(self) -> "Lattice":
        """Connect the dots again, on every second point."""
        upper = self.masses * (self.indices % 2) / (1 + np.exp(-self.spacing))
        cells = self.indices // 2
        indices, slots = np.unique(np.append(cells, cells + self.indices % 2), return_inverse=True)
        masses = np.bincount(slots, np.append(self.masses - upper, upper))
        return Lattice(2 * self.spacing, indices, masses * (1 + 4 * ULP), self.infinite_mass)


def discretise(pair: Pair, knots: Floats, spacing: float) -> list[Lattice]:
    """The loss of removing a record and, if it differs, the loss of adding one."""
    positions = knots / spacing
    ends = [np.floor(positions[0]), 0, np.ceil(positions[-1])]
    indices = np.unique(np.concatenate([np.rint(positions), ends])).astype(np.int64)
    p, q = pair.log_tails(indices * spacing)
    remove = _connect_the_dots(spacing, indices, p, q)
    if pair.symmetric:
        return [remove]
    return [remove, _connect_the_dots(spacing, -indices[::-1], _mirrored(q), _mirrored(p))]


def _connect_the_dots(spacing: float, indices: Integers, p: LogTails, q: LogTails) -> Lattice:
    """Split each cell between its ends, keeping its mass under P and under Q.

    Merging the ends again gives back the true pair, so this one dominates it (Doroshenko et al.,
    arXiv 2207.04380). Whatever is in doubt moves up: the tails, and the rounding of the split.
    """
    starts, widths = indices[:-1] * spacing, np.diff(indices) * spacing
    mass, mass_error = _cell_masses(p, np.zeros_like(starts))
    scaled, scaled_error = _cell_masses(q, starts)
    upper = np.clip((mass - scaled + mass_error + scaled_error) / -np.expm1(-widths), 0, mass)
    masses = np.append(mass - upper, 0)
    masses[1:] += upper
    masses[0] += np.exp(p.below[0])
    return Lattice(spacing, indices, masses * MASS_MARGIN, float(np.exp(p.above[-1])))


def _cell_masses(tails: LogTails, log_scales: Floats) -> tuple[Floats, Floats]:
    """Each cell's scaled mass, taken from its smaller tail, and the rounding error of that."""
    in_lower_half = tails.below[1:] < tails.above[:-1]
    outer = np.exp(log_scales + np.where(in_lower_half, tails.below[1:], tails.above[:-1]))
    inner = np.exp(log_scales + np.where(in_lower_half, tails.below[:-1], tails.above[1:]))
    return np.maximum(outer - inner, 0), TAIL_ROUNDING * outer


def _mirrored(tails: LogTails) -> LogTails:
    return LogTails(below=tails.above[::-1], above=tails.below[::-1])
