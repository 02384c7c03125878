"""A training run: a sequence of phases under one set of assumptions."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import GROUP_SIZE, RUNS, check_fields
from dpscope.core.steps import epochs_of, steps_from_rate
from dpscope.mechanisms.base import Mechanism, checked
from dpscope.mechanisms.composition import check_relations, check_size, compose
from dpscope.mechanisms.noisy_sums import NoisySums, joined
from dpscope.mechanisms.per_person import PerPerson
from dpscope.mechanisms.phase import Phase, Phases, Schedule, with_noise_times
from dpscope.mechanisms.relation import Relation
from dpscope.mechanisms.sampling import NEIGHBOURS, name_if_enough, scheme_of
from dpscope.mechanisms.sampling.microbatched import MICROBATCHING, Microbatched
from dpscope.mechanisms.sampling.monotone import Monotone
from dpscope.mechanisms.sampling.scheme import Guarantee, Scheme, Topic
from dpscope.mechanisms.tuning import Tuning
from dpscope.pld.loss import PrivacyLoss
from dpscope.pld.many_parts import MAX_PARTS, NEVER_POOLED, combined
from dpscope.pld.pooling import Steps, distinct


@dataclass(frozen=True)
class Assumptions:
    """All that describes a run but for its sampling rate, noise and length.

    A combination that the sampling scheme does not cover raises `NotCoveredError`.
    """

    sampling: str | Scheme = "poisson"
    neighbours: str = "add_remove"
    group_size: int = 1
    runs: int = 1
    microbatching: bool = False
    tuning: Tuning | None = None
    """With this, `runs` is the mean of a random number of tries, and only the best is released."""
    schedule: Schedule | None = None
    spent: Mechanism | None = None
    """What else was released from the same data. It counts once."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "sampling", name_if_enough(scheme_of(self.sampling)))
        check_fields(self, NEIGHBOURS, GROUP_SIZE, RUNS, MICROBATCHING)
        self.scheme.require_relation(self.relation)
        if self.schedule:
            self.scheme.require(Topic.PHASES)
        if self.spent is not None:
            checked(self.spent, name="spent")

    @cached_property
    def scheme(self) -> Scheme:
        loader = scheme_of(self.sampling)
        return Microbatched(loader) if self.microbatching else loader

    @property
    def relation(self) -> Relation:
        return Relation(self.neighbours, self.group_size)

    @property
    def guarantee(self) -> Guarantee:
        """What the scheme says of these neighbours."""
        return self.scheme.guarantees[self.neighbours]

    def for_steps(self, sampling_rate: float, noise_multiplier: float, steps: int) -> "Run":
        """A run that starts with these settings, and keeps them unless there is a schedule."""
        if self.schedule:
            return Run(self.schedule.phases(sampling_rate, noise_multiplier, steps), self)
        return Run((Phase(sampling_rate, noise_multiplier, steps),), self)

    def for_epochs(self, sampling_rate: float, noise_multiplier: float, epochs: float) -> "Run":
        """`for_steps`, with as many as `epochs` take."""
        return self.for_steps(
            sampling_rate, noise_multiplier, self.steps_for(sampling_rate, epochs)
        )

    def steps_for(self, sampling_rate: float, epochs: float) -> int:
        if self.schedule:
            return self.schedule.steps_for(sampling_rate, epochs)
        steps = steps_from_rate(sampling_rate=sampling_rate, epochs=epochs)
        return self.scheme.trimmed(steps, sampling_rate=sampling_rate, epochs=epochs)

    def epochs_for(self, sampling_rate: float, steps: int) -> float:
        """A number of epochs that gives just `steps` if any does, and otherwise more."""
        if self.schedule:
            return self.schedule.epochs_for(sampling_rate, steps)
        epochs = epochs_of(sampling_rate=sampling_rate, steps=steps)
        counted = self.scheme.epochs(sampling_rate, steps)
        if self.scheme.counts_whole_epochs and self.steps_for(sampling_rate, counted) == steps:
            return counted
        return epochs if self.steps_for(sampling_rate, epochs) == steps else counted

    def applied_to(self, plain: Mechanism) -> Mechanism:
        """A mechanism other than DP-SGD, for these neighbours and people, once in every run.

        It takes no tuning and no earlier spend. Raise `NotCoveredError` if no proof covers it.

        >>> from dpscope import Laplace, epsilon
        >>> round(epsilon(Assumptions(group_size=3, runs=2).applied_to(Laplace(1)), delta=1e-9), 2)
        6.0
        """
        if self.relation.sensitivity > 1:
            plain = PerPerson(plain, self.relation)
        return compose(plain, repeat=self.runs)


@dataclass(frozen=True)
class Run(Mechanism):
    """DP-SGD through `phases`, in order. As a mechanism it counts all its runs and its spend.

    Derive one run from another with the methods here, which keep all that they do not name.
    """

    phases: Sequence[Phase]
    assumptions: Assumptions

    def __post_init__(self) -> None:
        if not self.phases:
            raise ValueError("phases must be one or more phases, got none.")
        if len(self.phases) > 1:
            self.scheme.require(Topic.PHASES)
            object.__setattr__(self, "phases", Phases.of(self.phases))
        elif not self._is_rounded:
            object.__setattr__(self, "phases", tuple(self.phases))
        if len(self.phases) > 1 or self._is_rounded:
            self._check_unpooled()
        check_size(self)
        if self.assumptions.spent:
            check_relations(self._leaves())

    @property
    def scheme(self) -> Scheme:
        return self.assumptions.scheme

    @property
    def steps(self) -> int:
        """In one run."""
        return self.phases.steps if isinstance(self.phases, Phases) else self.phases[0].steps

    @property
    def epochs(self) -> float:
        """In one run, as the scheme counts them."""
        if isinstance(self.phases, Phases) and self._pools:
            return self.phases.epochs
        return sum(self.scheme.epochs(phase.sampling_rate, phase.steps) for phase in self.phases)

    @property
    def only_phase(self) -> Phase:
        """For work that needs constant settings. Several phases raise `NotCoveredError`."""
        if len(self.phases) > 1:
            raise NotCoveredError("A run whose settings change during training is not covered.")
        return self.phases[0]

    @property
    def is_exact(self) -> bool:
        """Whether some datasets reach each run's loss. If not, curves and Δ describe a bound."""
        is_pooled = self._is_rounded or len(self.phases) > NEVER_POOLED
        return self.scheme.is_exact(self.assumptions.relation) and not is_pooled

    @property
    def is_repeated_only(self) -> bool:
        """Whether it is its runs composed and nothing else: no tuning, and no earlier spend."""
        return not (self.assumptions.tuning or self.assumptions.spent)

    def require_repeated_only(self) -> None:
        if self.assumptions.tuning:
            raise NotCoveredError("Releasing the best of a random number of tries is not covered.")
        if self.assumptions.spent:
            raise NotCoveredError("A run together with earlier releases is not covered.")

    def as_poisson(self) -> Phase:
        """Each of its runs as Poisson sampling, for methods that know nothing else."""
        self.require_repeated_only()
        return self.scheme.as_poisson(self.only_phase)

    def assuming(self, **changes: Any) -> Self:
        """The same phases, with some fields of `Assumptions` changed."""
        assumptions = dataclasses.replace(self.assumptions, **changes)
        return dataclasses.replace(self, assumptions=assumptions)

    def with_noise(self, noise_multiplier: float) -> Self:
        """With this noise in the first step, and that of the others in proportion."""
        first, shape = self.phases[0], self.assumptions.schedule
        other = dataclasses.replace(first, noise_multiplier=noise_multiplier)
        if shape:
            # From the shape if it still fits, because these phases may have met a limit.
            rate, steps = first.sampling_rate, self.steps
            if Phases.of(self.phases) == Phases.of(
                shape.phases(rate, first.noise_multiplier, steps)
            ):
                return dataclasses.replace(self, phases=shape.phases(rate, noise_multiplier, steps))
        if len(self.phases) == 1:
            return dataclasses.replace(self, phases=(other,))
        if first.noise_multiplier == 0:
            raise NotCoveredError("Scaling a schedule that starts without noise is not covered.")
        phases = Phases.of(self.phases).mapped(
            noise=lambda noises: noises / first.noise_multiplier * other.noise_multiplier
        )
        return dataclasses.replace(self, phases=phases)

    def with_noise_times(self, factor: float) -> Self:
        """The run with the noise of every phase multiplied by `factor`."""
        return dataclasses.replace(self, phases=with_noise_times(self.phases, factor))

    def stopped_after(self, steps: int) -> Self:
        """The first `steps` steps of the run."""
        phases = Phases.of(self.phases)
        return dataclasses.replace(self, phases=phases.ending_at(np.minimum(phases.ends, steps)))

    def _loss(self) -> PrivacyLoss:
        loss = self.scheme.loss(self.phases, self.assumptions.relation)
        return self._in_all(loss, lambda spent: spent._loss())

    def _attained_loss(self) -> PrivacyLoss:
        loss = self.scheme.attained_loss(self.phases, self.assumptions.relation)
        if tuning := self.assumptions.tuning:
            once = self.assuming(tuning=None, runs=1)
            return once._in_all(tuning.attained(loss), lambda spent: spent._attained_loss())
        return self._in_all(loss, lambda spent: spent._attained_loss())

    def _record_loss(self) -> PrivacyLoss:
        self.assumptions.relation.require_one_record()
        return self._in_all(
            self.scheme.record_loss(self.phases), lambda spent: spent._record_loss()
        )

    def _noisy_sums(self, dataset_size: int) -> NoisySums | None:
        once, spent = self.scheme.noisy_sums(self.phases, dataset_size), self.assumptions.spent
        if once is None or self.assumptions.tuning:
            return None
        runs = once.repeated(self.assumptions.runs)
        return joined([spent._noisy_sums(dataset_size), runs]) if spent else runs

    def _relation(self) -> Relation:
        return self.assumptions.relation

    def _hidden(self) -> frozenset[str]:
        return self.scheme.hidden(self.assumptions.neighbours)

    def _steps(self) -> int:
        spent, runs = (
            self.assumptions.spent,
            1 if self.assumptions.tuning else self.assumptions.runs,
        )
        return runs * self.steps + (spent._steps() if spent else 0)

    def _leaves(self) -> set[Mechanism]:
        if spent := self.assumptions.spent:
            return self.assuming(spent=None)._leaves() | spent._leaves()
        if len(self.phases) == 1 or self._pools:
            return {self}
        return {dataclasses.replace(self, phases=(phase,)) for phase in self._kinds()}

    @property
    def _pools(self) -> bool:
        return isinstance(scheme_of(self.assumptions.sampling), Monotone)

    @property
    def _is_rounded(self) -> bool:
        return isinstance(self.phases, Phases) and self.phases.safest is not None

    def _kinds(self) -> Phases:
        """One phase for each different setting."""
        phases = Phases.of(self.phases)
        rates, noises, counts = distinct(Steps(phases.rates, phases.noises, 1.0 * phases.counts))
        return Phases(rates, noises, counts.astype(np.int64))

    def _check_unpooled(self) -> None:
        """Rounding and pooling need a proof that a larger batch or less noise is never safer."""
        if self._pools:
            return
        if self._is_rounded or len(self._kinds()) > MAX_PARTS:
            raise NotCoveredError(
                f"A schedule of more than {MAX_PARTS} different settings, or of rounded ones, is "
                f"not covered with “{self.scheme.label}”."
            )
        self.scheme.loss(self.phases, self.assumptions.relation)  # It may cover fewer still.

    def _in_all(self, loss: PrivacyLoss, of: Callable[[Mechanism], PrivacyLoss]) -> PrivacyLoss:
        """From one run's loss to that of every run, and of the earlier spend."""
        runs, tuning, spent = self.assumptions.runs, self.assumptions.tuning, self.assumptions.spent
        if tuning:
            loss = tuning.applied(loss, runs)
        elif runs > 1:
            loss = combined([loss], runs)
        return combined([of(spent), loss], 1) if spent else loss
