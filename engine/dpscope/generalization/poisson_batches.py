"""Bound E on approximate max-information. docs/generalization.md has the proof.

It drops m records one at a time, at a price that γ sets. Every γ and m give a valid bound; the
search only tightens it, and leaves it not quite monotone in the noise or the steps.
"""

import math

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.cache import CACHE
from dpscope.generalization.step_moment import COARSE, FINE, log_moment
from dpscope.mechanisms.noisy_sums import NoisySums
from dpscope.pld.pooling import Steps, distinct, pooled

RANGES = 16
"""The m counts of records are cut into this many ranges, each charged at its worst."""
KINDS = 12
"""The most kinds of step. More are pooled, each at the largest q and least σ of its pool."""
POOLING_WASTE = 0.01
"""Pooling stops sooner once it adds only this share to the leakage."""
LARGEST_GAMMA = 2.0
GAMMA_RESOLUTION = 0.04
"""Of ln γ. Three rounds reach it up to a million records, and four beyond."""
FLAT = 1.02
"""The search ends sooner if both neighbours of the best γ are within this factor of it."""
RETREAT, RETREATS = 0.9, 8
"""γ can be just too high for the later ranges, which the search does not see. It then backs off."""
_GAMMA_PLACES = np.linspace(0, 1, 13)
"""Each round tries these shares of the range of ln γ, then narrows it to the best's neighbours."""
_DROPS_PER_GAMMA_N = np.geomspace(1e-3, 3, 64)
ROUNDING_MARGIN = 1 + 1e-6


def poisson_bound(sums: NoisySums, size: int, beta: float) -> float | None:
    """None unless every step is Poisson-sampled, at a rate that leaves records to drop."""
    most_dropped = math.floor(size * min(1 / 3, (1 - sums.rates.max()) / 2))
    if most_dropped < 1:
        return None
    if not sums.noises.all():
        return math.inf
    kinds = tuple(tuple(values.tolist()) for values in _few(Steps(*sums)))
    return _least(kinds, size, beta, most_dropped)


def poisson_floor(sums: NoisySums, size: int, beta: float) -> float:
    """A value that `poisson_bound` is not below, with no search. For unlike steps it is 0."""
    if len(sums.rates) > 1:
        return 0.0
    rate, noise = sums.rates.item(), sums.noises.item()
    if not (rate < 1 and noise > 0):
        return 0.0
    # From the γ at which ln M must be positive, its second peak makes a larger one worse.
    rarity = -math.log(rate)
    slope, curvature = rarity + 1 + 2 * rate / (1 - rate), size / noise**2
    gamma = (slope + math.sqrt(slope**2 + 2 * curvature * rarity)) / curvature
    return min(-math.e * math.log(beta), size * rarity) / gamma


@CACHE.memoize
def _least(
    kinds: tuple[tuple[float, ...], ...], size: int, beta: float, most_dropped: int
) -> float:
    """`kinds` holds the fields of `Steps`, as tuples so that the cache can compare them."""
    steps = Steps(*map(np.array, kinds))
    gamma, dropped, estimate = _search(steps, size, beta, most_dropped)
    kappa = bound_at(steps, size, beta, gamma, dropped)
    for _ in range(RETREATS):
        if kappa * RETREAT <= estimate:
            break
        gamma, estimate = gamma * RETREAT, estimate / RETREAT
        kappa = min(kappa, bound_at(steps, size, beta, gamma, dropped))
    return kappa


def bound_at(steps: Steps, size: int, beta: float, gamma: float, dropped: int) -> float:
    """κ for one choice of γ and of m, which is `dropped` and must be below n(1 − q)."""
    ranges = min(RANGES, dropped)
    cuts = np.round(np.arange(ranges + 1) * (dropped / ranges))[:, None]
    rates, noises = steps.rates[:, None, None], steps.noises[:, None, None]
    moments = log_moment(size, rates, noises, gamma, (cuts[:-1], cuts[1:] - 1), FINE)
    costs = np.maximum(steps.counts @ moments, 0)
    growths = np.expm1((cuts[1:] - cuts[:-1]) / (gamma * (size - cuts[1:] + 1)))
    divergence = -math.log(beta)
    for cost, growth in zip(costs.tolist(), growths[:, 0].tolist(), strict=True):
        divergence += (divergence + cost) * growth
    kappa = size * divergence / dropped * ROUNDING_MARGIN
    return math.inf if math.isnan(kappa) else kappa


def _few(steps: Steps) -> Steps:
    if len(steps.counts) > 1:
        steps = distinct(steps)
    if len(steps.counts) > KINDS:
        return pooled(steps, most=KINDS, waste=POOLING_WASTE).riskiest
    return steps


def _search(steps: Steps, size: int, beta: float, most_dropped: int) -> tuple[float, int, float]:
    """The γ and m with the least estimate of κ, and that estimate."""
    low, high = math.log(0.5 / size), math.log(LARGEST_GAMMA)
    while True:
        logs = low + (high - low) * _GAMMA_PLACES
        gammas = np.exp(logs)[:, None]
        drops = np.minimum(np.ceil(gammas * size * _DROPS_PER_GAMMA_N), most_dropped)
        estimates = _estimates(steps, size, beta, gammas, drops)
        row, column = divmod(int(np.argmin(estimates)), drops.shape[1])
        best, neighbours = estimates[row, column], [max(row - 1, 0), min(row + 1, len(logs) - 1)]
        is_flat = estimates[neighbours].min(axis=1).max() <= FLAT * best
        if is_flat or logs[1] - logs[0] <= GAMMA_RESOLUTION:
            return float(gammas[row, 0]), int(drops[row, column]), size * float(best)
        low, high = logs[neighbours]


def _estimates(steps: Steps, size: int, beta: float, gammas: Floats, drops: Floats) -> Floats:
    """Roughly κ/n, from the moment before any record is dropped. It only steers the search."""
    rates, noises = steps.rates[:, None, None], steps.noises[:, None, None]
    first = steps.counts @ log_moment(size, rates, noises, gammas, (0, 0), COARSE)
    left = size - drops / 2
    # Charging a range at its worst moves d by about q/(n(1 − q)²) for each record in it.
    per_record = steps.counts @ (steps.rates / (1 - steps.rates)) ** 2
    costs = np.maximum(first, 0)[:, None] + gammas * per_record * np.maximum(drops / RANGES - 1, 0)
    log_odds = -math.log(beta)
    growths = np.expm1(drops / (gammas * left))
    estimates: Floats = (log_odds + (log_odds + costs * (size / left) ** 2) * growths) / drops
    return estimates
