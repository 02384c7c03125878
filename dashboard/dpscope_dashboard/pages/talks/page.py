"""A talk's steps, the one that is chosen, and what can be done with the talk."""

import json
import re

from dpscope_dashboard.pages.talks import collecting, editing
from dpscope_dashboard.pages.talks.editing import EDIT, STEP_NOTES, STEP_TITLE, TALK_TITLE
from dpscope_dashboard.pages.talks.own_talk import OwnTalk, number_of, talk_of
from dpscope_dashboard.pages.talks.presenter import presenter
from dpscope_dashboard.pages.talks.settings import (
    OWN,
    POSITION,
    TAB,
    Position,
    TalkSettings,
    TalkState,
)
from dpscope_dashboard.scenario.rules import OWN_NAME
from dpscope_dashboard.scenario.talk import NOTES, Step, Talk
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import (
    download_button,
    file_button,
    line_box,
    notes_box,
    tabs,
    value_button,
)
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.page import Page

_KEYS = "← and → turn the steps, N shows the notes, and Esc leaves. Every control stays live."
_PRIVATE = (
    "This view rests on something that you uploaded or typed in, which a talk does not hold. Save "
    "the scenario on the Brief page, and open it before you present. The handout shows the "
    "view’s figures, and no record."
)


def header(state: TalkState) -> Node:
    line = "Put views of any page in order, with notes, and present them live."
    return element("header.header", element("h1", "What will you show?"), element("p.lesson", line))


def controls(state: TalkState) -> Node:
    talk, is_own = talk_of(state), state.settings.talk_tab == OWN
    own = state.session.begun(OwnTalk) or OwnTalk()
    name = re.sub(r"\W+", "-", talk.title).strip("-") or "talk"
    giving = [
        _present("Present", 1, main=True),
        element("p.detail", _KEYS),
        element(
            "button.button", "Make a handout", type="button", data_handout=_handout(talk, name)
        ),
        download_button("Save the talk", f"{name}.json", "application/json", talk.text),
    ]
    return element(
        "section.card.controls.talk-tools",
        line_box(TALK_TITLE, talk.title) if is_own else element("h2", talk.title),
        element("div", *(giving if talk.steps else [])),
        file_button("Open a talk", "talk"),
        _edit("Start a new talk", "clear") if is_own and talk.steps else None,
        None if is_own else _edit("Edit a copy", "copy"),
        _edit("Undo the last edit", "undo") if is_own and own.earlier else None,
        element("p.detail", "Your talk lasts as long as this tab. Save it to keep it.")
        if is_own
        else None,
        aria_label="The talk",
    )


def body(state: TalkState) -> Node:
    talk, number, is_own = talk_of(state), number_of(state), state.settings.talk_tab == OWN
    entries = (
        element(
            "li",
            value_button(
                f"{place}. {step.title or state.titles.get(step.page, '')}",
                POSITION.name,
                str(place),
                aria_current=place == number,
            ),
        )
        for place, step in enumerate(talk.steps, 1)
    )
    steps = panel("Steps", element("ol.steps", *entries), _adding(state) if is_own else None)
    chosen = _chosen(state, talk.steps[number - 1], number) if number else None
    content = element("div.talk", steps, chosen)
    return element("div.answers.talks", *tabs(TAB, state, content), presenter(state))


def _adding(state: TalkState) -> Node:
    if (own := state.session.begun(OwnTalk)) and own.collecting:
        button = value_button("Stop adding", collecting.COLLECT, "", once=True)
        note = "Go to any page, set it up, and press “Add this view” in the bar at its foot."
    else:
        button = value_button("Add views", collecting.COLLECT, "yes", main=True, once=True)
        note = "This puts a bar on every page, which adds what you see there as a step."
    return element("div.adding", button, element("p", note))


def _chosen(state: TalkState, step: Step, number: int) -> Node:
    title = f"Step {number}, from {state.titles.get(step.page, step.page)}"
    parts: list[Child] = [element("p.step-title", step.title), element("p.written", step.notes)]
    if state.settings.talk_tab == OWN:
        moves = _edit("Move up", "earlier"), _edit("Move down", "later"), _edit("Remove", "remove")
        parts = [
            line_box(STEP_TITLE, step.title),
            notes_box(STEP_NOTES, NOTES.label, step.notes, longest=NOTES.longest, rows=8),
            element("div.switch", *moves),
            element("p.detail", "To change its view, present it and press “Keep these settings”."),
        ]
    warning = element("p.warning", _PRIVATE) if _is_private(step) else None
    return panel(title, *parts, warning, tool=_present("Present from here", number))


def _present(label: str, number: int, *, main: bool = False) -> Node:
    position = str(Position(number, presenting=True))
    return value_button(label, POSITION.name, position, main=main, data_full_screen=True)


def _edit(label: str, edit: str) -> Node:
    return value_button(label, EDIT.name, edit, once=edit in ("remove", "copy", "clear"))


def _is_private(step: Step) -> bool:
    return bool(re.search(f"{OWN_NAME}|audited=table-", step.link))


def _handout(talk: Talk, name: str) -> str:
    """What the browser needs to draw it."""
    steps = [{**vars(step), "private": _is_private(step)} for step in talk.steps]
    return json.dumps({"file": f"{name}.html", "title": talk.title or "A talk", "steps": steps})


PAGE = Page(
    title="Talks",
    group="Teach",
    settings=TalkSettings,
    header=header,
    body=body,
    controls=controls,
    fields=editing.FIELDS,
    receivers=editing.RECEIVERS,
    work=OwnTalk,
    companion=collecting.COMPANION,
)
