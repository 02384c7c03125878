"""The what-if map: a measure over two sliders, first coarse and then fine."""

import contextlib
import dataclasses
import functools
import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.backends.dispatch import stack_backend
from dpscope.core.backends.fallback import within_memory
from dpscope.core.backends.numpy_backend import NUMPY
from dpscope.core.parameters import EPOCHS, NOISE_MULTIPLIER, SAMPLING_RATE, Parameter
from dpscope.core.precision import drafting
from dpscope.core.progress import Progress
from dpscope.mechanisms import Assumptions, loss_of
from dpscope.pld.stacked import ADVANTAGE, epsilon_at, measure_all, stackable
from dpscope_dashboard.pages.privacy.settings import PrivacySettings
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.jobs import QUICK, SLOW, Status

COARSE, FINE = 7, 32
PLANES = {
    "rate_noise": (SAMPLING_RATE, NOISE_MULTIPLIER, EPOCHS),
    "epochs_noise": (EPOCHS, NOISE_MULTIPLIER, SAMPLING_RATE),
    "rate_epochs": (SAMPLING_RATE, EPOCHS, NOISE_MULTIPLIER),
}
"""The slider across, the slider up, and the one that is held."""


@dataclass(frozen=True)
class Sweep:
    """All that a map depends on. Moving along one of its axes leaves this as it is."""

    plane: str
    held: float
    delta: float | None
    """None maps the advantage."""
    assumptions: Assumptions
    size: int


class Map(NamedTuple):
    across: list[float]
    up: list[float]
    values: Floats
    """One row for each value of `up`. NaN is beyond the limit on steps."""
    device: str


def map_of(scenario: Scenario, settings: PrivacySettings) -> tuple[Map | None, Status[Map]]:
    """The best map so far, and how far the fine one is."""
    held = getattr(scenario, PLANES[settings.map_plane][2].name)
    delta = scenario.delta if settings.map_measure == "epsilon" else None
    coarse = Sweep(settings.map_plane, held, delta, scenario.assumptions, COARSE)
    fine = dataclasses.replace(coarse, size=FINE)
    found = SLOW.poll(fine, lambda told: within_memory(functools.partial(_fill, fine, told)))
    return found.result or QUICK.poll(coarse, functools.partial(_fill, coarse)).result, found


def axis_of(parameter: Parameter, size: int) -> list[float]:
    """Values with two digits over the slider's whole span, so a click gives a round setting."""
    low, high = parameter.slider or (parameter.low, parameter.high)
    return [float(f"{value:.2g}") for value in np.geomspace(low, high, size)]


def _fill(sweep: Sweep, progress: Progress, device: object = None) -> Map:
    x, y, held = PLANES[sweep.plane]
    across, up = axis_of(x, sweep.size), axis_of(y, sweep.size)
    losses = {}
    for cell, (y_value, x_value) in enumerate(itertools.product(up, across)):
        settings = {x.name: x_value, y.name: y_value, held.name: sweep.held}
        with contextlib.suppress(ValueError), drafting():  # Too many steps, or not covered.
            losses[cell] = loss_of(sweep.assumptions.for_epochs(**settings))
    # The coarse map must not wait for torch to load.
    is_stacked = any(map(stackable, losses.values()))
    xp = stack_backend(device) if is_stacked and sweep.size != COARSE else NUMPY
    method = f"on {xp.name}" if is_stacked else "one cell at a time"
    measure = ADVANTAGE if sweep.delta is None else epsilon_at(sweep.delta)
    cells, values, done = np.array(list(losses)), np.full(sweep.size**2, math.nan), 0
    for places, found in measure_all(list(losses.values()), measure, xp):
        values[cells[places]], done = found[:, 0], done + len(places)
        progress(done / len(cells))
    return Map(across, up, values.reshape(sweep.size, -1), method)
