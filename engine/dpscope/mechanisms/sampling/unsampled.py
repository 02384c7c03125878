"""Shared by the schemes whose whole run is one Gaussian mechanism."""

import math
from decimal import ROUND_CEILING, Context

from dpscope.core.arrays import ULP
from dpscope.pld.loss import PrivacyLoss
from dpscope.pld.revealing import gaussian_loss

LARGEST_MU = 1e9
"""Beyond this, ε is over 1e17 and the Gaussian closed form runs out of digits."""


def run_loss(distance: float, noise_multiplier: float) -> PrivacyLoss:
    """The loss when a change moves all releases by `distance`. A negligible noise counts as 0."""
    is_negligible = distance > LARGEST_MU * noise_multiplier
    return gaussian_loss(distance, 0 if is_negligible else noise_multiplier)


def attained_run_loss(distance: float, noise_multiplier: float) -> PrivacyLoss:
    """`run_loss`, from below."""
    return gaussian_loss(min(distance, LARGEST_MU * noise_multiplier), noise_multiplier)


def rho_of(squared_sensitivity: float, noise_multiplier: float) -> float:
    """From above: the ρ of zCDP, which is Δ²/(2σ²)."""
    if noise_multiplier == 0:
        return math.inf
    return squared_sensitivity / (2 * noise_multiplier**2) * (1 + 2 * ULP)


def rounded_up(value: float, digits: int = 4) -> str:
    """For a phrase. A last place that is only rounding does not raise the digits.

    >>> rounded_up(79), rounded_up(0.80612), rounded_up(14627), rounded_up(math.inf)
    ('79', '0.8062', '14,630', '∞')
    """
    if math.isinf(value):
        return "∞"
    rounded = Context(prec=digits, rounding=ROUND_CEILING).create_decimal(f"{value:.14g}")
    return f"{float(rounded):,g}"


def finite_or_none(value: float) -> float | None:
    """JSON has no infinity."""
    return value if math.isfinite(value) else None
