"""A training run with its assumptions, as the sliders and boxes set it."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.precision import drafting
from dpscope.core.steps import sampling_rate_of, steps_from_batches
from dpscope.mechanisms import Assumptions, Run, loss_of
from dpscope.mechanisms.sampling import STAND_INS, scheme_of
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec, Part
from dpscope_dashboard.scenario.noise import NoiseSettings
from dpscope_dashboard.scenario.rules import (
    AS_NOW,
    MICROBATCHING,
    SPENT,
    SPENT_MICROBATCHING,
    SPENT_SAMPLING,
)
from dpscope_dashboard.scenario.schedule import ScheduleSettings
from dpscope_dashboard.scenario.settings import declared, stored
from dpscope_dashboard.scenario.training import EXAMPLE_ERROR
from dpscope_dashboard.scenario.tuning import TUNING, TUNINGS
from dpscope_dashboard.text.units import UNIT, UNITS, Unit

_OF_THE_PAST = ("sampling", "microbatching")
"""The settings that earlier training has its own of."""


@dataclass(frozen=True, kw_only=True)
class RunSettings(ScheduleSettings, NoiseSettings):
    """All that one run has of its own. A brief can set several of these side by side."""

    unit: str = stored(UNIT, "record", since=4)
    microbatching: str = stored(MICROBATCHING, "no", since=4)
    tuning: str = stored(TUNING, "none", since=4)
    spent: MechanismSpec = stored(SPENT, MechanismSpec(()), since=4)
    spent_sampling: str = stored(SPENT_SAMPLING, AS_NOW, since=4)
    spent_microbatching: str = stored(SPENT_MICROBATCHING, AS_NOW, since=4)

    def __post_init__(self) -> None:
        super().__post_init__()
        # Older links and files do not say where their error came from.
        if self.training_error_source == "example" and self.training_error != EXAMPLE_ERROR:
            object.__setattr__(self, "training_error_source", "entered")
        # Valid settings can still add up to too many steps, or to a case that is not covered.
        with drafting():
            loss_of(self.mechanism)

    @cached_property
    def steps(self) -> int:
        rate, epochs = self.sampling_rate, self.epochs
        if self.shape or not (self.batch_size.is_integer() and epochs.is_integer()):
            return self.assumptions.steps_for(rate, epochs)
        steps = steps_from_batches(
            dataset_size=self.dataset_size, batch_size=self.batch_size, epochs=epochs
        )
        return self.assumptions.scheme.trimmed(steps, sampling_rate=rate, epochs=epochs)

    @property
    def words(self) -> Unit:
        return UNITS[self.unit]

    @property
    def earlier_training(self) -> Assumptions | None:
        """The loader and the clipping of any DP-SGD among the earlier releases."""
        if all(part.kind != "dpsgd" for part in self.spent.parts):
            return None
        sampling, clipping = (
            getattr(self, name if getattr(self, f"spent_{name}") == AS_NOW else f"spent_{name}")
            for name in _OF_THE_PAST
        )
        return Assumptions(self.configured(sampling), microbatching=clipping == "yes")

    @cached_property
    def assumptions(self) -> Assumptions:
        # A person who is sampled is clipped as one, however many records they have.
        relation = self.neighbours, self.group_size if self.words.is_record else 1
        spent = None
        if self.spent.parts:
            then = self.earlier_training or Assumptions()
            then = dataclasses.replace(then, neighbours=relation[0], group_size=relation[1])
            spent = self.spent.mechanism(then, scheme_of(then.sampling))
        return Assumptions(
            self.scheme,
            *relation,
            runs=self.runs,
            microbatching=self.microbatching == "yes",
            tuning=TUNINGS[self.tuning],
            schedule=self.shape,
            spent=spent,
        )

    @cached_property
    def mechanism(self) -> Run:
        """All the training runs that are counted. Every answer is about this."""
        return self.assumptions.for_steps(self.sampling_rate, self.noise_multiplier, self.steps)

    @property
    def as_part(self) -> Part:
        """The run as it stands, to keep when the sliders move on."""
        if self.loader in STAND_INS:
            return Part("gaussian", (self.noise_multiplier,))
        return self.sliders("training" if self.shape or self.scheme != self.loader else "dpsgd")

    def sliders(self, kind: str) -> Part:
        return Part(kind, (self.sampling_rate, self.noise_multiplier, self.epochs))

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
        if self.spent.parts and "spent" not in values:
            values = self._past_kept(values) | values
        if "training_error" in values:
            values.setdefault("training_error_source", "entered")
        if "steps" in values:
            # One step first, since the old epochs may be too many at the new rate.
            steps, rate = int(values.pop("steps")), values.get("sampling_rate", self.sampling_rate)
            brief = dataclasses.replace(self, **values | {"epochs": rate})
            values["epochs"] = brief.assumptions.epochs_for(rate, steps)
        return dataclasses.replace(self, **values)

    def _past_kept(self, values: dict[str, Any]) -> dict[str, str]:
        """What to set so that a change to this run leaves the earlier releases as they were."""
        samples_people = values.get("unit", self.unit) != "record"
        if (
            samples_people
            and self.words.is_record
            and values.get("group_size", self.group_size) > 1
        ):
            raise NotCoveredError(
                "The earlier releases count single records, and would then be read as counting "
                "whole people. Remove them, and enter what they cost a person."
            )
        return {
            f"spent_{name}": now
            for name in (_OF_THE_PAST if self.earlier_training else ())
            if values.get(name, now := getattr(self, name)) != now
            and getattr(self, f"spent_{name}") == AS_NOW
        }


_NOT_ASSUMED = {"title", "sampling_rate", "noise_multiplier", "epochs", "dataset_size", "delta"}
ASSUMPTIONS = {
    key: setting
    for key, setting in declared(RunSettings).items()
    if key not in _NOT_ASSUMED and not key.startswith("training_error")
}
"""The settings that say how a run is trained and counted, by their keys."""
TEXTBOOK = {setting.field: setting.default for setting in ASSUMPTIONS.values()}
"""All of them at their defaults: one run of Poisson sampling, which hides one record."""
