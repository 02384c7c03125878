"""The older names of `Assumptions`' methods, which the dashboard still calls."""

from dpscope import mechanisms
from dpscope.mechanisms import DPSGD, Mechanism, compose


class Assumptions(mechanisms.Assumptions):
    def run(self, sampling_rate: float, noise_multiplier: float, steps: int) -> DPSGD:
        return DPSGD(
            sampling_rate,
            noise_multiplier,
            steps,
            sampling=self.sampling,
            neighbours=self.neighbours,
            group_size=self.group_size,
        )

    def mechanism(self, sampling_rate: float, noise_multiplier: float, steps: int) -> Mechanism:
        return compose(self.run(sampling_rate, noise_multiplier, steps), repeat=self.runs)

    def trained(self, sampling_rate: float, noise_multiplier: float, epochs: float) -> Mechanism:
        steps = self.for_epochs(sampling_rate, noise_multiplier, epochs).steps
        return self.mechanism(sampling_rate, noise_multiplier, steps)
