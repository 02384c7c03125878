"""The mechanism, the adversary and the budget."""

import dataclasses
import functools
import math
from typing import Any

from dpscope.core.parameters import Choice, Parameter
from dpscope.leakage.channels import ENTROPY_ROUNDING, MAX_DATASETS
from dpscope.leakage.design import MAX_DISTORTION
from dpscope.leakage.queries import QUERY, Query
from dpscope_dashboard.live.controls import box, button, chooser, menu, number_box
from dpscope_dashboard.live.nodes import Child, Node, element
from dpscope_dashboard.live.view import Field
from dpscope_dashboard.state import design_settings as settings
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.work.designing import datasets_of, fitted, query_of, table_of

LEAST_STOPS = 30
"""On the slider for the distortion budget."""


def sidebar(scenario: Scenario) -> Node:
    """Each control keeps its place in the list, so that the focus outlasts a change of tab."""
    is_designing = scenario.design_tab in settings.DESIGNING
    is_table = settings.is_about_a_table(scenario.audited, scenario.design_tab)
    datasets = datasets_of(scenario)
    entropy = number_box(_entropy(datasets), scenario.min_entropy, name=_entropy_name(datasets))
    if is_table:
        table = table_of(scenario)
        mechanism: list[Child] = [
            element("p.note", f"From {table.title}." if table else "A table that is not here."),
            button("Audit a built-in query", action="audit-query"),
        ]
    else:
        mechanism = [_menu(QUERY, scenario), box(settings.RECORDS, scenario)]
    return element(
        "section.card.controls.bench",
        element("h2", "Adversary"),
        entropy,
        element("h2", "Your mechanism" if is_table else "Mechanism"),
        *mechanism,
        *([] if is_table else _budget(scenario) if is_designing else _noise(scenario)),
        aria_label="Adversary and mechanism",
    )


def _noise(scenario: Scenario) -> list[Child]:
    return [
        _menu(settings.NOISE, scenario),
        box(settings.STRENGTHS[scenario.query_noise], scenario),
        button("Audit your table", action="audit-table") if scenario.desk.bench.table else None,
    ]


def _budget(scenario: Scenario) -> list[Child]:
    query = query_of(scenario)
    budget = (
        number_box(_distortion(query), scenario.max_distortion, name=_distortion_name(query))
        if scenario.design_for == "leakage"
        else box(settings.MAX_LEAKAGE, scenario)
    )
    return [chooser(settings.DESIGN_FOR, scenario), budget]


def _menu(choice: Choice, scenario: Scenario) -> Node:
    options = menu(choice, getattr(scenario, choice.name), name=choice.name)
    return element("label.control-row", choice.label, options)


def _entropy(datasets: int) -> Parameter:
    most, step = math.log2(datasets), settings.MIN_ENTROPY.slider_step
    return dataclasses.replace(
        settings.MIN_ENTROPY,
        help=f"{settings.MIN_ENTROPY.help} At 0 nothing is assumed. More means a weaker adversary.",
        high=most + ENTROPY_ROUNDING,
        slider=(0, step * math.ceil(most / step)),
    )


def _distortion(query: Query) -> Parameter:
    """Its slider ends where a constant answer, which leaks nothing, is within the budget."""
    step = 10.0 ** math.floor(math.log10(query.blind_distortion / LEAST_STOPS))
    end = step * math.ceil(query.blind_distortion / step)
    return dataclasses.replace(MAX_DISTORTION, slider=(0, end), slider_step=step)


def _entropy_name(datasets: int) -> str:
    return f"min_entropy-{datasets}"


def _distortion_name(query: Query) -> str:
    return f"max_distortion-{query.name}-{query.records}"


def _set(name: str, scenario: Scenario, value: Any) -> Scenario:
    return fitted(scenario, **{name: value})


def _set_entropy(scenario: Scenario, value: float) -> Scenario:
    """The last stop can lie just past the limit, if that is not a whole number of bits."""
    return scenario.changed(min_entropy=min(value, math.log2(datasets_of(scenario))))


def audit_table(scenario: Scenario) -> Scenario:
    if (table := scenario.desk.bench.table) is None:
        raise ValueError("Your table is no longer here. Give it again.")
    return fitted(scenario, audited=table.name)


_QUERIES = [
    Query(name, records)
    for name in QUERY.options
    for records in range(int(settings.RECORDS.low), int(settings.RECORDS.high) + 1)
]
FIELDS = {
    **{
        rule.name: Field(rule, functools.partial(_set, rule.name))
        for rule in (settings.TAB, QUERY, settings.RECORDS)
    },
    **{
        _entropy_name(datasets): Field(_entropy(datasets), _set_entropy)
        for datasets in range(2, MAX_DATASETS + 1)
    },
    **{
        _distortion_name(query): Field(
            _distortion(query), lambda scenario, value: scenario.changed(max_distortion=value)
        )
        for query in _QUERIES
    },
}
"""The range of b and of the distortion budget depends on the mechanism. Each range is a field."""
ACTIONS = {
    "audit-query": lambda scenario: fitted(scenario, audited=settings.BUILT_IN),
    "audit-table": audit_table,
}
