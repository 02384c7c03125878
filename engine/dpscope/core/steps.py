"""From dataset size, batch size and epochs to a sampling rate and a number of steps."""

import itertools
import math
from fractions import Fraction

from dpscope.core.parameters import BATCH_SIZE, DATASET_SIZE, EPOCHS, SAMPLING_RATE, STEPS

WHOLE_TOLERANCE = 1e-12
"""A quotient this close to a whole number is that number: 0.07 / 0.01 is 7 steps, not 8."""


def sampling_rate_of(*, dataset_size: int, batch_size: float) -> float:
    """The batch size over the dataset size, with errors that name those two."""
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
    return _rounded_up(_snapped(EPOCHS.check(epochs) / SAMPLING_RATE.check(sampling_rate)), epochs)


def passes(sampling_rate: float, steps: int) -> int:
    """How many passes over the data `steps` disjoint batches begin.

    It assumes the worst loader, which drops the short batch at the end of each pass.
    """
    return -(-steps // full_batches(sampling_rate))


def epochs_of(*, sampling_rate: float, steps: int) -> float:
    """The number of epochs with the fewest digits that gives `steps`.

    >>> epochs_of(sampling_rate=256 / 60_000, steps=14_063)
    60.0
    """
    most = Fraction(steps * sampling_rate * (1 + WHOLE_TOLERANCE / 2))
    for digits in itertools.count():
        epochs: float = math.floor(most * 10**digits) / 10**digits
        if epochs and steps_from_rate(sampling_rate=sampling_rate, epochs=epochs) == steps:
            break
    return epochs


def whole_epochs(epochs: float) -> int:
    """The epochs rounded up, forgiving their rounding."""
    return math.ceil(_snapped(epochs))


def full_batches(sampling_rate: float) -> int:
    """⌊1/q⌋: how many batches of full size one pass over the data has."""
    return math.floor(_snapped(1 / sampling_rate))


def largest_batch(sampling_rate: float, dataset_size: int) -> int:
    """The batch size rounded up."""
    return math.ceil(_snapped(sampling_rate * dataset_size))


def smallest_batch(sampling_rate: float, dataset_size: int) -> int:
    """The batch size rounded down, but at least one record."""
    return max(math.floor(_snapped(sampling_rate * dataset_size)), 1)


def _snapped(value: float) -> float:
    """The nearest whole number, if only rounding separates `value` from it."""
    return round(value) if math.isclose(value, round(value), rel_tol=WHOLE_TOLERANCE) else value


def _rounded_up(steps: float | Fraction, epochs: float) -> int:
    if steps > STEPS.high:
        raise STEPS.error(
            math.ceil(steps), advice=f"Lower epochs ({epochs:,.12g}) or raise sampling_rate."
        )
    return math.ceil(steps)
