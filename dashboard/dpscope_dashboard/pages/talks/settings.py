"""Which talk is open, at which step, and whether it is being presented."""

import re
import reprlib
from dataclasses import dataclass
from typing import NamedTuple

from dpscope.core.parameters import Choice
from dpscope_dashboard.scenario.settings import Settings, stored
from dpscope_dashboard.scenario.talk import MOST_STEPS
from dpscope_dashboard.ui.state import State

OWN = "own"
TAB = Choice(
    name="talk_tab",
    label="Talk",
    options={
        "lecture": "50-minute introduction",
        "briefing": "10-minute briefing",
        OWN: "Your talk",
    },
)


class Position(NamedTuple):
    number: int = 1
    presenting: bool = False

    def __str__(self) -> str:
        return f"{self.number}:present" if self.presenting else str(self.number)


class _PositionRule:
    name, label = "talk_step", "Step"

    def check(self, value: object) -> Position:
        found = re.fullmatch(r"([1-9][0-9]?)(:present)?", str(value))
        if not found or int(found[1]) > MOST_STEPS:
            raise ValueError(
                f"{self.name} must be a step from 1 to {MOST_STEPS}, with or without “:present”, "
                f"got {reprlib.repr(str(value))}."
            )
        return Position(int(found[1]), bool(found[2]))

    parse = check


POSITION, FIRST = _PositionRule(), Position()


@dataclass(frozen=True, kw_only=True)
class TalkSettings(Settings):
    talk_tab: str = stored(TAB, "lecture", since=4)
    talk_step: Position = stored(POSITION, FIRST, since=4, place=lambda at: at.presenting)


TalkState = State[TalkSettings]
