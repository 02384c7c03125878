import itertools

import numpy as np
import pytest
from scipy.stats import norm

import dpscope
from dpscope import DPSGD, Gaussian, Laplace, delta_divergence
from dpscope.comparison.divergence import DIVERGENCE_ERROR, extra_success
from tests import oracles
from tests.cases import random_runs, reference

RUNS = random_runs(8, seed=0, q=(1e-3, 1), sigma=(0.6, 10), steps=(1, 3000))


@pytest.mark.parametrize("case", reference("accounting")["delta_divergence"], ids=str)
def test_reference_values(case):
    a, b = (getattr(dpscope, name)(*arguments) for name, *arguments in (case["a"], case["b"]))
    assert delta_divergence(a, b) == pytest.approx(case["value"], abs=DIVERGENCE_ERROR)


def test_two_gaussians_differ_most_at_an_even_prior():
    exact = norm.cdf(1) - norm.cdf(0.25)
    assert delta_divergence(Gaussian(2), Gaussian(0.5)) == pytest.approx(exact, abs=1e-6)


def test_it_is_the_least_shift_between_the_closed_form_curves():
    fpr = np.linspace(0, 1, 20_001)

    def fits(shift):
        shifted = oracles.laplace_fnr(1 / 0.8, np.minimum(fpr + shift, 1)) - shift
        return (shifted <= norm.cdf(norm.isf(fpr) - 1 / 0.9)).all()

    found = delta_divergence(Laplace(0.8), Gaussian(0.9))
    assert fits(found + 1e-5)
    assert not fits(found - 1e-5)


@pytest.mark.parametrize("run", RUNS, ids=str)
def test_more_noise_costs_nothing(run):
    noisier = DPSGD(run.sampling_rate, 1.2 * run.noise_multiplier, run.steps)
    assert delta_divergence(run, run) == pytest.approx(0, abs=1e-15)
    assert delta_divergence(run, noisier) < 1e-9
    assert delta_divergence(noisier, run) > 0


def test_triangle_inequality():
    for a, b, c in itertools.permutations(RUNS[:5], 3):
        assert delta_divergence(a, c) <= delta_divergence(a, b) + delta_divergence(b, c) + 1e-9


def test_it_is_the_peak_of_the_gap_over_priors():
    priors = np.linspace(0, 1, 20_001)
    for a, b in itertools.permutations([*RUNS[:3], Laplace(1), DPSGD(0.1, 0, 2)], 2):
        assert delta_divergence(a, b) == pytest.approx(extra_success(a, b, priors).max(), abs=5e-5)
