"""A training run with its assumptions, as the sliders and boxes set it."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from dpscope.core import parameters
from dpscope.core.steps import (
    sampling_rate_of,
    steps_from_batches,
    steps_from_rate,
)
from dpscope.mechanisms import Assumptions, Run
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING, scheme_of
from dpscope_dashboard.scenario.mechanism_spec import Part
from dpscope_dashboard.scenario.rules import TITLE, TRAINING_ERROR_SOURCE
from dpscope_dashboard.scenario.settings import Settings, stored

_EXAMPLE_ERROR = 0.1


@dataclass(frozen=True, kw_only=True)
class RunSettings(Settings):
    """All that one run has of its own. A brief can set several of these side by side."""

    title: str = stored(TITLE, "", since=2)
    sampling_rate: float = stored(parameters.SAMPLING_RATE, 256 / 60_000, since=1)
    noise_multiplier: float = stored(parameters.NOISE_MULTIPLIER, 1.1, since=1)
    epochs: float = stored(parameters.EPOCHS, 60, since=1)
    dataset_size: int = stored(parameters.DATASET_SIZE, 60_000, since=1)
    delta: float = stored(parameters.DELTA, 1e-5, since=1)
    training_error: float = stored(parameters.TRAINING_ERROR, _EXAMPLE_ERROR, since=1)
    training_error_source: str = stored(TRAINING_ERROR_SOURCE, "example", since=4)
    sampling: str = stored(SAMPLING, "poisson", since=2)
    neighbours: str = stored(NEIGHBOURS, "add_remove", since=2)
    group_size: int = stored(parameters.GROUP_SIZE, 1, since=2)
    runs: int = stored(parameters.RUNS, 1, since=2)

    def __post_init__(self) -> None:
        super().__post_init__()
        # Older links and files do not say where their error came from.
        if self.training_error_source == "example" and self.training_error != _EXAMPLE_ERROR:
            object.__setattr__(self, "training_error_source", "entered")
        # Valid settings can still add up to too many steps, or to a case that is not covered.
        _ = self.mechanism

    @property
    def batch_size(self) -> float:
        """The expected batch size: a whole number, if the sampling rate came from one."""
        batch = self.sampling_rate * self.dataset_size
        return (
            float(round(batch)) if round(batch) / self.dataset_size == self.sampling_rate else batch
        )

    @cached_property
    def steps(self) -> int:
        rate, epochs = self.sampling_rate, self.epochs
        if self.batch_size.is_integer() and epochs.is_integer():
            steps = steps_from_batches(
                dataset_size=self.dataset_size, batch_size=self.batch_size, epochs=epochs
            )
        else:
            steps = steps_from_rate(sampling_rate=rate, epochs=epochs)
        return self.assumptions.scheme.trimmed(steps, sampling_rate=rate, epochs=epochs)

    @cached_property
    def assumptions(self) -> Assumptions:
        return Assumptions(self.sampling, self.neighbours, self.group_size, self.runs)

    @cached_property
    def mechanism(self) -> Run:
        """All the training runs that are counted. Every answer is about this."""
        return self.assumptions.for_steps(self.sampling_rate, self.noise_multiplier, self.steps)

    @property
    def as_part(self) -> Part:
        """The run as it stands, to keep when the sliders move on."""
        return Part("dpsgd", (self.sampling_rate, self.noise_multiplier, self.epochs))

    def is_example(self, name: str) -> bool:
        """Whether a setting only stands in for a measurement that the user has not given."""
        return name == "training_error" and self.training_error_source == "example"

    def changed(self, **values: Any) -> Self:
        """Set some fields, or `batch_size` or `steps`, and keep the others in step.

        A new dataset size keeps the batch size, as it would in a training script.

        >>> RunSettings().changed(dataset_size=25_600).sampling_rate
        0.01
        """
        if "sampling_rate" not in values and values.keys() & {"batch_size", "dataset_size"}:
            values["sampling_rate"] = sampling_rate_of(
                dataset_size=values.get("dataset_size", self.dataset_size),
                batch_size=values.pop("batch_size", self.batch_size),
            )
        if "training_error" in values:
            values.setdefault("training_error_source", "entered")
        if "steps" in values:
            rate, steps = values.get("sampling_rate", self.sampling_rate), values.pop("steps")
            scheme = scheme_of(values.get("sampling", self.sampling))
            values["epochs"] = scheme.epochs(rate, int(steps))
        return dataclasses.replace(self, **values)
