import itertools
import math
import subprocess
import sys

import numpy as np
import pytest

from dpscope import least_distortion, least_leakage, max_record_leakage
from dpscope.leakage.frontier import frontier
from dpscope.leakage.queries import QUERY, Query
from tests.cases import query_of, reference

ANSWERS = {
    "parity": lambda records: sum(records) % 2,
    "sum_mod_3": lambda records: sum(records) % 3,
    "sum_mod_4": lambda records: sum(records) % 4,
    "majority": lambda records: sum(records) > len(records) / 2,
    "count": sum,
    "and": all,
}


def designed(name, records, bits, problem, budget):
    """A design, once its own claims have been checked from its channel alone."""
    if problem == "primal":
        design = least_leakage(name, records=records, min_entropy=bits, max_distortion=budget)
    else:
        design = least_distortion(name, records=records, min_entropy=bits, max_leakage=budget)
    truth = [[int(ANSWERS[name](each))] for each in itertools.product((0, 1), repeat=records)]
    errors = abs(np.arange(design.channel.shape[1]) - truth)
    errors = (design.channel * (errors if name == "count" else errors > 0)).sum(axis=1)
    assert design.distortion == pytest.approx(errors.mean())
    assert design.worst_distortion == pytest.approx(errors.max())
    afresh = max_record_leakage(design.channel, record_sizes=(2,) * records, min_entropy=bits)
    assert max(afresh.lower, design.leakage.lower) <= min(afresh.upper, design.leakage.upper)
    if problem == "primal":
        assert errors.mean() <= budget
        assert design.lower <= afresh.upper
        assert afresh.lower <= design.upper
    else:
        assert afresh.lower <= design.leakage.upper <= budget
        assert design.lower <= errors.mean() <= design.upper
    return design


@pytest.mark.parametrize("case", reference("leakage")["design"], ids=lambda case: case["id"])
def test_reference_values(case):
    design = designed(query_of(case), case["n"], case["b"], case["problem"], case["budget"])
    assert design.lower - case["tolerance"] <= case["optimum"] <= design.upper + case["tolerance"]
    assert design.upper - design.lower <= case["max_width"]


@pytest.mark.parametrize(("seed", "name"), list(enumerate(QUERY.options)))
def test_the_two_directions_agree(seed, name):
    generator = np.random.default_rng(seed)
    bits = generator.uniform(1.5, 3)
    budget = generator.uniform(0.1, 0.6) * Query(name, 3).blind_distortion
    primal = designed(name, 3, bits, "primal", budget)
    dual = designed(name, 3, bits, "dual", primal.upper)
    assert dual.lower <= budget
    assert dual.upper <= budget + 0.0021


def test_a_designed_count_leaks_half_as_much_as_laplace():
    design = designed("count", 6, 5, "primal", 0.4)
    assert 0.399 <= design.lower <= design.upper <= 0.404


@pytest.mark.parametrize("budget", [0, 1e-300, 1e-9])
def test_almost_no_distortion(budget):
    design = designed("parity", 3, 2.5, "primal", budget)
    assert 0.498 <= design.lower <= 0.5 <= design.upper <= 0.502


def test_a_loose_budget_needs_no_noise_or_no_data():
    blind = designed("and", 3, 1, "primal", 0.2)
    assert (blind.distortion, blind.epsilon, blind.lower) == (0.125, 0, 0)
    exact = designed("count", 3, 1, "dual", 1)
    assert (exact.upper, exact.epsilon) == (0, math.inf)


def test_the_frontier_fills_in_from_coarse_to_fine():
    shares = []
    points = frontier(Query("count", 3), min_entropy=2, points=5, progress=shares.append)
    first = next(points)
    assert max(shares) == pytest.approx(0.2)
    points = [first, *points]
    assert [point.distortion / 0.75 for point in points] == [0, 1, 0.5, 0.25, 0.75]
    assert shares == sorted(shares)
    for point in points:
        assert point.design.distortion <= point.distortion
        assert 0 <= point.design.upper - point.design.lower <= 0.0051
        for rival in point.baselines.values():
            assert rival.distortion == pytest.approx(point.distortion)
            assert point.design.upper <= rival.leakage.upper
    assert points[2].design.upper < points[2].baselines["laplace"].leakage.lower


def test_for_parity_the_baselines_are_optimal_under_other_labels():
    points = frontier(Query("parity", 3), min_entropy=2.5, points=6)
    point = next(point for point in points if point.distortion == pytest.approx(0.1))
    for rival, label in zip(point.baselines.values(), (3.2189, 4.3944), strict=True):
        assert rival.nominal_epsilon == pytest.approx(label, abs=1e-4)
        assert rival.epsilon == pytest.approx(math.log(9))
        assert point.design.lower <= rival.leakage.lower <= point.design.upper


def test_progress_can_cancel():
    def cancel(share):
        if share > 0.3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        least_distortion("count", records=4, min_entropy=3, max_leakage=0.2, progress=cancel)


@pytest.mark.parametrize(
    ("function", "changes", "message"),
    [
        (least_leakage, {"max_distortion": -0.1}, "max_distortion .* 0 to 6, got -0.1"),
        (least_leakage, {"max_distortion": math.nan}, "max_distortion .* got nan"),
        (least_leakage, {"max_distortion": 0.1, "query": "mean"}, "query must be parity or"),
        (least_leakage, {"max_distortion": 0.1, "records": 7}, "records .* 2 to 6, got 7"),
        (least_distortion, {"max_leakage": 0.001}, "max_leakage .* 0.01 to 1, got 0.001"),
        (least_distortion, {"max_leakage": 0.1, "min_entropy": 4}, "min_entropy .* 0 to 3"),
    ],
)
def test_bad_input(function, changes, message):
    with pytest.raises(ValueError, match=message):
        function(**{"query": "count", "records": 3, "min_entropy": 1} | changes)


def test_the_frontier_refuses_at_once():
    with pytest.raises(ValueError, match="min_entropy"):
        frontier(Query("count", 3), min_entropy=4)


def test_importing_loads_no_solver():
    check = "import sys, dpscope; assert not {'clarabel', 'scipy.optimize'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
