"""Steps whose sensitivity is random, as in dp-accounting's MixtureOfGaussiansDpEvent."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.lazy import cached_property
from dpscope.mechanisms.phase import Phase
from dpscope.mechanisms.relation import ADDED_OR_REMOVED, ZEROED, Relation
from dpscope.mechanisms.sampling.scheme import Guarantee, Scheme, Topic
from dpscope.pld.fitted_grid import Uses
from dpscope.pld.grid_loss import GridLoss
from dpscope.pld.groups import FINE, GroupPair
from dpscope.pld.loss import PrivacyLoss

_CAVEAT = "It holds only if the mixture bounds every step."


@dataclass(frozen=True)
class _MixturePair(GroupPair):
    """A group's pair with any counts and chances. Its `q` is not used."""

    counts: tuple[float, ...] = ()
    chances: tuple[float, ...] = ()

    @cached_property
    def terms(self) -> tuple[Floats, Floats]:
        return np.array(self.counts), np.log(self.chances)


@dataclass(frozen=True)
class Mixture(Scheme):
    """Each step is N(0, σ²) against a mixture of N(sensitivity, σ²), whatever its rate."""

    sensitivities: tuple[float, ...]
    """They rise, and the least that is not 0 is 1."""
    chances: tuple[float, ...]
    """All are above 0."""

    name = "mixture"
    label = "A mixture of Gaussians"
    help = formally = "Each step’s sensitivity is drawn from a stated law"
    guarantees: ClassVar[Mapping[str, Guarantee]] = {
        "add_remove": Guarantee(change=ADDED_OR_REMOVED, caveat=_CAVEAT),
        "zero_out": Guarantee(change=ZEROED, caveat=_CAVEAT),
    }
    topics = frozenset({Topic.PHASES, Topic.ZERO_IS_ABSENCE})

    def loss(self, phases: Sequence[Phase], relation: Relation) -> PrivacyLoss:
        size, terms = len(self.chances) - 1, (self.sensitivities, self.chances)
        return GridLoss(
            tuple(
                Uses(_MixturePair(0, phase.noise_multiplier, size, FINE, True, *terms), phase.steps)
                for phase in phases
            )
        )

    def attained_loss(self, phases: Sequence[Phase], relation: Relation) -> PrivacyLoss:
        return self.loss(phases, relation)
