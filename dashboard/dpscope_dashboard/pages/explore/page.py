"""Examples above, and the five answers."""

import math

from dpscope.core import parameters
from dpscope.reconstruction.catalogue import SOURCES
from dpscope_dashboard.answers import divergence_statements, floor_statements, statements
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.pages.explore.divergence_figure import divergence_figure
from dpscope_dashboard.pages.explore.examples import EXAMPLES
from dpscope_dashboard.pages.explore.settings import AXES, ExploreSettings, ExploreState
from dpscope_dashboard.pages.explore.tradeoff_figure import tradeoff_figure
from dpscope_dashboard.scenario.mechanism_spec import MechanismSpec
from dpscope_dashboard.ui.cards import Mark, card, examples_header, meter
from dpscope_dashboard.ui.controls import button, switch
from dpscope_dashboard.ui.nodes import Child, Node, asset_url, chart, element
from dpscope_dashboard.ui.page import Page

EPSILON_SCALE = (0.1, 100)
"""Three decades: by convention, strong up to 1 and weak above 10."""


def header(state: ExploreState) -> Node:
    shown = next(
        (name for name, each in EXAMPLES.items() if each.is_shown_by(state.scenario)), None
    )
    lesson = "The address bar holds these settings: copy it to share them."
    labels = {name: example.label for name, example in EXAMPLES.items()}
    return examples_header(
        "What does this training run protect?",
        labels,
        shown,
        EXAMPLES[shown].lesson if shown else lesson,
    )


def body(state: ExploreState) -> Node:
    scenario, answers = state.scenario, state.answers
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
                chart(
                    tradeoff_figure(answers, log=state.settings.axes == "log"),
                    label=f"Chart. {membership.sentence}",
                ),
                name="tradeoff",
                tool=switch(AXES, state),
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
    source = SOURCES.get(answers.scenario.data)
    if source is None or not source.has_records or answers.scenario.space != "pixel":
        return bar

    def picture(name: str, text: str) -> Node:
        url = asset_url(f"{answers.scenario.data}/{name}.png")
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


PAGE = Page(
    title="Explore",
    settings=ExploreSettings,
    header=header,
    body=body,
    boxes=(
        parameters.DATASET_SIZE,
        parameters.BATCH_SIZE,
        parameters.DELTA,
        parameters.TRAINING_ERROR,
    ),
    actions={
        "pin": lambda state: state.changed(baseline=MechanismSpec((state.scenario.as_part,))),
        **{name: example.load for name, example in EXAMPLES.items()},
    },
)
