"""The viewer's own talk with its earlier versions, and which talk and step are on show."""

import functools
from typing import Any, Self

from dpscope_assets import ASSETS
from dpscope_dashboard.pages.talks.settings import OWN, TalkState
from dpscope_dashboard.scenario.talk import Talk, read_talk
from dpscope_dashboard.session.page_work import KeptWork

MOST_UNDOS = 50


class OwnTalk(KeptWork):
    key = "talk"

    def __init__(self) -> None:
        self.talk = Talk()
        self.earlier: list[Talk] = []
        self.collecting = False
        """Whether the other pages offer to add their view."""
        self.title = self.notes = ""
        """Of the next view to be added."""

    def revise(self, talk: Talk) -> None:
        if talk != self.talk:
            self.earlier, self.talk = [*self.earlier, self.talk][-MOST_UNDOS:], talk

    def undo(self) -> None:
        if self.earlier:
            self.talk = self.earlier.pop()

    @property
    def left_out(self) -> str:
        return "your talk, which has a file of its own" if self.talk.steps else ""

    def saved(self) -> dict[str, Any]:
        return {"file": self.talk.text, "collecting": self.collecting}

    @classmethod
    def opened(cls, saved: Any) -> Self:
        match saved:
            case {"file": str(text), "collecting": bool(collecting)}:
                own = cls()
                own.talk, own.collecting = read_talk(text.encode()), collecting
                return own
        raise ValueError("its talk is damaged.")

    def take_in(self, opened: Self) -> None:
        if self.talk == Talk():
            self.talk, self.collecting = opened.talk, opened.collecting
        else:
            self.revise(opened.talk)


@functools.cache
def shipped(name: str) -> Talk:
    return read_talk((ASSETS / "talks" / f"{name}.json").read_bytes())


def talk_of(state: TalkState) -> Talk:
    if state.settings.talk_tab != OWN:
        return shipped(state.settings.talk_tab)
    return (state.session.begun(OwnTalk) or OwnTalk()).talk


def number_of(state: TalkState) -> int:
    """The step on show, from 1. It is 0 in an empty talk."""
    return min(state.settings.talk_step.number, len(talk_of(state).steps))
