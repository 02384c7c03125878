"""The claims of the lessons that need no training."""

import math
from random import Random

import numpy as np
import pytest
from phe import paillier
from scipy import stats

import dpscope
from dpscope.core.progress import unwatched
from dpscope.lessons import (
    budget,
    composition,
    error_floor,
    failure_chance,
    one_count,
    overfitting,
    same_epsilon,
    scoring,
    subsampling,
    sums,
    survey,
)
from dpscope.lessons.paillier import PrivateKey
from dpscope.lessons.scoring import RATES
from tests.bands import is_under, reaches


def test_a_band_holds_the_true_curve_as_often_as_it_says():
    generator = np.random.default_rng(0)
    truth = stats.norm.cdf(stats.norm.ppf(RATES) + 1)
    attacks = [
        scoring.measure(generator.normal(scoring.IN_OR_OUT, 1, (2, 300))) for _ in range(200)
    ]
    held = [np.all((each.lower <= truth) & (truth <= each.upper)) for each in attacks]
    assert np.mean(held) >= scoring.CONFIDENCE
    np.testing.assert_allclose(np.mean([a.tpr for a in attacks], 0)[2:], truth[2:], atol=0.015)


def test_an_attack_on_pure_noise_gets_no_credit_for_a_lucky_threshold():
    noise = np.random.default_rng(0).normal(size=(300, 2, 200))
    assert np.mean([scoring.measure(each).accuracy for each in noise]) == pytest.approx(
        0.5, abs=0.005
    )


def test_scores_that_tie_give_a_guess_and_scores_apart_give_certainty():
    np.testing.assert_allclose(scoring.measure(np.zeros((2, 50))).tpr, RATES)
    assert np.all(scoring.measure(scoring.IN_OR_OUT * np.ones((2, 50))).tpr == 1)


@pytest.mark.parametrize(("epsilon", "people"), [(0.05, 100), (1, 1000), (4, 100_000)])
def test_a_surveys_errors_match_their_closed_forms(epsilon, people):
    found = survey.survey(epsilon, people, 0)
    assert found.errors.laplace == pytest.approx(math.sqrt(2) / epsilon, rel=0.08)
    response = math.sqrt(people * math.exp(epsilon)) / math.expm1(epsilon)
    assert found.errors.response == pytest.approx(response, rel=0.05)
    assert 1 - found.flip <= found.most_accuracy <= 1 - found.flip + 1e-9
    assert np.all(np.diff([errors.laplace for errors in found.sweep]) < 0)


def test_one_answer_shifts_the_odds_of_a_count_by_e_to_the_epsilon():
    counts = survey.survey(1, 1000, 0).counts
    above = counts.centres > 300.2
    ratio = counts.present[above].sum() / counts.absent[above].sum()
    assert ratio == pytest.approx(math.e, rel=0.06)


def test_a_refused_query_spends_nothing():
    generator, table = np.random.default_rng(0), np.ones(10, bool)
    curator = budget.Curator(1, generator)
    assert curator.count(table, 0.7) is not None
    state = generator.bit_generator.state
    assert curator.count(table, 0.4) is None
    assert (curator.spent, generator.bit_generator.state) == (0.7, state)
    assert all(curator.count(table, 0.1) is not None for _ in range(3))
    assert curator.count(table, 1e-12) is None
    assert curator.spent == 1


def test_an_analyst_who_picks_each_epsilon_from_the_last_answer_stays_in_budget():
    curator, granted, epsilon = budget.Curator(2, np.random.default_rng(1)), [], 0.5
    for _ in range(100):
        if (answer := curator.count(np.ones(10, bool), epsilon)) is None:
            epsilon /= 2
        else:
            granted.append(epsilon)
            epsilon = 0.3 if answer[0] > 10 else 0.07
    assert len(set(granted)) > 3
    assert 1.99 < curator.spent <= 2
    assert math.fsum(granted) == pytest.approx(curator.spent, abs=1e-12)


@pytest.mark.parametrize(("allowed", "answered"), [(0.1, 0), (0.6, 3), (0.7, 3), (10, 50)])
def test_repeats_average_the_noise_away_only_without_a_budget(allowed, answered):
    found = budget.average_away(allowed, 400, 0)
    single = math.sqrt(2) / budget.COST
    assert len(found.guarded.answers) == answered
    assert found.guarded.spent.max() == budget.simple_sum(budget.COST, answered) <= allowed
    assert found.unguarded.error == pytest.approx(single / 20, rel=0.15)
    stuck = pytest.approx(single / math.sqrt(answered), rel=0.15) if answered else None
    assert found.guarded.error == stuck


@pytest.mark.parametrize(("queries", "epsilon"), [(1, 1), (7, 0.01), (60, 0.3), (100, 1)])
def test_an_adaptive_analyst_stays_inside_tight_accounting(queries, epsilon):
    found = composition.sequential(queries, epsilon, 0)
    whole = dpscope.compose(dpscope.Laplace(1 / epsilon), repeat=queries)
    bounds = dpscope.epsilon_bounds(whole, delta=scoring.DELTA)
    assert bounds.lower <= found.tight[queries] <= min(bounds.upper, found.simple[queries])
    assert found.tight[100] < 0.7 * found.simple[100]
    assert is_under(found.adaptive, found.limit)
    assert is_under(found.planned, found.limit)


def test_adapting_really_helps():
    found = composition.sequential(60, 0.5, 0)
    assert (found.adaptive.lower > found.planned.upper).any()


@pytest.mark.parametrize("groups", [5, 30])
@pytest.mark.parametrize("memberships", [1, 5])
def test_only_a_persons_own_groups_cost_anything(groups, memberships):
    found = composition.parallel(groups, memberships, 0)
    assert found.counts.sum() == composition.PEOPLE * memberships
    assert (found.epsilon, found.simple) == (memberships / 2, groups / 2)
    assert is_under(found.attack, found.limit)
    assert reaches(found.attack, found.limit)


@pytest.mark.parametrize("epsilon", [0.1, 1, 5])
@pytest.mark.parametrize("name", one_count.TRANSFORMS)
def test_no_transformation_improves_the_curve(name, epsilon):
    found = one_count.post_process(name, epsilon, 0)
    assert reaches(found.before, found.limit)
    assert is_under(found.after, found.limit)
    assert np.all(found.after.lower <= found.before.upper)
    unmoved = np.array_equal(found.after.tpr, found.before.tpr)
    assert unmoved == one_count.TRANSFORMS[name].reversible


@pytest.mark.parametrize("size", [2, 10])
def test_relatives_beat_one_records_limit_and_never_the_groups(size):
    strangers, close, twins = (one_count.family(size, each, 0) for each in (0, 0.8, 1))
    assert is_under(strangers.attack, strangers.record_limit)
    assert not is_under(close.attack, close.record_limit)
    assert all(is_under(each.attack, each.family_limit) for each in (strangers, close, twins))
    assert reaches(twins.attack, twins.family_limit)
    assert twins.epsilon == size * one_count.RECORD_EPSILON


@pytest.mark.parametrize("clients", [3, 30])
def test_masks_cancel_exactly_and_leave_each_message_uniform(clients):
    generator = np.random.default_rng(0)
    inputs = generator.integers(-1000, 1000, (2000, clients))
    messages = sums.mask(inputs, generator)
    assert np.all((messages.sum(1) - inputs.sum(1)) % sums.MODULUS == 0)
    for seen in (messages[:, 0], messages[:, -1], messages[:, 1:].sum(1) % sums.MODULUS):
        assert stats.kstest(seen / sums.MODULUS, "uniform").pvalue > 0.001


@pytest.mark.parametrize(("clients", "epsilon"), [(3, 0.1), (30, 1), (12, 30)])
def test_the_clients_shares_add_up_to_discrete_laplace_noise(clients, epsilon):
    generator = np.random.default_rng(0)
    noise = np.concatenate([sums.noise_shares(clients, epsilon, generator) for _ in range(10)])
    law = stats.dlaplace(epsilon / sums.LARGEST)
    points = law.ppf(np.arange(1, 50) / 50)
    measured = (noise.sum(1)[:, None] <= points).mean(0)
    np.testing.assert_allclose(measured, law.cdf(points), atol=0.02)


@pytest.mark.parametrize("epsilon", [0.1, 1, 30])
@pytest.mark.parametrize(
    "hidden_sum",
    [sums.masked_sum, lambda *settings: sums.encrypted_sum(*settings, unwatched)],
    ids=["masked", "encrypted"],
)
def test_a_hidden_sum_is_exact_and_leaks_until_it_has_noise(hidden_sum, epsilon):
    found = hidden_sum(4, epsilon, 0)
    for exchange in found.exchanges:
        assert exchange.total == sum(exchange.inputs)
        assert not set(exchange.messages) & set(exchange.inputs)
    bare, noisy = found.inferences
    assert np.array_equal(bare.inferred, found.targets)
    assert (bare.exact, bare.halves.accuracy) == (1, 1)
    assert noisy.halves.accuracy - noisy.halves.margin <= found.most_accuracy
    assert noisy.error == pytest.approx(math.sqrt(2) * sums.LARGEST / epsilon, rel=0.12)


def test_clients_who_pool_their_noise_pass_the_limit():
    found = sums.masked_sum(12, 1, 0)
    assert found.collusion.accuracy - found.collusion.margin > found.most_accuracy


def test_paillier_agrees_with_an_independent_library_both_ways():
    random = Random(0)
    key = PrivateKey.generate(256, random)
    assert key.public.n.bit_length() == 256
    public = paillier.PaillierPublicKey(key.public.n)
    private = paillier.PaillierPrivateKey(public, *key)
    values = [random.randint(-(10**9), 10**9) for _ in range(20)]
    ours = [key.public.encrypt(value, random) for value in values]
    assert [private.decrypt(paillier.EncryptedNumber(public, each)) for each in ours] == values
    theirs = [public.encrypt(value).ciphertext() for value in values]
    assert key.decrypt(key.public.add(theirs)) == key.decrypt(key.public.add(ours)) == sum(values)
    assert key.public.encrypt(5, random) != key.public.encrypt(5, random)
    with pytest.raises(ValueError, match="within ±71"):
        PrivateKey(11, 13).public.encrypt(72, random)


@pytest.mark.parametrize(("batches", "noise"), [(1, 1), (5, 0.8), (50, 0.4), (100, 0.6), (100, 2)])
def test_the_attack_on_sampling_meets_the_accountants_limit(batches, noise):
    found = subsampling.amplify(batches, noise, 0)
    assert is_under(found.sampled, found.sampled_limit)
    assert abs(found.sampled.accuracy - found.sampled_limit.accuracy) <= found.sampled.margin
    assert found.shuffled.accuracy - found.shuffled.margin <= stats.norm.cdf(0.5 / noise)


def test_with_little_noise_a_shuffle_hides_nothing_and_breaks_samplings_limit():
    found = subsampling.amplify(50, 0.3, 0)
    assert abs(found.shuffled.accuracy - stats.norm.cdf(0.5 / 0.3)) <= found.shuffled.margin
    assert found.shuffled.accuracy - found.shuffled.margin > found.sampled_limit.accuracy


@pytest.mark.parametrize(("delta", "people"), [(1e-5, 100_000), (0.01, 100), (1e-7, 10**6)])
def test_the_lottery_exposes_people_as_the_binomial_says_at_an_epsilon_of_zero(delta, people):
    found, chance = failure_chance.lottery(delta, people, 0), stats.binom.sf(0, people, delta)
    assert found.epsilon == 0
    assert failure_chance.chance_of_exposure(delta, people) == pytest.approx(chance)
    assert abs(found.exposing.accuracy - chance) <= found.exposing.margin
    assert found.published == pytest.approx(people * delta, rel=0.2)
    assert dpscope.epsilon(dpscope.Gaussian(found.noise), delta=delta) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize(("epsilon", "fpr"), [(0.25, 0.5), (2, 0.1), (8, 0.01)])
def test_twins_have_one_epsilon_and_each_attack_meets_its_own_curve(epsilon, fpr):
    twins = same_epsilon.twins(epsilon)
    laws = stats.laplace(0, twins[0].scale), stats.norm(0, twins[1].noise_multiplier)
    releases = same_epsilon.release_twins(epsilon, fpr, 0)
    for twin, law, found in zip(twins, laws, releases, strict=True):
        assert 0.999 * epsilon < dpscope.epsilon(twin, delta=scoring.DELTA) <= epsilon
        assert found.most_caught == pytest.approx(law.sf(law.isf(fpr) - 1), abs=1e-3)
        assert abs(found.caught.accuracy - found.most_caught) <= found.caught.margin
        assert is_under(found.attack, same_epsilon.limit_by_epsilon(epsilon))


@pytest.mark.parametrize("answers", [1, 20, 100])
def test_the_best_attack_errs_as_its_closed_form_says_and_never_beats_the_floor(answers):
    for epsilon, found in error_floor.rebuild(3, answers, 0).items():
        noise = scoring.gaussian_noise(epsilon)
        exact = stats.norm.sf(1 / (noise * math.sqrt(answers)))
        assert abs(found.wrong.accuracy - exact) <= found.wrong.margin
        assert found.floor <= exact
        needed = answers * (1 - stats.entropy([found.floor, 1 - found.floor], base=2))
        assert needed == pytest.approx(min(answers, 1 / (2 * noise**2 * math.log(2))), rel=1e-5)


@pytest.mark.parametrize("rules", [10, 1000])
def test_overfitting_follows_its_closed_forms_and_stays_under_the_limit(rules):
    found, size = overfitting.overfit(0.3, rules, 0), overfitting.RECORDS
    best = (1 - stats.binom.cdf(np.arange(size), size, 0.5) ** rules).sum() / size
    assert found.bare_gap == pytest.approx(best - 0.5, abs=0.003)
    for epsilon, gap in found.gaps.items():
        assert gap.measured <= gap.limit == pytest.approx(math.tanh(epsilon / 2), rel=1e-6)
    # Among very many rules, each record is got right with the odds exp(ε/2).
    if rules == 1000:
        assert found.gaps[0.3].measured == pytest.approx(math.tanh(0.3 / 4) / 2, abs=0.005)
