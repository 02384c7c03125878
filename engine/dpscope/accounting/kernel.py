"""The accountant's array arithmetic. It works along the last axis; any others are a batch."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.arrays import ULP, Complexes, Floats

NEGLIGIBLE = 1e-22
"""Frequencies that would end below this are dropped, and charged to the error bound."""
LARGEST_EXPONENT = 500
"""Up to here e^x times a mass of interest stays clear of overflow and underflow."""


class Spectrum(NamedTuple):
    """Values at the frequencies 0, 1, 2, … and a bound on the rounding error of each."""

    values: Complexes
    errors: Floats


def fft_error(length: int) -> float:
    """The relative error allowed to an FFT, and to the few operations around it."""
    return ULP * (16 + math.log2(length))


def dense_offsets(masses: Floats) -> Spectrum:
    """φ − 1 at every frequency, for masses that leave the rest of the law at position 0."""
    total = masses.sum(axis=-1, keepdims=True)
    values = np.fft.rfft(masses) - total
    return Spectrum(values, np.broadcast_to(fft_error(masses.shape[-1]) * total, values.shape))


def sparse_offsets(angles: Floats, masses: Floats, count: int) -> Spectrum:
    """φ − 1 = Σ masses·(e^(−i·k·angles) − 1) at the lowest `count` frequencies k.

    The error shrinks with k, so a power T magnifies it by √T where an FFT's would grow by T.
    """
    # With k = a + b, e^(x + y) − 1 = (e^x − 1)(e^y − 1) + (e^x − 1) + (e^y − 1). So a matrix
    # product gives all frequencies from 2·√count rows of exponentials.
    side = math.isqrt(count - 1) + 1
    phases = -1j * np.arange(side)[:, None] * angles[..., None, :]
    fine, coarse = np.expm1(phases), np.expm1(side * phases) * masses[..., None, :]
    table = coarse @ fine.mT + coarse.sum(axis=-1)[..., None] + (fine @ masses[..., None]).mT
    spread = (masses * np.abs(angles)).sum(axis=-1, keepdims=True)
    errors = ULP * (16 + math.sqrt(masses.shape[-1])) * spread * np.arange(count)
    return Spectrum(table.reshape(*table.shape[:-2], -1)[..., :count], errors)


def power(offsets: Spectrum, count: int, phases: Floats) -> Spectrum:
    """φ^count · e^(i·phases) from φ − 1, for count ≥ 2."""
    squares = offsets.values.real * (2 + offsets.values.real) + offsets.values.imag**2  # |φ|² − 1
    alive = squares + 3 * offsets.errors > math.expm1(2 * math.log(NEGLIGIBLE) / count)
    live, errors = offsets.values[alive], offsets.errors[alive]
    squares = np.maximum(squares[alive], ULP - 1)
    angles = count * np.arctan2(live.imag, 1 + live.real) + phases[alive]
    result = Spectrum(np.zeros_like(offsets.values), np.zeros(alive.shape))
    result.values[alive] = np.exp(count / 2 * np.log1p(squares) + 1j * angles)
    result.errors[alive] = count * errors * np.exp((count / 2 - 1) * np.log1p(squares + 3 * errors))
    return result


def invert(spectrum: Spectrum, length: int) -> tuple[Floats, Floats]:
    """The masses behind a spectrum, and a bound on the Euclidean norm of their errors."""
    errors = spectrum.errors + fft_error(length) * np.abs(spectrum.values)
    norm = np.sqrt(2 * (errors**2).sum(axis=-1, keepdims=True) / length)  # By Parseval.
    return np.fft.irfft(spectrum.values, length), norm


def hockey_sticks(losses: Floats, masses: Floats) -> Floats:
    """δ at each of some increasing losses: Σ over j > k of masses[j]·(1 − e^(l[k] − l[j])).

    Summed by parts from the top, so that all terms are positive and tiny values stay precise.
    """
    depths = losses[..., -1:] - losses[..., -2::-1]
    terms = np.cumsum(masses[..., :0:-1], axis=-1) * -np.expm1(-np.diff(losses))[..., ::-1]
    deepest = depths.max()
    if deepest < LARGEST_EXPONENT:
        weights = np.exp(depths)
        sums = np.cumsum(terms * weights, axis=-1) / weights
    else:
        with np.errstate(divide="ignore"):
            sums = np.exp(np.logaddexp.accumulate(np.log(terms) + depths, axis=-1) - depths)
    deltas = np.zeros_like(masses)
    deltas[..., :-1] = sums[..., ::-1] * (1 + 4 * ULP * (masses.shape[-1] + deepest))
    return deltas
