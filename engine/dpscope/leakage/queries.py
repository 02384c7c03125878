"""Questions about binary records whose answer depends only on how many of them are 1."""

from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import Floats, Integers
from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import Choice, Parameter, check_fields
from dpscope.leakage.channels import datasets

QUERY = Choice(
    name="query",
    label="Query",
    options={
        "parity": "Parity",
        "sum_mod_3": "Sum modulo 3",
        "sum_mod_4": "Sum modulo 4",
        "majority": "Majority",
        "count": "Count",
        "and": "AND",
    },
)
RECORDS = Parameter(
    name="records",
    label="Records",
    symbol="n",
    help="How many binary records the dataset holds.",
    low=2,
    high=6,
    whole=True,
    slider=(3, 6),
)
MODULI = {"parity": 2, "sum_mod_3": 3, "sum_mod_4": 4}


@dataclass(frozen=True)
class Query:
    """A query on a number of records. A table "by count" has a row for each count of ones.

    >>> Query("majority", 4).answers.tolist()
    [0, 0, 0, 1, 1]
    """

    name: str
    records: int

    def __post_init__(self) -> None:
        QUERY.check(self.name)
        check_fields(self, RECORDS)

    @property
    def record_sizes(self) -> tuple[int, ...]:
        return (2,) * self.records

    @property
    def outputs(self) -> int:
        return self.records + 1 if self.name == "count" else MODULI.get(self.name, 2)

    @cached_property
    def counts(self) -> Integers:
        """The number of ones in each dataset."""
        return np.asarray(datasets(self.record_sizes).sum(axis=1))

    @cached_property
    def answers(self) -> Integers:
        """The true answer, by count."""
        counts = np.arange(self.records + 1)
        if self.name == "majority":
            return (2 * counts > self.records).astype(np.int64)
        if self.name == "and":
            return np.asarray(counts == self.records, dtype=np.int64)
        if self.name == "count" or self.name in MODULI:
            return np.asarray(counts % self.outputs)
        raise NotCoveredError(f"The query {self.name} is not covered.")

    @cached_property
    def errors(self) -> Floats:
        """The distortion of each output, by count: the distance for a count, or else 0 or 1."""
        distances = abs(self.answers[:, None] - np.arange(self.outputs)).astype(np.float64)
        return distances if self.name == "count" else np.sign(distances)

    @cached_property
    def costs(self) -> Floats:
        """`errors`, weighted by the chance of each count under the uniform prior."""
        return self.errors * np.bincount(self.counts)[:, None] / len(self.counts)

    @property
    def exact(self) -> Floats:
        """The mechanism without noise, by count."""
        return np.eye(self.outputs)[self.answers]

    @property
    def constant(self) -> Floats:
        """The best mechanism that ignores the data, by count."""
        best = self.costs.sum(axis=0).argmin()
        return np.eye(self.outputs)[np.full_like(self.answers, best)]

    @property
    def blind_distortion(self) -> float:
        """That of `constant`. With so much allowed, nothing need leak."""
        return self.distortion(self.constant)

    def distortion(self, by_count: Floats) -> float:
        """The mean under the uniform prior."""
        return float((self.costs * by_count).sum())
