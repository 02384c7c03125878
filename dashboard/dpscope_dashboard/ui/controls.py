"""Inputs for pages. Each carries the change that the browser sends when it is used."""

import base64
import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

from dpscope.core import parameters
from dpscope.core.parameters import Choice, Parameter
from dpscope_dashboard.scenario.link import write_link
from dpscope_dashboard.scenario.rules import Line
from dpscope_dashboard.text import rounding
from dpscope_dashboard.text.glossary import GLOSSARY, TERM_OF_SETTING, TERMS
from dpscope_dashboard.text.units import Unit
from dpscope_dashboard.ui import slider
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.state import State

SLIDERS = (parameters.SAMPLING_RATE, parameters.NOISE_MULTIPLIER, parameters.EPOCHS)
UPLOADED = "uploaded"
_ABOUT_THE_UNIT = {
    *("sampling_rate", "noise_multiplier", "epochs", "steps", "dataset_size", "batch_size"),
    *("max_batch", "participations", "separation"),
}


def button(
    label: str, *, action: str, pressed: bool | None = None, main: bool = False, due: bool = False
) -> Node:
    """A button for one of the page's actions. A `main` one stands out.

    The browser presses a `due` one itself, to finish what the viewer began. Its action must
    remove it.
    """
    marks = {"aria_pressed": _aria(pressed), "data_main": main, "data_due": due}
    return _button(label, data_kind="action", data_name=action, **marks)


def shortcut(label: str, choice: Choice, value: str) -> Node:
    """A button that stands out, and chooses one option, such as another tab."""
    return value_button(label, choice.name, value, main=True)


def value_button(
    label: str,
    name: str,
    value: str,
    *,
    pressed: bool | None = None,
    main: bool = False,
    due: bool = False,
    once: bool = False,
    **attributes: str | bool | None,
) -> Node:
    """A button that sends `value` to a setting or field. With `once`, a double click is one."""
    marks = {"aria_pressed": _aria(pressed), "data_main": main, "data_due": due, "data_once": once}
    return _button(label, data_kind="text", data_name=name, value=value, **marks, **attributes)


def copy_button() -> Node:
    """Copies the code in its card."""
    return _button("Copy", data_copy=True)


def download_button(label: str, name: str, media_type: str, content: str | bytes) -> Node:
    """The file travels inside the frame, so it needs no route and no token."""
    if isinstance(content, str):
        media_type, content = f"{media_type};charset=utf-8", content.encode()
    address = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    return element("a.button", label, href=address, download=name)


def coming_download(label: str, name: str) -> Node:
    """Stands where a `download_button` will be. A click on it saves the file once it is ready."""
    return element("a.button", label, href="", download=name, aria_busy=True)


def upload_button(label: str, *, folder: bool = False, main: bool = True) -> Node:
    """Sends files to the viewer's session, and then the action `UPLOADED`."""
    chooser = element(
        "input", type="file", multiple=True, webkitdirectory=folder, data_name=UPLOADED
    )
    return element("label.button.upload", label, chooser, data_main=main and not folder)


def file_button(label: str, purpose: str) -> Node:
    """Sends one file to the page's `Receiver` for that purpose."""
    chooser = element("input", type="file", data_name=UPLOADED, data_purpose=purpose)
    return element("label.button.upload", label, chooser)


def paste_button(label: str, purpose: str) -> Node:
    """Sends the text area in its card, as a `file_button` sends a file."""
    return _button(label, data_name=UPLOADED, data_purpose=purpose)


def switch(choice: Choice, state: State[Any]) -> Node:
    buttons = (
        _option(choice, value, aria_pressed=_aria(value == state.choices[choice.name]))
        for value in choice.options
    )
    return element("div.switch", *buttons, role="group", aria_label=choice.label)


def options(choice: Choice, state: State[Any], notes: Mapping[str, str]) -> Node:
    """A `switch` as a list, with a note beside each option."""
    buttons = (
        element(
            "button.button",
            element("b", label),
            element("span", notes[value]),
            type="button",
            value=value,
            aria_pressed=_aria(value == state.choices[choice.name]),
            data_kind="text",
            data_name=choice.name,
        )
        for value, label in choice.options.items()
    )
    return element("div.options", *buttons, role="group", aria_label=choice.label)


def tabs(choice: Choice, state: State[Any], content: Node) -> tuple[Node, Node]:
    """A row of tabs, and the panel of the one that is chosen. Arrow keys move along the row."""
    chosen = state.choices[choice.name]
    buttons = (
        _option(
            choice,
            value,
            role="tab",
            aria_selected=_aria(value == chosen),
            tabindex="0" if value == chosen else "-1",
        )
        for value in choice.options
    )
    return (
        element("div.tabs", *buttons, role="tablist", aria_label=choice.label),
        element("div.tab-panel", content, role="tabpanel", aria_label=choice.options[chosen]),
    )


def chooser(choice: Choice, state: State[Any]) -> Node:
    """A `switch` with its label and help."""
    row = element("div.control-row", element("span", choice.label), switch(choice, state))
    shown = choice.options[state.choices[choice.name]]
    help_text = element("p.help", choice.help, " ", _more(choice.name, state))
    return _control(choice.name, shown, [row], help_text)


def box(parameter: Parameter, state: State[Any], *, helped: bool = True) -> Node:
    """A number to type, with its slider if it has one. Unless `helped`, help is a tooltip."""
    name, parameter = parameter.name, _worded(parameter, state.scenario.words)
    more = _more(name, state) if helped else None
    value, example = state.choices[name], state.scenario.is_example(name)
    return number_box(parameter, value, name=name, helped=helped, more=more, example=example)


def number_box(
    parameter: Parameter,
    value: float,
    *,
    name: str,
    helped: bool = True,
    more: Child = None,
    example: bool = False,
) -> Node:
    """A `box` for the page's field `name`. `more` follows its help.

    An `example` value only shows through an empty box, so that the user can enter that very value.
    """
    text, identity = _typed(parameter, value), f"dp-{name}"
    entry = _entry(
        name,
        "" if example else text,
        placeholder=f"e.g. {text}" if example else None,
        id=identity,
        title=None if helped else parameter.help,
        aria_label=f"{parameter.label} value" if parameter.slider else parameter.label,
        aria_describedby=f"{identity}-help" if helped else None,
    )
    label = element("label", f"{parameter.label} ", element("i", parameter.symbol), for_=identity)
    rows = [
        element("div.control-row", label, entry),
        element("div", slider_for(parameter, value, name=name)) if parameter.slider else None,
    ]
    help_text = element("p.help", element("span", parameter.help, id=f"{identity}-help"), " ", more)
    return _control(name, text, rows, help_text if helped else None)


def text_box(name: str, label: str, text: str, help_text: str) -> Node:
    """A box for a setting that is not one number."""
    row = element("label.control-row", label, _entry(name, text))
    return _control(name, text, [row], element("p.help", help_text))


def line_box(rule: Line, text: str, placeholder: str = "") -> Node:
    """A box for the user's own words, which takes no more than `rule` can keep."""
    entry = _entry(rule.name, text, maxlength=rule.longest, placeholder=placeholder or None)
    return _control(rule.name, f"“{text}”", [element("label.line", rule.label, entry)], None)


def notes_box(name: str, label: str, text: str, *, longest: int, rows: int) -> Node:
    """A `line_box` for several lines."""
    area = element(
        "textarea.box", value=text, rows=rows, maxlength=longest, data_kind="text", data_name=name
    )
    return _control(name, "what it was", [element("label.line", label, area)], None)


def field(
    parameter: Parameter,
    value: float | None,
    *,
    name: str = "",
    owner: str = "",
    bare: bool = False,
    placeholder: str | None = None,
) -> Node:
    """A small box after its symbol, for a setting or for the page's field `name`."""
    entry = _entry(
        name or parameter.name,
        "" if value is None else _typed(parameter, value),
        placeholder=placeholder,
        title=f"{parameter.label}. {parameter.help}",
        aria_label=f"{owner} {parameter.label}".strip(),
    )
    return element("label.field", None if bare else parameter.symbol or parameter.label, entry)


def menu(choice: Choice, value: str, *, name: str, owner: str = "") -> Node:
    options = (element("option", label, value=option) for option, label in choice.options.items())
    label = f"{owner} {choice.label}".strip()
    return element(
        "select.menu", *options, value=value, aria_label=label, data_kind="text", data_name=name
    )


def slider_for(parameter: Parameter, value: float, *, name: str = "", owner: str = "") -> Node:
    return element(
        "input.slider",
        type="range",
        role="slider",
        min=0,
        max=slider.last_position(parameter),
        value=slider.position_of(parameter, value),
        aria_label=f"{owner} {parameter.symbol}" if owner else parameter.label,
        aria_valuetext=rounding.setting(value),
        data_kind="slider",
        data_name=name or parameter.name,
    )


def steps_box(state: State[Any]) -> Node:
    """Typing them sets the epochs."""
    steps, text = _worded(parameters.STEPS, state.scenario.words), f"{state.scenario.steps:,}"
    entry = _entry(
        steps.name,
        text,
        id="dp-steps",
        aria_label=steps.label,
        title=steps.help,
        data_testid="steps",
    )
    label = element("label", f"{steps.label} ", element("i", steps.symbol), for_="dp-steps")
    return _control(steps.name, text, [element("div.control-row", label, entry)], None)


def page_link(label: Child, page: str, state: State[Any], **instead: str) -> Node:
    """To another page. It holds every setting, for a viewer who opens it in a new tab."""
    return element("a", label, href=_url(page, state, **instead), data_page=True)


def _worded(parameter: Parameter, unit: Unit) -> Parameter:
    """In the unit's own words, unless it is about the records of one person."""
    if unit.is_record or parameter.name not in _ABOUT_THE_UNIT:
        return parameter
    help_text = parameter.help.partition(" With gradient accumulation")[0]
    return dataclasses.replace(parameter, label=unit.say(parameter.label), help=unit.say(help_text))


def _more(setting: str, state: State[Any]) -> Child:
    """A link to the setting's term. The keyboard skips these, and has one to the whole glossary."""
    if (term := TERM_OF_SETTING.get(setting)) is None:
        return None
    address = _url("learn", state, lesson=f"{GLOSSARY}:{term}")
    title = f"Glossary: {TERMS[term].title}"
    return element("a", "More", href=address, title=title, tabindex=-1, data_page=True)


def _url(page: str, state: State[Any], **instead: str) -> str:
    return f"{page}?{write_link(state.choices, **instead)}"


def _control(name: str, shown: str, rows: Sequence[Child], help_text: Child) -> Node:
    """The empty place before the help is for a refusal."""
    return element("div.control", *rows, None, help_text, data_control=name, data_shown=shown)


def _option(choice: Choice, value: str, **attributes: str | None) -> Node:
    label = choice.options[value]
    return _button(label, data_kind="text", data_name=choice.name, value=value, **attributes)


def _typed(parameter: Parameter, value: float) -> str:
    """Text that reads back: only counts may group their thousands."""
    text = rounding.setting(value)
    return text if parameter.counts_things else text.replace(",", "")


def _entry(name: str, text: str, maxlength: int = 100, **attributes: str | None) -> Node:
    return element(
        "input.box",
        type="text",
        value=text,
        maxlength=maxlength,
        autocomplete="off",
        spellcheck="false",
        data_kind="text",
        data_name=name,
        **attributes,
    )


def _button(label: str, **attributes: str | bool | None) -> Node:
    return element("button.button", label, type="button", **attributes)


def _aria(on: bool | None) -> str | None:
    return None if on is None else str(on).lower()
