"""The search for the setting at which a target is just met.

Each result has itself been put through the accountant and met the target, so it is safe even
where the measure is not quite monotone.
"""

import math
from collections.abc import Callable, Generator
from typing import TypeAlias

from dpscope.core.parameters import NOISE_MULTIPLIER
from dpscope.core.precision import choose
from dpscope.mechanisms import Mechanism
from dpscope.planning.targets import Target

CLOSENESS = 1e-3
"""The search ends when the setting is this near its boundary, and the measure its target."""
DRAFT_CLOSENESS = 5e-3
FINEST = 1e-9
"""Or when the setting is this near, because the measure jumps there or the target is 0."""
SECANT_TRIES = 10
"""After this many tries the measure is not smooth, and the search only bisects."""

Search: TypeAlias = Generator[float, float, float]
"""Yields settings to try and is sent the measure of each, so that many can share a stack."""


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
    setting, stride, tried = start, 2.0, []
    while True:
        setting = float(min(max(setting, low), high))
        found = yield setting
        tried.append((setting, found))
        if target.is_met_by(found):
            safe = setting, found
        else:
            unsafe = setting

        if safe is not None and unsafe is not None:
            gap = abs(safe[0] / unsafe - 1)
            miss = abs(safe[1] - target.value)
            close = gap <= CLOSENESS and miss <= CLOSENESS * target.value
            # In a drag, a safe setting that nearly meets the target will do.
            close = close or (miss <= DRAFT_CLOSENESS * target.value and choose(False, True))
            if close or gap <= FINEST or (whole and abs(safe[0] - unsafe) == 1):
                return safe[0]
            ends = sorted((safe[0], unsafe))
            guess = _secant(tried[-2:], target.value, *ends) if len(tried) < SECANT_TRIES else None
            setting = _round_between(guess, *ends, whole=whole)
        elif setting != (end := safest if safe is None else riskiest):
            setting = setting * stride if end > setting else setting / stride
            setting, stride = (math.floor(setting) if whole else setting), 2 * stride
        elif safe is not None:
            return setting
        else:
            raise ValueError(
                f"The target {target.label} of {target.value:g} cannot be reached: even {at_best} "
                f"gives about {found:.3g}. Relax the target, or change another setting."
            )


def _secant(
    points: list[tuple[float, float]], wanted: float, low: float, high: float
) -> float | None:
    """Where a power law through two points meets the target, if that is between the ends."""
    (x0, y0), (x1, y1) = points
    if not all(0 < y < math.inf for y in (y0, y1, wanted)) or y0 == y1:
        return None
    step = math.log(x1 / x0) * math.log(wanted / y1) / math.log(y1 / y0)
    # Near the boundary, step just across it, so that both ends close in.
    step = math.copysign(max(abs(step), CLOSENESS / 2), step)
    return x1 * math.exp(step) if math.log(low / x1) < step < math.log(high / x1) else None


def _round_between(guess: float | None, low: float, high: float, *, whole: bool) -> float:
    """The guess, or else the middle, with few digits so that the result is easy to copy."""
    middle = guess or math.sqrt(low * high)
    room = min(middle - low, high - middle, middle * CLOSENESS if guess else math.inf)
    digits = -math.floor(math.log10(max(room, middle * FINEST / 10) / 2))
    rounded = round(middle, min(digits, 0) if whole else digits)
    return min(max(rounded, low + 1), high - 1) if whole else rounded
