"""`plan`, the public way to plans and their remedies."""

import dataclasses
from collections.abc import Sequence
from typing import Unpack, overload

from dpscope.core.lazy import cached_property
from dpscope.core.parameters import Choice
from dpscope.mechanisms.correlated import Strategy
from dpscope.mechanisms.tuning import LAWS
from dpscope.planning.calibration import Options, read_options
from dpscope.planning.plans import (
    Plan,
    Problem,
    economical_plan,
    first_plan,
    is_hopeless,
    later_plans,
)
from dpscope.planning.remedies import Remedy, remedies

_TUNING = Choice(name="tuning", label="Tuning", options={name: name for name in LAWS})


class Plans(Sequence[Plan]):
    """Plans with the same compute, fewest steps first. All but the first are found on first use."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self._first = problem, first_plan(problem)

    @property
    def recommended(self) -> Plan:
        """The first. It has the least noise on each update that the fewest steps allow."""
        return self._first

    @property
    def hopeless(self) -> bool:
        """Whether, by a rule of thumb, only a very small model would learn. See `remedies`."""
        return is_hopeless(self._first.update_noise, self._first.steps)

    @cached_property
    def economical(self) -> Plan | None:
        """The batch beyond which more compute saves under 10% of the noise. It may be over budget.

        None for a loader that has no such batch, such as a shuffling one.
        """
        return economical_plan(self._problem)

    @cached_property
    def remedies(self) -> tuple[Remedy, ...]:
        """What would help, the largest saving first."""
        return tuple(remedies(self._problem))

    @cached_property
    def _all(self) -> tuple[Plan, ...]:
        return self._first, *later_plans(self._problem)

    @overload
    def __getitem__(self, place: int) -> Plan: ...
    @overload
    def __getitem__(self, place: slice) -> Sequence[Plan]: ...
    def __getitem__(self, place: int | slice) -> Plan | Sequence[Plan]:
        return self._first if place == 0 else self._all[place]

    def __len__(self) -> int:
        return len(self._all)

    def __repr__(self) -> str:
        return f"Plans({list(self)})"


def plan(
    *,
    dataset_size: int,
    compute: int,
    min_steps: int,
    strategy: Strategy | None = None,
    tuning: str | None = None,
    people: int | None = None,
    **options: Unpack[Options],
) -> Plans:
    """Batch sizes, steps and noise that meet a target, each with batch × steps at most `compute`.

    `min_steps` is the fewest steps that training needs. The target and the assumptions are those
    of `calibrate_noise`. `strategy` correlates the noise, as in `DPFTRL`. With `tuning`, one of
    "logarithmic", "geometric" and "poisson", `runs` is the mean of a random number of tries, as in
    `best_of`. `people` says how many the records belong to, and sharpens the remedies.

    >>> plans = plan(dataset_size=60_000, epsilon=1, delta=1e-5, compute=3_600_000, min_steps=1000)
    >>> plans[0].batch_size, plans[0].steps, plans[0].noise_multiplier
    (3600, 1000, 7.17)
    """
    target, assumptions = read_options(options)
    if not isinstance(strategy, Strategy | None):
        raise ValueError(f"strategy must be a Tree, a BandedRoot or a BLT, got {strategy!r}.")
    if tuning is not None:
        assumptions = dataclasses.replace(assumptions, tuning=LAWS[_TUNING.check(tuning)])
    return Plans(
        Problem(
            target=target,
            dataset_size=dataset_size,
            compute=compute,
            min_steps=min_steps,
            assumptions=assumptions,
            strategy=strategy,
            people=people,
        )
    )
