"""The menu of bundled and uploaded data, for the pages that use records."""

from dpscope.core.parameters import Choice
from dpscope_dashboard.live.controls import menu
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import Field
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import PROFILE
from dpscope_dashboard.work.data import with_data

FIELDS = {"source": Field(PROFILE, with_data)}


def data_menu(scenario: Scenario, bundled: dict[str, str] = PROFILE.options) -> Node:
    upload = scenario.desk.upload
    sources = bundled | ({upload.name: f"Yours: {upload.title}"} if upload else {})
    absent = PROFILE.options.get(scenario.profile, "An upload that is not here")
    sources.setdefault(scenario.profile, absent)
    listed = Choice(name=PROFILE.name, label=PROFILE.label, options=sources)
    return element(
        "label.field", element("b", "Data"), menu(listed, scenario.profile, name="source")
    )
