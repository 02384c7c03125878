"""Confidence limits on the mean of independent, bounded values."""

import math

from dpscope.core.arrays import Floats
from dpscope.core.binary_kl import kl_upper_limit


def bernstein_margin(values: Floats, width: float, failure: float) -> float:
    """How far the mean can be off to one side (Maurer and Pontil, 2009).

    The values must lie in a range of the given `width`.
    """
    count, log_term = len(values), math.log(2 / failure)
    spread = math.sqrt(2 * float(values.var(ddof=1)) * log_term / count)
    return spread + 7 * width * log_term / (3 * (count - 1))


def mean_upper_limit(values: Floats, failure: float) -> float:
    """An upper limit for values in [0, 1].

    It is the smaller of empirical Bernstein and the binary-KL Chernoff limit, at half of
    `failure` each.
    """
    mean, each = float(values.mean()), failure / 2
    chernoff = kl_upper_limit(mean, -math.log(each) / len(values))
    return min(mean + bernstein_margin(values, 1, each), chernoff)
