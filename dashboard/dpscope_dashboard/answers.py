"""The answers for a scenario, as numbers. Each is worked out when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

import dpscope
from dpscope import EpsilonBounds, ReconstructionFloor, SourceProfile
from dpscope.accounting.epsilon import loose_bounds, upper_epsilon
from dpscope.accounting.measures import implied_tradeoff
from dpscope.arrays import Floats
from dpscope.comparison.divergence import Gap, largest_gap
from dpscope.generalization.risk import average_risk_bound, beta_for
from dpscope_dashboard.scenario import Scenario
from dpscope_dashboard.settings import PROFILE

CONFIDENCE = 0.95


class RecordAnswers(NamedTuple):
    """The answers that hold only when each person has one record."""

    leakage: float
    floor: ReconstructionFloor
    max_information: float
    risk: float
    average_risk: float


@dataclass(frozen=True)
class Answers:
    scenario: Scenario
    profile: SourceProfile
    data_name: str

    @cached_property
    def epsilon(self) -> float:
        return upper_epsilon(self.scenario.mechanism, delta=self.scenario.delta)

    @property
    def loose_bounds(self) -> EpsilonBounds | None:
        """The bounds on ε, if the upper one may be more than 0.2% too high."""
        return loose_bounds(self.scenario.mechanism, delta=self.scenario.delta)

    @property
    def advantage(self) -> float:
        return dpscope.advantage(self.scenario.mechanism)

    @cached_property
    def record(self) -> RecordAnswers | None:
        """None where the bounds do not cover the scenario's assumptions."""
        scenario = self.scenario
        if scenario.group_size > 1:
            return None
        runs, size, error = scenario.mechanism, scenario.dataset_size, scenario.training_error
        return RecordAnswers(
            dpscope.information_leakage(runs),
            dpscope.reconstruction_floor(runs, self.profile),
            dpscope.max_information(runs, dataset_size=size, beta=beta_for(CONFIDENCE)),
            dpscope.risk_bound(
                runs, dataset_size=size, training_error=error, confidence=CONFIDENCE
            ),
            average_risk_bound(runs, training_error=error),
        )

    @property
    def baseline_epsilon(self) -> float:
        return upper_epsilon(self.scenario.baseline_mechanism, delta=self.scenario.delta)

    @cached_property
    def run_gap(self) -> Gap:
        """Δ(baseline‖run): what choosing the run over the baseline can cost."""
        return largest_gap(self.scenario.baseline_mechanism, self.scenario.mechanism)

    @cached_property
    def baseline_gap(self) -> Gap:
        """Δ(run‖baseline): what choosing the baseline over the run can cost."""
        return largest_gap(self.scenario.mechanism, self.scenario.baseline_mechanism)

    def tpr(self, fpr: Floats) -> Floats:
        """The most members that any attack catches."""
        return 1 - dpscope.tradeoff(self.scenario.mechanism, fpr=fpr)

    def implied_tpr(self, fpr: Floats) -> Floats:
        """The most that (ε, δ) alone would allow."""
        return 1 - implied_tradeoff(epsilon=self.epsilon, delta=self.scenario.delta, fpr=fpr)

    @cached_property
    def quoted_tpr(self) -> float:
        return float(self.tpr(np.array([self.scenario.fpr]))[0])

    @property
    def quoted_implied_tpr(self) -> float:
        return float(self.implied_tpr(np.array([self.scenario.fpr]))[0])

    @cached_property
    def reconstruction_success(self) -> float:
        return float(self.tpr(np.array([self.scenario.blind_guess]))[0])


def answer(scenario: Scenario, *, profile_file: str | None = None) -> Answers:
    """A `profile_file` stands in for the scenario's bundled profile."""
    profile = dpscope.load_profile(profile_file or scenario.profile)
    return Answers(scenario, profile, profile_file or PROFILE.options[scenario.profile])
