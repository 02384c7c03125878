import itertools
import math

import numpy as np
import pytest
from scipy.optimize import brentq, minimize
from scipy.special import entr

from dpscope import max_record_leakage
from dpscope.leakage.audit import Auditor, Effort
from dpscope.leakage.ceilings import flip_ceiling, flipped_records
from dpscope.leakage.channels import actual_epsilon
from dpscope.leakage.curve import leakage_curve
from dpscope.leakage.noises import noisy_query
from dpscope.leakage.queries import QUERY, Query
from tests.cases import query_of, reference

COIN = [[0.9, 0.1], [0.1, 0.9]]


def entropy(chances):
    return entr(np.maximum(chances, 0)).sum() / math.log(2)


def information(prior, channel, sizes, record):
    joint = (prior[:, None] * channel).reshape(*sizes, -1)
    joint = joint.sum(axis=tuple(set(range(len(sizes))) - {record}))
    return entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint)


def optimised(channel, sizes, bits, generator, starts=3):
    """The most leakage that SLSQP finds over the full prior, once that is made feasible."""
    count, best = len(channel), 0
    constraints = [
        {"type": "eq", "fun": lambda prior: prior.sum() - 1},
        {"type": "ineq", "fun": lambda prior: entropy(prior) - bits},
    ]
    for record, _ in itertools.product(range(len(sizes)), range(starts)):
        prior = minimize(
            lambda prior, record=record: -information(prior, channel, sizes, record),
            generator.dirichlet(np.ones(count)),
            method="SLSQP",
            bounds=[(0, 1)] * count,
            constraints=constraints,
        ).x
        prior = np.maximum(prior, 0) / np.maximum(prior, 0).sum()
        if (short := bits - entropy(prior)) > 0:
            prior += (1 / count - prior) * short / (math.log2(count) - entropy(prior))
        best = max(best, information(prior, channel, sizes, record))
    return best


def check_witness(found, channel, sizes, bits):
    assert found.prior.min() >= 0
    assert found.prior.sum() == pytest.approx(1, abs=1e-12)
    assert entropy(found.prior) >= bits - 1e-13
    leaked = information(found.prior, channel, sizes, found.record)
    assert found.lower - 1e-14 <= leaked <= min(found.lower + 1e-10, found.upper + 1e-14)
    assert list(found.ascent) == sorted(found.ascent)
    assert found.ascent[-1] == found.lower


def channel_of(case):
    noise = case["noise"]
    if case["record_alphabet"] == 3:
        sums = [sum(each) % 3 for each in itertools.product(range(3), repeat=case["n"])]
        return np.where(np.eye(3)[sums], 1 - noise["flip"], noise["flip"] / 2)
    if noise["type"] == "per_record_flip":
        return noisy_query(Query("count", case["n"]), "flip_records", noise["flip"]).channel
    strength = noise.get("flip", noise.get("epsilon"))
    return noisy_query(Query(query_of(case), case["n"]), noise["type"], strength).channel


@pytest.mark.parametrize("case", reference("leakage")["leakage"], ids=lambda case: case["id"])
def test_reference_values(case):
    channel, sizes = channel_of(case), (case["record_alphabet"],) * case["n"]
    found = max_record_leakage(channel, record_sizes=sizes, min_entropy=case["b"])
    assert abs(found.lower - case["leakage"]) <= case["tolerance"]
    assert case["leakage"] <= found.upper + case["tolerance"]
    assert found.upper - found.lower <= case["max_width"]
    check_witness(found, channel, sizes, case["b"])


@pytest.mark.parametrize("seed", range(15))
def test_an_independent_optimiser_stays_below_the_upper_bound(seed):
    generator = np.random.default_rng(seed)
    sizes = [(2, 2), (2, 2, 2), (3, 2), (2, 4), (3,)][seed % 5]
    count = math.prod(sizes)
    channel = generator.dirichlet(np.full(2 + seed % 3, 0.5), count)
    if seed % 2:
        channel[channel < 0.1] = 0
        channel /= channel.sum(axis=1, keepdims=True)
    bits = math.log2(count) * generator.uniform(0.5, 1)
    rival = optimised(channel, sizes, bits, generator)
    found = max_record_leakage(channel, record_sizes=sizes, min_entropy=bits)
    assert rival <= found.upper
    assert rival <= found.lower + 1e-5
    check_witness(found, channel, sizes, bits)
    # The upper bound must not lean on a good lower bound, nor on enough boxes.
    for boxes in (0, 50, 3000):
        effort = Effort(tolerance=1e-6, boxes=boxes, steps=0, final_steps=0)
        assert found.lower <= Auditor(channel, sizes).audit(bits, effort=effort).upper


def test_a_record_of_three_values_leaks_more_than_any_two_rows():
    found = max_record_leakage(np.eye(3), record_sizes=(3,), min_entropy=0)
    assert found.lower == pytest.approx(math.log2(3), abs=1e-9)
    assert found.upper == pytest.approx(math.log2(3), abs=1e-8)


def test_it_names_the_record_that_leaks():
    channel = np.array(COIN)[[0, 0, 1, 1, 0, 0, 1, 1]]
    found = max_record_leakage(channel, record_sizes=(2, 2, 2), min_entropy=2.9)
    assert found.record == 1
    assert found.lower == pytest.approx(1 - entropy(COIN[0]))


def parity_leakage(flip, unknown_bits):
    bias = brentq(lambda t: entropy([t, 1 - t]) - min(max(unknown_bits, 0), 1), 0, 0.5)
    noisy = flip * (1 - bias) + bias * (1 - flip)
    return 1 - entropy([noisy, 1 - noisy])


@pytest.mark.parametrize("known", [1e-15, 1e-12, 1e-8, 1e-4, 1 - 1e-9])
def test_an_adversary_who_knows_almost_nothing_or_almost_enough(known):
    channel = noisy_query(Query("parity", 3), "symmetric", 0.1).channel
    found = max_record_leakage(channel, record_sizes=(2, 2, 2), min_entropy=3 - known)
    assert found.lower <= parity_leakage(0.1, 1 - known) + 1e-14 <= found.upper
    assert found.upper - found.lower <= 0.0011


@pytest.mark.parametrize(("flip", "bits"), [(0.1, 2.9), (0.25, 2.5), (0.4, 2), (0.8, 2.7)])
def test_the_bound_for_flipped_records(flip, bits):
    channel = flipped_records(3, flip)
    rival = optimised(channel, (2, 2, 2), bits, np.random.default_rng(0), starts=1)
    found = max_record_leakage(channel, record_sizes=(2, 2, 2), min_entropy=bits)
    ceiling = flip_ceiling(3, flip, (3 - bits) * math.log(2)) / math.log(2)
    linear = 1 - entropy([flip, 1 - flip]) + (1 - 2 * flip) ** 2 * (3 - bits)
    assert max(rival, found.lower) <= found.upper <= ceiling + 2e-9 <= linear


def test_a_large_channel_gets_a_valid_interval():
    channel = np.random.default_rng(0).dirichlet(np.full(64, 0.2), 64)
    found = max_record_leakage(channel, record_sizes=(2, 4, 8), min_entropy=5)
    check_witness(found, channel, (2, 4, 8), 5)
    assert found.lower < found.upper <= 3


@pytest.mark.parametrize("channel", [[[1]] * 4, [[0, 0.5, 0.5]] * 4, [[1, 1e-320], [1, 0]] * 2])
def test_a_channel_that_says_nothing(channel):
    found = max_record_leakage(channel, record_sizes=(2, 2), min_entropy=1.5)
    assert 0 == found.lower <= found.upper <= 1e-8


def test_the_curve_holds_the_closed_form():
    channel = noisy_query(Query("parity", 4), "symmetric", 0.2).channel
    curve = leakage_curve(channel, record_sizes=(2,) * 4, points=17)
    truth = np.array([parity_leakage(0.2, bits - 3) for bits in curve.min_entropy])
    assert (curve.lower <= truth + 1e-14).all()
    assert (truth <= curve.upper).all()
    assert (curve.upper - curve.lower).max() <= 0.0041


def test_the_curve_falls_and_agrees_with_audits():
    channel = noisy_query(Query("count", 3), "laplace", 1).channel
    curve = leakage_curve(channel, record_sizes=(2, 2, 2), points=7)
    assert (np.diff([curve.lower, curve.upper]) <= 0).all()
    for bits, lower, upper in zip(curve.min_entropy, curve.lower, curve.upper, strict=True):
        found = max_record_leakage(channel, record_sizes=(2, 2, 2), min_entropy=bits)
        assert max(lower, found.lower) <= min(upper, found.upper)


@pytest.mark.parametrize("name", QUERY.options)
def test_laplace_noise_against_its_definition(name):
    query, shifts = Query(name, 4), np.arange(-80, 81)
    edges = np.append(shifts - 0.5, 80.5)
    chances = np.diff(np.sign(edges) * -np.expm1(-0.7 * abs(edges)) / 2)
    channel = noisy_query(query, "laplace", 0.7).channel
    for row, answer in zip(channel, query.answers[query.counts], strict=True):
        noisy, size = answer + shifts, query.outputs
        outputs = noisy % size if name.startswith("sum_mod") else np.clip(noisy, 0, size - 1)
        assert row == pytest.approx(np.bincount(outputs, chances), abs=1e-14)


@pytest.mark.parametrize(
    ("name", "noise", "strength", "distortion", "worst", "epsilon"),
    [
        ("parity", "exponential", 2 * math.log(9), 0.1, 0.1, math.log(9)),
        ("sum_mod_3", "symmetric", 0.2, 0.2, 0.2, math.log(8)),
        ("sum_mod_4", "laplace", 0, 0.75, 0.75, 0),
        ("and", "z_channel", 0.4, 0.05, 0.4, math.inf),
        ("parity", "flip_records", 0.1, (1 - 0.8**3) / 2, (1 - 0.8**3) / 2, math.log(9)),
        ("count", "symmetric", 0, 0, 0, math.inf),
    ],
)
def test_what_a_mechanism_costs(name, noise, strength, distortion, worst, epsilon):
    found = noisy_query(Query(name, 3), noise, strength)
    costs = found.distortion, found.worst_distortion, found.epsilon
    assert costs == pytest.approx((distortion, worst, epsilon))


def test_epsilon_compares_only_neighbours():
    channel = [[0.8, 0.2], [0.6, 0.4], [0.6, 0.4], [0.4, 0.6]]
    assert math.log(2) <= actual_epsilon(channel, (2, 2)) <= math.log(2) + 1e-12


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"channel": [[0.5, 0.5], [0.5, 0.4]]}, r"channel\[1\] must sum to 1, got 0.9"),
        ({"channel": [[0.5, 0.5], [math.nan, 1]]}, r"channel\[1, 0\] .* 0 to 1, got nan"),
        ({"channel": [[-0.1, 1.1], [0, 1]]}, r"channel\[0, 0\] .* got -0.1"),
        ({"channel": [[1], [0.5, 0.5]]}, "rows of equal length"),
        ({"channel": [["a"], ["b"]]}, "table of numbers"),
        ({"channel": np.full((2, 65), 1 / 65)}, "from 1 to 64 columns, got 65"),
        ({"record_sizes": (2, 2)}, "must have 4 rows"),
        ({"record_sizes": (2,) * 10**6}, "at most 256 datasets"),
        ({"record_sizes": (1, 2)}, "record_sizes must be a whole number from 2 to 8, got 1"),
        ({"record_sizes": 2}, "record_sizes must list"),
        ({"record_sizes": ()}, "record_sizes must list"),
        ({"min_entropy": 1.01}, "min_entropy must be a number from 0 to 1, got 1.01"),
        ({"min_entropy": math.nan}, "min_entropy .* got nan"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(ValueError, match=message):
        max_record_leakage(**{"channel": COIN, "record_sizes": (2,), "min_entropy": 1} | changes)


@pytest.mark.parametrize(
    ("noise", "strength", "message"),
    [("gaussian", 1, "noise must be"), ("symmetric", 2, "flip"), ("laplace", -1, "epsilon")],
)
def test_bad_noise(noise, strength, message):
    with pytest.raises(ValueError, match=message):
        noisy_query(Query("count", 3), noise, strength)
