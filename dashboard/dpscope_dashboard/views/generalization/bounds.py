"""The bounds on true error, and the bounds on max-information behind them."""

from dpscope.core.parameters import POSTERIOR_KL
from dpscope.mechanisms.sampling import SAMPLING
from dpscope_dashboard.figures.generalization import kappa_figure, risk_figure
from dpscope_dashboard.live.cards import card, panel, pictured
from dpscope_dashboard.live.controls import box, switch
from dpscope_dashboard.live.nodes import Node, chart, element
from dpscope_dashboard.state.generalization_settings import KAPPA_AGAINST
from dpscope_dashboard.wording import generalization_statements
from dpscope_dashboard.work.answers import Answers, RecordAnswers

_TITLES = {
    "dataset_size": "At one sampling rate, κ grows in step with the dataset",
    "noise_multiplier": "More noise lowers κ",
    "epochs": "Longer training raises κ",
}


def risk_tab(answers: Answers, record: RecordAnswers) -> Node:
    scenario = answers.scenario
    found = generalization_statements.risks(answers, record)
    cards = element(
        "div.stack",
        card(found["posterior"], box(POSTERIOR_KL, scenario), name="posterior"),
        card(found["average"], None, name="average"),
    )
    title = "The less that training leaks, the closer true error stays to training error"
    return element("div.sidebarred", cards, pictured(title, risk_figure(answers, record)))


def kappa_tab(answers: Answers, record: RecordAnswers) -> Node:
    scenario = answers.scenario
    found = generalization_statements.bounds(answers, record)
    title = _TITLES[scenario.kappa_against]
    choices = element(
        "section.card.choices",
        element("b", SAMPLING.label),
        switch(SAMPLING, scenario),
        element(
            "span.detail", "κ caps how much the trained model can say about its whole dataset."
        ),
        aria_label=SAMPLING.label,
    )
    cards = (card(statement, None, name=name) for name, statement in found.items())
    return element(
        "div.stack",
        element("div.stack", choices, element("div.row.kappas", *cards)),
        panel(
            title,
            chart(kappa_figure(answers, record), label=f"Chart. {title}."),
            tool=switch(KAPPA_AGAINST, scenario),
        ),
    )
