"""The textbook mechanisms, each for one query that a record moves by at most 1."""

import math
from dataclasses import dataclass

from dpscope.core.parameters import FAILURE, NOISE_MULTIPLIER, PURE_EPSILON, SCALE, check_fields
from dpscope.mechanisms.base import Mechanism
from dpscope.pld.combine import combine
from dpscope.pld.fitted_grid import Uses
from dpscope.pld.grid_loss import GridLoss
from dpscope.pld.loss import PrivacyLoss
from dpscope.pld.pairs import LaplacePair, RandomizedResponsePair
from dpscope.pld.revealing import RevealingLoss, gaussian_loss


class Plain(Mechanism):
    """A mechanism whose loss is exact, and is that of one record against none."""

    def _attained_loss(self) -> PrivacyLoss:
        return self._loss()

    def _record_loss(self) -> PrivacyLoss:
        return self._loss()


@dataclass(frozen=True)
class Gaussian(Plain):
    """Gaussian noise of standard deviation `noise_multiplier` on a query of sensitivity 1."""

    noise_multiplier: float

    def __post_init__(self) -> None:
        check_fields(self, NOISE_MULTIPLIER)

    def _loss(self) -> PrivacyLoss:
        return gaussian_loss(1, self.noise_multiplier)


@dataclass(frozen=True)
class Laplace(Plain):
    """Laplace noise of the given `scale` on a query of sensitivity 1."""

    scale: float

    def __post_init__(self) -> None:
        check_fields(self, SCALE)

    def _loss(self) -> PrivacyLoss:
        if self.scale == 0:
            return RevealingLoss(1, 1, noiseless=True)
        return GridLoss((Uses(LaplacePair(math.nextafter(1 / self.scale, math.inf)), 1),))


@dataclass(frozen=True)
class RandomizedResponse(Plain):
    """One bit, told truly with chance e^`epsilon` / (1 + e^`epsilon`) and otherwise flipped."""

    epsilon: float

    def __post_init__(self) -> None:
        check_fields(self, PURE_EPSILON)

    def _loss(self) -> PrivacyLoss:
        if self.epsilon == 0:
            return RevealingLoss(0, 0)
        return GridLoss((Uses(RandomizedResponsePair(self.epsilon), 1),))


@dataclass(frozen=True)
class WorstCase(Plain):
    """The least private mechanism that is (`epsilon`, `delta`)-differentially private.

    It reveals a record with chance `delta`, and otherwise gives a randomized response.
    """

    epsilon: float
    delta: float

    def __post_init__(self) -> None:
        check_fields(self, PURE_EPSILON, FAILURE)

    def _loss(self) -> PrivacyLoss:
        revealing = RevealingLoss(self.delta, self.delta)
        return combine([revealing, RandomizedResponse(self.epsilon)._loss()], 1)
