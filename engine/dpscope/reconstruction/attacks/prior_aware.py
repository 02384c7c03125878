"""The prior-aware attack: a gradient designed to tell records apart, and the posterior mean."""

import math
from collections.abc import Callable

import numpy as np
import torch
from scipy.special import chdtrc, chdtri
from torch import Tensor

from dpscope.reconstruction.attacks.attack_data import (
    AttackData,
    Basis,
    ObservedRun,
    RecordSet,
    normalised,
)

WIDTHS = (1, 2, 4, 8, 16, 32, 64)
"""How many principal scores the gradient may carry."""
STEP_WIDTHS = (2, 8, 32)
STEPWISE_NOISE = 0.8
"""With more noise than this, single steps tell no more than their sum."""
KEPT_STEPS = 64
"""About how many steps without the record are weighed, of the largest."""
MOST_USES = 100
"""With more uses the sum is precise, and weighing each would be slow."""

Evidence = Callable[[ObservedRun, Tensor, Tensor, np.random.Generator], Tensor]
"""From the true gradients and those of the pool, to a log-likelihood for each pair."""


class PriorAware:
    def __init__(self, data: AttackData) -> None:
        self.data, self.basis = data, Basis.of(data.pool.features)
        self.scores = [
            self.basis.scores(g.features) for g in (data.pool, data.tuning, data.targets)
        ]

    def __call__(self, run: ObservedRun, generator: np.random.Generator) -> RecordSet:
        pool, tuning, targets = self.scores
        options: list[tuple[Evidence, int]] = [(_from_the_sum, width) for width in WIDTHS]
        stepwise = 0 < run.noise_multiplier < STEPWISE_NOISE and run.sampling_rate < 0.5
        if stepwise and run.uses <= MOST_USES:
            options += [(_from_single_steps, width) for width in STEP_WIDTHS]

        def posterior(option: tuple[Evidence, int], records: Tensor, seed: int) -> Tensor:
            evidence, width = option
            gradients = normalised(records[:, :width]), normalised(pool[:, :width])
            return evidence(run, *gradients, np.random.default_rng(seed)).softmax(1)

        trial, real = generator.integers(2**62, size=2).tolist()
        best = min(
            options, key=lambda o: float(((posterior(o, tuning, trial) @ pool - tuning) ** 2).sum())
        )
        weights = posterior(best, targets, real)
        return RecordSet(weights @ self.data.pool.inputs, weights @ self.data.pool.features)


def _from_the_sum(
    run: ObservedRun, true: Tensor, pool: Tensor, generator: np.random.Generator
) -> Tensor:
    return run.log_likelihood(run.summed(true, generator) @ pool.T, 1.0)


def _from_single_steps(
    run: ObservedRun, true: Tensor, pool: Tensor, generator: np.random.Generator
) -> Tensor:
    """Weigh each step whose norm passes a bar by its own likelihood, and ignore the others.

    The chance of passing is the same for every gradient of norm 1, so nothing else is lost. Steps
    without the record are drawn given that they pass, which spares drawing all T.
    """
    (q, sigma, steps), width = run, true.shape[1]
    bar = chdtri(width, min(KEPT_STEPS / steps, 1))  # On the squared norm, in units of σ².
    passing, rows = chdtrc(width, bar), []
    for gradient in true.cpu().numpy():
        uses = generator.binomial(steps, q)
        sampled = gradient / sigma + generator.standard_normal((uses, width))
        idle = generator.standard_normal((generator.binomial(steps - uses, passing), width))
        squares = chdtri(width, passing * (1 - generator.random(len(idle))))
        idle *= np.sqrt(squares / (idle**2).sum(axis=1))[:, None]
        kept = true.new_tensor(np.concatenate([sampled[(sampled**2).sum(axis=1) > bar], idle]))
        odds = kept @ pool.T / sigma + (math.log(q / (1 - q)) - 0.5 / sigma**2)
        rows.append(torch.nn.functional.softplus(odds.clamp(min=-30)).sum(0))
    return torch.stack(rows)
