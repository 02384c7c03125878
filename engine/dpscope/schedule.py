"""From dataset size, batch size and epochs to a sampling rate and a number of steps."""

import math
from fractions import Fraction

from dpscope.parameters import BATCH_SIZE, DATASET_SIZE, EPOCHS, SAMPLING_RATE, STEPS

WHOLE_TOLERANCE = 1e-12
"""A quotient this close to a whole number is that number: 0.07 / 0.01 is 7 steps, not 8."""


def sampling_rate_of(*, dataset_size: int, batch_size: float) -> float:
    size, batch = DATASET_SIZE.check(dataset_size), BATCH_SIZE.check(batch_size)
    if batch > size:
        raise ValueError(
            f"batch_size must be at most dataset_size ({size:,.0f}), got {batch:,.12g}."
        )
    if batch / size < SAMPLING_RATE.low:
        raise SAMPLING_RATE.error(
            batch / size, advice=f"It is batch_size ({batch:,.12g}) ÷ dataset_size ({size:,.0f})."
        )
    return batch / size


def steps_from_batches(*, dataset_size: int, batch_size: float, epochs: float) -> int:
    """⌈epochs · n / batch⌉, in exact arithmetic on the numbers as they are written.

    >>> steps_from_batches(dataset_size=60_000, batch_size=256, epochs=60)
    14063
    """
    records_seen = Fraction(str(EPOCHS.check(epochs))) * int(DATASET_SIZE.check(dataset_size))
    return _rounded_up(records_seen / Fraction(str(BATCH_SIZE.check(batch_size))), epochs)


def steps_from_rate(*, sampling_rate: float, epochs: float) -> int:
    """⌈epochs / q⌉, forgiving the rounding of q.

    >>> steps_from_rate(sampling_rate=0.01, epochs=0.07)
    7
    """
    quotient = EPOCHS.check(epochs) / SAMPLING_RATE.check(sampling_rate)
    whole = round(quotient)
    nearly_whole = math.isclose(quotient, whole, rel_tol=WHOLE_TOLERANCE)
    return _rounded_up(whole if nearly_whole else quotient, epochs)


def _rounded_up(steps: float | Fraction, epochs: float) -> int:
    if steps > STEPS.high:
        raise STEPS.error(
            math.ceil(steps), advice=f"Lower epochs ({epochs:,.12g}) or raise sampling_rate."
        )
    return math.ceil(steps)
