"""The accountant's array arithmetic. It works along the last axis; any others are a stack."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import ULP, Array, Column
from dpscope.core.backends.dispatch import backend_of

NEGLIGIBLE = 1e-22
"""Frequencies that would end below this are dropped, and charged to the error bound."""
LARGEST_EXPONENT = 500
"""Up to here e^x times a mass of interest stays clear of overflow and underflow."""


class Spectrum(NamedTuple):
    """Values at the frequencies 0, 1, 2, … and a bound on the rounding error of each."""

    values: Array
    errors: Array


def fft_error(length: int) -> float:
    """The relative error allowed to an FFT, and to the few operations around it."""
    return ULP * (16 + math.log2(length))


def dense_offsets(masses: Array) -> Spectrum:
    """φ − 1 at every frequency, for masses that leave the rest of the law at position 0."""
    xp = backend_of(masses)
    total = xp.sum(masses)
    values = xp.rfft(masses) - total
    return Spectrum(values, xp.broadcast_to(fft_error(masses.shape[-1]) * total, values.shape))


def sparse_offsets(angles: Array, masses: Array, count: int) -> Spectrum:
    """φ − 1 = Σ masses·(e^(−i·k·angles) − 1) at the lowest `count` frequencies k.

    The error shrinks with k, so a power T magnifies it by √T where an FFT's would grow by T.
    """
    # With k = a + b, e^(x + y) − 1 = (e^x − 1)(e^y − 1) + (e^x − 1) + (e^y − 1). So a matrix
    # product gives all frequencies from 2·√count rows of exponentials.
    xp, side = backend_of(masses), math.isqrt(count - 1) + 1
    phases, weights = xp.arange(side)[:, None] * angles[..., None, :], masses[..., None, :]
    fine, coarse = turns(phases), turns(side * phases) * weights
    table = coarse @ fine.mT + xp.sum(coarse) + (weights + 0j) @ fine.mT
    spread = xp.sum(masses * abs(angles))
    errors = ULP * (16 + xp.sqrt(xp.sum(xp.sign(masses)))) * spread * xp.arange(count)
    return Spectrum(table.reshape(*table.shape[:-2], -1)[..., :count], errors)


def power(offsets: Spectrum, count: Column) -> Spectrum:
    """φ^count from φ − 1, up to the last frequency at which it is not negligible."""
    values, errors = offsets
    xp = backend_of(values)
    squares = values.real * (2 + values.real) + values.imag**2  # |φ|² − 1
    alive = squares + 3 * errors > xp.expm1(2 * math.log(NEGLIGIBLE) / count)
    width = alive.shape[-1] - int(xp.argmax(xp.flip(alive)).min())
    values, errors = values[..., :width], errors[..., :width]
    squares = xp.maximum(squares[..., :width], ULP - 1)
    angles = count * xp.arctan2(values.imag, 1 + values.real)
    # The floor spares exp its slow path for results that underflow. It is far below NEGLIGIBLE.
    sizes = xp.exp(xp.maximum(count / 2 * xp.log1p(squares), -200))
    growth = xp.exp(xp.maximum((count / 2 - 1) * xp.log1p(squares + 3 * errors), -200))
    result = Spectrum(
        xp.complex(sizes * xp.cos(angles), sizes * xp.sin(angles)), count * errors * growth
    )
    once = count == 1
    if xp.is_gpu or xp.any(once):  # The root of |φ|² would lose half the digits of a small φ.
        return Spectrum(
            xp.where(once, 1 + values, result.values), xp.where(once, errors + ULP, result.errors)
        )
    return result


def product(a: Spectrum, b: Spectrum) -> Spectrum:
    """The spectrum of a sum. Past the end of either factor it is negligible."""
    width = min(a.values.shape[-1], b.values.shape[-1])
    x, x_errors, y, y_errors = (part[..., :width] for part in (*a, *b))
    errors = x_errors * (abs(y) + y_errors) + abs(x) * (y_errors + 8 * ULP * abs(y))
    return Spectrum(x * y, errors)


def invert(spectrum: Spectrum, length: int) -> tuple[Array, Column]:
    """The masses behind a spectrum, and a bound on the Euclidean norm of their errors."""
    xp = backend_of(spectrum.values)
    errors = spectrum.errors + fft_error(length) * abs(spectrum.values)
    norm = xp.sqrt(2 * xp.sum(errors**2) / length)  # By Parseval.
    return xp.irfft(spectrum.values, length), norm


def hockey_sticks(losses: Array, masses: Array) -> Array:
    """δ at each of some sorted losses: Σ over j > k of masses[j]·(1 − e^(l[k] − l[j])).

    Summed by parts from the top, so that all terms are positive and tiny values stay precise.
    """
    xp = backend_of(losses)
    falling = xp.flip(losses)
    terms = xp.flip(masses[..., 1:]).cumsum(-1) * -xp.expm1(falling[..., 1:] - falling[..., :-1])
    return _by_parts(terms, falling[..., :1] - falling[..., 1:])


def even_hockey_sticks(gap: Column, spacing: Column, masses: Array) -> Array:
    """`hockey_sticks` for masses `spacing` apart, with one more loss `gap` below the first."""
    xp, count = backend_of(masses), masses.shape[-1]
    terms, depths = xp.flip(masses).cumsum(-1), spacing * (1 + xp.arange(count))
    terms[..., :-1] *= -xp.expm1(-spacing)
    terms[..., -1:] *= -xp.expm1(-gap)
    depths[..., -1:] = spacing * (count - 1) + gap
    return _by_parts(terms, depths)


def _by_parts(terms: Array, depths: Array) -> Array:
    """Add up the terms from the top, each shrunk by e to the minus how far it has come down."""
    xp = backend_of(terms)
    deepest = xp.last(depths)
    if xp.largest(deepest) < LARGEST_EXPONENT:
        weights = xp.exp(depths)
        terms *= weights
        sums = terms.cumsum(-1)
        sums /= weights
    else:
        with np.errstate(divide="ignore"):
            sums = xp.exp(xp.log_cumsum(xp.log(terms) + depths) - depths)
    sums *= 1 + 4 * ULP * (terms.shape[-1] + 1 + deepest)
    return xp.join(xp.flip(sums), 0 * deepest)


def log_sum(logs: Array) -> Column:
    """ln Σ e^logs, never below the truth. It writes over `logs`."""
    xp = backend_of(logs)
    largest = xp.max(logs)
    # Clipping only adds, and spares exp its slow path for results that underflow.
    logs -= xp.maximum(largest, -1e300)
    return largest + xp.log(xp.sum(xp.exp_above(logs, -100)))


def turns(angles: Array) -> Array:
    """e^(−i·angles) − 1, precise for small angles too."""
    xp = backend_of(angles)
    tangents = xp.tan(angles / 2)  # One tangent is quicker than two sines.
    imaginary = -2 * tangents / (1 + tangents * tangents)
    return xp.complex(tangents * imaginary, imaginary)
