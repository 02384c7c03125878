"""Mechanisms as tables: one row a dataset, and one column an output."""

import math
import reprlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import ULP, Floats, Integers
from dpscope.core.parameters import Parameter

MAX_DATASETS = 256
MAX_OUTPUTS = 64
"""With `MAX_DATASETS`, it keeps the slowest audit to a few seconds."""
ROW_TOLERANCE = 1e-6
"""How far from 1 a row may sum. It admits a table that was computed in single precision."""
ENTROPY_ROUNDING = 1e-12
"""By how much two ways to compute log₂ of the number of datasets may differ."""

RECORD_SIZE = Parameter(
    name="each of record_sizes",
    label="Values a record",
    help="How many values a record can take.",
    low=2,
    high=8,
    whole=True,
)


def check_sizes(record_sizes: Sequence[int]) -> tuple[int, ...]:
    listed = record_sizes.tolist() if isinstance(record_sizes, np.ndarray) else record_sizes
    shown = reprlib.repr(listed)
    if not isinstance(listed, Sequence) or isinstance(listed, str | bytes) or not listed:
        raise ValueError(
            f"record_sizes must list how many values each record takes, as in (2, 2), got {shown}."
        )
    sizes: list[int] = []
    for size in listed:
        sizes.append(int(RECORD_SIZE.check(size)))
        if math.prod(sizes) > MAX_DATASETS:
            raise ValueError(
                f"record_sizes must multiply to at most {MAX_DATASETS} datasets, got {shown}."
            )
    return tuple(sizes)


def check_channel(channel: ArrayLike, sizes: tuple[int, ...]) -> Floats:
    """A copy of the table, with each row divided by its sum."""
    try:
        table = np.asarray(channel)
    except ValueError:
        table = np.empty(0)
    if table.ndim != 2 or table.dtype.kind not in "fiub":
        raise ValueError(
            f"channel must be a table of numbers with rows of equal length, "
            f"got {reprlib.repr(channel)}."
        )
    rows, columns = table.shape
    if rows != math.prod(sizes):
        raise ValueError(
            f"channel must have {math.prod(sizes)} rows, one for each dataset of "
            f"record_sizes={sizes}, got {rows:,}."
        )
    if not 1 <= columns <= MAX_OUTPUTS:
        raise ValueError(f"channel must have from 1 to {MAX_OUTPUTS} columns, got {columns:,}.")
    table = table.astype(np.float64)
    for row, column in np.argwhere(~((table >= 0) & (table <= 1 + ROW_TOLERANCE)))[:1]:
        raise ValueError(
            f"channel[{row}, {column}] must be a number from 0 to 1, got {table[row, column]}."
        )
    sums = table.sum(axis=1)
    for row in np.flatnonzero(abs(sums - 1) > ROW_TOLERANCE)[:1]:
        raise ValueError(f"channel[{row}] must sum to 1, got {sums[row]:.9g}.")
    normalised: Floats = table / sums[:, None] + 0.0  # Turns -0.0 into 0.0.
    return normalised


def shapes(count: int) -> list[tuple[int, ...]]:
    """All record sizes that make `count` datasets, with the fewest records first.

    >>> shapes(6), shapes(11)
    ([(6,), (2, 3), (3, 2)], [])
    """
    sizes = range(int(RECORD_SIZE.low), int(RECORD_SIZE.high) + 1)
    found: list[tuple[int, ...]] = [(count,)] if count in sizes else []
    for size in sizes:
        if size < count <= MAX_DATASETS and count % size == 0:
            found += [(size, *rest) for rest in shapes(count // size)]
    return sorted(found, key=len)


def shape_in_words(sizes: Sequence[int]) -> str:
    """
    >>> shape_in_words((4,)), shape_in_words((2, 2)), shape_in_words((2, 3))
    ('1 record of 4 values', '2 records of 2 values each', '2 records of 2 and 3 values')
    """
    *others, last = sizes
    if not others:
        return f"1 record of {last} values"
    if set(others) == {last}:
        return f"{len(sizes)} records of {last} values each"
    return f"{len(sizes)} records of {', '.join(map(str, others))} and {last} values"


def most_entropy(sizes: Sequence[int]) -> float:
    """The entropy of the uniform prior, in bits."""
    return math.log2(math.prod(sizes))


def entropy_parameter(sizes: Sequence[int]) -> Parameter:
    return Parameter(
        name="min_entropy",
        label="Least entropy",
        symbol="b",
        help="How many bits of the dataset the adversary is assumed not to know.",
        low=0,
        high=most_entropy(sizes) + ENTROPY_ROUNDING,
    )


def knowledge(min_entropy: float, sizes: Sequence[int]) -> float:
    """How far a prior's entropy may fall short of the uniform prior's, in nats."""
    return max(most_entropy(sizes) - entropy_parameter(sizes).check(min_entropy), 0) * math.log(2)


def datasets(sizes: Sequence[int]) -> Integers:
    """Every dataset, in the order of a channel's rows.

    >>> datasets((2, 2)).tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1]]
    """
    return np.indices(sizes, dtype=np.int64).reshape(len(sizes), -1).T


def actual_epsilon(channel: ArrayLike, record_sizes: Sequence[int]) -> float:
    """The least ε for which the table is ε-DP when one record is replaced, rounded up.

    >>> round(actual_epsilon([[0.9, 0.1], [0.1, 0.9]], (2,)), 4)
    2.1972
    """
    sizes = check_sizes(record_sizes)
    table = check_channel(channel, sizes).reshape(*sizes, -1)
    epsilon = 0.0
    for record in range(len(sizes)):
        most, least = table.max(axis=record), table.min(axis=record)
        differ = most > least
        if (least[differ] == 0).any():
            return math.inf
        if differ.any():
            ratios = np.log(most[differ]) - np.log(least[differ])
            rounding = 4 * ULP * (1 - np.log(least[differ]))
            epsilon = max(epsilon, float((ratios + rounding).max()))
    return epsilon


def read_only(values: Floats) -> Floats:
    """A copy that is fit for a frozen result."""
    copy = values.copy()
    copy.flags.writeable = False
    return copy
