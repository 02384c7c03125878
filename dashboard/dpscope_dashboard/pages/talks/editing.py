"""The changes that a viewer can make to their talk, and moving through any talk."""

import dataclasses
from collections.abc import Callable
from typing import Any

from dpscope.core.documents import MAX_BYTES
from dpscope.core.parameters import Choice
from dpscope.records.messages import shortened
from dpscope_dashboard.pages.talks.own_talk import OwnTalk, number_of, talk_of
from dpscope_dashboard.pages.talks.settings import FIRST, OWN, TAB, Position, TalkState
from dpscope_dashboard.scenario import talk as talks
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.link import MAX_LENGTH, read_link, write_link
from dpscope_dashboard.scenario.rules import Line
from dpscope_dashboard.scenario.talk import Step, Talk, read_talk
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.upload import Files
from dpscope_dashboard.ui.page import Arrival, Field, Receiver
from dpscope_dashboard.ui.state import State

PAGE_NAME = "talks"
TALK_TITLE = dataclasses.replace(talks.TITLE, name="talk-title", label="The talk’s title")
STEP_TITLE = dataclasses.replace(talks.TITLE, name="step-title")
STEP_NOTES = "step-notes"
STEP_VIEW = Line(name="step-view", label="View", longest=MAX_LENGTH)
TURN = Choice(
    name="talk-turn",
    label="Turn",
    options={key: key for key in ("previous", "next", "first", "last", "leave")},
)
EDIT = Choice(
    name="talk-edit",
    label="Edit",
    options={key: key for key in ("earlier", "later", "remove", "undo", "copy", "clear")},
)


def opening_of(state: State[Any]) -> Choices:
    return Choices.opening(*map(type, state.choices.groups[1:]))


def view_link(choices: Choices) -> str:
    """Without this page's own settings, which say nothing about a view."""
    return write_link(choices.replaced({TAB.name: choices.defaults[TAB.name], "talk_step": FIRST}))


def _revised(state: TalkState, **changes: Any) -> TalkState:
    own = state.session.work(OwnTalk)
    own.revise(dataclasses.replace(own.talk, **changes))
    return state


def _with_steps(state: TalkState, change: Callable[[list[Step], int], int]) -> TalkState:
    """`change` alters the list at a place, and returns the place to show next."""
    if state.settings.talk_tab != OWN or not (steps := list(talk_of(state).steps)):
        return state
    place = change(steps, number_of(state) - 1)
    position = state.settings.talk_step._replace(number=max(min(place + 1, len(steps)), 1))
    return _revised(state, steps=tuple(steps)).changed(talk_step=position)


def _set(key: str, state: TalkState, text: str) -> TalkState:
    def change(steps: list[Step], place: int) -> int:
        steps[place] = dataclasses.replace(steps[place], **{key: text})
        return place

    return _with_steps(state, change)


def _keep_view(state: TalkState, link: str) -> TalkState:
    choices, problems = read_link(link, opening_of(state))
    if problems:
        raise ValueError(problems[0])
    return _set("link", state, view_link(choices))


def _edit(state: TalkState, edit: str) -> TalkState:
    def change(steps: list[Step], place: int) -> int:
        step = steps.pop(place)
        if edit != "remove":
            place = max(place - 1, 0) if edit == "earlier" else place + 1
            steps.insert(place, step)
        return place

    own = state.session.work(OwnTalk)
    if edit == "undo":
        own.undo()
    elif edit in ("copy", "clear"):
        own.revise(talk_of(state) if edit == "copy" else Talk())
    else:
        return _with_steps(state, change)
    return state.changed(talk_tab=OWN)


def _turn(state: TalkState, turn: str) -> TalkState:
    """A key that was pressed just before leaving does not come back into the talk."""
    number, last = number_of(state), len(talk_of(state).steps)
    if not state.settings.talk_step.presenting:
        return state
    wanted = {"previous": number - 1, "next": number + 1, "first": 1, "last": last}.get(
        turn, number
    )
    return state.changed(talk_step=Position(max(min(wanted, last), 1), turn != "leave"))


def _read(files: Files, _: Session) -> Arrival:
    name, content = files[0]
    refusal = f"Cannot open the talk {shortened(repr(name))}"
    try:
        talk = read_talk(content)
    except ValueError as error:
        raise ValueError(f"{refusal}: {error}") from None

    def apply(state: TalkState) -> TalkState:
        try:
            talk.check_views(state.titles.keys() - {PAGE_NAME}, opening_of(state))
        except ValueError as error:
            raise ValueError(f"{refusal}: {error}") from None
        state.session.work(OwnTalk).revise(talk)
        return state.changed(talk_tab=OWN)

    return Arrival(apply)


FIELDS = {
    TALK_TITLE.name: Field(TALK_TITLE, lambda state, text: _revised(state, title=text)),
    STEP_TITLE.name: Field(STEP_TITLE, lambda state, text: _set("title", state, text)),
    STEP_NOTES: Field(talks.NOTES, lambda state, text: _set("notes", state, text)),
    STEP_VIEW.name: Field(STEP_VIEW, _keep_view),
    TURN.name: Field(TURN, _turn),
    EDIT.name: Field(EDIT, _edit),
}
RECEIVERS = {
    "talk": Receiver(_read, 2 * MAX_BYTES, f"A talk takes at most {MAX_BYTES // 2**20} MiB.")
}
