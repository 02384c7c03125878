"""A training run: a sequence of phases under one set of assumptions."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from dpscope.core.errors import NotCoveredError
from dpscope.core.parameters import GROUP_SIZE, RUNS, check_fields
from dpscope.core.steps import steps_from_rate
from dpscope.mechanisms.base import Mechanism
from dpscope.mechanisms.composition import check_size, compose
from dpscope.mechanisms.per_person import PerPerson
from dpscope.mechanisms.phase import Phase
from dpscope.mechanisms.relation import ONE_RECORD, Relation
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING, scheme_of
from dpscope.mechanisms.sampling.scheme import Guarantee, Scheme, Topic
from dpscope.pld.combine import combine
from dpscope.pld.loss import PrivacyLoss


@dataclass(frozen=True)
class Assumptions:
    """How batches are formed, which change to the data is hidden, and how many runs are counted.

    A combination that the sampling scheme does not cover raises `NotCoveredError`.
    """

    sampling: str = "poisson"
    neighbours: str = "add_remove"
    group_size: int = 1
    runs: int = 1

    def __post_init__(self) -> None:
        check_fields(self, SAMPLING, NEIGHBOURS, GROUP_SIZE, RUNS)
        self.scheme.require_relation(self.relation)

    @property
    def scheme(self) -> Scheme:
        return scheme_of(self.sampling)

    @property
    def relation(self) -> Relation:
        return Relation(self.neighbours, self.group_size)

    @property
    def guarantee(self) -> Guarantee:
        """What the scheme says of these neighbours."""
        return self.scheme.guarantees[self.neighbours]

    def for_steps(self, sampling_rate: float, noise_multiplier: float, steps: int) -> "Run":
        """A run of one phase."""
        return Run((Phase(sampling_rate, noise_multiplier, steps),), self)

    def for_epochs(self, sampling_rate: float, noise_multiplier: float, epochs: float) -> "Run":
        """A run of one phase, with as many steps as the scheme takes for `epochs`."""
        steps = steps_from_rate(sampling_rate=sampling_rate, epochs=epochs)
        steps = self.scheme.trimmed(steps, sampling_rate=sampling_rate, epochs=epochs)
        return self.for_steps(sampling_rate, noise_multiplier, steps)

    def applied_to(self, plain: Mechanism) -> Mechanism:
        """A mechanism other than DP-SGD, for these neighbours and people, once in every run.

        Raise `NotCoveredError` if no proof covers that.

        >>> from dpscope import Laplace, epsilon
        >>> round(epsilon(Assumptions(group_size=3, runs=2).applied_to(Laplace(1)), delta=1e-9), 2)
        6.0
        """
        if self.relation != ONE_RECORD:
            plain = PerPerson(plain, self.relation)
        return compose(plain, repeat=self.runs)


@dataclass(frozen=True)
class Run(Mechanism):
    """DP-SGD through `phases`, in order. As a mechanism it counts `assumptions.runs` such runs.

    Derive one run from another with the methods here, which keep all that they do not name.
    """

    phases: tuple[Phase, ...]
    assumptions: Assumptions

    def __post_init__(self) -> None:
        if not self.phases:
            raise ValueError("phases must be one or more phases, got none.")
        if len(self.phases) > 1:
            self.scheme.require(Topic.PHASES)
        check_size(self)

    @property
    def scheme(self) -> Scheme:
        return self.assumptions.scheme

    @property
    def steps(self) -> int:
        """In one run."""
        return sum(phase.steps for phase in self.phases)

    @property
    def epochs(self) -> float:
        """In one run, as the scheme counts them."""
        return sum(self.scheme.epochs(phase.sampling_rate, phase.steps) for phase in self.phases)

    @property
    def only_phase(self) -> Phase:
        """For work that needs constant settings. Several phases raise `NotCoveredError`."""
        if len(self.phases) > 1:
            raise NotCoveredError("A run whose settings change during training is not covered.")
        return self.phases[0]

    def assuming(self, **changes: Any) -> Self:
        """The same phases, with some fields of `Assumptions` changed."""
        assumptions = dataclasses.replace(self.assumptions, **changes)
        return dataclasses.replace(self, assumptions=assumptions)

    def with_noise(self, noise_multiplier: float) -> Self:
        """A run of one phase, with other noise."""
        phase = dataclasses.replace(self.only_phase, noise_multiplier=noise_multiplier)
        return dataclasses.replace(self, phases=(phase,))

    def with_noise_times(self, factor: float) -> Self:
        """The run with the noise of every phase multiplied by `factor`."""
        phases = (
            dataclasses.replace(phase, noise_multiplier=factor * phase.noise_multiplier)
            for phase in self.phases
        )
        return dataclasses.replace(self, phases=tuple(phases))

    def stopped_after(self, steps: int) -> Self:
        """The first `steps` steps of the run."""
        phases = []
        for phase in self.phases:
            if steps > 0:
                phases.append(dataclasses.replace(phase, steps=min(phase.steps, steps)))
            steps -= phase.steps
        return dataclasses.replace(self, phases=tuple(phases))

    def _loss(self) -> PrivacyLoss:
        return self._in_every_run(self.scheme.loss(self.phases, self.assumptions.relation))

    def _attained_loss(self) -> PrivacyLoss:
        return self._in_every_run(self.scheme.attained_loss(self.phases, self.assumptions.relation))

    def _record_loss(self) -> PrivacyLoss:
        self.assumptions.relation.require_one_record()
        return self._in_every_run(self.scheme.record_loss(self.phases))

    def _relation(self) -> Relation:
        return self.assumptions.relation

    def _steps(self) -> int:
        return self.assumptions.runs * self.steps

    def _leaves(self) -> set[Mechanism]:
        if len(self.phases) == 1:
            return {self}
        return {dataclasses.replace(self, phases=(phase,)) for phase in self.phases}

    def _in_every_run(self, loss: PrivacyLoss) -> PrivacyLoss:
        return loss if self.assumptions.runs == 1 else combine([loss], self.assumptions.runs)
