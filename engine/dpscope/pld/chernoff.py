"""Chernoff bounds on a sum of independent losses: where it lies, and how to tilt it."""

import dataclasses
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from dpscope.core.arrays import TINY, Array, Column
from dpscope.core.backends.dispatch import backend_of
from dpscope.core.lazy import cached_property
from dpscope.pld.lattice import Lattice

ORDER_RATIO = 1.4
"""Neighbouring orders this close widen a normal law's window by under 2%."""
LARGEST_STRETCH = 4
"""How many times a tilt may lengthen the FFT."""
LOG_MARGIN = 1e-3
"""Covers the rounding of a log-moment that has been multiplied by 1e8 steps."""


class Term(NamedTuple):
    step: Lattice
    copies: Column


class Window(NamedTuple):
    """The lattice points to keep, and a period long enough that little wraps into them."""

    first: Column
    last: Column
    period: Column
    mass_outside: Column


@dataclass(frozen=True)
class Sum:
    """Copies of some steps on one lattice, with log-moments at `orders` and their negatives."""

    terms: tuple[Term, ...]
    orders: Array
    upward: Array
    downward: Array

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "Sum":
        # A sum leaves its bulk by many small steps or by one long one. Cover both scales.
        # The tail of a few steps can be far steeper than their deviation suggests.
        terms = tuple(terms)
        xp = backend_of(terms[0].step.indices)
        deviation = xp.sqrt(_added(copies * step.variance for step, copies in terms))
        spans = (xp.last(step.losses) - xp.first(step.losses) for step, _ in terms)
        least = 1 / reduce(xp.maximum, spans, deviation)
        most = xp.maximum(512 / _added(copies for _, copies in terms), 16) / deviation
        last = xp.ceil(xp.log(most / least) / math.log(ORDER_RATIO))
        count = int(xp.largest(last)) + 1
        orders = least * ORDER_RATIO ** xp.minimum(xp.arange(count), last)
        both = xp.join(orders, -orders)
        moments = _added(copies * step.log_moments(both) for step, copies in terms) + LOG_MARGIN
        return cls(terms, orders, moments[..., :count], moments[..., count:])

    @property
    def spacing(self) -> Column:
        return self.terms[0].step.spacing

    @cached_property
    def count(self) -> Column:
        return _added(copies for _, copies in self.terms)

    def total(self, of: Callable[[Lattice], Column]) -> Column:
        """Add up something over all steps."""
        return _added(copies * of(step) for step, copies in self.terms)

    @cached_property
    def infinite_mass(self) -> Column:
        return self.total(lambda step: step.infinite_mass)

    @cached_property
    def largest_loss(self) -> Column:
        return self.total(lambda step: backend_of(step.losses).last(step.losses))

    def coarsened(self) -> "Sum":
        return Sum.of(Term(step.coarsened(), copies) for step, copies in self.terms)

    def epsilon(self, delta: float) -> Column:
        """The Rényi bound on ε: valid, and seldom tight."""
        xp = backend_of(self.orders)
        exponents = self.upward + log_hockey_stick_factor(self.orders)
        left = delta - self.infinite_mass
        bound = xp.min((exponents - xp.log(xp.maximum(left, TINY))) / self.orders)
        return xp.where(left > 0, xp.minimum(bound, self.largest_loss), math.inf)

    def top(self, tail: float) -> Column:
        """A loss that the sum exceeds with chance at most `tail`."""
        return backend_of(self.orders).min((self.upward - math.log(tail)) / self.orders)

    def for_losses_above(self, floor: Column, tail: float) -> "Sum":
        """Shorten a long lower tail: after a step that far down, the sum stays below `floor`."""
        xp = backend_of(self.orders)
        least = xp.floor(xp.minimum(floor - self.top(tail), 0) / self.spacing) - 1
        lowest = reduce(xp.minimum, (xp.first(step.indices) for step, _ in self.terms))
        if not xp.any(worthwhile := least >= lowest / 2):
            return self
        least = xp.where(worthwhile, least, lowest)
        return Sum.of(
            Term(dataclasses.replace(step, indices=xp.maximum(step.indices, least)), copies)
            for step, copies in self.terms
        )

    def least_tilt(self, loss: Column, shrinkage: Column, tail: float) -> Column:
        """The least tilt that scales rounding errors at `loss` by `shrinkage`, or else the best."""
        xp, zero = backend_of(self.orders), 0 * shrinkage
        if xp.all(shrinkage >= 1):
            return zero
        # `loss` is ∞ where the mass at +∞ exceeds δ.
        tilts, loss = xp.join(zero, self.orders), xp.where(loss < math.inf, loss, self.largest_loss)
        # Past some tilt a long tail outweighs the bulk, and no FFT could hold the sum.
        reaches = self._reaches(tail, tilts, loss)
        affordable = reaches <= LARGEST_STRETCH * xp.maximum(self.top(tail), xp.first(reaches))
        exponents = xp.where(affordable, xp.join(zero, self.upward - self.orders * loss), math.inf)
        enough = exponents <= xp.maximum(xp.log(shrinkage), xp.min(exponents))
        return xp.take(tilts, xp.argmax(enough))

    def window(self, tail: float, tilt: Column, floor: Column) -> Window:
        """Cover the sum from `floor` up, but for `tail` on either side."""
        xp, spacing, log_tail = backend_of(self.orders), self.spacing, math.log(tail)
        bottom = xp.max((log_tail - self.downward) / self.orders)
        least = self.total(lambda step: xp.first(step.indices))
        most = self.total(lambda step: xp.last(step.indices))
        lowest = xp.maximum(xp.floor(bottom / spacing), least)
        first = xp.floor(xp.maximum(lowest, floor / spacing))
        last = xp.maximum(xp.minimum(xp.ceil(self.top(tail) / spacing), most), first + 1)

        # With this period at most `tail` wraps into the window from each side, even after
        # untilting, which magnifies what wraps from above and damps what wraps from below.
        above = xp.first(self._reaches(tail, xp.join(tilt), first * spacing)) / spacing
        from_below = self.downward + self.orders * last * spacing - log_tail
        below = xp.minimum(xp.min(from_below / (self.orders + tilt)) / spacing, last - least)
        period = xp.ceil(xp.maximum(last - first, xp.maximum(above, below))) + 1
        cuts = xp.sign(lowest - least) + (last < most)
        return Window(first, last, period, tail * cuts)

    def _reaches(self, tail: float, tilts: Array, start: Column) -> Array:
        """For each tilt, a period with which at most `tail` wraps down onto losses from `start`."""
        xp, gaps = backend_of(tilts), self.orders[..., None, :] - tilts[..., None]
        exponents = (self.upward - self.orders * start - math.log(tail))[..., None, :]
        periods = xp.where(gaps > 0, exponents / xp.where(gaps > 0, gaps, 1.0), math.inf)
        return xp.minimum(xp.min(periods)[..., 0], self.largest_loss - start)


def log_hockey_stick_factor(orders: Array) -> Array:
    """ln of c^c / (c + 1)^(c + 1), the least k with (1 − e^−x)₊ ≤ k·e^(c·x) for all x."""
    xp = backend_of(orders)
    return -orders * xp.log1p(1 / orders) - xp.log1p(orders)


def _added(parts: Iterable[Array]) -> Array:
    """`sum` would first add a zero, which costs as much as the rest when there is one part."""
    return reduce(operator.add, parts)
