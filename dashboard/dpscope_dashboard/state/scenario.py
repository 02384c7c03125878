"""What the user chose. Every page, the link and the command line read this one object."""

import dataclasses
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dpscope import DPSGD, Mechanism
from dpscope.core.parameters import check_fields
from dpscope.core.steps import (
    passes,
    sampling_rate_of,
    steps_from_batches,
    steps_from_rate,
    trimmed_steps,
)
from dpscope.planning.assumptions import Assumptions
from dpscope_dashboard.serving.desk import Desk
from dpscope_dashboard.state.course import FIRST_LESSON, Place
from dpscope_dashboard.state.design_settings import check_entropy
from dpscope_dashboard.state.kept import as_settings
from dpscope_dashboard.state.recipes import Part, Recipe, spelt
from dpscope_dashboard.state.region import Region
from dpscope_dashboard.state.settings import SETTINGS

_OPENING_BASELINE = Recipe.of("dpsgd", 256 / 60_000, 0.6265, 1)
"""One epoch, with the noise that gives the opening run's ε."""
_EXAMPLE_ERROR = 0.1
_MIDDLE = Region(25, 25, 75, 75)
_THIS_RUN = Recipe.of("run")


@dataclass(frozen=True, kw_only=True)
class Scenario:
    """A valid choice of every setting. The defaults are the opening run."""

    sampling_rate: float = 256 / 60_000
    noise_multiplier: float = 1.1
    epochs: float = 60
    dataset_size: int = 60_000
    delta: float = 1e-5
    training_error: float = _EXAMPLE_ERROR
    training_error_source: str = "example"

    sampling: str = "poisson"
    neighbours: str = "add_remove"
    group_size: int = 1
    runs: int = 1

    fpr: float = 0.01
    blind_guess: float = 0.001
    profile: str = "fashion-mnist"
    space: str = "pixel"
    region: Region = _MIDDLE

    baseline: Recipe = _OPENING_BASELINE
    candidate: Recipe = _THIS_RUN
    shortlist: tuple[Recipe, ...] = ()

    title: str = ""
    kept: tuple[tuple[Any, ...], ...] = ()
    """Other runs, to set beside this one in a brief."""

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
    reconstruction_tab: str = "floor"
    attack: str = "best"
    brief_tab: str = "present"
    compare_tab: str = "curves"
    common_epsilon: float = 2.39
    hyper_prior: str = "jeffreys"
    sweep_rates_from: float = 0.001
    sweep_rates_to: float = 0.5
    sweep_steps_from: int = 200
    sweep_steps_to: int = 20_000
    generalization_tab: str = "risk"
    posterior_kl: float = 5000
    kappa_against: str = "dataset_size"
    target_risk: float = 0.3
    risk_solve_for: str = "noise_multiplier"
    certified: str = "model"
    lab_model: str = "linear"
    lab_settings: str = "suggested"
    lab_tries: int = 1
    lesson: Place = FIRST_LESSON
    design_tab: str = "audit"
    audited: str = "query"
    query: str = "count"
    query_records: int = 4
    min_entropy: float = 3
    query_noise: str = "laplace"
    query_flip: float = 0.1
    query_epsilon: float = 2
    design_for: str = "leakage"
    max_distortion: float = 0.4
    max_leakage: float = 0.2

    desk: Desk = dataclasses.field(default_factory=Desk, compare=False, repr=False)
    """The viewer's own data. It is no setting, and no link holds it."""

    def __post_init__(self) -> None:
        check_fields(self, *SETTINGS.values())
        if self.training_error_source == "example" and self.training_error != _EXAMPLE_ERROR:
            object.__setattr__(self, "training_error_source", "entered")
        # Valid settings can still add up to too many steps, or to a case that is not covered.
        _ = self.mechanism, self.kept_scenarios
        check_entropy(self.min_entropy, self.query_records, self.audited, self.design_tab)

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

    @cached_property
    def texts(self) -> dict[str, str]:
        """Every setting as a link spells it."""
        return {name: spelt(getattr(self, name)) for name in SETTINGS}

    @property
    def as_part(self) -> Part:
        """The run as it stands, to keep when the sliders move on."""
        return Part("dpsgd", (self.sampling_rate, self.noise_multiplier, self.epochs))

    @cached_property
    def baseline_mechanism(self) -> Mechanism:
        """Raise `ValueError` if there is a `baseline_problem`."""
        return self.built(self.baseline)

    @cached_property
    def baseline_problem(self) -> str | None:
        return self.problem_with(self.baseline)

    @cached_property
    def kept_scenarios(self) -> list["Scenario"]:
        return [dataclasses.replace(self, **as_settings(run), kept=()) for run in self.kept]

    def is_example(self, name: str) -> bool:
        """Whether a setting only stands in for a measurement that the user has not given."""
        return name == "training_error" and self.training_error_source == "example"

    def resolved(self, recipe: Recipe) -> Recipe:
        """With the sliders' values in place of "this run"."""
        parts = tuple(self.as_part if part.kind == "run" else part for part in recipe.parts)
        return dataclasses.replace(recipe, parts=parts)

    def built(self, recipe: Recipe) -> Mechanism:
        """Every part follows the scenario's assumptions."""
        return self.resolved(recipe).mechanism(self.assumptions)

    def problem_with(self, recipe: Recipe) -> str | None:
        """Why `recipe` is not covered under these assumptions, or None if it is."""
        try:
            self.built(recipe)
        except ValueError as error:
            return str(error)[0].upper() + str(error)[1:]
        return None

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
        if "training_error" in values:
            values.setdefault("training_error_source", "entered")
        if "steps" in values:
            rate, steps = values.get("sampling_rate", self.sampling_rate), values.pop("steps")
            fixed = values.get("sampling", self.sampling) == "fixed"
            values["epochs"] = passes(rate, int(steps)) if fixed else steps * rate
        return dataclasses.replace(self, **values)
