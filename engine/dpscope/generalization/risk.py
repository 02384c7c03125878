"""From information to bounds on true error (Lampert and Zakerinia, arXiv 2605.26222)."""

import math
from typing import NamedTuple

import numpy as np

from dpscope.accounting.measures import information_leakage
from dpscope.arrays import Floats
from dpscope.binary_kl import binary_kl, kl_upper_limit
from dpscope.generalization.information import max_information
from dpscope.mechanisms import Mechanism
from dpscope.parameters import CONFIDENCE, POSTERIOR_KL, TRAINING_ERROR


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
    For a randomised model that is `posterior_kl` nats from a prior which `mechanism` learned,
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


def nats_for(risk: float, *, training_error: float, dataset_size: int, confidence: float) -> float:
    """The κ at which `risk_bound` reaches `risk`. It is negative where no κ is small enough."""
    room = binary_kl(training_error, risk) if training_error < risk else 0
    return dataset_size * room - _overhead(dataset_size, beta_for(confidence))


def beta_for(confidence: float) -> float:
    """The β at which `risk_bound` takes max-information: half of its failure probability."""
    return (1 - confidence) / 2


def average_risk_bound(mechanism: Mechanism, *, training_error: float) -> float:
    """An upper bound on true error averaged over runs, given the average training error.

    It is no guarantee for any one run.
    """
    return kl_upper_limit(TRAINING_ERROR.check(training_error), information_leakage(mechanism))


class RiskCurves(NamedTuple):
    model: Floats
    posterior: Floats
    average: Floats


def risk_curves(
    mechanism: Mechanism,
    errors: Floats,
    *,
    dataset_size: int,
    confidence: float,
    posterior_kl: float,
) -> RiskCurves:
    """The three bounds, at each of several training errors."""
    beta = beta_for(confidence)
    kappa = max_information(mechanism, dataset_size=dataset_size, beta=beta)
    spent = kappa + _overhead(dataset_size, beta)
    budgets = (
        spent / dataset_size,
        (spent + posterior_kl) / dataset_size,
        information_leakage(mechanism),
    )
    return RiskCurves(
        *(np.array([kl_upper_limit(error, each) for error in errors.tolist()]) for each in budgets)
    )


def _overhead(size: int, failure: float) -> float:
    return math.log(2 * math.sqrt(size) / failure)
