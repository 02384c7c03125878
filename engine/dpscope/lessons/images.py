"""The bundled images as features for a small classifier, and such features as pictures."""

import math
from collections.abc import Callable
from typing import TypeVar

import torch
from torch import Tensor

from dpscope.core.arrays import Floats
from dpscope.core.backends.fallback import within_memory
from dpscope.core.backends.torch_backend import backend_on
from dpscope.reconstruction.catalogue import bundled_records

R = TypeVar("R")

CLASSES = 10
"""Of either set of images."""

NO_CLIPPING = 1e9
"""A clipping norm that no gradient reaches. An infinite one would turn no noise into NaN."""


def run_seeded(work: Callable[[torch.Generator], R], seed: int, device: object) -> R:
    """The generator says where to work: on `device`, or on the CPU if that runs out of memory."""
    return within_memory(lambda device: work(backend_on(device).generator(seed)), device)


def shuffled(source: str, generator: torch.Generator, *, shrink: int = 1) -> tuple[Tensor, Tensor]:
    """Features and labels. The features are pixels from 0 to 1, and last a constant 1."""
    records, device = bundled_records(source), generator.device
    order = torch.randperm(len(records.values), generator=generator, device=device)
    images = torch.tensor(records.values, device=device)[order] / 255
    pixels = torch.nn.functional.avg_pool2d(images, shrink).flatten(1)
    labels = torch.tensor(records.labels, device=device)[order].long()
    return torch.nn.functional.pad(pixels, (0, 1), value=1), labels


def as_pictures(features: Tensor) -> Floats:
    side = math.isqrt(features.shape[-1] - 1)
    pictures: Floats = features[:, :-1].clamp(0, 1).reshape(-1, side, side, 1).cpu().numpy()
    return pictures
