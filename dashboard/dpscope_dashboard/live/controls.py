"""Inputs for live views. Each carries the change that the browser sends when it is used."""

from typing import NamedTuple

from dpscope import parameters
from dpscope.parameters import Choice, Parameter
from dpscope_dashboard import rounding
from dpscope_dashboard.live import slider
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.scenario import Scenario

SLIDERS = (parameters.SAMPLING_RATE, parameters.NOISE_MULTIPLIER, parameters.EPOCHS)
BOXES = (
    parameters.DATASET_SIZE,
    parameters.BATCH_SIZE,
    parameters.DELTA,
    parameters.TRAINING_ERROR,
)


class Refusal(NamedTuple):
    """Why a change to the setting `name` was not made."""

    name: str
    message: str


def button(label: str, *, action: str, pressed: bool | None = None) -> Node:
    """A button for one of the view's actions."""
    return _button(label, pressed, data_kind="action", data_name=action)


def switch(choice: Choice, scenario: Scenario) -> Node:
    current = getattr(scenario, choice.name)
    buttons = [
        _button(label, value == current, data_kind="text", data_name=choice.name, value=value)
        for value, label in choice.options.items()
    ]
    return element("div.switch", *buttons, role="group", aria_label=choice.label)


def run_controls(scenario: Scenario, refusal: Refusal | None) -> Node:
    """The sliders and boxes that all pages about a run share."""
    steps = element(
        "div.derived",
        element("span", "Steps ", element("i", parameters.STEPS.symbol)),
        element("b", f"{scenario.steps:,}", data_testid="steps"),
        title=parameters.STEPS.help,
    )
    return element(
        "section.card.controls",
        element("h2", "Training run"),
        *(_control(parameter, scenario, refusal) for parameter in SLIDERS),
        steps,
        *(_control(parameter, scenario, refusal) for parameter in BOXES),
        aria_label="Training run",
    )


def _control(parameter: Parameter, scenario: Scenario, refusal: Refusal | None) -> Node:
    value, identity = getattr(scenario, parameter.name), f"dp-{parameter.name}"
    text = rounding.setting(value)
    refused = refusal.message if refusal and refusal.name == parameter.name else None
    box = element(
        "input.box",
        id=identity,
        type="text",
        value=text,
        maxlength=100,
        autocomplete="off",
        spellcheck="false",
        aria_label=f"{parameter.label} value" if parameter.slider else parameter.label,
        aria_describedby=f"{identity}-help",
        data_kind="text",
        data_name=parameter.name,
    )
    label = element("label", f"{parameter.label} ", element("i", parameter.symbol), for_=identity)
    return element(
        "div.control",
        element("div.control-row", label, box),
        _slider(parameter, value, text) if parameter.slider else None,
        element("p.problem", f"{refused} It stays at {text}.", role="alert") if refused else None,
        element("p.help", parameter.help, id=f"{identity}-help"),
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


def _button(label: str, pressed: bool | None, **attributes: str) -> Node:
    state = None if pressed is None else str(pressed).lower()
    return element("button.button", label, type="button", aria_pressed=state, **attributes)
