"""The loss of what an attack keeps of a run's outputs. Only its `lower_epsilon` means anything."""

from dataclasses import dataclass

from dpscope.core.cache import CACHE
from dpscope.pld import lower_bound
from dpscope.pld.atoms import AtomPair
from dpscope.pld.grid_loss import GridLoss


@dataclass(frozen=True)
class AttackLoss(GridLoss):
    """It takes one try and no upper bound, which keeps it fast enough to follow a slider."""

    @CACHE.memoize
    def lower_epsilon(self, delta: float) -> float:
        # One step alone needs no FFT, and is a floor where rounding spoils the sum of all.
        atoms = [pair.atoms() for pair, _ in self.parts if isinstance(pair, AtomPair)]
        alone = max((each.lower_epsilon(delta) for each in atoms), default=0.0)
        if atoms and sum(steps for _, steps in self.parts) == 1:
            return alone
        return max(alone, lower_bound.lower_epsilon(self.columns(), delta, 1))
