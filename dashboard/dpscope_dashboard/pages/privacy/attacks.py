"""What ε means for an attacker."""

import math

from dpscope_dashboard.pages.privacy import wording
from dpscope_dashboard.pages.privacy.attack_figures import (
    delta_curve_figure,
    loss_figure,
    training_figure,
)
from dpscope_dashboard.pages.privacy.settings import PrivacyState
from dpscope_dashboard.scenario.rules import BLIND_GUESS, FPR
from dpscope_dashboard.ui.cards import card, panel, pictured
from dpscope_dashboard.ui.controls import box
from dpscope_dashboard.ui.nodes import Node, element

_CHARTS = {
    "ε grows as training goes on": training_figure,
    "A smaller δ costs a larger ε": delta_curve_figure,
    "ε marks the tail of the privacy loss": loss_figure,
}


def tab(state: PrivacyState) -> Node:
    answers = state.answers
    fpr, guess = (box(rule, state, helped=False) for rule in (FPR, BLIND_GUESS))
    cards = element(
        "div.row.quarters",
        card(wording.advantage(answers), None, name="advantage"),
        card(wording.true_positives(answers), fpr, name="tpr"),
        card(wording.singling_out(answers), guess, name="reconstruction-chance"),
        card(wording.gaussian_dp(answers), None, name="mu"),
    )
    if math.isinf(answers.epsilon):
        charts = [panel("Nothing to draw", element("p.note", "Without noise, ε is infinite."))]
    else:
        charts = [pictured(title, draw(answers)) for title, draw in _CHARTS.items()]
    return element("div.stack", cards, element("div.row", *charts))
