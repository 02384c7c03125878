"""A scenario's target, and the setting that meets it. The page and the command share this."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import dpscope
from dpscope.planning.targets import COMPANIONS, Target
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.wording.floor_statements import coverage
from dpscope_dashboard.wording.rounding import (
    exact,
    percent_down,
    percent_setting,
    percent_up,
    setting,
    up,
)
from dpscope_dashboard.wording.statements import Statement, describe, in_full, privacy
from dpscope_dashboard.work.answers import Answers

_WORDS = {
    "noise_multiplier": ("σ =", "noise multiplier", "least noise"),
    "epochs": ("", "epochs", "longest training"),
    "batch_size": ("", "records a batch", "largest batch"),
}


@dataclass(frozen=True)
class Solution:
    target: Target
    name: str
    """Of the setting that was solved for."""
    value: float
    scenario: Scenario
    """The scenario with that value applied."""
    achieved: float

    @classmethod
    def of(cls, scenario: Scenario, target: Target, name: str, value: float) -> "Solution":
        solved = scenario.changed(**{name: value})
        return cls(target, name, value, solved, target.measure(solved.mechanism))


def target_options(answers: Answers) -> dict[str, Any]:
    """The scenario's target, as the engine's keyword arguments."""
    scenario, name = answers.scenario, answers.scenario.target
    options = {name: getattr(scenario, f"target_{name}")}
    if name == "relative_error":
        status = answers.profile
        if status.result is None:
            raise status.error or ValueError("The data’s profile is not ready yet.")
        options["profile"] = status.result
    elif companion := COMPANIONS.get(name):
        options[companion] = getattr(scenario, companion)
    return options


def target_of(answers: Answers) -> Target:
    options: Any = target_options(answers)
    return Target.of(options)


def solve(answers: Answers) -> Solution:
    """Raise `ValueError`, with the reason, if no value can meet the target."""
    scenario = answers.scenario
    rate, noise = scenario.sampling_rate, scenario.noise_multiplier
    options = target_options(answers) | dataclasses.asdict(scenario.assumptions)
    if scenario.solve_for == "noise_multiplier":
        value = dpscope.calibrate_noise(sampling_rate=rate, steps=scenario.steps, **options)
    elif scenario.solve_for == "epochs":
        value = dpscope.calibrate_epochs(sampling_rate=rate, noise_multiplier=noise, **options)
    else:
        size, epochs = scenario.dataset_size, scenario.epochs
        value = dpscope.calibrate_batch_size(
            dataset_size=size, epochs=epochs, noise_multiplier=noise, **options
        )
    return Solution.of(scenario, target_of(answers), scenario.solve_for, value)


def measured(answers: Answers, value: float, *, is_target: bool = False) -> str:
    """A value of the target's measure in words. A result is rounded to its safe side."""
    scenario = answers.scenario
    number, ceiling, floor = (
        (setting, percent_setting, percent_setting) if is_target else (up, percent_up, percent_down)
    )
    return {
        "epsilon": f"ε ≤ {number(value)} at δ = {setting(scenario.delta)}",
        "advantage": f"an advantage of at most {ceiling(value)}",
        "tpr": f"at most {ceiling(value)} caught at {percent_setting(scenario.fpr)} false alarms",
        "relative_error": f"a floor of {floor(value)} on {answers.data_name}",
    }[scenario.target]


def statement(answers: Answers, solution: Solution) -> Statement:
    wanted = measured(answers, solution.target.value, is_target=True)
    achieved = measured(answers, solution.achieved)
    warnings: tuple[str, ...] = ()
    if solution.target.name == "epsilon":
        warnings = privacy(Answers(solution.scenario)).warnings
    elif solution.target.is_floor and (profile := answers.profile.result):
        achieved += (
            f". That is a mean over independent, wholly unknown records, at "
            f"{percent_setting(profile.confidence)} confidence, and the percentage is an "
            f"estimate. {coverage(profile)}"
        ).rstrip(". ")
        warnings = answers.data_warnings
    return worded(solution, wanted=wanted, achieved=achieved, warnings=warnings)


def worded(
    solution: Solution, *, wanted: str, achieved: str, warnings: tuple[str, ...] = ()
) -> Statement:
    solved, (lead, unit, superlative) = solution.scenario, _WORDS[solution.name]
    return Statement(
        title=f"The {superlative} for {wanted}",
        lead=lead,
        figure=exact(solution.value),
        unit=unit,
        sentence=f"On {setting(solved.dataset_size)} records, with {describe(solved.run)}, "
        f"training has {achieved}.",
        assumptions=f"{in_full(solved)} The value is on the safe side, and within 0.5% of the "
        "target unless a whole step, a whole record or a limit is in the way.",
        warnings=warnings,
    )
