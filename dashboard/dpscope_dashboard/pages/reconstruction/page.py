"""The floor, the data and its space, and one tab at a time."""

import dataclasses

from dpscope.core import parameters
from dpscope_dashboard.answers import floor_statements
from dpscope_dashboard.pages.reconstruction import attacks, floor, own_data
from dpscope_dashboard.pages.reconstruction.settings import (
    RECONSTRUCTION_TAB,
    ReconstructionSettings,
    ReconstructionState,
)
from dpscope_dashboard.scenario.rules import BLIND_GUESS
from dpscope_dashboard.ui import data_choice, waiting
from dpscope_dashboard.ui.cards import banner
from dpscope_dashboard.ui.controls import switch, tabs
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Page

_TABS = {"floor": floor.tab, "attacks": attacks.tab, "data": own_data.tab}


def header(state: ReconstructionState) -> Node:
    return element("header.header", element("h1", "How much of a record can be recovered?"))


def body(state: ReconstructionState) -> Node:
    return element(
        "div.answers.compared.wordy",
        banner(floor_statements.reconstruction(state.answers, in_full=True), name="reconstruction"),
        _choices(state),
        *tabs(RECONSTRUCTION_TAB, state, _TABS[state.settings.reconstruction_tab](state)),
    )


def _choices(state: ReconstructionState) -> Node:
    data = state.answers.data
    spaces = {space: parameters.SPACE.options[space] for space in data.spaces}
    return element(
        "section.card.choices",
        data_choice.data_menu(state),
        element(
            "div.field",
            element("b", "Error in") if spaces else None,
            switch(dataclasses.replace(parameters.SPACE, options=spaces), state),
        ),
        element("span.detail", data.credit),
        aria_label="Data and space",
    )


PAGE = Page(
    title="Reconstruction",
    settings=ReconstructionSettings,
    header=header,
    body=body,
    boxes=(parameters.DATASET_SIZE, parameters.BATCH_SIZE, parameters.DELTA, BLIND_GUESS),
    actions={**waiting.ACTIONS, **own_data.ACTIONS},
    fields=data_choice.FIELDS,
    irreversible={"forget": "The upload is forgotten, with all that was worked out from it."},
)
