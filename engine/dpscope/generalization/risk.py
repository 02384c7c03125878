"""From information to bounds on true error (Lampert and Zakerinia, arXiv 2605.26222)."""

import math

from dpscope.accounting.measures import information_leakage
from dpscope.binary_kl import kl_upper_limit
from dpscope.generalization.information import max_information
from dpscope.mechanisms import Mechanism
from dpscope.parameters import CONFIDENCE, TRAINING_ERROR


def risk_bound(
    mechanism: Mechanism, *, dataset_size: int, training_error: float, confidence: float = 0.95
) -> float:
    """An upper bound on the trained model's true error, which holds with chance `confidence`.

    The records must be independent and identically distributed, and the loss must lie in [0, 1].
    """
    error, failure = TRAINING_ERROR.check(training_error), 1 - CONFIDENCE.check(confidence)
    kappa = max_information(mechanism, dataset_size=dataset_size, beta=beta_for(confidence))
    budget = (kappa + math.log(4 * math.sqrt(dataset_size) / failure)) / dataset_size
    return kl_upper_limit(error, budget)


def beta_for(confidence: float) -> float:
    """The β at which `risk_bound` takes max-information: half of its failure probability."""
    return (1 - confidence) / 2


def average_risk_bound(mechanism: Mechanism, *, training_error: float) -> float:
    """An upper bound on true error averaged over runs, given the average training error.

    It is no guarantee for any one run.
    """
    return kl_upper_limit(TRAINING_ERROR.check(training_error), information_leakage(mechanism))
