import math

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm

import dpscope
from dpscope import DPSGD, Gaussian, Laplace, max_information, risk_bound
from dpscope.binary_kl import kl_upper_limit
from dpscope.generalization.risk import average_risk_bound
from tests.cases import label, random_runs, reference, run_of

OPENING = DPSGD.from_training(dataset_size=60_000, batch_size=256, epochs=60, noise_multiplier=1.1)


@pytest.mark.parametrize("case", reference("generalization")["bound_a"], ids=label)
def test_reference_values(case):
    kappa = max_information(run_of(case), dataset_size=case["dataset_size"], beta=case["beta"])
    assert 0.995 * case["kappa"] <= kappa <= 1.03 * case["kappa"]


def direct_bound_a(losses, weights, size, beta):
    """The definition, on a fine quadrature of the loss, minimised by a general optimiser."""

    def kappa(point):
        rate, beta_2 = 10 * expit(point[0]), beta * expit(point[1])
        psi = np.expm1(rate * losses) / rate + np.expm1(-losses)
        order = np.argsort(-psi)
        threshold = psi[order][np.searchsorted(np.cumsum(weights[order]), beta_2)]
        cvar = threshold + weights @ np.maximum(psi - threshold, 0) / beta_2
        return size * cvar - math.log(beta - beta_2) / rate

    return minimize(kappa, [-6, 1], method="Nelder-Mead", options={"xatol": 0.01}).fun


@pytest.mark.parametrize(
    ("q", "sigma", "size"), [(1, 0.3, 500), (1, 30, 10**5), (0.02, 0.6, 10**4)]
)
def test_just_above_the_definition_for_one_step(q, sigma, size):
    x = np.linspace(-12 * sigma, 1 + 12 * sigma, 20_000)
    ratios = 1 - q + q * np.exp((x - 0.5) / sigma**2)
    weights = ratios * norm.pdf(x / sigma)
    direct = direct_bound_a(np.log(ratios), weights / weights.sum(), size, 0.01)
    found = max_information(DPSGD(q, sigma, 1), dataset_size=size, beta=0.01)
    assert direct <= found <= 1.01 * direct


@pytest.mark.parametrize(("scale", "size"), [(1, 1000), (100, 60_000)])
def test_just_above_the_definition_for_laplace_noise(scale, size):
    x = np.linspace(0, 1, 5001)[:-1] + 1e-4
    density = np.exp((x - 1) / scale) / (2 * scale)
    weights = np.append(density / len(x), [0.5, math.exp(-1 / scale) / 2])
    direct = direct_bound_a(np.append(2 * x - 1, [1, -1]) / scale, weights, size, 0.025)
    assert direct <= max_information(Laplace(scale), dataset_size=size, beta=0.025) <= 1.01 * direct


@pytest.mark.parametrize("sigma", [0.5, 3, 30])
def test_bounds_a_simulated_information_density(sigma):
    """Each record is a fair bit, released with Gaussian noise. Removing it sends a 0."""
    generator, size = np.random.default_rng(0), 200
    bits = generator.integers(0, 2, (10_000, size))
    outputs = bits + generator.normal(0, sigma, bits.shape)
    mixture = (norm.pdf(outputs, 0, sigma) + norm.pdf(outputs, 1, sigma)) / 2
    density = np.log(norm.pdf(outputs, bits, sigma) / mixture).sum(axis=1)
    assert np.quantile(density, 0.95) < max_information(
        Gaussian(sigma), dataset_size=size, beta=0.05
    )


def test_it_is_finite_and_at_least_the_total_leakage_across_the_limits():
    for run in random_runs(40, seed=0, q=(1e-6, 1), sigma=(0.01, 1e4)):
        small, large = (max_information(run, dataset_size=size) for size in (1, 10**9))
        assert dpscope.information_leakage(run) <= small <= large < math.inf, run
        assert large >= 10**9 * dpscope.information_leakage(run), run


def test_the_opening_run():
    assert round(risk_bound(OPENING, dataset_size=60_000, training_error=0.1), 2) == 0.81
    assert round(average_risk_bound(OPENING, training_error=0.1), 2) == 0.35


def exact_kl(p, q):
    return sum(a * mp.log(a / b) for a, b in ((mp.mpf(p), q), (1 - mp.mpf(p), 1 - mp.mpf(q))) if a)


def test_the_risk_bound_spends_exactly_its_budget():
    run = DPSGD(0.2, 25.8, 60)
    risk = risk_bound(run, dataset_size=10_000, training_error=0.25, confidence=0.9)
    kappa = max_information(run, dataset_size=10_000, beta=0.05)
    assert float(exact_kl(0.25, risk)) == pytest.approx((kappa + math.log(4 * 100 / 0.1)) / 10_000)


@pytest.mark.parametrize("observed", [0, 1e-9, 0.12, 0.9])
@pytest.mark.parametrize("budget", [1e-14, 1e-3, 0.5])
def test_the_kl_inverse_errs_upwards_only(observed, budget):
    with mp.workdps(50):
        spent = exact_kl(observed, kl_upper_limit(observed, budget))
    assert budget <= spent <= budget * (1 + 1e-9) + 2e-15


def test_the_kl_inverse_at_its_ends():
    assert kl_upper_limit(1, 0.1) == kl_upper_limit(0.1, math.inf) == 1
