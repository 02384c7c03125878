"""Upper bounds on δ as a function of ε."""

from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import TINY, Array, Floats
from dpscope.core.backends.dispatch import backend_of


@dataclass(frozen=True, eq=False)
class DeltaCurve:
    """Upper bounds on δ(ε) at two or more increasing knots.

    The true δ is convex in e^ε and never rises. So chords in e^ε bound it between the knots,
    and the last value bounds it beyond them.
    """

    epsilons: Floats
    deltas: Floats

    @property
    def nbytes(self) -> int:
        return self.epsilons.nbytes + self.deltas.nbytes

    def at(self, epsilons: Floats) -> Floats:
        """Bound δ at values of ε from the first knot up."""
        deltas: Floats = chords(self.epsilons, self.deltas, epsilons)
        return deltas


@dataclass(frozen=True, eq=False)
class DeltaCurves:
    """δ(ε) for ε ≥ 0 when a record is removed, when one is added, and the worse of the two."""

    remove: DeltaCurve
    add: DeltaCurve
    worst: DeltaCurve

    @classmethod
    def of(cls, remove: DeltaCurve, add: DeltaCurve | None = None) -> "DeltaCurves":
        """One curve stands for both directions."""
        if add is None:
            return cls(remove, remove, remove)
        short, long = sorted((add, remove), key=lambda curve: curve.epsilons[-1])
        worst = np.maximum(long.deltas, short.at(long.epsilons))
        return cls(remove, add, DeltaCurve(long.epsilons, worst))

    @property
    def nbytes(self) -> int:
        return sum(curve.nbytes for curve in {self.remove, self.add, self.worst})


def chords(knots: Array, deltas: Array, epsilons: Array) -> Array:
    """Interpolate linearly in e^ε, and hold the last value. Knots may repeat."""
    xp = backend_of(knots)
    inside = xp.minimum(epsilons, xp.last(knots))
    right = xp.maximum(xp.search(knots, inside), 1)
    left = right - 1
    start, end = xp.take(knots, left), xp.take(knots, right)
    high, low = xp.take(deltas, left), xp.take(deltas, right)
    return low + xp.expm1(inside - end) / xp.minimum(xp.expm1(start - end), -TINY) * (high - low)


def chord_masses(knots: Floats, deltas: Floats) -> Floats:
    """The masses at all knots but the first that give chords through `deltas`, less the last."""
    widths = np.diff(knots)
    weights = -np.diff(deltas) / -np.expm1(-widths)
    masses: Floats = weights - np.append(weights[1:] * np.exp(-widths[1:]), 0)
    return masses
