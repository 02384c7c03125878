"""DP-SGD itself: sample, clip, add noise, step. It runs exactly what the accountant is told."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from dpscope.mechanisms import DPSGD, Run, as_run
from dpscope.training.network import Weights, clipped_gradient_sum


class Step(NamedTuple):
    included: Tensor
    """Which records were in the batch: [..., records]."""
    clipped_sum: Weights
    noisy_sum: Weights
    weights: Weights
    """After the step."""


def descend(
    weights: Weights,
    features: Tensor,
    labels: Tensor,
    run: DPSGD,
    *,
    clip: float,
    learning_rate: float,
    generator: torch.Generator,
) -> Iterator[Step]:
    """Train from `weights`, and yield each step.

    A step divides its noisy sum by the expected batch size, which is taken as public.
    """
    size = features.shape[-2]
    stride = learning_rate / (run.sampling_rate * size)
    for included in _batches(as_run(run), (*weights[0].shape[:-2], size), generator):
        # One model reads only its batch. Many read every record, and mask the rest.
        rows = included.nonzero()[:, 0] if included.ndim == 1 else slice(None)
        clipped = clipped_gradient_sum(
            weights,
            features[..., rows, :],
            labels[..., rows],
            clip=clip,
            included=included[..., rows],
        )
        noisy = [
            total
            + torch.empty_like(total).normal_(generator=generator) * run.noise_multiplier * clip
            for total in clipped
        ]
        weights = [layer - stride * total for layer, total in zip(weights, noisy, strict=True)]
        yield Step(included, clipped, noisy, weights)


def _batches(run: Run, shape: tuple[int, ...], generator: torch.Generator) -> Iterator[Tensor]:
    """Each step's batch as a mask of this shape, drawn as the run's sampling scheme says."""

    def uniforms() -> Tensor:
        # In single precision a rate of 1e-6 would be out by several percent.
        return torch.rand(shape, generator=generator, device=generator.device, dtype=torch.float64)

    return run.scheme.batches(run.only_phase, shape[-1], uniforms)
