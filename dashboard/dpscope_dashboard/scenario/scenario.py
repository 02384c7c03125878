"""What every answer is about: the run, its assumptions, the attacker, a baseline and the data."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from dpscope import Mechanism
from dpscope.core import parameters
from dpscope.core.lazy import cached_property
from dpscope.core.precision import drafting
from dpscope.mechanisms import loss_of
from dpscope.reconstruction.catalogue import PATIENTS
from dpscope_dashboard.scenario import columns
from dpscope_dashboard.scenario.columns import ByKey
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec
from dpscope_dashboard.scenario.pilots import PILOTS, ChosenPilots
from dpscope_dashboard.scenario.region import Region
from dpscope_dashboard.scenario.rules import BASELINE, BLIND_GUESS, DATA, DEVICE_BATCH, FPR, REGION
from dpscope_dashboard.scenario.run import RunSettings
from dpscope_dashboard.scenario.settings import declared, stored

FIRST_BASELINE = 256 / 60_000, 0.6265, 235
"""The sampling rate, noise and steps of one epoch that has the opening run's ε."""


@dataclass(frozen=True, kw_only=True)
class Scenario(RunSettings):
    """The settings that pages share. A new one is the opening run."""

    fpr: float = stored(FPR, 0.01, since=2)
    blind_guess: float = stored(BLIND_GUESS, 0.001, since=2)
    baseline: MechanismSpec = stored(
        BASELINE,
        MechanismSpec.of("dpsgd", *FIRST_BASELINE[:2], 1),
        opening=MechanismSpec(()),
        since=2,
    )
    """Without parts, none is chosen, and the run is compared with no training at all."""
    data: str = stored(DATA, "fashion-mnist", since=1)
    """The name of a bundled source, or of an upload."""
    space: str = stored(parameters.SPACE, "pixel", since=2)
    region: Region = stored(REGION, Region(25, 25, 75, 75), since=2)
    roles: ByKey = stored(columns.ROLES, ByKey(), since=4)
    """Like the next three, it holds the choices for every table, each under its own keys."""
    labels: ByKey = stored(columns.LABELS, ByKey(), since=4)
    tolerances: ByKey = stored(columns.TOLERANCES, ByKey(), since=4)
    marks: ByKey = stored(columns.MARKS, ByKey(), since=4)
    column: str = stored(columns.COLUMN, "", since=4)
    row_cap: int = stored(columns.ROW_CAP, 0, since=4)
    """It counts only for a run with this many records a person."""
    device_batch: int = stored(DEVICE_BATCH, 256, since=4)
    """The training program takes a larger batch in parts."""
    pilots: ChosenPilots = stored(PILOTS, ChosenPilots(()), since=4)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.data, self.space) == (PATIENTS, "pixel"):  # A link that names no space.
            object.__setattr__(self, "space", "table")

    @property
    def run_settings(self) -> RunSettings:
        return RunSettings(**_run_fields(self))

    def with_run(self, run: RunSettings) -> "Scenario":
        """Another run, with the same attacker, baseline and data."""
        return dataclasses.replace(self, **_run_fields(run))

    @cached_property
    def baseline_mechanism(self) -> Mechanism:
        """Raise `ValueError` if there is a `baseline_problem`."""
        return self.built(self.baseline)

    @cached_property
    def baseline_problem(self) -> str | None:
        return self.problem_with(self.baseline)

    def resolved(self, spec: MechanismSpec) -> MechanismSpec:
        """With the sliders' values in place of "this run"."""
        parts = tuple(self.as_part if part.kind == "run" else part for part in spec.parts)
        return dataclasses.replace(spec, parts=parts)

    def built(self, spec: MechanismSpec) -> Mechanism:
        """Every part follows the scenario's assumptions."""
        return self.resolved(spec).mechanism(self.assumptions, self.loader)

    def problem_with(self, spec: MechanismSpec) -> str | None:
        """Why `spec` is not covered under these assumptions, or None if it is."""
        try:
            with drafting():
                loss_of(self.built(spec))
        except ValueError as error:
            return str(error)[0].upper() + str(error)[1:]
        return None


def _run_fields(run: RunSettings) -> dict[str, Any]:
    return {each.field: getattr(run, each.field) for each in declared(RunSettings).values()}
