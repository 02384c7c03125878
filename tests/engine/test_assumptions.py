"""Other sampling, neighbours and units, and the accountants that others quote."""

import math

import numpy as np
import pytest
from dp_accounting import NeighboringRelation, dp_event, pld, rdp
from scipy.stats import binom

import dpscope
from dpscope import DPSGD, Gaussian
from dpscope.core.errors import NotCoveredError
from dpscope.measures.other_accountants import other_epsilons
from dpscope.mechanisms import as_run
from tests import oracles
from tests.cases import event_of, log_uniform, random_runs

OPENING = {"dataset_size": 60_000, "batch_size": 256, "epochs": 60, "noise_multiplier": 1.1}
PROFILE = dpscope.load_profile("fashion-mnist")
RECORD_MEASURES = [
    dpscope.information_leakage,
    lambda run: dpscope.reconstruction_floor(run, PROFILE),
    lambda run: dpscope.max_information(run, dataset_size=1000),
    lambda run: dpscope.risk_bound(run, dataset_size=1000, training_error=0.1),
]


def others(run, runs, delta):
    return other_epsilons(as_run(run).assuming(runs=runs), delta=delta)


def opening(**changes):
    return DPSGD.from_training(**OPENING | changes)


@pytest.mark.parametrize(
    ("changes", "epsilon"),
    [
        ({}, 2.38),
        ({"neighbours": "replace"}, 4.22),
        ({"noise_multiplier": 1.1 / 2}, 14.7),  # Microbatching.
        ({"sampling": "fixed"}, 54.0),
        ({"sampling": "fixed", "neighbours": "replace"}, 158),
    ],
)
def test_the_opening_run_under_each_assumption(changes, epsilon):
    assert float(f"{dpscope.epsilon(opening(**changes), delta=1e-5):.3g}") == epsilon


def test_the_opening_run_under_each_accountant():
    renyi, classic, limit = others(opening(), 1, 1e-5)
    assert (round(renyi, 2), round(classic, 2)) == (2.60, 3.01)
    mu = 256 / 60_000 * math.sqrt(14_063 * math.expm1(1.1**-2))
    assert oracles.one_step_deltas(1, 1 / mu, limit)[0] == pytest.approx(1e-5)
    assert limit < dpscope.epsilon_bounds(opening(), delta=1e-5).lower


def test_the_search_over_orders_finds_what_dp_accounting_does():
    for run in random_runs(12, seed=0, q=(1e-4, 1), sigma=(0.5, 30), steps=(1, 1e5)):
        whole = rdp.RdpAccountant().compose(event_of(run), 3)
        classic = np.min(whole.rdp + math.log(1e6) / (whole.orders - 1))
        found = others(run, 3, 1e-6)
        assert found[:2] == pytest.approx((whole.get_epsilon(1e-6), classic))


def test_other_accountants_say_what_they_do_not_cover(caplog):
    for run in (opening(neighbours="replace"), opening(group_size=2)):
        with pytest.raises(NotCoveredError, match="only one record that is added or removed"):
            others(run, 1, 1e-5)
    assert others(opening(noise_multiplier=0), 1, 1e-5) == (math.inf,) * 3
    fixed = others(opening(sampling="fixed", group_size=2), 1, 1e-5)
    assert fixed == others(DPSGD(1, 0.55, 60), 1, 1e-5)
    assert others(DPSGD(0.5, 1, 1000), 1, 1e-5).renyi > 100
    assert caplog.records == []


def test_a_renyi_bound_lost_to_rounding_is_not_reported():
    for run in random_runs(20, seed=1, q=(1e-6, 1e-5), sigma=(1e3, 1e4)):
        lower = dpscope.epsilon_bounds(run, delta=1e-12).lower
        assert all(bound is None or bound >= lower for bound in others(run, 1, 1e-12)[:2])


@pytest.mark.parametrize(("size", "replaced"), [(1, True), (2, False), (9, False)])
def test_one_step_is_bounded_from_both_sides(size, replaced):
    generator = np.random.default_rng(size)
    for run in random_runs(10, seed=size, q=(1e-6, 1), sigma=(0.02, 1e3)):
        q, sigma, delta = (
            run.sampling_rate,
            run.noise_multiplier,
            log_uniform(generator, 1e-20, 1e-9),
        )
        neighbours = "replace" if replaced else "add_remove"
        step = DPSGD(q, sigma, 1, neighbours=neighbours, group_size=size)
        bounds = dpscope.epsilon_bounds(step, delta=delta)
        at_lower, at_upper = (
            max(oracles.mixture_deltas(q, sigma, epsilon, size=size, replaced=replaced))
            for epsilon in (bounds.lower, bounds.upper)
        )
        assert at_upper <= delta, (step, delta)
        assert at_lower >= delta or bounds.lower == 0, (step, delta)
        assert bounds.tight, (step, delta)


@pytest.mark.parametrize(("q", "sigma", "steps"), [(0.01, 1.5, 1000), (0.4, 6, 50)])
def test_replacing_agrees_with_dp_accounting(q, sigma, steps):
    accountant = pld.PLDAccountant(NeighboringRelation.REPLACE_ONE)
    theirs = accountant.compose(event_of(DPSGD(q, sigma, steps))).get_epsilon(1e-6)
    bounds = dpscope.epsilon_bounds(DPSGD(q, sigma, steps, neighbours="replace"), delta=1e-6)
    assert bounds.lower <= theirs
    assert bounds.upper == pytest.approx(theirs, rel=2e-3)


def test_a_group_agrees_with_dp_accounting():
    step = dp_event.MixtureOfGaussiansDpEvent(3.0, [0, 1, 2, 3], binom.pmf(range(4), 3, 0.05))
    theirs = pld.PLDAccountant(value_discretization_interval=1e-3).compose(step, 200)
    bounds = dpscope.epsilon_bounds(DPSGD(0.05, 3, 200, group_size=3), delta=1e-6)
    assert bounds.lower <= theirs.get_epsilon(1e-6) == pytest.approx(bounds.upper, rel=2e-3)


@pytest.mark.parametrize("assumption", [{"neighbours": "replace"}, {"group_size": 4}])
def test_the_grid_meets_the_closed_form_as_q_nears_1(assumption):
    exact = dpscope.epsilon(DPSGD(1, 30, 1000, **assumption), delta=1e-6)
    bounds = dpscope.epsilon_bounds(DPSGD(1 - 1e-12, 30, 1000, **assumption), delta=1e-6)
    assert exact * 0.998 <= bounds.lower <= exact <= bounds.upper <= exact * 1.002


@pytest.mark.parametrize(
    ("batch", "epochs", "passes"),
    [(256, 60, 60), (256, 60.001, 61), (18_000, 1.1, 2), (7, 0.01, 1)],
)
def test_fixed_batches_count_every_pass_that_is_begun(batch, epochs, passes):
    run = opening(batch_size=batch, epochs=epochs, sampling="fixed", group_size=3)
    gaussian = Gaussian(1.1 / (3 * math.sqrt(passes)))
    assert dpscope.epsilon(run, delta=1e-5) == pytest.approx(dpscope.epsilon(gaussian, delta=1e-5))


@pytest.mark.parametrize(("q", "steps", "passes"), [(0.3, 4, 2), (0.6, 10, 10), (0.1, 30, 3)])
def test_fixed_steps_allow_for_a_loader_that_drops_its_short_batch(q, steps, passes):
    run = DPSGD(q, 2, steps, sampling="fixed")
    assert dpscope.advantage(run) == dpscope.advantage(DPSGD(1, 2, passes))


def test_without_noise_a_group_is_exposed_when_any_record_is():
    assert dpscope.advantage(DPSGD(0.1, 0, 3, group_size=2)) == pytest.approx(1 - 0.9**6)
    assert dpscope.advantage(DPSGD(0.1, 0, 3, sampling="fixed")) == 1


@pytest.mark.parametrize("measure", RECORD_MEASURES)
def test_floors_and_generalization_follow_one_record_against_none(measure):
    assert measure(opening(neighbours="replace")) == measure(opening())
    assert measure(opening(sampling="fixed", neighbours="replace")) == measure(DPSGD(1, 1.1, 60))
    assert measure(dpscope.compose(DPSGD(0.01, 2, 50), repeat=4)) == measure(DPSGD(0.01, 2, 200))
    for sampling in ("poisson", "fixed"):
        with pytest.raises(ValueError, match=r"group_size must be 1.*not covered"):
            measure(dpscope.compose(opening(sampling=sampling, group_size=2), repeat=2))


def test_replacing_a_sampled_group_is_not_covered():
    with pytest.raises(ValueError, match="not covered"):
        opening(neighbours="replace", group_size=2)
