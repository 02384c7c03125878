"""What the browser can ask for, and what each request does to a page's state."""

import re
import reprlib
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import parse_qs

from dpscope.core.parameters import BATCH_SIZE, STEPS, Choice, Parameter
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.link import read_link, read_values
from dpscope_dashboard.ui import slider, uploads, waiting
from dpscope_dashboard.ui.controls import UPLOADED
from dpscope_dashboard.ui.page import Action, Field, Page
from dpscope_dashboard.ui.state import State

ACCEPT_LINK = "accept-link"


class Change(NamedTuple):
    kind: str
    """One of:

    - "text": a typed or chosen value of the input `name`
    - "slider": a position of its slider
    - "action": a press of the button `name`
    - "settings" or "undo": several settings at once, as a query string
    - "history": the link that Back or Forward led to
    """
    name: str
    value: str

    def only_looks(self, choices: Choices) -> bool:
        """Whether it only moves to another tab, lesson or entry of the browser's history."""
        setting = choices.settings.get(self.name) if self.kind == "text" else None
        is_move = setting is not None and (self.name.endswith("_tab") or setting.place is not None)
        return is_move or self.kind == "history"


def meaning(change: Change, page: Page[Any], opening: Choices) -> Action:
    """Raise `ValueError` for a change that no control of the page could have sent."""
    kind, name, text = change
    if kind in ("settings", "undo"):
        return partial(_set_all, text)
    if kind == "history":
        return partial(_return_to, text, opening)
    if kind == "action":
        own: dict[str, Action] = {
            ACCEPT_LINK: lambda state: state,
            UPLOADED: partial(uploads.claim, text),
        }
        if action := own.get(name) or page.actions.get(name) or waiting.ACTIONS.get(name):
            return action
    elif field := page.fields.get(name) or _plain_field(name, opening):
        rule, apply = field
        if kind == "text":
            if isinstance(rule, Choice):
                rule.check(text)
            return lambda state: apply(state, rule.parse(text))
        if kind == "slider" and isinstance(rule, Parameter):
            if not re.fullmatch(r"\d{1,9}", text):
                raise ValueError(f"The slider for {name} has no position {reprlib.repr(text)}.")
            value = slider.value_at(rule, int(text))
            return lambda state: apply(state, value)
    raise ValueError(f"There is no {reprlib.repr(kind)} named {reprlib.repr(name)}.")


def _plain_field(key: str, opening: Choices) -> Field | None:
    for derived in (BATCH_SIZE, STEPS):
        if key == derived.name:
            return Field(derived, lambda state, value: state.changed(**{key: value}))
    if setting := opening.settings.get(key):
        return Field(setting.rule, lambda state, value: state.changed(**{setting.field: value}))
    return None


def _set_all(query: str, state: State[Any]) -> State[Any]:
    rules = {key: setting.rule for key, setting in state.choices.settings.items()}
    values, problems = read_values(parse_qs(query, keep_blank_values=True), rules)
    if problems:
        raise ValueError(problems[0])
    return state.with_choices(state.choices.replaced(values))


def _return_to(link: str, opening: Choices, state: State[Any]) -> State[Any]:
    """Take from an earlier link only where the viewer was, such as the lesson, and not the run."""
    earlier, problems = read_link(link, opening)
    if problems or not link:
        return state
    places = {key: earlier[key] for key, setting in opening.settings.items() if setting.place}
    return state.with_choices(state.choices.replaced(places))
