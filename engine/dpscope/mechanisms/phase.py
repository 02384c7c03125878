"""Stretches of training with constant settings."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol, overload

import numpy as np
from numpy.typing import NDArray

from dpscope.core.arrays import Floats
from dpscope.core.lazy import cached_property
from dpscope.core.parameters import NOISE_MULTIPLIER, SAMPLING_RATE, STEPS, check_fields


@dataclass(frozen=True)
class Phase:
    """`steps` noisy updates, each on the share `sampling_rate` of the records."""

    sampling_rate: float
    noise_multiplier: float
    steps: int

    def __post_init__(self) -> None:
        check_fields(self, SAMPLING_RATE, NOISE_MULTIPLIER, STEPS)


@dataclass(frozen=True, eq=False, repr=False)
class Phases(Sequence[Phase]):
    """Any number of phases, as arrays that nothing may write to.

    Where settings were rounded, `rates` and `noises` are at the riskier end of what they may be,
    and `safest` holds the rates and noises at the other end.
    """

    rates: Floats
    noises: Floats
    counts: NDArray[np.int64]
    safest: tuple[Floats, Floats] | None = None

    @classmethod
    def of(cls, phases: Sequence[Phase]) -> "Phases":
        if isinstance(phases, Phases):
            return phases
        rows = [(phase.sampling_rate, phase.noise_multiplier, phase.steps) for phase in phases]
        rates, noises, counts = np.array(rows).T.copy()
        return cls(rates, noises, counts.astype(np.int64))

    def __len__(self) -> int:
        return len(self.counts)

    @overload
    def __getitem__(self, place: int) -> Phase: ...

    @overload
    def __getitem__(self, place: slice) -> "Phases": ...

    def __getitem__(self, place: int | slice) -> "Phase | Phases":
        if isinstance(place, slice):
            return self._among(place, self.counts[place])
        return Phase(float(self.rates[place]), float(self.noises[place]), int(self.counts[place]))

    def __iter__(self) -> Iterator[Phase]:
        return map(Phase, self.rates.tolist(), self.noises.tolist(), self.counts.tolist())

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            isinstance(other, Phases)
            and len(self._arrays) == len(other._arrays)
            and all(map(np.array_equal, self._arrays, other._arrays))
        )

    def __repr__(self) -> str:
        return f"<{len(self):,} phases, from {self[0]} to {self[-1]}>"

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self._arrays)

    @cached_property
    def ends(self) -> NDArray[np.int64]:
        """The number of steps that have been taken at the end of each phase."""
        return np.cumsum(self.counts)

    @property
    def steps(self) -> int:
        return int(self.ends[-1])

    @property
    def epochs(self) -> float:
        """How many times they use a record, on average."""
        rates = (self.rates + self.safest[0]) / 2 if self.safest else self.rates
        return float(rates @ self.counts)

    def mapped(
        self,
        *,
        rate: Callable[[Floats], Floats] = np.asarray,
        noise: Callable[[Floats], Floats] = np.asarray,
    ) -> "Phases":
        """With rising functions of the settings. One that leaves the limits gets riskier.

        So too little noise counts as none. The exception is a rate above 1, which can only be 1.
        """
        rates, noises = _limited_rates(rate(self.rates)), _limited_noises(noise(self.noises))
        if not self.safest:
            return Phases(rates, noises, self.counts)
        least_rates, most_noises = rate(self.safest[0]), noise(self.safest[1])
        most_noises = np.maximum(most_noises, NOISE_MULTIPLIER.low) * (most_noises > 0)
        safest = _limited_rates(least_rates), _limited_noises(most_noises)
        return Phases(rates, noises, self.counts, safest)

    def ending_at(self, ends: NDArray[np.int64]) -> "Phases":
        """The same settings for other numbers of steps. Phases with none are left out."""
        counts = np.diff(ends, prepend=0)
        return self._among(counts > 0, counts[counts > 0])

    def merged(self) -> "Phases":
        """With neighbours that have the same settings as one phase."""
        settings = np.array([self.rates, self.noises, *(self.safest or ())])
        is_last = np.append((settings[:, 1:] != settings[:, :-1]).any(axis=0), True)
        return self._among(is_last, np.diff(self.ends[is_last], prepend=0))

    def _among(self, kept: slice | NDArray[np.bool_], counts: NDArray[np.int64]) -> "Phases":
        safest = (self.safest[0][kept], self.safest[1][kept]) if self.safest else None
        return Phases(self.rates[kept], self.noises[kept], counts, safest)

    @property
    def _arrays(self) -> tuple[NDArray[np.generic], ...]:
        return self.rates, self.noises, self.counts, *(self.safest or ())

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(array.tobytes() for array in self._arrays))


class Schedule(Protocol):
    """How settings change during training, relative to the first step's. It is hashable."""

    def phases(self, sampling_rate: float, noise_multiplier: float, steps: int) -> Sequence[Phase]:
        """The phases of a run that starts with these settings, and has `steps` in all."""

    def steps_for(self, sampling_rate: float, epochs: float) -> int:
        """The steps that `epochs` take."""

    def epochs_for(self, sampling_rate: float, steps: int) -> float:
        """A number of epochs for which `steps_for` gives `steps`."""

    def describe(self) -> str:
        """A short phrase for a list of assumptions."""

    def recorded(self) -> dict[str, object]:
        """For a JSON report."""


def with_noise_times(phases: Sequence[Phase], factor: float) -> Sequence[Phase]:
    """Noise that would fall below the least that is covered counts as none, which is safe."""
    if isinstance(phases, Phases):
        return phases.mapped(noise=lambda noises: factor * noises)

    def scaled(phase: Phase) -> Phase:
        noise = factor * phase.noise_multiplier
        return dataclasses.replace(phase, noise_multiplier=noise * (noise >= NOISE_MULTIPLIER.low))

    return tuple(map(scaled, phases))


def _limited_rates(rates: Floats) -> Floats:
    return np.clip(rates, SAMPLING_RATE.low, SAMPLING_RATE.high)


def _limited_noises(noises: Floats) -> Floats:
    return np.minimum(noises, NOISE_MULTIPLIER.high) * (noises >= NOISE_MULTIPLIER.low)
