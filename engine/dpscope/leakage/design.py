"""The best mechanism for a query, by cutting planes, with bounds on the optimum."""

import dataclasses
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.parameters import Parameter
from dpscope.core.progress import Progress, unwatched
from dpscope.leakage import channels
from dpscope.leakage.audit import FULL, Auditor, Effort, RecordLeakage
from dpscope.leakage.cuts import Cuts, Relaxation
from dpscope.leakage.noises import (
    BASELINES,
    BUDGET_SHARE,
    BY_COUNT,
    QueryMechanism,
    assessed,
    nominal_epsilon,
)
from dpscope.leakage.queries import RECORDS, Query

MAX_DISTORTION = Parameter(
    name="max_distortion",
    label="Distortion budget",
    symbol="D",
    help="The mean error allowed: the distance for a count, or else the chance of a wrong answer.",
    low=0,
    high=RECORDS.high,
)
MAX_LEAKAGE = Parameter(
    name="max_leakage",
    label="Leakage budget",
    symbol="ℓ",
    help="The most bits that the adversary may learn about any one record.",
    low=0.01,
    high=1,
)
MAX_AUDITS = 3


@dataclass(frozen=True, kw_only=True)
class Plan:
    width: float = 2e-3
    """The width at which to stop. A quarter is for the search, and half for the audit."""
    rounds: int = 120
    boxes: int = 200_000
    """For each audit."""


THOROUGH = Plan()


@dataclass(frozen=True, kw_only=True, eq=False)
class MechanismDesign(QueryMechanism):
    """A mechanism that is within its budget, with bounds on the best that any could do."""

    lower: float
    """No mechanism within the budget has less of what was minimised."""
    upper: float
    """This one has at most so much of it."""
    leakage: RecordLeakage
    """This mechanism's audit."""


def least_leakage(
    query: str,
    *,
    records: int,
    min_entropy: float,
    max_distortion: float,
    progress: Progress = unwatched,
) -> MechanismDesign:
    """The mechanism that leaks least, with a mean error of at most `max_distortion`.

    `lower` and `upper` bound the least `max_record_leakage` of any such mechanism, in bits.

    >>> design = least_leakage("parity", records=3, min_entropy=2.5, max_distortion=0.1)
    >>> design.lower <= 0.302684135 <= design.upper, round(design.epsilon, 1)
    (True, 2.2)
    """
    return LeastLeakage(Query(query, records), min_entropy, max_distortion).solve(progress)


def least_distortion(
    query: str,
    *,
    records: int,
    min_entropy: float,
    max_leakage: float,
    progress: Progress = unwatched,
) -> MechanismDesign:
    """The mechanism with the least mean error, proved to leak at most `max_leakage` bits.

    `lower` and `upper` bound the least mean error of any such mechanism.

    >>> design = least_distortion("parity", records=4, min_entropy=0, max_leakage=0.1)
    >>> design.lower <= 0.316019346 <= design.upper, design.leakage.upper <= 0.1
    (True, True)
    """
    return LeastDistortion(Query(query, records), min_entropy, max_leakage).solve(progress)


class Problem(ABC):
    """The search that both directions share. Candidates are tables by count."""

    def __init__(self, query: Query, min_entropy: float, plan: Plan) -> None:
        self.query, self.min_entropy, self.plan = query, min_entropy, plan
        self.cuts = Cuts(query, channels.knowledge(min_entropy, query.record_sizes))

    @abstractmethod
    def seeds(self) -> list[Floats]:
        """The first candidates."""

    @abstractmethod
    def scores(self, candidates: Floats) -> Floats:
        """What each would achieve, if its highest cut were its leakage."""

    @abstractmethod
    def relax(self) -> Relaxation: ...

    @abstractmethod
    def certify(self, candidate: Floats, progress: Progress) -> MechanismDesign:
        """Audit a candidate, and make it a design with a `lower` of 0."""

    def solve(self, progress: Progress) -> MechanismDesign:
        candidates = self.seeds()
        for seed in candidates:
            self.cuts.explore(seed)
        designs: list[MechanismDesign] = []
        lower, done, enough = 0.0, 0.0, self.plan.width / 4

        def still_here(_: float) -> None:
            progress(done)

        for rounds_left in reversed(range(self.plan.rounds)):
            relaxed = self.relax()
            lower = max(lower, relaxed.lower)
            # A later cut can show that an earlier candidate leaks more than it seemed to.
            scores = self.scores(np.array(candidates))
            incumbent, gap = candidates[scores.argmin()], scores.min() - lower
            # The gap shrinks about geometrically, and the audits take the last tenth.
            done = max(done, 0.9 * math.log(max(gap, enough)) / math.log(enough))
            progress(done)
            if gap <= enough or rounds_left == 0:
                designs.append(self.certify(incumbent, still_here))
                narrow = min(design.upper for design in designs) - lower <= self.plan.width
                surprised = self.scores(incumbent[None])[0] - lower > enough
                if narrow or not surprised or len(designs) == MAX_AUDITS:
                    break
            candidates.append((incumbent + relaxed.by_count) / 2)
            self.cuts.explore(candidates[-1])
        progress(1)
        return dataclasses.replace(min(designs, key=lambda design: design.upper), lower=lower)

    def audit(self, candidate: Floats, tolerance: float, progress: Progress) -> RecordLeakage:
        effort = Effort(tolerance=tolerance, boxes=self.plan.boxes)
        found = self.auditor(candidate).audit(self.min_entropy, effort=effort, progress=progress)
        self.cuts.learn(candidate, found)
        return found

    def auditor(self, by_count: Floats) -> Auditor:
        return Auditor(by_count[self.query.counts], self.query.record_sizes)

    def assess(self, by_count: Floats) -> QueryMechanism:
        return assessed(self.query, by_count[self.query.counts])

    def baselines(self, distortion: float) -> list[Floats]:
        return [
            BY_COUNT[noise](self.query, nominal_epsilon(self.query, noise, distortion))
            for noise in BASELINES
        ]


class LeastLeakage(Problem):
    def __init__(
        self, query: Query, min_entropy: float, max_distortion: float, plan: Plan = THOROUGH
    ) -> None:
        super().__init__(query, min_entropy, plan)
        self.budget = MAX_DISTORTION.check(max_distortion)

    def solve(self, progress: Progress) -> MechanismDesign:
        if 0 < self.budget < self.query.blind_distortion:
            return super().solve(progress)
        # Either the exact answer is the only mechanism allowed, or one that leaks nothing is.
        design = self.certify(self.query.constant if self.budget else self.query.exact, progress)
        return dataclasses.replace(design, lower=design.leakage.lower)

    def seeds(self) -> list[Floats]:
        return [self._within_budget(each) for each in self.baselines(self.budget)]

    def scores(self, candidates: Floats) -> Floats:
        return self.cuts.estimates(candidates)

    def relax(self) -> Relaxation:
        by_count, lower = self.cuts.least_leakage(self.budget)
        return Relaxation(self._within_budget(by_count), lower)

    def certify(self, candidate: Floats, progress: Progress) -> MechanismDesign:
        leakage = self.audit(candidate, self.plan.width / 2, progress)
        costs = vars(self.assess(candidate))
        return MechanismDesign(**costs, lower=0, upper=leakage.upper, leakage=leakage)

    def _within_budget(self, by_count: Floats) -> Floats:
        allowed, distortion = BUDGET_SHARE * self.budget, self.query.distortion(by_count)
        kept = allowed / distortion if distortion > allowed else 1
        return kept * by_count + (1 - kept) * self.query.exact


class LeastDistortion(Problem):
    """Leakage is convex, so a mixture with the constant answer leaks at most in proportion."""

    def __init__(self, query: Query, min_entropy: float, max_leakage: float) -> None:
        super().__init__(query, min_entropy, THOROUGH)
        self.budget = MAX_LEAKAGE.check(max_leakage)

    def seeds(self) -> list[Floats]:
        return [self.query.exact, *self.baselines(self.query.blind_distortion / 2)]

    def scores(self, candidates: Floats) -> Floats:
        kept = self.budget / np.maximum(self.cuts.estimates(candidates), self.budget)
        distortions = (candidates * self.query.costs).sum(axis=(1, 2))
        return np.asarray(kept * distortions + (1 - kept) * self.query.blind_distortion)

    def relax(self) -> Relaxation:
        return self.cuts.least_distortion(self.budget)

    def certify(self, candidate: Floats, progress: Progress) -> MechanismDesign:
        # Each bit of doubt in the audit costs up to `gain / budget` in distortion.
        gain = self.query.blind_distortion - self.query.distortion(candidate)
        tolerance = self.plan.width / 2 * self.budget / max(gain, self.budget)
        leakage = self.audit(candidate, tolerance, progress)
        if leakage.upper > self.budget:
            kept = BUDGET_SHARE * self.budget / leakage.upper
            candidate = kept * candidate + (1 - kept) * self.query.constant
            effort = dataclasses.replace(FULL, boxes=0)
            leakage = self.auditor(candidate).audit(
                self.min_entropy, effort=effort, known_upper=self.budget
            )
        mechanism = self.assess(candidate)
        upper = mechanism.distortion / BUDGET_SHARE
        return MechanismDesign(**vars(mechanism), lower=0, upper=upper, leakage=leakage)
