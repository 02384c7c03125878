"""The target's measure against the setting that is solved for."""

import contextlib
import math

import numpy as np

from dpscope.core.precision import choose
from dpscope.measures.epsilon import upper_epsilons
from dpscope_dashboard.answers.solving import Solution
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.text.rounding import exact
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

_FACTORS = 2 ** np.linspace(-1.25, 1.25, 7)
_LABELS = {
    "advantage": "Advantage",
    "tpr": "True-positive rate",
    "relative_error": "Reconstruction floor",
    "target_risk": "Bound on true error",
    "epsilon": "Privacy budget ε",
    "noise_multiplier": "Noise multiplier σ",
    "epochs": "Epochs",
    "batch_size": "Batch size",
}


def solving_figure(scenario: Scenario, solution: Solution) -> Figure:
    target, name = solution.target, solution.name
    values, now = (solution.value * _FACTORS[:: choose(1, 2)]).tolist(), getattr(scenario, name)
    runs = {}
    for value in sorted({*values, now} if values[0] <= now <= values[-1] else values):
        with contextlib.suppress(ValueError):  # Beyond a limit.
            runs[value] = scenario.changed(**{name: value}).mechanism
    points = {}
    if target.name == "epsilon":
        points = dict(
            zip(runs, upper_epsilons([*runs.values()], delta=scenario.delta), strict=True)
        )
    for value in () if points else runs:
        with contextlib.suppress(ValueError):  # Not covered.
            points[value] = target.measure(runs[value])
    x, y = np.array(list(points)), np.array(list(points.values()))
    traces = [
        style.line(x, y, name=_LABELS[target.name], colour=style.RUN, curved=True),
        style.marker(
            solution.value,
            solution.achieved,
            text=f" {exact(solution.value)} ",
            colour=style.RUN,
            side="top right" if y[0] > y[-1] else "top left",
        ),
    ]
    if now in points and now != solution.value:
        side = "bottom left" if y[0] > y[-1] else "bottom right"
        traces.append(style.marker(now, points[now], text="This run", colour=style.HERE, side=side))
    span = 1 / style.steady(1 / values[0]), style.steady(values[-1])
    top = 3 * target.value or 1
    scale = {"range": [0, top]} if target.name == "epsilon" else _percent_axis(top)
    return style.figure(
        traces,
        x={**style.log_range(*span), "title": style.title(_LABELS[name]), **style.log_ticks(*span)},
        y={**scale, "title": style.title(_LABELS[target.name])},
        showlegend=False,
        shapes=[style.rule(y=target.value) | {"label": {"text": "Target", "textposition": "end"}}],
    )


def _percent_axis(top: float) -> Figure:
    return {
        "range": [0, min(top, 1)],
        "tickformat": f".{max(-math.floor(math.log10(top)) - 1, 0)}%",
    }
