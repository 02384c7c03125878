"""What a DP-SGD configuration protects. The names here are the public interface."""

from dpscope.accounting.measures import advantage, epsilon, information_leakage, tradeoff
from dpscope.comparison.divergence import delta_divergence
from dpscope.generalization.information import max_information
from dpscope.generalization.risk import risk_bound
from dpscope.mechanisms import DPSGD, Gaussian, Laplace, Mechanism
from dpscope.reconstruction.floor import ReconstructionFloor, reconstruction_floor
from dpscope.reconstruction.profile import SourceProfile, load_profile
from dpscope.reconstruction.source import profile_source

__version__ = "0.1.0"

__all__ = [
    "DPSGD",
    "Gaussian",
    "Laplace",
    "Mechanism",
    "ReconstructionFloor",
    "SourceProfile",
    "advantage",
    "delta_divergence",
    "epsilon",
    "information_leakage",
    "load_profile",
    "max_information",
    "profile_source",
    "reconstruction_floor",
    "risk_bound",
    "tradeoff",
]
