"""Profiling a sample of records."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpscope.arrays import Floats, Integers
from dpscope.parameters import CONFIDENCE, SEED, SPACE
from dpscope.reconstruction.pair_bound import pair_rows
from dpscope.reconstruction.profile import SourceProfile

MIN_RECORDS = 6
"""Two records to choose the rates, and two pairs to estimate a variance."""
MAX_TUNING_RECORDS = 1000
"""A tenth of the sample, up to this many records, chooses the rates and is then set aside."""
LARGEST_VALUE = 1e100
"""Keeps squared distances, and the rates that are their inverses, within a float."""
CHUNK_VALUES = 2**20
"""Records become floats this many values at a time, so that memory stays near the input's."""


def profile_source(
    records: ArrayLike, *, space: str = "pixel", confidence: float = 0.95, seed: int = 0
) -> SourceProfile:
    """Measure how uncertain a record is, from a sample with one record along the first axis.

    The records must be independent draws from the population. `uint8` values are scaled to
    [0, 1], and all others are taken as they are.
    """
    space, confidence = SPACE.check(space), CONFIDENCE.check(confidence)
    generator = np.random.default_rng(int(SEED.check(seed)))
    values = _checked(records)
    order = generator.permutation(len(values))  # Files are often sorted by label.
    tuning_size = min(max(len(values) // 10, 2), MAX_TUNING_RECORDS)
    tuning, rest = order[:tuning_size], order[tuning_size:]
    pairs = len(rest) // 2
    distances = np.concatenate(
        [
            ((_floats(values, rest[part]) - _floats(values, rest[pairs + part])) ** 2).sum(axis=1)
            for part in _chunks(values, np.arange(pairs))
        ]
    )
    scale = _variance(values, tuning)
    varies = scale > LARGEST_VALUE**-2
    return SourceProfile(
        space=space,
        confidence=confidence,
        sample_size=len(values),
        dimension=values[0].size,
        variance=_variance(values, order),
        pair_rows=pair_rows(distances, scale, 1 - confidence) if varies else (),
    )


def _checked(records: ArrayLike) -> NDArray[Any]:
    try:
        values = np.asarray(records)
    except ValueError:
        raise ValueError("records must all have the same shape.") from None
    if values.dtype.kind not in "fiub":
        raise ValueError(f"records must be an array of real numbers, got dtype {values.dtype}.")
    if values.ndim == 0 or len(values) < MIN_RECORDS or values.size == 0:
        raise ValueError(
            f"records must hold at least {MIN_RECORDS} non-empty records along the first axis, "
            f"got shape {values.shape}."
        )
    for extreme in (float(values.min()), float(values.max())):
        if not abs(extreme) <= LARGEST_VALUE:
            raise ValueError(f"records must be finite and within ±{LARGEST_VALUE}, got {extreme}.")
    return values


def _chunks(values: NDArray[Any], indices: Integers) -> list[Integers]:
    wanted = math.ceil(len(indices) * values[0].size / CHUNK_VALUES)
    return np.array_split(indices, min(wanted, len(indices)))


def _floats(values: NDArray[Any], indices: Integers) -> Floats:
    rows = values[indices].reshape(len(indices), -1).astype(np.float64)
    return rows / 255 if values.dtype == np.uint8 else rows


def _variance(values: NDArray[Any], indices: Integers) -> float:
    """The trace of the sample covariance, about one record so that an offset cannot swamp it."""
    origin = _floats(values, indices[:1])
    total, squares = np.zeros(origin.size), 0.0
    for part in _chunks(values, indices):
        offsets = _floats(values, part) - origin
        total += offsets.sum(axis=0)
        squares += float((offsets**2).sum())
    return max(squares - float((total**2).sum()) / len(indices), 0.0) / (len(indices) - 1)
