"""The public description of a training run with correlated noise."""

import dataclasses
import reprlib
from dataclasses import KW_ONLY, dataclass

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import (
    DATASET_SIZE,
    NOISE_MULTIPLIER,
    SAMPLING_RATE,
    STEPS,
    check_fields,
)
from dpscope.mechanisms.base import Mechanism
from dpscope.mechanisms.correlated import BandedRoot, Strategy
from dpscope.mechanisms.relation import Relation
from dpscope.mechanisms.run import Assumptions, Run
from dpscope.mechanisms.sampling import NEIGHBOURS
from dpscope.mechanisms.sampling.correlated import correlated
from dpscope.mechanisms.sampling.cyclic import CyclicPoisson
from dpscope.mechanisms.sampling.limited import LimitedParticipation
from dpscope.mechanisms.sampling.scheme import MAX_BATCH, PARTICIPATIONS, SEPARATION, Scheme
from dpscope.pld.loss import PrivacyLoss

_OPTIONAL = [
    dataclasses.replace(rule, zero_allowed=False)
    for rule in (PARTICIPATIONS, SEPARATION, SAMPLING_RATE, DATASET_SIZE, MAX_BATCH)
]


@dataclass(frozen=True)
class DPFTRL(Mechanism):
    """Training whose noise is correlated between steps by a `Tree`, `BandedRoot` or `BLT`.

    `noise_multiplier` is the deviation of the independent draws, for a strategy whose first
    coefficient is 1. `neighbours` is "zero_out" or "replace".

    A record takes part in at most `participations` steps, whose numbers differ by `separation` or
    more. Left out, they limit nothing. Reshuffling each epoch has a `separation` of 1.

    In place of those two, `sampling_rate` asks for cyclic Poisson sampling, which needs a
    `BandedRoot`: step i samples group i mod `bands`. The rate is the expected batch over the
    *whole* dataset. Each record picks its group independently, which also covers "add_remove".
    With `dataset_size` the groups are equal, and `max_batch` may cut each batch at random.

    >>> from dpscope import epsilon
    >>> from dpscope.mechanisms.correlated import Tree
    >>> run = DPFTRL(Tree(), noise_multiplier=7, steps=2000, participations=6, separation=314)
    >>> epsilon(run, delta=1e-10)
    8.526...
    """

    strategy: Strategy
    noise_multiplier: float
    steps: int
    _: KW_ONLY
    participations: int | None = None
    separation: int | None = None
    neighbours: str = "zero_out"
    sampling_rate: float | None = None
    dataset_size: int | None = None
    max_batch: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.strategy, Strategy):
            raise ValueError(
                "strategy must be a Tree(), BandedRoot(bands=…) or BLT(theta=…, omega=…), got "
                f"{reprlib.repr(self.strategy)}."
            )
        given = (rule for rule in _OPTIONAL if getattr(self, rule.name) is not None)
        check_fields(self, NOISE_MULTIPLIER, STEPS, NEIGHBOURS, *given)
        if self.neighbours == "add_remove" and (not self.sampling_rate or self.dataset_size):
            raise NotCoveredError(
                "neighbours must be zero_out or replace, got 'add_remove'. Really removing a "
                "record is covered only by sampling_rate with no dataset_size."
            )
        self._run  # noqa: B018

    def __repr__(self) -> str:
        """It names only what was given."""
        values = ((each.name, getattr(self, each.name)) for each in dataclasses.fields(self))
        listed = ", ".join(f"{name}={value!r}" for name, value in values if value is not None)
        return f"{type(self).__name__}({listed})"

    @cached_property
    def _run(self) -> Run:
        loader = self._cyclic(self.sampling_rate) if self.sampling_rate else self._limited()
        assumptions = Assumptions(correlated(loader, self.strategy), self.neighbours)
        return assumptions.for_steps(self.sampling_rate or 1, self.noise_multiplier, self.steps)

    def _limited(self) -> Scheme:
        if self.dataset_size or self.max_batch:
            raise ValueError(
                "dataset_size and max_batch describe cyclic Poisson sampling, and need "
                "sampling_rate too."
            )
        return LimitedParticipation(
            participations=self.participations or 0, separation=self.separation or 1
        )

    def _cyclic(self, sampling_rate: float) -> Scheme:
        if self.participations or self.separation:
            raise ValueError(
                "Give either sampling_rate, or participations and separation. Under cyclic Poisson "
                "sampling, those follow from the bands."
            )
        if not isinstance(self.strategy, BandedRoot):
            raise NotCoveredError(
                f"sampling_rate needs a BandedRoot, got {self.strategy.label}, for which no "
                "credit for sampling is covered. Give participations and separation."
            )
        loader = CyclicPoisson(
            bands=self.strategy.bands,
            dataset_size=self.dataset_size or 0,
            max_batch=self.max_batch or 0,
        )
        loader.group_rate(sampling_rate)
        return loader

    def _loss(self) -> PrivacyLoss:
        return self._run._loss()

    def _attained_loss(self) -> PrivacyLoss:
        return self._run._attained_loss()

    def _record_loss(self) -> PrivacyLoss:
        return self._run._record_loss()

    def _relation(self) -> Relation:
        return self._run._relation()

    def _hidden(self) -> frozenset[str]:
        return self._run._hidden()

    def _steps(self) -> int:
        return self.steps
