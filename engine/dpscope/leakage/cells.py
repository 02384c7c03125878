"""The audit of one record, reduced to the datasets that the mechanism can tell apart.

A class holds the datasets that share a row, and a cell those of a class that share the record's
value. Priors have the axes (value, class, stack), and posteriors (value, output, stack): with the
stack last, NumPy sums over the short axes quickly. Everything is in nats.
"""

from dataclasses import dataclass

import numpy as np

from dpscope.core.arrays import TINY, Floats, Integers
from dpscope.core.lazy import cached_property
from dpscope.leakage.channels import datasets

POSTERIOR_FLOOR = 1e-30
"""Added to joint probabilities, so that every posterior has a logarithm."""
ENTROPY_MARGIN = 1e-14
"""Entropy that a repaired prior has to spare, so that rounding cannot make it infeasible."""


@dataclass(frozen=True, eq=False)
class Cells:
    rows: Floats
    """The mechanism's row for each class."""
    classes: Integers
    """The class of each dataset."""
    values: Integers
    """The record's value in each dataset."""
    record: int

    @cached_property
    def counts(self) -> Floats:
        """The number of datasets in each cell, as a stack of one."""
        return self.gather(np.ones(len(self.classes)))

    @cached_property
    def uniform(self) -> Floats:
        return self.counts / len(self.classes)

    def gather(self, prior: Floats) -> Floats:
        """From a prior on datasets to a stack of one on cells."""
        sums = np.zeros((self.values.max() + 1, len(self.rows), 1))
        np.add.at(sums[..., 0], (self.values, self.classes), prior)
        return sums

    def spread(self, prior: Floats) -> Floats:
        """From a stack of one on cells to a prior on datasets, even within each cell."""
        cell = self.values, self.classes, 0
        return np.asarray(prior[cell] / self.counts[cell])

    def knowledge(self, priors: Floats) -> Floats:
        """By how much each prior's entropy falls short of the uniform prior's."""
        ratios = priors / np.maximum(self.uniform, TINY)
        shortfall: Floats = (priors * np.log(ratios + TINY)).sum(axis=(0, 1))
        return shortfall

    def repaired(self, priors: Floats, knowledge: float) -> Floats:
        """The priors with enough of the uniform one mixed in to be feasible, by concavity."""
        allowed = max(knowledge - ENTROPY_MARGIN, 0)
        kept = allowed / np.maximum(self.knowledge(priors), max(allowed, TINY))
        mixed: Floats = kept * priors + (1 - kept) * self.uniform
        return mixed

    def leakage(self, priors: Floats) -> tuple[Floats, Floats]:
        """I(record; output) under each prior, and the logarithm of the posterior."""
        joint = self.rows.T @ priors
        floored = joint + POSTERIOR_FLOOR
        log_posterior = np.log(floored / floored.sum(axis=0))
        marginal = priors.sum(axis=1)
        entropy = -(marginal * np.log(marginal + TINY)).sum(axis=0)
        return entropy + (joint * log_posterior).sum(axis=(0, 1)), log_posterior


def distinct_records(channel: Floats, sizes: tuple[int, ...]) -> list[Cells]:
    """The cells of each record, without those that repeat an earlier record's."""
    rows, classes = np.unique(channel[:, channel.any(axis=0)], axis=0, return_inverse=True)
    found: dict[bytes, Cells] = {}
    for record, values in enumerate(datasets(sizes).T):
        cells = Cells(rows, classes.ravel(), values, record)
        found.setdefault(cells.counts.tobytes(), cells)
    return list(found.values())
