"""How many records the viewer's table is about, and how many values each has."""

import re

from dpscope.core.parameters import Choice
from dpscope.leakage import channels
from dpscope_dashboard.pages.design.designing import own_mechanism, own_version
from dpscope_dashboard.pages.design.own_mechanism import OwnTable
from dpscope_dashboard.pages.design.settings import DesignState
from dpscope_dashboard.pages.design.sidebar import take_up
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import button, menu
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Field

_NAME = "table-shape"
_ORDER = (
    "Unless labels spell out the datasets, the last record changes fastest down the rows: 00, 01, "
    "10, 11. A record is all that one person gives. Splitting it in two can understate the leakage."
)


class SizesRule:
    """How many values each record has, as in "2, 3"."""

    name, label = "values", "Values"

    def check(self, value: object) -> tuple[int, ...]:
        low, high = channels.RECORD_SIZE.low, channels.RECORD_SIZE.high
        counts = re.split(r"[\s,;x×]+", str(value).strip())
        if not all(re.fullmatch("[0-9]", count) and low <= int(count) <= high for count in counts):
            raise ValueError(f"A record has {low} to {high} values. Write 3, or 2, 3 for two.")
        return tuple(map(int, counts))

    parse = check


def sizes_text(sizes: tuple[int, ...]) -> str:
    return ", ".join(map(str, sizes))


def shape_menu(table: OwnTable) -> Node:
    options = {} if table.sizes else {"": "Choose…"}
    for sizes, reading in table.shapes.items():
        is_shorter = len(reading.channel) < len(next(iter(table.shapes.values())).channel)
        remark = ", below a header of numbers" if is_shorter else ""
        options[sizes_text(sizes)] = channels.shape_in_words(sizes) + remark
    choice = Choice(name=_NAME, label="The rows stand for", options=options)
    chosen = menu(choice, sizes_text(table.sizes or ()), name=_NAME)
    return element("label.field.shape", choice.label, chosen)


def question(table: OwnTable) -> Node:
    notes = next(iter(table.shapes.values())).notes
    return panel(
        "How many records, and how many values has each?",
        shape_menu(table),
        element("p.sentence", _ORDER),
        element("p.assumptions", " ".join(notes)),
        tool=button("Forget it", action="forget-table"),
    )


def _reshape(state: DesignState, sizes: tuple[int, ...]) -> DesignState:
    source = own_version(state)
    changed = take_up(state, source.reshaped(sizes))
    if not source.is_saveable:  # Its shape was open, and now has an answer.
        own_mechanism(state).remove(source)
    return changed


FIELDS = {_NAME: Field(SizesRule(), _reshape)}
