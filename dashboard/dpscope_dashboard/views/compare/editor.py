"""The two cards in which a viewer builds the baseline and the candidate."""

import dataclasses
import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from dpscope.core.parameters import Parameter
from dpscope.measures.epsilon import loose_bounds
from dpscope_dashboard.live.controls import button, field, menu, slider_for
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import Field
from dpscope_dashboard.state.recipes import KINDS, MAX_PARTS, REPEAT, Part, Recipe, RecipeRule
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import BASELINE, CANDIDATE
from dpscope_dashboard.wording.statements import NOT_COVERED, bounded
from dpscope_dashboard.work.comparing import epsilon_of

_SIDES = (BASELINE, CANDIDATE)
_PARAMETERS = {rule for kind in KINDS.values() for rule in kind.defaults}


def both(scenario: Scenario) -> Node:
    return element("div.row", *(_card(scenario, side) for side in _SIDES))


def _card(scenario: Scenario, side: RecipeRule) -> Node:
    recipe: Recipe = getattr(scenario, side.name)
    top = element(
        "div.card-top",
        element(f"h2.{side.name}", side.label),
        element("span.detail", _epsilon(scenario, recipe), data_testid=f"{side.name}-epsilon"),
        field(REPEAT, recipe.repeat, name=f"{side.name}.repeat", owner=side.label),
        button("Add a part", action=f"{side.name}.add") if len(recipe.parts) < MAX_PARTS else None,
        button("Pin to shortlist", action=f"{side.name}.pin"),
    )
    parts = (_part(scenario, side, place) for place in range(len(recipe.parts)))
    return element("section.card.editor", top, *parts, aria_label=side.label)


def _part(scenario: Scenario, side: RecipeRule, place: int) -> Node:
    parts = getattr(scenario, side.name).parts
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
        element("div.fields", *fields or [element("span.detail", scenario.as_part.describe())]),
        button("Remove", action=f"{prefix}.remove") if len(parts) > 1 else None,
        slider,
    )


def _epsilon(scenario: Scenario, recipe: Recipe) -> str:
    try:
        mechanism = scenario.built(recipe)
    except ValueError:
        return NOT_COVERED
    loose = " (may be loose)" if loose_bounds(mechanism, delta=scenario.delta) else ""
    return bounded(epsilon_of(mechanism, scenario)) + loose


def _with(scenario: Scenario, side: str, **changes: Any) -> Scenario:
    return scenario.changed(**{side: dataclasses.replace(getattr(scenario, side), **changes)})


def _edit(
    side: str, place: int, edit: Callable[[Part], list[Part]], scenario: Scenario
) -> Scenario:
    parts = getattr(scenario, side).parts
    if place >= len(parts):
        raise ValueError(f"The {side} has no part {place + 1}.")
    return _with(scenario, side, parts=(*parts[:place], *edit(parts[place]), *parts[place + 1 :]))


def _set(side: str, place: int, rule: Parameter, scenario: Scenario, value: float) -> Scenario:
    return _edit(side, place, lambda part: [part.changed(rule, value)], scenario)


def _choose(side: str, place: int, scenario: Scenario, kind: str) -> Scenario:
    part = scenario.as_part if kind == "dpsgd" else Part.of(kind)
    return _edit(side, place, lambda _: [part], scenario)


def _repeat(side: str, scenario: Scenario, count: float) -> Scenario:
    return _with(scenario, side, repeat=int(count))


def _add(side: str, scenario: Scenario) -> Scenario:
    """A copy of the last part, which is the usual start of a new phase."""
    recipe = getattr(scenario, side)
    return _with(scenario, side, parts=(*recipe.parts, scenario.resolved(recipe).parts[-1]))


def _pin(side: str, scenario: Scenario) -> Scenario:
    entry = scenario.resolved(getattr(scenario, side))
    known = any(dataclasses.replace(each, accuracy=None) == entry for each in scenario.shortlist)
    shortlist = scenario.shortlist if known else (*scenario.shortlist, entry)
    return scenario.changed(shortlist=shortlist, compare_tab="shortlist")


ACTIONS: dict[str, Callable[[Scenario], Scenario]] = {}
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
