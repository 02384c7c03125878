"""One step of DP-SGD with Poisson sampling, for each neighbouring relation.

In each pair P is a mixture of N(j, σ²), and the loss rises with the output x. The fields `q` and
`sigma` are floats for one run, or columns for a stack. q is below 1.
"""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from scipy.special import gammaln

from dpscope.core.arrays import Array, Column, Floats, Integers
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.cache import CACHE
from dpscope.core.lazy import cached_property
from dpscope.core.precision import choose
from dpscope.pld.groups import (
    DRAFT,
    FINE,
    MAX_KNOTS,
    NEWTON_STEPS,
    NODES,
    UNPOOLED,
    WEIGHTS,
    GroupPair,
)
from dpscope.pld.loss import MOMENT_ORDERS
from dpscope.pld.pairs import QUADRATURE_MARGIN, LogTails, Moments, Pair, Size, loss_excess

SMALL_GROUP = 8
"""Up to this size, leaving out unlikely counts saves nothing."""


@dataclass(frozen=True)
class MixturePair(Pair):
    q: Column
    sigma: Column
    group_size: int = 1

    @abstractmethod
    def _loss_at(self, outputs: Array) -> Array: ...

    @cached_property
    def _log_weights(self) -> list[Column]:
        """ln of the chance that j = 0, 1, … of the records join the step."""
        xp, k = backend_of(self.q), self.group_size
        out, within = xp.log1p(-self.q), xp.log(self.q)
        return [math.log(math.comb(k, j)) + j * within + (k - j) * out for j in range(k + 1)]

    def size(self) -> Size:
        return _size_of_single(self) if isinstance(self.q, float) else self._size()

    def _size(self) -> Size:
        xp, (losses, masses) = backend_of(self.q), self._quadrature()
        spread = xp.sum(masses * (losses - xp.sum(masses * losses)) ** 2)
        return Size(xp.sum(masses * loss_excess(losses)), xp.sqrt(spread))

    def moments(self) -> tuple[Moments, Moments]:
        under_p = Moments.of(*self._quadrature())
        if self.symmetric:
            return under_p.with_mirror()
        return under_p, Moments.of(self._loss_at(self.sigma * NODES), WEIGHTS)

    def work(self) -> int:
        """About how many numbers the knots of a single run take, for sizing a stack."""
        knots = min(2 * (self.group_size + 12 * self.sigma) / self._step(), 2 * MAX_KNOTS)
        return max(int(knots), len(NODES) * (self.group_size + 1))

    def _quadrature(self) -> tuple[Array, Array]:
        """Losses, and masses that integrate smooth functions of them under P."""
        xp, log_weights = backend_of(self.q), self._log_weights
        nodes, weights = self.sigma * xp.array(NODES), xp.array(WEIGHTS)
        losses = self._loss_at(xp.join(*(j + nodes for j in range(len(log_weights)))))
        return losses, xp.join(*(xp.exp(weight) * weights for weight in log_weights))

    def _step(self) -> Column:
        return 0.03 * backend_of(self.sigma).clip(self.sigma, 0.4, 1) * self.sigma

    def _outputs(self, start: Column, tail: Column) -> Array:
        """Even steps from `start` until at most `tail` of P is left.

        They are geometric steps in the loss's long upper tail, so a thousand knots do the work
        of a hundred thousand. Less noise stretches that tail.
        """
        xp, log_weights = backend_of(self.q), self._log_weights
        log_share, end = xp.log(tail / len(log_weights)), 1 + 0 * tail
        for j, log_weight in enumerate(log_weights):
            chance = xp.exp(xp.minimum(log_share - log_weight, math.log(0.5)))
            reach = j - self.sigma * xp.special.ndtri(chance)
            end = xp.where(log_weight > log_share, xp.maximum(end, reach), end)
        step = xp.maximum((end - start) / MAX_KNOTS, self._step())
        last = xp.ceil((end - start) / step)
        return start + step * xp.minimum(xp.arange(int(xp.largest(last)) + 1), last)

    def _tails(self, z: Array, direction: int) -> tuple[LogTails, LogTails]:
        """The tails at x = σ·z of the mixture, shifted up or down, and those of N(0, σ²)."""
        log_ndtr = backend_of(z).special.log_ndtr
        first, *rest = self._log_weights
        centred = LogTails(log_ndtr(z), log_ndtr(-z))
        mixture = LogTails(first + centred.below, first + centred.above)
        for j, weight in enumerate(rest, 1):
            shifted = z - direction * j / self.sigma
            mixture = LogTails(
                _log_add([mixture.below, weight + log_ndtr(shifted)]),
                _log_add([mixture.above, weight + log_ndtr(-shifted)]),
            )
        return mixture, centred


_size_of_single = CACHE.memoize(MixturePair._size)
"""ε, the curves and the leakage all start from it."""


@dataclass(frozen=True)
class SampledGaussianPair(MixturePair):
    """P mixes N(j, σ²) over j ~ Binomial(`group_size`, q), and Q is N(0, σ²).

    For one record P = (1 − q)·N(0, σ²) + q·N(1, σ²).
    """

    is_draft: bool | None = field(default=None, repr=False)
    """Whether a large group is resolved coarsely, for speed. By default `choose` says."""

    def __post_init__(self) -> None:
        if self.group_size > SMALL_GROUP and self.is_draft is None:
            object.__setattr__(self, "is_draft", choose(False, True))

    def size(self) -> Size:
        if self._rows:
            return Size(*np.array([row.size() for row in self._rows]).T[..., None])
        return self._group.size() if self._group else super().size()

    def moments(self) -> tuple[Moments, Moments]:
        return self._group.moments() if self._group else super().moments()

    def knots(self, tail: Column) -> Array:
        if self._group:
            return self._group.knots(tail)
        start = self.sigma * backend_of(self.q).special.ndtri(tail / 2)
        return self._loss_at(self._outputs(start, tail))

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        if self._rows:
            rows = [row.log_tails(own) for row, own in zip(self._rows, losses, strict=True)]
            p, q = np.moveaxis(np.array(rows), 0, 2)
            return LogTails(*p), LogTails(*q)
        if self._group:
            return self._group.log_tails(losses)
        return self._tails(self.sigma * self._rate_at(losses), 1)

    def mean(self) -> float:
        if self.group_size > 1:
            return super().mean()
        return float(self.size().mean.item()) * QUADRATURE_MARGIN

    def log_moments(self) -> Floats:
        if self.group_size > 1:
            return super().log_moments()
        return sampled_log_moments(self.q, lambda c: c * (c + 1) / (2 * self.sigma**2))

    def attained(self) -> Pair:
        """A pair for lower bounds: itself, or for a large group, one that pools counts down."""
        return replace(self._group, raised=False) if self._group else self

    @property
    def cost(self) -> float:
        """About how many times the work of one record its knots take."""
        return len(self._group.terms[0]) / 4 if self._group else self.group_size

    @cached_property
    def _group(self) -> GroupPair | None:
        """A single setting for a large group is worked out from its likely counts alone."""
        is_single = isinstance(self.q, float)
        return self._at(self.q, self.sigma) if self.group_size > SMALL_GROUP and is_single else None

    @cached_property
    def _rows(self) -> list[GroupPair]:
        """So is each row of a stack on shared knots, where a term for every count is too much."""
        if self.group_size <= UNPOOLED or self._group:
            return []
        return [self._at(q, sigma) for q, sigma in np.hstack([self.q, self.sigma]).tolist()]

    def _at(self, q: float, sigma: float) -> GroupPair:
        return GroupPair(q, sigma, self.group_size, DRAFT if self.is_draft else FINE)

    @cached_property
    def _lines(self) -> list[Column]:
        """The loss is ln Σ exp(line[j] + j·u), in terms of the rate u = x/σ²."""
        return [weight - j**2 / 2 / self.sigma**2 for j, weight in enumerate(self._log_weights)]

    def _loss_at(self, outputs: Array) -> Array:
        rates = outputs / self.sigma**2
        lowest, *lines = self._lines
        return _log_add([lowest, *(line + j * rates for j, line in enumerate(lines, 1))])

    def _rate_at(self, losses: Array) -> Array:
        """Invert the loss. No output has a loss below line[0], and there the rate is −∞."""
        xp, (lowest, *lines) = backend_of(losses), self._lines
        possible = losses > lowest
        wanted = losses + xp.log(-xp.expm1(xp.where(possible, lowest - losses, -1.0)))
        rates = functools.reduce(
            xp.minimum, ((wanted - line) / j for j, line in enumerate(lines, 1))
        )
        for _ in range(NEWTON_STEPS if self.group_size > 1 else 0):
            total = slope = 0
            for j, line in enumerate(lines, 1):
                share = xp.exp(xp.maximum(line - wanted + j * rates, -100))
                total, slope = total + share, slope + j * share
            step = xp.log(total) * total / slope
            rates = rates - step
            if abs(step).max() < 1e-8:  # The next would be under 1e-13.
                break
        return xp.where(possible, rates, -math.inf)


@dataclass(frozen=True)
class ReplacedRecordPair(MixturePair):
    """(1 − q)·N(0, σ²) + q·N(1, σ²) against (1 − q)·N(0, σ²) + q·N(−1, σ²), for one record."""

    symmetric: ClassVar[bool] = True

    def knots(self, tail: Column) -> Array:
        xp, upper = backend_of(self.q), self._loss_at(self._outputs(0 * tail, tail))
        return xp.join(-xp.flip(upper), upper)

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        # The loss is l at x = σ²·(l/2 + asinh(sinh(l/2)/a)), with a = q·e^(−1/2σ²)/(1 − q).
        xp, (out, within), size = backend_of(losses), self._log_weights, abs(losses)
        with np.errstate(divide="ignore"):
            log_sinh = size / 2 + xp.log(-xp.expm1(-size) / 2)
        log_ratio = log_sinh + out - within + 0.5 / self.sigma**2
        # From e^20 on, asinh y is ln 2y to the last digit.
        asinh = xp.arcsinh(xp.exp(xp.minimum(log_ratio, 20))) + xp.maximum(log_ratio - 20, 0)
        z = xp.sign(losses) * self.sigma * (size / 2 + asinh)
        return self._tails(z, 1)[0], self._tails(z, -1)[0]

    def _loss_at(self, outputs: Array) -> Array:
        out, within = self._log_weights
        p, q = (
            _log_add([out + 0 * x, within + (x - 0.5) / self.sigma**2]) for x in (outputs, -outputs)
        )
        return p - q


def sampled_log_moments(q: float, unsampled: Callable[[Floats], Floats]) -> Floats:
    """`Pair.log_moments` of (1 − q)·Q + q·P against Q, from those of P against Q at any orders."""
    # The binomial expansions of E_Q (dP/dQ)^(order + 1), each with its leading 1 set apart.
    starts, k, rest, log_choose = _binomial_terms()
    terms = log_choose + k * math.log(q) + rest * math.log1p(-q) + _log_expm1(unsampled(k - 1))
    whole = np.logaddexp(0, np.logaddexp.reduceat(terms, starts))
    # Below order 1, use convexity: of the log-moment in its order, and of the moment in P.
    small = MOMENT_ORDERS[MOMENT_ORDERS < 1]
    mixed = np.logaddexp(0, math.log(q) + _log_expm1(unsampled(small)))
    bounds: Floats = np.concatenate([np.minimum(small * whole[0], mixed), whole])
    return bounds * QUADRATURE_MARGIN


@functools.cache
def _binomial_terms() -> tuple[Integers, Floats, Floats, Floats]:
    """For every whole order in turn, and k from 2 to its power n = order + 1.

    They are where each order starts, k, n − k, and ln(n choose k).
    """
    orders = MOMENT_ORDERS[MOMENT_ORDERS >= 1].astype(np.int64)
    k = np.concatenate([np.arange(2.0, order + 2) for order in orders])
    n = np.repeat(orders + 1, orders)
    log_choose = gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
    return orders.cumsum() - orders, k, n - k, log_choose


def _log_add(logs: Iterable[Array]) -> Array:
    return functools.reduce(lambda a, b: backend_of(a).logaddexp(a, b), logs)


def _log_expm1(values: Floats) -> Floats:
    return values + np.log(-np.expm1(-values))
