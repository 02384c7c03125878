"""From information to bounds on true error (Lampert and Zakerinia, arXiv 2605.26222)."""

import math
from dataclasses import dataclass

from dpscope.core.binary_kl import binary_kl, kl_upper_limit
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import CONFIDENCE, POSTERIOR_KL, TRAINING_ERROR
from dpscope.generalization.information import Bound, least_bound, max_information
from dpscope.measures.information import information_leakage
from dpscope.mechanisms import Mechanism


def risk_bound(
    mechanism: Mechanism,
    *,
    dataset_size: int,
    training_error: float,
    confidence: float = 0.95,
    posterior_kl: float = 0,
) -> float:
    """An upper bound on the trained model's true error, which holds with chance `confidence`.

    The records must be independent and identically distributed, and the loss must lie in [0, 1].
    For a randomized model that is `posterior_kl` nats from a prior which `mechanism` learned,
    both errors are that model's means.
    """
    error, failure = TRAINING_ERROR.check(training_error), 1 - CONFIDENCE.check(confidence)
    kappa = max_information(mechanism, dataset_size=dataset_size, beta=beta_for(confidence))
    nats = kappa + POSTERIOR_KL.check(posterior_kl)
    return pac_bayes(error, nats, dataset_size=dataset_size, failure=failure / 2)


def pac_bayes(training_error: float, nats: float, *, dataset_size: int, failure: float) -> float:
    """The PAC-Bayes-kl bound, where `nats` is the posterior's KL plus the prior's κ.

    It fails with chance at most `failure`, plus the β of that κ.
    """
    return kl_upper_limit(training_error, (nats + _overhead(dataset_size, failure)) / dataset_size)


def beta_for(confidence: float) -> float:
    """The β at which `risk_bound` takes max-information: half of its failure probability."""
    return (1 - confidence) / 2


@dataclass(frozen=True, kw_only=True)
class Risks:
    """The bounds for a model that may have been picked, by any rule, from several runs."""

    mechanism: Mechanism
    """All of the runs."""
    runs: int
    dataset_size: int
    confidence: float

    @cached_property
    def kappa(self) -> Bound:
        beta = beta_for(self.confidence)
        return least_bound(self.mechanism, dataset_size=self.dataset_size, beta=beta)

    def bound(self, training_error: float, posterior_kl: float = 0) -> float:
        # The prior is an even mixture of the runs, so the one that is picked costs ln K.
        nats = self.kappa.nats + posterior_kl + math.log(self.runs)
        failure = beta_for(self.confidence)
        return pac_bayes(training_error, nats, dataset_size=self.dataset_size, failure=failure)

    def average(self, training_error: float) -> float:
        """On true error averaged over fresh datasets. It is no guarantee for any one dataset."""
        return kl_upper_limit(training_error, self._average_budget)

    def kappa_for(self, bound: float, training_error: float) -> float:
        """The κ that would give `bound`. It is negative where none is small enough."""
        room = binary_kl(training_error, bound) if training_error < bound else 0
        overhead = _overhead(self.dataset_size, beta_for(self.confidence))
        return self.dataset_size * room - math.log(self.runs) - overhead

    @cached_property
    def _average_budget(self) -> float:
        return information_leakage(self.mechanism) + math.log(self.runs) / self.dataset_size


def _overhead(size: int, failure: float) -> float:
    return math.log(2 * math.sqrt(size) / failure)
