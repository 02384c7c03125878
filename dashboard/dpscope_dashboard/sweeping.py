"""The same-ε sweep for a scenario, worked out in the background."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from dpscope.batching.backend import torch_backend
from dpscope.comparison.same_epsilon import SameEpsilon, same_epsilon
from dpscope_dashboard.jobs import SLOW
from dpscope_dashboard.scenario import Scenario

SIZE = 12


class Sweep(NamedTuple):
    rates: tuple[float, ...]
    steps: tuple[int, ...]
    found: SameEpsilon | None
    device: str


def sweep_of(scenario: Scenario) -> Sweep:
    rates = _axis(scenario.sweep_rates_from, scenario.sweep_rates_to)
    counts = _axis(scenario.sweep_steps_from, scenario.sweep_steps_to)
    steps = tuple(sorted({round(count) for count in counts}))
    question: dict[str, Any] = {
        "sampling_rates": rates,
        "steps": steps,
        "epsilon": scenario.common_epsilon,
        "delta": scenario.delta,
        "baseline": scenario.baseline_mechanism,
        "blind_guess": scenario.blind_guess,
        "assumptions": scenario.assumptions,
    }

    def work() -> Iterator[Sweep]:
        xp = torch_backend()
        for found in same_epsilon(**question, xp=xp):
            yield Sweep(rates, steps, found, xp.name)

    return SLOW.poll(tuple(question.items()), work) or Sweep(rates, steps, None, "")


def _axis(start: float, end: float) -> tuple[float, ...]:
    """Even on a log scale, with three digits between the ends."""
    inner = (float(f"{value:.3g}") for value in np.geomspace(start, end, SIZE)[1:-1])
    low, high = sorted((start, end))
    return tuple(sorted({start, end, *(min(max(value, low), high) for value in inner)}))
