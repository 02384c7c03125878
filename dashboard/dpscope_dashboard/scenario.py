"""What the user chose. Every page, the link and the command line read this one object."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dpscope import DPSGD, parameters
from dpscope.parameters import Choice, Parameter, check_fields
from dpscope.reconstruction.profile import BUNDLED_PROFILES
from dpscope.schedule import sampling_rate_of, steps_from_batches, steps_from_rate


def _of_baseline(parameter: Parameter) -> Parameter:
    return dataclasses.replace(parameter, name=f"baseline_{parameter.name}")


AXES = Choice(name="axes", label="Axes", options={"linear": "Linear", "log": "Log"})
PROFILE = Choice(name="profile", label="Data", options=BUNDLED_PROFILES)

_SETTINGS: list[Parameter | Choice] = [
    parameters.SAMPLING_RATE,
    parameters.NOISE_MULTIPLIER,
    parameters.EPOCHS,
    parameters.DATASET_SIZE,
    parameters.DELTA,
    parameters.TRAINING_ERROR,
    _of_baseline(parameters.SAMPLING_RATE),
    _of_baseline(parameters.NOISE_MULTIPLIER),
    _of_baseline(parameters.STEPS),
    PROFILE,
    AXES,
]
SETTINGS = {setting.name: setting for setting in _SETTINGS}
"""The rule for each field of `Scenario`."""


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A valid choice of every setting. The defaults are the opening run."""

    sampling_rate: float = 256 / 60_000
    noise_multiplier: float = 1.1
    epochs: float = 60
    dataset_size: int = 60_000
    delta: float = 1e-5
    training_error: float = 0.1
    # One epoch, with the noise that gives the opening run's ε.
    baseline_sampling_rate: float = 256 / 60_000
    baseline_noise_multiplier: float = 0.6265
    baseline_steps: int = 235
    profile: str = "fashion-mnist"
    axes: str = "linear"

    def __post_init__(self) -> None:
        check_fields(self, *SETTINGS.values())
        _ = self.steps  # Valid settings can still add up to too many steps.

    @property
    def batch_size(self) -> float:
        """The expected batch size: a whole number, if the sampling rate came from one."""
        batch = self.sampling_rate * self.dataset_size
        return (
            float(round(batch)) if round(batch) / self.dataset_size == self.sampling_rate else batch
        )

    @cached_property
    def steps(self) -> int:
        if self.batch_size.is_integer() and self.epochs.is_integer():
            return steps_from_batches(
                dataset_size=self.dataset_size, batch_size=self.batch_size, epochs=self.epochs
            )
        return steps_from_rate(sampling_rate=self.sampling_rate, epochs=self.epochs)

    @cached_property
    def run(self) -> DPSGD:
        return DPSGD(self.sampling_rate, self.noise_multiplier, self.steps)

    @property
    def baseline(self) -> DPSGD:
        return DPSGD(
            self.baseline_sampling_rate, self.baseline_noise_multiplier, self.baseline_steps
        )

    def changed(self, **values: Any) -> "Scenario":
        """Set some fields, or `batch_size` or `steps`, and keep the others in step.

        A new dataset size keeps the batch size, as it would in a training script.

        >>> Scenario().changed(dataset_size=25_600).sampling_rate
        0.01
        """
        if "sampling_rate" not in values and values.keys() & {"batch_size", "dataset_size"}:
            values["sampling_rate"] = sampling_rate_of(
                dataset_size=values.get("dataset_size", self.dataset_size),
                batch_size=values.pop("batch_size", self.batch_size),
            )
        if "steps" in values:
            values["epochs"] = values.pop("steps") * values.get("sampling_rate", self.sampling_rate)
        return dataclasses.replace(self, **values)

    def with_baseline(self, run: DPSGD) -> "Scenario":
        return self.changed(
            baseline_sampling_rate=run.sampling_rate,
            baseline_noise_multiplier=run.noise_multiplier,
            baseline_steps=run.steps,
        )
