"""The five answers for a scenario, as numbers. The page and the report both draw on these."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import dpscope
from dpscope import ReconstructionFloor, SourceProfile
from dpscope.accounting.measures import implied_tradeoff
from dpscope.arrays import Floats
from dpscope.comparison.divergence import largest_gap
from dpscope.generalization.risk import average_risk_bound, beta_for
from dpscope_dashboard.scenario import PROFILE, Scenario

CONFIDENCE = 0.95
QUOTED_FPR = 0.01
"""The false-positive rate at which the trade-off curve is put into words."""
BLIND_GUESS = 0.001
"""The chance of a blind guess with which the risk to single records is put into words."""


@dataclass(frozen=True, kw_only=True)
class Answers:
    scenario: Scenario
    epsilon: float
    advantage: float
    leakage: float
    profile: SourceProfile
    data_name: str
    floor: ReconstructionFloor
    max_information: float
    risk: float
    average_risk: float
    baseline_epsilon: float
    run_divergence: float
    """Δ(baseline‖run): what choosing the run over the baseline can cost."""
    baseline_divergence: float
    """Δ(run‖baseline): what choosing the baseline over the run can cost."""
    run_prior: float
    baseline_prior: float
    """The attacker's priors at which those two costs are reached."""

    def tpr(self, fpr: Floats) -> Floats:
        """The most members that any attack catches."""
        return 1 - dpscope.tradeoff(self.scenario.run, fpr=fpr)

    def implied_tpr(self, fpr: Floats) -> Floats:
        """The most that (ε, δ) alone would allow."""
        return 1 - implied_tradeoff(epsilon=self.epsilon, delta=self.scenario.delta, fpr=fpr)

    @cached_property
    def quoted_tpr(self) -> float:
        return float(self.tpr(np.array([QUOTED_FPR]))[0])

    @property
    def quoted_implied_tpr(self) -> float:
        return float(self.implied_tpr(np.array([QUOTED_FPR]))[0])

    @property
    def reconstruction_success(self) -> float:
        return float(self.tpr(np.array([BLIND_GUESS]))[0])


def answer(scenario: Scenario, *, profile_file: str | None = None) -> Answers:
    """Ask the engine. A `profile_file` stands in for the scenario's bundled profile."""
    run, baseline, size = scenario.run, scenario.baseline, scenario.dataset_size
    profile = dpscope.load_profile(profile_file or scenario.profile)
    run_prior, run_divergence = largest_gap(baseline, run)
    baseline_prior, baseline_divergence = largest_gap(run, baseline)
    return Answers(
        scenario=scenario,
        epsilon=dpscope.epsilon(run, delta=scenario.delta),
        advantage=dpscope.advantage(run),
        leakage=dpscope.information_leakage(run),
        profile=profile,
        data_name=profile_file or PROFILE.options[scenario.profile],
        floor=dpscope.reconstruction_floor(run, profile),
        max_information=dpscope.max_information(run, dataset_size=size, beta=beta_for(CONFIDENCE)),
        risk=dpscope.risk_bound(
            run, dataset_size=size, training_error=scenario.training_error, confidence=CONFIDENCE
        ),
        average_risk=average_risk_bound(run, training_error=scenario.training_error),
        baseline_epsilon=dpscope.epsilon(baseline, delta=scenario.delta),
        run_divergence=run_divergence,
        baseline_divergence=baseline_divergence,
        run_prior=run_prior,
        baseline_prior=baseline_prior,
    )
