import math

import numpy as np
import pytest
from dp_accounting.pld import privacy_loss_distribution
from scipy.stats import norm

import dpscope
from dpscope import DPSGD, Gaussian, Laplace
from dpscope.measures.attack_risk import implied_tradeoff
from dpscope.measures.distribution import delta_bounds, loss_density
from dpscope.mechanisms import loss_of
from tests import oracles
from tests.cases import label, random_runs, reference, run_of

RATES = np.concatenate([[0], np.geomspace(1e-9, 0.01, 30), np.linspace(0.02, 1, 50)])
MECHANISMS = [
    Gaussian(1),
    Gaussian(0.01),
    Laplace(0.5),
    DPSGD(0.1, 0, 3),
    DPSGD(0.01, 0.8, 500, neighbours="replace"),
    DPSGD(0.01, 2, 500, group_size=5),
    DPSGD(0.01, 9, 500, sampling="fixed"),
    dpscope.compose(Laplace(3), Gaussian(4), DPSGD(0.02, 1, 100), repeat=2),
    dpscope.compose(Gaussian(2), DPSGD(0.1, 0, 3)),
    *random_runs(25, seed=0),
]


@pytest.mark.parametrize("case", reference("accounting")["curves"], ids=label)
def test_reference_values(case):
    run = run_of(case)
    assert dpscope.information_leakage(run) == pytest.approx(case["leakage_nats"], rel=1e-6)
    found = [dpscope.advantage(run), *(1 - dpscope.tradeoff(run, fpr=case["fpr"]))]
    np.testing.assert_allclose(found, [case["advantage"], *case["tpr"]], rtol=3e-3, atol=1e-5)


@pytest.mark.parametrize("sigma", [0.1, 0.5, 1, 10, 1e4])
def test_gaussian_curve(sigma):
    gap = norm.cdf(norm.isf(RATES) - 1 / sigma) - dpscope.tradeoff(Gaussian(sigma), fpr=RATES)
    assert gap.min() >= 0
    assert gap.max() < 1e-6
    assert dpscope.advantage(Gaussian(sigma)) == pytest.approx(2 * norm.cdf(0.5 / sigma) - 1)
    assert dpscope.information_leakage(Gaussian(sigma)) == pytest.approx(0.5 / sigma**2)


@pytest.mark.parametrize("scale", [0.1, 0.7, 1, 30])
def test_laplace_curve_with_its_corners(scale):
    rates = np.append(RATES, [0.5, math.exp(-1 / scale) / 2])
    gap = oracles.laplace_fnr(1 / scale, rates) - dpscope.tradeoff(Laplace(scale), fpr=rates)
    assert gap.min() >= 0
    assert gap.max() < 1e-6
    kl = 1 / scale + math.exp(-1 / scale) - 1
    assert dpscope.information_leakage(Laplace(scale)) == pytest.approx(kl)


@pytest.mark.parametrize("run", random_runs(12, seed=1, q=(1e-6, 1), sigma=(0.02, 1e4)), ids=str)
def test_leakage_is_just_above_the_exact_divergence(run):
    exact = run.steps * oracles.one_step_kl(run.sampling_rate, run.noise_multiplier)
    assert exact <= dpscope.information_leakage(run) <= exact * (1 + 1e-6)


def test_each_direction_of_one_step():
    curves, epsilons = loss_of(DPSGD(0.6, 0.8, 1)).curves(), np.linspace(0, 3, 31)
    exact = np.array([oracles.one_step_deltas(0.6, 0.8, e) for e in epsilons], float)
    for curve, truth in zip((curves.remove, curves.add), exact.T, strict=True):
        assert (curve.at(epsilons) >= truth).all()
        assert curve.at(epsilons) == pytest.approx(truth, abs=1e-4)


def test_a_whole_curve_agrees_with_dp_accounting():
    step = privacy_loss_distribution.from_gaussian_mechanism(0.9, sampling_prob=0.05)
    epsilons = np.linspace(0, 6, 25)
    theirs = step.self_compose(200).get_delta_for_epsilon(epsilons)
    ours = loss_of(DPSGD(0.05, 0.9, 200)).curves().worst.at(epsilons)
    assert ours == pytest.approx(theirs, rel=5e-3)


def test_a_simulated_best_attack_reaches_the_curve_but_never_beats_it():
    q, sigma, steps, trials = 0.2, 1.0, 20, 100_000
    generator = np.random.default_rng(0)
    without = generator.normal(0, sigma, (trials, steps))
    with_record = generator.normal(0, sigma, (trials, steps)) + (
        generator.random((trials, steps)) < q
    )
    out, member = (
        np.log(1 - q + q * np.exp((x - 0.5) / sigma**2)).sum(axis=1) for x in (without, with_record)
    )
    fpr = np.array([0.01, 0.05, 0.2])
    missed = (member[:, None] <= np.quantile(out, 1 - fpr)).mean(axis=0)
    assert missed == pytest.approx(dpscope.tradeoff(DPSGD(q, sigma, steps), fpr=fpr), abs=0.008)


def test_without_noise_only_unsampled_records_hide():
    assert dpscope.advantage(DPSGD(0.1, 0, 3)) == pytest.approx(1 - 0.9**3)
    assert dpscope.tradeoff(DPSGD(0.1, 0, 3), fpr=0.2) == pytest.approx(0.9**3 - 0.2)


@pytest.mark.parametrize("mechanism", MECHANISMS, ids=str)
def test_every_mechanism_has_a_lawful_curve(mechanism):
    fpr = np.linspace(0, 1, 201)
    fnr = dpscope.tradeoff(mechanism, fpr=fpr)
    assert (fnr >= 0).all()
    assert (fnr <= 1 - fpr).all()
    assert (np.diff(fnr, 2) >= -1e-9).all()
    assert (1 - fnr - fpr).max() <= dpscope.advantage(mechanism) + 1e-9
    epsilon = dpscope.epsilon(mechanism, delta=1e-5)
    assert (implied_tradeoff(epsilon=epsilon, delta=1e-5, fpr=fpr) <= fnr + 1e-6).all()


def test_scalars_and_arrays_alike():
    assert type(dpscope.tradeoff(Gaussian(1), fpr=0.1)) is float
    table = dpscope.tradeoff(Gaussian(1), fpr=[[0.1, 0], [1, 0.5]])
    assert table.shape == (2, 2)
    assert table[0, 0] == dpscope.tradeoff(Gaussian(1), fpr=0.1)
    assert dpscope.tradeoff(Gaussian(1), fpr=[]).shape == (0,)


def test_mu_is_exact_for_a_gaussian_and_infinite_without_noise():
    found = dpscope.gaussian_dp(DPSGD(1, 4, 9))
    assert (found.mu, found.regret) == (pytest.approx(0.75), 0)
    assert dpscope.gaussian_dp(DPSGD(1e-6, 0, 1)).mu == math.inf
    assert dpscope.gaussian_dp(DPSGD(0.5, 0.3, 10_000)).mu == math.inf


@pytest.mark.parametrize(
    ("sigma", "steps"), [(1e4, 1), (30, 100), (30, 10_000), (10, 10_000), (300, 10**6)]
)
def test_mu_from_the_grid_meets_the_closed_form(sigma, steps):
    exact, found = math.sqrt(steps) / sigma, dpscope.gaussian_dp(DPSGD(1 - 1e-12, sigma, steps))
    assert exact <= found.mu <= exact * 1.002
    assert found.regret < 1e-3


@pytest.mark.parametrize("scale", [0.3, 1, 10])
def test_mu_and_regret_of_laplace_noise(scale):
    fpr = norm.cdf(np.linspace(norm.ppf(1e-10), 0, 20_001))
    fnr = oracles.laplace_fnr(1 / scale, fpr)
    exact, found = np.max(norm.isf(fpr) - norm.ppf(fnr)), dpscope.gaussian_dp(Laplace(scale))
    assert exact <= found.mu <= exact * 1.001
    gap = dpscope.delta_divergence(Laplace(scale), Gaussian(1 / found.mu))
    assert found.regret == pytest.approx(gap)


def test_mu_is_set_by_the_rarest_errors_of_one_sampled_step():
    q, sigma, z = 0.01, 1.0, norm.isf(1e-10)
    exact = z - norm.isf((1 - q) * 1e-10 + q * norm.sf(z - 1 / sigma))
    assert exact <= dpscope.gaussian_dp(DPSGD(q, sigma, 1)).mu <= exact * 1.002


@pytest.mark.parametrize("mu", [0.01, 1, 30])
def test_the_loss_of_a_gaussian_is_drawn_normal(mu):
    losses, density = loss_density(Gaussian(1 / mu), reaching=0)
    assert density == pytest.approx(norm.pdf(losses, mu**2 / 2, mu), abs=0.02 / mu)


def test_the_profile_stays_sharp_at_a_tiny_delta():
    run = DPSGD(0.01, 1, 5000)
    (delta,) = delta_bounds(run, np.array([10.0]), delta=1e-20)
    assert 1 <= delta / oracles.contour_delta(0.01, 1, 5000, 10.0) <= 1.05
