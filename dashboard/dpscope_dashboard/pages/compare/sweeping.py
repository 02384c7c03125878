"""The same-ε sweep for a scenario, worked out in the background."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dpscope.core.backends.dispatch import stack_backend
from dpscope.core.backends.fallback import within_memory
from dpscope.core.progress import Progress
from dpscope.planning.same_epsilon import SameEpsilon, same_epsilon
from dpscope_dashboard.pages.compare.settings import CompareSettings
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.jobs import SLOW, Status

SIZE = 12


class Sweep(NamedTuple):
    rates: tuple[float, ...]
    steps: tuple[int, ...]
    found: SameEpsilon
    device: str


def sweep_of(scenario: Scenario, settings: CompareSettings) -> Status[Sweep]:
    rates = _axis(settings.sweep_rates_from, settings.sweep_rates_to)
    counts = _axis(settings.sweep_steps_from, settings.sweep_steps_to)
    steps = tuple(sorted({round(count) for count in counts}))
    question: dict[str, Any] = {
        "sampling_rates": rates,
        "steps": steps,
        "epsilon": settings.common_epsilon,
        "delta": scenario.delta,
        "baseline": None if scenario.baseline_problem else scenario.baseline_mechanism,
        "blind_guess": scenario.blind_guess,
        "assumptions": scenario.assumptions,
    }

    def work(progress: Progress, device: object) -> Sweep:
        xp = stack_backend(device)
        return Sweep(rates, steps, same_epsilon(**question, xp=xp, progress=progress), xp.name)

    return SLOW.poll(tuple(question.items()), lambda told: within_memory(partial(work, told)))


def _axis(start: float, end: float) -> tuple[float, ...]:
    """Even on a log scale, with three digits between the ends."""
    inner = (float(f"{value:.3g}") for value in np.geomspace(start, end, SIZE)[1:-1])
    low, high = sorted((start, end))
    return tuple(sorted({start, end, *(min(max(value, low), high) for value in inner)}))
