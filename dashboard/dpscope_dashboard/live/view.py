"""What a live view is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from dpscope.parameters import Parameter
from dpscope_dashboard.live.nodes import Node
from dpscope_dashboard.scenario import Scenario


@dataclass(frozen=True, kw_only=True)
class View:
    """Pure functions of a scenario. The component puts the shared controls beside them."""

    header: Callable[[Scenario], Node]
    body: Callable[[Scenario], Node]
    boxes: tuple[Parameter, ...] = ()
    """The settings to type in under the sliders."""
    actions: Mapping[str, Callable[[Scenario], Scenario]] = field(default_factory=dict)
    """What each `button` of the view does, by name. A `ValueError` is shown to the viewer."""
