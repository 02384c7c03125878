"""Inputs for live views. Each carries the change that the browser sends when it is used."""

import re
from collections.abc import Iterator, Sequence

from dpscope import parameters
from dpscope.parameters import Choice, Parameter
from dpscope.planning.targets import TARGETS
from dpscope_dashboard import rounding
from dpscope_dashboard.live import slider
from dpscope_dashboard.live.nodes import Child, Node, element
from dpscope_dashboard.scenario import Scenario
from dpscope_dashboard.settings import SETTINGS

SLIDERS = (parameters.SAMPLING_RATE, parameters.NOISE_MULTIPLIER, parameters.EPOCHS)
INPUTS = {**SETTINGS, parameters.BATCH_SIZE.name: parameters.BATCH_SIZE}
"""What a control may set."""

_LABELS = {
    **{name: rule.label.removeprefix("Target ") for name, rule in TARGETS.items()},
    **{name: rule.label for name, rule in INPUTS.items()},
}
# A name without an underscore is also a plain word, and is a name only where it leads.
_NAMES = re.compile(r"^\w+|\b[a-z]+(_[a-z]+)+\b")


def button(label: str, *, action: str, pressed: bool | None = None, main: bool = False) -> Node:
    """A button for one of the view's actions. A `main` one stands out."""
    state = _state(pressed)
    return _button(label, aria_pressed=state, data_kind="action", data_name=action, data_main=main)


def copy_button() -> Node:
    """Copies the code in its card."""
    return _button("Copy", data_copy=True)


def switch(choice: Choice, scenario: Scenario) -> Node:
    buttons = _options(choice, scenario, "aria_pressed")
    return element("div.switch", *buttons, role="group", aria_label=choice.label)


def tabs(choice: Choice, scenario: Scenario, content: Node) -> tuple[Node, Node]:
    """A row of tabs, and the panel of the one that is chosen."""
    buttons = _options(choice, scenario, "aria_selected", role="tab")
    label = choice.options[getattr(scenario, choice.name)]
    return (
        element("div.tabs", *buttons, role="tablist", aria_label=choice.label),
        element("div.tab-panel", content, role="tabpanel", aria_label=label),
    )


def chooser(choice: Choice, scenario: Scenario) -> Node:
    """A `switch` with its label and help."""
    row = element("div.control-row", element("span", choice.label), switch(choice, scenario))
    shown = choice.options[getattr(scenario, choice.name)]
    return _control(choice.name, shown, [row], element("p.help", choice.help))


def box(parameter: Parameter, scenario: Scenario, *, helped: bool = True) -> Node:
    """A number to type, with its slider if it has one. Unless `helped`, help is a tooltip."""
    value, identity = getattr(scenario, parameter.name), f"dp-{parameter.name}"
    text = rounding.setting(value)
    field = element(
        "input.box",
        id=identity,
        type="text",
        value=text,
        maxlength=100,
        autocomplete="off",
        spellcheck="false",
        title=None if helped else parameter.help,
        aria_label=f"{parameter.label} value" if parameter.slider else parameter.label,
        aria_describedby=f"{identity}-help" if helped else None,
        data_kind="text",
        data_name=parameter.name,
    )
    label = element("label", f"{parameter.label} ", element("i", parameter.symbol), for_=identity)
    rows = [
        element("div.control-row", label, field),
        _slider(parameter, value, text) if parameter.slider else None,
    ]
    help_text = element("p.help", parameter.help, id=f"{identity}-help") if helped else None
    return _control(parameter.name, text, rows, help_text)


def run_controls(scenario: Scenario, boxes: Sequence[Parameter]) -> Node:
    """The sliders that all pages about a run share, and then `boxes`."""
    steps = element(
        "div.derived",
        element("span", "Steps ", element("i", parameters.STEPS.symbol)),
        element("b", f"{scenario.steps:,}", data_testid="steps"),
        title=parameters.STEPS.help,
    )
    return element(
        "section.card.controls",
        element("h2", "Training run"),
        *(box(parameter, scenario) for parameter in SLIDERS),
        steps,
        *(box(parameter, scenario) for parameter in boxes),
        aria_label="Training run",
    )


def show_refusal(tree: Node, name: str, message: str) -> None:
    """Say why a change was not made: at the control `name`, or else under the page's title."""
    text = in_page_words(message)
    for node in _nodes(tree):
        if node["attributes"].get("data-control") == name:
            text += f" It stays at {node['attributes']['data-shown']}."
            node["children"][-2] = element("p.problem", text, role="alert")
            return
    tree["children"][0]["children"].append(element("p.problem.lesson", text, role="alert"))


def in_page_words(message: str) -> str:
    """The engine names arguments, and the page has labels."""
    text = _NAMES.sub(lambda name: _LABELS.get(name[0], name[0]).lower(), message)
    return text[0].upper() + text[1:] if text[0].isascii() else text


def _control(name: str, shown: str, rows: Sequence[Child], help_text: Child) -> Node:
    """The empty place before the help is for a refusal."""
    return element("div.control", *rows, None, help_text, data_control=name, data_shown=shown)


def _options(choice: Choice, scenario: Scenario, state: str, **extra: str) -> Iterator[Node]:
    for value, label in choice.options.items():
        chosen = {state: _state(value == getattr(scenario, choice.name))}
        yield _button(
            label, data_kind="text", data_name=choice.name, value=value, **chosen, **extra
        )


def _slider(parameter: Parameter, value: float, text: str) -> Node:
    return element(
        "input.slider",
        type="range",
        role="slider",
        min=0,
        max=slider.last_position(parameter),
        value=slider.position_of(parameter, value),
        aria_label=parameter.label,
        aria_valuetext=text,
        data_kind="slider",
        data_name=parameter.name,
    )


def _button(label: str, **attributes: str | bool | None) -> Node:
    return element("button.button", label, type="button", **attributes)


def _state(on: bool | None) -> str | None:
    return None if on is None else str(on).lower()


def _nodes(node: Child) -> Iterator[Node]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)
