"""How a run's reconstruction floor moves as its noise changes."""

from collections.abc import Iterable
from typing import NamedTuple

from dpscope.measures.epsilon import upper_epsilon
from dpscope.mechanisms import Run
from dpscope.reconstruction.floor import reconstruction_floor
from dpscope.reconstruction.profile import SourceProfile


class FloorPoint(NamedTuple):
    epsilon: float
    relative_error: float
    noise_multiplier: float


def floors_by_noise(run: Run, profile: SourceProfile, noises: Iterable[float]) -> list[float]:
    """The floor, as a share of a blind guess's error, with each of `noises` for the run's own."""
    return [reconstruction_floor(run.with_noise(noise), profile).relative_error for noise in noises]


def floors_by_epsilon(
    run: Run, profile: SourceProfile, noises: Iterable[float], *, delta: float, least_epsilon: float
) -> list[FloorPoint]:
    """The floor and ε at `noises`, from the least ε up.

    ε is the slow part, so only one point is kept below `least_epsilon`, and one with no floor.
    """
    rising = sorted(noises)
    floors, points = floors_by_noise(run, profile, rising), []
    start = max(floors.count(0) - 1, 0)
    for noise, floor in zip(rising[start:], floors[start:], strict=True):
        points.append(FloorPoint(upper_epsilon(run.with_noise(noise), delta=delta), floor, noise))
        if points[-1].epsilon < least_epsilon:
            break
    return points[::-1]
