import itertools
import math

import numpy as np
import pytest
from scipy.stats import beta, norm

import dpscope
from dpscope import (
    DPSGD,
    Gaussian,
    Laplace,
    RandomizedResponse,
    WorstCase,
    compose,
    delta_divergence,
)
from dpscope.measures.berry_esseen import PRIORS, berry_esseen_bound, normal_limit
from dpscope.measures.divergence import DIVERGENCE_ERROR, bayes_error, extra_success
from dpscope.mechanisms import loss_of
from tests import oracles
from tests.cases import log_uniform, random_runs, reference

RUNS = random_runs(8, seed=0, q=(1e-3, 1), sigma=(0.6, 10), steps=(1, 3000))


def random_mechanisms(count, seed):
    """Each kind alone, then compositions of two kinds."""
    generator = np.random.default_rng(seed)
    kinds = [
        lambda x: Gaussian(3 * x),
        lambda x: Laplace(3 * x),
        lambda x: RandomizedResponse(x / 3),
        lambda x: WorstCase(x / 3, 1e-3),
        lambda x: DPSGD(0.02, x, 100),
        lambda x: DPSGD(0.1, 2 * x, 20, neighbours="replace"),
    ]
    singles = [kind(log_uniform(generator, 0.6, 3)) for kind in kinds]
    pairs = (generator.choice(4 + 1, 2, replace=False) for _ in range(count - len(kinds)))
    return singles + [
        compose(singles[i], singles[j], repeat=generator.integers(1, 5)) for i, j in pairs
    ]


MIXED = random_mechanisms(10, seed=1)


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
    for a, b, c in itertools.permutations(RUNS[:3] + MIXED, 3):
        assert delta_divergence(a, c) <= delta_divergence(a, b) + delta_divergence(b, c) + 1e-9


def test_it_is_the_peak_of_the_gap_over_priors():
    priors = np.linspace(0, 1, 20_001)
    for a, b in itertools.permutations([*RUNS[:3], Laplace(1), DPSGD(0.1, 0, 2)], 2):
        assert delta_divergence(a, b) == pytest.approx(extra_success(a, b, priors).max(), abs=5e-5)


def test_the_shift_form_agrees_with_the_bayes_error_form():
    """Both are worked out here from the trade-off curves alone."""
    fpr, priors = np.linspace(0, 1, 20_001), np.linspace(0, 1, 2001)[:, None]
    curves = {each: dpscope.tradeoff(each, fpr=fpr) for each in MIXED}
    errors = {m: (priors * fpr[::5] + (1 - priors) * f[::5]).min(axis=1) for m, f in curves.items()}
    for a, b in itertools.permutations(MIXED, 2):
        low, high = 0, 0.5
        for _ in range(20):
            shift = (low + high) / 2
            fits = (np.interp(fpr + shift, fpr, curves[a]) - shift <= curves[b] + 1e-9).all()
            low, high = (low, shift) if fits else (shift, high)
        assert high == pytest.approx((errors[a] - errors[b]).max(), abs=3e-4)
        assert high == pytest.approx(delta_divergence(a, b), abs=1e-4)


@pytest.mark.parametrize(
    ("noisy", "noisier"),
    [
        (Gaussian(1), Gaussian(1.01)),
        (Laplace(1), Laplace(1.01)),
        (RandomizedResponse(1), RandomizedResponse(0.99)),
        (WorstCase(1, 1e-3), WorstCase(1, 1e-4)),
        (RandomizedResponse(1), Laplace(1)),
        (WorstCase(2.4, 1e-5), DPSGD(256 / 60_000, 1.1, 14_063)),
    ],
)
def test_a_dominant_mechanism_costs_nothing_alone_or_composed(noisy, noisier):
    assert delta_divergence(noisy, noisy) == pytest.approx(0, abs=1e-15)
    assert delta_divergence(noisy, noisier) < 1e-9 < delta_divergence(noisier, noisy)
    for other in MIXED[:5]:
        assert delta_divergence(compose(noisy, other), compose(noisier, other)) < 1e-4


@pytest.mark.parametrize(
    ("name", "density"),
    [
        ("uniform", np.ones_like),
        ("jeffreys", beta(0.5, 0.5).pdf),
        ("u_quadratic", lambda p: 3 * (2 * p - 1) ** 2),
    ],
)
def test_hyper_priors_weight_the_closed_form_gap(name, density):
    priors = np.linspace(0, 0.5, 20_001)[1:]
    odds = np.log((1 - priors) / priors)
    gaussian = priors * norm.cdf(odds - 0.5) + (1 - priors) * norm.sf(odds + 0.5)
    laplace = priors * np.exp(np.minimum(odds - 1, 0) / 2)
    for a, b, gap in [
        (Gaussian(1), Laplace(1), gaussian - laplace),
        (Laplace(1), Gaussian(1), laplace - gaussian),
    ]:
        expected = (density(priors) * gap).max()
        assert delta_divergence(a, b, hyper_prior=name) == pytest.approx(expected, abs=1e-5)
    with pytest.raises(ValueError, match="hyper_prior must be uniform or"):
        delta_divergence(a, b, hyper_prior="flat")


def listed_error(with_record, without, priors):
    """The Bayes error of the worse direction, from the chance of every output."""
    errors = [
        np.minimum(np.outer(pi, with_record), np.outer(1 - pi, without)).sum(axis=1)
        for pi in (priors, 1 - priors)
    ]
    return np.minimum(*errors)


def gaussian_outputs(sigma):
    edges = np.concatenate([[-np.inf], np.linspace(-6 * sigma, 1 + 6 * sigma, 600), [np.inf]])
    return [np.diff(norm.cdf(edges, centre, sigma)) for centre in (1, 0)]


def worst_outputs(epsilon, delta):
    truth = (1 - delta) / (1 + math.exp(-epsilon))
    chances = np.array([delta, truth, 1 - delta - truth, 0])
    return [chances, chances[::-1]]


@pytest.mark.parametrize(
    ("noiseless", "sums"),
    [
        (DPSGD(0.5, 0, 1), [[0, 0.5, 0.5], [0, 1, 0]]),
        (DPSGD(0.01, 0, 3), [[0, 0.99**3, 1 - 0.99**3], [0, 1, 0]]),
        (DPSGD(0.9, 0, 1), [[0, 0.1, 0.9], [0, 1, 0]]),
        (DPSGD(0.5, 0, 1, neighbours="replace"), [[0, 0.5, 0.5], [0.5, 0.5, 0]]),
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("other", "outputs"),
    [
        (Gaussian(1), gaussian_outputs(1)),
        (Gaussian(0.3), gaussian_outputs(0.3)),
        (RandomizedResponse(math.log(2)), worst_outputs(math.log(2), 0)),
        (WorstCase(2, 0.1), worst_outputs(2, 0.1)),
    ],
    ids=["gaussian", "little noise", "response", "worst"],
)
def test_a_noiseless_part_against_a_list_of_all_outputs(noiseless, sums, other, outputs):
    whole, priors = compose(noiseless, other), np.linspace(0, 0.5, 1001)[1:]
    exact = listed_error(*map(np.kron, sums, outputs), priors)
    shortfall = exact - bayes_error(whole, priors)
    assert -1e-12 <= shortfall.min() <= shortfall.max() <= 2e-5
    cost = (listed_error(*outputs, priors) - exact).max()
    assert delta_divergence(other, whole) == pytest.approx(cost, abs=DIVERGENCE_ERROR)
    errors, tolerance = normal_limit(loss_of(whole))
    assert np.abs(errors[1::2] - exact).max() <= tolerance + 2e-5


def test_no_cost_has_no_sign():
    extremes = [Gaussian(0), Gaussian(0.01), Laplace(0.01), RandomizedResponse(0), DPSGD(0.1, 0, 9)]
    for a, b in itertools.product(MIXED + extremes, repeat=2):
        assert math.copysign(1, delta_divergence(a, b)) == 1


@pytest.mark.parametrize("copies", [1, 30, 1000])
def test_the_berry_esseen_bound_holds(copies):
    faint = [
        Laplace(40),
        RandomizedResponse(0.03),
        DPSGD(0.2, 9, 2, group_size=2),
        DPSGD(0.1, 0, 1),
    ]
    many = [compose(each, repeat=copies) for each in MIXED[:7] + faint]
    for each in many:
        errors, tolerance = normal_limit(loss_of(each))
        assert np.abs(errors - bayes_error(each, PRIORS)).max() <= tolerance + 2e-4
    for a, b in itertools.permutations(many, 2):
        assert delta_divergence(a, b) <= berry_esseen_bound(a, b)


def test_the_berry_esseen_tolerance():
    assert round(normal_limit(loss_of(DPSGD(0.01, 0.5415, 500))).tolerance, 2) == 0.53
    truth = math.exp(0.1) / (1 + math.exp(0.1))
    exact = 0.56 * (truth**2 + (1 - truth) ** 2) / math.sqrt(400 * truth * (1 - truth))
    found = normal_limit(loss_of(compose(RandomizedResponse(0.1), repeat=400))).tolerance
    assert found == pytest.approx(exact)


def test_runs_of_millions_of_steps_differ_as_their_gaussian_limits_predict():
    a, b = DPSGD(0.002, 4, 2_000_000), DPSGD(0.004, 6, 3_000_000)
    mu_a, mu_b = (
        run.sampling_rate * math.sqrt(run.steps * math.expm1(run.noise_multiplier**-2))
        for run in (a, b)
    )
    predicted = norm.cdf(mu_b / 2) - norm.cdf(mu_a / 2)
    tolerance = sum(normal_limit(loss_of(run)).tolerance for run in (a, b))
    assert tolerance < 0.002 < 0.05 < predicted
    assert delta_divergence(a, b) == pytest.approx(predicted, abs=tolerance)
    assert delta_divergence(a, b) <= berry_esseen_bound(a, b) <= predicted + 2 * tolerance
    assert delta_divergence(b, a) <= berry_esseen_bound(b, a) <= 2 * tolerance
