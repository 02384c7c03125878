"""The lab's results, and how their chance of failure is shared out."""

import math
from typing import NamedTuple

from dpscope.core.binary_kl import kl_upper_limit
from dpscope.generalization.information import max_information
from dpscope.generalization.lab_plan import Plan
from dpscope.generalization.risk import pac_bayes
from dpscope.mechanisms import DPSGD

CONFIDENCE = 0.95
"""That all of a lab's certificates hold at once."""
PRIVATE_SHARE, INDEPENDENT_SHARE, SAMPLING_SHARE = 0.8, 0.1, 0.05
"""Of the failure: for all DP-SGD runs, for the independent prior, and for each of two estimates."""
EITHER_PRIOR = math.log(2)
"""A run's prior is an even mixture of the model itself and the Gaussians about it."""


class Certificate(NamedTuple):
    bound: float
    """On true error."""
    training_error: float
    """An upper limit, where it is estimated by sampling."""
    held_out_error: float
    kappa: float
    kl: float


class Outcome(NamedTuple):
    tried: dict[DPSGD, Certificate]
    """The DP-SGD model itself, for every setting."""
    run: DPSGD
    """The best of them."""
    from_dpsgd: Certificate
    from_nothing: Certificate
    training_size: int
    held_out_size: int
    device: str

    @property
    def model(self) -> Certificate:
        return self.tried[self.run]


class Certifier(NamedTuple):
    plan: Plan
    size: int

    @property
    def failure(self) -> float:
        return (1 - CONFIDENCE) / self.plan.tries

    @property
    def beta(self) -> float:
        """Half of one run's share. The other half is for its PAC-Bayes bound."""
        return PRIVATE_SHARE * self.failure / len(self.plan.runs) / 2

    def kappa(self, run: DPSGD) -> float:
        return max_information(run, dataset_size=self.size, beta=self.beta)

    def sampled_limit(self, error: float, draws: int) -> float:
        """Hoeffding's bound for a mean of independent mistakes."""
        return kl_upper_limit(error, -math.log(SAMPLING_SHARE * self.failure) / draws)

    def certify(self, run: DPSGD | None, kl: float, error: float, held_out: float) -> Certificate:
        """`run` learned the prior. None is for a prior that has seen no training record."""
        if run is None:
            kappa, failure = 0.0, INDEPENDENT_SHARE * self.failure
        else:
            kappa, kl, failure = self.kappa(run), kl + EITHER_PRIOR, self.beta
        bound = pac_bayes(error, kappa + kl, dataset_size=self.size, failure=failure)
        return Certificate(bound, error, held_out, kappa, kl)
