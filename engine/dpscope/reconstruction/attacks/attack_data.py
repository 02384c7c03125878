"""What an attacker has: a pool of like records, some to tune on, and the noisy steps of a run."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dpscope.core.progress import Progress
from dpscope.reconstruction.spaces import Sample

MIN_RECORDS = 60
POOL, TUNING, TARGETS = 2000, 200, 400
"""The most records in each of the three disjoint sets. A small sample is split in proportion."""
MAX_VALUES = 2**26
"""The three sets together hold at most this many numbers, in each of their two forms."""
COMPONENTS = 256
"""The principal components that attacks work with."""


class ObservedRun(NamedTuple):
    """All of training as one record sees it: `steps` chances to be sampled, each with noise."""

    sampling_rate: float
    noise_multiplier: float
    steps: int

    @property
    def uses(self) -> float:
        return self.sampling_rate * self.steps

    @property
    def use_variance(self) -> float:
        return self.uses * (1 - self.sampling_rate)

    @property
    def noise_variance(self) -> float:
        """In the sum of all steps. The attacker allows for a little, even where there is none."""
        return max(self.noise_multiplier**2 * self.steps, 1e-6 * self.uses**2)

    def summed(self, gradients: Tensor, generator: np.random.Generator) -> Tensor:
        """b·g + σ√T·N with b ~ Binomial(T, q): the sum of all steps, less the other records."""
        uses = generator.binomial(self.steps, self.sampling_rate, (len(gradients), 1))
        noise = generator.standard_normal(tuple(gradients.shape), np.float32)
        deviation = self.noise_multiplier * math.sqrt(self.steps)
        return gradients.new_tensor(uses) * gradients + deviation * gradients.new_tensor(noise)

    def log_likelihood(self, overlap: Tensor, squared_norm: Tensor | float) -> Tensor:
        """Of a gradient g, from its `overlap` with the sum. b is taken to be normal."""
        mean, spread, noise = self.uses, self.use_variance, self.noise_variance
        gain = 2 * mean * overlap - mean**2 * squared_norm + spread / noise * overlap**2
        likelihood: Tensor = gain / (2 * (noise + spread * squared_norm))
        return likelihood


class Basis(NamedTuple):
    """The mean and the leading principal components of some rows."""

    mean: Tensor
    axes: Tensor
    deviations: Tensor

    @classmethod
    def of(cls, rows: Tensor, *, centred: bool = True) -> "Basis":
        mean = rows.mean(0) * centred
        offsets = rows - mean
        wide = rows.shape[1] > len(rows)
        gram = offsets @ offsets.T if wide else offsets.T @ offsets
        squares, vectors = (part.float().flip(-1) for part in torch.linalg.eigh(gram.double()))
        count = min(max(int((squares > 1e-6 * squares[0]).sum()), 1), COMPONENTS)
        lengths, vectors = squares[:count].clamp(min=1e-12).sqrt(), vectors[:, :count]
        axes = offsets.T @ vectors / lengths if wide else vectors
        return cls(mean, axes, lengths / math.sqrt(len(rows)))

    def scores(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) @ self.axes


class RecordSet(NamedTuple):
    """Some records, as flat inputs and as features. Both are in units of the data's `scale`."""

    inputs: Tensor
    features: Tensor


@dataclass(frozen=True)
class AttackData:
    sample: Sample
    shape: tuple[int, ...]
    scale: float
    """What the inputs were divided by, to keep any data within single precision."""
    pool: RecordSet
    tuning: RecordSet
    targets: RecordSet

    @classmethod
    def of(cls, sample: Sample, generator: np.random.Generator, progress: Progress) -> "AttackData":
        whole = POOL + TUNING + TARGETS
        if sample.size < MIN_RECORDS:
            raise ValueError(f"Attacks need at least {MIN_RECORDS} records, got {sample.size}.")
        count = min(sample.size, whole, max(MAX_VALUES // sample.width, MIN_RECORDS))
        places = generator.permutation(sample.size)[:count]
        first, parts = sample.inputs(places[:1]), np.array_split(places, math.ceil(count / 100))
        # An offset, such as a date's, would swamp single precision. Images keep theirs.
        origin = first * (not sample.are_images)
        scale = max(float((sample.inputs(part) - origin).abs().max()) for part in parts)
        scale = scale if scale and sample.space != "lpips" else 1.0
        inputs, features = [], []
        for part in parts:
            scaled = (sample.inputs(part) - origin) / scale
            inputs.append(scaled.flatten(1).float())
            features.append(sample.embed(scaled).float())
            progress(len(inputs) * 100 / (count + 100))
        ends = [count * POOL // whole, count * (POOL + TUNING) // whole]
        groups = zip(
            *(torch.cat(each).tensor_split(ends) for each in (inputs, features)), strict=True
        )
        return cls(sample, tuple(first.shape[1:]), scale, *(RecordSet(*group) for group in groups))

    def seen(self, inputs: Tensor) -> RecordSet:
        """Guesses at the inputs, with the features by which they are judged."""
        if self.sample.are_images:  # No image has values that the pool's never reach.
            inputs = inputs.clamp(self.pool.inputs.min(), self.pool.inputs.max())
        return RecordSet(inputs, self.sample.embed(inputs.reshape(-1, *self.shape)).float())


def normalised(rows: Tensor) -> Tensor:
    """With norm 1, as after clipping a large gradient. A row of zeros stays as it is."""
    return torch.nn.functional.normalize(rows, dim=-1)
