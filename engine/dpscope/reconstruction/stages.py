"""The bounds of a profile, from more and more of a large sample."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from dpscope.core.arrays import Array, Floats, Integers
from dpscope.core.progress import Progress, between
from dpscope.reconstruction.block_bound import BlockRow
from dpscope.reconstruction.caveats import ColumnShare, kept_shares
from dpscope.reconstruction.floor import floor_at
from dpscope.reconstruction.pair_bound import PairRow, pair_rows
from dpscope.reconstruction.profile import SourceProfile
from dpscope.reconstruction.spaces import LARGEST_VALUE, Sample

STAGED_ABOVE = 20_000
"""A sample of no more records is taken in one stage."""
FIRST_RECORDS, FIRST_SHARE = 3000, 0.05
"""A larger one has a first floor from this many, with this share of the chance of failure."""
STAGE_GROWTH = 4
LEAST_GAIN = 0.005
"""A stage that raises the floor ρ by less than this, at every leakage, is the last."""
_LEAKAGES = np.append(0, np.geomspace(0.01, 20, 40)).tolist()
MAX_TUNING_RECORDS = 1000
"""A tenth of the sample, up to this many records, fixes the mean and scale and is set aside."""
MAX_BLOCK_VALUES = 2**28
"""The block bound holds its records at once. Of a larger sample it takes this gigabyte."""
MAX_BLOCK_RECORDS = 100_000
"""Its time grows with their number, and its floor only with the logarithm."""
MAX_BLOCK_ROWS = 20_000
"""The same for whole rows. Of a larger table, the pair bound makes more."""
MIN_WEIGHTED_RECORDS = 10
MAX_WEIGHTED_RECORDS = 12_000
"""Weighted pairs take time in proportion to the square of their records, times the dimension."""
MAX_WEIGHTED_WORK = 2**37
"""So longer records are taken in smaller numbers, which keep that product within this."""
LONG_WEIGHTED_RECORDS = 4000
"""But this many are taken however long they are, since fewer add little to plain pairs."""
MAX_ANCHORS = 2000
"""A fifth of those records, up to this many, fix the weights and are set aside."""


def first_floor(sample: Sample, confidence: float, generator: np.random.Generator) -> SourceProfile:
    """Plain pairs of a few records, at once. It holds together with all of `stages`."""
    order = generator.permutation(sample.size)[:FIRST_RECORDS]
    tuning, rest = np.split(order, [max(len(order) // 10, 2)])
    moments = _Moments()
    moments.add(sample.chunks(tuning))
    scale, distances = moments.variance, []
    for features in sample.chunks(rest):
        moments.add([features])
        distances.append(_paired(sample, features))
    failure, varies = FIRST_SHARE * (1 - confidence), scale > LARGEST_VALUE**-2
    pairs = pair_rows(np.concatenate(distances), scale, failure) if varies else ()
    return _profile(sample, confidence, len(order), moments, pairs, ())


def stages(
    sample: Sample, confidence: float, generator: np.random.Generator, progress: Progress
) -> Iterator[SourceProfile]:
    """Each has the rows of those before it. All of them hold at once, at `confidence`.

    Their sizes and their shares of the chance of failure are fixed before any record is read. So it
    is sound to stop when more records no longer help.
    """
    from dpscope.reconstruction.block_estimator import Rotation, block_rows  # It loads torch.

    xp, order = sample.xp, generator.permutation(sample.size)  # Files are often sorted by label.
    tuning, rest = np.split(order, [min(max(sample.size // 10, 2), MAX_TUNING_RECORDS)])
    moments = _Moments()
    moments.add(sample.chunks(tuning))
    scale = moments.variance
    varies = scale > LARGEST_VALUE**-2
    rotate = Rotation(moments.mean, scale if varies else 1, generator)

    most = MAX_BLOCK_ROWS if sample.space == "table" else MAX_BLOCK_RECORDS
    kept = min(len(rest), max(MAX_BLOCK_VALUES // sample.dimension, 2), most)
    rotated = moments.mean.new_empty(kept, sample.dimension, dtype=xp.float32)
    # Filled in place: a small array kept from each chunk would stop the heap from shrinking.
    distances = np.empty(len(rest) // 2)
    sizes = _sizes(len(rest)) if sample.size > STAGED_ABOVE else [len(rest)]
    # Plain pairs, near rows, any far rows and blocks share the chance of failure evenly.
    failure = (1 - confidence) / (4 if _has_far_rows(sample) else 3)
    failure *= 1 - FIRST_SHARE * (sample.size > STAGED_ABOVE)
    each = failure / len(sizes)

    done, last = 0, None
    weighted: tuple[PairRow, ...] = ()
    plain: tuple[PairRow, ...] = ()
    blocks: tuple[BlockRow, ...] = ()
    for place, size in enumerate(sizes):
        told = between(progress, place / len(sizes), (place + 1) / len(sizes))
        start, reading = done, 0.6 if sample.space == "lpips" else 0.1
        for features in sample.chunks(rest[start:size]):
            moments.add([features])
            distances[done // 2 :][: len(features) // 2] = _paired(sample, features)
            if done < kept:
                rotated[done : done + len(features)] = rotate(features[: kept - done])
            done += len(features)
            told(reading * (done - start) / (size - start))
        if varies:
            newer = pair_rows(distances[: done // 2], scale, each)
            plain = tuple(map(max, newer, plain or newer))  # At each rate, the higher limit.
            weighed = reading if place else reading + (1 - reading) / 3
            if not place:
                weighing = between(told, reading, weighed)
                weighted = _weighted_rows(
                    sample, tuning, rotate, rotated[:done], scale, failure, weighing
                )
            if start < kept:
                blocks += block_rows(
                    rotated[:done], scale, each, generator, between(told, weighed, 1)
                )
        profile = _profile(
            sample, confidence, len(tuning) + done, moments, plain + weighted, blocks
        )
        yield profile
        if last and _gain(last, profile) < LEAST_GAIN:
            return
        last = profile


def _sizes(count: int) -> list[int]:
    """The records of each stage. The last takes all of them."""
    sizes = [MAX_WEIGHTED_RECORDS]
    while (2 * STAGE_GROWTH + 1) * sizes[-1] <= count:
        sizes.append(STAGE_GROWTH * sizes[-1])
    return [*sizes, count]


def _gain(before: SourceProfile, after: SourceProfile) -> float:
    """In the floor, with one estimate of the variance for both."""
    before = dataclasses.replace(before, variance=after.variance)
    return max(
        floor_at(after, leakage).relative_error - floor_at(before, leakage).relative_error
        for leakage in _LEAKAGES
    )


def _paired(sample: Sample, features: Array) -> Floats:
    """The squared distances within disjoint pairs."""
    return sample.xp.to_numpy(((features[:-1:2] - features[1::2]) ** 2).sum(1))


def _profile(
    sample: Sample,
    confidence: float,
    used: int,
    moments: "_Moments",
    pairs: tuple[PairRow, ...],
    blocks: tuple[BlockRow, ...],
) -> SourceProfile:
    return SourceProfile(
        space=sample.space,
        confidence=confidence,
        sample_size=used,
        unused_records=sample.size - used,
        dimension=len(sample.columns) or sample.dimension,
        variance=moments.variance,
        peak=sample.peak,
        pair_rows=pairs,
        block_rows=blocks,
        shares=_shares(sample, moments),
    )


def _weighted_rows(
    sample: Sample,
    tuning: Integers,
    rotate: Callable[[Array], Array],
    rotated: Array,
    scale: float,
    failure: float,
    progress: Progress,
) -> tuple[PairRow, ...]:
    """Near rows and, for images, far rows. Each kind holds but with chance `failure`.

    The `tuning` records fixed the mean and the scale, so they can serve only as anchors.
    """
    from dpscope.reconstruction.weighted_pairs import WeightedPairs  # It loads torch.

    affordable = max(math.isqrt(MAX_WEIGHTED_WORK // sample.dimension), LONG_WEIGHTED_RECORDS)
    count = min(len(tuning) + len(rotated), affordable, MAX_WEIGHTED_RECORDS)
    anchor_count = min(count // 5, MAX_ANCHORS)
    borrowed = max(anchor_count - len(tuning), 0)
    records = rotated[borrowed:][: count - anchor_count]
    if anchor_count + len(records) < MIN_WEIGHTED_RECORDS:
        return ()
    anchors = sample.xp.cat(
        [*map(rotate, sample.chunks(tuning[:anchor_count])), rotated[:borrowed]]
    )
    pairs = WeightedPairs(anchors, records, scale, between(progress, 0, 0.6))
    rows = pairs.near_rows(failure, between(progress, 0.6, 0.85))
    if _has_far_rows(sample):
        rows += pairs.far_rows(failure, between(progress, 0.85, 1))
    return rows


def _has_far_rows(sample: Sample) -> bool:
    """They need a sample that keeps its chance repeats, from a population that dwarfs it.

    Records other than images are often a whole register, or have had their repeats dropped, and
    nothing in them shows it.
    """
    return sample.are_images


def _shares(sample: Sample, moments: "_Moments") -> tuple[ColumnShare, ...]:
    variances = sample.xp.to_numpy(moments.scatter).clip(min=0)
    if not sample.columns or not variances.any():
        return ()
    names, widths = zip(*sample.columns, strict=True)
    by_column = np.add.reduceat(variances, np.cumsum([0, *widths[:-1]]))
    return kept_shares(map(ColumnShare, names, (by_column / by_column.sum()).round(6).tolist()))


class _Moments:
    """A running mean and total variance, about one record so that an offset cannot swamp them."""

    def __init__(self) -> None:
        self._origin: Array = None
        self._total: Array = 0
        self._each_square: Array = 0
        self._squares, self._count = 0.0, 0

    def add(self, chunks: Iterable[Array]) -> None:
        for features in chunks:
            self._origin = features[0] + 0 if self._origin is None else self._origin
            offsets = features - self._origin
            self._total = self._total + offsets.sum(0)
            squares = offsets**2
            self._each_square = self._each_square + squares.sum(0)
            self._squares += float(squares.sum())
            self._count += len(features)

    @property
    def mean(self) -> Array:
        return self._origin + self._total / self._count

    @property
    def scatter(self) -> Array:
        """Each feature's sum of squares about its mean."""
        return self._each_square - self._total**2 / self._count

    @property
    def variance(self) -> float:
        centred = self._squares - float((self._total**2).sum()) / self._count
        return max(centred, 0.0) / (self._count - 1)
