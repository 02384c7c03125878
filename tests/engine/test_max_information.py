"""Bounds D and E on max-information, and the choice of the least bound."""

import math
from dataclasses import dataclass

import mpmath as mp
import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

import dpscope
from dpscope import DPSGD, Gaussian, compose, information_leakage
from dpscope.generalization.any_batches import any_batches_bound
from dpscope.generalization.information import least_bound, proven_bounds
from dpscope.generalization.poisson_batches import bound_at, poisson_bound, poisson_floor
from dpscope.generalization.step_moment import COARSE, FINE, SUM_ROUNDING, log_moment
from dpscope.mechanisms import Assumptions
from dpscope.mechanisms.noisy_sums import poisson_sums
from dpscope.mechanisms.phase import Phases
from dpscope.mechanisms.sampling.fixed import FixedBatches
from dpscope.mechanisms.tuning import Tuning
from dpscope.pld.pooling import Steps
from tests.cases import label, reference, run_of
from tests.contract import laws_information

REFERENCE = reference("max_information")
ASKED = {"dataset_size": 4000, "beta": 0.025}
RUN = DPSGD(0.05, 3, 200)


def asked(case):
    return {name: case[name] for name in ASKED}


def moment(size, rate, noise, gamma, dropped=(0, 0), knots=FINE):
    return log_moment(size, np.array([rate]), np.array([noise]), gamma, dropped, knots).item()


@pytest.mark.parametrize("case", REFERENCE["chosen"], ids=label)
def test_bound_e_at_a_chosen_gamma_and_m(case):
    size, step = case["dataset_size"], (case["sampling_rate"], case["noise_multiplier"])
    steps = Steps(*np.array([[*step, case["steps"]]]).T)
    found = bound_at(steps, size, case["beta"], case["gamma"], case["dropped"])
    assert found == pytest.approx(case["E"], rel=1e-5)
    assert moment(size, *step, case["gamma"]) == pytest.approx(case["log_moment"], rel=1e-5)


@pytest.mark.parametrize("case", REFERENCE["poisson"], ids=label)
def test_reference_values_for_poisson_sampling(case):
    found = proven_bounds(run_of(case), **asked(case))
    assert found.any_batches == pytest.approx(case["D"], rel=2e-3)
    assert 0.9 * case["E"] <= found.poisson_batches <= 1.03 * case["E"]
    assert found.least.name == min("ADE", key=case.get)
    risk = dpscope.risk_bound(run_of(case), dataset_size=case["dataset_size"], training_error=0.1)
    assert risk == pytest.approx(case["risk"], abs=1e-3)


@pytest.mark.parametrize("case", REFERENCE["fixed"], ids=label)
def test_reference_values_for_fixed_batches(case):
    run = DPSGD(case["sampling_rate"], case["noise_multiplier"], case["steps"], sampling="fixed")
    assert least_bound(run, **asked(case)) == (pytest.approx(case["D"], rel=1e-6), "D")


@pytest.mark.parametrize(
    ("size", "rate", "noise", "gamma", "dropped"),
    [(2 * 10**9, 1e-4, 1, 1e-6, 10**4), (10**12, 1e-9, 3, 1e-5, 0), (10**12, 0.5, 900, 1e-9, 99)],
)
def test_the_moment_survives_rounding_at_a_large_n(size, rate, noise, gamma, dropped):
    with mp.workdps(45):
        n, q, sigma = map(mp.mpf, (size, rate, noise))
        left = n - dropped
        x = q * n / (left - q * n)
        a = -mp.log(1 + x) - (left - 1) * mp.log(1 - x / (left - 1))
        d = 1 - 1 / (2 * (left - 1)) + x

        def integrand(z):
            t = x * mp.exp(z / sigma + 1 / (2 * sigma**2))
            return mp.npdf(z) * (1 - q + q * mp.exp(gamma * ((1 + 1 / t) * mp.log1p(t) - d))) ** n

        mean = mp.fsum(integrand(mp.mpf(i) / 4) for i in range(-48, 49)) / 4
        exact = gamma * left * a + mp.log(mean)
    fine, coarse = (moment(size, rate, noise, gamma, (dropped,) * 2, k) for k in (FINE, COARSE))
    assert exact <= fine <= coarse
    assert fine <= 1.01 * exact + SUM_ROUNDING


def test_the_moment_sees_the_second_mode_far_out():
    size, rate, noise, gamma = 60_000, 256 / 60_000, 1.1, 0.017
    exact = laws_information.log_moment(rate, noise, size, gamma, size, size)
    assert 1000 < exact <= moment(size, rate, noise, gamma)


@pytest.mark.parametrize(
    "gradients", [(1, 1, 1, 1), (1, -1, 1, -1), (1, 0, 0, 0), (1, 0.3, -0.7, 0)]
)
@pytest.mark.parametrize(("rate", "noise", "gamma"), [(0.1, 0.8, 0.05), (0.4, 3, 0.6)])
def test_the_moment_bounds_that_of_a_real_step(gradients, rate, noise, gamma):
    """Four records on a line, with every batch listed, against the same step without each."""
    y, width = np.linspace(-40, 40, 2001, retstep=True)

    def log_density(values, chance):
        batches = np.array(list(np.ndindex(*[2] * len(values))))
        weights = np.log(np.where(batches, chance, 1 - chance)).sum(axis=1)
        return logsumexp(weights + norm.logpdf(y[:, None], batches @ values, noise), axis=1)

    whole = log_density(np.array(gradients), rate)
    phi = whole - np.mean([log_density(np.delete(gradients, j), rate * 4 / 3) for j in range(4)], 0)
    assert logsumexp(whole + 4 * gamma * phi) + math.log(width) <= moment(4, rate, noise, gamma)


def test_every_bound_is_at_least_the_total_leakage_across_the_limits():
    """The leakage here is by quadrature, so that hundreds of runs need no accountant."""
    generator, z = np.random.default_rng(0), np.linspace(-12, 12, 961)
    for _ in range(300):
        size, q, sigma, steps = 10 ** generator.uniform([1, -9, -2, 0], [12, 0, 4, 8])
        size, steps = int(size), int(steps)
        # E L = E_Q(r·ln r − r + 1). That is q·E ψ(L) with the record and (1 − q)·E ψ(L) without.
        exponents = np.array([z / sigma + shift / sigma**2 for shift in (0.5, -0.5)])
        losses = np.logaddexp(math.log1p(-q), math.log(q) + exponents)
        losses = np.where(exponents < 30, np.log1p(q * np.expm1(np.minimum(exponents, 30))), losses)
        psi = np.where(abs(losses) < 1e-5, losses**2 / 2, losses + np.expm1(-losses))
        leakage = size * steps * np.array([q, 1 - q]) @ psi @ norm.pdf(z) * (z[1] - z[0])
        sums = DPSGD(q, sigma, steps)._noisy_sums(size)
        for bound in (any_batches_bound, poisson_bound):
            kappa = bound(sums, size, 10 ** generator.uniform(-9, -0.3))
            assert kappa is None or leakage <= kappa < math.inf, (size, q, sigma, steps)


def test_a_run_at_which_the_formula_as_typed_fails():
    run, size = DPSGD(1e-4, 1, 100_000), 2 * 10**9
    found = least_bound(run, dataset_size=size, beta=0.025)
    assert found == (pytest.approx(2_167_580, rel=0.01), "E")
    assert size * information_leakage(run) == pytest.approx(1_717_818, rel=0.01)


@pytest.mark.parametrize(("rate", "noise", "steps"), [(0.05, 1, 20), (0.3, 4, 10), (1, 2, 2)])
def test_above_the_density_of_a_model_that_memorises(rate, noise, steps):
    """Each record is one of 40 values of its own, and each value has a coordinate of the sum."""
    generator, size, values, trials = np.random.default_rng(0), 300, 40, 500
    shape = (20_000, steps)

    def log_ratios(shifts):
        exponents = (shifts + generator.normal(0, noise, shape) - 0.5) / noise**2
        return np.log1p(rate * np.expm1(exponents)).sum(axis=1)

    own, others = log_ratios(generator.random(shape) < rate), np.exp(log_ratios(0))
    rivals = generator.choice(others, (len(own), values - 1)).sum(axis=1)
    each = own - np.log((np.exp(own) + rivals) / values)
    density = generator.choice(each, (trials, size)).sum(axis=1)
    found = least_bound(DPSGD(rate, noise, steps), dataset_size=size, beta=0.05)
    assert found.name in "DE"
    assert found.nats / 6 < np.quantile(density, 0.95) < found.nats


def test_the_search_backs_off_from_a_gamma_that_fails_only_in_later_ranges():
    run, size = DPSGD(0.0026, 9.15, 7486), 2983
    found = proven_bounds(run, dataset_size=size, beta=0.025).poisson_batches
    assert found < 1.1 * laws_information.bound_e_at([(0.0026, 9.15, 7486)], size, 0.025, 0.75, 640)


def test_bound_e_is_never_under_its_floor():
    generator, shares = np.random.default_rng(0), []
    for draw in 10 ** generator.uniform([-7, -1, 0, 1.5, -9], [-0.1, 3, 6, 10, -0.5], (150, 5)):
        rate, noise, steps, size, beta = draw.tolist()
        at = DPSGD(rate, noise, int(steps))._noisy_sums(int(size)), int(size), beta
        shares.append(poisson_floor(*at) / poisson_bound(*at))
    assert 0.9 < max(shares) <= 1


@pytest.mark.parametrize("rate", [1e-4, 0.01, 0.1, 0.15, 0.2])
@pytest.mark.parametrize("size", [30, 3000, 30_000])
def test_skipping_a_search_never_changes_the_answer(rate, size):
    run, at = DPSGD(rate, 15, 80), {"dataset_size": size, "beta": 0.025}
    assert least_bound(run, **at) == proven_bounds(run, **at).least


@dataclass(frozen=True)
class Sorted(FixedBatches):
    """A subclass that has declared nothing."""


def assuming(**assumed):
    return Assumptions(**assumed).for_steps(0.05, 3, 200)


@pytest.mark.parametrize(
    "mechanism",
    [
        Gaussian(3),
        compose(RUN, Gaussian(3)),
        compose(RUN, DPSGD(0.05, 3, 200, microbatching=True), repeat=2),
        dpscope.best_of(RUN, mean_runs=3),
        compose(RUN, dpscope.best_of(RUN, mean_runs=3)),
        dpscope.DPFTRL(dpscope.Tree(), 3, 20, participations=2),
        assuming(sampling=Sorted()),
        assuming(sampling="zcdp"),
        assuming(sampling="fixed", microbatching=True),
        assuming(sampling=dpscope.TruncatedPoisson(dataset_size=4000, max_batch=300)),
        assuming(tuning=Tuning(0), runs=3),
        assuming(spent=dpscope.Laplace(8)),
    ],
    ids=lambda mechanism: type(mechanism).__name__,
)
def test_anything_but_noisy_sums_keeps_bound_a(mechanism):
    found = proven_bounds(mechanism, **ASKED)
    assert (found.any_batches, found.poisson_batches, found.least.name) == (None, None, "A")


@pytest.mark.parametrize(
    ("other", "passes"),
    [
        (DPSGD(1, 5, 2), 2),
        (DPSGD(0.1, 5, 11, sampling="fixed"), 2),
        (DPSGD(0.1, 5, 11, sampling=dpscope.BallsInBins()), 2),
        (DPSGD(0.10001, 5, 10, sampling=dpscope.WithoutReplacement()), 10 * 401 / 4000),
    ],
    ids=str,
)
def test_one_part_that_is_not_poisson_sampled_rules_out_bound_e(other, passes):
    found = proven_bounds(compose(RUN, other), **ASKED)
    expected = laws_information.bound_d([(0.05, 3, 200), (1, 5, passes)], *ASKED.values())
    assert (found.any_batches, found.poisson_batches) == (pytest.approx(expected, rel=1e-8), None)


def test_runs_and_earlier_training_add_their_steps():
    whole = proven_bounds(DPSGD(0.05, 3, 600), **ASKED)
    for same in (compose(RUN, repeat=3), compose(RUN, RUN, RUN), assuming(runs=2, spent=RUN)):
        assert proven_bounds(same, **ASKED)[2:] == pytest.approx(whole[2:], rel=1e-9)


def test_a_long_schedule_is_pooled_on_the_safe_side():
    rates, noises = np.linspace(0.02, 0.05, 2000), np.linspace(4, 2, 2000)
    sums = poisson_sums(Phases(rates, noises, np.ones(2000, int)))
    # The safest step of each eighth stands for all of it, which understates the run.
    safer = tuple(zip(rates[::250], noises[::250], [250] * 8, strict=True))
    least = laws_information.bound_e(safer, 4000, 0.025)
    assert least < poisson_bound(sums, 4000, 0.025) < 1.5 * least


def test_no_noise_and_too_few_records():
    assert proven_bounds(DPSGD(0.1, 0, 10), **ASKED) == (math.inf, None, math.inf, math.inf)
    for size, rate in ((1, 0.1), (2, 0.1), (100, 0.99)):
        assert (
            proven_bounds(DPSGD(rate, 3, 10), dataset_size=size, beta=0.025).poisson_batches is None
        )
