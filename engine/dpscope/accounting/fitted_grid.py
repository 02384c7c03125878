"""The fitted-grid accountant: a lattice sized to the run, composed by FFT in both directions."""

import math
from dataclasses import dataclass

from dpscope.accounting.chernoff import Sum
from dpscope.accounting.composition import compose
from dpscope.accounting.curve import DeltaCurves
from dpscope.accounting.lattice import discretise
from dpscope.accounting.pairs import Pair
from dpscope.arrays import Floats
from dpscope.cache import CACHE

RESOLUTION = 0.08
"""The spacing, in standard deviations of one step. It adds about RESOLUTION²/10 to ε."""
MIN_POINTS = 4096
"""Short runs are far from normal, and get a finer lattice at no noticeable cost."""
WINDOW_DEVIATIONS = 13
"""The width of a near-normal sum's window, in standard deviations."""
TAIL_SHARE = 1e-4
"""The share of δ that each cut-off tail may cost."""
ROUNDING_SHARE = 1e-3
"""The share of δ that the FFT's rounding allowance may cost before the sum is tilted."""
TYPICAL_ROUNDING = 5e-14
"""The usual allowance for rounding, per √step."""
CURVE_TAIL = 1e-12
"""The tails cut off from whole curves, which serve no particular δ."""


@dataclass(frozen=True)
class GridLoss:
    """The loss of `steps` adaptive uses of a mechanism that `pair` dominates."""

    pair: Pair
    steps: int

    @CACHE.memoize
    def epsilon(self, delta: float) -> float:
        epsilon = 0.0
        for total in self._directions(delta * TAIL_SHARE):
            epsilon = _epsilon_from(epsilon, total, delta)
        # A last allowance for rounding: a single step is otherwise exact at its knots.
        return epsilon and epsilon * (1 + 1e-10) + 1e-13

    @CACHE.memoize
    def curves(self) -> DeltaCurves:
        curves = [compose(total, CURVE_TAIL).curve for total in self._directions(CURVE_TAIL)]
        return DeltaCurves.symmetric(*curves) if self.pair.symmetric else DeltaCurves.of(*curves)

    def mean(self) -> float:
        return self.steps * self.pair.mean()

    def log_moments(self) -> Floats:
        return self.steps * self.pair.log_moments()

    def _directions(self, tail: float) -> list[Sum]:
        knots, deviation = self.pair.knots(tail / self.steps), self.pair.deviation()
        span = knots[-1] - knots[0]
        width = max(span, WINDOW_DEVIATIONS * deviation * math.sqrt(self.steps))
        # A lattice adds to the mean as well as to the variance. A normal loss has variance
        # 2·mean; with little noise the mean is the smaller, and the one to protect.
        scale = min(deviation, math.sqrt(2 * self.pair.mean()))
        spacing = min(RESOLUTION * scale, width / MIN_POINTS)
        lattices = discretise(self.pair, knots, self.pair.aligned(float(spacing)))
        return [Sum.of(lattice, self.steps) for lattice in lattices]


def _epsilon_from(floor: float, total: Sum, delta: float) -> float:
    """The larger of `floor` and one direction's ε."""
    epsilon, tail = total.epsilon(delta), delta * TAIL_SHARE
    # Tilt no more than it takes to hide rounding under δ, because a tilt lengthens the FFT.
    # That depends on ε and on the rounding: guess both, and try again if the guess was far off.
    centre = total.count * total.step.mean
    guess = max(floor, centre + 0.7 * (epsilon - centre))
    rounding, tilt = TYPICAL_ROUNDING * math.sqrt(total.count), -math.inf
    while epsilon > floor and rounding > 0:
        shrinkage = ROUNDING_SHARE * delta / rounding
        if total.least_tilt(guess, 10 * shrinkage, tail) <= tilt:
            break
        tilt = total.least_tilt(guess, shrinkage, tail)
        curve, rounding = compose(total, tail, tilt=tilt, floor=floor)
        guess = epsilon = min(epsilon, curve.epsilon(delta))
    return max(epsilon, floor)
