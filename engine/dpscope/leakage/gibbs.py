"""The prior that maximises H(record) + E[score] among those with enough entropy.

Both bounds rest on this step. Its Lagrange multiplier λ is a temperature, and is held as ln λ.
"""

import math
from typing import NamedTuple

import numpy as np

from dpscope.core.arrays import TINY, ULP, Floats
from dpscope.leakage.cells import Cells

LOG_TEMPERATURE_LIMIT = 16.0
"""At e^−16 the entropy term is worth under 1e-6, and at e^16 the prior is all but uniform."""
LONGEST_STEP = 3.0
"""Where the entropy is flat in ln λ, Newton's step would overshoot."""
LEAST_EXPONENT = -200.0
"""Keeps clear of slow subnormal numbers. Raising an exponent can only raise the bound."""
SETTLED = 1e-9
"""A step in ln λ this short ends the search."""
ROUNDING = 256 * ULP
"""The bound is a difference of terms that grow with 1 + λ, and so does its rounding error."""


class Gibbs(NamedTuple):
    priors: Floats
    """Their entropy may fall short a little."""
    bounds: Floats
    """Valid however far the search got."""
    log_temperatures: Floats
    """Where to resume."""


def gibbs(
    cells: Cells, scores: Floats, knowledge: float, log_temperatures: Floats, steps: int
) -> Gibbs:
    """Take up to `steps` bracketed Newton steps towards the λ that uses all of `knowledge`."""
    gains = cells.rows @ scores
    filled = cells.counts > 0
    best = np.where(filled, gains, -np.inf).max(axis=1)
    gaps = (gains - best[:, None]) * filled
    most_entropy = math.log(len(cells.classes))
    low = np.full_like(log_temperatures, -np.inf)
    high, bounds = -low, -low
    for _ in range(steps):
        temperature = np.exp(log_temperatures)
        exponents = np.maximum(gaps / temperature, LEAST_EXPONENT)
        weights = cells.counts * np.exp(exponents)
        partition = weights.sum(axis=1)
        log_partition = np.log(partition)
        logits = (best + temperature * log_partition) / (1 + temperature)
        top = logits.max(axis=0)
        log_total = top + np.log(np.exp(logits - top).sum(axis=0))
        marginal = np.exp(logits - log_total)
        dual = (1 + temperature) * (log_total + ROUNDING) - temperature * (most_entropy - knowledge)
        bounds = np.minimum(bounds, dual)

        moment = weights * exponents
        mean = moment.sum(axis=1) / partition
        variance = (moment * exponents).sum(axis=1) / partition - mean**2
        surprise = log_partition - mean - logits + log_total
        entropy = (marginal * surprise).sum(axis=0)
        spread = temperature / (1 + temperature) * (surprise - entropy) ** 2
        slope = (marginal * (variance + spread)).sum(axis=0)

        used = most_entropy - entropy
        too_cold = used > knowledge
        low = np.where(too_cold, log_temperatures, low)
        high = np.where(too_cold, high, log_temperatures)
        previous = log_temperatures
        log_temperatures = _newton(previous, used, knowledge, slope, low, high)
        if abs(log_temperatures - previous).max() < SETTLED:
            break
    return Gibbs(weights * (marginal / partition)[:, None], bounds, log_temperatures)


def _newton(
    position: Floats, used: Floats, knowledge: float, slope: Floats, low: Floats, high: Floats
) -> Floats:
    """Solves for ln(used), which is nearly straight in ln λ. `slope` is d(entropy)/d(ln λ)."""
    used = np.maximum(used, ULP)
    step = np.log(used / max(knowledge, ULP)) * used / np.maximum(slope, math.sqrt(TINY))
    target = position + np.minimum(np.maximum(step, -LONGEST_STEP), LONGEST_STEP)
    overshot = ((target <= low) | (target >= high)) & (abs(step) > SETTLED)
    target = np.where(overshot, (position + np.where(step > 0, high, low)) / 2, target)
    return np.minimum(np.maximum(target, -LOG_TEMPERATURE_LIMIT), LOG_TEMPERATURE_LIMIT)
