"""Upper bounds that need no branching, in nats."""

import functools
import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from dpscope.core.arrays import TINY, Floats
from dpscope.core.binary_kl import binary_entropy
from dpscope.leakage.cells import Cells

BISECTIONS = 44
"""They leave the best marginal known to 1e-13."""
CAPACITY_STEPS = 500
CAPACITY_GAP = 1e-11
"""Bounds on a capacity that are this close need no more work."""
SAME_ENTRY = 1e-13
"""The relative difference that rounding leaves between two ways to compute one table."""


class Capacity(NamedTuple):
    ceiling: float
    """No prior at all leaks more."""
    prior: Floats
    """One that comes close, as a stack of one."""


def capacity(cells: Cells) -> Capacity:
    """The leakage to an adversary who may know everything."""
    return _best_pair(cells) if len(cells.counts) == 2 else _whole_channel(cells)


def _best_pair(cells: Cells) -> Capacity:
    """Leakage is convex in the record's two rows, so each is best drawn from one class."""
    grids = np.meshgrid(*(np.flatnonzero(counts) for counts in cells.counts))
    pairs = np.array([grid.ravel() for grid in grids])
    entropies = entr(cells.rows).sum(axis=1)
    shares = np.full(pairs.shape[1], 0.5)
    ceiling, best, prior = 0.0, -math.inf, np.zeros_like(cells.counts)
    for halving in range(BISECTIONS):
        rows, marginals = cells.rows[pairs], np.array([shares, 1 - shares])
        log_outputs = np.log(np.einsum("ap,apy->py", marginals, rows) + TINY)
        divergences = -entropies[pairs] - np.einsum("apy,py->ap", rows, log_outputs)
        lower, upper = (marginals * divergences).sum(axis=0), divergences.max(axis=0)
        if lower[top := lower.argmax()] > best:
            best, prior = lower[top], np.zeros_like(prior)
            prior[[0, 1], pairs[:, top], 0] = marginals[:, top]
        undecided = (upper > best + CAPACITY_GAP) & (halving < BISECTIONS - 1)
        ceiling = max(ceiling, upper[~undecided].max(initial=0))
        shares = shares + np.sign(divergences[0] - divergences[1]) / 2 ** (halving + 2)
        pairs, shares = pairs[:, undecided], shares[undecided]
        if not undecided.any():
            break
    return Capacity(float(ceiling), prior)


def _whole_channel(cells: Cells) -> Capacity:
    """A record leaks no more than the dataset does, whose capacity Blahut–Arimoto bounds."""
    entropies = entr(cells.rows).sum(axis=1)
    shares = np.full(len(cells.rows), 1 / len(cells.rows))
    ceiling = math.log(len(cells.counts))
    for _ in range(CAPACITY_STEPS):
        divergences = -entropies - cells.rows @ np.log(shares @ cells.rows + TINY)
        ceiling = min(ceiling, divergences.max())
        if ceiling - shares @ divergences < CAPACITY_GAP:
            break
        shares = shares * np.exp(divergences - divergences.max())
        shares /= shares.sum()
    return Capacity(float(ceiling), cells.counts / cells.counts.sum(axis=0) * shares[:, None])


def flipped_records(records: int, flip: float) -> Floats:
    """The channel that releases every binary record, each flipped with chance `flip`."""
    one: Floats = np.array([[1 - flip, flip], [flip, 1 - flip]])
    return functools.reduce(np.kron, [one] * records)


def flip_of(channel: Floats, sizes: tuple[int, ...]) -> float | None:
    """The chance of a flip, if the channel is `flipped_records` of two or more."""
    if len(sizes) < 2 or set(sizes) != {2} or channel.shape[0] != channel.shape[1]:
        return None
    flip = min(float(channel[0, 1::2].sum()), 1)
    same = np.allclose(channel, flipped_records(len(sizes), flip), rtol=SAME_ENTRY, atol=1e-16)
    return flip if same else None


def flip_ceiling(records: int, flip: float, knowledge: float) -> float:
    """The bound for `flipped_records`, from Mrs Gerber's lemma (Wyner and Ziv, 1973)."""
    others = records - 1
    entropy_each = math.log(2) - knowledge / others
    bias = 0.0  # Approached from below, which is the safe side.
    for halving in range(BISECTIONS):
        if binary_entropy(larger := bias + 2.0 ** -(halving + 2)) <= entropy_each:
            bias = larger
    noisy = flip * (1 - bias) + bias * (1 - flip)
    return records * math.log(2) - binary_entropy(flip) - others * binary_entropy(noisy)
