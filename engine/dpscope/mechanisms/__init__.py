"""Frozen descriptions of mechanisms. Each names its privacy loss; the measures do the rest."""

from dpscope.mechanisms.base import Mechanism, attained_loss_of, loss_of, record_loss_of
from dpscope.mechanisms.composition import compose
from dpscope.mechanisms.dpsgd import DPSGD, as_dpsgd, as_run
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
    "Relation",
    "Run",
    "WorstCase",
    "as_dpsgd",
    "as_run",
    "attained_loss_of",
    "compose",
    "loss_of",
    "record_loss_of",
]
