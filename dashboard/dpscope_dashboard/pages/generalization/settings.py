"""The Generalization page's own settings."""

import dataclasses
from dataclasses import dataclass

from dpscope.core import parameters
from dpscope.core.parameters import Choice
from dpscope.generalization.lab_plan import MODEL
from dpscope.planning.targets import ADVANTAGE
from dpscope_dashboard.scenario.settings import Settings, stored
from dpscope_dashboard.ui.state import State

TAB = Choice(
    name="generalization_tab",
    label="Topic",
    options={
        "risk": "True error",
        "bounds": "Max-information",
        "solve": "Solve backwards",
        "lab": "Training lab",
    },
)
KAPPA_AGAINST = Choice(
    name="kappa_against",
    label="Against",
    options={"dataset_size": "Dataset size", "noise_multiplier": "Noise", "epochs": "Epochs"},
)
TARGET_RISK = dataclasses.replace(
    ADVANTAGE,
    name="target_risk",
    label="Target true error",
    help="The most true error to certify, at the run’s training error.",
)
RISK_SOLVE_FOR = Choice(
    name="risk_solve_for",
    label="Solve for",
    options={"noise_multiplier": "Noise", "epochs": "Epochs"},
)
CERTIFIED = Choice(
    name="certified",
    label="To certify",
    options={"model": "The model itself", "posterior": "A posterior"},
)
LAB_MODEL = dataclasses.replace(MODEL, name="lab_model")
LAB_SETTINGS = Choice(
    name="lab_settings",
    label="Settings",
    options={"suggested": "Suggested", "sliders": "From the sliders"},
)
LAB_TRIES = dataclasses.replace(
    parameters.RUNS,
    name="lab_tries",
    label="Planned tries",
    symbol="",
    help="How many settings you have listed beforehand to try here. Each certificate pays for all.",
    high=1000,
)


@dataclass(frozen=True, kw_only=True)
class GeneralizationSettings(Settings):
    generalization_tab: str = stored(TAB, "risk", since=3)
    posterior_kl: float = stored(parameters.POSTERIOR_KL, 5000, since=3)
    kappa_against: str = stored(KAPPA_AGAINST, "dataset_size", since=3)
    target_risk: float = stored(TARGET_RISK, 0.3, since=3)
    risk_solve_for: str = stored(RISK_SOLVE_FOR, "noise_multiplier", since=3)
    certified: str = stored(CERTIFIED, "model", since=3)
    lab_model: str = stored(LAB_MODEL, "linear", since=3)
    lab_settings: str = stored(LAB_SETTINGS, "suggested", since=3)
    lab_tries: int = stored(LAB_TRIES, 1, since=3)


GeneralizationState = State[GeneralizationSettings]
