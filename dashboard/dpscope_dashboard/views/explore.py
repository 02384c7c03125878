"""The live part of Explore: examples above, and the five answers."""

import math

from dpscope.core import parameters
from dpscope.reconstruction.catalogue import SOURCES
from dpscope_dashboard.figures.divergence import divergence_figure
from dpscope_dashboard.figures.tradeoff import tradeoff_figure
from dpscope_dashboard.live.cards import Mark, card, examples_header, meter
from dpscope_dashboard.live.controls import button, switch
from dpscope_dashboard.live.nodes import Child, Node, asset_url, chart, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.examples import EXAMPLES
from dpscope_dashboard.state.recipes import Recipe
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import AXES
from dpscope_dashboard.wording import divergence_statements, floor_statements, statements
from dpscope_dashboard.work.answers import Answers, answer

EPSILON_SCALE = (0.1, 100)
"""Three decades: by convention, strong up to 1 and weak above 10."""


def header(scenario: Scenario) -> Node:
    shown = next((name for name, each in EXAMPLES.items() if each.is_shown_by(scenario)), None)
    lesson = "The address bar holds these settings: copy it to share them."
    labels = {name: example.label for name, example in EXAMPLES.items()}
    return examples_header(
        "What does this training run protect?",
        labels,
        shown,
        EXAMPLES[shown].lesson if shown else lesson,
    )


def body(scenario: Scenario) -> Node:
    answers = answer(scenario)
    membership, comparison = (
        statements.membership(answers),
        divergence_statements.comparison(answers),
    )
    return element(
        "div.answers.glance",
        element(
            "div.row.thirds",
            card(statements.privacy(answers), _epsilon_meter(answers), name="epsilon"),
            card(
                floor_statements.reconstruction(answers),
                _floor_meter(answers),
                name="reconstruction",
            ),
            card(statements.generalization(answers), _risk_meter(answers), name="generalization"),
        ),
        element(
            "div.row.halves",
            card(
                membership,
                chart(tradeoff_figure(answers), label=f"Chart. {membership.sentence}"),
                name="tradeoff",
                tool=switch(AXES, scenario),
            ),
            card(
                comparison,
                None
                if scenario.baseline_problem
                else chart(divergence_figure(answers), label=f"Chart. {comparison.sentence}"),
                name="delta-divergence",
                tool=button("Pin this run as baseline", action="pin"),
            ),
        ),
    )


def _epsilon_meter(answers: Answers) -> Node:
    low, high = EPSILON_SCALE
    return meter(
        math.log(max(answers.epsilon, low) / low, high / low),
        scale=[
            Mark(0, "Strong"),
            Mark(1 / 3, "1"),
            Mark(2 / 3, "10"),
            Mark(1, "Weak"),
        ],
    )


def _floor_meter(answers: Answers) -> Child:
    if answers.floor is None:
        return None
    bar = meter(answers.floor.relative_error, scale=[Mark(0, "Exact copy"), Mark(1, "Blind guess")])
    source = SOURCES.get(answers.scenario.profile)
    if source is None or not source.has_records or answers.scenario.space != "pixel":
        return bar

    def picture(name: str, text: str) -> Node:
        url = asset_url(f"{answers.scenario.profile}/{name}.png")
        return element("img.thumbnail", src=url, alt=text, title=text)

    return element(
        "div.pictured",
        picture("record", f"A record of {answers.data_name}"),
        bar,
        picture("mean", "The blind guess: the mean of all records"),
    )


def _risk_meter(answers: Answers) -> Child:
    if answers.record is None:
        return None
    scenario = answers.scenario
    is_example = scenario.is_example("training_error")
    return meter(
        answers.record.risk,
        scale=[Mark(0, "0%"), Mark(0.5, "50%"), Mark(1, "100%")],
        pins=(
            Mark(scenario.training_error, "Example error" if is_example else "Training error"),
            Mark(answers.record.average_risk, "Average-case bound"),
        ),
    )


VIEW = View(
    header=header,
    body=body,
    boxes=(
        parameters.DATASET_SIZE,
        parameters.BATCH_SIZE,
        parameters.DELTA,
        parameters.TRAINING_ERROR,
    ),
    actions={
        "pin": lambda scenario: scenario.changed(baseline=Recipe((scenario.as_part,))),
        **{name: example.load for name, example in EXAMPLES.items()},
    },
)
