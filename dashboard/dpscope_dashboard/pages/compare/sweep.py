"""Same ε, different risk: two maps over runs that are calibrated alike."""

from collections.abc import Callable

import numpy as np

from dpscope.core.arrays import Floats
from dpscope_dashboard.pages.compare.comparing import epsilon_of
from dpscope_dashboard.pages.compare.settings import SWEEP_RANGE, CompareState
from dpscope_dashboard.pages.compare.sweep_figure import sweep_figure
from dpscope_dashboard.pages.compare.sweeping import Sweep, sweep_of
from dpscope_dashboard.pages.compare.wording import NEEDS_BASELINE, fine
from dpscope_dashboard.scenario.rules import BLIND_GUESS
from dpscope_dashboard.text.rounding import percent_up, setting, up
from dpscope_dashboard.text.statement import NOT_COVERED
from dpscope_dashboard.ui.cards import panel, pictured
from dpscope_dashboard.ui.controls import field
from dpscope_dashboard.ui.nodes import Node, element


def tab(state: CompareState) -> Node:
    scenario = state.scenario
    job = sweep_of(scenario, state.settings)
    fields = (field(rule, state.choices[rule.name]) for rule in (*SWEEP_RANGE, BLIND_GUESS))
    sweep, common = job.result, state.settings.common_epsilon
    status = f"Every run has the noise for ε = {setting(common)} at δ = {setting(scenario.delta)}. "
    if not scenario.baseline_problem:
        theirs = epsilon_of(scenario.baseline_mechanism, scenario)
        if abs(theirs - common) > 0.01 * common:
            status += f"The baseline does not: its bound on ε is {up(theirs)}. "
    if sweep is None:
        bar = element("progress", value=job.progress, aria_label="Progress")
        maps = [panel("Calibrating every run…", bar)]
    elif np.isnan(sweep.found.noise).all():
        advice = "No noise within the limits gives that ε. Change it, or the ranges."
        maps = [panel("Nothing to map", element("p.note", advice))]
    else:
        status += f"Click one to make it the candidate. Computed with torch on {sweep.device}."
        maps = [
            _map(sweep, sweep.found.divergence, "Δ from the baseline", fine, "~g"),
            _map(
                sweep,
                sweep.found.reconstruction,
                "The bound on reconstruction",
                percent_up,
                "~%",
            ),
        ]
    top = element(
        "section.card",
        element("div.fields", *fields),
        element("p.assumptions", status, aria_busy=job.busy, data_testid="sweep-status"),
        aria_label="Sweep",
    )
    return element("div.stack", top, element("div.row.tall", *maps))


def _map(
    sweep: Sweep,
    values: Floats,
    name: str,
    spelt: Callable[[float], str],
    ticks: str,
) -> Node:
    if np.isnan(values).all():
        return panel(f"{name}: {NOT_COVERED.lower()}", element("p.note", NEEDS_BASELINE))
    low, high = (spelt(float(end)) for end in (np.nanmin(values), np.nanmax(values)))
    figure = sweep_figure(sweep, values, name=name, spelt=spelt, ticks=ticks)
    return pictured(f"{name} runs from {low} to {high}", figure)
