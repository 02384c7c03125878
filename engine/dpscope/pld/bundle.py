"""Many unlike steps on shared knots, so that one matrix product does the work for all of them.

A bundle presents the *average* step's mean, variance and log-moments. Those add up over steps, so
the Chernoff bounds of a `Sum` hold for it as they stand. Its law is never averaged: the
characteristic functions of its rows are multiplied one by one.
"""

import dataclasses
import math
from dataclasses import dataclass
from functools import reduce

import numpy as np

from dpscope.core.arrays import TINY, ULP, Array, Column, Floats
from dpscope.core.lazy import cached_property
from dpscope.pld import kernel
from dpscope.pld.convolution import BULK, Layout
from dpscope.pld.kernel import NEGLIGIBLE, Spectrum
from dpscope.pld.lattice import MASS_MARGIN, Lattice

LEAST_EXPONENT = -300
"""Raising a smaller term to e^this only adds, and keeps a product of two from underflowing."""
MOST_SUMMED = 400
"""Beyond this many frequencies an FFT is quicker than summing each."""
AT_ONCE = 2**17
"""About how many values of the rows' spectra to hold at a time."""


@dataclass(frozen=True)
class Bundle(Lattice):
    """One row of `log_masses` for each kind of step, which is taken `counts` times.

    `infinite_mass` and `blur` are those of the average step.
    """

    counts: Floats

    @classmethod
    def of(cls, rows: Lattice, counts: Floats) -> "Bundle":
        shares = counts / counts.sum()
        infinite, blur = (shares @ np.atleast_2d(each) for each in (rows.infinite_mass, rows.blur))
        log_masses = np.atleast_2d(rows.log_masses)
        return cls(rows.spacing, rows.indices, log_masses, infinite * MASS_MARGIN, blur, counts)

    @cached_property
    def shares(self) -> Floats:
        shares: Floats = self.counts / self.counts.sum()
        return shares

    @cached_property
    def mean(self) -> Column:
        return self.shares @ self._means

    @cached_property
    def variance(self) -> Column:
        variances = np.sum(self.masses * (self.losses - self._means) ** 2, axis=1, keepdims=True)
        return np.maximum(self.shares @ variances, (0.01 * self.spacing) ** 2)

    def log_moments(self, orders: Array) -> Array:
        largest, relative = self._envelope
        exponents = largest[:, None] + self.losses[:, None] * orders
        peaks = exponents.max(axis=0)
        moments = relative @ np.exp(np.maximum(exponents - peaks, LEAST_EXPONENT))
        return peaks + self.shares @ np.log(moments)

    def coarsened(self) -> "Bundle":
        indices = np.broadcast_to(self.indices, self.log_masses.shape)
        rows = Lattice(self.spacing, indices, self.log_masses, self.infinite_mass, self.blur)
        rows = rows.coarsened()
        return dataclasses.replace(
            self,
            spacing=rows.spacing,
            indices=rows.indices[0],
            log_masses=rows.log_masses,
            blur=self.shares @ rows.blur,
        )

    @cached_property
    def _means(self) -> Array:
        return self.masses @ self.losses[:, None]

    @cached_property
    def _envelope(self) -> tuple[Array, Array]:
        """ln of the largest mass at each knot, and each row's mass over that."""
        largest = np.maximum(self.log_masses.max(axis=0), -1e300)
        return largest, np.exp(np.maximum(self.log_masses - largest, LEAST_EXPONENT))


@dataclass(frozen=True)
class TiltedBundle:
    """A bundle as one term of a `TiltedSum`. All rows measure `positions` from one `mode`."""

    counts: Floats
    copies: Column
    log_scale: Column
    """That of the average step."""
    mode: Column
    positions: Array
    masses: Array

    @classmethod
    def of(cls, bundle: Bundle, tilt: Column) -> "TiltedBundle":
        exponents = bundle.log_masses + tilt * bundle.losses
        peaks = exponents.max(axis=1, keepdims=True)
        masses = np.exp(np.maximum(exponents - peaks, LEAST_EXPONENT))
        scales = masses.sum(axis=1, keepdims=True) * MASS_MARGIN
        masses /= scales
        mode = bundle.indices[[np.argmax(bundle.shares @ masses)]]
        log_scale = np.array([math.fsum(bundle.shares * (peaks + np.log(scales))[:, 0])])
        copies = bundle.counts.sum(keepdims=True)
        return cls(bundle.counts, copies, log_scale, mode, bundle.indices - mode, masses)

    def frequencies(self, layout: Layout) -> int:
        """How many of a layout's frequencies are not negligible."""
        live = np.ceil(self._live_angle / (2 * math.pi) * layout.length * layout.stride) + 1
        return int(min(live.item(), layout.frequencies.item()))

    def spectrum(self, layout: Layout, length: int, frequencies: int | None) -> Spectrum:
        count = self.frequencies(layout)
        is_summed = frequencies is not None or count <= MOST_SUMMED
        angles = 2 * math.pi / (length * layout.stride) * self.positions
        turns = _turns(angles, count) if is_summed else None

        def of_rows(rows: slice) -> Spectrum:
            masses = self.masses[rows]
            if turns is None:
                offsets = _by_fft(self.positions, masses, length, count)
            else:
                offsets = _summed(angles, turns, masses)
            return _product_of_rows(kernel.power(offsets, self.counts[rows, None]))

        size = max(AT_ONCE // (count if is_summed else length // 2), 1)
        starts = range(0, len(self.counts), size)
        return reduce(kernel.product, (of_rows(slice(start, start + size)) for start in starts))

    def live_angle(self, reach: int) -> Column:
        """An angle θ from which, up to π, the product of all steps' φ is provably negligible.

        Its square is at most exp(−Σ (1 − |φ|²)), and each 1 − |φ|² is bounded from below as for a
        single kind of step.
        """
        return self._live_angle if reach == BULK else self._proved_angle(reach)

    @cached_property
    def _live_angle(self) -> Column:
        return self._proved_angle(BULK)

    def _proved_angle(self, reach: int) -> Column:
        length, near = 4 * (reach + 1), abs(self.positions) <= reach
        bulks = np.fft.rfft(_wrapped(self.positions[near], self.masses[:, near], length))
        powers = self.counts @ (bulks.real**2 + bulks.imag**2) / self.copies
        chances = np.fft.irfft(powers, length)[: 2 * reach + 1]
        error = 4 * kernel.fft_error(length) + ULP * len(self.counts)
        gaps = np.arange(2 * reach + 1)
        spreads = 2 * np.cumsum(np.maximum(chances - error, 0) * gaps**2)
        needed = -2 * math.log(NEGLIGIBLE) / self.copies
        unproved = np.cumsum((2 * spreads / (gaps + 1) ** 2 < needed) & (gaps > 0))
        spread = np.max(spreads * (unproved == 0))
        return math.pi * np.sqrt(needed / np.maximum(np.maximum(2 * spread, needed), TINY))


def _wrapped(positions: Array, masses: Array, length: int) -> Array:
    """Each row's masses on a circle of `length` points."""
    slots = (positions % length).astype(np.int64) + length * np.arange(len(masses))[:, None]
    return np.bincount(slots.ravel(), masses.ravel(), len(masses) * length).reshape(-1, length)


def _by_fft(positions: Array, masses: Array, length: int, count: int) -> Spectrum:
    values, errors = kernel.dense_offsets(_wrapped(positions, masses * (positions != 0), length))
    return Spectrum(values[:, :count], errors[:, :count])


def _turns(angles: Array, count: int) -> Array:
    """e^(−i·k·angle) − 1 for each angle and each k below `count`, precise for small angles too."""
    side = math.isqrt(count - 1) + 1
    phases = angles[:, None] * np.arange(side)
    fine, coarse = kernel.turns(phases)[:, None, :], kernel.turns(side * phases)[:, :, None]
    return np.ascontiguousarray((coarse * fine + coarse + fine).reshape(len(angles), -1)[:, :count])


def _summed(angles: Array, turns: Array, masses: Array) -> Spectrum:
    """Each row's φ − 1, with the allowance of `kernel.sparse_offsets`."""
    values = (masses @ turns.view(np.float64)).view(np.complex128)
    spreads = masses @ abs(angles)[:, None]
    errors = ULP * (16 + math.sqrt(len(angles))) * spreads * np.arange(turns.shape[1])
    return Spectrum(values, errors)


def _product_of_rows(rows: Spectrum) -> Spectrum:
    while (count := len(rows.values)) > 1:
        half = count // 2
        halves = (Spectrum(*(each[at : at + half] for each in rows)) for at in (0, half))
        both = zip(kernel.product(*halves), rows, strict=True)
        rows = Spectrum(*(np.concatenate([paired, each[2 * half :]]) for paired, each in both))
    return Spectrum(rows.values[0], rows.errors[0])
