"""A step whose worse direction, adding or removing, can change from one step to the next."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpscope.core.arrays import Array, Column
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.backends.rows import distinct
from dpscope.pld.lattice import cell_tails
from dpscope.pld.pairs import LogTails, Moments, Pair, Size

MOMENT_TAIL = 1e-30
"""The mass that `moments` may leave out."""
MOMENT_CELLS = 16
"""The cells between two knots in `moments`. Their midpoints make an error of about 1e-6."""


@dataclass(frozen=True)
class SymmetrisedPair(Pair):
    """The pair that has, in both directions, the δ(ε) of removing under `base` at every ε ≥ 0.

    It keeps each loss l above 0, gives −l the mass e^−l·P(L = l), and puts the rest at 0. The
    base must have no point mass above 0, and P(L > 0) + Q(L > 0) of at most 1.
    """

    symmetric: ClassVar[bool] = True

    base: Pair

    def knots(self, tail: Column) -> Array:
        knots, xp = self.base.knots(tail), backend_of(tail)
        upper = distinct(xp.maximum(xp.join(0 * knots[..., :1], knots), 0))
        return xp.join(-xp.flip(upper[..., 1:]), upper)

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        xp, (p, q) = backend_of(losses), self.base.log_tails(abs(losses))

        def tails(own: LogTails, other: LogTails) -> LogTails:
            """Below 0, each law is the mirror image of the other."""
            negative = losses < 0
            return LogTails(
                xp.where(negative, other.above, own.below),
                xp.where(negative, other.below, own.above),
            )

        return tails(p, q), tails(q, p)

    def size(self) -> Size:
        """The base's, whose mean and variance are at least about half of this pair's."""
        return self.base.size()

    def moments(self) -> tuple[Moments, Moments]:
        knots = self.knots(np.array([MOMENT_TAIL]))
        places = np.arange(len(knots) // 2, len(knots) - 1, 1 / MOMENT_CELLS)
        edges = np.interp(places, np.arange(len(knots)), knots)
        outer, inner = np.exp(cell_tails(self.base.log_tails(edges)[0]))
        upper, gains = np.maximum(outer - inner, 0), (edges[1:] + edges[:-1]) / 2
        lower = upper * np.exp(-gains)
        losses = np.concatenate([gains, -gains, [0]])
        masses = np.concatenate([upper, lower, [max(1 - upper.sum() - lower.sum(), 0)]])
        mean = float((upper * gains) @ -np.expm1(-gains))  # With no negative terms to cancel.
        return Moments.of(losses, masses)._replace(mean=mean).with_mirror()
