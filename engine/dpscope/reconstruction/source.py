"""Profiling a sample of records."""

import dataclasses
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Array
from dpscope.core.backends.fallback import within_memory
from dpscope.core.parameters import CONFIDENCE, SEED
from dpscope.core.progress import Progress, between, unwatched
from dpscope.reconstruction.caveats import MarkedRegion, kept_columns, kept_warnings
from dpscope.reconstruction.pair_bound import pair_rows
from dpscope.reconstruction.profile import SourceProfile
from dpscope.reconstruction.spaces import LARGEST_VALUE, Embedding, Sample, sample_of
from dpscope.records import Records
from dpscope.records.messages import is_warning
from dpscope.records.result import sample_warnings, size_warnings

if TYPE_CHECKING:
    import torch

MAX_TUNING_RECORDS = 1000
"""A tenth of the sample, up to this many records, fixes the mean and scale and is set aside."""
MAX_BLOCK_VALUES = 2**28
"""The block bound holds its records at once. Of a larger sample it takes this gigabyte."""
MAX_BLOCK_RECORDS = 100_000
"""Its time grows with their number, and its floor only with the logarithm."""


def profile_source(
    records: Records | ArrayLike,
    *,
    space: str | Embedding = "pixel",
    region: ArrayLike | None = None,
    confidence: float = 0.95,
    seed: int = 0,
    lpips_weights: str | os.PathLike[str] | None = None,
    device: "str | torch.device | None" = None,
    progress: Progress = unwatched,
) -> SourceProfile:
    """Measure how uncertain a record is, from a sample with one record along the first axis.

    The records must be independent draws from the population. `uint8` values are scaled to
    [0, 1], and all others are taken as they are.

    `space` is "pixel", "lpips", "features", "labels", or a function from an array of records to
    their features. A `region` is a boolean mask of the pixels that count. `progress` is called
    with the share that is done.

    The profile keeps the sample's warnings, the columns left out of it, and the region.
    """
    confidence, seed = CONFIDENCE.check(confidence), int(SEED.check(seed))

    def work(device: "str | torch.device | None") -> SourceProfile:
        sample = sample_of(
            records, space=space, region=region, lpips_weights=lpips_weights, device=device
        )
        return dataclasses.replace(
            _profile(sample, confidence, np.random.default_rng(seed), progress),
            warnings=kept_warnings(_warnings(records, sample)),
            left_out=kept_columns(records.left_out if isinstance(records, Records) else ()),
            region=None if region is None else MarkedRegion.of(region),
        )

    return within_memory(work, device)


def _warnings(records: Records | ArrayLike, sample: Sample) -> list[str]:
    """Those on the values come first, so that a long list from the reader cannot bury them."""
    if isinstance(records, Records):
        own = sample_warnings(np.asarray(records.values), are_images=sample.are_images)
        return [*own, *filter(is_warning, records.notes)]
    if sample.space == "labels":  # Bare labels repeat, however they were drawn.
        return size_warnings(sample.size)
    return sample_warnings(np.asarray(records), are_images=sample.are_images)


def _profile(
    sample: Sample, confidence: float, generator: np.random.Generator, progress: Progress
) -> SourceProfile:
    from dpscope.reconstruction.block_estimator import Rotation, block_rows  # It loads torch.

    xp, order = sample.xp, generator.permutation(sample.size)  # Files are often sorted by label.
    tuning_size = min(max(sample.size // 10, 2), MAX_TUNING_RECORDS)
    moments = _Moments()
    moments.add(sample.chunks(order[:tuning_size]))
    scale = moments.variance
    varies = scale > LARGEST_VALUE**-2
    rotate = Rotation(moments.mean, scale if varies else 1, generator)

    rest, done = order[tuning_size:], 0
    kept = min(len(rest), max(MAX_BLOCK_VALUES // sample.dimension, 2), MAX_BLOCK_RECORDS)
    rotated, distances = moments.mean.new_empty(kept, sample.dimension, dtype=xp.float32), []
    reading = 0.6 if sample.space == "lpips" else 0.1
    for features in sample.chunks(rest):
        moments.add([features])
        distances.append(xp.to_numpy(((features[:-1:2] - features[1::2]) ** 2).sum(1)))
        if done < kept:
            rotated[done : done + len(features)] = rotate(features[: kept - done])
        done += len(features)
        progress(reading * done / len(rest))

    failure, rest_of_it = (1 - confidence) / 2, between(progress, reading, 1)  # Half to each bound.
    return SourceProfile(
        space=sample.space,
        confidence=confidence,
        sample_size=sample.size,
        dimension=sample.dimension,
        variance=moments.variance,
        peak=sample.peak,
        pair_rows=pair_rows(np.concatenate(distances), scale, failure) if varies else (),
        block_rows=block_rows(rotated, scale, failure, generator, rest_of_it) if varies else (),
    )


class _Moments:
    """A running mean and total variance, about one record so that an offset cannot swamp them."""

    def __init__(self) -> None:
        self._origin: Array = None
        self._total: Array = 0
        self._squares, self._count = 0.0, 0

    def add(self, chunks: Iterable[Array]) -> None:
        for features in chunks:
            self._origin = features[0].clone() if self._origin is None else self._origin
            offsets = features - self._origin
            self._total = self._total + offsets.sum(0)
            self._squares += float((offsets**2).sum())
            self._count += len(features)

    @property
    def mean(self) -> Array:
        return self._origin + self._total / self._count

    @property
    def variance(self) -> float:
        centred = self._squares - float((self._total**2).sum()) / self._count
        return max(centred, 0.0) / (self._count - 1)
