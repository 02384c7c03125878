"""One lesson at a time, or the glossary."""

from dpscope_dashboard.pages.learn import (
    consequences,
    counting,
    exercising,
    fine_print,
    hidden_sums,
    navigation,
    properties,
    terms,
    training,
)
from dpscope_dashboard.pages.learn.course import LESSONS
from dpscope_dashboard.pages.learn.settings import LearnSettings, LearnState
from dpscope_dashboard.text.glossary import GLOSSARY
from dpscope_dashboard.ui import waiting
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Page

_SLIDES = {
    "epsilon": (counting.EPSILON_SETUP, counting.what_epsilon_means),
    "budget": (counting.BUDGET_SETUP, counting.the_budget),
    "sequential": (properties.SEQUENTIAL_SETUP, properties.sequential),
    "parallel": (properties.PARALLEL_SETUP, properties.parallel),
    "postprocessing": (properties.POSTPROCESSING_SETUP, properties.post_processing),
    "groups": (properties.GROUPS_SETUP, properties.groups),
    "delta": (fine_print.DELTA_SETUP, fine_print.what_delta_allows),
    "tradeoff": (fine_print.TRADEOFF_SETUP, fine_print.trade_off_curves),
    "dpsgd": (training.DPSGD_SETUP, training.dpsgd),
    "subsampling": (fine_print.SUBSAMPLING_SETUP, fine_print.sampling_and_shuffling),
    "membership": (training.MEMBERSHIP_SETUP, training.membership),
    "leakage": (training.INVERSION_SETUP, training.inversion),
    "floor": (consequences.FLOOR_SETUP, consequences.the_floor),
    "overfitting": (consequences.OVERFITTING_SETUP, consequences.less_overfitting),
    "aggregation": (hidden_sums.AGGREGATION_SETUP, hidden_sums.aggregation),
    "encryption": (hidden_sums.ENCRYPTION_SETUP, hidden_sums.encryption),
    GLOSSARY: (terms.SETUP, terms.glossary),
}
"""Each lesson's line under the title, and its body."""


def header(state: LearnState) -> Node:
    place = state.settings.lesson
    return element(
        "header.header.question",
        element("h1", LESSONS[place.name].question),
        navigation.turner(place),
        element("p.lesson", _SLIDES[place.name][0]),
    )


def body(state: LearnState) -> Node:
    place = state.settings.lesson
    lesson = _SLIDES[place.name][1]
    return exercising.with_exercise(state, lesson) if place.attempt else lesson(state)


PAGE = Page(
    title="Learn",
    group="Teach",
    settings=LearnSettings,
    header=header,
    body=body,
    controls=navigation.sidebar,
    fields=navigation.FIELDS | exercising.FIELDS,
    actions=waiting.ACTIONS,
)
