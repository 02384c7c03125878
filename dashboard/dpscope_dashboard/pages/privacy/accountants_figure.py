"""One run's ε by each accountant."""

import math

from dpscope_dashboard.pages.privacy.wording import Accountant
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

_FIGURE = {"showarrow": False, "xanchor": "left", "xshift": 4, "font": {"size": 16}}


def accountants_figure(rows: list[Accountant], *, delta: str) -> Figure:
    tight, lower, *others = rows
    bars = [tight, *others]
    lengths = [row.epsilon if row.epsilon and math.isfinite(row.epsilon) else 0 for row in bars]
    trace = {
        "type": "bar",
        "name": "ε",
        "meta": {
            "x": [
                row.epsilon
                if row.epsilon is not None and math.isfinite(row.epsilon)
                else row.figure
                for row in bars
            ]
        },
        "orientation": "h",
        "y": [row.name for row in bars],
        "x": lengths,
        "marker": {
            "color": [style.RUN, *[style.REFERENCE] * len(others)],
            "pattern": {"shape": ["/" if row.side == "estimate" else "" for row in bars]},
        },
        "hoverinfo": "skip",
    }
    impossible = lower.epsilon if lower.epsilon and math.isfinite(lower.epsilon) else 0
    # A figure stands clear of the dashed line, even where its bar ends short of it.
    figures = [
        {"text": row.figure, "x": max(length, impossible), "y": row.name, **_FIGURE}
        for row, length in zip(bars, lengths, strict=True)
    ]
    line, has_line = style.rule(x=impossible), lower.epsilon is not None
    label = style.rule_label(impossible, f"The true ε is {lower.figure}")
    return style.figure(
        [trace],
        x={"range": [0, 1.15 * max(lengths) or 1], "title": style.title(f"ε at δ = {delta}")},
        y={"autorange": "reversed", "tickfont": {"size": 15}},
        margin={"l": 110, "r": 36, "t": 24, "b": 44},
        bargap=0.35,
        shapes=[line] if has_line else [],
        annotations=[label, *figures] if has_line else figures,
    )
