"""The way through the course, and each lesson's own controls."""

import functools
from typing import Any

from dpscope.core.parameters import SEED, Choice, Parameter
from dpscope_dashboard.pages.learn import exercising
from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.pages.learn.settings import LESSON, LearnState, Place
from dpscope_dashboard.text.glossary import GLOSSARY
from dpscope_dashboard.ui.controls import copy_button, menu, number_box, value_button
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import AnyText, Field
from dpscope_dashboard.ui.run_controls import helped_heading

_ORDER = list(LESSONS)
_CONTENTS = Choice(
    name=LESSON.name,
    label=LESSON.label,
    options={
        name: lesson.title if name == GLOSSARY else f"{number}. {lesson.title}"
        for number, (name, lesson) in enumerate(LESSONS.items(), 1)
    },
)


def go_to(label: str, place: str, *, current: bool = False) -> Node:
    return value_button(label, LESSON.name, place, aria_current=current)


def turner(place: Place) -> Node:
    """The course is a ring, so that neither button goes away under the keyboard's focus."""
    at = _ORDER.index(place.name)
    previous, following = (_ORDER[(at + step) % len(_ORDER)] for step in (-1, 1))
    turns = go_to("Previous", previous), go_to("Next", following)
    return element("div.examples", exercising.opener(place), _short_link(place), *turns)


def _short_link(place: Place) -> Node:
    """The browser writes the whole address, because only it knows the server's name."""
    address = element("code.code", data_address=f"learn?{LESSON.name}={place.short}")
    return element(
        "details.short-link",
        element("summary.button", "Short link"),
        element("div.card", address, copy_button()),
    )


def sidebar(state: LearnState) -> Node:
    """The list of lessons gives way to a menu on a narrow screen."""
    place = state.settings.lesson
    entries = (
        go_to(label, name, current=name == place.name) for name, label in _CONTENTS.options.items()
    )
    parts = []
    if place.name != GLOSSARY:
        parts = [helped_heading("Try it", state)]
        parts += [_control(place, rule) for rule, _ in LESSONS[place.name].controls.values()]
        seed = element("span.detail", f"Seed {place[SEED.name]}")
        parts.append(element("div.control-row", _draw_button(), seed))
    return element(
        "section.card.controls.course",
        menu(_CONTENTS, place.name, name=LESSON.name),
        element("div.trying", *parts),
        element("nav.contents", *entries, aria_label="Lessons"),
        aria_label="The course",
    )


def _draw_button() -> Node:
    """It is an input and no action, because a new seed is no change that needs a notice."""
    return value_button("Draw again", "draw", "")


def _draw_again(state: LearnState, _: str) -> LearnState:
    place = state.settings.lesson
    if place.name == GLOSSARY:
        return state
    return state.changed(lesson=place.changed(seed=(place[SEED.name] + 1) % SEED.high))


def _go_to(state: LearnState, text: str) -> LearnState:
    """The bare name of the lesson that is open leaves its controls as they are."""
    is_open = text == state.settings.lesson.name
    return state if is_open else state.changed(lesson=LESSON.parse(text))


def _control(place: Place, rule: Parameter | Choice) -> Node:
    name, value = _field_name(place.name, rule.name), place[rule.name]
    if isinstance(rule, Parameter):
        return number_box(rule, value, name=name)
    return element("label.control.choice", element("b", rule.label), menu(rule, value, name=name))


def _field_name(lesson: str, control: str) -> str:
    return f"{lesson}-{control}"


def _set(lesson: str, control: str, state: LearnState, value: Any) -> LearnState:
    """A change that arrives after the viewer has left its lesson is dropped."""
    place = state.settings.lesson
    if place.name != lesson:
        return state
    return state.changed(lesson=exercising.after_a_move(place.changed(**{control: value})))


FIELDS = {
    _field_name(name, control): Field(rule, functools.partial(_set, name, control))
    for name, lesson in LESSONS.items()
    for control, (rule, _) in lesson.controls.items()
} | {LESSON.name: Field(AnyText(), _go_to), "draw": Field(AnyText(), _draw_again)}
