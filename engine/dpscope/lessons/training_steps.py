"""DP-SGD, watched a step at a time on three models of different sizes."""

import math

import numpy as np
import torch
from torch import Tensor

from dpscope.core.arrays import Floats
from dpscope.core.progress import Progress
from dpscope.lessons.experiments import WATCHED_RECORDS, WATCHED_RUN, Model, Stages, Watched
from dpscope.lessons.images import CLASSES, NO_CLIPPING, as_pictures, run_seeded, shuffled
from dpscope.training.descent import Step, descend
from dpscope.training.network import Weights, clipped_gradient_sum, initial_weights, logits

HIDDEN = ((), (32,), (128,))
"""The hidden layers of each model. The first is linear, so its weights are pictures."""
LEARNING_RATE = 1.0
CHECKED = 8
"""How many records of each batch have their own clipped gradient measured."""


def watch_training(clip: float, seed: int, progress: Progress, device: object = None) -> Watched:
    return run_seeded(lambda generator: _watched(clip, generator, progress), seed, device)


def _watched(clip: float, generator: torch.Generator, progress: Progress) -> Watched:
    (features, unseen), (labels, answers) = (
        part.tensor_split([WATCHED_RECORDS]) for part in shuffled("mnist", generator, shrink=2)
    )
    models, stages = [], []
    for place, hidden in enumerate(HIDDEN):
        weights = initial_weights([features.shape[1], *hidden, CLASSES], generator)
        options = {"clip": clip, "learning_rate": LEARNING_RATE}
        accuracy: list[float] = []
        pull, squared_noise = 0.0, 0.0
        for step in descend(weights, features, labels, WATCHED_RUN, **options, generator=generator):
            progress((place + len(accuracy) / WATCHED_RUN.steps) / len(HIDDEN))
            batch, truths = features[step.included], labels[step.included]
            pull = max(pull, float(_norms(weights, batch[:CHECKED], truths[:CHECKED], clip).max()))
            for noisy, clipped in zip(step.noisy_sum, step.clipped_sum, strict=True):
                squared_noise += float((noisy - clipped).square().sum())
            if not hidden:
                stages.append(_stages(step, batch, _norms(weights, batch, truths) > clip))
            weights = step.weights
            accuracy.append(float((logits(weights, unseen).argmax(1) == answers).double().mean()))
        size = sum(layer.numel() for layer in weights)
        noise = math.sqrt(squared_noise / (size * WATCHED_RUN.steps))
        models.append(Model(size, np.array(accuracy), pull, noise))
    return Watched(models, stages)


def _norms(weights: Weights, batch: Tensor, labels: Tensor, clip: float = NO_CLIPPING) -> Tensor:
    """The length of each record's gradient, as that of a batch of its own."""
    alone = labels[:, None]
    layers = clipped_gradient_sum(
        weights, batch[:, None], alone, clip=clip, included=torch.ones_like(alone)
    )
    return torch.stack([layer.square().sum((1, 2)) for layer in layers]).sum(0).sqrt()


def _stages(step: Step, batch: Tensor, too_long: Tensor) -> Stages:
    """The sums share a scale, and are negated to point the way that the weights move."""
    clipped, noisy, weights = -step.clipped_sum[0], -step.noisy_sum[0], step.weights[0]

    def signed(layer: Tensor, scale: Tensor) -> Floats:
        return as_pictures(0.5 + layer.T / (2 * scale.abs().max())).astype(np.float16)

    return Stages(
        batch_size=len(batch),
        clipped_share=float(too_long.double().mean()),
        batch=as_pictures(batch[:CLASSES]).astype(np.float16),
        clipped_sum=signed(clipped, clipped),
        noisy_sum=signed(noisy, clipped),
        weights=signed(weights, weights),
    )
