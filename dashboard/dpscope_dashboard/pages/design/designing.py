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
from dpscope_dashboard.pages.design.own_mechanism import OwnMechanism, OwnTable, Version
from dpscope_dashboard.pages.design.settings import BUILT_IN, STRENGTHS, DesignSettings, DesignState
from dpscope_dashboard.session.jobs import AUDIT_POOL, QUICK, STUDIES, Jobs, Status

POINTS_A_BIT = 6
"""On the curve against b. Whole numbers of bits, where it can bend sharply, are among them."""
AUDITS = Jobs(pool=AUDIT_POOL, remembered=64, exclusive=True, wait=0.15, gives_way=False)
"""Of a viewer's own tables, which no other viewer may share."""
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


def query_of(settings: DesignSettings) -> Query:
    return Query(settings.query, settings.query_records)


def strength_of(settings: DesignSettings) -> float:
    return float(getattr(settings, STRENGTHS[settings.query_noise].name))


def own_mechanism(state: DesignState) -> OwnMechanism:
    return state.session.work(OwnMechanism)


def own_version(state: DesignState) -> Version:
    """The version of the viewer's mechanism that the page shows and edits."""
    return own_mechanism(state).version(state.settings.audited)


def table_of(state: DesignState) -> OwnTable | None:
    """The table that the settings name, if this viewer has it."""
    table = own_version(state).table
    return table if table and table.name == state.settings.audited else None


def subject_of(state: DesignState) -> Subject | None:
    """None for a table that is not here, or whose shape is not known yet."""
    if state.settings.audited == BUILT_IN:
        query, noise, strength = (
            query_of(state.settings),
            state.settings.query_noise,
            strength_of(state.settings),
        )
        noisy = noisy_query(query, noise, strength)
        # Both baselines are ε-DP at their nominal ε, which has no allowance for rounding.
        epsilon = min(noisy.epsilon, strength) if noise in BASELINES else noisy.epsilon
        return Subject((query, noise, strength), noisy.channel, query.record_sizes, epsilon, noisy)
    if (table := table_of(state)) is None or table.content is None:
        return None
    channel, sizes = table.content.channel, table.content.record_sizes
    return Subject(table.name, channel, sizes, channels.actual_epsilon(channel, sizes), table)


def datasets_of(state: DesignState) -> int:
    """How many datasets the adversary's prior is over, or the most for a table that is not here."""
    return _datasets(state) or channels.MAX_DATASETS


def fitted(state: DesignState, **values: Any) -> DesignState:
    """Change some settings, and adjust b and the distortion budget if they no longer fit.

    Where b would reach the new limit, the adversary goes on knowing as many bits as before.
    Stopping at the limit would swap them for the weakest adversary there is.
    """
    changed, entropy = state.changed(**values, min_entropy=0), state.settings.min_entropy
    most = math.log2(datasets_of(changed))
    if (before := _datasets(state)) is None:  # Its table has been replaced, or was never here.
        entropy = entropy if entropy <= most else 0
    elif before != datasets_of(changed) and entropy >= most:
        entropy = min(max(round(most - math.log2(before) + entropy, 2), 0), most)
    query, budget = query_of(changed.settings), changed.settings.max_distortion
    if query != query_of(state.settings) and budget >= query.blind_distortion:
        budget = float(f"{query.blind_distortion / 2:.2g}")
    return changed.changed(min_entropy=entropy, max_distortion=budget)


def audit(state: DesignState, subject: Subject) -> Status[RecordLeakage]:
    """It usually makes it into the frame that asks, and so follows a drag."""
    entropy = state.settings.min_entropy
    jobs = state.session.jobs(AUDITS) if isinstance(subject.source, OwnTable) else QUICK
    return jobs.poll(
        ("audit", subject.key, entropy),
        lambda progress: dpscope.max_record_leakage(
            subject.channel, record_sizes=subject.sizes, min_entropy=entropy, progress=progress
        ),
    )


def curve(state: DesignState, subject: Subject) -> Status[LeakageCurve]:
    is_large = isinstance(subject.source, OwnTable) and subject.channel.size > LARGE_TABLE
    points = (1 if is_large else POINTS_A_BIT) * math.ceil(channels.most_entropy(subject.sizes)) + 1
    return state.session.jobs(STUDIES).poll(
        ("leakage curve", subject.key),
        lambda progress: leakage_curve(
            subject.channel, record_sizes=subject.sizes, points=points, progress=progress
        ),
    )


def designed(state: DesignState) -> Status[Designed]:
    query, entropy = query_of(state.settings), state.settings.min_entropy
    for_leakage = state.settings.design_for == "leakage"
    budget = state.settings.max_distortion if for_leakage else state.settings.max_leakage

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

    return state.session.jobs(STUDIES).poll(("design", query, entropy, for_leakage, budget), work)


def frontier_so_far(state: DesignState) -> tuple[Status[list[FrontierPoint]], list[FrontierPoint]]:
    """The job, and the points that it has, by distortion."""
    query, entropy, own = query_of(state.settings), state.settings.min_entropy, own_mechanism(state)
    key = "frontier", query, entropy

    def work(progress: Progress) -> list[FrontierPoint]:
        points: list[FrontierPoint] = []
        for point in frontier(query, min_entropy=entropy, progress=progress):
            points = sorted([*points, point], key=lambda each: each.distortion)
            own.frontier = key, points
        return points

    status = state.session.jobs(STUDIES).poll(key, work)
    latest, partial = own.frontier
    return status, status.result or (partial if latest == key else [])


def _datasets(state: DesignState) -> int | None:
    if not state.settings.is_about_a_table:
        return 1 << state.settings.query_records
    table = table_of(state)
    return table.datasets if table else None
