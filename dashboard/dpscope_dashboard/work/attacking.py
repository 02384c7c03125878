"""The attacks for a scenario, run in the background, and the slack between them and the floor."""

from typing import NamedTuple

from dpscope import SourceProfile
from dpscope.core.backends.fallback import within_memory
from dpscope.core.parameters import NOISE_MULTIPLIER
from dpscope.core.progress import Progress
from dpscope.reconstruction.attacks.outcomes import Outcome, Trial, best
from dpscope.reconstruction.catalogue import SOURCES
from dpscope.reconstruction.floor import floor_at, without_margins
from dpscope_dashboard.serving.jobs import Status
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.wording.rounding import about, percent_down
from dpscope_dashboard.work.data import IMAGE_SPACES, data_of, sample_for, sample_key

FACTORS = (3, 1 / 3, 1 / 30)
"""The noise of the other attacked runs, over the scenario's."""
WITHOUT_NOISE = (1, 0.3, 0.03, 0)


class Level(NamedTuple):
    label: str
    relative_error: float
    figure: str


def noises_of(scenario: Scenario) -> list[float]:
    """From the most to the least."""
    own = scenario.noise_multiplier
    if own == 0:
        return list(WITHOUT_NOISE)
    others = (float(f"{own * factor:.2g}") for factor in FACTORS)
    within = (min(max(noise, NOISE_MULTIPLIER.low), NOISE_MULTIPLIER.high) for noise in others)
    return sorted({own, *within}, reverse=True)


def trial_of(scenario: Scenario) -> Status[Trial]:
    def work(progress: Progress) -> Trial:
        from dpscope.reconstruction.attacks.trial import run_attacks  # It loads torch.

        asked = scenario.run, scenario.runs, noises_of(scenario), progress
        return within_memory(lambda device: run_attacks(sample_for(scenario, device), *asked))

    return scenario.desk.attacks.poll((sample_key(scenario), scenario.mechanism), work)


def has_gallery(scenario: Scenario) -> bool:
    data = data_of(scenario)
    pictured = scenario.space in IMAGE_SPACES and scenario.space in data.spaces
    return pictured and data.records is not None and scenario.group_size == 1


def exported_trial(scenario: Scenario) -> Status[Trial] | None:
    """The attacks for an export. A viewer's own images go in only if they have said so."""
    allowed = scenario.profile in SOURCES or scenario.desk.shares_images
    return trial_of(scenario) if allowed and has_gallery(scenario) else None


def slack(trial: Trial, noise: float, profile: SourceProfile, leakage: float) -> list[Level]:
    """From the certified floor up to the blind guess."""
    floor, raw = (floor_at(p, leakage).relative_error for p in (profile, without_margins(profile)))
    levels = [
        Level("The floor", floor, f"≥ {percent_down(floor)}"),
        Level("Without confidence margins", raw, f"≈ {about(100 * raw)}%"),
    ]
    for label, outcomes in (
        ("Best attack on a full batch that leaks as much", trial.full_batch),
        ("Best attack on this run", trial.by_noise[noise]),
    ):
        found = outcomes[best(outcomes)]
        levels.append(Level(label, found.relative_error, measured(found)))
    return [*levels, Level("Blind guess", 1, "100%")]


def measured(found: Outcome) -> str:
    return f"{100 * found.relative_error:.1f} ± {100 * found.relative_error_se:.1f}%"
