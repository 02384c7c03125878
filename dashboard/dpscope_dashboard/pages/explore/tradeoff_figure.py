"""The trade-off curve, drawn as the best possible attack's ROC curve."""

import numpy as np

from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.text.rounding import percents_up
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

# Round rates, so that hover text can quote them exactly. The curve is steepest near 0.
_LOG_RATES = np.append(
    np.outer(10.0 ** np.arange(-5, 0), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9]), 1
)
_LINEAR_RATES = np.concatenate([[0, 0.001, 0.002, 0.005], np.arange(1, 101) / 100])
_LINEAR_LABELS, _LOG_LABELS = (0.35, 0.7), (1e-3, 0.05)
"""The rates at which the curves are named, so far apart that the names never meet."""

_HOVER = "At %{x:.4~%} false alarms: at most %{hovertext}% caught<extra></extra>"

_LINEAR_AXIS = {"range": [0, 1.01], "tickformat": ".0%", "dtick": 0.5}
_LOG_AXIS = {
    "type": "log",
    "range": [-5, 0.05],
    "tickvals": [1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1],
    "ticktext": ["0.001%", "0.01%", "0.1%", "1%", "10%", "100%"],
}


def tradeoff_figure(answers: Answers, *, log: bool = False) -> Figure:
    fpr, axis = (_LOG_RATES, _LOG_AXIS) if log else (_LINEAR_RATES, _LINEAR_AXIS)
    tpr, implied = answers.tpr(fpr), answers.implied_tpr(fpr)
    first, second = np.searchsorted(fpr, _LOG_LABELS if log else _LINEAR_LABELS)
    free_side = "bottom right" if tpr[first] > (0.1 if log else 0.75) else "top left"
    traces = [
        style.line(fpr, fpr, name="Guessing", colour=style.REFERENCE, dash="dot"),
        style.line(
            fpr,
            tpr,
            name="Limit for this run",
            colour=style.RUN,
            fill="tonexty",
            fillcolor=style.tint(style.RUN),
            hovertext=percents_up(tpr),
            hovertemplate=_HOVER,
            hoverinfo="all",
        ),
        style.line(
            fpr, implied, name="Limit from ε and δ alone", colour=style.REFERENCE, dash="dash"
        ),
        style.marker(
            answers.scenario.fpr, answers.quoted_tpr, text="", colour=style.RUN, side="top right"
        ),
        style.label(fpr[first], tpr[first], text="This run", colour=style.RUN, side=free_side),
        style.label(
            fpr[second], implied[second], text="By ε alone", colour=style.REFERENCE, side="top left"
        ),
        style.label(
            fpr[second], fpr[second], text="Guessing", colour=style.REFERENCE, side="bottom right"
        ),
    ]
    headroom = {"range": [-5, 0.7] if log else [0, 1.14]}
    return style.figure(
        traces,
        x={**axis, "title": style.title("False alarms")},
        y={**axis, **headroom, "title": style.title("Members caught")},
        showlegend=False,
    )
