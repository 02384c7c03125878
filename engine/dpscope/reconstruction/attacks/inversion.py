"""Linear-layer inversion: the clipped gradient is the normalised record."""

import numpy as np
import torch

from dpscope.reconstruction.attacks.arena import Arena, Basis, Group, Run, normalised


class Inversion:
    """Denoises the summed gradients with the best linear estimator on the pool."""

    def __init__(self, arena: Arena) -> None:
        self.arena, pool = arena, arena.pool.inputs
        self.basis, self.mean = Basis.of(normalised(pool), centred=False), pool.mean(0)
        scores = self.basis.scores(normalised(pool)).double()
        self.centre, self.second = scores.mean(0), scores.T @ scores / len(pool)
        self.cross = (scores.float().T @ (pool - self.mean) / len(pool)).double()

    def __call__(self, run: Run, generator: np.random.Generator) -> Group:
        # The noise is the same in every direction, so it can be drawn within the basis.
        seen = run.summed(self.basis.scores(normalised(self.arena.targets.inputs)), generator)
        covariance = run.uses**2 * (self.second - self.centre.outer(self.centre))
        covariance += run.use_variance * self.second
        covariance.diagonal().add_(run.noise_variance)
        weights = torch.linalg.solve(covariance, (seen - run.uses * self.centre).T).T
        return self.arena.seen(self.mean + (run.uses * weights @ self.cross).float())
