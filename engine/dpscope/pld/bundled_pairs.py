"""Sampled Gaussian steps that differ only in q and σ, as the rows of one array."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, logsumexp

from dpscope.core.arrays import Array, Column, Floats
from dpscope.core.lazy import cached_property
from dpscope.pld.fitted_grid import Uses
from dpscope.pld.loss import MOMENT_ORDERS
from dpscope.pld.pairs import QUADRATURE_MARGIN, LogTails, Moments, Pair, Size
from dpscope.pld.sampled_pairs import MixturePair, SampledGaussianPair
from dpscope.pld.stacked import STACKABLE

KNOT_GROWTH = 0.03
"""Shared knots lie this share of their loss apart, or on every lattice point if that is more."""
LEAST_SPACING = 1e-2
"""The lattice is never much finer than this share of the average step's deviation."""


@dataclass(frozen=True, eq=False)
class Rows(Pair):
    """The pairs in `stack`, each taken `counts` times. Its size and moments are their average."""

    stack: MixturePair
    counts: Floats

    @property
    def symmetric(self) -> bool:  # type: ignore[override]
        return self.stack.symmetric

    def knots(self, tail: Column) -> Array:
        """They span those of the riskiest corner. Any knots give a valid bound."""
        stack = self.stack
        corner = dataclasses.replace(stack, q=float(stack.q.max()), sigma=float(stack.sigma.min()))
        own = corner.knots(tail)
        unit = LEAST_SPACING * self.size().deviation.item() / KNOT_GROWTH
        low, high = np.arcsinh(own[[0, -1]] / unit)
        even = unit * np.sinh(np.arange(low, high, KNOT_GROWTH))
        # Beyond a loss of 1, δ bends on a scale that no longer grows with the loss.
        return np.union1d(np.append(even, own[[0, -1]]), own[abs(own) > 1])

    def log_tails(self, losses: Array) -> tuple[LogTails, LogTails]:
        return self.stack.log_tails(np.broadcast_to(losses, (len(self.counts), len(losses))))

    def size(self) -> Size:
        means, deviations = self._sizes
        return Size(self._shares @ means, np.sqrt(self._shares @ deviations**2))

    def moments(self) -> tuple[Moments, Moments]:
        raise NotImplementedError("Each row has moments of its own.")

    def mean(self) -> float:
        if not self._is_one_record:
            return super().mean()
        return float(self.size().mean.item()) * QUADRATURE_MARGIN

    def log_moments(self) -> Floats:
        """The bounds of `SampledGaussianPair.log_moments`, for all rows at once."""
        if not self._is_one_record:
            return super().log_moments()
        q, precision = self.stack.q, 0.5 / self.stack.sigma**2
        whole = []
        for power in MOMENT_ORDERS[MOMENT_ORDERS >= 1] + 1:
            k = np.arange(2, power + 1)
            log_choose = gammaln(power + 1) - gammaln(k + 1) - gammaln(power - k + 1)
            log_weights = log_choose + k * np.log(q) + (power - k) * np.log1p(-q)
            terms = log_weights + _log_expm1(k * (k - 1) * precision)
            whole.append(np.logaddexp(0, logsumexp(terms, axis=1, keepdims=True)))
        small = MOMENT_ORDERS[MOMENT_ORDERS < 1]
        mixed = np.logaddexp(0, np.log(q) + _log_expm1(small * (small + 1) * precision))
        bounds: Floats = self._shares @ np.hstack([np.minimum(small * whole[0], mixed), *whole])
        return bounds * QUADRATURE_MARGIN

    @property
    def _is_one_record(self) -> bool:
        return type(self.stack) is SampledGaussianPair and self.stack.group_size == 1

    @property
    def _shares(self) -> Array:
        return self.counts / self.counts.sum()

    @cached_property
    def _sizes(self) -> Size:
        return self.stack.size()


def gathered(parts: Sequence[Uses]) -> list[Uses]:
    """The same steps, with the sampled Gaussians of each kind as one `Rows`."""
    kinds: defaultdict[object, list[tuple[MixturePair, float]]] = defaultdict(list)
    others = []
    for pair, steps in parts:
        if isinstance(pair, MixturePair) and type(pair) in STACKABLE:
            kinds[type(pair), pair.group_size].append((pair, steps))
        else:
            others.append(Uses(pair, np.array([float(steps)])))
    for alike in kinds.values():
        q, sigma, counts = np.array([(pair.q, pair.sigma, steps) for pair, steps in alike]).T.copy()
        stack = dataclasses.replace(alike[0][0], q=q[:, None], sigma=sigma[:, None])
        others.append(Uses(Rows(stack, counts), counts.sum(keepdims=True)))
    return others


def _log_expm1(values: Array) -> Array:
    return values + np.log(-np.expm1(-values))
