"""Solving backwards: the least noise, most epochs or largest batch that meets a target.

Each result has itself been put through the accountant and met the target, so it is safe even
where the measure is not quite monotone.
"""

import math
from collections.abc import Callable
from typing import Any, Unpack, cast

from dpscope.mechanisms import DPSGD, Mechanism, compose
from dpscope.parameters import DATASET_SIZE, EPOCHS, NOISE_MULTIPLIER, SAMPLING_RATE, STEPS
from dpscope.planning.assumptions import Assumptions
from dpscope.planning.targets import Target, TargetOptions
from dpscope.schedule import epochs_of

CLOSENESS = 1e-3
"""The search ends when the setting is this near its boundary, and the measure its target."""
FINEST = 1e-9
"""Or when the setting is this near, because the measure jumps there or the target is 0."""


class Options(TargetOptions, total=False):
    """One target, and any assumptions.

    The target is `epsilon` with `delta`, `advantage`, `tpr` with `fpr`, or a reconstruction floor
    `relative_error` with `profile`. `runs` counts training runs, and the rest are as in `DPSGD`.
    """

    sampling: str
    neighbours: str
    group_size: int
    runs: int


def calibrate_noise(*, sampling_rate: float, steps: int, **options: Unpack[Options]) -> float:
    """The least noise multiplier that meets a target, to within 0.5% and on the safe side.

    Give `epsilon` with `delta`, `advantage`, `tpr` with `fpr`, or `relative_error` with
    `profile`. `sampling`, `neighbours`, `group_size` and `runs` state the assumptions. A target
    that nothing within the limits can meet raises `ValueError`.

    >>> calibrate_noise(sampling_rate=0.01, steps=6000, epsilon=3, delta=1e-5)
    1.29...
    """
    target, assumptions = _read(options)
    return _boundary(
        target,
        lambda noise: assumptions.mechanism(sampling_rate, noise, steps),
        safest=NOISE_MULTIPLIER.high,
        riskiest=NOISE_MULTIPLIER.low,
        start=1,
        whole=False,
        at_best=f"the most noise ({NOISE_MULTIPLIER.high:,.0f})",
    )


def calibrate_epochs(
    *, sampling_rate: float, noise_multiplier: float, **options: Unpack[Options]
) -> float:
    """The most epochs that meet a target. The options are those of `calibrate_noise`.

    With fixed batches the result is whole, because a pass that is begun counts in full.

    >>> calibrate_epochs(sampling_rate=0.01, noise_multiplier=2, advantage=0.1)
    22.3
    """
    target, assumptions = _read(options)
    rate, most = SAMPLING_RATE.check(sampling_rate), STEPS.high // assumptions.runs
    if assumptions.sampling == "fixed":
        return _boundary(
            target,
            lambda epochs: assumptions.trained(rate, noise_multiplier, epochs),
            safest=1,
            riskiest=max(math.floor(most * rate), 1),
            start=10,
            at_best="a single epoch",
        )
    steps = _boundary(
        target,
        lambda steps: assumptions.mechanism(rate, noise_multiplier, int(steps)),
        safest=1,
        riskiest=most,
        start=math.ceil(10 / rate),
        at_best="a single step",
    )
    return epochs_of(sampling_rate=rate, steps=int(steps))


def calibrate_batch_size(
    *, dataset_size: int, epochs: float, noise_multiplier: float, **options: Unpack[Options]
) -> int:
    """The largest batch that meets a target. The options are those of `calibrate_noise`.

    >>> calibrate_batch_size(
    ...     dataset_size=60_000, epochs=60, noise_multiplier=1.1, epsilon=3, delta=1e-5
    ... )
    381
    """
    target, assumptions = _read(options)
    size = int(DATASET_SIZE.check(dataset_size))
    if assumptions.sampling == "fixed":
        raise ValueError(
            "sampling must be poisson to solve for a batch size, got 'fixed'. With fixed batches "
            "the batch size does not change the guarantee: solve for noise or epochs."
        )
    least_rate = max(SAMPLING_RATE.low, EPOCHS.check(epochs) / (STEPS.high // assumptions.runs))
    least = min(math.ceil(least_rate * size * (1 + 1e-12)), size)

    def mechanism(batch: float) -> Mechanism:
        run = DPSGD.from_training(
            dataset_size=size,
            batch_size=batch,
            epochs=epochs,
            noise_multiplier=noise_multiplier,
            neighbours=assumptions.neighbours,
            group_size=assumptions.group_size,
        )
        return compose(run, repeat=assumptions.runs)

    # The whole dataset can be safer than a little less, which takes one more step.
    if target.is_met_by(target.measure(mechanism(size))):
        return size
    at_best = f"the smallest batch ({least:,})"
    start = math.ceil(size / 100)
    return int(
        _boundary(target, mechanism, safest=least, riskiest=size, start=start, at_best=at_best)
    )


def _read(options: Options) -> tuple[Target, Assumptions]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {min(unknown)!r}.")
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    assumed = {name: given[name] for name in given.keys() - TargetOptions.__optional_keys__}
    return Target.of(cast(TargetOptions, given)), Assumptions(**assumed)


def _boundary(
    target: Target,
    mechanism: Callable[[float], Mechanism],
    *,
    safest: float,
    riskiest: float,
    start: float,
    at_best: str,
    whole: bool = True,
) -> float:
    """The setting nearest to `riskiest` that meets the target."""
    low, high = sorted((safest, riskiest))
    safe: tuple[float, float] | None = None  # A setting and its measure.
    unsafe: float | None = None
    setting, stride = start, 2.0
    while True:
        setting = float(min(max(setting, low), high))
        found = target.measure(mechanism(setting))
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
