"""An image on which to mark a region."""

import math

import numpy as np

from dpscope import Records
from dpscope_dashboard.scenario.region import Region
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

PICKER_SIDE = 32
AVERAGED = 300
"""The picker shows the mean of this many records, and so none of them."""


def picker_figure(records: Records, region: Region) -> Figure:
    """A click moves the region's nearest corner."""
    height, width = records.values.shape[1:3]
    stride = math.ceil(max(height, width) / PICKER_SIDE)
    mean = records.values[:AVERAGED, ::stride, ::stride].mean(axis=0, dtype=float)
    grey = mean if mean.ndim == 2 else mean.mean(axis=2)
    xs, ys = (
        ((np.arange(0, side, stride) + 0.5) * 100 / side).tolist() for side in (width, height)
    )
    cells = {
        "type": "heatmap",
        "name": "Mean image",
        "x": xs,
        "y": ys,
        "z": style.rows(((grey - grey.min()) / (np.ptp(grey) or 1)).round(2)),
        "colorscale": [[0, "#000"], [1, "#fff"]],
        "showscale": False,
        "customdata": [[{"region": str(region.pulled_to(x, y))} for x in xs] for y in ys],
        "hoverinfo": "none",
    }
    rows, columns = region.pixels(height, width)
    box = {
        "type": "rect",
        "x0": 100 * columns.start / width,
        "x1": 100 * columns.stop / width,
        "y0": 100 * rows.start / height,
        "y1": 100 * rows.stop / height,
        "line": {"color": style.HERE, "width": 3},
    }
    return style.figure(
        [cells],
        x={"visible": False, "range": [0, 100], "constrain": "domain"},
        y={
            "visible": False,
            "range": [100, 0],
            "scaleanchor": "x",
            "scaleratio": height / width,
            "constrain": "domain",
        },
        margin={"l": 2, "r": 2, "t": 2, "b": 2},
        hovermode="closest",
        shapes=[box],
    )
