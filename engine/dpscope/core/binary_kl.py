"""A coin's entropy, the KL divergence between two coins, and the inverse of that."""

import math

from scipy.special import entr

BISECTIONS = 60
"""Enough halvings of [0, 1] to reach the precision of a float."""


def binary_entropy(chance: float) -> float:
    """In nats."""
    return float(entr(chance) + entr(1 - chance))


def binary_kl(p: float, q: float) -> float:
    """kl(p‖q), for 0 < q < 1."""
    heads = p * math.log(p / q) if p > 0 else 0.0
    tails = (1 - p) * math.log1p((q - p) / (1 - q)) if p < 1 else 0.0
    return heads + tails


def kl_upper_limit(observed: float, budget: float) -> float:
    """An upper bound on the largest q with kl(observed‖q) ≤ budget.

    >>> round(kl_upper_limit(0, math.log(2)), 9)
    0.5
    """
    low, high = observed, 1.0
    for _ in range(BISECTIONS):
        middle = (low + high) / 2
        if not low < middle < high:
            break
        # The margin keeps the rounding of kl from ever lowering the limit.
        if binary_kl(observed, middle) > budget * (1 + 1e-12) + 1e-15:
            high = middle
        else:  # A budget of NaN comes here too, and ends at 1.
            low = middle
    return high
