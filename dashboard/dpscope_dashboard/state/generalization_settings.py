"""The Generalization page's own settings."""

import dataclasses

from dpscope.core import parameters
from dpscope.core.parameters import Choice, Rule
from dpscope.generalization.lab_plan import MODEL
from dpscope.planning.targets import ADVANTAGE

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

RULES: list[Rule] = [
    TAB,
    parameters.POSTERIOR_KL,
    KAPPA_AGAINST,
    TARGET_RISK,
    RISK_SOLVE_FOR,
    CERTIFIED,
    LAB_MODEL,
    LAB_SETTINGS,
    LAB_TRIES,
]
