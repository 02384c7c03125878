"""The FFT's shortcuts and error bounds, against plain convolution in extended precision."""

import numpy as np
import pytest

from dpscope.accounting import kernel
from dpscope.accounting.chernoff import Sum
from dpscope.accounting.composition import compose
from dpscope.accounting.convolution import Layout, TiltedStep
from dpscope.accounting.lattice import Lattice, discretise
from dpscope.accounting.pairs import SampledGaussianPair
from tests import oracles

STEP = Lattice(0.01, np.array([-2, -1, 0, 1, 3]), np.array([0.125, 0.25, 0.375, 0.1875, 0.0625]), 0)


def exact_power(lattice, count):
    """The indices and masses of a sum, with only additions of positive terms."""
    base = np.zeros(np.ptp(lattice.indices) + 1, np.longdouble)
    base[lattice.indices - lattice.indices[0]] = lattice.masses
    total = np.ones(1, np.longdouble)
    for _ in range(count):
        total = np.convolve(total, base)
    return np.arange(len(total)) + count * lattice.indices[0], total


def exact_delta(indices, masses, spacing, epsilon):
    return float((masses * np.maximum(-np.expm1(epsilon - spacing * indices), 0)).sum())


@pytest.mark.parametrize("count", [2, 3, 50, 1000])
@pytest.mark.parametrize("tilt", [0, 5])
def test_composition_bounds_the_exact_sum_closely(count, tilt):
    curve = compose(Sum.of(STEP, count), 1e-14, tilt=tilt).curve
    indices, masses = exact_power(STEP, count)
    exact = np.array([exact_delta(indices, masses, STEP.spacing, e) for e in curve.epsilons])
    assert (curve.deltas >= exact).all()
    assert curve.deltas == pytest.approx(exact, rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("tilt", [0, 2])
def test_low_frequencies_alone_give_the_sum_on_a_coarser_lattice(tilt):
    count, layout, first = 2000, Layout(length=512, stride=4, frequencies=200), -1400
    step = TiltedStep.of(STEP, tilt)
    tilted, error = step.convolve(count, layout, first)
    indices, masses = exact_power(STEP, count)
    coarse = Lattice(STEP.spacing, indices, masses.astype(float), 0).coarsened().coarsened()
    expected = np.zeros(layout.length)
    weights = np.exp(tilt * coarse.losses - count * step.log_scale)
    np.add.at(expected, (coarse.indices - first // 4) % layout.length, coarse.masses * weights)
    assert error < 1e-12
    assert tilted == pytest.approx(expected, rel=1e-9, abs=error)


@pytest.mark.parametrize(
    ("q", "sigma", "count"), [(0.01, 1, 10**4), (1e-4, 0.5, 10**6), (0.5, 9, 10**8)]
)
def test_the_frequencies_left_out_are_negligible(q, sigma, count):
    pair = SampledGaussianPair(q, sigma)
    step = TiltedStep.of(discretise(pair, pair.knots(1e-12), 0.08 * pair.deviation())[0], 0)
    layout = step.layout(count, 2**19)
    assert layout.stride > 1
    period = layout.length * layout.stride
    spectrum = np.fft.rfft(np.bincount(step.positions % period, step.masses, period))
    assert np.abs(spectrum[layout.frequencies :]).max() ** count < kernel.NEGLIGIBLE


@pytest.mark.parametrize(("q", "sigma"), [(0.3, 1), (1e-3, 0.5), (0.99, 0.2)])
def test_even_a_coarse_lattice_dominates_in_both_directions(q, sigma):
    pair = SampledGaussianPair(q, sigma)
    for side, lattice in enumerate(discretise(pair, pair.knots(1e-15), 0.3)):
        for epsilon in np.linspace(-2, 4, 61):
            bound = (
                exact_delta(lattice.indices, lattice.masses, 0.3, epsilon) + lattice.infinite_mass
            )
            assert bound >= oracles.one_step_deltas(q, sigma, epsilon)[side]


def test_the_kernel_treats_leading_axes_as_a_batch():
    generator = np.random.default_rng(0)
    masses, angles = generator.dirichlet(np.ones(16), 3), generator.normal(0, 0.01, (3, 16))
    losses = np.cumsum(generator.uniform(size=(3, 16)), axis=1)

    def pipeline(losses, angles, masses):
        results = [kernel.hockey_sticks(losses, masses)]
        for offsets in (kernel.dense_offsets(masses), kernel.sparse_offsets(angles, masses, 9)):
            results += kernel.invert(kernel.power(offsets, 5, np.zeros(offsets.values.shape)), 16)
        return np.concatenate(results, axis=-1)

    one_by_one = [pipeline(*row) for row in zip(losses, angles, masses, strict=True)]
    assert pipeline(losses, angles, masses) == pytest.approx(np.array(one_by_one), abs=1e-14)
