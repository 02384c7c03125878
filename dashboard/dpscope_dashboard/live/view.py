"""What a live view is."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dpscope.core.parameters import Parameter, Rule
from dpscope_dashboard.live.nodes import Node
from dpscope_dashboard.state.scenario import Scenario


class Field(NamedTuple):
    """An input that sets something inside a setting."""

    rule: Rule
    apply: Callable[[Scenario, Any], Scenario]


@dataclass(frozen=True, kw_only=True)
class View:
    """Pure functions of a scenario. The component puts the shared controls beside them."""

    header: Callable[[Scenario], Node]
    body: Callable[[Scenario], Node]
    controls: Callable[[Scenario], Node] | None = None
    """What stands in place of the run's sliders, on a page that is not about a run."""
    boxes: tuple[Parameter, ...] = ()
    """The settings to type in under the sliders."""
    tools: tuple[Node, ...] = ()
    """Buttons under those."""
    fields: Mapping[str, Field] = field(default_factory=dict)
    """The view's own inputs, by name. Those for whole settings need no entry."""
    actions: Mapping[str, Callable[[Scenario], Scenario]] = field(default_factory=dict)
    """What each `button` of the view does, by name. A `ValueError` is shown to the viewer."""
