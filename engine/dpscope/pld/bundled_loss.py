"""The fitted-grid accountant for hundreds of kinds of step, at about the cost of a few."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from dpscope.core.arrays import TINY, Column, Floats
from dpscope.core.cache import CACHE
from dpscope.core.lazy import cached_property
from dpscope.pld.bundle import Bundle, TiltedBundle
from dpscope.pld.bundled_pairs import Rows, gathered
from dpscope.pld.chernoff import Sum, Term
from dpscope.pld.composition import Composed, Plan, _convolved
from dpscope.pld.convolution import MAX_LENGTH, TiltedSum
from dpscope.pld.curve import DeltaCurve, DeltaCurves
from dpscope.pld.fitted_grid import (
    CURVE_TAIL,
    ROUNDING_SHARE,
    TAIL_SHARE,
    TYPICAL_ROUNDING,
    Found,
    Uses,
    fit,
    with_margin,
)
from dpscope.pld.grid_loss import REFINEMENT, GridLoss
from dpscope.pld.lattice import discretise
from dpscope.pld.loss import UpperEpsilon, is_doubtful

ZERO = np.zeros(1)


class Effort(NamedTuple):
    """How much work a bound may take. Any effort gives a valid one."""

    fineness: float
    frequencies: int
    """The lattice is coarsened until all kinds of step together need at most this many."""


FINE, DRAFT = Effort(1, 2**22), Effort(0.5, 2**15)
LEAST_FREQUENCIES = 512
"""Each kind of step may have this many, however many kinds there are."""
MOST_CHECKED, UNCHECKED_EXCESS = 64, 0.005
"""With more kinds of step, an excess under this share of ε is not checked by a lower bound."""


class _Directions(NamedTuple):
    totals: list[Sum]

    @property
    def nbytes(self) -> int:
        """With the masses, which a bundle keeps in three forms."""
        return 3 * sum(step.log_masses.nbytes for each in self.totals for step, _ in each.terms)


@dataclass(frozen=True)
class BundledLoss(GridLoss):
    """A `GridLoss` of two or more steps, whose sampled Gaussians share their knots."""

    effort: Effort = FINE
    is_rough: bool = False
    """Whether its parts stand for other steps so roughly that ε may be 1% too high."""

    def __hash__(self) -> int:
        return self._hash

    @CACHE.memoize
    def epsilon(self, delta: float) -> UpperEpsilon:
        """One large step among small ones leaves those a coarse lattice, so try finer ones."""
        tries = []
        for fineness in (1, REFINEMENT, REFINEMENT**2):
            tries.append(self._tried(delta, fineness))
            if not is_doubtful(*min(tries)):
                break
        return min(tries)._replace(excess=math.inf) if self.is_rough else min(tries)

    def lower_epsilon(self, delta: float) -> float:
        return 0.0 if self.is_rough else super().lower_epsilon(delta)

    @CACHE.memoize
    def curves(self) -> DeltaCurves:
        totals = self._directions(CURVE_TAIL, 1).totals
        return DeltaCurves.of(*(self._composed(total, CURVE_TAIL).curve() for total in totals))

    @CACHE.memoize
    def tail_curve(self, delta: float) -> DeltaCurve:
        tail, curves = delta * TAIL_SHARE, []
        for total in self._directions(min(tail, CURVE_TAIL), 1).totals:
            tilt = np.maximum(self._epsilon_above(ZERO, total, delta).tilt, 0)
            curves.append(self._composed(total, tail, tilt).curve())
        return DeltaCurves.of(*curves).worst

    def mean(self) -> float:
        return float(sum(steps.item() * pair.mean() for pair, steps in self._gathered))

    @CACHE.memoize
    def log_moments(self) -> Floats:
        moments: Floats = np.sum([n * pair.log_moments() for pair, n in self._gathered], axis=0)
        return moments

    @cached_property
    def _hash(self) -> int:
        return hash((self.parts, self.effort, self.is_rough))

    @cached_property
    def _gathered(self) -> list[Uses]:
        return gathered(self.parts)

    def _tried(self, delta: float, fineness: int) -> UpperEpsilon:
        found = Found(ZERO, ZERO, ZERO)
        for total in self._directions(min(delta * TAIL_SHARE, CURVE_TAIL), fineness).totals:
            new = self._epsilon_above(found.epsilon, total, delta)
            if np.isnan(new.epsilon).any():
                raise ArithmeticError("The accountant failed on these settings, and has no bound.")
            found = new if new.epsilon > found.epsilon else found
        value, excess = with_margin(found.epsilon).item(), found.excess.item()
        # A draft makes no claim to be tight, and very many kinds of step claim only 1%.
        is_close = len(self.parts) > MOST_CHECKED and excess <= UNCHECKED_EXCESS * value
        return UpperEpsilon(value, 0.0 if is_close or self.effort == DRAFT else excess)

    @CACHE.memoize
    def _directions(self, tail: float, fineness: int) -> _Directions:
        """The loss of removing a record and, if it differs, the loss of adding one."""
        knots, spacing = fit(self._gathered, tail, fineness * self.effort.fineness)
        terms = []
        for (pair, steps), own in zip(self._gathered, knots, strict=True):
            counts = pair.counts if isinstance(pair, Rows) else steps
            sides = discretise(pair, own, spacing)
            terms.append([Term(Bundle.of(side, counts), steps) for side in sides])
        sides_needed = (0, -1)[: max(map(len, terms))]
        return _Directions([Sum.of(each[side] for each in terms) for side in sides_needed])

    def _epsilon_above(self, floor: Column, total: Sum, delta: float) -> Found:
        """One direction's ε, with the tilts of `fitted_grid.epsilon_above`."""
        tail, renyi = delta * TAIL_SHARE, total.epsilon(delta)
        best = Found(renyi, ZERO + math.inf, ZERO - math.inf)
        centre = total.total(lambda step: step.mean)
        guess = np.maximum(floor, centre + 0.7 * (renyi - centre))
        rounding = TYPICAL_ROUNDING * np.sqrt(total.count)
        while floor < best.epsilon < math.inf:
            shrinkage = ROUNDING_SHARE * delta / np.maximum(rounding, TINY)
            if best.tilt >= 0 and total.least_tilt(guess, 10 * shrinkage, tail) <= best.tilt:
                break
            tilt = total.least_tilt(guess, shrinkage, tail)
            new = self._composed(total, tail, tilt, floor).read(delta)
            excess = new.excess if new.epsilon <= best.epsilon else best.excess
            best = Found(np.minimum(new.epsilon, best.epsilon), excess, tilt)
            guess, rounding = best.epsilon, new.rounding
        return best

    def _composed(
        self, total: Sum, tail: float, tilt: Column = ZERO, floor: Column = ZERO
    ) -> Composed:
        """Bound δ(ε) for ε ≥ `floor`, as `composition.compose` does."""
        total = total.for_losses_above(floor, tail)
        allowed = max(self.effort.frequencies // len(self.parts), LEAST_FREQUENCIES)
        while True:
            terms = tuple(TiltedBundle.of(cast(Bundle, step), tilt) for step, _ in total.terms)
            tilted = TiltedSum(total.spacing, tilt, cast(Any, terms))
            window = total.window(tail, tilt, floor)
            layout = tilted.layout(window.period)
            needed = min(term.frequencies(layout) for term in terms)
            if layout.length <= MAX_LENGTH and needed <= allowed:
                return _convolved(Plan(total, floor, window, tilted, layout))
            total = total.coarsened()
            tilt = np.minimum(tilt, min(total.orders[-2], 1 / total.spacing.item()))
