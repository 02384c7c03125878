"""From a profile and a mechanism's leakage to a floor on reconstruction error."""

import dataclasses
import math
import reprlib
from dataclasses import dataclass

from dpscope.measures.information import information_leakage
from dpscope.mechanisms import Mechanism
from dpscope.reconstruction.profile import SourceProfile, rows_of


@dataclass(frozen=True, kw_only=True)
class ReconstructionFloor:
    """The least error of any attacker, on average over the population. 0 is no guarantee."""

    squared_error: float
    """D = E‖Z − Ẑ‖², summed over a record's values. It holds at the profile's confidence."""
    rmse: float
    """The root of D per value: per pixel, for images."""
    relative_error: float
    """ρ = √(D/V), the share of a blind guess's error. V is an estimate, and so is ρ."""
    psnr: float | None = None
    """A ceiling on the PSNR of that mean error in decibels, for pixels whose white is known."""


def reconstruction_floor(mechanism: Mechanism, profile: SourceProfile) -> ReconstructionFloor:
    """A lower bound on the error of reconstructing one training record.

    The attacker sees every step, and knows the population and all other records, but nothing
    else about the target.
    """
    if not isinstance(profile, SourceProfile):
        raise ValueError(
            f"profile must come from profile_source or load_profile, got {reprlib.repr(profile)}."
        )
    return floor_at(profile, information_leakage(mechanism))


def floor_at(profile: SourceProfile, leakage: float) -> ReconstructionFloor:
    best = max([0.0, *(row.floor(leakage) for row in rows_of(profile))])
    error = min(best, profile.variance)  # A blind guess does that well.
    rmse, psnr = math.sqrt(error / profile.dimension), None
    if profile.peak:
        psnr = 20 * (math.log10(profile.peak) - math.log10(rmse)) if rmse else math.inf
    return ReconstructionFloor(
        squared_error=error,
        rmse=rmse,
        relative_error=math.sqrt(error / profile.variance) if error else 0.0,
        psnr=psnr,
    )


def each_bound(profile: SourceProfile) -> dict[str, SourceProfile]:
    """The profile with only its pairs, and with only its blocks, as far as it has them."""
    apart = {
        "Pairs": dataclasses.replace(profile, block_rows=()),
        "Blocks": dataclasses.replace(profile, pair_rows=()),
    }
    return {name: each for name, each in apart.items() if rows_of(each)}


def without_margins(profile: SourceProfile) -> SourceProfile:
    """What the bounds would give if the sample's figures were exact. It certifies nothing."""
    return dataclasses.replace(
        profile,
        pair_rows=tuple(r._replace(entropy=r.estimate or r.entropy) for r in profile.pair_rows),
        block_rows=tuple(r._replace(entropy=r.estimate or r.entropy) for r in profile.block_rows),
    )
