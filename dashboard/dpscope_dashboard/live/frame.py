"""One exchange with the browser: apply a change to the link's scenario, and draw the result.

The link is all of the state, but for the viewer's own `Desk`.
"""

import re
import reprlib
from collections.abc import Callable
from typing import NamedTuple, TypedDict

from dpscope.core.parameters import Choice, Parameter
from dpscope_dashboard.live import slider
from dpscope_dashboard.live.controls import INPUTS, button, run_controls, show_refusal
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import Field, View
from dpscope_dashboard.serving.desk import Desk
from dpscope_dashboard.state.link import read_link, write_link
from dpscope_dashboard.state.scenario import Scenario

ACCEPT_LINK = "accept-link"


class Change(NamedTuple):
    kind: str
    """"text" for a typed or chosen value, "slider" for a position, or "action"."""
    name: str
    value: str


class Frame(TypedDict):
    link: str
    tree: Node


def draw(view: View, link: str, change: Change | None = None, desk: Desk | None = None) -> Frame:
    """Raise `ValueError` only for a change that no control of the page could have sent."""
    link = link.encode(errors="backslashreplace").decode()  # A faulty one is sent back.
    (scenario, problems), refusal = read_link(link, desk), None
    if change is not None:
        apply = _meaning(view, change)
        try:
            scenario, problems = apply(scenario), []
        except ValueError as error:
            refusal = change.name, str(error)
    body = _link_problems(problems) if problems else view.body(scenario)
    controls = (
        view.controls(scenario) if view.controls else run_controls(scenario, view.boxes, view.tools)
    )
    tree = element("div.page", view.header(scenario), controls, body)
    if refusal:
        show_refusal(tree, *refusal)
    return Frame(link=link if problems else write_link(scenario), tree=tree)


def _meaning(view: View, change: Change) -> Callable[[Scenario], Scenario]:
    kind, name, text = change
    if kind == "action" and name == ACCEPT_LINK:
        return lambda scenario: scenario
    if kind == "action" and name in view.actions:
        return view.actions[name]
    if name in view.fields or name in INPUTS:
        rule, apply = view.fields.get(name) or Field(
            INPUTS[name], lambda scenario, value: scenario.changed(**{name: value})
        )
        if kind == "text":
            if isinstance(rule, Choice):
                rule.check(text)
            return lambda scenario: apply(scenario, rule.parse(text))
        if kind == "slider" and isinstance(rule, Parameter):
            if not re.fullmatch(r"\d{1,9}", text):
                raise ValueError(f"The slider for {name} has no position {reprlib.repr(text)}.")
            value = slider.value_at(rule, int(text))
            return lambda scenario: apply(scenario, value)
    raise ValueError(f"There is no {reprlib.repr(kind)} named {reprlib.repr(name)}.")


def _link_problems(problems: list[str]) -> Node:
    """A faulty link gets no answers: they would be about a run that its sender never chose."""
    return element(
        "section.card.link-problems",
        element("h2", "This link cannot be opened as it is"),
        element("ul", *(element("li", problem) for problem in problems)),
        element(
            "p",
            "The link’s other settings are kept, and the opening run’s stand in for the faulty "
            "ones. Change any setting to see the answers, or go on with those shown.",
        ),
        button("Go on with these settings", action=ACCEPT_LINK),
        role="alert",
    )
