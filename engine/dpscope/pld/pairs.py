"""The dominating pair (P, Q) of one step: P with the record, Q without it."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy.special import expit, log_ndtr, ndtri

from dpscope.core.arrays import ULP, Array, Column, Floats
from dpscope.core.backends.dispatch import backend_of
from dpscope.pld.loss import MOMENT_ORDERS

QUADRATURE_MARGIN = 1 + 1e-8
"""Lifts a mean or a moment above its quadrature and rounding error, which is under 1e-10."""


class LogTails(NamedTuple):
    """ln Pr(L ≤ l) and ln Pr(L > l) at some losses l. Both are kept, for their precision."""

    below: Array
    above: Array


class Size(NamedTuple):
    """Roughly the mean and the standard deviation of L under P. They only set the spacing."""

    mean: Column
    deviation: Column


class Moments(NamedTuple):
    """Of L under P or under Q. All three add up over independent steps."""

    mean: float
    variance: float
    skew: float
    """E|L − E L|³."""

    @classmethod
    def of(cls, losses: Floats, masses: Floats) -> "Moments":
        mean = float(masses @ losses)
        gaps = np.abs(losses - mean)
        return cls(mean, float(masses @ gaps**2), float(masses @ gaps**3))

    def with_mirror(self) -> tuple["Moments", "Moments"]:
        """For a symmetric pair, whose loss under Q is minus that under P."""
        return self, self._replace(mean=-self.mean)


class Pair(ABC):
    """What the fitted grid needs to know of L = ln(dP/dQ). Subclasses are frozen dataclasses."""

    symmetric: ClassVar[bool] = False
    """Whether swapping P and Q leaves the law of the loss as it is. One direction then serves."""

    @abstractmethod
    def knots(self, tail: Column) -> Array:
        """Sorted losses that resolve L, with at most `tail` of P or Q beyond either end."""

    @abstractmethod
    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        """The tails of L under P and under Q."""

    @abstractmethod
    def size(self) -> Size: ...

    @abstractmethod
    def moments(self) -> tuple[Moments, Moments]:
        """The moments of L under P and under Q, for a single setting."""

    @property
    def most(self) -> float:
        """The largest loss, in either direction."""
        return math.inf

    def aligned(self, spacing: Column) -> Column:
        """A spacing no larger, whose lattice holds every point mass of L."""
        return spacing

    def mean(self) -> float:
        """An upper bound on KL(P‖Q). The default, ∞, leaves no bound about one record."""
        return math.inf

    def log_moments(self) -> Floats:
        """Upper bounds on ln E exp(c·L) under P, for each c in `MOMENT_ORDERS`. By default ∞."""
        return np.full_like(MOMENT_ORDERS, math.inf)


@dataclass(frozen=True)
class GaussianPair(Pair):
    """N(μ, 1) against N(0, 1), for composing with other pairs. Alone it has a closed form."""

    symmetric: ClassVar[bool] = True

    mu: float

    def knots(self, tail: Column) -> Array:
        reach = -float(ndtri(np.min(tail)))
        around_p = self.mu * (self.mu / 2 + np.linspace(-reach, reach, 2048))
        # Far apart, P and Q each need their own knots, and nothing lies between them.
        return np.concatenate([-around_p[around_p > -around_p[0]][::-1], around_p])

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        p, q = losses / self.mu - self.mu / 2, losses / self.mu + self.mu / 2
        return LogTails(log_ndtr(p), log_ndtr(-p)), LogTails(log_ndtr(q), log_ndtr(-q))

    def size(self) -> Size:
        return Size(self.mean(), self.mu)

    def moments(self) -> tuple[Moments, Moments]:
        # A normal law is a sum of ever more, ever smaller ones, whose third moments add up to 0.
        return Moments(self.mu**2 / 2, self.mu**2, 0).with_mirror()

    def mean(self) -> float:
        return self.mu**2 / 2 * (1 + 4 * ULP)

    def log_moments(self) -> Floats:
        return MOMENT_ORDERS * (MOMENT_ORDERS + 1) * self.mean()


@dataclass(frozen=True)
class _BoundedPair(Pair):
    """L lies within ±`limit`, and has a point mass at each end."""

    symmetric: ClassVar[bool] = True

    limit: float

    @property
    def most(self) -> float:
        return self.limit

    def aligned(self, spacing: Column) -> Column:
        # Halving is exact in floating point, so the point masses land on the lattice exactly.
        return self.limit * 2.0 ** np.floor(np.log2(spacing / self.limit))

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        def padded(below: Floats, above: Floats) -> LogTails:
            outside = [losses < -self.limit, losses >= self.limit]
            return LogTails(
                np.select(outside, [-np.inf, 0], below), np.select(outside, [0, -np.inf], above)
            )

        inside = np.clip(losses, -self.limit, self.limit)
        p_below, q_above = self._log_below(inside), self._log_below(-inside)
        return (
            padded(p_below, np.log1p(-np.exp(p_below))),
            padded(np.log1p(-np.exp(q_above)), q_above),
        )

    def log_moments(self) -> Floats:
        # A loss within ±limit, with E e^−L = 1, obeys Hoeffding's lemma as well.
        return MOMENT_ORDERS * np.minimum(self.limit, (MOMENT_ORDERS + 1) * self.limit**2 / 2)

    @abstractmethod
    def _log_below(self, losses: Floats) -> Floats:
        """ln P(L ≤ l) between the two ends."""


@dataclass(frozen=True)
class LaplacePair(_BoundedPair):
    """Laplace laws `limit` scales apart."""

    def knots(self, tail: Column) -> Array:
        return np.linspace(-self.limit, self.limit, 2**13 + 1)

    def size(self) -> Size:
        # The deviation's limits, for much noise and for little.
        return Size(self.mean(), min(self.limit, math.sqrt(3)))

    def moments(self) -> tuple[Moments, Moments]:
        edges = self.knots(0)
        losses = np.concatenate([edges[:1], (edges[1:] + edges[:-1]) / 2, edges[-1:]])
        masses = np.diff(np.exp(self._log_below(edges)), prepend=0, append=1)
        return Moments.of(losses, masses).with_mirror()

    def mean(self) -> float:
        return float(loss_excess(np.array(self.limit))) * QUADRATURE_MARGIN

    def _log_below(self, losses: Floats) -> Floats:
        return (losses - self.limit) / 2 - math.log(2)


@dataclass(frozen=True)
class RandomizedResponsePair(_BoundedPair):
    """A bit that is told truly at odds of e^`limit` to 1."""

    def knots(self, tail: Column) -> Array:
        # Knots just inside the ends keep a point mass that misses the lattice in a narrow cell.
        inner = self.limit * (1 - np.geomspace(1e-7, 1, 64))
        return np.concatenate([[-self.limit], -inner, inner[::-1], [self.limit]])

    def size(self) -> Size:
        # With little noise the loss hardly varies, but must still find room on the lattice.
        return Size(self.mean(), min(self.limit, 1))

    def moments(self) -> tuple[Moments, Moments]:
        losses = np.array([-self.limit, self.limit])
        return Moments.of(losses, expit(losses)).with_mirror()

    def mean(self) -> float:
        return self.limit * math.tanh(self.limit / 2) * (1 + 4 * ULP)

    def _log_below(self, losses: Floats) -> Floats:
        return np.full_like(losses, -np.logaddexp(0, self.limit))


def loss_excess(losses: Array) -> Array:
    """l − 1 + e^−l: it has the mean of L, but no negative values to cancel."""
    xp = backend_of(losses)
    series = losses**2 / 2 * (1 - losses / 3 * (1 - losses / 4))
    return xp.where(abs(losses) < 1e-4, series, losses + xp.expm1(xp.minimum(-losses, 700)))
