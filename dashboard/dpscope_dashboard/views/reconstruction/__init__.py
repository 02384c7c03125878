"""The live part of Reconstruction: the floor, the data and its space, and one tab at a time."""

import dataclasses

from dpscope.core import parameters
from dpscope_dashboard.live.cards import banner
from dpscope_dashboard.live.controls import switch, tabs
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import BLIND_GUESS, RECONSTRUCTION_TAB
from dpscope_dashboard.views import data_choice, waiting
from dpscope_dashboard.views.reconstruction import attacks, floor, own_data
from dpscope_dashboard.wording import floor_statements
from dpscope_dashboard.work.answers import answer
from dpscope_dashboard.work.data import data_of

_TABS = {"floor": floor.tab, "attacks": attacks.tab, "data": own_data.tab}


def header(scenario: Scenario) -> Node:
    return element("header.header", element("h1", "How much of a record can be recovered?"))


def body(scenario: Scenario) -> Node:
    answers = answer(scenario)
    return element(
        "div.answers.compared.wordy",
        banner(floor_statements.reconstruction(answers, in_full=True), name="reconstruction"),
        _choices(scenario),
        *tabs(RECONSTRUCTION_TAB, scenario, _TABS[scenario.reconstruction_tab](answers)),
    )


def _choices(scenario: Scenario) -> Node:
    data = data_of(scenario)
    spaces = {space: parameters.SPACE.options[space] for space in data.spaces}
    return element(
        "section.card.choices",
        data_choice.data_menu(scenario),
        element(
            "div.field",
            element("b", "Error in") if spaces else None,
            switch(dataclasses.replace(parameters.SPACE, options=spaces), scenario),
        ),
        element("span.detail", data.credit),
        aria_label="Data and space",
    )


VIEW = View(
    header=header,
    body=body,
    boxes=(parameters.DATASET_SIZE, parameters.BATCH_SIZE, parameters.DELTA, BLIND_GUESS),
    actions={**waiting.ACTIONS, **own_data.ACTIONS},
    fields=data_choice.FIELDS,
)
