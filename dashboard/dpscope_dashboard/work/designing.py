"""What the Mechanism design page is about, and the work on it."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import dpscope
from dpscope.core.arrays import Floats
from dpscope.core.progress import Progress, between
from dpscope.leakage import channels
from dpscope.leakage.audit import RecordLeakage
from dpscope.leakage.curve import LeakageCurve, leakage_curve
from dpscope.leakage.design import MechanismDesign
from dpscope.leakage.frontier import Baseline, FrontierPoint, baseline, frontier
from dpscope.leakage.noises import BASELINES, QueryMechanism, noisy_query
from dpscope.leakage.queries import Query
from dpscope_dashboard.serving.jobs import QUICK, Status
from dpscope_dashboard.serving.workbench import OwnTable
from dpscope_dashboard.state.design_settings import BUILT_IN, STRENGTHS, is_about_a_table
from dpscope_dashboard.state.scenario import Scenario

POINTS_A_BIT = 6
"""On the curve against b. Whole numbers of bits, where it can bend sharply, are among them."""
LARGE_TABLE = 512
"""Cells. Past this a viewer's table can take seconds a point, and gets one point a bit."""


class Subject(NamedTuple):
    """The mechanism to audit."""

    key: Hashable
    channel: Floats
    sizes: tuple[int, ...]
    epsilon: float
    source: QueryMechanism | OwnTable


class Designed(NamedTuple):
    design: MechanismDesign
    baselines: dict[str, Baseline]
    """Tuned to the design's distortion."""


def query_of(scenario: Scenario) -> Query:
    return Query(scenario.query, scenario.query_records)


def strength_of(scenario: Scenario) -> float:
    return float(getattr(scenario, STRENGTHS[scenario.query_noise].name))


def table_of(scenario: Scenario) -> OwnTable | None:
    """The table that the scenario names, if this viewer has it."""
    table = scenario.desk.bench.table
    return table if table and table.name == scenario.audited else None


def subject_of(scenario: Scenario) -> Subject | None:
    """None for a table that is not here, or whose shape is not known yet."""
    if scenario.audited == BUILT_IN:
        query, noise, strength = query_of(scenario), scenario.query_noise, strength_of(scenario)
        noisy = noisy_query(query, noise, strength)
        # Both baselines are ε-DP at their nominal ε, which has no allowance for rounding.
        epsilon = min(noisy.epsilon, strength) if noise in BASELINES else noisy.epsilon
        return Subject((query, noise, strength), noisy.channel, query.record_sizes, epsilon, noisy)
    if (table := table_of(scenario)) is None or table.content is None:
        return None
    channel, sizes = table.content.channel, table.content.record_sizes
    return Subject(table.name, channel, sizes, channels.actual_epsilon(channel, sizes), table)


def datasets_of(scenario: Scenario) -> int:
    """How many datasets the adversary's prior is over, or the most for a table that is not here."""
    return _datasets(scenario) or channels.MAX_DATASETS


def fitted(scenario: Scenario, **values: Any) -> Scenario:
    """Change some settings, and adjust b and the distortion budget if they no longer fit.

    Where b would reach the new limit, the adversary goes on knowing as many bits as before.
    Stopping at the limit would swap them for the weakest adversary there is.

    >>> fitted(Scenario(query_records=6, min_entropy=5.5), query_records=4).min_entropy
    3.5
    """
    changed, entropy = scenario.changed(**values, min_entropy=0), scenario.min_entropy
    most = math.log2(datasets_of(changed))
    if (before := _datasets(scenario)) is None:  # Its table has been replaced, or was never here.
        entropy = entropy if entropy <= most else 0
    elif before != datasets_of(changed) and entropy >= most:
        entropy = min(max(round(most - math.log2(before) + entropy, 2), 0), most)
    query, budget = query_of(changed), changed.max_distortion
    if query != query_of(scenario) and budget >= query.blind_distortion:
        budget = float(f"{query.blind_distortion / 2:.2g}")
    return changed.changed(min_entropy=entropy, max_distortion=budget)


def audit(scenario: Scenario, subject: Subject) -> Status[RecordLeakage]:
    """It usually makes it into the frame that asks, and so follows a drag."""
    entropy = scenario.min_entropy
    jobs = scenario.desk.audits if isinstance(subject.source, OwnTable) else QUICK
    return jobs.poll(
        ("audit", subject.key, entropy),
        lambda progress: dpscope.max_record_leakage(
            subject.channel, record_sizes=subject.sizes, min_entropy=entropy, progress=progress
        ),
    )


def curve(scenario: Scenario, subject: Subject) -> Status[LeakageCurve]:
    is_large = isinstance(subject.source, OwnTable) and subject.channel.size > LARGE_TABLE
    points = (1 if is_large else POINTS_A_BIT) * math.ceil(channels.most_entropy(subject.sizes)) + 1
    return scenario.desk.studies.poll(
        ("leakage curve", subject.key),
        lambda progress: leakage_curve(
            subject.channel, record_sizes=subject.sizes, points=points, progress=progress
        ),
    )


def designed(scenario: Scenario) -> Status[Designed]:
    query, entropy = query_of(scenario), scenario.min_entropy
    for_leakage = scenario.design_for == "leakage"
    budget = scenario.max_distortion if for_leakage else scenario.max_leakage

    def work(progress: Progress) -> Designed:
        problem: dict[str, Any] = {
            "records": query.records,
            "min_entropy": entropy,
            "progress": between(progress, 0, 0.9),
        }
        design = (
            dpscope.least_leakage(query.name, max_distortion=budget, **problem)
            if for_leakage
            else dpscope.least_distortion(query.name, max_leakage=budget, **problem)
        )
        rivals = {
            noise: baseline(query, noise, min_entropy=entropy, distortion=design.distortion)
            for noise in BASELINES
        }
        return Designed(design, rivals)

    return scenario.desk.studies.poll(("design", query, entropy, for_leakage, budget), work)


def frontier_so_far(scenario: Scenario) -> tuple[Status[list[FrontierPoint]], list[FrontierPoint]]:
    """The job, and the points that it has, by distortion."""
    query, entropy, bench = query_of(scenario), scenario.min_entropy, scenario.desk.bench
    key = "frontier", query, entropy

    def work(progress: Progress) -> list[FrontierPoint]:
        points: list[FrontierPoint] = []
        for point in frontier(query, min_entropy=entropy, progress=progress):
            points = sorted([*points, point], key=lambda each: each.distortion)
            bench.frontier = key, points
        return points

    status = scenario.desk.studies.poll(key, work)
    latest, partial = bench.frontier
    return status, status.result or (partial if latest == key else [])


def _datasets(scenario: Scenario) -> int | None:
    if not is_about_a_table(scenario.audited, scenario.design_tab):
        return 1 << scenario.query_records
    table = table_of(scenario)
    return table.datasets if table else None
