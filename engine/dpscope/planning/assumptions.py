"""From training settings to a mechanism, under one choice of assumptions."""

from dataclasses import dataclass

from dpscope.core.parameters import GROUP_SIZE, RUNS, check_fields
from dpscope.core.steps import steps_from_rate, trimmed_steps
from dpscope.mechanisms import DPSGD, Mechanism, PerPerson, compose
from dpscope.mechanisms.sampling import NEIGHBOURS, SAMPLING


@dataclass(frozen=True)
class Assumptions:
    """What a run's guarantee takes for granted, and what it covers."""

    sampling: str = "poisson"
    neighbours: str = "add_remove"
    group_size: int = 1
    runs: int = 1

    def __post_init__(self) -> None:
        check_fields(self, SAMPLING, NEIGHBOURS, GROUP_SIZE, RUNS)
        self.run(1, 1, 1)  # Refuses what is not covered.

    def run(self, sampling_rate: float, noise_multiplier: float, steps: int) -> DPSGD:
        """One of the runs."""
        return DPSGD(
            sampling_rate,
            noise_multiplier,
            steps,
            sampling=self.sampling,
            neighbours=self.neighbours,
            group_size=self.group_size,
        )

    def mechanism(self, sampling_rate: float, noise_multiplier: float, steps: int) -> Mechanism:
        """All of the runs."""
        run = self.run(sampling_rate, noise_multiplier, steps)
        return run if self.runs == 1 else compose(run, repeat=self.runs)

    def trained(self, sampling_rate: float, noise_multiplier: float, epochs: float) -> Mechanism:
        """All of the runs, given their epochs."""
        steps = steps_from_rate(sampling_rate=sampling_rate, epochs=epochs)
        steps = trimmed_steps(self.sampling, steps, sampling_rate=sampling_rate, epochs=epochs)
        return self.mechanism(sampling_rate, noise_multiplier, steps)

    def applied_to(self, plain: Mechanism) -> Mechanism:
        """A mechanism other than DP-SGD, for these neighbours and people, once in every run.

        Raise `ValueError` if no proof covers that.

        >>> from dpscope import Laplace, epsilon
        >>> round(epsilon(Assumptions(group_size=3, runs=2).applied_to(Laplace(1)), delta=1e-9), 2)
        6.0
        """
        if (self.neighbours, self.group_size) != ("add_remove", 1):
            plain = PerPerson(plain, self.neighbours, self.group_size)
        return compose(plain, repeat=self.runs)
