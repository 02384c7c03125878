"""The loss of epochs of balls-in-bins, together with whatever else ran on the same data."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.core.errors import NotCoveredError
from dpscope.pld import fitted_grid
from dpscope.pld.allocation import CollapsedEpoch, Epoch, SpreadEpoch
from dpscope.pld.attack_loss import AttackLoss
from dpscope.pld.curve import DeltaCurve, DeltaCurves
from dpscope.pld.fitted_grid import Uses
from dpscope.pld.grid_loss import REFINEMENT, GridLoss
from dpscope.pld.largest_sum import LargestSumPair
from dpscope.pld.lognormal_sums import LARGEST_MU
from dpscope.pld.loss import (
    ABSOLUTE_TOLERANCE,
    RELATIVE_TOLERANCE,
    SAFE_SHARE,
    PrivacyLoss,
    UpperEpsilon,
    is_doubtful,
    is_tight,
)
from dpscope.pld.pairs import GaussianPair, Pair
from dpscope.pld.parts import loss_of_steps, summed

DRAFT, FINE, FINEST = 96, 400, 1000
"""Resolutions of an epoch. Time goes with the square, and the excess of ε with its reciprocal."""
MOST_OTHERS = 256
"""Steps beside an epoch are not pooled, and each kind costs an FFT."""
TAIL_SHARE = 1e-5
"""The share of δ that each cut-off tail of a partial sum may cost, over all epochs."""
CURVE_DELTA = 1e-7
"""Curves, KL and ε at any larger δ share the epochs that are built for this δ."""


@dataclass(frozen=True)
class BinsLoss:
    """It has no `parts`, because shared bins must never be composed as independent steps."""

    resolution: int
    """`FINE` is raised where ε needs it. Any other gets one try."""
    fresh: tuple[tuple[Epoch, int], ...] = ()
    """Epochs that each draw bins of their own, with their counts."""
    shared: Epoch | None = None
    """All epochs in which a record keeps its bin, as one whose μ² is the sum of theirs."""
    rest: tuple[Uses, ...] = ()
    shows_bins: bool = False
    """Whether `rest` uses the shared bins too. It may give them away, so they earn no credit."""

    @classmethod
    def joined(cls, losses: Sequence["BinsLoss"], rest: Sequence[Uses], repeat: int) -> "BinsLoss":
        """All of `losses` and `rest`, `repeat` times over, with the same bins wherever shared."""
        fresh: Counter[Epoch] = Counter()
        for epoch, count in (each for loss in losses for each in loss.fresh):
            fresh[epoch] += repeat * count
        shared = [loss.shared for loss in losses if loss.shared]
        others = summed([*rest, *(part for loss in losses for part in loss.rest)], repeat)
        if len(others) > MOST_OTHERS:
            raise NotCoveredError(
                f"Balls-in-bins together with more than {MOST_OTHERS} other kinds of step is not "
                "covered."
            )
        return cls(
            min(loss.resolution for loss in losses),
            tuple(fresh.items()),
            _pooled(shared, repeat) if shared else None,
            others,
            any(loss.shows_bins for loss in losses),
        )

    @CACHE.memoize
    def epsilon(self, delta: float) -> UpperEpsilon:
        found = self._refined(delta)[1] if self.resolution == FINE else self._draft(delta)
        return found._replace(value=min(found.value, self._cap().epsilon(delta).value))

    @CACHE.memoize
    def lower_epsilon(self, delta: float) -> float:
        def attack(resolution: int) -> AttackLoss:
            def pair(epoch: Epoch) -> Pair:
                if epoch.mu > LARGEST_MU:
                    return LargestSumPair(epoch.steps, epoch.steps / epoch.bins, epoch.mu, 0)
                return CollapsedEpoch(epoch, self._tail(delta), resolution)

            return AttackLoss(self._steps(pair))

        if self.resolution != FINE:
            return attack(self.resolution).lower_epsilon(delta)
        resolution, _ = self._refined(delta)
        lower = attack(resolution).lower_epsilon(delta)
        if is_tight(lower, self.epsilon(delta).value):
            return lower
        finer = GridLoss(attack(min(2 * resolution, FINEST)).parts)
        return max(lower, finer.lower_epsilon(delta))

    @CACHE.memoize
    def curves(self) -> DeltaCurves:
        own, cap = self.dominating().curves(), self._cap().curves()
        return DeltaCurves.of(_capped(own.remove, cap.remove), _capped(own.add, cap.add))

    @CACHE.memoize
    def tail_curve(self, delta: float) -> DeltaCurve:
        return _capped(self.dominating(delta).tail_curve(delta), self._cap().tail_curve(delta))

    def most(self) -> float:
        return math.inf

    def mean(self) -> float:
        return self.dominating().mean()

    def log_moments(self) -> Floats:
        return self.dominating().log_moments()

    def dominating(self, delta: float = CURVE_DELTA, resolution: int = 0) -> PrivacyLoss:
        """Independent steps that dominate it, and leave out much less than `delta`."""

        def pair(epoch: Epoch) -> Pair:
            if epoch.mu > LARGEST_MU or (self.shows_bins and epoch is self.shared):
                return GaussianPair(epoch.mu)
            return SpreadEpoch(epoch, self._tail(delta), resolution or self.resolution)

        return loss_of_steps(self._steps(pair))

    def _draft(self, delta: float) -> UpperEpsilon:
        """It is coarse on purpose, so it reports no excess."""
        return UpperEpsilon(_one_try(self.dominating(delta, DRAFT), delta, 1).value, 0)

    @CACHE.memoize
    def _refined(self, delta: float) -> tuple[int, UpperEpsilon]:
        """A resolution that is enough, and its ε. The gain on the draft tells what is left."""
        draft = self._draft(delta).value

        def with_knots(resolution: int, found: UpperEpsilon) -> tuple[int, UpperEpsilon]:
            left = max(draft - found.value, 0) / ((resolution / DRAFT) ** 2 - 1)
            return resolution, UpperEpsilon(min(found.value, draft), found.excess + left)

        _, (value, excess) = first = with_knots(FINE, self.dominating(delta).epsilon(delta))
        if not is_doubtful(value, excess):
            return first
        allowed = SAFE_SHARE * (RELATIVE_TOLERANCE * value + ABSOLUTE_TOLERANCE)
        resolution = round(min(1.2 * FINE * math.sqrt(excess / allowed), FINEST))
        finer = self.dominating(delta, resolution)
        return with_knots(resolution, min(finer.epsilon(delta), _one_try(finer, delta, REFINEMENT)))

    def _cap(self) -> PrivacyLoss:
        """The loss if every bin were public."""
        return loss_of_steps(self._steps(lambda epoch: GaussianPair(epoch.mu)))

    def _steps(self, pair: Callable[[Epoch], Pair]) -> tuple[Uses, ...]:
        epochs = [*self.fresh, (self.shared, 1)] if self.shared else self.fresh
        return summed([*(Uses(pair(epoch), count) for epoch, count in epochs), *self.rest], 1)

    def _tail(self, delta: float) -> float:
        """A power of 100, so that nearby settings find their epochs in the cache."""
        epochs = sum(count for _, count in self.fresh) + bool(self.shared)
        most = TAIL_SHARE * min(delta, CURVE_DELTA) / epochs
        return float(100.0 ** math.floor(math.log(most, 100)))


def _pooled(epochs: Sequence[Epoch], repeat: int) -> Epoch:
    """It covers runs with bins of their own too, as permuting each run's outputs gives those.

    Only a lower bound has stopped epochs here, and it keeps the steps that all of them take.
    """
    bins, steps, mus = zip(*epochs, strict=True)
    if len(set(bins)) > 1:
        raise NotCoveredError(
            "Runs that keep the same bins must have the same number of steps an epoch, got "
            f"{sorted(set(bins))}. That case is not covered."
        )
    return Epoch(bins[0], min(steps), math.sqrt(repeat * math.fsum(mu**2 for mu in mus)))


def _one_try(loss: PrivacyLoss, delta: float, fineness: float) -> UpperEpsilon:
    if not isinstance(loss, GridLoss):
        return loss.epsilon(delta)
    found = fitted_grid.upper_epsilon(loss.columns(), delta, fineness)
    return UpperEpsilon(found.epsilon.item(), found.excess.item())


def _capped(curve: DeltaCurve, cap: DeltaCurve) -> DeltaCurve:
    """The lower of two bounds on one δ, at the first one's knots and at the cap's beyond them."""
    epsilons = np.append(curve.epsilons, cap.epsilons[cap.epsilons > curve.epsilons[-1]])
    return DeltaCurve(epsilons, np.minimum(curve.at(epsilons), cap.at(epsilons)))
