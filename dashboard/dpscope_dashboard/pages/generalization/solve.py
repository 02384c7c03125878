"""From a target for true error back to the noise or the epochs."""

from dpscope.core.parameters import POSTERIOR_KL
from dpscope_dashboard.answers.answers import RecordAnswers
from dpscope_dashboard.pages.generalization import generalizing, wording
from dpscope_dashboard.pages.generalization.settings import (
    CERTIFIED,
    RISK_SOLVE_FOR,
    TARGET_RISK,
    GeneralizationState,
)
from dpscope_dashboard.ui import solutions
from dpscope_dashboard.ui.controls import box, chooser
from dpscope_dashboard.ui.nodes import Node, element


def tab(state: GeneralizationState, record: RecordAnswers) -> Node:
    question = element(
        "section.card.form",
        chooser(RISK_SOLVE_FOR, state),
        box(TARGET_RISK, state),
        chooser(CERTIFIED, state),
        box(POSTERIOR_KL, state) if state.settings.certified == "posterior" else None,
        aria_label="Target",
    )
    try:
        solution = generalizing.solve(state.scenario, state.settings)
    except ValueError as error:
        return element("div.sidebarred", question, solutions.unreachable(state, error))
    statement = wording.solved(solution)
    return element("div.sidebarred", question, solutions.found(state.scenario, solution, statement))


def _apply(state: GeneralizationState) -> GeneralizationState:
    return state.with_scenario(generalizing.solve(state.scenario, state.settings).scenario)


ACTIONS = {"apply": _apply}
