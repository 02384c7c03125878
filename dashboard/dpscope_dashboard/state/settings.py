"""The rule for each field of a `Scenario`: the engine's parameters, and the pages' own choices."""

import dataclasses
import re
from typing import ClassVar

from dpscope.core import parameters
from dpscope.core.parameters import Choice, Parameter, Rule
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING
from dpscope.planning.targets import TARGETS
from dpscope.reconstruction.attacks.outcomes import ATTACKS
from dpscope.reconstruction.catalogue import SOURCES
from dpscope_dashboard.serving.desk import OWN_PREFIX
from dpscope_dashboard.state import design_settings, generalization_settings
from dpscope_dashboard.state.course import LESSON
from dpscope_dashboard.state.kept import TITLE, TRAINING_ERROR_SOURCE, KeptRule
from dpscope_dashboard.state.recipes import RecipeRule, ShortlistRule
from dpscope_dashboard.state.region import RegionRule

FPR = dataclasses.replace(parameters.FPR, low=1e-9, high_excluded=True)
BLIND_GUESS = dataclasses.replace(
    FPR,
    name="blind_guess",
    label="Blind-guess chance",
    help="The chance of naming the right record without seeing the model.",
)


class _SourceRule:
    """A bundled source, or the name that an upload was given."""

    name, label = "profile", "Data"
    options: ClassVar = {name: source.title for name, source in SOURCES.items()}

    def check(self, value: object) -> str:
        if isinstance(value, str) and re.fullmatch(f"{OWN_PREFIX}[0-9a-f]{{12}}", value):
            return value
        return Choice(name=self.name, label=self.label, options=self.options).check(value)

    parse = check


PROFILE = _SourceRule()
REGION = RegionRule()
RECONSTRUCTION_TAB = Choice(
    name="reconstruction_tab",
    label="Topic",
    options={"floor": "The floor", "attacks": "Real attacks", "data": "Your data"},
)
ATTACK = Choice(name="attack", label="Attack", options={"best": "The best attack", **ATTACKS})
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
TARGET_VALUES = {
    name: dataclasses.replace(rule, name=f"target_{name}") for name, rule in TARGETS.items()
}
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

BASELINE = RecipeRule(name="baseline", label="Baseline")
CANDIDATE = RecipeRule(name="candidate", label="Candidate", may_follow_the_run=True)
COMPARE_TAB = Choice(
    name="compare_tab",
    label="Topic",
    options={
        "curves": "Curves",
        "hyper_priors": "Hyper-priors",
        "shortlist": "Shortlist",
        "sweep": "Same ε, different risk",
        "composition": "Composition",
    },
)
COMMON_EPSILON = Parameter(
    name="common_epsilon",
    label="Common ε",
    help="The ε to which both mechanisms, and the sweep, are calibrated.",
    low=1e-3,
    high=100,
)
SWEEP_RANGE = [
    dataclasses.replace(rule, name=f"sweep_{name}_{end}", label=label, symbol="", slider=None)
    for name, rule in (("rates", parameters.SAMPLING_RATE), ("steps", parameters.STEPS))
    for end, label in (("from", f"{rule.symbol} from"), ("to", f"{rule.symbol} to"))
]

BRIEF_TAB = Choice(
    name="brief_tab", label="Show", options={"present": "Present", "export": "Statement and export"}
)

ASSUMPTIONS = (SAMPLING, NEIGHBOURS, parameters.GROUP_SIZE, parameters.RUNS)
VIEWING: list[Rule] = [
    PRIVACY_TAB,
    SOLVE_FOR,
    TARGET,
    *TARGET_VALUES.values(),
    MAP_MEASURE,
    MAP_PLANE,
    RECONSTRUCTION_TAB,
    ATTACK,
    BRIEF_TAB,
    COMPARE_TAB,
    COMMON_EPSILON,
    parameters.HYPER_PRIOR,
    *SWEEP_RANGE,
    *generalization_settings.RULES,
    LESSON,
    *design_settings.RULES,
    AXES,  # Last in a link: no part of its value is a valid one, so a cut is always noticed.
]
"""What the viewer is looking at, apart from the run."""

_SETTINGS: list[Rule] = [
    parameters.SAMPLING_RATE,
    parameters.NOISE_MULTIPLIER,
    parameters.EPOCHS,
    parameters.DATASET_SIZE,
    parameters.DELTA,
    parameters.TRAINING_ERROR,
    TRAINING_ERROR_SOURCE,
    *ASSUMPTIONS,
    FPR,
    BLIND_GUESS,
    BASELINE,
    CANDIDATE,
    ShortlistRule(name="shortlist", label="Shortlist"),
    PROFILE,
    parameters.SPACE,
    REGION,
    TITLE,
    KeptRule(),
    *VIEWING,
]
SETTINGS = {setting.name: setting for setting in _SETTINGS}
