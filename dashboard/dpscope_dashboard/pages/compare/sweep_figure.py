"""Maps over runs that all have one ε."""

import math
from collections.abc import Callable

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.core.steps import epochs_of
from dpscope_dashboard.pages.compare.sweeping import Sweep
from dpscope_dashboard.text.rounding import exact, setting
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure


def sweep_figure(
    sweep: Sweep, values: Floats, *, name: str, spelt: Callable[[float], str], ticks: str
) -> Figure:
    """A click on a cell makes it the candidate."""
    clicks: list[list[dict[str, object] | None]] = [[None] * len(sweep.rates) for _ in sweep.steps]
    hover = [[""] * len(sweep.rates) for _ in sweep.steps]
    for (row, column), value in np.ndenumerate(values):
        if not math.isnan(value):
            rate, steps = sweep.rates[column], sweep.steps[row]
            sigma = float(sweep.found.noise[row, column])
            clicks[row][column] = {
                "sampling_rate": rate,
                "noise_multiplier": sigma,
                "epochs": epochs_of(sampling_rate=rate, steps=steps),
                "candidate": "run",
            }
            hover[row][column] = (
                f"{name}: {spelt(float(value))}<br>"
                f"q = {setting(rate)}, σ = {exact(sigma)}, {steps:,} steps"
            )
    cells = {
        "type": "heatmap",
        "name": name,
        "meta": {"x": sweep.rates, "y": sweep.steps},
        "z": style.rows(values),
        "colorscale": style.HEAT_SCALE,
        "colorbar": {"thickness": 12, "outlinewidth": 0, "tickformat": ticks},
        "xgap": 1,
        "ygap": 1,
        "customdata": clicks,
        "text": hover,
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    return style.figure(
        [cells],
        x=_axis(sweep.rates, "Sampling rate q") | {"automargin": True},
        y=_axis(sweep.steps, "Steps T"),
        hovermode="closest",
        margin={"l": 72, "r": 84, "t": 8, "b": 44},
    )


def _axis(values: tuple[float, ...], title: str) -> Figure:
    """Cells are drawn at 0, 1, 2, …, and every second one is labelled, with the last."""
    places = list(range(len(values) - 1, -1, -2))
    return {
        "tickvals": places,
        "ticktext": [setting(values[place]) for place in places],
        "showgrid": False,
        "zeroline": False,
        "title": style.title(title),
    }
