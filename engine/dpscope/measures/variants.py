"""ε of runs derived from a given one: stopped early, microbatched, or without sampling."""

from collections.abc import Iterable
from typing import NamedTuple

from dpscope.core.errors import NotCoveredError
from dpscope.core.parameters import NOISE_MULTIPLIER
from dpscope.measures.epsilon import upper_epsilon, upper_epsilons
from dpscope.mechanisms import Run
from dpscope.mechanisms.relation import Change
from dpscope.mechanisms.sampling.fixed import FixedBatches
from dpscope.mechanisms.sampling.scheme import Topic


class Spent(NamedTuple):
    """An upper bound on ε after some epochs."""

    epochs: float
    epsilon: float


class Unsampled(NamedTuple):
    """An upper bound on ε that takes no credit for sampling, and its conditions."""

    epsilon: float
    passes: int
    """How often each run may use a record."""
    change: Change
    """What it hides, which can be less than the run's own ε hides."""


def epsilon_over_training(run: Run, steps: Iterable[int], *, delta: float) -> list[Spent]:
    """ε if training stopped after each of these numbers of steps."""
    *earlier, last = stopped = list(map(run.stopped_after, steps))
    epsilons = [*upper_epsilons(earlier, delta=delta), upper_epsilon(last, delta=delta)]
    return [Spent(each.epochs, epsilon) for each, epsilon in zip(stopped, epsilons, strict=True)]


def microbatched_epsilon(run: Run, *, delta: float) -> float:
    """ε if the mean gradient of several records is clipped, which halves the effective noise.

    It holds only if each record's microbatch is drawn independently of the others.
    """
    run.scheme.require(Topic.MICROBATCHING)
    if any(0 < phase.noise_multiplier / 2 < NOISE_MULTIPLIER.low for phase in run.phases):
        raise NotCoveredError("Half of this noise is less than dpscope covers.")
    return upper_epsilon(run.with_noise_times(0.5), delta=delta)


def without_sampling(run: Run, *, epochs: float, delta: float) -> Unsampled:
    """ε if the loader instead used each record once in each of `epochs`, in a known order."""
    run.scheme.require(Topic.WITHOUT_SAMPLING)
    if run.assumptions.spent:
        raise NotCoveredError("The earlier releases may rest on sampling too.")
    phase, unsampled = run.only_phase, run.assuming(sampling=FixedBatches.name)
    steps = unsampled.scheme.trimmed(phase.steps, sampling_rate=phase.sampling_rate, epochs=epochs)
    unsampled = unsampled.stopped_after(steps)
    change = unsampled.assumptions.guarantee.change
    return Unsampled(upper_epsilon(unsampled, delta=delta), int(unsampled.epochs), change)
