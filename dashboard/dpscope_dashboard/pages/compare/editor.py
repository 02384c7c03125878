"""The two cards in which a viewer builds the baseline and the candidate."""

import dataclasses
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from dpscope.core.parameters import Parameter
from dpscope.measures.epsilon import loose_bounds
from dpscope_dashboard.pages.compare.comparing import epsilon_of
from dpscope_dashboard.pages.compare.settings import CANDIDATE, CompareState
from dpscope_dashboard.scenario.mechanism_spec import (
    KINDS,
    MAX_PARTS,
    REPEAT,
    MechanismSpec,
    MechanismSpecRule,
    Part,
)
from dpscope_dashboard.scenario.rules import BASELINE
from dpscope_dashboard.text.statement import NOT_COVERED, bounded
from dpscope_dashboard.ui.controls import button, field, menu, slider_for
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Field

_SIDES = (BASELINE, CANDIDATE)
_PARAMETERS = {rule for kind in KINDS.values() for rule in kind.defaults}


def both(state: CompareState) -> Node:
    return element("div.row", *(_card(state, side) for side in _SIDES))


def _card(state: CompareState, side: MechanismSpecRule) -> Node:
    spec: MechanismSpec = state.choices[side.name]
    top = element(
        "div.card-top",
        element(f"h2.{side.name}", side.label),
        element("span.detail", _epsilon(state, spec), data_testid=f"{side.name}-epsilon"),
        field(REPEAT, spec.repeat, name=f"{side.name}.repeat", owner=side.label),
        button("Add a part", action=f"{side.name}.add") if len(spec.parts) < MAX_PARTS else None,
        button("Pin to shortlist", action=f"{side.name}.pin"),
    )
    parts = (_part(state, side, place) for place in range(len(spec.parts)))
    return element("section.card.editor", top, *parts, aria_label=side.label)


def _part(state: CompareState, side: MechanismSpecRule, place: int) -> Node:
    parts = state.choices[side.name].parts
    part, prefix = parts[place], f"{side.name}.{place}"
    owner = f"{side.label} part {place + 1}" if len(parts) > 1 else side.label
    dial = KINDS[part.kind].dial
    slider = None
    if dial:
        track = slider_for(dial, part.settings[dial], name=f"{prefix}.{dial.name}", owner=owner)
        slider = element("div.field.dial", dial.symbol, track)
    fields = [
        field(rule, value, name=f"{prefix}.{rule.name}", owner=owner)
        for rule, value in part.settings.items()
    ]
    return element(
        "div.part",
        menu(side.kinds, part.kind, name=f"{prefix}.kind", owner=owner),
        element(
            "div.fields", *fields or [element("span.detail", state.scenario.as_part.describe())]
        ),
        button("Remove", action=f"{prefix}.remove") if len(parts) > 1 else None,
        slider,
    )


def _epsilon(state: CompareState, spec: MechanismSpec) -> str:
    try:
        mechanism = state.scenario.built(spec)
    except ValueError:
        return NOT_COVERED
    loose = " (may be loose)" if loose_bounds(mechanism, delta=state.scenario.delta) else ""
    return bounded(epsilon_of(mechanism, state.scenario)) + loose


def _with(state: CompareState, side: str, **changes: Any) -> CompareState:
    return state.changed(**{side: dataclasses.replace(state.choices[side], **changes)})


def _edit(
    side: str, place: int, edit: Callable[[Part], list[Part]], state: CompareState
) -> CompareState:
    parts = state.choices[side].parts
    if place >= len(parts):
        raise ValueError(f"The {side} has no part {place + 1}.")
    return _with(state, side, parts=(*parts[:place], *edit(parts[place]), *parts[place + 1 :]))


def _set(side: str, place: int, rule: Parameter, state: CompareState, value: float) -> CompareState:
    return _edit(side, place, lambda part: [part.changed(rule, value)], state)


def _choose(side: str, place: int, state: CompareState, kind: str) -> CompareState:
    part = state.scenario.as_part if kind == "dpsgd" else Part.of(kind)
    return _edit(side, place, lambda _: [part], state)


def _repeat(side: str, state: CompareState, count: float) -> CompareState:
    return _with(state, side, repeat=int(count))


def _add(side: str, state: CompareState) -> CompareState:
    """A copy of the last part, which is the usual start of a new phase."""
    spec = state.choices[side]
    return _with(state, side, parts=(*spec.parts, state.scenario.resolved(spec).parts[-1]))


def _pin(side: str, state: CompareState) -> CompareState:
    entry = state.scenario.resolved(state.choices[side])
    known = any(
        dataclasses.replace(each, accuracy=None) == entry for each in state.settings.shortlist
    )
    shortlist = state.settings.shortlist if known else (*state.settings.shortlist, entry)
    return state.changed(shortlist=shortlist, compare_tab="shortlist")


ACTIONS: dict[str, Callable[[CompareState], CompareState]] = {}
FIELDS: dict[str, Field] = {}
for _side in _SIDES:
    _name = _side.name
    ACTIONS |= {f"{_name}.add": partial(_add, _name), f"{_name}.pin": partial(_pin, _name)}
    FIELDS[f"{_name}.repeat"] = Field(REPEAT, partial(_repeat, _name))
    for _place in range(MAX_PARTS):
        ACTIONS[f"{_name}.{_place}.remove"] = partial(_edit, _name, _place, lambda _: [])
        FIELDS[f"{_name}.{_place}.kind"] = Field(_side.kinds, partial(_choose, _name, _place))
    for _place, _rule in itertools.product(range(MAX_PARTS), _PARAMETERS):
        FIELDS[f"{_name}.{_place}.{_rule.name}"] = Field(_rule, partial(_set, _name, _place, _rule))
