"""Mechanisms whose loss has point masses, against closed forms, at their corners too."""

import math

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom, norm

import dpscope
from dpscope import Laplace, RandomizedResponse, WorstCase, compose

PROFILE = dpscope.load_profile("fashion-mnist")


def exact_delta(epsilon, *responses):
    """δ(ε) of randomized responses, given as pairs of an ε and a count, by listing all outcomes."""
    losses, masses = np.zeros(1), np.ones(1)
    for each, count in responses:
        truths = np.arange(count + 1)
        losses = np.add.outer(losses, each * (2 * truths - count)).ravel()
        masses = np.outer(masses, binom.pmf(truths, count, expit(each))).ravel()
    return masses @ -np.expm1(np.minimum(epsilon - losses, 0))


@pytest.mark.parametrize("epsilon", [0, 1e-4, 0.3, 1, math.log(3), 8, 100])
@pytest.mark.parametrize("delta", [0, 1e-5, 0.3])
def test_the_worst_case_has_the_curve_that_its_guarantee_allows(epsilon, delta):
    corner = (1 - delta) / (1 + math.exp(epsilon))
    fpr = np.concatenate(
        [np.linspace(0, 1, 101), corner * np.array([0.999, 1, 1.001]), [1 - delta]]
    )
    lines = [0 * fpr, 1 - delta - math.exp(epsilon) * fpr, math.exp(-epsilon) * (1 - delta - fpr)]
    mechanisms = [WorstCase(epsilon, delta), *([] if delta else [RandomizedResponse(epsilon)])]
    for mechanism in mechanisms:
        gap = np.max(lines, axis=0) - dpscope.tradeoff(mechanism, fpr=fpr)
        assert gap.min() >= 0
        assert gap.max() < 1e-12
        assert dpscope.advantage(mechanism) == pytest.approx(1 - 2 * corner)


@pytest.mark.parametrize("epsilon", [0, 0.01, 1, 30])
def test_the_worst_case_has_its_own_epsilon(epsilon):
    worst = WorstCase(epsilon, 1e-5)
    bounds = dpscope.epsilon_bounds(worst, delta=1e-5)
    assert epsilon * 0.9999 <= bounds.lower <= epsilon <= bounds.upper <= epsilon * (1 + 1e-9)
    assert dpscope.epsilon(worst, delta=0.999e-5) == math.inf
    spare = (0.002 - 1e-5) / (1 - 1e-5)
    exact = max(epsilon + math.log1p(-spare / expit(epsilon)), 0)
    assert exact <= dpscope.epsilon(worst, delta=0.002) <= exact * (1 + 1e-6)


@pytest.mark.parametrize(
    "responses",
    [[(1, 2)], [(0.1, 50)], [(0.01, 10**5)], [(20, 7)], [(1, 1), (0.7, 1)], [(0.3, 9), (1.1, 4)]],
    ids=str,
)
def test_composed_responses_match_the_binomial_sum(responses):
    whole = compose(*(compose(RandomizedResponse(e), repeat=count) for e, count in responses))
    for delta in (1e-12, 1e-5, 0.1):
        bounds = dpscope.epsilon_bounds(whole, delta=delta)
        assert (
            exact_delta(bounds.upper, *responses) <= delta <= exact_delta(bounds.lower, *responses)
        )
        assert bounds.tight
    assert 0 <= dpscope.advantage(whole) - exact_delta(0, *responses) < 1e-5


def test_composed_worst_cases_give_the_optimal_composition_theorem():
    whole, exposed = compose(WorstCase(0.2, 1e-6), repeat=30), 1 - (1 - 1e-6) ** 30
    assert dpscope.epsilon(whole, delta=2.9e-5) == math.inf
    epsilon = dpscope.epsilon(whole, delta=1e-4)
    assert 0.99e-4 <= exposed + (1 - exposed) * exact_delta(epsilon, (0.2, 30)) <= 1e-4
    assert dpscope.epsilon(compose(WorstCase(1, 1e-5), Laplace(2)), delta=1e-5) == pytest.approx(
        1.5
    )


@pytest.mark.parametrize("epsilon", [0, 0.01, 1, 100])
def test_randomized_response_gets_every_measure(epsilon):
    response = RandomizedResponse(epsilon)
    truth = expit(epsilon)
    leakage = (2 * truth - 1) * epsilon
    assert dpscope.information_leakage(response) == pytest.approx(leakage)
    assert dpscope.gaussian_dp(response).mu >= min(2 * norm.ppf(truth), 12) - 1e-12
    floor = dpscope.reconstruction_floor(response, PROFILE).relative_error
    assert (floor > 0) == (epsilon <= 1)
    # One fair bit a record has a known information density, and κ must cover its quantile.
    truths = binom.ppf(0.975, 1000, truth)
    density = truths * math.log(2 * truth) + (1000 - truths) * math.log(2 * expit(-epsilon))
    assert density <= dpscope.max_information(response, dataset_size=1000) < math.inf
    assert 0.1 < dpscope.risk_bound(response, dataset_size=1000, training_error=0.1) <= 1


def test_a_chance_of_exposure_voids_the_information_bounds():
    worst = WorstCase(1, 1e-9)
    assert dpscope.information_leakage(worst) == math.inf
    assert dpscope.reconstruction_floor(worst, PROFILE).relative_error == 0
    assert dpscope.risk_bound(worst, dataset_size=1000, training_error=0.1) == 1
    assert dpscope.gaussian_dp(worst).mu == pytest.approx(2 * norm.ppf(expit(1)), rel=5e-3)
