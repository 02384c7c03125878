"""ε and the advantage over a grid of settings, all at once."""

import itertools
import math
import warnings
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from dpscope.core.arrays import Floats
from dpscope.core.backends.dispatch import stack_backend
from dpscope.core.backends.fallback import within_memory
from dpscope.core.parameters import DELTA, EPOCHS, NOISE_MULTIPLIER, SAMPLING_RATE
from dpscope.measures.epsilon import LooseBoundWarning
from dpscope.mechanisms import Assumptions, loss_of
from dpscope.mechanisms.sampling.scheme import Scheme
from dpscope.pld.loss import PrivacyLoss
from dpscope.pld.stacked import ADVANTAGE, Measure, epsilon_at, measure_all

if TYPE_CHECKING:
    import torch

MAX_CELLS = 100_000


def epsilon_map(
    *,
    sampling_rates: ArrayLike,
    noise_multipliers: ArrayLike,
    epochs: ArrayLike,
    delta: float,
    sampling: str | Scheme = "poisson",
    neighbours: str = "add_remove",
    group_size: int = 1,
    microbatching: bool = False,
    runs: int = 1,
    device: "str | torch.device | None" = None,
) -> Floats:
    """Upper bounds on ε for every combination of the three settings.

    A list gives the result an axis, in the order of the arguments, and a number gives it none.
    `device` is a torch device; by default CUDA if present, and else the CPU.

    >>> epsilon_map(sampling_rates=[0.01, 0.1], noise_multipliers=[1, 2, 4], epochs=20, delta=1e-5)
    array([[2.58..., 0.90..., 0.39...],
           [9.97..., 3.36..., 1.42...]])
    """
    assumptions = Assumptions(sampling, neighbours, group_size, runs, microbatching)
    loose: set[PrivacyLoss] = set()
    measure = epsilon_at(DELTA.check(delta), on_loose=loose.add)
    values = _map(measure, sampling_rates, noise_multipliers, epochs, assumptions, device)
    if loose:
        message = f"Every cell is a valid bound, but {len(loose):,} may be over 0.2% too high."
        warnings.warn(message, LooseBoundWarning, stacklevel=2)
    return values


def advantage_map(
    *,
    sampling_rates: ArrayLike,
    noise_multipliers: ArrayLike,
    epochs: ArrayLike,
    sampling: str | Scheme = "poisson",
    neighbours: str = "add_remove",
    group_size: int = 1,
    microbatching: bool = False,
    runs: int = 1,
    device: "str | torch.device | None" = None,
) -> Floats:
    """Upper bounds on the membership advantage, laid out as in `epsilon_map`."""
    assumptions = Assumptions(sampling, neighbours, group_size, runs, microbatching)
    return _map(ADVANTAGE, sampling_rates, noise_multipliers, epochs, assumptions, device)


def _map(
    measure: Measure,
    sampling_rates: ArrayLike,
    noise_multipliers: ArrayLike,
    epochs: ArrayLike,
    assumptions: Assumptions,
    device: object,
) -> Floats:
    axes = (
        SAMPLING_RATE.check_all(sampling_rates),
        NOISE_MULTIPLIER.check_all(noise_multipliers),
        EPOCHS.check_all(epochs),
    )
    if (count := math.prod(axis.size for axis in axes)) > MAX_CELLS:
        raise ValueError(f"A map must have at most {MAX_CELLS:,} cells, got {count:,}.")
    cells = itertools.product(*(axis.ravel().tolist() for axis in axes))
    losses = [loss_of(assumptions.for_epochs(*cell)) for cell in cells]

    def fill(device: object) -> Floats:
        values = np.empty(count)
        for places, found in measure_all(losses, measure, stack_backend(device)):
            values[places] = found[:, 0]
        return values

    return within_memory(fill, device).reshape([length for axis in axes for length in axis.shape])
