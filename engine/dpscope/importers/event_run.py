"""The mechanism that a dp-accounting event describes, once its neighbours are known."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import binom

from dpscope.core.errors import NotCoveredError
from dpscope.core.lazy import cached_property
from dpscope.importers.events import Release, Selection, Step
from dpscope.importers.mixture import Mixture
from dpscope.importers.saved_run import ACCOUNTANT, Finished, Given, SavedRun, span
from dpscope.mechanisms import (
    Assumptions,
    Laplace,
    Mechanism,
    Phase,
    RandomizedResponse,
    Run,
    compose,
)
from dpscope.mechanisms.correlated import Tree
from dpscope.mechanisms.phase import Phases
from dpscope.mechanisms.sampling import NEIGHBOURS, scheme_of
from dpscope.mechanisms.sampling.correlated import correlated
from dpscope.mechanisms.sampling.limited import LimitedParticipation
from dpscope.mechanisms.sampling.scheme import Scheme
from dpscope.mechanisms.sampling.truncated import TruncatedPoisson
from dpscope.mechanisms.tuning import CAVEAT, best_of
from dpscope.records.messages import counted

_LABELS = {
    "poisson": "Gaussian, Poisson sampling",
    "without_replacement": "Gaussian, a fresh batch of fixed size",
    "truncated": "Gaussian, Poisson sampling with a cap",
    "tree": "Tree aggregation",
    "mixture": "Mixture of Gaussians",
    "laplace": "Laplace",
}
_AS_STATED = "An event states how batches were made. It does not show that the loader did so."
_DOUBLED = (
    "RdpAccountant measures noise in units of twice the clipping norm when a record is replaced, "
    "so each noise multiplier is twice the file’s."
)


@dataclass(frozen=True)
class EventRun(SavedRun):
    releases: tuple[Release, ...]

    kind = "a dp-accounting event"

    @cached_property
    def steps(self) -> list[Step]:
        return list(_steps(self.releases))

    @cached_property
    def dataset_size(self) -> int | None:  # type: ignore[override]
        """The least, if several are stated."""
        sized = (x for x in self.steps if x.kind in ("truncated", "without_replacement"))
        return min((step.details[0] for step in sized), default=None)

    @cached_property
    def facts(self) -> dict[str, str]:
        groups: dict[str, list[Step]] = defaultdict(list)
        for step in self.steps:
            is_plain = step.kind == "poisson" and step.rate == 1
            groups["Gaussian, no sampling" if is_plain else _LABELS[step.kind]].append(step)
        facts = {label: _summary(steps) for label, steps in groups.items()}
        if self.dataset_size:
            facts["Dataset size n"] = f"{self.dataset_size:,}"
        if means := [each.mean for each in self.releases if isinstance(each, Selection)]:
            facts["Tuning"] = f"The best of {span(min(means), max(means))} tries on average"
        return facts or {"Releases": "None"}

    def asks(self, given: Given) -> tuple[str, ...]:
        return ("neighbours", "accountant") if given.neighbours == "replace" else ("neighbours",)

    def finished(self, given: Given) -> Finished:
        given.forbid("batch_size", "noise_multiplier")
        kinds = {step.kind for step in self.steps}
        self._check_agrees(given)
        if "without_replacement" in kinds:  # dp-accounting has no default for it either.
            given.require("neighbours")
        neighbours = given.neighbours or ("zero_out" if "tree" in kinds else "add_remove")
        if NEIGHBOURS.check(neighbours) == "add_remove" and "tree" in kinds:
            raise NotCoveredError(
                "neighbours must be zero_out or replace for tree aggregation. Really removing a "
                "record is not covered."
            )
        if neighbours == "replace":
            given.require("accountant")
        is_doubled = (
            ACCOUNTANT.check(given.accountant or "pld") == "rdp" and neighbours == "replace"
        )
        notes = [_AS_STATED, *[_DOUBLED] * is_doubled]
        if any(isinstance(each, Selection) for each in self.releases):
            notes.append(CAVEAT)
        return Finished(_composed(self.releases, neighbours, is_doubled), tuple(notes))

    def _check_agrees(self, given: Given) -> None:
        if self.dataset_size and given.dataset_size not in (None, self.dataset_size):
            raise ValueError(f"dataset_size must be the event’s own, {self.dataset_size:,}.")
        if given.sampling is None:
            return
        stated = {"poisson" if x.kind in ("laplace", "mixture") else x.kind for x in self.steps}
        if scheme_of(given.sampling).name not in stated:
            raise ValueError(
                "sampling must be left out: this event states its own, which is "
                f"{' and '.join(sorted(stated)) or 'none'}."
            )
        if stated - {scheme_of(given.sampling).name} or isinstance(
            given.sampling, TruncatedPoisson
        ):
            given.forbid("sampling")


def _steps(releases: Sequence[Release]) -> Iterator[Step]:
    for each in releases:
        yield from _steps(each.tried) if isinstance(each, Selection) else [each]


def _summary(steps: list[Step]) -> str:
    noises, rates = [step.noise for step in steps], [step.rate for step in steps]
    first, count = steps[0], sum(step.times for step in steps)
    parts = [counted(count, "tree" if first.kind == "tree" else "step")]
    if first.kind == "tree":
        parts[0] += f" of up to {counted(max(step.details[0] for step in steps), 'step')}"
    parts.append(f"{'b' if first.kind == 'laplace' else 'σ'} = {span(min(noises), max(noises))}")
    if min(rates) < 1:
        parts.append(f"q = {span(min(rates), max(rates))}")
    if first.kind == "truncated":
        caps = [step.details[1] for step in steps]
        parts.append(f"cap {span(min(caps), max(caps))}")
    return ", ".join(parts)


def _composed(releases: Sequence[Release], neighbours: str, is_doubled: bool) -> Mechanism:
    """Steps of one kind become one run, with a phase for each setting."""
    parts: list[Mechanism] = []
    runs: dict[tuple[Any, ...], list[Phase]] = defaultdict(list)
    others: Counter[Release] = Counter()
    for each in releases:
        if isinstance(each, Selection) or each.kind in ("laplace", "tree"):
            others[each._replace(times=1)] += each.times
        else:
            phase = Phase(each.rate, _noise(each, is_doubled), each.times)
            runs[each.kind, each.details, each.rate == 1].append(phase)
    is_alone = len(runs) == 1 and not others and len(releases) == 1
    for (kind, details, _), phases in runs.items():
        table = Phases.of(phases).merged()
        if is_alone and kind == "mixture" and (person := _as_person(*details)):
            assumptions = Assumptions("poisson", neighbours, group_size=person[0])
            parts.append(assumptions.for_steps(person[1], table.noises[0], table.steps))
        else:
            parts.append(Run(table, Assumptions(_scheme(kind, details), neighbours)))
    for each, times in others.items():
        if isinstance(each, Selection):
            tried = _composed(each.tried, neighbours, is_doubled)
            parts.append(
                compose(best_of(tried, mean_runs=each.mean, shape=each.shape), repeat=times)
            )
        elif each.kind == "tree":
            scheme, (steps,) = (
                correlated(LimitedParticipation(participations=1), Tree()),
                each.details,
            )
            assumptions = Assumptions(scheme, neighbours, runs=times)
            parts.append(assumptions.for_steps(1 / steps, _noise(each, is_doubled), steps))
        else:
            query = Laplace(_noise(each, is_doubled), sampling_rate=each.rate)
            parts.append(
                compose(Assumptions(neighbours=neighbours).applied_to(query), repeat=times)
            )
    return compose(*parts) if parts else RandomizedResponse(0)


def _noise(step: Step, is_doubled: bool) -> float:
    if is_doubled and step.rate < 1 and step.kind != "without_replacement":
        raise NotCoveredError(
            "RdpAccountant does not cover replacing a record under Poisson sampling, so this event "
            "was not written for it."
        )
    return step.noise * (2 if is_doubled else 1)


def _scheme(kind: str, details: tuple[Any, ...]) -> str | Scheme:
    if kind == "truncated":
        return TruncatedPoisson(dataset_size=details[0], max_batch=details[1])
    return Mixture(*details) if kind == "mixture" else kind


def _as_person(moves: tuple[float, ...], chances: tuple[float, ...]) -> tuple[int, float] | None:
    """The records and the rate of a person under Poisson sampling, if the mixture is just that."""
    size, counts = len(moves) - 1, np.arange(len(moves))
    if not np.array_equal(moves, counts):
        return None
    rate = float(f"{counts @ chances / size:.12g}")
    binomial = binom(size, counts) * rate**counts * (1 - rate) ** (size - counts)
    return (size, rate) if np.allclose(chances, binomial, rtol=1e-9, atol=0) else None
