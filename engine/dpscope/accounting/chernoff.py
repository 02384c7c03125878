"""Chernoff bounds on a sum of independent losses: where it lies, and how to tilt it."""

import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dpscope.accounting.lattice import Lattice
from dpscope.arrays import Floats

ORDER_RATIO = 1.4
"""Neighbouring orders this close widen a normal law's window by under 2%."""
LARGEST_STRETCH = 4
"""How many times a tilt may lengthen the FFT."""
LOG_MARGIN = 1e-3
"""Covers the rounding of a log-moment that has been multiplied by 1e8 steps."""


class Window(NamedTuple):
    """The lattice points to keep, and a period long enough that little wraps into them."""

    first: int
    last: int
    period: int
    mass_outside: float


@dataclass(frozen=True)
class Sum:
    """The sum of `count` copies of `step`, with its log-moments at `orders` and their negatives."""

    step: Lattice
    count: int
    orders: Floats
    upward: Floats
    downward: Floats

    @classmethod
    def of(cls, step: Lattice, count: int) -> "Sum":
        # A sum leaves its bulk by many small steps or by one long one. Cover both scales.
        # The tail of a few steps can be far steeper than their deviation suggests.
        deviation = step.deviation * math.sqrt(count)
        least = 1 / max(deviation, step.losses[-1] - step.losses[0])
        most = max(16, 512 / count) / deviation
        orders = least * ORDER_RATIO ** np.arange(1 + math.log(most / least, ORDER_RATIO))
        moments = count * step.log_moments(np.concatenate([orders, -orders])) + LOG_MARGIN
        return cls(step, count, orders, moments[: len(orders)], moments[len(orders) :])

    @property
    def infinite_mass(self) -> float:
        return self.count * self.step.infinite_mass

    def epsilon(self, delta: float) -> float:
        """The Rényi bound on ε: valid, and seldom tight."""
        exponents = self.upward + log_hockey_stick_factor(self.orders)
        bound = np.min((exponents - math.log(delta - self.infinite_mass)) / self.orders)
        return float(min(bound, self.count * self.step.losses[-1]))

    def top(self, tail: float) -> float:
        """A loss that the sum exceeds with chance at most `tail`."""
        return float(np.min((self.upward - math.log(tail)) / self.orders))

    def for_losses_above(self, floor: float, tail: float) -> "Sum":
        """Shorten a long lower tail: after a step that far down, the sum stays below `floor`."""
        least = math.floor(min(floor - self.top(tail), 0) / self.step.spacing) - 1
        if least < self.step.indices[0] / 2:
            return self
        raised = dataclasses.replace(self.step, indices=np.maximum(self.step.indices, least))
        return Sum.of(raised, self.count)

    def least_tilt(self, loss: float, shrinkage: float, tail: float) -> float:
        """The least tilt that scales rounding errors at `loss` by `shrinkage`, or else the best."""
        tilts = np.append(0, self.orders)
        # Past some tilt a long tail outweighs the bulk, and no FFT could hold the sum.
        reaches = self._reaches(tail, tilts, loss)
        affordable = reaches <= LARGEST_STRETCH * max(self.top(tail), reaches[0])
        exponents = np.append(0, self.upward - self.orders * loss)[affordable]
        enough = exponents <= max(math.log(shrinkage), exponents.min())
        return float(tilts[affordable][np.argmax(enough)])

    def window(self, tail: float, tilt: float, floor: float) -> Window:
        """Cover the sum from `floor` up, but for `tail` on either side."""
        spacing, log_tail = self.step.spacing, math.log(tail)
        bottom = np.max((log_tail - self.downward) / self.orders)
        least, most = (self.count * int(index) for index in self.step.indices[[0, -1]])
        lowest = max(math.floor(bottom / spacing), least)
        first = math.floor(max(lowest, floor / spacing))
        last = max(min(math.ceil(self.top(tail) / spacing), most), first + 1)

        # Mass that wraps round only adds, so the period decides tightness, not validity.
        # Untilting magnifies what wraps from above and damps what wraps from below.
        above = self._reaches(tail, np.array([tilt]), first * spacing)[0]
        from_below = self.downward + self.orders * last * spacing - log_tail
        below = min(np.min(from_below / (self.orders + tilt)) / spacing, last - least)
        period = math.ceil(max(last - first, above / spacing, below)) + 1
        return Window(first, last, period, tail * ((lowest > least) + (last < most)))

    def _reaches(self, tail: float, tilts: Floats, start: float) -> Floats:
        """For each tilt, a period with which at most `tail` wraps down onto losses from `start`."""
        gaps = self.orders - tilts[:, None]
        exponents = self.upward - self.orders * start - math.log(tail)
        periods = np.divide(exponents, gaps, out=np.full_like(gaps, math.inf), where=gaps > 0)
        reaches: Floats = np.minimum(periods.min(axis=1), self.count * self.step.losses[-1] - start)
        return reaches


def log_hockey_stick_factor(orders: Floats) -> Floats:
    """ln of c^c / (c + 1)^(c + 1), the least k with (1 − e^−x)₊ ≤ k·e^(c·x) for all x."""
    return -orders * np.log1p(1 / orders) - np.log1p(orders)
