"""Bounds B and C on max-information, for fixed, disjoint batches. See docs/generalization.md."""

import math
from collections.abc import Callable

from dpscope.generalization.search import least

SEARCH_STEPS = 30
ROUNDING_MARGIN = 1 + 1e-9


def published_bound(
    *, epochs: int, steps_per_epoch: int, batch_size: int, noise_multiplier: float, beta: float
) -> float:
    """Bound B: Theorem 1 of Lampert and Zakerinia. dpscope has no proof of it."""
    if noise_multiplier == 0:
        return math.inf
    nu = batch_size / noise_multiplier**2

    def cost(load: float) -> float:
        return steps_per_epoch * (4 * load**2 + load / 2) / (1 - load) + math.log(epochs / beta)

    return epochs * (steps_per_epoch * nu / 2 + _chernoff(cost, nu))


def one_epoch_bound(
    *, records: int, batch_size: int, noise_multiplier: float, beta: float
) -> float:
    """Bound C, for batches of at most `batch_size` that use `records` records, each once."""
    if noise_multiplier == 0:
        return math.inf
    full, rest = divmod(records, batch_size)
    log_odds = math.log(2 / beta)

    def cost(load: float) -> float:
        return log_odds - (full * math.log1p(-load) + math.log1p(-load * rest / batch_size)) / 2

    return (_chernoff(cost, batch_size / noise_multiplier**2) + log_odds) * ROUNDING_MARGIN


def _chernoff(cost: Callable[[float], float], nu: float) -> float:
    """The least of cost(λ(1 + λ)ν)/λ, over the λ that keep that load below 1."""

    def bound(logit: float) -> float:
        load = 1 / (1 + math.exp(-logit))
        rate = 2 * (load / nu) / (1 + math.sqrt(1 + 4 * load / nu))
        return cost(load) / rate

    return least(bound, -20, 10, steps=SEARCH_STEPS)
