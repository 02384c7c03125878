"""The menu of bundled and uploaded data, for the pages that use records."""

from typing import Any

from dpscope.core.parameters import Choice
from dpscope_dashboard.scenario.rules import DATA
from dpscope_dashboard.ui.controls import menu
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Field
from dpscope_dashboard.ui.state import State
from dpscope_dashboard.ui.uploads import choose_data

FIELDS = {"source": Field(DATA, choose_data)}


def data_menu(state: State[Any], bundled: dict[str, str] = DATA.options) -> Node:
    chosen, uploads = state.scenario.data, state.session.uploads.values()
    sources = bundled | {upload.name: f"Yours: {upload.title}" for upload in uploads}
    sources.setdefault(chosen, DATA.options.get(chosen, "An upload that is not here"))
    listed = Choice(name=DATA.name, label=DATA.label, options=sources)
    return element("label.field", element("b", "Data"), menu(listed, chosen, name="source"))
