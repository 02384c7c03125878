"""The rule for each field of a `Scenario`: the engine's parameters, and the pages' own choices."""

import dataclasses
from typing import TypeVar

from dpscope import parameters
from dpscope.parameters import Choice, Parameter
from dpscope.planning.targets import TARGETS
from dpscope.reconstruction.profile import BUNDLED_PROFILES

Rule = TypeVar("Rule", Parameter, Choice)


def _prefixed(prefix: str, rule: Rule) -> Rule:
    return dataclasses.replace(rule, name=f"{prefix}_{rule.name}")


FPR = dataclasses.replace(parameters.FPR, low=1e-9, high_excluded=True)
BLIND_GUESS = dataclasses.replace(
    FPR,
    name="blind_guess",
    label="Blind-guess chance",
    help="The chance of naming the right record without seeing the model.",
)
PROFILE = Choice(name="profile", label="Data", options=BUNDLED_PROFILES)
AXES = Choice(name="axes", label="Axes", options={"linear": "Linear", "log": "Log"})

PRIVACY_TAB = Choice(
    name="privacy_tab",
    label="Topic",
    options={
        "accountants": "Accountants",
        "assumptions": "Assumptions",
        "attacks": "Attack risk",
        "solve": "Solve backwards",
        "map": "What-if map",
        "presets": "Published runs",
        "code": "Code",
    },
)
SOLVE_FOR = Choice(
    name="solve_for",
    label="Solve for",
    options={"noise_multiplier": "Noise", "epochs": "Epochs", "batch_size": "Batch size"},
)
TARGET = Choice(
    name="target",
    label="From a target",
    options={
        "epsilon": "ε",
        "advantage": "Advantage",
        "tpr": "True-positive rate",
        "relative_error": "Reconstruction floor",
    },
)
TARGET_VALUES = {name: _prefixed("target", rule) for name, rule in TARGETS.items()}
MAP_MEASURE = Choice(
    name="map_measure", label="Show", options={"epsilon": "ε", "advantage": "Advantage"}
)
MAP_PLANE = Choice(
    name="map_plane",
    label="Over",
    options={
        "rate_noise": "Sampling rate and noise",
        "epochs_noise": "Epochs and noise",
        "rate_epochs": "Sampling rate and epochs",
    },
)

ASSUMPTIONS = (parameters.SAMPLING, parameters.NEIGHBOURS, parameters.GROUP_SIZE, parameters.RUNS)
VIEWING: list[Parameter | Choice] = [
    PRIVACY_TAB,
    SOLVE_FOR,
    TARGET,
    *TARGET_VALUES.values(),
    MAP_MEASURE,
    MAP_PLANE,
    AXES,  # Last in a link: no part of its value is a valid one, so a cut is always noticed.
]
"""What the viewer is looking at, apart from the run."""

_SETTINGS: list[Parameter | Choice] = [
    parameters.SAMPLING_RATE,
    parameters.NOISE_MULTIPLIER,
    parameters.EPOCHS,
    parameters.DATASET_SIZE,
    parameters.DELTA,
    parameters.TRAINING_ERROR,
    *ASSUMPTIONS,
    FPR,
    BLIND_GUESS,
    _prefixed("baseline", parameters.SAMPLING_RATE),
    _prefixed("baseline", parameters.NOISE_MULTIPLIER),
    _prefixed("baseline", parameters.STEPS),
    _prefixed("baseline", parameters.SAMPLING),
    _prefixed("baseline", parameters.NEIGHBOURS),
    _prefixed("baseline", parameters.GROUP_SIZE),
    _prefixed("baseline", parameters.RUNS),
    PROFILE,
    *VIEWING,
]
SETTINGS = {setting.name: setting for setting in _SETTINGS}
