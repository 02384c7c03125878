"""The answer of a tab that solves backwards. Its page needs an action named "apply"."""

from typing import Any

from dpscope.core.errors import NotCoveredError
from dpscope_dashboard.answers.solving import Solution
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.text.statement import NOT_COVERED, Statement
from dpscope_dashboard.ui.cards import card, panel
from dpscope_dashboard.ui.controls import button
from dpscope_dashboard.ui.nodes import Node, chart, element
from dpscope_dashboard.ui.refusals import in_page_words
from dpscope_dashboard.ui.solution_figure import solving_figure
from dpscope_dashboard.ui.state import State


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


def unreachable(state: State[Any], error: ValueError, *, busy: bool = False) -> Node:
    text = in_page_words(str(error), state.choices)
    reason = element("p.sentence", text, data_testid="unreachable", aria_busy=busy)
    is_refused = isinstance(error, NotCoveredError)
    return panel(NOT_COVERED if is_refused else "No setting meets this target", reason)
