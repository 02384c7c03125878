"""The numbers of the Generalization page: each bound on κ, and the settings for a target."""

import contextlib
import dataclasses
from typing import NamedTuple

import numpy as np

import dpscope
from dpscope import Mechanism
from dpscope.generalization import information
from dpscope.generalization.risk import beta_for
from dpscope.measures.epsilon import upper_epsilon
from dpscope.planning.calibration import least_noise, most_epochs
from dpscope.planning.targets import Target
from dpscope_dashboard.answers.answers import CONFIDENCE, Answers
from dpscope_dashboard.answers.solving import Solution
from dpscope_dashboard.pages.generalization.settings import TARGET_RISK, GeneralizationSettings
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.text.rounding import percent_setting, percent_up

BETA = beta_for(CONFIDENCE)
_SWEEPS = {
    "dataset_size": [10**power for power in range(2, 9)],
    "noise_multiplier": np.geomspace(0.5, 100, 7).tolist(),
    "epochs": [1, 2, 4, 10, 30, 100, 300, 1000],
}
"""They hold still, so a drag along one of them finds its points in the cache."""


class Kappas(NamedTuple):
    """In nats. One that does not apply is None."""

    any_run: float
    published: float | None
    one_epoch: float | None
    pure: float


def kappas(scenario: Scenario) -> Kappas:
    size = scenario.dataset_size
    proven = information.proven_bounds(scenario.mechanism, dataset_size=size, beta=BETA)
    epsilon = upper_epsilon(scenario.mechanism, delta=scenario.delta)
    return Kappas(
        any_run=proven.any_run,
        published=information.published(scenario.mechanism, dataset_size=size, beta=BETA),
        one_epoch=proven.one_epoch,
        pure=information.pure_dp(epsilon=epsilon, dataset_size=size, beta=BETA),
    )


def swept(scenario: Scenario, name: str) -> dict[float, Kappas]:
    """Along one setting. The sampling rate stays, so a larger dataset has larger batches."""
    points = {}
    for value in sorted({*_SWEEPS[name], getattr(scenario, name)} - {0}):
        with contextlib.suppress(ValueError):  # Beyond the limit on steps.
            points[value] = kappas(dataclasses.replace(scenario, **{name: value}))
    return points


def solve(scenario: Scenario, settings: GeneralizationSettings) -> Solution:
    """Raise `ValueError`, with the reason, if no value can meet the target."""
    kl = settings.posterior_kl if settings.certified == "posterior" else 0
    wanted, name = settings.target_risk, settings.risk_solve_for

    def risk(mechanism: Mechanism) -> float:
        risks = dataclasses.replace(Answers(scenario).risks, mechanism=mechanism)
        return risks.bound(scenario.training_error, kl)

    target = Target(TARGET_RISK.name, wanted, risk)
    if not target.is_met_by(limit := target.measure(dpscope.RandomizedResponse(0))):
        raise ValueError(
            f"Even training that leaked nothing would certify only {percent_up(limit)} here, and "
            f"the target is {percent_setting(wanted)}. Raise the target, add records, or lower the "
            f"training error{' or the KL' if kl else ''}."
        )
    asked = target, scenario.assumptions, scenario.sampling_rate
    if name == "noise_multiplier":
        value = least_noise(*asked, scenario.steps)
    else:
        value = most_epochs(*asked, scenario.noise_multiplier)
    return Solution.of(scenario, target, name, value)
