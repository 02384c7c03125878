"""One run's ε by each accountant."""

import math

import numpy as np

from dpscope_dashboard.pages.privacy.wording import Accountant
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure


def accountants_figure(rows: list[Accountant], *, delta: str) -> Figure:
    tight, lower, *others = rows
    bars = [tight, *others]
    lengths = [row.epsilon if row.epsilon and math.isfinite(row.epsilon) else 0 for row in bars]
    places = list(range(len(bars)))
    trace = {
        "type": "bar",
        "name": "ε",
        "meta": {
            "x": [
                row.epsilon
                if row.epsilon is not None and math.isfinite(row.epsilon)
                else row.figure
                for row in bars
            ],
            "y": [row.name for row in bars],
        },
        "orientation": "h",
        "y": places,
        "x": lengths,
        "marker": {
            "color": [style.RUN, *[style.REFERENCE] * len(others)],
            "pattern": {"shape": ["/" if row.side == "estimate" else "" for row in bars]},
        },
        "hoverinfo": "skip",
    }
    impossible = lower.epsilon if lower.epsilon and math.isfinite(lower.epsilon) else 0
    # A figure stands clear of the dashed line, even where its bar ends short of it.
    ends, top = [max(length, impossible) for length in lengths], -0.5
    traces = [trace, style.labels(ends, places, [row.figure for row in bars], size=16)]
    if lower.epsilon is not None:
        across = np.full(2, impossible), np.array([len(bars) - 0.5, top])
        said = f"The true ε is {lower.figure}"
        traces += [
            style.line(*across, name="", colour=style.REFERENCE, dash="dash"),
            style.labels([impossible], [top], [said], size=13, side="top center"),
        ]
    return style.figure(
        traces,
        x={
            "range": [0, style.steady(1.15 * max(lengths))],
            "title": style.title(f"ε at δ = {delta}"),
        },
        y=style.rows_axis([row.name for row in bars], size=15) | {"showgrid": False},
        margin={"l": 110, "r": 36, "t": 24, "b": 44},
        bargap=0.35,
        showlegend=False,
    )
