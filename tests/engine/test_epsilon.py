import math

import mpmath as mp
import numpy as np
import pytest
from dp_accounting import pld, rdp

import dpscope
from dpscope import DPSGD, Gaussian, Laplace
from dpscope.measures.epsilon import loose_bounds
from tests import oracles
from tests.cases import event_of, label, log_uniform, random_runs, reference, run_of

REFERENCE = reference("accounting")
RELATIVE_EXCESS, ABSOLUTE_EXCESS = 2e-3, 1e-5


def just_below(epsilon):
    """A value that must be under the true ε, if `epsilon` is within tolerance."""
    return (epsilon - ABSOLUTE_EXCESS) / (1 + RELATIVE_EXCESS)


@pytest.mark.parametrize("case", REFERENCE["benchmark"] + REFERENCE["hard"], ids=label)
def test_reference_values(case):
    truth = float(case["epsilon"])
    epsilon = dpscope.epsilon(run_of(case), delta=case["delta"])
    # The reference has nine digits.
    assert truth * (1 - 1e-8) <= epsilon <= truth * (1 + RELATIVE_EXCESS) + ABSOLUTE_EXCESS


@pytest.mark.parametrize("case", REFERENCE["benchmark"] + REFERENCE["hard"], ids=label)
def test_the_lower_bound_is_under_the_reference_and_proves_the_upper_one_tight(case):
    bounds = dpscope.epsilon_bounds(run_of(case), delta=case["delta"])
    assert bounds.upper == dpscope.epsilon(run_of(case), delta=case["delta"])
    assert bounds.upper * 0.998 <= bounds.lower <= float(case["epsilon"]) * (1 + 1e-8)
    assert bounds.tight


@pytest.mark.parametrize(
    ("q", "sigma", "delta"), [(1e-6, 0.8, 1e-20), (1e-5, 1, 1e-18), (1e-6, 0.6, 1e-13)]
)
def test_a_rare_jump_decides_a_tiny_delta(q, sigma, delta):
    bounds = dpscope.epsilon_bounds(DPSGD(q, sigma, 2), delta=delta)
    assert bounds.tight
    assert oracles.two_step_delta(q, sigma, bounds.upper) <= delta
    assert oracles.two_step_delta(q, sigma, bounds.lower) >= delta


def test_rare_jumps_in_long_runs_are_proved_tight():
    for run in random_runs(8, seed=7, q=(1e-6, 1e-4), sigma=(0.6, 1.3), steps=(10, 1e6)):
        bounds = dpscope.epsilon_bounds(run, delta=1e-17)
        assert bounds.lower <= bounds.upper
        assert bounds.tight, run


def test_a_loose_bound_says_so():
    run = DPSGD(0.004, 0.02, 4_400_000)
    bounds = dpscope.epsilon_bounds(run, delta=1e-3)
    with pytest.warns(dpscope.LooseBoundWarning, match=f"at least {bounds.lower}"):
        assert dpscope.epsilon(run, delta=1e-3) == bounds.upper
    assert not bounds.tight


def test_what_passes_without_a_warning_is_tight():
    generator = np.random.default_rng(8)
    for run in random_runs(120, seed=9, q=(1e-6, 1), sigma=(0.1, 1e4), steps=(1, 1e7)):
        delta = log_uniform(generator, 1e-20, 0.5)
        bounds = dpscope.epsilon_bounds(run, delta=delta)
        assert 0 <= bounds.lower <= bounds.upper, (run, delta)
        assert bounds.tight == (loose_bounds(run, delta=delta) is None), (run, delta)


def test_one_step_is_safe_and_tight_across_the_limits():
    generator = np.random.default_rng(0)
    for run in random_runs(150, seed=1, q=(1e-6, 1), sigma=(0.01, 1e4), steps=(1, 1)):
        delta = log_uniform(generator, 1e-20, 1e-3)
        epsilon = dpscope.epsilon(run, delta=delta)
        pair = run.sampling_rate, run.noise_multiplier
        assert max(oracles.one_step_deltas(*pair, epsilon)) <= delta, (run, delta)
        if lower := dpscope.epsilon_bounds(run, delta=delta).lower:
            assert max(oracles.one_step_deltas(*pair, lower)) >= delta, (run, delta)
        if just_below(epsilon) > 0:
            assert max(oracles.one_step_deltas(*pair, just_below(epsilon))) > delta, (run, delta)


def test_long_runs_are_safe_and_tight_against_a_contour_integral():
    generator = np.random.default_rng(2)
    for run in random_runs(25, seed=3, q=(1e-3, 0.9), sigma=(1.5, 50), steps=(1e4, 1e8)):
        delta = log_uniform(generator, 1e-20, 1e-5)
        epsilon = dpscope.epsilon(run, delta=delta)
        setting = run.sampling_rate, run.noise_multiplier, run.steps
        assert oracles.contour_delta(*setting, epsilon) <= delta, (run, delta)
        lower = dpscope.epsilon_bounds(run, delta=delta).lower
        assert oracles.contour_delta(*setting, lower) >= delta, (run, delta)
        assert oracles.contour_delta(*setting, just_below(epsilon)) > delta, (run, delta)


@pytest.mark.parametrize("sigma", [0.01, 0.3, 1, 20, 1e4])
@pytest.mark.parametrize("delta", [1e-20, 1e-5])
def test_gaussian_closed_form(sigma, delta):
    epsilon = dpscope.epsilon(Gaussian(sigma), delta=delta)
    assert oracles.one_step_deltas(1, sigma, epsilon)[0] <= delta
    lower = dpscope.epsilon_bounds(Gaussian(sigma), delta=delta).lower
    assert oracles.one_step_deltas(1, sigma, lower)[0] > delta
    assert lower >= epsilon * (1 - 1e-7)


def test_two_nearly_noiseless_steps_at_the_least_delta():
    """Only the outcome in which both steps sample the record matters, and its loss is normal."""
    q, sigma = 0.42, 0.0113
    shift = 2 * math.log(q)
    exact = dpscope.epsilon(DPSGD(1, sigma, 2), delta=1e-20 / q**2) + shift
    assert exact <= dpscope.epsilon(DPSGD(q, sigma, 2), delta=1e-20) <= exact * 1.002


def test_the_grid_meets_the_closed_form_as_q_nears_1():
    exact = dpscope.epsilon(DPSGD(1, 30, 1000), delta=1e-6)
    assert exact <= dpscope.epsilon(DPSGD(1 - 1e-12, 30, 1000), delta=1e-6) <= exact * 1.002


@pytest.mark.parametrize("scale", [0.01, 0.7, 1, 3, 1e4])
@pytest.mark.parametrize("delta", [1e-20, 1e-5, 0.1])
def test_laplace_closed_form(scale, delta):
    exact = max(1 / mp.mpf(scale) + 2 * mp.log1p(-delta), 0)
    assert exact <= dpscope.epsilon(Laplace(scale), delta=delta) <= exact * (1 + 1e-5) + 1e-9
    assert exact * 0.998 <= dpscope.epsilon_bounds(Laplace(scale), delta=delta).lower <= exact


@pytest.mark.parametrize(
    "run", random_runs(8, seed=4, q=(0.005, 0.9), sigma=(0.8, 4), steps=(2, 500)), ids=str
)
def test_agrees_with_dp_accounting(run):
    theirs = pld.PLDAccountant().compose(event_of(run)).get_epsilon(1e-6)
    assert dpscope.epsilon(run, delta=1e-6) == pytest.approx(theirs, rel=RELATIVE_EXCESS)


def test_never_above_the_renyi_bound():
    for run in random_runs(30, seed=5, q=(1e-4, 1), sigma=(0.5, 30), steps=(1, 1e5)):
        accountant = rdp.RdpAccountant(orders=[2, 3, 4, 8, 16, 32, 64, 256])
        assert dpscope.epsilon(run, delta=1e-7) <= accountant.compose(event_of(run)).get_epsilon(
            1e-7
        )


def test_moves_the_right_way_with_every_setting():
    for run in random_runs(40, seed=6, q=(1e-5, 0.8), steps=(1, 5e7)):
        q, sigma, steps = run.sampling_rate, run.noise_multiplier, run.steps
        least = just_below(dpscope.epsilon(run, delta=1e-8))
        assert dpscope.epsilon(DPSGD(q * 1.05, sigma, steps), delta=1e-8) >= least
        assert dpscope.epsilon(DPSGD(q, sigma / 1.05, steps), delta=1e-8) >= least
        assert dpscope.epsilon(DPSGD(q, sigma, steps + 1), delta=1e-8) >= least
        assert dpscope.epsilon(run, delta=0.5e-8) >= least


@pytest.mark.parametrize("q", [1e-6, 0.5, 1 - 1e-9])
@pytest.mark.parametrize("sigma", [0.01, 1, 1e4])
@pytest.mark.parametrize("steps", [1, 2, 10**8])
def test_every_corner_of_the_limits_has_a_finite_bound(q, sigma, steps):
    strict, lax = (dpscope.epsilon_bounds(DPSGD(q, sigma, steps), delta=d) for d in (1e-20, 0.999))
    assert 0 <= lax.lower <= lax.upper < strict.upper < math.inf
    assert 0 <= strict.lower <= strict.upper


@pytest.mark.parametrize("mechanism", [DPSGD(1e-6, 0, 1), DPSGD(1, 0, 5), Gaussian(0), Laplace(0)])
def test_no_noise_is_no_privacy(mechanism):
    assert dpscope.epsilon(mechanism, delta=0.5) == math.inf
    assert dpscope.information_leakage(mechanism) == math.inf
    assert dpscope.risk_bound(mechanism, dataset_size=1000, training_error=0) == 1
