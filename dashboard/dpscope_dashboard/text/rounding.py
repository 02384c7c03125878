"""Numbers for display. Ceilings round up and floors round down, so a bound stays a bound."""

import functools
import math
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

import numpy as np

from dpscope.core.arrays import Floats

DIGITS = 3


def up(value: float) -> str:
    """
    >>> up(2.3817), up(71688.2), up(1.231e-7), up(math.inf)
    ('2.39', '71,689', '1.24e-7', '∞')
    """
    return _rounded(Decimal(str(value)), ROUND_CEILING)


def down(value: float) -> str:
    return _rounded(Decimal(str(value)), ROUND_FLOOR)


def about(value: float) -> str:
    """For estimates only."""
    return _rounded(Decimal(str(value)), ROUND_HALF_EVEN)


def percent_up(share: float) -> str:
    return _rounded(Decimal(str(share)).scaleb(2), ROUND_CEILING) + "%"


def percents_up(shares: Floats) -> list[str]:
    """For a chart's hover text: many shares at once, in percent.

    >>> percents_up(np.array([0, 0.040201, 0.5, 1]))
    ['0', '4.03', '50.1', '100']
    """
    scales = 10 ** (DIGITS - 1 - np.floor(np.log10(np.maximum(shares, 1e-12))))
    units = np.ceil(shares * scales * (1 + 1e-12))
    return [f"{percent:g}" for percent in np.minimum(100 * units / scales, 100).tolist()]


def percent_down(share: float) -> str:
    return _rounded(Decimal(str(share)).scaleb(2), ROUND_FLOOR) + "%"


def setting(value: float) -> str:
    """A value that the user chose, to six digits or to the unit, whichever is more.

    >>> setting(60000), setting(256 / 60000), setting(1e-5)
    ('60,000', '0.00426667', '1e-5')
    """
    if value >= 1e5:
        return f"{value:,.0f}"
    return f"{value:,.6g}".replace("e-0", "e-")


def counted(count: float, noun: str) -> str:
    return f"one {noun}" if count == 1 else f"{setting(count)} {noun}s"


def exact(value: float) -> str:
    """Every digit, for a value that is safe only as it stands.

    >>> exact(12.3456789), exact(20500.0)
    ('12.3456789', '20,500')
    """
    return f"{value:,}".removesuffix(".0")


@functools.lru_cache(maxsize=256)  # Charts label the same rates in every frame.
def percent_setting(share: float) -> str:
    return setting(100 * share) + "%"


def _rounded(value: Decimal, rounding: str) -> str:
    if math.isinf(value):
        return "∞"
    if value == 0:
        return "0"
    magnitude = value.adjusted()
    plain = -4 <= magnitude < 7
    last_place = min(magnitude - DIGITS + 1, 0) if plain else magnitude - DIGITS + 1
    rounded = value.quantize(Decimal(1).scaleb(last_place), rounding)
    if rounded.adjusted() > magnitude:  # 99.96 became 100.0, which has a digit too many.
        return _rounded(rounded, rounding)
    return f"{rounded:,f}" if plain else f"{rounded:.{DIGITS - 1}e}".replace("e+", "e")
