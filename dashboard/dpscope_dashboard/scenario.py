"""What the user chose. Every page, the link and the command line read this one object."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dpscope import DPSGD, Mechanism, compose
from dpscope.parameters import check_fields
from dpscope.planning.assumptions import Assumptions
from dpscope.schedule import (
    passes,
    sampling_rate_of,
    steps_from_batches,
    steps_from_rate,
    trimmed_steps,
)
from dpscope_dashboard.settings import SETTINGS


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A valid choice of every setting. The defaults are the opening run."""

    sampling_rate: float = 256 / 60_000
    noise_multiplier: float = 1.1
    epochs: float = 60
    dataset_size: int = 60_000
    delta: float = 1e-5
    training_error: float = 0.1

    sampling: str = "poisson"
    neighbours: str = "add_remove"
    group_size: int = 1
    runs: int = 1

    fpr: float = 0.01
    blind_guess: float = 0.001
    profile: str = "fashion-mnist"

    # One epoch, with the noise that gives the opening run's ε.
    baseline_sampling_rate: float = 256 / 60_000
    baseline_noise_multiplier: float = 0.6265
    baseline_steps: int = 235
    baseline_sampling: str = "poisson"
    baseline_neighbours: str = "add_remove"
    baseline_group_size: int = 1
    baseline_runs: int = 1

    axes: str = "linear"
    privacy_tab: str = "accountants"
    solve_for: str = "noise_multiplier"
    target: str = "epsilon"
    target_epsilon: float = 1
    target_advantage: float = 0.1
    target_tpr: float = 0.02
    target_relative_error: float = 0.9
    map_measure: str = "epsilon"
    map_plane: str = "rate_noise"

    def __post_init__(self) -> None:
        check_fields(self, *SETTINGS.values())
        # Valid settings can still add up to too many steps, or to a case that is not covered.
        _ = self.mechanism, self.baseline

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
        return trimmed_steps(self.sampling, steps, sampling_rate=rate, epochs=epochs)

    @cached_property
    def assumptions(self) -> Assumptions:
        return Assumptions(self.sampling, self.neighbours, self.group_size, self.runs)

    @property
    def run(self) -> DPSGD:
        """One training run."""
        return self.assumptions.run(self.sampling_rate, self.noise_multiplier, self.steps)

    @cached_property
    def mechanism(self) -> Mechanism:
        """All the training runs that are counted. Every answer is about this."""
        return self.assumptions.mechanism(self.sampling_rate, self.noise_multiplier, self.steps)

    @property
    def baseline_run(self) -> DPSGD:
        return DPSGD(
            self.baseline_sampling_rate,
            self.baseline_noise_multiplier,
            self.baseline_steps,
            sampling=self.baseline_sampling,
            neighbours=self.baseline_neighbours,
            group_size=self.baseline_group_size,
        )

    @cached_property
    def baseline(self) -> Mechanism:
        return compose(self.baseline_run, repeat=self.baseline_runs)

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
            rate, steps = values.get("sampling_rate", self.sampling_rate), values.pop("steps")
            fixed = values.get("sampling", self.sampling) == "fixed"
            values["epochs"] = passes(rate, int(steps)) if fixed else steps * rate
        return dataclasses.replace(self, **values)

    def with_baseline(self, run: DPSGD, runs: int = 1) -> "Scenario":
        """The baseline keeps its own assumptions, whatever the run's become."""
        fields = {f"baseline_{name}": value for name, value in dataclasses.asdict(run).items()}
        return self.changed(**fields, baseline_runs=runs)
