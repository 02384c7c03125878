"""The gap between two runs at every prior. Its peaks are the two Δ-divergences."""

import numpy as np

from dpscope.measures.divergence import DIVERGENCE_ERROR, extra_success
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

_PRIORS = np.linspace(0, 1, 101)
_REACHES = (0.01, 0.03, 0.1, 0.2, 0.52)
"""The axis moves in steps, so that the curve is seen to grow while a slider is dragged."""


def divergence_figure(answers: Answers) -> Figure:
    run, baseline = answers.scenario.mechanism, answers.scenario.baseline_mechanism
    gaps = extra_success(baseline, run, _PRIORS)
    traces = style.signed_areas(_PRIORS, gaps)
    for sign, colour, (prior, gap) in (
        (1, style.RUN, answers.run_gap),
        (-1, style.BASELINE, answers.baseline_gap),
    ):
        peak = style.marker(prior, sign * gap, text="", colour=colour, side="top right")
        # One that is not there is hidden, since a drag can follow that without a redraw.
        traces.append(peak | {"opacity": int(gap >= DIVERGENCE_ERROR)})
    above, below = (
        next(reach for reach in _REACHES if gap <= reach)
        for gap in (answers.run_gap.size, answers.baseline_gap.size)
    )
    has_baseline, padding = bool(answers.scenario.baseline.parts), 0.3 * (above + below)
    return style.figure(
        traces,
        x={
            "range": [0, 1],
            "tickformat": ".0%",
            "dtick": 0.5,
            "title": style.title("Attacker’s prior belief"),
        },
        y={
            "range": [-below - padding, above + padding]
            if has_baseline
            else [-0.03 * above, above],
            "title": style.title("Extra success"),
            "nticks": 5,
        },
        showlegend=False,
        annotations=style.exposure_captions("This run") if has_baseline else [],
    )
