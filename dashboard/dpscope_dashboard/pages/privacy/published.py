"""Published runs, and which accountant gives the ε that each reports."""

import json
from dataclasses import dataclass, field

from dpscope.core.lazy import cached_property
from dpscope.measures.reported import Reproduction, reproduce
from dpscope_assets import ASSETS
from dpscope_dashboard.scenario.run import TEXTBOOK
from dpscope_dashboard.scenario.scenario import Scenario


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
    assumptions: dict[str, str | int] = field(default_factory=dict)
    """The settings in which it differs from one run of Poisson sampling that hides one record."""
    stand_in: str = ""
    """A sentence on any setting that the source does not give."""

    @cached_property
    def reproduction(self) -> Reproduction:
        run = self.load(Scenario()).mechanism
        return reproduce(run, reported_epsilon=self.reported_epsilon, delta=self.delta)

    def load(self, current: Scenario) -> Scenario:
        """The run as its source accounted for it."""
        return current.changed(
            **self._settings, dataset_size=self.dataset_size or current.dataset_size
        )

    @cached_property
    def _settings(self) -> dict[str, object]:
        """All but the dataset's size. The page asks for them in every frame."""
        settings = TEXTBOOK | self.assumptions
        settings |= {"sampling_rate": self.sampling_rate, "noise_multiplier": self.noise_multiplier}
        epochs = Scenario().changed(**settings, steps=self.steps).epochs
        return settings | {"epochs": epochs, "delta": self.delta}


PRESETS = [
    Preset(**entry)
    for entry in json.loads((ASSETS / "published_runs.json").read_text(encoding="utf-8"))
]
