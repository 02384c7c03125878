"""Leakage against the adversary's entropy, the worst prior, the frontier, and mechanisms."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from dpscope.core.arrays import Floats
from dpscope.leakage import channels
from dpscope.leakage.audit import RecordLeakage
from dpscope.leakage.csv_labels import dataset_names
from dpscope.leakage.curve import LeakageCurve
from dpscope.leakage.design import MechanismDesign
from dpscope.leakage.frontier import FrontierPoint
from dpscope.leakage.noises import NOISE
from dpscope.leakage.queries import Query
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.nodes import Figure

LABELLED_CELLS = 64
"""A heat map of up to this many cells has its numbers written in."""
MOST_TICKS = 8
_LEAKAGE = "Leakage about one record (bits)"
_RIVALS = {"laplace": (style.BASELINE, "dash"), "exponential": (style.REFERENCE, "dot")}
_LEGEND_ABOVE: dict[str, Any] = {
    "legend": style.legend(x=0, y=1, yanchor="bottom", orientation="h"),
    "showlegend": True,
    "margin": {"l": 60, "r": 18, "t": 30, "b": 44},
}


def curve_figure(
    sizes: Sequence[int], curve: LeakageCurve | None, entropy: float, found: RecordLeakage | None
) -> Figure:
    traces, most = [], channels.most_entropy(sizes)
    if curve:
        x = curve.min_entropy
        # Leakage never rises with b, so these steps hold between the points too.
        steps, lower, upper = x.repeat(2)[1:-1], curve.lower[1:], curve.upper[:-1]
        traces = [
            _band(steps, lower.repeat(2), upper.repeat(2), style.RUN),
            _dotted(x, curve.upper, name="Proved ceiling", colour=style.RUN),
            style.line(
                x, curve.lower, name="Reached by a prior", colour=style.BASELINE, dash="dot"
            ),
        ]
    if found:
        side = "left" if entropy > 0.85 * most else "right"
        traces += _here(entropy, found, "This b", f"top {side}")
    return style.figure(
        traces,
        x={"range": [0, most], "title": style.title("Adversary’s least entropy b (bits)")},
        y=_leakage_axis(float(curve.upper[0]) if curve else 1, found.upper if found else 0),
        **_LEGEND_ABOVE,
    )


def prior_figure(sizes: Sequence[int], found: RecordLeakage) -> Figure:
    names = np.array(dataset_names(sizes))
    is_zero = channels.datasets(sizes)[:, found.record] == 0
    other = "1" if sizes[found.record] == 2 else "not 0"
    traces = [
        {
            "type": "bar",
            "name": f"Record {found.record + 1} is {value}",
            "x": names[chosen].tolist(),
            "y": found.prior[chosen].tolist(),
            "marker": {"color": colour},
            "hovertemplate": "%{x}: %{y:.3~g}<extra></extra>",
        }
        for value, chosen, colour in (("0", is_zero, style.RUN), (other, ~is_zero, style.BASELINE))
    ]
    return style.figure(
        traces,
        x={
            "type": "category",
            "categoryarray": names.tolist(),
            "tickangle": -90,
            "automargin": True,
            "title": style.title("Dataset"),
        },
        y={"title": style.title("Prior probability")},
        barmode="overlay",
        **_LEGEND_ABOVE,
    )


def ascent_figure(found: RecordLeakage) -> Figure:
    lower = np.array(found.ascent)
    steps = np.arange(len(lower), dtype=np.float64)
    ends = np.array([0, max(steps[-1], 1)])
    return style.figure(
        [
            style.line(ends, np.full(2, found.upper), name="Proved ceiling", colour=style.RUN),
            _dotted(steps, lower, name="Reached by a prior", colour=style.BASELINE, dash="dot"),
        ],
        x={"title": style.title("Step of the search"), **({"dtick": 1} if ends[1] < 6 else {})},
        y=_leakage_axis(found.upper),
        **_LEGEND_ABOVE,
    )


def frontier_figure(
    query: Query, points: Sequence[FrontierPoint], design: MechanismDesign | None, *, cost: str
) -> Figure:
    """Each mechanism is drawn at its upper bound, with a band down to its lower bound."""
    traces = []
    for noise, (colour, dash) in _RIVALS.items():
        rivals = [point.baselines[noise] for point in points]
        found = [(each.distortion, each.leakage.lower, each.leakage.upper) for each in rivals]
        traces += _bounded(found, NOISE.options[noise], colour, dash)
    best = [(point.distortion, point.design.lower, point.design.upper) for point in points]
    traces += _bounded(best, "Best possible", style.RUN, "solid")
    if design:
        side = "right" if design.distortion < 0.8 * query.blind_distortion else "left"
        traces += _here(design.distortion, design.leakage, "Your design", f"top {side}")
    return style.figure(
        traces,
        x={
            "range": [0, 1.02 * query.blind_distortion],
            "title": style.title(f"Distortion: {cost}"),
        },
        y=_leakage_axis(1),
        **_LEGEND_ABOVE,
    )


def heat_map(table: Floats, rows: Sequence[str], outputs: Sequence[str], *, across: str) -> Figure:
    """`across` is what the rows stand for. The names of outputs may be a viewer's own text."""
    cells = {
        "type": "heatmap",
        "name": "Probability",
        "z": table.tolist(),
        "meta": {"x": list(outputs), "y": list(rows)},
        "zmin": 0,
        "zmax": 1,
        "colorscale": style.HEAT_SCALE,
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertemplate": "%{z:.4~g}<extra></extra>",
    }
    if table.size <= LABELLED_CELLS:
        cells |= {"texttemplate": "%{z:.2f}", "xgap": 2, "ygap": 2}
    return style.figure(
        [cells],
        x=_named_axis(outputs, "Output"),
        y=_named_axis(rows, across) | {"autorange": "reversed"},
        hovermode="closest",
        margin={"l": 52, "r": 8, "t": 8, "b": 44},
    )


def _named_axis(names: Sequence[str], title: str) -> dict[str, Any]:
    """Cells go by position, since names may repeat. Plotly would read tags in them."""
    shown = range(0, len(names), -(-len(names) // MOST_TICKS))
    return {
        "tickvals": list(shown),
        "ticktext": [html.escape(names[place][:14], quote=False) for place in shown],
        "title": style.title(title),
        "automargin": True,
        "showgrid": False,
        "zeroline": False,
    }


def _leakage_axis(*heights: float) -> dict[str, Any]:
    return {"range": [0, 1.1 * max(*heights, 0.01)], "title": style.title(_LEAKAGE)}


def _bounded(
    points: Sequence[tuple[float, float, float]], name: str, colour: str, dash: str
) -> list[Figure]:
    x, lower, upper = np.array(points).reshape(-1, 3).T
    floor = style.line(x, lower, name=f"{name}, lower bound", colour=colour, showlegend=False)
    floor["line"] |= {"width": 1, "dash": dash}
    return [
        _band(x, lower, upper, colour),
        floor,
        _dotted(x, upper, name=name, colour=colour, dash=dash),
    ]


def _band(x: Floats, lower: Floats, upper: Floats, colour: str) -> Figure:
    return style.line(
        np.concatenate([x, x[::-1]]),
        np.concatenate([upper, lower[::-1]]),
        name="",
        colour=colour,
        mode="none",
        fill="toself",
        fillcolor=style.tint(colour),
        showlegend=False,
    )


def _dotted(x: Floats, y: Floats, *, name: str, colour: str, dash: str = "solid") -> Figure:
    marker = {"color": colour, "size": 6}
    return style.line(
        x, y, name=name, colour=colour, dash=dash, mode="lines+markers", marker=marker
    )


def _here(x: float, found: RecordLeakage, text: str, side: str) -> list[Figure]:
    """A mark at the upper bound, with a bar down to the lower bound."""
    ends = np.array([found.lower, found.upper])
    return [
        style.line(np.full(2, x), ends, name=text, colour=style.HERE, showlegend=False),
        style.marker(x, found.upper, text=text, colour=style.HERE, side=side),
    ]
