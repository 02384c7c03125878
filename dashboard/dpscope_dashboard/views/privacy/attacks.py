"""What ε means for an attacker."""

import math

from dpscope_dashboard.figures.attacks import loss_figure, profile_figure, training_figure
from dpscope_dashboard.live.cards import card, panel, pictured
from dpscope_dashboard.live.controls import box
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.state.settings import BLIND_GUESS, FPR
from dpscope_dashboard.wording import privacy_statements
from dpscope_dashboard.work.answers import Answers

_CHARTS = {
    "ε grows as training goes on": training_figure,
    "A smaller δ costs a larger ε": profile_figure,
    "ε marks the tail of the privacy loss": loss_figure,
}


def tab(answers: Answers) -> Node:
    fpr, guess = (box(rule, answers.scenario, helped=False) for rule in (FPR, BLIND_GUESS))
    cards = element(
        "div.row.quarters",
        card(privacy_statements.advantage(answers), None, name="advantage"),
        card(privacy_statements.true_positives(answers), fpr, name="tpr"),
        card(privacy_statements.singling_out(answers), guess, name="reconstruction-chance"),
        card(privacy_statements.gaussian_dp(answers), None, name="mu"),
    )
    if math.isinf(answers.epsilon):
        charts = [panel("Nothing to draw", element("p.note", "Without noise, ε is infinite."))]
    else:
        charts = [pictured(title, draw(answers)) for title, draw in _CHARTS.items()]
    return element("div.stack", cards, element("div.row", *charts))
