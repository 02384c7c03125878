"""The least leakage at each distortion, beside that of the usual noises."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dpscope.core.progress import Progress, between, unwatched
from dpscope.leakage import channels
from dpscope.leakage.audit import Auditor, Effort, RecordLeakage
from dpscope.leakage.curve import POINTS
from dpscope.leakage.design import LeastLeakage, MechanismDesign, Plan
from dpscope.leakage.noises import BASELINES, BY_COUNT, QueryMechanism, assessed, nominal_epsilon
from dpscope.leakage.queries import Query

SKETCH = Plan(width=0.005, rounds=60, boxes=60_000)
"""The width is about a pixel of a chart that is one bit high."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Baseline(QueryMechanism):
    nominal_epsilon: float
    """The ε that sets the scale of its noise."""
    leakage: RecordLeakage


@dataclass(frozen=True, kw_only=True, eq=False)
class FrontierPoint:
    distortion: float
    design: MechanismDesign
    baselines: dict[str, Baseline]
    """Laplace and the exponential mechanism at this distortion, by their names in `NOISE`."""


def baseline(query: Query, noise: str, *, min_entropy: float, distortion: float) -> Baseline:
    """One of `BASELINES`, tuned to a distortion and audited."""
    epsilon = nominal_epsilon(query, noise, distortion)
    by_count = BY_COUNT[noise](query, epsilon) if distortion else query.exact
    mechanism = assessed(query, by_count[query.counts])
    effort = Effort(tolerance=SKETCH.width / 2)
    return Baseline(
        **vars(mechanism),
        nominal_epsilon=epsilon if distortion else np.inf,
        leakage=Auditor(mechanism.channel, query.record_sizes).audit(min_entropy, effort=effort),
    )


def frontier(
    query: Query, *, min_entropy: float, points: int = 9, progress: Progress = unwatched
) -> Iterator[FrontierPoint]:
    """Points from no distortion to the constant answer's: the ends, and then ever finer between.

    Bad input is refused at the call, before the first point is asked for.
    """
    channels.knowledge(min_entropy, query.record_sizes)
    count = int(POINTS.check(points))
    distortions = np.linspace(0, query.blind_distortion, count).tolist()
    # The lowest set bit of an index says at which halving it first appears.
    order = [0, count - 1, *sorted(range(1, count - 1), key=lambda index: -(index & -index))]
    stages = [between(progress, done / count, (done + 1) / count) for done in range(count)]
    return (
        _point(query, min_entropy, distortions[index], stage)
        for index, stage in zip(order, stages, strict=True)
    )


def _point(query: Query, min_entropy: float, budget: float, progress: Progress) -> FrontierPoint:
    design = LeastLeakage(query, min_entropy, budget, SKETCH).solve(progress)
    baselines = {
        noise: baseline(query, noise, min_entropy=min_entropy, distortion=budget)
        for noise in BASELINES
    }
    for rival in baselines.values():
        if rival.leakage.upper < design.upper and rival.distortion <= budget:
            fields = {name: value for name, value in vars(rival).items() if name in vars(design)}
            design = dataclasses.replace(design, **fields, upper=rival.leakage.upper)
    return FrontierPoint(distortion=budget, design=design, baselines=baselines)
