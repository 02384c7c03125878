"""The answer of a tab that solves backwards. Its view needs an action named "apply"."""

from dpscope_dashboard.figures.solving import solving_figure
from dpscope_dashboard.live.cards import card, panel
from dpscope_dashboard.live.controls import button, in_page_words
from dpscope_dashboard.live.nodes import Node, chart, element
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.wording.statements import Statement
from dpscope_dashboard.work.solving import Solution


def found(scenario: Scenario, solution: Solution, statement: Statement) -> Node:
    applied = solution.scenario == scenario
    return card(
        statement,
        chart(solving_figure(scenario, solution), label=f"Chart. {statement.sentence}"),
        name="solution",
        tool=button(
            "Applied" if applied else "Apply to the sliders", action="apply", main=not applied
        ),
    )


def unreachable(error: ValueError, *, busy: bool = False) -> Node:
    text = in_page_words(str(error))
    reason = element("p.sentence", text, data_testid="unreachable", aria_busy=busy)
    return panel("No setting meets this target", reason)
