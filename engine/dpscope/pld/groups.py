"""One Poisson-sampled step for a person with many records. docs/accounting.md has the method.

P mixes N(j, σ²) over the number j of their records that join the step, and Q is N(0, σ²). Raising
some of those counts gives a pair that dominates this one, and lowering them one that it dominates.
So only the likely counts need terms of their own.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri

from dpscope.core.arrays import ULP, Array, Column, Floats
from dpscope.core.cache import CACHE
from dpscope.core.lazy import cached_property
from dpscope.pld.pairs import LogTails, Moments, Pair, Size, loss_excess

RARE = 1e-50
"""High counts with less chance than this in all count as every record joining."""
FEW = 1e-12
"""Low counts with less chance than this in all count as the next above them."""
UNPOOLED = 100
"""A group up to this size keeps a term for each count, but for the `RARE` ones."""
MAX_KNOTS = 12_000
"""Reached only by groups with little noise, whose outputs spread over thousands of σ."""
NEWTON_STEPS = 50
"""A cap that is never met: from above a convex function's root, Newton's method takes under 10."""
BLOCK = 2**16
"""How many terms to work on at once. More would fall out of a CPU's cache."""
MAX_NODES = 4000
"""The quadrature thins its nodes to about this many."""
SMALLEST_TAIL = 1e-250
"""A smaller tail is summed in logarithms."""

# The trapezoid rule for a standard normal. It converges geometrically for analytic integrands.
NODES = np.linspace(-12, 12, 241)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


class Resolution(NamedTuple):
    pooling: float
    """Pooling raises a count by at most this share of it, and ε by about as much."""
    most_knots: int
    work: int
    """The most knots times terms. With many terms P is wide and smooth, and needs few knots."""


FINE = Resolution(5e-4, MAX_KNOTS, MAX_KNOTS * (UNPOOLED + 1))
DRAFT = Resolution(0.02, 600, 50_000)


@dataclass(frozen=True)
class GroupPair(Pair):
    """`SampledGaussianPair` for a single setting, at a cost that follows the spread of j."""

    q: float
    sigma: float
    group_size: int
    resolution: Resolution
    raised: bool = True
    """Whether pooled counts are raised, for upper bounds, or lowered, for lower bounds."""

    @cached_property
    def terms(self) -> tuple[Floats, Floats]:
        """Rising counts, and ln of the chance of each."""
        counts, log_chances = _binomial(self.group_size, self.q)
        chances, is_large = np.exp(log_chances), self.group_size > UNPOOLED
        first = int(np.searchsorted(np.cumsum(chances), FEW)) if is_large else 0
        last = int(np.count_nonzero(np.cumsum(chances[::-1]) > RARE / 2))
        pools = counts[first:last]
        if is_large:
            pools = np.floor(np.log(np.maximum(pools, 0.5)) / math.log1p(self.resolution.pooling))
        starts = first + np.flatnonzero(np.diff(pools, prepend=-math.inf))
        if self.raised:
            pooled, starts = counts[np.append(starts[1:], last) - 1], np.append(0, starts[1:])
        else:
            starts = np.union1d(0, starts)
            pooled = np.append(0, counts[starts[1:]])
        log_weights = np.logaddexp.reduceat(log_chances[:last], starts)
        if self.raised and pooled[-1] < self.group_size:
            return np.append(pooled, self.group_size), np.append(log_weights, math.log(RARE))
        return pooled, log_weights

    def knots(self, tail: Column) -> Array:
        counts, log_weights = self.terms
        log_share = math.log(
            np.min(tail) / min(self.group_size + 1, max(len(counts), UNPOOLED + 1))
        )
        likely = log_weights > log_share
        reaches = -self.sigma * ndtri(np.minimum(np.exp(log_share - log_weights[likely]), 0.5))
        end = max(np.max(counts[likely] + reaches), 1)
        start = self.sigma * float(ndtri(np.min(tail) / 2))
        # Far apart, P and Q each need their own knots, and next to nothing lies between them.
        resume = start + counts[min(int(counts[0] == 0), len(counts) - 1)]
        is_split = self.group_size > UNPOOLED and counts[-1] > 1 and resume > 1 - start
        spans = [(start, -start), (resume, max(end, resume))] if is_split else [(start, end)]
        return self._loss_at(np.concatenate([self._outputs(*span) for span in spans]))

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        z = self.sigma * np.concatenate([self._rate_at(each) for each in self._blocks(losses)])
        below, above = np.concatenate([self._tails(each) for each in self._blocks(z)], axis=1)
        return LogTails(below, above), LogTails(log_ndtr(z), log_ndtr(-z))

    @CACHE.memoize
    def size(self) -> Size:
        losses, masses = self._quadrature()
        deviation = math.sqrt(Moments.of(losses, masses).variance)
        return Size(float(masses @ loss_excess(losses)), deviation)

    def moments(self) -> tuple[Moments, Moments]:
        without = Moments.of(self._loss_at(self.sigma * NODES), WEIGHTS)
        return Moments.of(*self._quadrature()), without

    @cached_property
    def _lines(self) -> Floats:
        """The loss is ln Σ exp(line + count·u), in terms of the rate u = x/σ²."""
        counts, log_weights = self.terms
        return log_weights - counts**2 / 2 / self.sigma**2

    def _blocks(self, values: Floats) -> list[Floats]:
        size = max(BLOCK // len(self._lines), 1)
        return [values[start : start + size] for start in range(0, len(values), size)]

    def _outputs(self, start: float, end: float) -> Floats:
        finest = 0.03 * min(max(self.sigma, 0.4), 1) * self.sigma
        most = min(self.resolution.work // len(self._lines), self.resolution.most_knots)
        step = max((end - start) / most, finest)
        return start + step * np.arange(math.ceil((end - start) / step) + 1.0)

    def _quadrature(self) -> tuple[Floats, Floats]:
        """Losses, and masses that integrate smooth functions of them under P."""
        counts, log_weights = self.terms
        # With little noise even a rare count carries the mean, which no count of 0 does.
        likely = log_weights > np.max(log_weights[counts > 0], initial=-math.inf) + math.log(FEW)
        likely[0] = True
        thinning = min(math.ceil(len(NODES) * np.count_nonzero(likely) / MAX_NODES), 12)
        nodes, weights = NODES[::thinning], WEIGHTS[::thinning] / WEIGHTS[::thinning].sum()
        losses = self._loss_at(np.add.outer(counts[likely], self.sigma * nodes).ravel())
        return losses, np.outer(np.exp(log_weights[likely]), weights).ravel()

    def _loss_at(self, outputs: Floats) -> Floats:
        counts, rates = self.terms[0][:, None], outputs / self.sigma**2
        blocks = (self._lines[:, None] + counts * each for each in self._blocks(rates))
        return np.concatenate([_log_sum(block) for block in blocks])

    def _rate_at(self, losses: Floats) -> Floats:
        """Invert the loss. A count of 0 puts a floor under it, and below that the rate is −∞."""
        skipped = int(self.terms[0][0] == 0)
        counts, lines = self.terms[0][skipped:], self._lines[skipped:, None]
        floor = self._lines[0] if skipped else -math.inf
        possible = losses > floor
        gaps = lines - losses - np.log(-np.expm1(np.where(possible, floor - losses, -1.0)))
        rates = np.min(-gaps / counts[:, None], axis=0)
        tolerance = 1e-8 + 16 * ULP * (np.max(abs(losses)) + counts[-1] * np.max(abs(rates)))
        for _ in range(NEWTON_STEPS):
            shares = np.exp(np.clip(gaps + counts[:, None] * rates, -100, 100))
            excess = np.log(total := shares.sum(axis=0))
            rates -= excess * total / (counts @ shares)
            if np.max(abs(excess)) < tolerance:  # The next would be mere rounding.
                break
        return np.where(possible, rates, -math.inf)

    def _tails(self, z: Floats) -> Floats:
        """ln of P's two tails at x = σ·z."""
        counts, log_weights = self.terms
        shifted = z - counts[:, None] / self.sigma
        smaller = ndtr(-abs(shifted))
        larger, is_past = 1 - smaller, shifted > 0
        both = np.where(is_past, larger, smaller), np.where(is_past, smaller, larger)
        tails = np.array([np.exp(log_weights) @ each for each in both])
        logs: Floats = np.log(np.maximum(tails, SMALLEST_TAIL))
        for row, side in enumerate((1, -1)):
            if (tiny := tails[row] < SMALLEST_TAIL).any():
                logs[row, tiny] = _log_sum(log_weights[:, None] + log_ndtr(side * shifted[:, tiny]))
        return logs


def _binomial(size: int, q: float) -> tuple[Floats, Floats]:
    """Counts that leave out under e^−200 by Bernstein's inequality, and ln of their chances.

    Ratios from the mode keep the digits that ln size! would lose.
    """
    mode, reach = min(math.floor((size + 1) * q), size), 20 * math.sqrt(size * q * (1 - q)) + 150
    counts = np.arange(max(math.floor(mode - reach), 0), min(math.ceil(mode + reach), size) + 1.0)
    rises = np.log((size - counts[:-1]) / counts[1:] * (q / (1 - q)))
    place = mode - int(counts[0])
    below, above = -np.cumsum(rises[:place][::-1])[::-1], np.cumsum(rises[place:])
    others = math.fsum(np.exp(np.append(below, above)))
    return counts, np.concatenate([below, [0], above]) - math.log1p(others)


def _log_sum(logs: Floats) -> Floats:
    """ln Σ e^logs down each column. Setting the largest apart keeps the digits of a tiny result."""
    places = np.argmax(logs, axis=0), np.arange(logs.shape[1])
    largest = logs[places]
    shares = np.exp(np.maximum(logs - np.maximum(largest, -1e300), -100))
    shares[places] = 0
    sums: Floats = largest + np.log1p(shares.sum(axis=0))
    return sums
