"""From a target for true error back to the noise or the epochs."""

from dpscope.core.parameters import POSTERIOR_KL
from dpscope_dashboard.live.controls import box, chooser
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.state.generalization_settings import CERTIFIED, RISK_SOLVE_FOR, TARGET_RISK
from dpscope_dashboard.views import solutions
from dpscope_dashboard.wording import generalization_statements
from dpscope_dashboard.work import generalizing
from dpscope_dashboard.work.answers import Answers, RecordAnswers

ACTIONS = {"apply": lambda scenario: generalizing.solve(scenario).scenario}


def tab(answers: Answers, record: RecordAnswers) -> Node:
    scenario = answers.scenario
    question = element(
        "section.card.form",
        chooser(RISK_SOLVE_FOR, scenario),
        box(TARGET_RISK, scenario),
        chooser(CERTIFIED, scenario),
        box(POSTERIOR_KL, scenario) if scenario.certified == "posterior" else None,
        aria_label="Target",
    )
    try:
        solution = generalizing.solve(scenario)
    except ValueError as error:
        return element("div.sidebarred", question, solutions.unreachable(error))
    statement = generalization_statements.solved(solution)
    return element("div.sidebarred", question, solutions.found(scenario, solution, statement))
