"""Batch sizes, steps and noise that meet a target within a budget. docs/plan.md has the method."""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import DATASET_SIZE, NOISE_MULTIPLIER, STEPS, Parameter, check_fields
from dpscope.core.steps import passes, sampling_rate_of
from dpscope.mechanisms import Assumptions, Mechanism, Run
from dpscope.mechanisms.correlated import Strategy
from dpscope.mechanisms.phase import Phase
from dpscope.mechanisms.sampling import STAND_INS, scheme_of
from dpscope.mechanisms.sampling.correlated import correlated
from dpscope.mechanisms.sampling.scheme import Scheme, Topic
from dpscope.planning.calibration import least_noise
from dpscope.planning.people import PEOPLE
from dpscope.planning.prefix_error import prefix_error
from dpscope.planning.search import boundary, solve
from dpscope.planning.targets import Target

COMPUTE = Parameter(
    name="compute",
    label="Compute",
    help="The records that one training run may process in all: batch size × steps.",
    low=1,
    high=1e15,
    whole=True,
    counts_things=True,
)
MIN_STEPS = dataclasses.replace(
    STEPS,
    name="min_steps",
    label="Fewest steps",
    symbol="",
    help="The fewest steps that your model needs to learn. Take those of your run without "
    "privacy. Too many cost less than too few.",
)
LEAST_RATE = 1e-6
"""Plans with more steps than the fewest stop at this sampling rate."""
ECONOMICAL = 1.1
"""The overhead of the economical batch. It is a convention."""
FEWEST_PARAMETERS = 5e6
"""A run is hopeless if noise outweighs the gradients of a model this large. A rule of thumb."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A batch size and a number of steps, with the least noise that meets the target."""

    batch_size: int
    steps: int
    noise_multiplier: float
    update_noise: float
    """The deviation of the noise in each coordinate of an update, in clipping norms: σ ÷ batch.

    For correlated noise, that of independent noise with the same error in the sum of updates.
    """
    overhead: float | None
    """`update_noise`, over what these steps would have with independent noise and full batches."""
    mechanism: Mechanism = dataclasses.field(repr=False)
    """All that the target is for, with any tuning runs and earlier releases."""


@dataclass(frozen=True, kw_only=True)
class Problem:
    """What to plan for. A case that no plan covers raises `NotCoveredError`."""

    target: Target
    dataset_size: int
    compute: int
    min_steps: int
    assumptions: Assumptions
    """With the loader alone: any correlation of the noise is `strategy`."""
    strategy: Strategy | None = None
    people: int | None = None
    """How many people the records belong to, if that is known."""

    def __post_init__(self) -> None:
        check_fields(self, DATASET_SIZE, COMPUTE, MIN_STEPS)
        if self.loader in STAND_INS:
            raise NotCoveredError(
                "A run that is known only by its ρ has no batches to plan. Choose a loader."
            )
        if self.assumptions.schedule:
            raise NotCoveredError(
                "A plan keeps one batch size and noise throughout, so a schedule is not covered."
            )
        if (own := getattr(self.loader, "dataset_size", 0)) and own != self.dataset_size:
            raise ValueError(
                f"dataset_size must be that of sampling ({own:,}), got {self.dataset_size:,}."
            )
        if self.compute < self.min_steps:
            raise ValueError(
                f"compute must be at least min_steps ({self.min_steps:,}), since each step takes a "
                f"record, got {self.compute:,}. It counts records, not epochs."
            )
        if self.people is not None:
            check_fields(self, PEOPLE)
            self._check_people(self.people)

    @property
    def loader(self) -> Scheme:
        return scheme_of(self.assumptions.sampling)

    @cached_property
    def accounted(self) -> Assumptions:
        """The assumptions, with the strategy of the noise."""
        if self.strategy is None:
            return self.assumptions
        scheme = correlated(self.loader, self.strategy)
        return dataclasses.replace(self.assumptions, sampling=scheme)

    @cached_property
    def one_step_noise(self) -> float | None:
        """σ₁, the least noise for one step on the whole dataset. None if it is past the limits."""
        for sampling in ("poisson", "fixed"):  # Between them they cover all neighbours.
            with contextlib.suppress(ValueError):
                plain = dataclasses.replace(self.assumptions, sampling=sampling)
                return least_noise(self.target, plain, 1, 1)
        return None

    def full_batch_noise(self, steps: int) -> float | None:
        """The noise on each update if every step took the whole dataset: σ₁√T ÷ n."""
        noise = self.one_step_noise
        return noise and noise * math.sqrt(steps) / self.dataset_size

    def affords(self, plan: Plan) -> bool:
        return plan.batch_size * plan.steps <= self.compute

    def rate_of(self, batch_size: float) -> float:
        return sampling_rate_of(dataset_size=self.dataset_size, batch_size=batch_size)

    def _check_people(self, people: int) -> None:
        size, cap = self.dataset_size, self.assumptions.group_size
        if people > size:
            raise ValueError(f"people must be at most dataset_size ({size:,}), got {people:,}.")
        if people * cap < size:
            raise ValueError(
                f"{people:,} people with at most {cap:,} each have at most {people * cap:,} "
                f"records, not {size:,}. Raise group_size, or give the dataset_size after the cap."
            )


def first_plan(problem: Problem) -> Plan:
    """The plan with the fewest steps. Raise `ValueError` if no noise meets the target."""
    return plan_with(problem, problem.min_steps)


def later_plans(problem: Problem) -> Iterator[Plan]:
    """With twice the steps, four times, and so on, until the batch or a limit ends them."""
    steps, least_batch = 2 * problem.min_steps, max(1, LEAST_RATE * problem.dataset_size)
    while problem.compute // steps >= least_batch:
        try:
            yield plan_with(problem, steps)
        except ValueError:  # Too many steps, or more noise than the limit.
            return
        steps *= 2


def economical_plan(problem: Problem) -> Plan | None:
    """At the fewest steps, the least batch whose overhead is `ECONOMICAL`, whatever the budget.

    None unless the loader earns credit for small batches and can draw one that large.
    """
    assumptions, steps, size = problem.accounted, problem.min_steps, problem.dataset_size
    floor = problem.full_batch_noise(steps)
    if floor is None or Topic.BATCH_SIZE_SEARCH not in assumptions.scheme.topics:
        return None

    def run(batch: float) -> Run:
        noise = min(max(ECONOMICAL * floor * batch, NOISE_MULTIPLIER.low), NOISE_MULTIPLIER.high)
        return assumptions.for_steps(problem.rate_of(batch), noise, steps)

    # The answer's noise multiplier is usually near 2.
    least, start = math.ceil(LEAST_RATE * size), math.ceil(2 / floor)
    search = boundary(problem.target, safest=size, riskiest=least, start=start, at_best="all")
    try:
        return plan_at(problem, int(solve(search, problem.target, run)), steps)
    except ValueError:
        return None


def plan_with(problem: Problem, steps: int) -> Plan:
    """The plan with these steps and the least noise on each update, within the compute."""
    size, scheme = problem.dataset_size, problem.accounted.scheme
    most = min(size, problem.compute // steps)
    most = most and scheme.fitting_batch(most, dataset_size=size, steps=steps)
    if most < 1:
        raise ValueError(
            f"With “{scheme.label}”, this compute and {size:,} records cannot fill {steps:,} steps."
        )
    batches = sorted({most, _pass_saving_batch(problem, most, steps)}, reverse=True)
    plans = (plan_at(problem, batch, steps) for batch in batches)
    return min(plans, key=lambda plan: plan.update_noise)


def plan_at(problem: Problem, batch_size: int, steps: int) -> Plan:
    """Raise `ValueError` if no noise meets the target."""
    assumptions, rate = problem.accounted, problem.rate_of(batch_size)
    sigma = least_noise(problem.target, assumptions, rate, steps)
    noise = update_noise(sigma, batch_size, steps, problem.strategy)
    floor = problem.full_batch_noise(steps)
    return Plan(
        batch_size=batch_size,
        steps=steps,
        noise_multiplier=sigma,
        update_noise=noise,
        overhead=floor and noise / floor,
        mechanism=assumptions.for_steps(rate, sigma, steps),
    )


def update_noise(
    noise_multiplier: float, batch_size: float, steps: int, strategy: Strategy | None = None
) -> float:
    """`Plan.update_noise`, of any run with constant settings.

    >>> update_noise(2, batch_size=1000, steps=50)
    0.002
    """
    kept = prefix_error(strategy, 1, steps) / prefix_error(None, 1, steps)
    return noise_multiplier * kept / batch_size


def outweighed_size(noise: float, steps: int) -> float:
    """The parameters from which the noise, summed over the run, outweighs any gradients.

    Updates have a norm of at most 1, and so sum to at most T. Their noise sums to r√(dT).

    >>> outweighed_size(0.5, steps=100)
    400.0
    """
    return steps / noise**2 if noise else math.inf


def is_hopeless(noise: float, steps: int) -> bool:
    """Whether only a very small model could learn with this noise on each update."""
    return outweighed_size(noise, steps) < FEWEST_PARAMETERS


def _pass_saving_batch(problem: Problem, most: int, steps: int) -> int:
    """A loader that goes through the data in passes may pay in full for one that is just begun.

    Its noise then grows as √passes ÷ batch, which a slightly smaller batch can lower.
    """
    try:
        problem.loader.participation(Phase(1, 1, 1))
    except NotCoveredError:
        return most
    size = problem.dataset_size
    a_pass = math.ceil(size / most)
    whole_passes = max(steps // a_pass, 1)
    batches = most, size // a_pass, max(size // max(math.ceil(steps / whole_passes), a_pass), 1)
    return min(batches, key=lambda batch: math.sqrt(passes(problem.rate_of(batch), steps)) / batch)
