"""Frozen descriptions of mechanisms. Each names its privacy loss; the measures do the rest."""

from dpscope.mechanisms.base import Mechanism, attained_loss_of, loss_of, record_loss_of
from dpscope.mechanisms.composition import compose
from dpscope.mechanisms.dpsgd import DPSGD, run_of
from dpscope.mechanisms.phase import Phase
from dpscope.mechanisms.plain import Gaussian, Laplace, RandomizedResponse, WorstCase
from dpscope.mechanisms.relation import Relation
from dpscope.mechanisms.run import Assumptions, Run

__all__ = [
    "DPSGD",
    "Assumptions",
    "Gaussian",
    "Laplace",
    "Mechanism",
    "Phase",
    "RandomizedResponse",
    "Run",
    "WorstCase",
    "attained_loss_of",
    "compose",
    "loss_of",
    "record_loss_of",
    "run_of",
]


def unsampled_uses(run: DPSGD) -> int:
    """How often a record is used, if sampling earns the run no credit. Otherwise 0."""
    seen = run_of(run).scheme.as_poisson(run_of(run).only_phase)
    return seen.steps if seen.sampling_rate == 1 else 0


def sensitivity(run: DPSGD) -> int:
    return Relation(run.neighbours, run.group_size).sensitivity
