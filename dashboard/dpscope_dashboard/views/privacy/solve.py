"""From a target back to a setting."""

from dpscope_dashboard import solving
from dpscope_dashboard.answers import Answers, answer
from dpscope_dashboard.figures.solving import solving_figure
from dpscope_dashboard.live.cards import card, panel
from dpscope_dashboard.live.controls import box, button, chooser, in_page_words
from dpscope_dashboard.live.nodes import Node, chart, element
from dpscope_dashboard.settings import FPR, SOLVE_FOR, TARGET, TARGET_VALUES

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
        text = in_page_words(str(error))
        reason = element("p.sentence", text, data_testid="unreachable", aria_busy=busy)
        return panel("No setting meets this target", reason)
    statement = solving.statement(answers, solution)
    applied = solution.scenario == answers.scenario
    return card(
        statement,
        chart(solving_figure(answers, solution), label=f"Chart. {statement.sentence}"),
        name="solution",
        tool=button(
            "Applied" if applied else "Apply to the sliders", action="apply", main=not applied
        ),
    )
