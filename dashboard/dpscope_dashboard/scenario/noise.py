"""The settings of correlated noise."""

import functools
import re
from dataclasses import dataclass

from dpscope.core.lazy import cached_property
from dpscope.core.parameters import Choice, Parameter
from dpscope.mechanisms.correlated import BLT, BandedRoot, Strategy, Tree, blt
from dpscope.mechanisms.correlated.banded_root import BANDS
from dpscope.mechanisms.correlated.blt import GBOARD_BLT, checked_buffers
from dpscope.mechanisms.sampling.correlated import correlated
from dpscope.mechanisms.sampling.scheme import Scheme
from dpscope_dashboard.scenario.settings import spelt, stored
from dpscope_dashboard.scenario.training import TrainingSettings

INDEPENDENT = "independent"
STRATEGY = Choice(
    name="strategy",
    label="Noise",
    options={
        INDEPENDENT: "Independent",
        Tree.name: "Tree",
        BandedRoot.name: "Banded root",
        BLT.name: "BLT",
    },
    help="DP-SGD draws fresh noise at each step. DP-FTRL correlates it, so that later steps cancel "
    "part of it.",
)


class Buffers(tuple[float, ...]):
    """One number for each buffer of a BLT."""

    def __str__(self) -> str:
        return ",".join(map(spelt, self))


class BuffersRule:
    """Numbers between commas or spaces, which may be in brackets as in Python."""

    def __init__(self, each: Parameter) -> None:
        self.each, self.name, self.label = each, each.name, each.label
        self.help = f"{each.help} Give a BLT one number for each buffer, between commas."

    def check(self, value: object) -> Buffers:
        if isinstance(value, str):
            value = map(self.each.parse, re.findall(r"[^\s,()\[\]]+", value))
        return Buffers(checked_buffers(self.each, value))

    parse = check


THETA, OMEGA = BuffersRule(blt.THETA), BuffersRule(blt.OMEGA)
_blt = functools.lru_cache(maxsize=16)(BLT)  # Checking one takes a fiftieth of a frame.
OF_A_STRATEGY = {BandedRoot.name: (BANDS.name,), BLT.name: (THETA.name, OMEGA.name)}
"""The settings that only one strategy reads."""


@dataclass(frozen=True, kw_only=True)
class NoiseSettings(TrainingSettings):
    strategy: str = stored(STRATEGY, INDEPENDENT, since=4)
    bands: int = stored(BANDS, 16, since=4)
    theta: Buffers = stored(THETA, Buffers(GBOARD_BLT.theta), since=4)
    omega: Buffers = stored(OMEGA, Buffers(GBOARD_BLT.omega), since=4)

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.blt  # It is compared with the other strategies even when it is not in use.

    @cached_property
    def blt(self) -> BLT:
        return _blt(self.theta, self.omega)

    @cached_property
    def correlation(self) -> Strategy | None:
        """None for independent noise."""
        if self.strategy == INDEPENDENT:
            return None
        strategies = Tree(), BandedRoot(self.bands), self.blt
        return {each.name: each for each in strategies}[self.strategy]

    @property
    def scheme(self) -> Scheme:
        """The loader, with the noise that is added to its batches."""
        strategy = self.correlation
        return correlated(self.loader, strategy) if strategy else self.loader
