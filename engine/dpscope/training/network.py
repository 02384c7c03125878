"""Small classifiers as plain tensors: a linear model, or ReLU layers before one.

Leading axes of the weights run over independent models, which then train as one batch.
"""

import itertools
import math
from collections.abc import Sequence
from typing import TypeAlias

import torch
from torch import Tensor

Weights: TypeAlias = list[Tensor]
"""A matrix of [..., inputs, outputs] for each layer. A constant feature stands in for a bias."""


def initial_weights(
    widths: Sequence[int], generator: torch.Generator, *, models: Sequence[int] = ()
) -> Weights:
    """Hidden layers are random and keep a record's norm. The last layer is zero."""
    device = generator.device
    *hidden, last = itertools.pairwise(widths)
    layers = [
        math.sqrt(2 / shape[1]) * torch.randn(*models, *shape, generator=generator, device=device)
        for shape in hidden
    ]
    return [*layers, torch.zeros(*models, *last, device=device)]


def logits(weights: Weights, features: Tensor) -> Tensor:
    """[..., records, classes], from features of [..., records, inputs]."""
    return _inputs(weights, features)[-1] @ weights[-1]


def clipped_gradient_sum(
    weights: Weights, features: Tensor, labels: Tensor, *, clip: float, included: Tensor
) -> Weights:
    """The sum over the `included` records of each one's cross-entropy gradient, clipped.

    In each layer a record's gradient is an outer product, so its norm is a product of two norms,
    and no record's gradient is ever held in memory.
    """
    inputs = _inputs(weights, features)
    chances = (inputs[-1] @ weights[-1]).softmax(-1)
    errors = [chances - torch.nn.functional.one_hot(labels, chances.shape[-1])]
    for layer, active in zip(weights[:0:-1], inputs[:0:-1], strict=True):
        errors.insert(0, (errors[0] @ layer.mT) * (active > 0))
    pairs = list(zip(inputs, errors, strict=True))
    squares = torch.stack([x.square().sum(-1) * error.square().sum(-1) for x, error in pairs])
    factors = included * (clip / squares.sum(0).sqrt()).clamp(max=1)
    return [x.mT @ (error * factors[..., None]) for x, error in pairs]


def _inputs(weights: Weights, features: Tensor) -> list[Tensor]:
    inputs = [features]
    for layer in weights[:-1]:
        inputs.append((inputs[-1] @ layer).relu())
    return inputs
