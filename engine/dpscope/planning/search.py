"""The search for the setting at which a target is just met.

Each result has itself been put through the accountant and met the target, so it is safe even
where the measure is not quite monotone.
"""

import math
from collections.abc import Callable, Generator
from typing import TypeAlias

from dpscope.mechanisms import Mechanism
from dpscope.parameters import NOISE_MULTIPLIER
from dpscope.planning.targets import Target

CLOSENESS = 1e-3
"""The search ends when the setting is this near its boundary, and the measure its target."""
FINEST = 1e-9
"""Or when the setting is this near, because the measure jumps there or the target is 0."""

Search: TypeAlias = Generator[float, float, float]
"""Yields settings to try and is sent the measure of each, so that many can share a batch."""


def solve(search: Search, target: Target, mechanism: Callable[[float], Mechanism]) -> float:
    """Run one search by itself."""
    setting = next(search)
    while True:
        try:
            setting = search.send(target.measure(mechanism(setting)))
        except StopIteration as end:
            return float(end.value)


def noise_search(target: Target) -> Search:
    most, least = NOISE_MULTIPLIER.high, NOISE_MULTIPLIER.low
    at_best = f"the most noise ({most:,.0f})"
    return boundary(target, safest=most, riskiest=least, start=1, at_best=at_best, whole=False)


def boundary(
    target: Target,
    *,
    safest: float,
    riskiest: float,
    start: float,
    at_best: str,
    whole: bool = True,
) -> Search:
    """Find the setting nearest to `riskiest` that meets the target, or raise `ValueError`."""
    low, high = sorted((safest, riskiest))
    safe: tuple[float, float] | None = None  # A setting and its measure.
    unsafe: float | None = None
    setting, stride = start, 2.0
    while True:
        setting = float(min(max(setting, low), high))
        found = yield setting
        if target.is_met_by(found):
            safe = setting, found
        else:
            unsafe = setting

        if safe is not None and unsafe is not None:
            gap = abs(safe[0] / unsafe - 1)
            close = gap <= CLOSENESS and abs(safe[1] - target.value) <= CLOSENESS * target.value
            if close or gap <= FINEST or (whole and abs(safe[0] - unsafe) == 1):
                return safe[0]
            setting = _round_middle(*sorted((safe[0], unsafe)), whole=whole)
        elif setting != (end := safest if safe is None else riskiest):
            setting = setting * stride if end > setting else setting / stride
            setting, stride = (math.floor(setting) if whole else setting), 2 * stride
        elif safe is not None:
            return setting
        else:
            raise ValueError(
                f"The target {target.name} = {target.value:g} cannot be reached: even {at_best} "
                f"gives about {found:.3g}. Relax the target, or change another setting."
            )


def _round_middle(low: float, high: float, *, whole: bool) -> float:
    """A number near the geometric middle with few digits, so the result is easy to copy."""
    middle = math.sqrt(low * high)
    digits = -math.floor(math.log10((middle - low) / 2))
    rounded = round(middle, min(digits, 0) if whole else digits)
    return min(max(rounded, low + 1), high - 1) if whole else rounded
