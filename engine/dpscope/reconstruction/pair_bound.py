"""The pair bound: D ≥ (H_λ − I)/(2λ), with H_λ = −ln E exp(−λ‖Z − Z′‖²).

docs/reconstruction.md has the proof.
"""

import math
from typing import NamedTuple

import numpy as np

from dpscope.arrays import Floats
from dpscope.binary_kl import kl_upper_limit

RELATIVE_RATES = np.geomspace(0.02, 60, 32)
"""The values of λ·V. Small ones suit little leakage, and large ones much."""


class PairRow(NamedTuple):
    """A rate λ, and a lower confidence limit on H_λ in nats."""

    rate: float
    entropy: float

    def floor(self, leakage: float) -> float:
        """The squared error that no attacker beats after `leakage` nats. It may be negative."""
        return (self.entropy - leakage) / (2 * self.rate)


def pair_rows(squared_distances: Floats, variance: float, failure: float) -> tuple[PairRow, ...]:
    """Rows that all hold but with chance `failure`.

    The distances must come from disjoint pairs, and `variance` from other records still.
    """
    share = failure / len(RELATIVE_RATES)
    return tuple(
        PairRow(rate, -math.log(mean_upper_limit(np.exp(-rate * squared_distances), share)) + 0.0)
        for rate in (RELATIVE_RATES / variance).tolist()
    )


def mean_upper_limit(values: Floats, failure: float) -> float:
    """An upper confidence limit on the mean of independent values in [0, 1].

    It is the smaller of empirical Bernstein (Maurer and Pontil, 2009) and the binary-KL Chernoff
    limit, at half of `failure` each.
    """
    count, mean, each = len(values), float(values.mean()), failure / 2
    log_term = math.log(2 / each)
    spread = math.sqrt(2 * float(values.var(ddof=1)) * log_term / count)
    bernstein = mean + spread + 7 * log_term / (3 * (count - 1))
    return min(bernstein, kl_upper_limit(mean, -math.log(each) / count))
