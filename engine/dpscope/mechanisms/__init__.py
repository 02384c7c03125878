"""Frozen descriptions of mechanisms. Each names its privacy loss; the measures do the rest."""

import math
import reprlib
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, dataclass
from typing import Self

from dpscope.core import parameters
from dpscope.core.parameters import NOISE_MULTIPLIER, REPEAT, SCALE, STEPS, check_fields
from dpscope.core.steps import passes, sampling_rate_of, steps_from_batches, trimmed_steps
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING
from dpscope.pld.closed_forms import GaussianLoss
from dpscope.pld.combine import any_of, combine
from dpscope.pld.fitted_grid import Uses
from dpscope.pld.grid_loss import GridLoss
from dpscope.pld.loss import PrivacyLoss
from dpscope.pld.pairs import LaplacePair, RandomizedResponsePair
from dpscope.pld.revealing import RevealingLoss
from dpscope.pld.sampled_pairs import ReplacedRecordPair, SampledGaussianPair

MAX_PARTS = 256
"""The most different mechanisms in one composition. Each costs an FFT."""


class Mechanism(ABC):
    """A randomized computation on a dataset, with the change to it that must stay hidden."""

    @abstractmethod
    def _loss(self) -> PrivacyLoss: ...

    def _record_loss(self) -> PrivacyLoss:
        return self._loss()

    def _steps(self) -> int:
        return 1

    def _leaves(self) -> set["Mechanism"]:
        return {self}


def loss_of(mechanism: object) -> PrivacyLoss:
    """The loss behind ε, curves and attack risk."""
    return _checked(mechanism)._loss()


def record_loss_of(mechanism: object) -> PrivacyLoss:
    """The loss of one record against none, behind leakage, floors and generalization."""
    return _checked(mechanism)._record_loss()


@dataclass(frozen=True)
class DPSGD(Mechanism):
    """DP-SGD, in which each step uses the share `sampling_rate` of the records.

    `sampling` is "poisson", or "fixed" for a loader that uses each record once an epoch, shuffled
    or not. Neither covers a batch of fixed size that is drawn afresh at each step, or clipping
    the mean gradient of a microbatch.

    `neighbours` is "add_remove" or "replace". With "fixed", "add_remove" covers only zeroing a
    record's gradients: really removing it would shift other records between batches.
    `group_size` is the number of records that change together.
    """

    sampling_rate: float
    noise_multiplier: float
    steps: int
    _: KW_ONLY
    sampling: str = "poisson"
    neighbours: str = "add_remove"
    group_size: int = 1

    def __post_init__(self) -> None:
        check_fields(self, parameters.SAMPLING_RATE, NOISE_MULTIPLIER, STEPS)
        check_fields(self, SAMPLING, NEIGHBOURS, parameters.GROUP_SIZE)
        if (self.sampling, self.neighbours) == ("poisson", "replace") and self.group_size > 1:
            raise ValueError(
                f"group_size must be 1 when records are replaced under Poisson sampling, got "
                f"{self.group_size}. That case is not covered."
            )

    @classmethod
    def from_training(
        cls,
        *,
        dataset_size: int,
        batch_size: float,
        epochs: float,
        noise_multiplier: float,
        sampling: str = "poisson",
        neighbours: str = "add_remove",
        group_size: int = 1,
    ) -> Self:
        """Describe a run as a training script does. `batch_size` is the expected size.

        >>> DPSGD.from_training(dataset_size=1000, batch_size=30, epochs=1, noise_multiplier=2)
        DPSGD(sampling_rate=0.03, noise_multiplier=2.0, steps=34, sampling='poisson', ...)
        """
        rate = sampling_rate_of(dataset_size=dataset_size, batch_size=batch_size)
        steps = steps_from_batches(dataset_size=dataset_size, batch_size=batch_size, epochs=epochs)
        return cls(
            rate,
            noise_multiplier,
            trimmed_steps(sampling, steps, sampling_rate=rate, epochs=epochs),
            sampling=sampling,
            neighbours=neighbours,
            group_size=group_size,
        )

    def _loss(self) -> PrivacyLoss:
        q, sigma, size = self.sampling_rate, self.noise_multiplier, self.group_size
        if uses := unsampled_uses(self):
            if sigma == 0:
                return RevealingLoss(1, 1, noiseless=True)
            return GaussianLoss(sensitivity(self) * math.sqrt(uses) / sigma)
        if sigma == 0:
            exposed = any_of([q], size * self.steps)
            # Only a replacement can prove a record absent: otherwise it may have gone unsampled.
            absence = exposed if self.neighbours == "replace" else 0
            return RevealingLoss(exposed, absence, noiseless=True)
        if self.neighbours == "replace":
            return GridLoss((Uses(ReplacedRecordPair(q, sigma), self.steps),))
        return GridLoss((Uses(SampledGaussianPair(q, sigma, size), self.steps),))

    def _record_loss(self) -> PrivacyLoss:
        _check_one_record(self.group_size)
        run = DPSGD(self.sampling_rate, self.noise_multiplier, self.steps, sampling=self.sampling)
        return run._loss()

    def _steps(self) -> int:
        return self.steps


def unsampled_uses(run: DPSGD) -> int:
    """How often a record is used, if sampling earns the run no credit. Otherwise 0."""
    sampled = run.sampling == "poisson" and run.sampling_rate < 1
    return 0 if sampled else passes(run.sampling_rate, run.steps)


def sensitivity(run: "DPSGD | PerPerson") -> int:
    """How far a person can move a sum that holds all their records, if one record moves it by 1."""
    return run.group_size * (2 if run.neighbours == "replace" else 1)


@dataclass(frozen=True)
class Gaussian(Mechanism):
    """Gaussian noise of standard deviation `noise_multiplier` on a query of sensitivity 1."""

    noise_multiplier: float

    def __post_init__(self) -> None:
        check_fields(self, NOISE_MULTIPLIER)

    def _loss(self) -> PrivacyLoss:
        return loss_of(DPSGD(1, self.noise_multiplier, 1))


@dataclass(frozen=True)
class Laplace(Mechanism):
    """Laplace noise of the given `scale` on a query of sensitivity 1."""

    scale: float

    def __post_init__(self) -> None:
        check_fields(self, SCALE)

    def _loss(self) -> PrivacyLoss:
        if self.scale == 0:
            return RevealingLoss(1, 1, noiseless=True)
        return GridLoss((Uses(LaplacePair(math.nextafter(1 / self.scale, math.inf)), 1),))


@dataclass(frozen=True)
class RandomizedResponse(Mechanism):
    """One bit, told truly with chance e^`epsilon` / (1 + e^`epsilon`) and otherwise flipped."""

    epsilon: float

    def __post_init__(self) -> None:
        check_fields(self, parameters.PURE_EPSILON)

    def _loss(self) -> PrivacyLoss:
        if self.epsilon == 0:
            return RevealingLoss(0, 0)
        return GridLoss((Uses(RandomizedResponsePair(self.epsilon), 1),))


@dataclass(frozen=True)
class WorstCase(Mechanism):
    """The least private mechanism that is (`epsilon`, `delta`)-differentially private.

    It reveals a record with chance `delta`, and otherwise gives a randomized response.
    """

    epsilon: float
    delta: float

    def __post_init__(self) -> None:
        check_fields(self, parameters.PURE_EPSILON, parameters.FAILURE)

    def _loss(self) -> PrivacyLoss:
        revealing = RevealingLoss(self.delta, self.delta)
        return combine([revealing, RandomizedResponse(self.epsilon)._loss()], 1)


@dataclass(frozen=True)
class PerPerson(Mechanism):
    """A mechanism that is described for one record, when `group_size` records change together.

    docs/comparison.md has the proofs. Raise `ValueError` for a case that they do not cover.
    """

    plain: Mechanism
    neighbours: str
    group_size: int

    def __post_init__(self) -> None:
        self._loss()

    def _loss(self) -> PrivacyLoss:
        times = sensitivity(self)
        match self.plain:
            case Gaussian(noise_multiplier=0) | Laplace(scale=0):
                return self.plain._loss()
            case Gaussian(noise_multiplier=sigma):
                return GaussianLoss(times / sigma)
            case Laplace(scale=scale) if scale >= SCALE.low * times:
                return GridLoss((Uses(LaplacePair(math.nextafter(times / scale, math.inf)), 1),))
            case Laplace(scale=scale):
                raise ValueError(
                    f"Laplace noise needs a scale of at least {SCALE.low * times:g} when a person "
                    f"can move the query by {times}, and this has {scale:g}."
                )
            case RandomizedResponse():
                return combine([self.plain._loss()], self.group_size)
            case WorstCase():
                raise ValueError(
                    "The worst case of (ε, δ) describes adding or removing one record. It has no "
                    "curve for a replaced record, or for several records a person."
                )
        raise ValueError(f"Only a plain mechanism can take on assumptions, got {self.plain}.")

    def _record_loss(self) -> PrivacyLoss:
        _check_one_record(self.group_size)
        return self.plain._record_loss()

    def _steps(self) -> int:
        return self.group_size if isinstance(self.plain, RandomizedResponse) else 1


@dataclass(frozen=True)
class Composition(Mechanism):
    """What `compose` returns."""

    parts: tuple[Mechanism, ...]
    repeat: int

    def _loss(self) -> PrivacyLoss:
        return combine([part._loss() for part in self.parts], self.repeat)

    def _record_loss(self) -> PrivacyLoss:
        return combine([part._record_loss() for part in self.parts], self.repeat)

    def _steps(self) -> int:
        return self.repeat * sum(part._steps() for part in self.parts)

    def _leaves(self) -> set[Mechanism]:
        return set().union(*(part._leaves() for part in self.parts))


def compose(*mechanisms: Mechanism, repeat: int = 1) -> Mechanism:
    """All of `mechanisms` on the same data, `repeat` times over.

    Each may depend on the outputs before it, but its privacy parameters may not.

    >>> from dpscope import epsilon
    >>> epsilon(compose(Gaussian(2), repeat=4), delta=1e-5) == epsilon(Gaussian(1), delta=1e-5)
    True
    """
    if not mechanisms:
        raise ValueError("mechanisms must be one or more mechanisms, got none.")
    parts = tuple(
        inner
        for part in map(_checked, mechanisms)
        # Flattened, so that composing in a loop does not nest ever deeper.
        for inner in (part.parts if isinstance(part, Composition) and part.repeat == 1 else [part])
    )
    whole = Composition(parts, int(REPEAT.check(repeat)))
    if whole._steps() > STEPS.high:
        raise STEPS.error(whole._steps(), advice="That counts every run and repeat together.")
    leaves = whole._leaves()
    if len(leaves) > MAX_PARTS:
        raise ValueError(f"mechanisms must be at most {MAX_PARTS} kinds, got {len(leaves):,}.")
    stating = {leaf for leaf in leaves if isinstance(leaf, (DPSGD, PerPerson))}
    relations = {(leaf.neighbours, leaf.group_size) for leaf in stating}
    if len(relations) > 1:
        raise ValueError(
            f"mechanisms must share their neighbours and group_size, got {sorted(relations)}."
        )
    if any(size > 1 for _, size in relations) and stating != leaves:
        raise ValueError(
            "mechanisms must all be DPSGD when one has a group_size above 1, got others. Those "
            "describe one record: write Gaussian noise on a group as DPSGD with sampling_rate=1."
        )
    return parts[0] if len(parts) == whole.repeat == 1 else whole


def _check_one_record(group_size: int) -> None:
    if group_size > 1:
        raise ValueError(
            f"group_size must be 1 for leakage, reconstruction floors and generalization, "
            f"got {group_size}. Several records a person are not covered."
        )


def _checked(mechanism: object) -> Mechanism:
    if not isinstance(mechanism, Mechanism):
        raise ValueError(
            f"mechanism must be a Mechanism, such as a DPSGD, got {reprlib.repr(mechanism)}."
        )
    return mechanism
