"""The live part of Generalization: the bound on true error, and one tab at a time."""

from dpscope.core import parameters
from dpscope_dashboard.live.cards import banner
from dpscope_dashboard.live.controls import tabs
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.generalization_settings import TAB
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.views import data_choice
from dpscope_dashboard.views.generalization import bounds, lab, solve
from dpscope_dashboard.views.waiting import not_covered
from dpscope_dashboard.wording import generalization_statements
from dpscope_dashboard.work.answers import answer

_TABS = {"risk": bounds.risk_tab, "bounds": bounds.kappa_tab, "solve": solve.tab, "lab": lab.tab}


def header(scenario: Scenario) -> Node:
    return element("header.header", element("h1", "How far can true error exceed training error?"))


def body(scenario: Scenario) -> Node:
    answers = answer(scenario)
    record = answers.record
    content = _TABS[scenario.generalization_tab](answers, record) if record else not_covered()
    return element(
        "div.answers.tabbed.generalized",
        banner(generalization_statements.headline(answers), name="generalization"),
        *tabs(TAB, scenario, content),
    )


VIEW = View(
    header=header,
    body=body,
    boxes=(parameters.DATASET_SIZE, parameters.BATCH_SIZE, parameters.TRAINING_ERROR),
    actions={**solve.ACTIONS, **lab.ACTIONS},
    fields=data_choice.FIELDS,
)
