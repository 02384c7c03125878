"""Published runs, and which accountant gives the ε that each reports."""

import functools
import json
from dataclasses import asdict, dataclass

from dpscope import DPSGD
from dpscope.core.steps import epochs_of
from dpscope.measures.epsilon import upper_epsilon
from dpscope.measures.other_accountants import other_epsilons
from dpscope.planning.assumptions import Assumptions
from dpscope_assets import ASSETS
from dpscope_dashboard.scenario.scenario import Scenario

ACCOUNTANTS = ("Tight", "Rényi", "Classic Rényi", "Central limit")
MATCH = 0.015
"""An accountant this near reproduces a reported ε, which is often a round target such as 3."""


@dataclass(frozen=True, kw_only=True)
class Preset:
    name: str
    source: str
    second_hand: bool
    """Whether the source quotes the figures from someone else."""
    dataset_size: int | None
    batch_size: int | None
    sampling_rate: float
    noise_multiplier: float
    steps: int
    delta: float
    reported_epsilon: float
    reported_accuracy: float | None
    """In percent."""

    @functools.cached_property
    def epsilons(self) -> dict[str, float]:
        run = DPSGD(self.sampling_rate, self.noise_multiplier, self.steps)
        found = upper_epsilon(run, delta=self.delta), *other_epsilons(run, 1, self.delta)
        pairs = zip(ACCOUNTANTS, found, strict=True)
        return {name: epsilon for name, epsilon in pairs if epsilon is not None}

    @property
    def nearest(self) -> str:
        """The accountant that comes nearest to the reported ε."""
        return min(self.epsilons, key=lambda name: abs(self.epsilons[name] - self.reported_epsilon))

    @property
    def reproduced(self) -> bool:
        return abs(self.epsilons[self.nearest] / self.reported_epsilon - 1) <= MATCH

    def load(self, current: Scenario) -> Scenario:
        """The run as it was accounted for: one run, Poisson sampling, one record."""
        return current.changed(
            sampling_rate=self.sampling_rate,
            noise_multiplier=self.noise_multiplier,
            epochs=epochs_of(sampling_rate=self.sampling_rate, steps=self.steps),
            dataset_size=self.dataset_size or current.dataset_size,
            delta=self.delta,
            **asdict(Assumptions()),
        )


PRESETS = [
    Preset(**entry)
    for entry in json.loads((ASSETS / "published_runs.json").read_text(encoding="utf-8"))
]
