"""From a profile and a mechanism's leakage to a floor on reconstruction error."""

import math
import reprlib
from dataclasses import dataclass

from dpscope.accounting.measures import information_leakage
from dpscope.mechanisms import Mechanism
from dpscope.reconstruction.profile import SourceProfile


@dataclass(frozen=True, kw_only=True)
class ReconstructionFloor:
    """The least error of any attacker, on average over the population. 0 is no guarantee."""

    squared_error: float
    """D = E‖Z − Ẑ‖², summed over a record's values. It holds at the profile's confidence."""
    rmse: float
    """The root of D per value: per pixel, for images."""
    relative_error: float
    """ρ = √(D/V), the share of a blind guess's error. V is an estimate, and so is ρ."""


def reconstruction_floor(mechanism: Mechanism, profile: SourceProfile) -> ReconstructionFloor:
    """A lower bound on the error of reconstructing one training record.

    The attacker sees every step, and knows the population and all other records, but nothing
    else about the target.
    """
    if not isinstance(profile, SourceProfile):
        raise ValueError(
            f"profile must come from profile_source or load_profile, got {reprlib.repr(profile)}."
        )
    leakage = information_leakage(mechanism)
    best = max([0.0, *(row.floor(leakage) for row in profile.pair_rows)])
    error = min(best, profile.variance)  # A blind guess does that well.
    return ReconstructionFloor(
        squared_error=error,
        rmse=math.sqrt(error / profile.dimension),
        relative_error=math.sqrt(error / profile.variance) if error else 0.0,
    )
