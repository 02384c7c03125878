"""A talk on the whole screen. The browser draws each step's own page inside it."""

from typing import Any

from dpscope_dashboard.pages.talks.editing import STEP_VIEW, TURN
from dpscope_dashboard.pages.talks.own_talk import number_of, talk_of
from dpscope_dashboard.pages.talks.settings import OWN, TalkState
from dpscope_dashboard.ui.controls import value_button
from dpscope_dashboard.ui.nodes import Child, Node, element


def presenter(state: TalkState) -> Child:
    talk, number = talk_of(state), number_of(state)
    if not state.settings.talk_step.presenting or not number:
        return None
    step = talk.steps[number - 1]
    notes = element(
        "details.speaker-notes",
        element("summary.button", "Notes", data_keys="n N", title="N"),
        element("p.card.written", step.notes or "This step has no notes."),
    )
    keep = value_button("Keep these settings", STEP_VIEW.name, "", data_sends_view=True)
    tools = element(
        "div.stage-tools",
        keep if state.settings.talk_tab == OWN else None,
        notes,
        element(
            "button.button", "Full screen", type="button", data_full_screen=True, data_keys="f F"
        ),
        _turn("←", "previous", "ArrowLeft PageUp", aria_label="Previous step"),
        element("span", f"{number} of {len(talk.steps)}", data_testid="position"),
        _turn("→", "next", "ArrowRight PageDown", aria_label="Next step"),
        _turn("Leave", "leave", "Escape"),
        _turn("First step", "first", "Home", hidden=True),
        _turn("Last step", "last", "End", hidden=True),
    )
    title = element("h1", step.title or state.titles.get(step.page, ""), aria_live="polite")
    shown = {"data_step": str(number), "data_view": step.page, "data_link": step.link}
    view = element("div.step-view", **shown, tabindex=0, autofocus=True)
    stage = element("div.stage", element("div.stage-top", title, tools), view)
    return element("dialog.presenter", stage, aria_label=talk.title or "Your talk")


def _turn(label: str, turn: str, keys: str, **attributes: Any) -> Node:
    return value_button(label, TURN.name, turn, data_keys=keys, **attributes)
