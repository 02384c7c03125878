"""The live part of Privacy: ε on top, and one tab at a time below it."""

from dpscope.core import parameters
from dpscope_dashboard.live.cards import banner
from dpscope_dashboard.live.controls import tabs
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import PRIVACY_TAB
from dpscope_dashboard.views.privacy import (
    accountants,
    assumptions,
    attacks,
    code,
    presets,
    solve,
    what_if,
)
from dpscope_dashboard.wording import statements
from dpscope_dashboard.work.answers import answer

_TABS = {
    "accountants": accountants.tab,
    "assumptions": assumptions.tab,
    "attacks": attacks.tab,
    "solve": solve.tab,
    "map": what_if.tab,
    "presets": presets.tab,
    "code": code.tab,
}


def header(scenario: Scenario) -> Node:
    return element("header.header", element("h1", "What is ε, and which settings reach my target?"))


def body(scenario: Scenario) -> Node:
    answers = answer(scenario)
    return element(
        "div.answers.tabbed",
        banner(statements.privacy(answers), name="epsilon"),
        *tabs(PRIVACY_TAB, scenario, _TABS[scenario.privacy_tab](answers)),
    )


VIEW = View(
    header=header,
    body=body,
    boxes=(parameters.DATASET_SIZE, parameters.BATCH_SIZE, parameters.DELTA),
    actions={**solve.ACTIONS, **presets.ACTIONS},
)
