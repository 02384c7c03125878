"""The bar that adds the view of any other page to the viewer's talk."""

import dataclasses
from typing import Any

from dpscope.records.messages import counted
from dpscope_dashboard.pages.talks.editing import PAGE_NAME, view_link
from dpscope_dashboard.pages.talks.own_talk import OwnTalk
from dpscope_dashboard.pages.talks.settings import OWN
from dpscope_dashboard.scenario.rules import MAX_TITLE, Line
from dpscope_dashboard.scenario.talk import NOTES, TITLE, Step
from dpscope_dashboard.ui.controls import line_box, notes_box, value_button
from dpscope_dashboard.ui.nodes import Child, Node, element, walk
from dpscope_dashboard.ui.page import AnyText, Companion, Field
from dpscope_dashboard.ui.state import State

COLLECT = "talk-collect"
_TITLE = dataclasses.replace(TITLE, name="view-title", label="Step’s title")
_NOTES = "view-notes"
_ADD = Line(name="talk-add", label="View", longest=2 * MAX_TITLE)
"""The page's name, a space, and the title that stands in for an empty one."""


def _bar(state: State[Any], page: str, header: Node) -> Child:
    own = state.session.begun(OwnTalk)
    if own is None or not own.collecting or page == PAGE_NAME:
        return None
    heading = next(node for node in walk(header) if node["tag"] == "h1")["children"][0][:MAX_TITLE]
    count = f"Your talk has {counted(len(own.talk.steps), 'step')}"
    return element(
        "section.card.collecting",
        line_box(_TITLE, own.title, heading),
        notes_box(_NOTES, "Notes", own.notes, longest=NOTES.longest, rows=1),
        value_button("Add this view", _ADD.name, f"{page} {heading}", main=True, once=True),
        element("span", count, role="status", data_testid="collected"),
        value_button("Stop adding", COLLECT, "", once=True),
        aria_label="Add to your talk",
    )


def _add(state: State[Any], view: str) -> State[Any]:
    own, (page, _, heading) = state.session.work(OwnTalk), view.partition(" ")
    if page not in state.titles.keys() - {PAGE_NAME}:
        raise ValueError("That page cannot be a step.")
    title = own.title or TITLE.check(heading)
    step = Step(title=title, notes=own.notes, page=page, link=view_link(state.choices))
    own.revise(dataclasses.replace(own.talk, steps=(*own.talk.steps, step)))
    own.title = own.notes = ""
    return state.changed(talk_tab=OWN)


def _setter(name: str) -> Any:
    def apply(state: State[Any], value: str) -> State[Any]:
        setattr(state.session.work(OwnTalk), name, value)
        return state

    return apply


def _collect(state: State[Any], on: str) -> State[Any]:
    state.session.work(OwnTalk).collecting = bool(on)
    return state


COMPANION = Companion(
    _bar,
    {
        _TITLE.name: Field(_TITLE, _setter("title")),
        _NOTES: Field(NOTES, _setter("notes")),
        _ADD.name: Field(_ADD, _add),
        COLLECT: Field(AnyText(), _collect),
    },
)
