"""The five answers in plain words. The page and the text report say the same things."""

import math
from dataclasses import dataclass

from dpscope import DPSGD
from dpscope.generalization.risk import beta_for
from dpscope_dashboard.state.recipes import counted
from dpscope_dashboard.wording.rounding import (
    about,
    down,
    percent_setting,
    percent_up,
    setting,
    up,
)
from dpscope_dashboard.work.answers import CONFIDENCE, Answers

NO_GUARANTEE = "No guarantee at these settings"
NOT_COVERED = "Not covered"
REMEDY = "For a guarantee, add noise or train for fewer epochs."
VACUOUS_RISK = 0.9
"""A bound on error above this is no better than guessing among ten classes."""
VACUOUS_TPR = 0.999
MEANINGLESS_EPSILON = math.log(1e6)
"""From here the factor e^ε is too large to be worth spelling out."""


@dataclass(frozen=True, kw_only=True)
class Statement:
    """One answer. It reads as `lead` `figure` `unit`, or as `absent` without a figure."""

    title: str
    lead: str
    figure: str | None
    unit: str
    detail: str | None = None
    """A second figure, which the first rests on."""
    sentence: str
    assumptions: str
    warnings: tuple[str, ...] = ()
    absent: str = NO_GUARANTEE
    busy: bool = False
    """Whether the answer is still being worked out."""


def privacy(answers: Answers) -> Statement:
    scenario, epsilon = answers.scenario, answers.epsilon
    verb = "Replacing" if scenario.neighbours == "replace" else "Adding or removing"
    change = f"{verb} {counted(scenario.group_size, 'record')}"
    if math.isinf(epsilon):
        sentence = f"{NO_GUARANTEE}: without noise, a record can be exposed outright. Add noise."
    elif epsilon > MEANINGLESS_EPSILON:
        sentence = (
            f"{change} may make an outcome over a million times as likely: next to no "
            "guarantee. Add noise."
        )
    else:
        sentence = (
            f"{change} makes any outcome of training at most {up(math.exp(epsilon))} times as "
            "likely, plus a chance of δ."
        )
    warnings = []
    if scenario.delta >= 1 / scenario.dataset_size:
        warnings.append(
            f"δ is not below 1/n = {about(1 / scenario.dataset_size)}. Publishing whole records "
            "could meet this guarantee: lower δ."
        )
    if bounds := answers.loose_bounds:
        warnings.append(
            f"This bound is valid, but may be over 0.2% too high: the true ε is at least "
            f"{down(bounds.lower)}."
        )
    caveat = " Fixed or shuffled batches are not covered." if scenario.sampling == "poisson" else ""
    return Statement(
        title="Privacy budget",
        lead="ε =" if math.isinf(epsilon) else "ε ≤",
        figure=up(epsilon),
        unit=f"at δ = {setting(scenario.delta)}",
        sentence=sentence,
        assumptions=f"{assumed(scenario.run, scenario.runs)}.{caveat} By convention, ε up to 1 is "
        "strong and above 10 weak.",
        warnings=tuple(warnings),
    )


def generalization(answers: Answers) -> Statement:
    error, record = answers.scenario.training_error, answers.record
    if record is None:
        return not_covered("Generalization", "bound", "")
    informative = record.risk <= VACUOUS_RISK
    if informative:
        sentence = (
            f"With {percent_setting(error)} training error, this model errs on at most "
            f"{percent_up(record.risk)} of new data."
        )
    elif error >= VACUOUS_RISK:
        sentence = "The training error is itself too high to leave room for one."
    else:
        sentence = "This model needs more noise, fewer epochs or more records for one."
    if record.average_risk <= VACUOUS_RISK:
        sentence += f" Mean true error over many runs is at most {percent_up(record.average_risk)}."
    return Statement(
        title="Generalization",
        lead="≤",
        figure=percent_up(record.risk) if informative else None,
        unit="true error",
        sentence=sentence,
        detail=f"max-information ≤ {up(record.max_information)} nats",
        assumptions=f"At {percent_setting(CONFIDENCE)} confidence, for independent records like "
        "the new data, and settings fixed beforehand. The mean takes this training error as "
        f"typical, and is no promise for one run. β = {setting(beta_for(CONFIDENCE))}.",
    )


def membership(answers: Answers) -> Statement:
    fpr = percent_setting(answers.scenario.fpr)
    attacker = f"An attacker who wrongly flags {fpr} of non-members"
    tpr = answers.quoted_tpr
    if tpr <= VACUOUS_TPR:
        sentence = (
            f"{attacker} catches at most {percent_up(tpr)} of members. "
            f"Knowing ε and δ alone would allow {percent_up(answers.quoted_implied_tpr)}."
        )
    else:
        sentence = f"{attacker} may catch every member. {REMEDY}"
    return Statement(
        title="Trade-off curve",
        lead="≤",
        figure=percent_up(tpr) if tpr <= VACUOUS_TPR else None,
        unit=f"caught at {fpr} false alarms",
        sentence=sentence,
        assumptions="For every membership attack, even one that sees each step and knows all "
        "other records.",
    )


def describe(run: DPSGD) -> str:
    steps = f"{run.steps:,} step{'' if run.steps == 1 else 's'}"
    return f"q = {setting(run.sampling_rate)}, σ = {setting(run.noise_multiplier)}, {steps}"


def assumed(run: DPSGD, runs: int) -> str:
    """
    >>> assumed(DPSGD(0.1, 1, 10, sampling="fixed", group_size=3), 20)
    'Fixed or shuffled batches, 3 records added or removed, 20 training runs'
    """
    batches = "Poisson sampling" if run.sampling == "poisson" else "Fixed or shuffled batches"
    change = "replaced" if run.neighbours == "replace" else "added or removed"
    return (
        f"{batches}, {counted(run.group_size, 'record')} {change}, {counted(runs, 'training run')}"
    )


def bounded(epsilon: float) -> str:
    return "ε = ∞" if math.isinf(epsilon) else f"ε ≤ {up(epsilon)}"


def not_covered(title: str, bound: str, assumptions: str) -> Statement:
    return Statement(
        title=title,
        lead="",
        figure=None,
        absent=NOT_COVERED,
        unit="",
        sentence=f"This {bound} needs independent records, so it does not cover several records "
        "a person.",
        assumptions=assumptions,
    )
