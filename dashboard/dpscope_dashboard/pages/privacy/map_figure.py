"""The what-if map: bands and contours of a measure, with the current run marked."""

import math

import numpy as np

from dpscope_dashboard.pages.privacy.mapping import PLANES, Map, axis_of
from dpscope_dashboard.pages.privacy.settings import PrivacySettings
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.text.rounding import percent_up, setting, up
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

_LEVELS = {"epsilon": [0.01, 0.1, 0.3, 1, 3, 10, 100], "advantage": [0.1, 1, 5, 10, 25, 50, 90]}
"""The advantage is drawn in percent."""


def map_figure(scenario: Scenario, settings: PrivacySettings, found: Map | None) -> Figure:
    x, y, _ = PLANES[settings.map_plane]
    spans = axis_of(x, 2), axis_of(y, 2)
    here = [
        min(max(getattr(scenario, each.name), low), high)
        for each, (low, high) in zip((x, y), spans, strict=True)
    ]
    on_the_map = here == [getattr(scenario, each.name) for each in (x, y)]
    text = "This run" if on_the_map else "This run is off the map"
    mark = style.marker(*here, text=text, colour=style.HERE, side="top center")
    mark["marker"] |= {"size": 14, "line": {"color": "white", "width": 2}}
    across, upward = (
        {
            "type": "log",
            "range": [math.log10(end) for end in span],
            "title": style.title(f"{each.label} {each.symbol}"),
            **style.log_ticks(*span),
        }
        for each, span in zip((x, y), spans, strict=True)
    )
    return style.figure(
        [*(_layers(settings, found) if found else []), mark],
        x=across,
        y=upward,
        showlegend=False,
        hovermode="closest",
        margin={"l": 72, "r": 40, "t": 22, "b": 44},
    )


def _layers(settings: PrivacySettings, found: Map) -> list[Figure]:
    x, y, _ = PLANES[settings.map_plane]
    is_epsilon, levels = settings.map_measure == "epsilon", _LEVELS[settings.map_measure]
    name, rounded = ("ε", up) if is_epsilon else ("Advantage", percent_up)
    # Level k of the measure is drawn at height k, and heights between follow its logarithm.
    logs = np.log(np.clip(found.values * (1 if is_epsilon else 100), 1e-9, 1e9))
    knots = np.log([1e-9, *levels, 1e9])
    heights = np.interp(logs, knots, [-12, *range(len(levels)), len(levels) + 6])
    cells = [[{x.name: across, y.name: upward} for across in found.across] for upward in found.up]
    hover = [
        [
            f"{name} ≤ {rounded(value)}<br>"
            + "<br>".join(f"{each.label}: {setting(cell[each.name])}" for each in (x, y))
            if not math.isnan(value)
            else ""
            for cell, value in zip(row, values, strict=True)
        ]
        for row, values in zip(cells, found.values.tolist(), strict=True)
    ]
    grid = {"type": "contour", "x": found.across, "y": found.up, "autocontour": False}
    bands = grid | {
        "name": name,
        "meta": {"z": style.rows(found.values)},
        "z": style.rows(heights.round(2)),
        "contours": {"start": 0, "end": len(levels) - 1, "size": 1, "showlines": False},
        "colorscale": style.RISK_SCALE,
        "showscale": False,
        "customdata": cells,
        "text": hover,
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    # A contour's label is its height, so each line gets heights that cross its own level.
    lines = [
        grid
        | {
            "z": style.rows((heights - place + level).round(2)),
            "contours": {
                "start": level,
                "end": level,
                "size": 1,
                "coloring": "none",
                "showlabels": True,
                "labelformat": "~g",
                "labelfont": {"size": 15},
            },
            "hoverinfo": "skip",
        }
        for place, level in enumerate(levels)
    ]
    return [bands, *lines]
