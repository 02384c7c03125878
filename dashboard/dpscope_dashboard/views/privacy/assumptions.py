"""The assumptions as controls, each beside what its other values would cost."""

from collections.abc import Iterable, Mapping
from typing import Any

from dpscope.core.parameters import GROUP_SIZE, RUNS, Choice, Parameter
from dpscope.mechanisms.sampling import SAMPLING
from dpscope_dashboard.live.cards import Bar, bars, panel
from dpscope_dashboard.live.controls import box, chooser
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.state.recipes import counted
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.wording.assumptions import neighbours_under
from dpscope_dashboard.wording.statements import NOT_COVERED, bounded, microbatching
from dpscope_dashboard.work.answers import Answers


def tab(answers: Answers) -> Node:
    scenario = answers.scenario
    sizes = {k: counted(k, "record") for k in _around(scenario.group_size, [1, 2, 5])}
    runs = {count: counted(count, "run") for count in _around(scenario.runs, [1, 5, 20])}
    neighbours = neighbours_under(scenario.sampling)
    return element(
        "div.grid",
        _cost(scenario, SAMPLING, SAMPLING.options),
        _cost(scenario, neighbours, neighbours.options),
        _cost(scenario, GROUP_SIZE, sizes),
        _cost(scenario, RUNS, runs),
        panel(
            "Gradient accumulation is free, and microbatching is not",
            element(
                "p.note",
                "Accumulating clipped gradients over several passes or devices changes nothing: "
                "enter the whole batch behind one noisy update as the batch size. "
                + microbatching(answers),
            ),
        ),
        panel("What the other answers cover", element("p.note", _coverage(scenario))),
    )


def _cost(scenario: Scenario, rule: Parameter | Choice, labels: Mapping[Any, str]) -> Node:
    """ε for each value of one assumption, with the others as they are."""
    rows = []
    for value, label in labels.items():
        try:
            epsilon = Answers(scenario.changed(**{rule.name: value})).epsilon
        except ValueError:
            rows.append(
                Bar(label.capitalize(), 0, "Over the limit" if rule is RUNS else NOT_COVERED, False)
            )
        else:
            rows.append(
                Bar(
                    label.capitalize(),
                    epsilon,
                    bounded(epsilon),
                    value == getattr(scenario, rule.name),
                )
            )
    control = chooser(rule, scenario) if isinstance(rule, Choice) else box(rule, scenario)
    return element("section.card", control, bars(rows), aria_label=rule.label)


def _around(current: int, usual: list[int]) -> Iterable[int]:
    return usual if current in usual else sorted([*usual[:-1], current])


def _coverage(scenario: Scenario) -> str:
    always = "ε, attack risk, the curves and the Δ-divergence follow all four choices. "
    if scenario.group_size > 1:
        return always + (
            "The reconstruction floor and the generalization bound do not cover several records "
            "a person, and are withheld."
        )
    return always + (
        "The reconstruction floor and the generalization bound follow the batches and the runs. "
        "They hold for either neighbouring relation, and only for one record a person."
    )
