"""The block bound: D ≥ V₀·ν²·(e^(2(m − I)/k) − 1). docs/reconstruction.md has the argument."""

import math
from typing import NamedTuple


class BlockRow(NamedTuple):
    size: int
    """k, the coordinates in a block."""
    dither: float
    """ν², the variance of the noise added to a block, over the block's own."""
    scale: float
    """V₀, by which the records were divided. No other estimate of the variance may stand in."""
    entropy: float
    """A lower confidence limit on m, in nats: what a dithered block tells about itself."""
    estimate: float | None = None
    """m without the margins of that limit."""

    def floor(self, leakage: float) -> float:
        """The squared error that no attacker beats after `leakage` nats. It may be negative."""
        return self.scale * self.dither * math.expm1(2 * (self.entropy - leakage) / self.size)
