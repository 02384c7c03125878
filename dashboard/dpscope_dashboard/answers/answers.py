"""The answers for a scenario, as numbers. Each is worked out when it is first asked for."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

import dpscope
from dpscope import EpsilonBounds, ReconstructionFloor, SourceProfile
from dpscope.core.arrays import Floats
from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.generalization.risk import Risks
from dpscope.measures.attack_risk import implied_tradeoff
from dpscope.measures.divergence import Gap, largest_gap
from dpscope.measures.epsilon import loose_bounds, lower_epsilon, upper_epsilon
from dpscope.measures.variants import microbatched_epsilon
from dpscope.mechanisms import record_loss_of
from dpscope.mechanisms.sampling.scheme import Topic
from dpscope.reconstruction.source import SEVERAL_ROWS
from dpscope_dashboard.answers.columns import Columns
from dpscope_dashboard.answers.data import NO_TABLE, Data, data_of, profile_of, summary_of
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.session.jobs import Status
from dpscope_dashboard.session.session import Session

CONFIDENCE = 0.95
PEOPLE_ADVICE = "To protect a person and not one row"
"""Part of a table's warning that people have several rows."""


class RecordAnswers(NamedTuple):
    """The bounds on generalization, which hold only when each person has one record."""

    max_information: float
    bound_name: str
    """The letter of the bound that gave it."""
    risk: float
    average_risk: float


@dataclass(frozen=True)
class Answers:
    scenario: Scenario
    session: Session = field(default_factory=Session)
    """Holds the viewer's own data, and the jobs that profile it."""
    saved: tuple[str, SourceProfile] | None = None
    """A profile, with its name, that stands in for the scenario's data."""

    def about(self, scenario: Scenario) -> "Answers":
        """For another scenario of the same viewer."""
        return Answers(scenario, self.session, self.saved)

    @cached_property
    def data(self) -> Data:
        return data_of(self.scenario, self.session)

    @cached_property
    def profile(self) -> Status[SourceProfile]:
        if self.saved:
            return Status(result=self.saved[1])
        return profile_of(self.scenario, self.session)

    @property
    def has_table(self) -> bool:
        return bool(self.saved[1].table) if self.saved else self.data.is_table

    @cached_property
    def columns(self) -> Status[Columns]:
        scenario, data = self.scenario, self.data
        if self.saved:
            if (summary := self.saved[1].table) is None:
                return Status(error=ValueError(NO_TABLE))
            return Status(result=Columns(scenario, self.data_name, summary))
        status = summary_of(scenario, self.session, data)
        if status.result is None:
            return Status(progress=status.progress, error=status.error, cancelled=status.cancelled)
        label = data.read().shaped(scenario).table.label if data.read and data.upload else None
        return Status(result=Columns(scenario, self.data_name, status.result, label))

    @property
    def ready_columns(self) -> Columns:
        """Raise `ValueError`, with the reason, if there are none."""
        if self.columns.result is None:
            raise self.columns.error or ValueError("The table’s columns are not summed up yet.")
        return self.columns.result

    @property
    def data_name(self) -> str:
        return self.saved[0] if self.saved else self.data.title

    @property
    def data_warnings(self) -> tuple[str, ...]:
        return self.unsettled((self.profile.result or self.data).warnings)

    def unsettled(self, warnings: tuple[str, ...]) -> tuple[str, ...]:
        """Without the advice to cover all of a person's rows, once the run does."""
        others = tuple(each for each in warnings if PEOPLE_ADVICE not in each)
        columns = self.columns.result if others != warnings else None
        return others if columns and columns.exposure else warnings

    @property
    def table_warnings(self) -> tuple[str, ...]:
        """Those that bear on the columns' answers. They never wait for a profile."""
        warnings = (self.saved[1] if self.saved else self.data).warnings
        return tuple(
            each for each in warnings if each != SEVERAL_ROWS and PEOPLE_ADVICE not in each
        )

    @cached_property
    def record_refusal(self) -> str | None:
        """Why leakage, the floor and generalization are not covered. None if they are."""
        try:
            record_loss_of(self.scenario.mechanism)
        except NotCoveredError as error:
            return str(error)
        return None

    @cached_property
    def floor(self) -> ReconstructionFloor | None:
        """None without a profile, or where it is not covered."""
        if self.profile.result is None or self.record_refusal:
            return None
        return dpscope.reconstruction_floor(self.scenario.mechanism, self.profile.result)

    @property
    def is_exact(self) -> bool:
        """Whether some datasets reach the run's curve, so that no proof could improve on it."""
        return self.scenario.mechanism.is_exact and not self.scenario.assumptions.tuning

    @cached_property
    def epsilon(self) -> float:
        return upper_epsilon(self.scenario.mechanism, delta=self.scenario.delta)

    @property
    def loose_bounds(self) -> EpsilonBounds | None:
        """The bounds on ε, if the upper one may be more than 0.2% too high."""
        return loose_bounds(self.scenario.mechanism, delta=self.scenario.delta)

    @property
    def reached_epsilon(self) -> float | None:
        """The lower end, for a scheme whose ε is known only as an interval. Otherwise None."""
        if Topic.INTERVAL not in self.scenario.assumptions.scheme.topics:
            return None
        return lower_epsilon(self.scenario.mechanism, delta=self.scenario.delta)

    @property
    def microbatched_epsilon(self) -> float | None:
        """ε if microbatches are clipped. None where that is not covered."""
        if self.scenario.assumptions.microbatching:
            return self.epsilon
        try:
            return microbatched_epsilon(self.scenario.mechanism, delta=self.scenario.delta)
        except NotCoveredError:
            return None

    @property
    def advantage(self) -> float:
        return dpscope.advantage(self.scenario.mechanism)

    @cached_property
    def leakage(self) -> float | None:
        """None where it is not covered."""
        return None if self.record_refusal else dpscope.information_leakage(self.scenario.mechanism)

    @cached_property
    def record(self) -> RecordAnswers | None:
        """None where the bounds do not cover the scenario's assumptions."""
        if self.record_refusal:
            return None
        risks, error = self.risks, self.scenario.training_error
        return RecordAnswers(*risks.kappa, risks.bound(error), risks.average(error))

    @cached_property
    def risks(self) -> Risks:
        return Risks(
            mechanism=self.scenario.mechanism,
            runs=self.scenario.runs,
            dataset_size=self.scenario.dataset_size,
            confidence=CONFIDENCE,
        )

    @property
    def baseline_epsilon(self) -> float:
        return upper_epsilon(self.scenario.baseline_mechanism, delta=self.scenario.delta)

    @cached_property
    def run_gap(self) -> Gap:
        """Δ(baseline‖run): what choosing the run over the baseline can cost."""
        return largest_gap(self.scenario.baseline_mechanism, self.scenario.mechanism)

    @cached_property
    def baseline_gap(self) -> Gap:
        """Δ(run‖baseline): what choosing the baseline over the run can cost."""
        return largest_gap(self.scenario.mechanism, self.scenario.baseline_mechanism)

    def tpr(self, fpr: Floats) -> Floats:
        """The most members that any attack catches."""
        return 1 - dpscope.tradeoff(self.scenario.mechanism, fpr=fpr)

    def implied_tpr(self, fpr: Floats) -> Floats:
        """The most that (ε, δ) alone would allow."""
        return 1 - implied_tradeoff(epsilon=self.epsilon, delta=self.scenario.delta, fpr=fpr)

    @cached_property
    def quoted_tpr(self) -> float:
        return float(self.tpr(np.array([self.scenario.fpr]))[0])

    @property
    def quoted_implied_tpr(self) -> float:
        return float(self.implied_tpr(np.array([self.scenario.fpr]))[0])

    @cached_property
    def reconstruction_success(self) -> float:
        return float(self.tpr(np.array([self.scenario.blind_guess]))[0])
