"""From a target back to a setting."""

from dpscope_dashboard.live.controls import box, chooser
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.state.settings import FPR, SOLVE_FOR, TARGET, TARGET_VALUES
from dpscope_dashboard.views import solutions
from dpscope_dashboard.work import solving
from dpscope_dashboard.work.answers import Answers, answer

ACTIONS = {"apply": lambda scenario: solving.solve(answer(scenario)).scenario}


def tab(answers: Answers) -> Node:
    scenario = answers.scenario
    question = element(
        "section.card.form",
        chooser(SOLVE_FOR, scenario),
        chooser(TARGET, scenario),
        box(TARGET_VALUES[scenario.target], scenario),
        box(FPR, scenario) if scenario.target == "tpr" else None,
        aria_label="Target",
    )
    return element("div.sidebarred", question, _result(answers))


def _result(answers: Answers) -> Node:
    try:
        solution = solving.solve(answers)
    except ValueError as error:
        busy = answers.scenario.target == "relative_error" and answers.profile.busy
        return solutions.unreachable(error, busy=busy)
    return solutions.found(answers.scenario, solution, solving.statement(answers, solution))
