"""Which bounds on approximate max-information apply to a mechanism, and the one to report."""

import math
from collections.abc import Callable
from typing import NamedTuple

from dpscope.core.parameters import BETA, DATASET_SIZE
from dpscope.core.steps import full_batches, largest_batch, passes
from dpscope.generalization.any_batches import any_batches_bound
from dpscope.generalization.any_run import any_run_bound, any_run_floor
from dpscope.generalization.fixed_batches import one_epoch_bound, published_bound
from dpscope.generalization.poisson_batches import poisson_bound, poisson_floor
from dpscope.mechanisms import DPSGD, Mechanism, Run, as_run, record_loss_of
from dpscope.mechanisms.noisy_sums import NoisySums
from dpscope.mechanisms.sampling.scheme import Topic
from dpscope.pld.loss import PrivacyLoss


class Bound(NamedTuple):
    nats: float
    name: str
    """Its letter in docs/generalization.md."""


class Bounds(NamedTuple):
    """The proven bounds on max-information, in nats. One that does not apply is None."""

    any_run: float
    """Bound A."""
    one_epoch: float | None
    """Bound C."""
    any_batches: float | None
    """Bound D."""
    poisson_batches: float | None
    """Bound E."""

    @property
    def least(self) -> Bound:
        named = zip(self, "ACDE", strict=True)
        return min(Bound(nats, name) for nats, name in named if nats is not None)


def max_information(mechanism: Mechanism, *, dataset_size: int, beta: float = 0.025) -> float:
    """An upper bound, in nats, on the β-approximate max-information between data and output.

    The records must be independent and identically distributed. Without noise there is no
    bound, and the result is infinite.
    """
    return least_bound(mechanism, dataset_size=dataset_size, beta=beta).nats


def least_bound(mechanism: Mechanism, *, dataset_size: int, beta: float) -> Bound:
    """The least of `proven_bounds`. It skips the search for a bound that cannot win."""
    loss, size, beta = _checked(mechanism, dataset_size, beta)
    sums = mechanism._noisy_sums(size)
    best = Bounds(math.inf, *_closed_forms(mechanism, sums, size, beta), None).least
    if sums is None and math.isinf(best.nats):
        return Bound(any_run_bound(loss, size, beta), "A")
    searches: dict[Bound, Callable[[], float | None]] = {
        Bound(any_run_floor(loss, size, beta), "A"): lambda: any_run_bound(loss, size, beta)
    }
    if sums is not None:
        floor = Bound(poisson_floor(sums, size, beta), "E")
        searches[floor] = lambda: poisson_bound(sums, size, beta)
    for floor in sorted(searches):
        if floor.nats <= best.nats and (nats := searches[floor]()) is not None:
            best = min(best, Bound(nats, floor.name))
    return best


def proven_bounds(mechanism: Mechanism, *, dataset_size: int, beta: float) -> Bounds:
    loss, size, beta = _checked(mechanism, dataset_size, beta)
    sums = mechanism._noisy_sums(size)
    return Bounds(
        any_run_bound(loss, size, beta),
        *_closed_forms(mechanism, sums, size, beta),
        poisson_bound(sums, size, beta) if sums else None,
    )


def published(run: Run, *, dataset_size: int, beta: float) -> float | None:
    """Bound B, counting each pass of each run as a whole epoch. No certificate rests on it.

    It is None unless the batches are disjoint.
    """
    if not _has_disjoint_batches(run):
        return None
    phase = run.only_phase
    batch = largest_batch(phase.sampling_rate, dataset_size)
    return published_bound(
        epochs=run.assumptions.runs * passes(phase.sampling_rate, phase.steps),
        steps_per_epoch=-(-dataset_size // batch),
        batch_size=batch,
        noise_multiplier=phase.noise_multiplier,
        beta=beta,
    )


def pure_dp(*, epsilon: float, dataset_size: int, beta: float) -> float:
    """What ε with δ = 0 would give (Dwork et al., arXiv 1506.02629). DP-SGD has no such ε."""
    return dataset_size * epsilon**2 / 2 + epsilon * math.sqrt(
        dataset_size * math.log(2 / beta) / 2
    )


def _checked(mechanism: Mechanism, size: int, beta: float) -> tuple[PrivacyLoss, int, float]:
    """The loss comes first: it refuses what no bound about a record covers, such as groups."""
    return record_loss_of(mechanism), int(DATASET_SIZE.check(size)), BETA.check(beta)


def _closed_forms(
    mechanism: Mechanism, sums: NoisySums | None, size: int, beta: float
) -> tuple[float | None, float | None]:
    """Bounds C and D, which need no search."""
    return _one_epoch(mechanism, size, beta), any_batches_bound(sums, size, beta) if sums else None


def _has_disjoint_batches(run: Run) -> bool:
    return Topic.DISJOINT_BATCHES in run.scheme.topics and run.is_repeated_only


def _one_epoch(mechanism: Mechanism, size: int, beta: float) -> float | None:
    """Bound C. It is None for all but a single run of at most one pass of disjoint batches."""
    if not isinstance(mechanism, (DPSGD, Run)):
        return None
    run = as_run(mechanism)
    if not _has_disjoint_batches(run) or run.assumptions.runs > 1:
        return None
    phase = run.only_phase
    batch, per_pass = largest_batch(phase.sampling_rate, size), full_batches(phase.sampling_rate)
    if phase.steps > per_pass:
        return None
    # The steps of a whole pass leave out its short batch, which this bound must pay for.
    records = size if phase.steps == per_pass else min(phase.steps * batch, size)
    return one_epoch_bound(
        records=records, batch_size=batch, noise_multiplier=phase.noise_multiplier, beta=beta
    )
