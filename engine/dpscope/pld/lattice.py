"""Privacy losses on a lattice, discretised so that they can only overstate δ."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import TINY, ULP, Array, Column
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.backends.rows import distinct
from dpscope.core.lazy import cached_property
from dpscope.pld.kernel import log_sum
from dpscope.pld.pairs import LogTails, Pair

MASS_MARGIN = 1 + 64 * ULP
"""Covers the rounding of a mass, here and when it is tilted."""
TAIL_ROUNDING = 4 * ULP
"""The relative error allowed to a tail probability."""


@dataclass(frozen=True)
class Lattice:
    """A loss's masses at the sorted points `indices · spacing`, and its mass at +∞."""

    spacing: Column
    indices: Array
    log_masses: Array
    infinite_mass: Column
    blur: Column
    """About how much the lattice adds to the mean of the loss. It adds twice that to the
    variance."""

    @cached_property
    def losses(self) -> Array:
        return self.indices * self.spacing

    @cached_property
    def masses(self) -> Array:
        return backend_of(self.indices).exp(self.log_masses)

    @cached_property
    def mean(self) -> Column:
        return backend_of(self.indices).sum(self.masses * self.losses)

    @cached_property
    def variance(self) -> Column:
        """The variance, but no less than the lattice can resolve."""
        xp = backend_of(self.indices)
        variance = xp.sum(self.masses * (self.losses - self.mean) ** 2)
        return xp.maximum(variance, (0.01 * self.spacing) ** 2)

    def log_moments(self, orders: Array) -> Array:
        """ln E exp(c·L) over the finite losses, for each order c."""
        xp, losses = backend_of(orders), self.losses[..., None, :]
        block, moments = max(xp.capacity // len(losses.reshape(-1)), 1), []
        for start in range(0, orders.shape[-1], block):
            exponents = orders[..., start : start + block, None] * losses
            exponents += self.log_masses[..., None, :]
            moments.append(log_sum(exponents)[..., 0])
        return xp.join(*moments)

    def coarsened(self) -> "Lattice":
        """Connect the dots again, on every second point."""
        xp = backend_of(self.indices)
        odd = self.masses * (self.indices % 2)
        upper = odd / (1 + xp.exp(-self.spacing))
        ends = xp.join(xp.floor(self.indices / 2), xp.ceil(self.indices / 2))
        order, indices = xp.argsort(ends), distinct(ends)
        ends, masses = xp.take(ends, order), xp.take(xp.join(self.masses - upper, upper), order)
        slots = xp.join(0 * ends[..., :1], xp.sign(xp.diff(ends)).cumsum(-1))
        masses = xp.bins(slots, masses, indices.shape[-1]) * MASS_MARGIN
        blur = self.blur + xp.sum(odd) * xp.minimum(self.spacing**2 / 2, self.spacing)
        return Lattice(2 * self.spacing, indices, _log(masses), self.infinite_mass, blur)


class Tails(NamedTuple):
    """A pair's tails at some lattice points. They give its lattice in either direction."""

    spacing: Column
    indices: Array
    p: LogTails
    q: LogTails
    symmetric: bool

    @classmethod
    def of(cls, pair: Pair, knots: Array, spacing: Column) -> "Tails":
        indices = lattice_points(knots, spacing)
        return cls(spacing, indices, *pair.log_tails(indices * spacing), pair.symmetric)

    def removing(self) -> Lattice:
        return _connect_the_dots(self.spacing, self.indices, self.p, self.q)

    def adding(self) -> Lattice:
        if self.symmetric:  # Mirroring would put a point mass on the wrong side of its knot.
            return self.removing()
        indices = -backend_of(self.indices).flip(self.indices)
        return _connect_the_dots(self.spacing, indices, _mirrored(self.q), _mirrored(self.p))


def discretise(pair: Pair, knots: Array, spacing: Column) -> list[Lattice]:
    """The loss of removing a record and, if it differs, the loss of adding one."""
    tails = Tails.of(pair, knots, spacing)
    return [tails.removing()] if pair.symmetric else [tails.removing(), tails.adding()]


def lattice_points(knots: Array, spacing: Column) -> Array:
    """The indices nearest to the knots, with 0 and one beyond each end."""
    xp, positions = backend_of(knots), knots / spacing
    # The last knot may hold a point mass, which rounding must not leave above the last point.
    top = xp.ceil(xp.last(positions))
    top = top + (top * spacing < xp.last(knots))
    ends = xp.floor(xp.first(positions)), 0 * top, top
    return distinct(xp.join(xp.rint(positions), *ends))


def cell_tails(tails: LogTails) -> tuple[Array, Array]:
    """ln of two tails whose difference is each cell's mass, from the side where they are small."""
    xp, (below, above) = backend_of(tails.below), tails
    in_lower_half = below[..., 1:] < above[..., :-1]
    return (
        xp.where(in_lower_half, below[..., 1:], above[..., :-1]),
        xp.where(in_lower_half, below[..., :-1], above[..., 1:]),
    )


def _connect_the_dots(spacing: Column, indices: Array, p: LogTails, q: LogTails) -> Lattice:
    """Split each cell between its ends, keeping its mass under P and under Q.

    Merging the ends again gives back the true pair, so this one dominates it (Doroshenko et al.,
    arXiv 2207.04380). Whatever is in doubt moves up: the tails, and the rounding of the split.
    """
    xp = backend_of(indices)
    starts, widths = indices[..., :-1] * spacing, xp.diff(indices) * spacing
    mass, mass_error = _cell_masses(p, 0.0)
    scaled, scaled_error = _cell_masses(q, starts)
    upper = (mass - scaled + mass_error + scaled_error) / xp.maximum(-xp.expm1(-widths), TINY)
    upper = xp.minimum(xp.maximum(upper, 0), mass)
    masses = xp.join(xp.exp(p.below[..., :1]), upper)
    masses[..., :-1] += mass - upper
    blur = xp.sum(mass * xp.minimum(widths**2 / 12, widths / 2))
    return Lattice(spacing, indices, _log(masses * MASS_MARGIN), xp.exp(xp.last(p.above)), blur)


def _cell_masses(tails: LogTails, log_scales: Array) -> tuple[Array, Array]:
    """Each cell's scaled mass, and the rounding error of that."""
    xp = backend_of(tails.below)
    outer, inner = (xp.exp(log_scales + tail) for tail in cell_tails(tails))
    return xp.maximum(outer - inner, 0), TAIL_ROUNDING * outer


def _mirrored(tails: LogTails) -> LogTails:
    xp = backend_of(tails.below)
    return LogTails(below=xp.flip(tails.above), above=xp.flip(tails.below))


def _log(masses: Array) -> Array:
    with np.errstate(divide="ignore"):
        return backend_of(masses).log(masses)
