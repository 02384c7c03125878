"""The Compare page's numbers: two mechanisms, a shortlist, and copies of both."""

import contextlib
import dataclasses
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import dpscope
from dpscope import Mechanism
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import NOISE_MULTIPLIER, SCALE
from dpscope.core.precision import choose
from dpscope.core.progress import counted_off
from dpscope.measures.berry_esseen import berry_esseen_bound, telling_copies
from dpscope.measures.divergence import Gap, largest_gap
from dpscope.measures.epsilon import upper_epsilon
from dpscope.planning.search import boundary, solve
from dpscope.planning.targets import Target
from dpscope_dashboard.pages.compare.settings import CompareState
from dpscope_dashboard.scenario.mechanism_spec import KINDS, MechanismSpec, Part
from dpscope_dashboard.scenario.scenario import Scenario

COPY_COUNTS = 10
"""How many numbers of copies the composition chart works out. A drag takes every third."""
WIDEST_FACTOR = 1e6
"""Scaling by this takes any dial from one end of its range to the other."""


class Copies(NamedTuple):
    """Δ both ways after `number` copies of each side, and the Berry–Esseen bound on each."""

    number: int
    candidate_cost: float
    baseline_cost: float
    candidate_bound: float
    baseline_bound: float


@dataclass(frozen=True)
class Comparison:
    scenario: Scenario
    baseline: Mechanism
    candidate: Mechanism

    @classmethod
    def of(cls, state: CompareState) -> "Comparison":
        """Raise `ValueError` if a side is beyond a limit, or not covered."""
        scenario = state.scenario
        return cls(scenario, scenario.baseline_mechanism, scenario.built(state.settings.candidate))

    @property
    def sides(self) -> tuple[Mechanism, Mechanism]:
        return self.baseline, self.candidate

    @cached_property
    def candidate_gap(self) -> Gap:
        """Δ(baseline‖candidate): what choosing the candidate can cost."""
        return largest_gap(self.baseline, self.candidate)

    @cached_property
    def baseline_gap(self) -> Gap:
        return largest_gap(self.candidate, self.baseline)

    def copies(self) -> list[Copies]:
        # The last count moves in steps, so that a side that is not dragged stays in the cache.
        telling = max(telling_copies(each) for each in self.sides)
        counts = np.geomspace(1, 10 ** (math.ceil(2 * math.log10(telling)) / 2), COPY_COUNTS)
        rows = []
        for count in counted_off(np.unique(counts[:: choose(1, 3)].round()).astype(int).tolist()):
            with contextlib.suppress(ValueError):  # Too many steps.
                a, b = (dpscope.compose(m, repeat=count) for m in self.sides)
                costs = dpscope.delta_divergence(a, b), dpscope.delta_divergence(b, a)
                rows.append(
                    Copies(count, *costs, berry_esseen_bound(a, b), berry_esseen_bound(b, a))
                )
        return rows


def efficient(points: list[tuple[float, float]]) -> list[bool]:
    """For pairs of Δ and accuracy: whether no other is as good in both and better in one.

    Δ is compared to three decimals, because smaller differences are within its error.

    >>> efficient([(0.0, 90), (0.1, 95), (0.2, 94), (0.0001, 89)])
    [True, True, False, False]
    """
    scores = [(-round(cost, 3), accuracy) for cost, accuracy in points]
    return [not any(a >= x and b >= y and (a, b) != (x, y) for a, b in scores) for x, y in scores]


def calibrated(state: CompareState) -> CompareState:
    """Scale the noise of every part, on each side, until both have the common ε at δ."""
    for side in ("baseline", "candidate"):
        try:
            state = _calibrated_side(state, side)
        except ValueError as error:
            raise ValueError(f"The {side} cannot be calibrated. {error}") from None
    return state


def with_noisier_baseline(state: CompareState) -> CompareState:
    return state.changed(baseline=MechanismSpec((_scaled(state.scenario.as_part, 2),)))


def epsilon_of(mechanism: Mechanism, scenario: Scenario) -> float:
    return upper_epsilon(mechanism, delta=scenario.delta)


def _calibrated_side(state: CompareState, side: str) -> CompareState:
    scenario, spec, epsilon = state.scenario, state.choices[side], state.settings.common_epsilon
    if not spec.parts:
        return state
    if problem := scenario.problem_with(spec):
        raise ValueError(problem)
    if [part.kind for part in spec.parts] == ["worst"] and spec.repeat == scenario.runs == 1:
        return state.changed(**{side: MechanismSpec.of("worst", epsilon, scenario.delta)})

    def scaled(factor: float) -> CompareState:
        parts = tuple(_scaled(part, factor) for part in spec.parts)
        changes: dict[str, object] = {side: dataclasses.replace(spec, parts=parts)}
        if spec.follows_the_run:
            changes["noise_multiplier"] = _scaled(scenario.as_part, factor).settings[
                NOISE_MULTIPLIER
            ]
        return state.changed(**changes)

    def mechanism(factor: float) -> Mechanism:
        return (changed := scaled(factor)).scenario.built(changed.choices[side])

    target = Target.of({"epsilon": epsilon, "delta": scenario.delta})
    search = boundary(
        target,
        safest=WIDEST_FACTOR,
        riskiest=1 / WIDEST_FACTOR,
        start=1,
        at_best="the most noise",
        whole=False,
    )
    return scaled(solve(search, target, mechanism))


def _scaled(part: Part, factor: float) -> Part:
    """With `factor` times the noise, to five digits and within the limits."""
    kind = KINDS[part.kind]
    if kind.dial is None:
        return part
    value = part.settings[kind.dial] or kind.defaults[kind.dial]  # 0 would stay 0.
    value = value * factor if kind.dial in (NOISE_MULTIPLIER, SCALE) else value / factor
    return part.changed(kind.dial, min(max(float(f"{value:.5g}"), kind.dial.low), kind.dial.high))
