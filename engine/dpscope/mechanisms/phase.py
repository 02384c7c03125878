"""A stretch of training with constant settings."""

from dataclasses import dataclass

from dpscope.core.parameters import NOISE_MULTIPLIER, SAMPLING_RATE, STEPS, check_fields


@dataclass(frozen=True)
class Phase:
    """`steps` noisy updates, each on the share `sampling_rate` of the records."""

    sampling_rate: float
    noise_multiplier: float
    steps: int

    def __post_init__(self) -> None:
        check_fields(self, SAMPLING_RATE, NOISE_MULTIPLIER, STEPS)
