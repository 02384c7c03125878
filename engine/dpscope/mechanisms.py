"""Frozen descriptions of mechanisms. Each names its privacy loss; the measures do the rest."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

from dpscope.accounting.closed_forms import GaussianLoss, NoiselessLoss
from dpscope.accounting.fitted_grid import GridLoss
from dpscope.accounting.loss import PrivacyLoss
from dpscope.accounting.pairs import LaplacePair, SampledGaussianPair
from dpscope.parameters import NOISE_MULTIPLIER, SAMPLING_RATE, SCALE, STEPS, check_fields
from dpscope.schedule import sampling_rate_of, steps_from_batches


class Mechanism(ABC):
    """A randomised computation on a dataset, from which one record is added or removed."""

    @abstractmethod
    def _loss(self) -> PrivacyLoss: ...


def loss_of(mechanism: object) -> PrivacyLoss:
    if not isinstance(mechanism, Mechanism):
        raise ValueError(f"mechanism must be a DPSGD, Gaussian or Laplace, got {mechanism!r}.")
    return mechanism._loss()


@dataclass(frozen=True)
class DPSGD(Mechanism):
    """DP-SGD with Poisson sampling: each record joins each step with chance `sampling_rate`."""

    sampling_rate: float
    noise_multiplier: float
    steps: int

    def __post_init__(self) -> None:
        check_fields(self, SAMPLING_RATE, NOISE_MULTIPLIER, STEPS)

    @classmethod
    def from_training(
        cls, *, dataset_size: int, batch_size: float, epochs: float, noise_multiplier: float
    ) -> Self:
        """Describe a run as a training script does. `batch_size` is the expected size.

        >>> DPSGD.from_training(dataset_size=1000, batch_size=30, epochs=1, noise_multiplier=2)
        DPSGD(sampling_rate=0.03, noise_multiplier=2.0, steps=34)
        """
        return cls(
            sampling_rate_of(dataset_size=dataset_size, batch_size=batch_size),
            noise_multiplier,
            steps_from_batches(dataset_size=dataset_size, batch_size=batch_size, epochs=epochs),
        )

    def _loss(self) -> PrivacyLoss:
        if self.noise_multiplier == 0:
            return NoiselessLoss(self.sampling_rate, self.steps)
        if self.sampling_rate == 1:
            return GaussianLoss(math.sqrt(self.steps) / self.noise_multiplier)
        return GridLoss(SampledGaussianPair(self.sampling_rate, self.noise_multiplier), self.steps)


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
            return NoiselessLoss(1, 1)
        return GridLoss(LaplacePair(1 / self.scale), 1)
