"""How a run's reconstruction floor moves as its noise changes."""

from collections.abc import Iterable
from typing import NamedTuple

from dpscope.measures.epsilon import upper_epsilon, upper_epsilons
from dpscope.mechanisms import Run, loss_of
from dpscope.pld.stacked import stackable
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

    Only one point is kept below `least_epsilon`, and one with no floor.
    """
    rising = sorted(noises)
    floors = floors_by_noise(run, profile, rising)
    start, own = max(floors.count(0) - 1, 0), run.phases[0].noise_multiplier
    others = [noise for noise in rising[start:] if noise != own]
    runs = list(map(run.with_noise, others))
    # ε is the slow part. Where a stack cannot share that work, it stops at the last point.
    is_stacked = all(stackable(loss_of(each)) for each in runs)
    found = dict(zip(others, upper_epsilons(runs, delta=delta), strict=True)) if is_stacked else {}
    points = []
    for noise, floor in zip(rising[start:], floors[start:], strict=True):
        epsilon = found.get(noise) or upper_epsilon(run.with_noise(noise), delta=delta)
        points.append(FloorPoint(epsilon, floor, noise))
        if epsilon < least_epsilon:
            break
    return points[::-1]
