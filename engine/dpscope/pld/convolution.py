"""The law of a sum of steps, through its characteristic function φ.

After many steps only the lowest frequencies of φ survive. Then they are summed directly from
each step's few masses, and inverted onto a coarser lattice, so the cost does not grow with the
length of the window.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from dpscope.core.arrays import TINY, Array, Column
from dpscope.core.backends.dispatch import backend_of
from dpscope.pld import kernel
from dpscope.pld.chernoff import Term
from dpscope.pld.kernel import NEGLIGIBLE, Spectrum
from dpscope.pld.lattice import MASS_MARGIN

MIN_LENGTH = 2048
"""The fewest points that a sum is thinned to."""
POINTS_PER_FREQUENCY = 16
"""Puts about 40 points in a standard deviation of the sum's bulk, which adds 0.005% to ε."""
MAX_LENGTH = 2**17
"""The longest FFT."""
BULK, WIDE_BULK = 255, 4095
"""The lattice points on either side of the mode that vouch for the decay of φ. With little noise
a step's masses lie in clusters far apart, and it takes the wider reach."""


class Layout(NamedTuple):
    """An inverse FFT of `length` points, `stride` lattice points apart, from low frequencies."""

    length: Column
    stride: Column
    frequencies: Column


@dataclass(frozen=True)
class _TiltedTerm:
    """A step's masses times e^(tilt·loss − log_scale), at `positions` from its `mode`."""

    copies: Column
    log_scale: Column
    mode: Column
    positions: Array
    masses: Array

    @classmethod
    def of(cls, term: Term, tilt: Column, margin: float) -> "_TiltedTerm":
        xp, step = backend_of(tilt), term.step
        exponents = step.log_masses + tilt * step.losses
        peak = xp.argmax(exponents)
        mode, log_peak = xp.take(step.indices, peak), xp.take(exponents, peak)
        masses = xp.exp(exponents - log_peak)
        scale = xp.sum(masses) * margin  # φ − 1 leaves the mode whatever is short of 1.
        return cls(term.copies, log_peak + xp.log(scale), mode, step.indices - mode, masses / scale)

    def spectrum(self, layout: Layout, length: int, frequencies: int | None) -> Spectrum:
        """The last two are the layout's, as numbers. A sum that is not thinned has None."""
        xp = backend_of(self.masses)
        if frequencies is None:
            away = self.masses * (self.positions != 0)
            offsets = kernel.dense_offsets(xp.bins(_wrapped(self.positions, length), away, length))
        else:
            angles = 2 * math.pi / (length * layout.stride) * self.positions
            offsets = kernel.sparse_offsets(angles, self.masses, frequencies)
        return kernel.power(offsets, self.copies)

    def live_angle(self, reach: int) -> Column:
        """An angle θ from which, up to π, |φ|^copies is provably negligible.

        For two copies of a step, 1 − |φ|² = E(1 − cos θ(X − X′)), and 1 − cos x ≥ 2x²/π² for
        |x| ≤ π. So for θ ≤ π/d it is at least 2θ²/π² · E[(X − X′)²; |X − X′| ≤ d].
        """
        xp, length = backend_of(self.masses), 4 * (reach + 1)
        near = self.masses * (abs(self.positions) <= reach)
        bulk = xp.rfft(xp.bins(xp.clip(self.positions + reach, 0, 2 * reach), near, length))
        chances = xp.irfft(bulk * bulk.conj(), length)[..., : 2 * reach + 1]
        gaps = xp.arange(2 * reach + 1)
        spreads = 2 * (xp.maximum(chances - 4 * kernel.fft_error(length), 0) * gaps**2).cumsum(-1)
        needed = -xp.expm1(2 * math.log(NEGLIGIBLE) / self.copies)
        # Entry d says whether all of π/(d + 1) ≤ θ ≤ π/d is negligible. They must join up to π.
        unproved = ((2 * spreads / (gaps + 1) ** 2 < needed) & (gaps > 0)).cumsum(-1)
        spread = xp.max(spreads * (unproved == 0))
        return math.pi * xp.sqrt(xp.minimum(needed / xp.maximum(2 * spread, TINY), 1))


@dataclass(frozen=True)
class TiltedSum:
    """A sum whose masses are weighted by e^(tilt·loss − log_scale)."""

    spacing: Column
    tilt: Column
    terms: tuple[_TiltedTerm, ...]

    @classmethod
    def of(cls, terms: Iterable[Term], tilt: Column, margin: float = MASS_MARGIN) -> "TiltedSum":
        """With a `margin` above 1 rounding can only add mass, and below 1 only take it away."""
        terms = tuple(terms)
        tilted = tuple(_TiltedTerm.of(term, tilt, margin) for term in terms)
        return cls(terms[0].step.spacing, tilt, tilted)

    def log_scales(self, losses: Array) -> Array:
        """ln of the factors that undo the tilt."""
        return sum(term.copies * term.log_scale for term in self.terms) - self.tilt * losses

    def live_band(self, reach: int = WIDE_BULK) -> Column:
        """The frequency, in cycles a lattice point, above which φ is negligible."""
        angles = (term.live_angle(reach) for term in self.terms)
        return reduce(backend_of(self.tilt).minimum, angles) / (2 * math.pi)

    def layout(self, period: Column) -> Layout:
        """A short FFT that holds `period` lattice points of the sum."""
        xp = backend_of(period)
        if xp.largest(period) <= 2 * MIN_LENGTH:
            return _dense_layout(period)
        band = self.live_band(BULK)
        if xp.any(too_long := xp.minimum(POINTS_PER_FREQUENCY * band, 1) * period > MAX_LENGTH):
            band = xp.where(too_long, self.live_band(), band)
        length = _fast_length(xp.maximum(POINTS_PER_FREQUENCY * band * period, MIN_LENGTH))
        stride = xp.ceil(period / (length - 3))  # Both ends round outwards.
        thinned = Layout(length, stride, xp.ceil(band * length * stride) + 1)
        if xp.all(stride > 2):
            return thinned
        both = zip(thinned, _dense_layout(period), strict=True)
        return Layout(*(xp.where(stride > 2, *each) for each in both))

    def convolve(self, layout: Layout, first: Column) -> tuple[Array, Column]:
        """The tilted sum at every `stride`-th point from index `first`, and its error's norm.

        The rows of a stack must share a length, and be all thinned or none.
        """
        xp, stride = backend_of(first), layout.stride
        length, widest, frequencies = map(int, xp.largest_of_each(*layout))
        spectra = (
            term.spectrum(layout, length, frequencies if widest > 1 else None)
            for term in self.terms
        )
        values, errors = reduce(kernel.product, spectra)
        period, waves = length * stride, xp.arange(values.shape[-1])
        shift = (first - sum(term.copies * term.mode for term in self.terms)) % period
        unit, gain = 2 * math.pi / period, 1.0
        values = values * xp.exp(1j * unit * (waves * shift % period))
        if widest > 1:
            response = self._thinning(unit * waves, stride)
            gains = abs(response)
            values, errors, gain = values * response, errors * gains, xp.first(gains)
        masses, error = kernel.invert(Spectrum(values, errors), length)
        return masses, error + NEGLIGIBLE * stride * gain

    def _thinning(self, angles: Array, stride: Column) -> Array:
        """The frequency response of connecting the dots on every `stride`-th point.

        That split is a flat window convolved with a geometric one, each `stride` points long.
        """
        xp = backend_of(angles)

        def mean_growth(rates: Array) -> Array:
            """The mean of e^(rate·j) over j = 0, …, stride − 1."""
            rates = xp.where(rates == 0, 1e-100, rates)
            return xp.expm1(stride * rates) / (stride * xp.expm1(rates))

        rates = self.tilt * self.spacing - 1j * angles
        return mean_growth(rates) * mean_growth(-rates - self.spacing) / mean_growth(-self.spacing)


def _wrapped(positions: Array, length: int) -> Array:
    """`positions % length`, which is several times slower. Both are whole, so this is exact."""
    return positions - length * backend_of(positions).floor(positions / length)


def _dense_layout(period: Column) -> Layout:
    """Every lattice point, and every frequency."""
    length = _fast_length(period)
    return Layout(length, 1 + 0 * length, length / 2 + 1)


def _fast_length(points: Column) -> Column:
    """The next length that is 4, 5 or 6 times a power of two: few enough for a stack to share.

    A GPU takes powers of two alone, for fewer and larger groups.
    """
    xp = backend_of(points)
    if xp.is_gpu:
        return xp.rint(2 ** xp.maximum(xp.ceil(xp.log2(points)), 3))
    unit = xp.rint(2 ** xp.maximum(xp.floor(xp.log2(points)) - 2, 1))
    multiple = xp.ceil(points / unit)
    return unit * xp.where(multiple == 7, 8.0, multiple)
