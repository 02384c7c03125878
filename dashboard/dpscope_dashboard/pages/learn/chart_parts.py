"""What the lessons' charts share, in type that reads from the back of a room."""

from collections.abc import Mapping
from typing import Any

from dpscope.core.arrays import Floats, Integers
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

FONT = {"size": 15}
SHARES = {"range": [0, 1.01], "tickformat": ".0%", "dtick": 0.25}


def lesson_figure(
    traces: list[dict[str, Any]],
    x: tuple[str, Mapping[str, Any]],
    y: tuple[str, Mapping[str, Any]],
    *,
    corner: tuple[float, float] = (1, 0),
    **layout: Any,
) -> Figure:
    """Each axis is its title and its other settings. `corner` is where the legend goes."""
    across, up = ({**axis, "title": {**style.title(text), "font": FONT}} for text, axis in (x, y))
    anchors = {
        "xanchor": "right" if corner[0] else "left",
        "yanchor": "top" if corner[1] == 1 else "bottom",
    }
    legend = style.legend(x=corner[0], y=corner[1], **anchors)
    margin = {"l": 72, "r": 22, "t": 8, "b": 50}
    return style.figure(traces, x=across, y=up, font=FONT, legend=legend, margin=margin, **layout)


def log_axis(low: float, high: float) -> dict[str, Any]:
    return style.log_range(low, high) | style.log_ticks(low, high)


def dots(
    x: Floats | Integers, y: Floats | Integers, *, name: str, colour: str, size: int
) -> dict[str, Any]:
    marker = {"color": colour, "size": size}
    return style.line(
        x.astype(float), y.astype(float), name=name, colour=colour, mode="markers", marker=marker
    )


def joined(x: Floats, y: Floats, *, name: str, colour: str) -> dict[str, Any]:
    """A line, with its points while they are few enough to tell apart."""
    mode = "lines+markers" if len(x) <= 12 else "lines"
    return style.line(
        x, y, name=name, colour=colour, mode=mode, marker={"color": colour, "size": 8}
    )
