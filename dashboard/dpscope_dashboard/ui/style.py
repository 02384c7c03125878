"""One colour for each concept, on every page.

Blue against orange survives colour blindness, and all three read on light and on dark. The
browser adds the theme's text and grid colours.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from dpscope.core.arrays import Floats
from dpscope_dashboard.text.rounding import setting
from dpscope_dashboard.ui.nodes import Figure

RUN = "#2f81e0"
BASELINE = "#d9770b"
REFERENCE = "#858e9c"
HERE = "#d6336c"
"""What to look at, where it must stand out from the run's own colour."""
RISK_SCALE = [[0, "rgba(47,129,224,0.03)"], [1, "rgba(47,129,224,0.2)"]]
"""Bands of a map. Each is painted over those below it, so the colour deepens with the risk."""
HEAT_SCALE = [[0, "#e3eefb"], [0.5, RUN], [1, "#0b3b75"]]
FALSE_ALARMS = "False alarms (false-positive rate)"


def line(
    x: Floats,
    y: Floats,
    *,
    name: str,
    colour: str,
    dash: str = "solid",
    curved: bool = False,
    **extra: Any,
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "x": x.tolist(),
        "y": y.tolist(),
        "line": {
            "color": colour,
            "width": 3 if dash == "solid" else 2,
            "dash": dash,
            "shape": "spline" if curved else "linear",
        },
        "hoverinfo": "skip",
        **extra,
    }


def area(x: Floats, y: Floats, *, colour: str) -> dict[str, Any]:
    """The region between a curve and zero."""
    return line(x, y, name="", colour=colour, mode="none", fill="tozeroy", fillcolor=tint(colour))


def marker(x: float, y: float, *, text: str, colour: str, side: str) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "x": [x],
        "y": [y],
        "text": [text],
        "textposition": side,
        "marker": {"color": colour, "size": 10},
        "cliponaxis": False,
        "hoverinfo": "skip",
        "showlegend": False,
    }


def level(y: float, left: float, right: float, name: str, *, side: str) -> dict[str, Any]:
    """A dashed line to compare with. Its name stands at its left end, on `side` of it."""
    return line(
        np.array([left + (right - left) * 1e-6, right]),  # Plotly drops text on the very edge.
        np.array([y, y]),
        name=name,
        colour=REFERENCE,
        dash="dash",
        mode="lines+markers+text",
        marker={"size": 6, "opacity": 0},
        text=[name, ""],
        textposition=f"{side} right",
    )


def label(x: float, y: float, *, text: str, colour: str, side: str) -> dict[str, Any]:
    """A curve's name, beside one of its points. It is a trace, so that it follows a drag."""
    unseen = {"marker": {"size": 6, "opacity": 0}, "textfont": {"color": colour}}
    return marker(x, y, text=text, colour=colour, side=side) | unseen


def labels(
    x: Sequence[float],
    y: Sequence[float],
    texts: list[str],
    *,
    size: int,
    side: str = "middle right",
) -> dict[str, Any]:
    """Figures beside some points. They are a trace, so that they follow a drag."""
    unseen = label(0, 0, text="", colour=REFERENCE, side=side)
    return unseen | {"x": list(x), "y": list(y), "text": texts, "textfont": {"size": size}}


def rows_axis(names: list[str], *, size: int) -> dict[str, Any]:
    """Named rows at 0, 1, … from the top. A drag cannot be sketched on an axis of categories."""
    return {
        "range": [len(names) - 0.5, -0.5],
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "tickfont": {"size": size},
        "zeroline": False,
    }


def signed_areas(priors: Floats, gaps: Floats) -> list[dict[str, Any]]:
    """A gap between two mechanisms, shaded by which of them is the more exposed."""
    return [
        area(priors, np.maximum(gaps, 0), colour=RUN),
        area(priors, np.minimum(gaps, 0), colour=BASELINE),
        line(priors, gaps, name="Less the baseline", colour=RUN),
    ]


def exposure_captions(subject: str) -> list[dict[str, Any]]:
    return [
        caption(f"▲ {subject} is more exposed", colour=RUN, at_top=True),
        caption("▼ The baseline is more exposed", colour=BASELINE, at_top=False),
    ]


def delta_axis(delta: float) -> dict[str, Any]:
    return {
        "type": "log",
        "range": [math.log10(delta) - 2.2, 0.1],
        "exponentformat": "power",
        "title": title("Uncovered chance δ"),
    }


def legend(**place: Any) -> dict[str, Any]:
    return {**place, "traceorder": "normal", "itemclick": False, "itemdoubleclick": False}


def rows(values: Floats) -> list[list[float | None]]:
    """A table of numbers, with gaps where it has no finite one."""
    return [[z if math.isfinite(z) else None for z in row] for row in values.tolist()]


def rule(*, x: float | None = None, y: float | None = None) -> dict[str, Any]:
    """A dashed line right across the plot, at one value of `x` or of `y`."""
    place = {"x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper"}
    if x is None:
        place = {"y0": y, "y1": y, "x0": 0, "x1": 1, "xref": "paper"}
    return {"type": "line", "line": {"color": REFERENCE, "width": 2, "dash": "dash"}, **place}


def rule_label(x: float, text: str) -> dict[str, Any]:
    return {"text": text, "showarrow": False, "x": x, "yref": "paper", "y": 1, "yanchor": "bottom"}


def log_ticks(low: float, high: float) -> dict[str, Any]:
    """Round values, written out. Plotly's own labels shorten 20 to "2"."""
    decades = math.log10(high / low)
    digits = (1,) if decades > 3.5 else (1, 3) if decades > 1.5 else (1, 1.5, 2, 3, 5, 7)
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    ticks = [float(f"{digit}e{power}") for power in powers for digit in digits]
    return {"tickvals": ticks, "ticktext": [setting(tick) for tick in ticks]}


def steady(end: float) -> float:
    """A round end for an axis. It holds still through a drag, so the curves are seen to move.

    >>> steady(2.4), steady(0.11), steady(0)
    (3.0, 0.15, 1.0)
    """
    power = math.floor(math.log10(end or 1))
    return next(
        tick for digit in (1, 1.5, 2, 3, 5, 7, 10) if (tick := float(f"{digit}e{power}")) >= end
    )


def log_range(low: float, high: float) -> dict[str, Any]:
    return {"type": "log", "range": [math.log10(low), math.log10(high)]}


def tint(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},0.16)"


def caption(text: str, *, colour: str, at_top: bool) -> dict[str, Any]:
    """A label in one of the plot's left corners."""
    return {
        "text": text,
        "font": {"color": colour},
        "showarrow": False,
        "xref": "paper",
        "yref": "paper",
        "x": 0,
        "y": 1 if at_top else 0,
    }


def figure(
    traces: list[dict[str, Any]], *, x: dict[str, Any], y: dict[str, Any], **layout: Any
) -> Figure:
    """Margins are fixed, so that the plot stays still while its tick labels change."""
    axis = {"fixedrange": True, "ticklabelstandoff": 4}
    return {
        "data": traces,
        "layout": {
            "xaxis": {**axis, **x},
            "yaxis": {**axis, **y},
            "margin": {"l": 72, "r": 18, "t": 8, "b": 44},
            "legend": legend(x=1, y=0, xanchor="right", yanchor="bottom"),
            "hovermode": "x",
            **layout,
        },
    }


def title(text: str) -> dict[str, Any]:
    return {"text": text, "standoff": 6}
