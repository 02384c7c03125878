"""The FFT's shortcuts and error bounds, against plain convolution in extended precision."""

import dataclasses
import itertools
import math

import mpmath as mp
import numpy as np
import pytest

from dpscope.core.arrays import ULP
from dpscope.core.backends.numpy_backend import NUMPY
from dpscope.core.backends.single_backend import SINGLE
from dpscope.pld import kernel
from dpscope.pld.chernoff import Sum, Term
from dpscope.pld.composition import Composed, compose
from dpscope.pld.convolution import Layout, TiltedSum
from dpscope.pld.fitted_grid import Grid, Uses, untilted
from dpscope.pld.grid_loss import GridLoss
from dpscope.pld.lattice import Lattice, discretise
from dpscope.pld.pairs import LogTails
from dpscope.pld.sampled_pairs import ReplacedRecordPair, SampledGaussianPair
from tests import oracles
from tests.cases import random_runs

SPACING = 0.01


def column(value):
    return np.float64(value)


def lattice_of(indices, masses):
    with np.errstate(divide="ignore"):
        logs = np.log(masses).astype(float)
    return Lattice(column(SPACING), np.array(indices, float), logs, column(0), column(0))


STEP = lattice_of([-2, -1, 0, 1, 3], [0.125, 0.25, 0.375, 0.1875, 0.0625])


def exact_power(lattice, count):
    """The indices and masses of a sum, with only additions of positive terms."""
    base = np.bincount((lattice.indices - lattice.indices[0]).astype(int), lattice.masses)
    total = np.ones(1, np.longdouble)
    for _ in range(count):
        total = np.convolve(total, base)
    return np.arange(len(total)) + count * lattice.indices[0], total


def exact_delta(indices, masses, spacing, epsilon):
    return float((masses * np.maximum(-np.expm1(epsilon - spacing * indices), 0)).sum())


@pytest.mark.parametrize("count", [2, 3, 50, 1000])
@pytest.mark.parametrize("tilt", [0, 5])
def test_composition_bounds_the_exact_sum_closely(count, tilt):
    curve = compose(
        Sum.of([Term(STEP, column(count))]), 1e-14, column(tilt), column(0), Composed.curve
    )
    indices, masses = exact_power(STEP, count)
    exact = np.array([exact_delta(indices, masses, STEP.spacing, e) for e in curve.epsilons])
    assert (curve.deltas >= exact).all()
    assert curve.deltas == pytest.approx(exact, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("tilt", [0, 2])
def test_low_frequencies_alone_give_the_sum_on_a_coarser_lattice(tilt):
    count, length, first = 2000, 512, -1400
    total = TiltedSum.of([Term(STEP, column(count))], column(tilt))
    tilted, error = total.convolve(Layout(*map(column, (length, 4, 200))), column(first))
    coarse = lattice_of(*exact_power(STEP, count)).coarsened().coarsened()
    weights = np.exp(-total.log_scales(coarse.losses))
    slots = (coarse.indices.astype(int) - first // 4) % length
    expected = np.bincount(slots, coarse.masses * weights, length)
    assert error < 1e-12
    assert tilted == pytest.approx(expected, rel=1e-9, abs=error)


@pytest.mark.parametrize(
    ("q", "sigma", "count"),
    [(0.01, 1, 10**4), (1e-4, 0.5, 10**6), (0.5, 9, 10**8), (0.2, 0.02, 10**8)],
)
def test_the_frequencies_left_out_are_negligible(q, sigma, count):
    pair = SampledGaussianPair(q, sigma)
    step = discretise(pair, pair.knots(column(1e-12)), 0.08 * np.sqrt(2 * pair.size().mean))[0]
    layout = TiltedSum.of([Term(step, column(count))], column(0)).layout(column(2**21))
    length, stride, frequencies = (int(part.item()) for part in layout)
    assert stride > 1
    period = length * stride
    spectrum = np.fft.rfft(np.bincount(step.indices.astype(int) % period, step.masses, period))
    assert np.abs(spectrum[frequencies:]).max() ** count < kernel.NEGLIGIBLE


@pytest.mark.parametrize(("q", "sigma"), [(0.3, 1), (1e-3, 0.5), (0.99, 0.2)])
@pytest.mark.parametrize(("size", "replaced"), [(1, False), (3, False), (1, True)])
def test_even_a_coarse_lattice_dominates_in_both_directions(q, sigma, size, replaced):
    pair = (ReplacedRecordPair if replaced else SampledGaussianPair)(q, sigma, size)
    lattices = discretise(pair, pair.knots(column(1e-15)), column(0.3))
    for epsilon in np.linspace(-2, 4, 16):
        truths = oracles.mixture_deltas(q, sigma, epsilon, size=size, replaced=replaced)
        for lattice, truth in zip(lattices, truths, strict=False):
            bound = exact_delta(lattice.indices, lattice.masses, 0.3, epsilon)
            assert bound + lattice.infinite_mass >= truth


def test_different_steps_compose_like_a_plain_convolution():
    other = lattice_of([-30, 0, 7], [0.1, 0.5, 0.4])
    total = Sum.of([Term(STEP, column(40)), Term(other, column(1))])
    curve = compose(total, 1e-14, column(3), column(0), Composed.curve)
    (first, a), (second, b) = exact_power(STEP, 40), exact_power(other, 1)
    masses = np.convolve(a, b)
    indices = first[0] + second[0] + np.arange(len(masses))
    exact = np.array([exact_delta(indices, masses, SPACING, e) for e in curve.epsilons])
    assert (curve.deltas >= exact).all()
    assert curve.deltas == pytest.approx(exact, rel=1e-8, abs=1e-10)


def test_a_huge_tilt_still_ends_in_a_bound():
    wide = lattice_of([-1, 0, 10**6], [0.5, 0.5 - 1e-9, 1e-9])
    total = Sum.of([Term(wide, column(10**6))])
    assert compose(total, 1e-14, column(50), column(0), Composed.curve).deltas[0] >= 9e-4


@pytest.mark.parametrize(
    "run", random_runs(30, seed=5, q=(1e-3, 0.9), sigma=(0.5, 20), steps=(2, 1e5))
)
def test_the_reverse_delta_from_one_fft_is_at_least_that_of_adding(run):
    """The other direction, on a far finer lattice of its own, is a close upper bound."""
    parts = [Uses(SampledGaussianPair(run.sampling_rate, run.noise_multiplier), column(run.steps))]
    cycle = untilted(Grid.of(parts, 1e-12).removing(), lambda composed: composed.cycle)
    adding = untilted(Grid.of(parts, 1e-14, 8).adding(), Composed.curve)
    for level in (0.3, 1e-2, 1e-4, 1e-6):
        epsilon = column(adding.epsilons[np.argmax(adding.deltas <= level)])
        close, found = adding.at(epsilon), cycle.reverse_delta(epsilon)
        assert found >= close * (1 - 1e-3) - 1e-9


def test_an_ordinary_run_never_composes_the_direction_of_adding(monkeypatch):
    monkeypatch.delattr(Grid, "adding")
    loss = GridLoss((Uses(SampledGaussianPair(0.01, 4.0), 10_001),))
    assert loss.epsilon(1e-5).value == pytest.approx(0.947, abs=1e-3)


def test_a_run_whose_worse_direction_is_adding_is_never_cleared_by_removing():
    """Swapping a pair's two laws leaves its ε as it is, but puts the worse direction second."""

    @dataclasses.dataclass(frozen=True)
    class Swapped(SampledGaussianPair):
        def knots(self, tail):
            return -super().knots(tail)[::-1]

        def log_tails(self, losses):
            p, q = super().log_tails(-losses)
            return LogTails(q.above, q.below), LogTails(p.above, p.below)

    for q, sigma, steps in ((0.01, 1, 1000), (0.3, 20, 300), (0.004, 5, 10**5)):
        ours, swapped = (
            GridLoss((Uses(kind(q, sigma), steps),)).epsilon(1e-5).value
            for kind in (SampledGaussianPair, Swapped)
        )
        assert swapped == pytest.approx(ours, rel=1e-4)


def test_turns_are_within_a_few_units_in_the_last_place():
    angles = np.append(np.geomspace(1e-12, 1e4, 300), np.pi * np.arange(-4, 5))
    with mp.workdps(50):
        exact = np.array([complex(mp.expj(-mp.mpf(angle)) - 1) for angle in angles])
    assert (abs(kernel.turns(angles) - exact) <= 4 * ULP * abs(exact) + 1e-45).all()


def test_plain_numbers_behave_as_arrays_do():
    values = np.array([-math.inf, -1, 0, 2, math.inf, math.nan])
    for a, b in itertools.product(values, repeat=2):
        pair = np.array([a, b])
        plain = SINGLE.maximum(a, b), SINGLE.minimum(a, b), SINGLE.where(a < b, a, 7)
        np.testing.assert_equal(plain, (np.maximum(a, b), np.minimum(a, b), np.where(a < b, a, 7)))
        for name in ("max", "min", "argmax", "first", "last"):
            np.testing.assert_equal(getattr(SINGLE, name)(pair), getattr(NUMPY, name)(pair).item())
