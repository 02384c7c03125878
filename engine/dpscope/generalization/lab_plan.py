"""What the training lab will run. Nothing here looks at a record, or loads torch."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpscope.core.parameters import RUNS, Choice, check_fields
from dpscope.mechanisms import DPSGD, as_run
from dpscope.records import Records

MODEL = Choice(name="model", label="Model", options={"linear": "Linear", "mlp": "Small MLP"})
HELD_OUT_SHARE = 1 / 6
LEAST_RECORDS = 60
MOST_CLASSES = 100
MOST_FEATURES = 4096
MOST_STEPS = 100_000
MOST_GRADIENTS = 5e7
"""Epochs times records."""
CLIP = 0.5


class Architecture(NamedTuple):
    """These constants were tuned on Fashion-MNIST's test images, which dpscope does not ship."""

    hidden: tuple[int, ...]
    noise_in_weights: float
    """The deviation that all of a run's noise may leave in each weight."""
    longest_stride: float
    start_spreads: tuple[float, ...]


ARCHITECTURES = {
    "linear": Architecture((), 1.7, 20, (0.7,)),
    "mlp": Architecture((32,), 0.8, 8, (0.04, 0.4)),
}


@dataclass(frozen=True)
class Plan:
    runs: tuple[DPSGD, ...]
    """The settings to try. The best is kept, and all are paid for."""
    model: str = "linear"
    tries: int = 1
    """How many such plans were fixed beforehand, of which any may be reported."""

    def __post_init__(self) -> None:
        check_fields(self, MODEL)
        RUNS.check(self.tries)


class Split(NamedTuple):
    training: Records
    held_out: Records


def training_size(records: Records) -> int:
    """Raise `ValueError` for records on which the lab cannot train a classifier."""
    if records.labels is None:
        raise ValueError(
            "These records have no labels, so there is nothing to learn. Put images in a folder "
            "for each class, give a table a column named “label”, or add a “labels” array to an "
            ".npz file."
        )
    count, classes = len(records.labels), np.unique(records.labels)
    if len(classes) == 1:
        raise ValueError(
            f"All {count:,} records are of a single class, and a classifier needs two or more."
        )
    if len(classes) > MOST_CLASSES:
        raise ValueError(
            f"The lab takes at most {MOST_CLASSES} classes, and these records have "
            f"{len(classes):,} distinct labels."
        )
    if count < LEAST_RECORDS:
        raise ValueError(f"The lab needs at least {LEAST_RECORDS} records, and there are {count}.")
    if not records.are_images and (width := records.values.shape[1]) > MOST_FEATURES:
        raise ValueError(
            f"The lab takes at most {MOST_FEATURES:,} features, and these records have {width:,}."
        )
    return count - round(count * HELD_OUT_SHARE)


def split(records: Records, seed: int) -> Split:
    """At random, so that a file sorted by class does no harm."""
    size = training_size(records)
    order = np.random.default_rng(seed).permutation(len(records.values))
    labels: NDArray[Any] = np.asarray(records.labels)
    parts = (
        Records(values=records.values[rows], labels=labels[rows], notes=())
        for rows in (order[:size], order[size:])
    )
    return Split(*parts)


def suggested_runs(size: int) -> tuple[DPSGD, ...]:
    """Large batches and much noise, at three levels. More records afford more of the noise.

    >>> [(run.noise_multiplier, run.steps) for run in suggested_runs(10_000)]
    [(22.0, 60), (32.0, 60), (45.0, 60)]
    """
    steps = 5 * round(min(max(12 * math.sqrt(size / 10_000), 4), 40))
    noise = 32 * (size / 10_000) ** 0.25 * math.sqrt(steps / 60)
    return tuple(DPSGD(0.2, float(f"{noise * factor:.2g}"), steps) for factor in (0.7, 1, 1.4))


def check_work(plan: Plan, size: int) -> None:
    """Raise `ValueError` for a plan that the lab cannot train, or that would take too long."""
    for run in plan.runs:
        # Batches are drawn only as they are read, but a scheme that has none refuses at once.
        as_run(run).scheme.batches(as_run(run).only_phase, size, lambda: None)
        if run.steps > MOST_STEPS:
            raise ValueError(
                f"The lab trains for at most {MOST_STEPS:,} steps, and this run has "
                f"{run.steps:,}. Lower the epochs or raise the sampling rate."
            )
        if (epochs := run.steps * run.sampling_rate) * size > MOST_GRADIENTS:
            raise ValueError(
                f"On {size:,} records the lab trains for at most {MOST_GRADIENTS / size:,.0f} "
                f"epochs, and this run has {epochs:,.0f}."
            )


def learning_rate(run: DPSGD, size: int, architecture: Architecture) -> float:
    """As high as the noise allows. The stride is how far a step of clipped gradients can go."""
    strides = [architecture.longest_stride, 250 * architecture.longest_stride / run.steps]
    if run.noise_multiplier:
        noise = run.noise_multiplier * math.sqrt(run.steps) / (run.sampling_rate * size)
        strides.append(architecture.noise_in_weights / noise)
    return min(strides) / CLIP
