import math

import mpmath as mp
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from scipy.stats import binom, norm

import dpscope
from dpscope import DPSGD, Gaussian, Laplace, max_information, risk_bound
from dpscope.core.binary_kl import kl_upper_limit
from dpscope.generalization.information import least_bound, proven_bounds, published, pure_dp
from dpscope.generalization.risk import Risks, pac_bayes
from dpscope.mechanisms import as_run
from tests.cases import label, random_runs, reference, run_of

OPENING = DPSGD.from_training(dataset_size=60_000, batch_size=256, epochs=60, noise_multiplier=1.1)


@pytest.mark.parametrize("case", reference("generalization")["bound_a"], ids=label)
def test_reference_values(case):
    asked = {"dataset_size": case["dataset_size"], "beta": case["beta"]}
    kappa = proven_bounds(run_of(case), **asked).any_run
    assert 0.995 * case["kappa"] <= kappa <= 1.03 * case["kappa"]


@pytest.mark.parametrize("case", reference("generalization")["fixed_batches"])
def test_reference_values_for_fixed_batches(case):
    per_epoch = case["steps_per_epoch"]
    run = DPSGD(
        1 / per_epoch, case["noise_multiplier"], case["epochs"] * per_epoch, sampling="fixed"
    )
    asked = {"dataset_size": per_epoch * case["batch_size"], "beta": case["beta"]}
    proven = proven_bounds(run, **asked)
    assert published(as_run(run), **asked) == pytest.approx(case["published"], rel=1e-3)
    assert proven.one_epoch == (
        pytest.approx(case["one_epoch"], rel=1e-3) if case["epochs"] == 1 else None
    )
    assert max_information(run, **asked) == min(nats for nats in proven if nats)


def test_bounds_for_fixed_batches_apply_only_under_their_assumptions():
    asked = {"dataset_size": 1000, "beta": 0.025}
    one_pass = DPSGD(0.1, 30, 10, sampling="fixed")
    assert proven_bounds(one_pass, **asked).one_epoch
    for other in (
        DPSGD(0.1, 30, 10),
        DPSGD(0.1, 30, 11, sampling="fixed"),
        dpscope.compose(one_pass, repeat=2),
    ):
        assert proven_bounds(other, **asked).one_epoch is None
    assert published(as_run(DPSGD(0.1, 30, 10)), **asked) is None
    assert max_information(DPSGD(0.1, 0, 10, sampling="fixed"), **asked) == math.inf


def test_one_epoch_pays_for_its_short_batch():
    run = DPSGD.from_training(
        dataset_size=1000, batch_size=400, epochs=1, noise_multiplier=3, sampling="fixed"
    )
    rates = np.linspace(1e-4, 0.02, 20_000)[:, None]
    loads = rates * (1 + rates) * np.array([400, 400, 200]) / 9
    costs = math.log(80) - np.log1p(-loads).sum(axis=1) / 2
    found = proven_bounds(run, dataset_size=1000, beta=0.025).one_epoch
    assert found == pytest.approx(np.min(costs / rates[:, 0]) + math.log(80), rel=1e-6)


def test_the_pure_bound_in_closed_form():
    assert pure_dp(epsilon=0.1, dataset_size=800, beta=2 / math.e) == pytest.approx(4 + 2)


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
    found = proven_bounds(DPSGD(q, sigma, 1), dataset_size=size, beta=0.01).any_run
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


@pytest.mark.parametrize("sigma", [0.3, 2, 30])
@pytest.mark.parametrize("batch", [1, 10, 100])
def test_bounds_the_density_of_noisy_batch_sums(batch, sigma):
    """Each record is a fair ±1, and each batch's sum is released with Gaussian noise."""
    generator, size, heads = np.random.default_rng(0), 200, np.arange(batch + 1)
    sums = 2 * generator.binomial(batch, 0.5, (4000, size // batch)) - batch
    outputs = sums + generator.normal(0, sigma, sums.shape)
    each = norm.logpdf(outputs[..., None], 2 * heads - batch, sigma) + binom.logpmf(
        heads, batch, 0.5
    )
    density = (norm.logpdf(outputs, sums, sigma) - logsumexp(each, axis=-1)).sum(axis=1)
    run = DPSGD(batch / size, sigma, size // batch, sampling="fixed")
    for beta in (0.01, 0.5):
        found = proven_bounds(run, dataset_size=size, beta=beta)
        assert np.quantile(density, 1 - beta) < found.least.nats


def test_it_is_finite_and_at_least_the_total_leakage_across_the_limits():
    for run in random_runs(40, seed=0, q=(1e-6, 1), sigma=(0.01, 1e4)):
        small, large = (max_information(run, dataset_size=size) for size in (1, 10**9))
        assert dpscope.information_leakage(run) <= small <= large < math.inf, run
        assert large >= 10**9 * dpscope.information_leakage(run), run


def test_the_opening_run():
    assert round(risk_bound(OPENING, dataset_size=60_000, training_error=0.1), 3) == 0.388
    assert (
        round(Risks(mechanism=OPENING, runs=1, dataset_size=1, confidence=0.95).average(0.1), 2)
        == 0.35
    )


def exact_kl(p, q):
    return sum(a * mp.log(a / b) for a, b in ((mp.mpf(p), q), (1 - mp.mpf(p), 1 - mp.mpf(q))) if a)


def test_the_risk_bound_spends_exactly_its_budget():
    run = DPSGD(0.2, 25.8, 60)
    risk = risk_bound(run, dataset_size=10_000, training_error=0.25, confidence=0.9)
    kappa = max_information(run, dataset_size=10_000, beta=0.05)
    assert float(exact_kl(0.25, risk)) == pytest.approx((kappa + math.log(4 * 100 / 0.1)) / 10_000)


def test_the_papers_mnist_row():
    assert round(pac_bayes(0.12, 42 + 5020, dataset_size=60_000, failure=0.025), 3) == 0.292


def test_a_posterior_pays_for_its_kl():
    run, asked = DPSGD(0.2, 25.8, 60), {"dataset_size": 10_000, "confidence": 0.95}
    model, posterior = (
        risk_bound(run, training_error=0.25, posterior_kl=kl, **asked) for kl in (0, 500)
    )
    assert float(exact_kl(0.25, posterior) - exact_kl(0.25, model)) == pytest.approx(0.05)
    risks = Risks(mechanism=run, runs=1, **asked)
    assert (risks.bound(0.25), risks.bound(0.25, 500)) == pytest.approx((model, posterior))
    assert risks.kappa_for(model, 0.25) == pytest.approx(max_information(run, dataset_size=10_000))
    with pytest.raises(ValueError, match="posterior_kl must"):
        risk_bound(run, training_error=0.25, posterior_kl=math.nan, **asked)


@pytest.mark.parametrize("runs", [20, 100_000])
def test_the_best_of_many_runs_on_random_labels_is_still_covered(runs):
    """Under this much noise each model guesses, so its true error is one half."""
    mechanism = dpscope.compose(DPSGD(0.1, 1e4, 1), repeat=runs)
    risks = Risks(mechanism=mechanism, runs=runs, dataset_size=1000, confidence=0.95)
    mistakes = np.arange(1001)
    all_above = binom.sf(mistakes, 1000, 0.5) ** runs
    assert risks.bound(mistakes[all_above < 0.95][0] / 1000) >= 0.5
    assert risks.average(all_above.sum() / 1000) >= 0.5


@pytest.mark.parametrize("observed", [0, 1e-9, 0.12, 0.9])
@pytest.mark.parametrize("budget", [1e-14, 1e-3, 0.5])
def test_the_kl_inverse_errs_upwards_only(observed, budget):
    with mp.workdps(50):
        spent = exact_kl(observed, kl_upper_limit(observed, budget))
    assert budget <= spent <= budget * (1 + 1e-9) + 2e-15


def test_the_kl_inverse_at_its_ends():
    assert (
        kl_upper_limit(1, 0.1)
        == kl_upper_limit(0.1, math.inf)
        == kl_upper_limit(0.1, math.nan)
        == 1
    )


@pytest.mark.parametrize("run", random_runs(12, seed=5, steps=(1, 1e5)), ids=str)
def test_skipping_the_search_for_bound_a_never_changes_the_least_bound(run):
    asked = {"dataset_size": 60_000, "beta": 0.025}
    assert least_bound(run, **asked) == proven_bounds(run, **asked).least
