"""Explore's own setting."""

from dataclasses import dataclass

from dpscope.core.parameters import Choice
from dpscope_dashboard.scenario.settings import Settings, stored
from dpscope_dashboard.ui.state import State

AXES = Choice(name="axes", label="Axes", options={"linear": "Linear", "log": "Log"})


@dataclass(frozen=True, kw_only=True)
class ExploreSettings(Settings):
    axes: str = stored(AXES, "linear", since=1)


ExploreState = State[ExploreSettings]
