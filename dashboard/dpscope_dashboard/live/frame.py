"""One exchange with the browser: apply a change to the link's scenario, and draw the result.

The server keeps nothing between exchanges, so no viewer can see another's state.
"""

import reprlib
from typing import NamedTuple, TypedDict

from dpscope.parameters import Parameter
from dpscope_dashboard.link import read_link, write_link
from dpscope_dashboard.live import slider
from dpscope_dashboard.live.controls import BOXES, SLIDERS, Refusal, button, run_controls
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.scenario import SETTINGS, Scenario

ACCEPT_LINK = "accept-link"
_INPUTS = {**SETTINGS, **{parameter.name: parameter for parameter in BOXES}}


class Change(NamedTuple):
    kind: str
    """"text" for a typed or chosen value, "slider" for a position, or "action"."""
    name: str
    value: str


class Frame(TypedDict):
    link: str
    tree: Node


def draw(view: View, link: str, change: Change | None = None) -> Frame:
    """Raise `ValueError` only for a change that no control of the page could have sent."""
    scenario, problems = read_link(link)
    refusal = None
    if change is not None:
        try:
            scenario, problems = _apply(view, scenario, change), []
        except ValueError as error:
            if change.name not in {parameter.name for parameter in SLIDERS + BOXES}:
                raise
            refusal = Refusal(change.name, _in_page_words(str(error)))
    body = _link_problems(problems) if problems else view.body(scenario)
    tree = element("div.page", view.header(scenario), run_controls(scenario, refusal), body)
    return Frame(link=link if problems else write_link(scenario), tree=tree)


def _apply(view: View, scenario: Scenario, change: Change) -> Scenario:
    setting = _INPUTS.get(change.name)
    if change.kind == "action" and change.name == ACCEPT_LINK:
        return scenario
    if change.kind == "action" and change.name in view.actions:
        return view.actions[change.name](scenario)
    if change.kind == "text" and setting is not None:
        return scenario.changed(**{change.name: setting.parse(change.value)})
    if change.kind == "slider" and isinstance(setting, Parameter):
        return scenario.changed(**{change.name: slider.value_at(setting, int(change.value))})
    raise ValueError(f"There is no {reprlib.repr(change.kind)} named {reprlib.repr(change.name)}.")


def _in_page_words(message: str) -> str:
    """The engine names arguments, and the page has labels."""
    for parameter in SLIDERS + BOXES:
        message = message.replace(parameter.name, parameter.label.lower())
    return message[0].upper() + message[1:]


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
