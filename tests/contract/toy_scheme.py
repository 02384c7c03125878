"""A scheme that declares as little as a scheme can: any loader at all, with no credit for it."""

import math
from typing import ClassVar

from dpscope.mechanisms.relation import ZEROED
from dpscope.mechanisms.sampling.scheme import Guarantee, Scheme
from dpscope.pld.revealing import gaussian_loss


class AnyLoader(Scheme):
    name = "any_loader"
    label = "Any loader"
    help = "Any loader may put a record into every step."
    formally = "Any loader that uses a record at most once a step"

    guarantees: ClassVar = {
        "add_remove": Guarantee(
            change=ZEROED,
            caveat="A record that is drawn twice for one step is not covered.",
            limits=("No batch may hold a record twice.",),
        )
    }

    def loss(self, phases, relation):
        (phase,) = phases
        return gaussian_loss(math.sqrt(phase.steps), phase.noise_multiplier)
