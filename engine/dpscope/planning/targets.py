"""What a run can be asked to achieve."""

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypedDict

from dpscope.core.errors import NotCoveredError
from dpscope.core.parameters import DELTA, FPR, Parameter
from dpscope.measures.attack_risk import advantage, tradeoff
from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import Mechanism
from dpscope.reconstruction.floor import reconstruction_floor
from dpscope.reconstruction.profile import SourceProfile

EPSILON = Parameter(
    name="epsilon",
    label="Target ε",
    help="The largest ε to allow, at the chosen δ.",
    low=0,
    high=1e9,
)
ADVANTAGE = Parameter(
    name="advantage",
    label="Target advantage",
    help="The most by which an attack's true-positive rate may exceed its false-positive rate.",
    low=0,
    low_excluded=True,
    high=1,
    high_excluded=True,
)
TPR = dataclasses.replace(
    ADVANTAGE,
    name="tpr",
    label="Target true-positive rate",
    help="The most members that an attack may catch, at the chosen false-positive rate.",
)
RELATIVE_ERROR = dataclasses.replace(
    ADVANTAGE,
    name="relative_error",
    label="Target floor",
    help="The least reconstruction error to guarantee, as a share of a blind guess's error.",
)
TARGETS = {target.name: target for target in (EPSILON, ADVANTAGE, TPR, RELATIVE_ERROR)}
COMPANIONS = {"epsilon": "delta", "tpr": "fpr", "relative_error": "profile"}
"""The second argument that a target needs."""
_MEASURED = {
    "epsilon": "ε",
    "advantage": "advantage",
    "tpr": "true-positive rate",
    "relative_error": "reconstruction floor",
    "target_risk": "true error",
}


class TargetOptions(TypedDict, total=False):
    epsilon: float
    delta: float
    advantage: float
    tpr: float
    fpr: float
    relative_error: float
    profile: SourceProfile


@dataclass(frozen=True)
class Target:
    """A ceiling on a measure of a mechanism, or for reconstruction error a floor."""

    name: str
    value: float
    measure: Callable[[Mechanism], float]

    @classmethod
    def of(cls, options: TargetOptions) -> "Target":
        named = [name for name in TARGETS if name in options]
        if len(named) != 1:
            got = " and ".join(named) or "none"
            raise ValueError(f"Give exactly one target of {', '.join(TARGETS)}, got {got}.")
        name = named[0]
        value = TARGETS[name].check(options.get(name))
        if name in COMPANIONS and COMPANIONS[name] not in options:
            raise ValueError(f"A target for {name} needs {COMPANIONS[name]} too, got none.")
        if name == "epsilon":
            delta = DELTA.check(options["delta"])
            return cls(name, value, lambda run: upper_epsilon(run, delta=delta))
        if name == "tpr":
            if value <= (fpr := FPR.check(options["fpr"])):
                raise ValueError(
                    f"The target true-positive rate ({value:g}) must be above the false-positive "
                    f"rate ({fpr:g}). Guessing at random catches as many members as non-members, "
                    "so no run can meet it."
                )
            return cls(name, value, lambda run: 1 - tradeoff(run, fpr=fpr))
        if name == "advantage":
            return cls(name, value, advantage)
        if name == "relative_error":
            profile = options["profile"]
            return cls(name, value, lambda run: reconstruction_floor(run, profile).relative_error)
        raise NotCoveredError(f"A target for {name} is not covered.")

    @property
    def label(self) -> str:
        """What is measured, in words."""
        return _MEASURED[self.name]

    @property
    def is_floor(self) -> bool:
        return self.name == "relative_error"

    def is_met_by(self, found: float) -> bool:
        return found >= self.value if self.is_floor else found <= self.value
