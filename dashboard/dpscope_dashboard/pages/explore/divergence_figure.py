"""The gap between two runs at every prior. Its peaks are the two Δ-divergences."""

import numpy as np

from dpscope.measures.divergence import DIVERGENCE_ERROR, extra_success
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.divergence_statements import divergence
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

_PRIORS = np.linspace(0, 1, 101)
_REACHES = (0.01, 0.03, 0.1, 0.2, 0.5)
"""The axis moves in steps, so that the curve is seen to grow while a slider is dragged."""


def divergence_figure(answers: Answers) -> Figure:
    run, baseline = answers.scenario.mechanism, answers.scenario.baseline_mechanism
    gaps = extra_success(baseline, run, _PRIORS)
    traces = style.signed_areas(_PRIORS, gaps)
    for sign, colour, side, (prior, gap) in (
        (1, style.RUN, "top center", answers.run_gap),
        (-1, style.BASELINE, "bottom center", answers.baseline_gap),
    ):
        if gap >= DIVERGENCE_ERROR:
            text = f"Δ ≈ {divergence(gap)}"
            traces.append(style.marker(prior, sign * gap, text=text, colour=colour, side=side))
    above, below = (
        next(reach for reach in _REACHES if gap <= reach)
        for gap in (answers.run_gap.size, answers.baseline_gap.size)
    )
    padding = 0.16 * (above + below)
    return style.figure(
        traces,
        x={
            "range": [0, 1],
            "tickformat": ".0%",
            "dtick": 0.25,
            "title": style.title("Attacker’s prior belief that the record is a member"),
        },
        y={
            "range": [-below - padding, above + padding],
            "title": style.title("Extra attack success"),
        },
        showlegend=False,
        annotations=style.exposure_captions("This run"),
    )
