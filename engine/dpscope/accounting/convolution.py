"""The law of a sum of copies of one step, through its characteristic function φ.

After many steps only the lowest frequencies of φ^count survive. Then they are summed directly
from the step's few masses, and inverted onto a coarser lattice, so the cost does not grow with
the length of the window.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.fft import next_fast_len

from dpscope.accounting import kernel
from dpscope.accounting.kernel import NEGLIGIBLE, Spectrum
from dpscope.accounting.lattice import MASS_MARGIN, Lattice
from dpscope.arrays import Complexes, Floats, Integers

MAX_LENGTH = 2**17
"""The longest FFT."""
MIN_LENGTH = 2048
"""The fewest points that a sum is thinned to."""
POINTS_PER_FREQUENCY = 16
"""Puts about 40 points in a standard deviation of the sum's bulk, which adds 0.005% to ε."""
BULK = 256
"""The lattice points on either side of the mode that vouch for the decay of φ."""


class Layout(NamedTuple):
    """An inverse FFT of `length` points, `stride` lattice points apart, from low frequencies."""

    length: int
    stride: int
    frequencies: int


@dataclass(frozen=True)
class TiltedStep:
    """A step's masses times e^(tilt·loss − log_scale), at `positions` from its `mode`."""

    spacing: float
    tilt: float
    log_scale: float
    mode: int
    positions: Integers
    masses: Floats

    @classmethod
    def of(cls, step: Lattice, tilt: float) -> "TiltedStep":
        exponents = step.log_masses + tilt * step.losses
        peak = int(np.argmax(exponents))
        masses = np.exp(exponents - exponents[peak])
        scale = masses.sum() * MASS_MARGIN  # φ − 1 leaves the mode whatever is short of 1.
        mode, log_scale = int(step.indices[peak]), exponents[peak] + math.log(scale)
        return cls(step.spacing, tilt, log_scale, mode, step.indices - mode, masses / scale)

    def layout(self, count: int, period: int) -> Layout:
        """The shortest FFT that holds `period` lattice points of the sum."""
        if period > 2 * MIN_LENGTH:
            band = self._live_angle(count) / (2 * math.pi)
            wanted = max(MIN_LENGTH, math.ceil(POINTS_PER_FREQUENCY * band * period))
            if period > 2 * wanted:
                length = next_fast_len(wanted, real=True)
                stride = math.ceil(period / (length - 3))  # Both ends round outwards.
                return Layout(length, stride, math.ceil(band * length * stride) + 1)
        length = next_fast_len(period, real=True)
        return Layout(length, 1, length // 2 + 1)

    def convolve(self, count: int, layout: Layout, first: int) -> tuple[Floats, float]:
        """The tilted sum at every `stride`-th point from index `first`, and its error's norm."""
        length, stride, frequencies = layout
        period, waves = length * stride, np.arange(frequencies)
        unit = 2 * math.pi / period
        if stride == 1:
            away = self.positions != 0
            masses = np.bincount(self.positions[away] % length, self.masses[away], length)
            offsets = kernel.dense_offsets(masses.astype(np.float64, copy=False))
        else:
            offsets = kernel.sparse_offsets(unit * self.positions, self.masses, frequencies)
        shift = (first - count * self.mode) % period
        spectrum = kernel.power(offsets, count, unit * (waves * shift % period))
        gain = 1.0
        if stride > 1:
            response = self._thinning(unit * waves, stride)
            spectrum = Spectrum(spectrum.values * response, spectrum.errors * np.abs(response))
            gain = response[0].real
        bounds, error = kernel.invert(spectrum, length)
        return bounds, error.item() + NEGLIGIBLE * stride * gain

    def _live_angle(self, count: int) -> float:
        """An angle θ from which, up to π, |φ|^count is provably negligible.

        For two copies of a step, 1 − |φ|² = E(1 − cos θ(X − X′)), and 1 − cos x ≥ 2x²/π² for
        |x| ≤ π. So for θ ≤ π/d it is at least 2θ²/π² · E[(X − X′)²; |X − X′| ≤ d].
        """
        near = np.abs(self.positions) <= BULK
        bulk = np.bincount(self.positions[near] + BULK, self.masses[near], 2 * BULK + 1)
        gaps = np.arange(1, len(bulk))
        spreads = 2 * np.cumsum(np.correlate(bulk, bulk, "full")[len(bulk) :] * gaps**2)
        needed = -math.expm1(2 * math.log(NEGLIGIBLE) / count)
        # Entry d − 1 says whether all of π/(d + 1) ≤ θ ≤ π/d is negligible.
        dead = 2 * spreads / (gaps + 1) ** 2 >= needed
        bands = len(dead) if dead.all() else int(np.argmin(dead))
        return math.pi * math.sqrt(needed / (2 * spreads[bands - 1])) if bands else math.pi

    def _thinning(self, angles: Floats, stride: int) -> Complexes:
        """The frequency response of connecting the dots on every `stride`-th point.

        That split is a flat window convolved with a geometric one, each `stride` points long.
        """

        def mean_growth(rates: Complexes) -> Complexes:
            """The mean of e^(rate·j) over j = 0, …, stride − 1."""
            ones = np.ones_like(rates)
            steps = stride * np.expm1(rates)
            means: Complexes = np.divide(
                np.expm1(stride * rates), steps, out=ones, where=rates != 0
            )
            return means

        rates = self.tilt * self.spacing - 1j * angles
        geometric = mean_growth(-rates - self.spacing) / mean_growth(np.array([0j - self.spacing]))
        return mean_growth(rates) * geometric
