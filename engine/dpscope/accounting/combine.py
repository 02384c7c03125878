"""The loss of running several mechanisms on the same data."""

import math
from collections import Counter
from collections.abc import Sequence

from dpscope.accounting.closed_forms import GaussianLoss, NoiselessLoss
from dpscope.accounting.fitted_grid import Uses
from dpscope.accounting.grid_loss import GridLoss
from dpscope.accounting.loss import PrivacyLoss
from dpscope.accounting.pairs import GaussianPair, Pair


def combine(losses: Sequence[PrivacyLoss], repeat: int) -> PrivacyLoss:
    """All of `losses`, `repeat` times over. Equal steps are pooled, and Gaussians add up."""
    noiseless = [loss for loss in losses if isinstance(loss, NoiselessLoss)]
    if noiseless:
        noisy = [loss for loss in losses if not isinstance(loss, NoiselessLoss)]
        noisy += [loss.rest for loss in noiseless if loss.rest]
        log_hidden = repeat * sum(loss.log_hidden for loss in noiseless)
        return NoiselessLoss(log_hidden, combine(noisy, repeat) if noisy else None)

    variance = repeat * sum(loss.mu**2 for loss in losses if isinstance(loss, GaussianLoss))
    steps: Counter[Pair] = Counter()
    for pair, count in (
        part for loss in losses if isinstance(loss, GridLoss) for part in loss.parts
    ):
        if isinstance(pair, GaussianPair):
            variance += repeat * count * pair.mu**2
        else:
            steps[pair] += repeat * count
    if not steps:
        return GaussianLoss(math.sqrt(variance))
    if variance:
        steps[GaussianPair(math.sqrt(variance))] = 1
    return GridLoss(tuple(Uses(*part) for part in steps.items()))
