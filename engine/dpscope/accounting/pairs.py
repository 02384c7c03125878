"""The dominating pair (P, Q) of one step: P with the record, Q without it."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np
from scipy.special import gammaln, log_ndtr, ndtri

from dpscope.accounting.loss import MOMENT_ORDERS
from dpscope.arrays import Floats

QUADRATURE_MARGIN = 1 + 1e-8
"""Lifts a mean or a moment above its quadrature and rounding error, which is under 1e-10."""

# The trapezoid rule for a standard normal. It converges geometrically for analytic integrands.
_NODES = np.linspace(-12, 12, 241)
_WEIGHTS = np.exp(-(_NODES**2) / 2) / np.exp(-(_NODES**2) / 2).sum()


class LogTails(NamedTuple):
    """ln Pr(L ≤ l) and ln Pr(L > l) at some losses l. Both are kept, for their precision."""

    below: Floats
    above: Floats


class Pair(Protocol):
    """What the fitted grid needs to know of L = ln(dP/dQ). Implementations are hashable."""

    symmetric: ClassVar[bool]
    """Whether swapping P and Q leaves the law of the loss as it is."""

    def knots(self, tail: float) -> Floats:
        """Increasing losses that resolve L, with at most `tail` of P or Q beyond either end."""

    def aligned(self, spacing: float) -> float:
        """A spacing no larger, whose lattice holds every point mass of L."""

    def log_tails(self, losses: Floats) -> tuple[LogTails, LogTails]:
        """The tails of L under P and under Q."""

    def deviation(self) -> float:
        """Roughly the standard deviation of L under P. It only sets the grid's spacing."""

    def mean(self) -> float:
        """An upper bound on KL(P‖Q)."""

    def log_moments(self) -> Floats:
        """Upper bounds on ln E exp(c·L) under P, for each c in `MOMENT_ORDERS`."""


@dataclass(frozen=True)
class SampledGaussianPair:
    """P = (1 − q)·N(0, σ²) + q·N(1, σ²) against Q = N(0, σ²), for q < 1."""

    q: float
    sigma: float
    symmetric: ClassVar[bool] = False

    def knots(self, tail: float) -> Floats:
        # Even steps in the output x are geometric steps in the loss's long upper tail, so a
        # thousand knots do the work of a hundred thousand. Less noise stretches that tail.
        step = 0.03 * min(max(self.sigma, 0.4), 1) * self.sigma
        reach = -self.sigma * float(ndtri(tail / 2))
        sampled_reach = 1 - self.sigma * float(ndtri(min(tail / (2 * self.q), 0.5)))
        return self._loss_at(np.arange(-reach, max(reach, sampled_reach) + step, step))

    def aligned(self, spacing: float) -> float:
        return spacing

    def log_tails(self, losses: Floats) -> tuple[LogTails, LogTails]:
        log_in, log_out = math.log(self.q), math.log1p(-self.q)
        with np.errstate(divide="ignore"):  # No output has a loss below ln(1 − q).
            log_ratio = losses - log_in + np.log(-np.expm1(np.minimum(log_out - losses, 0)))
        z = self.sigma * log_ratio + 0.5 / self.sigma
        shifted = self.sigma * log_ratio - 0.5 / self.sigma
        without = LogTails(log_ndtr(z), log_ndtr(-z))
        mixture = LogTails(
            np.logaddexp(log_out + without.below, log_in + log_ndtr(shifted)),
            np.logaddexp(log_out + without.above, log_in + log_ndtr(-shifted)),
        )
        return mixture, without

    def deviation(self) -> float:
        losses, weights = self._quadrature()
        return math.sqrt(weights @ (losses - weights @ losses) ** 2)

    def mean(self) -> float:
        losses, weights = self._quadrature()
        return float(weights @ _loss_excess(losses)) * QUADRATURE_MARGIN

    def log_moments(self) -> Floats:
        whole = [self._whole_log_moment(int(order)) for order in MOMENT_ORDERS if order >= 1]
        # Below order 1, use convexity: of the log-moment in its order, and of the moment in P.
        small = MOMENT_ORDERS[MOMENT_ORDERS < 1]
        unsampled = small * (small + 1) / (2 * self.sigma**2)
        mixed = np.logaddexp(0, math.log(self.q) + _log_expm1(unsampled))
        bounds: Floats = (
            np.concatenate([np.minimum(small * whole[0], mixed), whole]) * QUADRATURE_MARGIN
        )
        return bounds

    def _whole_log_moment(self, order: int) -> float:
        """The binomial expansion of E_Q (dP/dQ)^(order + 1), with its leading 1 set apart."""
        power = order + 1
        k = np.arange(2.0, power + 1)
        log_choose = gammaln(power + 1) - gammaln(k + 1) - gammaln(power - k + 1)
        log_weights = log_choose + k * math.log(self.q) + (power - k) * math.log1p(-self.q)
        terms = log_weights + _log_expm1(k * (k - 1) / (2 * self.sigma**2))
        return float(np.logaddexp.reduce(terms, initial=0))

    def _loss_at(self, outputs: Floats) -> Floats:
        log_ratio = (outputs - 0.5) / self.sigma**2
        return np.logaddexp(math.log1p(-self.q), math.log(self.q) + log_ratio)

    def _quadrature(self) -> tuple[Floats, Floats]:
        outputs = np.concatenate([self.sigma * _NODES, 1 + self.sigma * _NODES])
        weights = np.concatenate([(1 - self.q) * _WEIGHTS, self.q * _WEIGHTS])
        return self._loss_at(outputs), weights


@dataclass(frozen=True)
class LaplacePair:
    """Laplace laws `limit` scales apart. L has point masses at ±`limit`."""

    limit: float
    symmetric: ClassVar[bool] = True

    def knots(self, tail: float) -> Floats:
        return np.linspace(-self.limit, self.limit, 2**13 + 1)

    def aligned(self, spacing: float) -> float:
        # Halving is exact in floating point, so the point masses land on the lattice exactly.
        return math.ldexp(self.limit, math.floor(math.log2(spacing / self.limit)))

    def log_tails(self, losses: Floats) -> tuple[LogTails, LogTails]:
        def padded(below: Floats, above: Floats) -> LogTails:
            outside = [losses < -self.limit, losses >= self.limit]
            return LogTails(
                np.select(outside, [-np.inf, 0], below), np.select(outside, [0, -np.inf], above)
            )

        inside = np.clip(losses, -self.limit, self.limit)
        p_below = (inside - self.limit) / 2 - math.log(2)
        q_above = (-inside - self.limit) / 2 - math.log(2)
        return (
            padded(p_below, np.log1p(-np.exp(p_below))),
            padded(np.log1p(-np.exp(q_above)), q_above),
        )

    def deviation(self) -> float:
        return min(self.limit, math.sqrt(3))  # Its limits for much noise and for little.

    def mean(self) -> float:
        return float(_loss_excess(np.array(self.limit))) * QUADRATURE_MARGIN

    def log_moments(self) -> Floats:
        # A loss within ±limit, with E e^−L = 1, obeys Hoeffding's lemma as well.
        return MOMENT_ORDERS * np.minimum(self.limit, (MOMENT_ORDERS + 1) * self.limit**2 / 2)


def _loss_excess(losses: Floats) -> Floats:
    """l − 1 + e^−l: it has the mean of L, but no negative values to cancel."""
    series = losses**2 / 2 * (1 - losses / 3 * (1 - losses / 4))
    return np.where(np.abs(losses) < 1e-4, series, losses + np.expm1(-losses))


def _log_expm1(values: Floats) -> Floats:
    return values + np.log(-np.expm1(-values))
