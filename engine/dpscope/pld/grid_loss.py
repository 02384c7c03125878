"""Privacy losses that go through the fitted grid."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.pld import fitted_grid, jumps, lower_bound
from dpscope.pld.composition import Composed
from dpscope.pld.curve import DeltaCurve, DeltaCurves
from dpscope.pld.fitted_grid import CURVE_TAIL, TAIL_SHARE, Uses
from dpscope.pld.loss import UpperEpsilon, is_doubtful, is_tight

REFINEMENT = 4
"""How many times finer the lattice of a second try is."""
MOST_RETRIED = 8
"""Second tries are for at most this many times the work of one record, which takes under 2 s."""


@dataclass(frozen=True)
class GridLoss:
    """The loss of all `parts` together, each with a whole number of steps."""

    parts: tuple[Uses, ...]

    @CACHE.memoize
    def epsilon(self, delta: float) -> UpperEpsilon:
        """Ordinary runs take one try. Others get a finer lattice, then their jumps set apart."""
        tries = []
        for fineness in (1, REFINEMENT):
            found = fitted_grid.upper_epsilon(self.columns(), delta, fineness)
            tries.append(UpperEpsilon(found.epsilon.item(), found.excess.item()))
            if any(getattr(pair, "is_draft", False) for pair, _ in self.parts):
                return UpperEpsilon(tries[0].value, 0)  # Coarse on purpose, and soon replaced.
            if not (self._affords_retries and is_doubtful(*min(tries))):
                return min(tries)
        return min(*tries, UpperEpsilon(self._with_jumps_apart(delta), math.inf))

    @CACHE.memoize
    def lower_epsilon(self, delta: float) -> float:
        parts, upper = self.columns(), self.epsilon(delta).value
        lower = lower_bound.lower_epsilon(parts, delta, 1)
        if not self._affords_retries:
            return lower
        if not is_tight(lower, upper):
            lower = max(lower, lower_bound.with_jumps_apart(parts, delta))
        if not is_tight(lower, upper):
            lower = max(lower, lower_bound.lower_epsilon(parts, delta, REFINEMENT))
        return lower

    @CACHE.memoize
    def curves(self) -> DeltaCurves:
        totals = fitted_grid.directions(self.columns(), CURVE_TAIL)
        return DeltaCurves.of(*(fitted_grid.untilted(total, Composed.curve) for total in totals))

    @CACHE.memoize
    def tail_curve(self, delta: float) -> DeltaCurve:
        totals = fitted_grid.directions(self.columns(), delta * TAIL_SHARE)
        return DeltaCurves.of(*(fitted_grid.sharp_curve(total, delta) for total in totals)).worst

    def most(self) -> float:
        if any(math.isinf(pair.most) for pair, _ in self.parts):
            return math.inf
        exact = sum(steps * Fraction(pair.most) for pair, steps in self.parts)
        return float(exact) if float(exact) >= exact else math.nextafter(exact, math.inf)

    @CACHE.memoize
    def mean(self) -> float:
        return float(sum(steps * pair.mean() for pair, steps in self.parts))

    def log_moments(self) -> Floats:
        moments: Floats = np.sum([steps * pair.log_moments() for pair, steps in self.parts], axis=0)
        return moments

    @property
    def _affords_retries(self) -> bool:
        return sum(getattr(pair, "cost", 1) for pair, _ in self.parts) <= MOST_RETRIED

    def _with_jumps_apart(self, delta: float) -> float:
        remove, *others = fitted_grid.directions(self.columns(), delta * TAIL_SHARE)
        if len(remove.terms) > 1 or (cut := jumps.cut_for(remove.terms[0], delta)) is None:
            return math.inf
        epsilon = jumps.epsilon_with_jumps_apart(remove.terms[0], cut, delta)
        for add in others:
            epsilon = np.maximum(epsilon, fitted_grid.epsilon_above(epsilon, add, delta).epsilon)
        return float(fitted_grid.with_margin(epsilon).item())

    def columns(self) -> list[Uses]:
        """The parts, as the fitted grid takes them."""
        return [Uses(pair, np.float64(steps)) for pair, steps in self.parts]
