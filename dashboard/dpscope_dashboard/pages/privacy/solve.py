"""From a target back to a setting."""

from dpscope_dashboard.pages.privacy import solving
from dpscope_dashboard.pages.privacy.settings import SOLVE_FOR, TARGET, TARGET_VALUES, PrivacyState
from dpscope_dashboard.scenario.rules import FPR
from dpscope_dashboard.ui import solutions
from dpscope_dashboard.ui.controls import box, chooser
from dpscope_dashboard.ui.nodes import Node, element


def tab(state: PrivacyState) -> Node:
    target = state.settings.target
    question = element(
        "section.card.form",
        chooser(SOLVE_FOR, state),
        chooser(TARGET, state),
        box(TARGET_VALUES[target], state),
        box(FPR, state) if target == "tpr" else None,
        aria_label="Target",
    )
    return element("div.sidebarred", question, _result(state))


def _result(state: PrivacyState) -> Node:
    answers, asked = state.answers, state.settings
    try:
        solution = solving.solve(answers, asked)
    except ValueError as error:
        busy = asked.target == "relative_error" and answers.profile.busy
        return solutions.unreachable(state, error, busy=busy)
    return solutions.found(state.scenario, solution, solving.statement(answers, solution))


def _apply(state: PrivacyState) -> PrivacyState:
    return state.with_scenario(solving.solve(state.answers, state.settings).scenario)


ACTIONS = {"apply": _apply}
