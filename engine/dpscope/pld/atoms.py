"""Pairs whose privacy loss takes finitely many values."""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import Array, Column, Floats
from dpscope.core.lazy import cached_property
from dpscope.pld.pairs import LogTails, Moments, Pair, Size, loss_excess

SPARE_KNOTS = 256
"""Shared out around the atoms when those are few, to keep each in a narrow cell of any lattice."""
LEAST_SIZE = 1e-12
"""A loss that varies less than this still has to find room on a lattice."""
SUM_MARGIN = 1 + 1e-12
"""Covers the rounding of a tail that is read back from its logarithm."""


@dataclass(frozen=True, eq=False)
class Atoms:
    """Sorted finite losses, and the logarithms of their masses under P and under Q."""

    losses: Floats
    log_p: Floats
    log_q: Floats
    only_p: float
    """P's mass at +∞, on outputs that Q never gives."""
    only_q: float
    """Q's mass at −∞."""

    @classmethod
    def of(cls, log_p: Floats, log_q: Floats) -> "Atoms":
        """From ln of each output's chance under P and under Q, in any order. −∞ is allowed."""
        in_p, in_q = log_p > -math.inf, log_q > -math.inf
        only_p, only_q = np.exp(log_p[~in_q]).sum(), np.exp(log_q[~in_p]).sum()
        log_p, log_q = log_p[in_p & in_q], log_q[in_p & in_q]
        order = np.argsort(losses := log_p - log_q)
        return cls(losses[order], log_p[order], log_q[order], float(only_p), float(only_q))

    @property
    def nbytes(self) -> int:
        return 7 * self.losses.nbytes  # With the tails.

    @cached_property
    def tails(self) -> tuple[LogTails, LogTails]:
        """Under P and under Q. Entry i is for a loss with i atoms at or below it."""
        return _tails(0, self.log_p, self.only_p), _tails(self.only_q, self.log_q, 0)

    def lower_epsilon(self, delta: float) -> float:
        """For one use: the largest ln((P(S) − δ)/Q(S)), where S is all losses from some atom up."""
        p, q = (tails.above[:-1] for tails in self.tails)
        spare = np.exp(p) / SUM_MARGIN - delta
        bounds = np.log(spare[spare > 0]) - q[spare > 0]
        return float(bounds.max(initial=0)) / SUM_MARGIN


class AtomPair(Pair):
    """A pair given by its atoms, of which at least one must be finite.

    If they dominate a mechanism, a `GridLoss` of them bounds its ε from above. If they are a
    post-processing of its outputs, `lower_epsilon` bounds it from below. `most`, `mean` and
    `log_moments` stay ∞ unless a subclass proves better.
    """

    @abstractmethod
    def atoms(self) -> Atoms:
        """It is called often, so memoize it."""

    def knots(self, tail: Column) -> Array:
        atoms, log_tail = self.atoms(), math.log(np.min(tail))
        p, q = atoms.tails
        last = len(atoms.losses) - 1
        low = min(int(np.count_nonzero(np.maximum(p.below, q.below)[1:] <= log_tail)), last)
        high = int(np.count_nonzero(np.maximum(p.above, q.above)[1:] > log_tail))
        losses = atoms.losses[low : max(high, low) + 1]
        reach = max(losses[-1] - losses[0], abs(losses[0]), LEAST_SIZE)
        offsets = reach * np.geomspace(1e-5, 1e-2, SPARE_KNOTS // (2 * len(losses)))
        around = losses[:, None] + np.concatenate([-offsets, [0], offsets])
        # An atom on the first knot would count as lying below all knots.
        return np.sort(np.append(around, losses[0] - 1e-9 * reach))

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        atoms = self.atoms()
        places = np.searchsorted(atoms.losses, losses, side="right")
        p, q = (LogTails(below[places], above[places]) for below, above in atoms.tails)
        return p, q

    def size(self) -> Size:
        atoms = self.atoms()
        masses = np.exp(atoms.log_p)
        mean = max(float(masses @ loss_excess(atoms.losses)), LEAST_SIZE**2)
        deviation = math.sqrt(Moments.of(atoms.losses, masses).variance)
        return Size(mean, max(deviation, 1e-3 * mean, LEAST_SIZE))

    def moments(self) -> tuple[Moments, Moments]:
        """Those of the finite atoms."""
        atoms = self.atoms()
        p, q = (Moments.of(atoms.losses, np.exp(logs)) for logs in (atoms.log_p, atoms.log_q))
        return p, q


def _tails(first: float, log_masses: Floats, last: float) -> LogTails:
    """Summed in extended precision, so that a tail's error does not grow with its atoms."""
    with np.errstate(divide="ignore"):
        logs = np.concatenate([np.log([first]), log_masses, np.log([last])], dtype=np.longdouble)
    below, above = np.logaddexp.accumulate(logs[:-1]), np.logaddexp.accumulate(logs[:0:-1])
    return LogTails(below.astype(float), above[::-1].astype(float))
