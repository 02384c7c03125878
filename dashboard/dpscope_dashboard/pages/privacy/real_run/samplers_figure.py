"""One run's ε under every sampling scheme."""

import math
from typing import Any, NamedTuple

import numpy as np

from dpscope_dashboard.text.rounding import down, up
from dpscope_dashboard.ui import style
from dpscope_dashboard.ui.cards import Bar
from dpscope_dashboard.ui.nodes import Figure


class Sampler(NamedTuple):
    name: str
    bar: Bar
    lower: float | None
    """What an attack reaches, where only an interval is known."""


def samplers_figure(samplers: list[Sampler]) -> Figure:
    """A dot for each guarantee, on a log scale. A click on one chooses its scheme."""
    drawn = [each for each in samplers if 0 < each.bar.length < math.inf]
    ends = [end for each in drawn for end in (each.bar.length, each.lower) if end] or [1]
    # Whole decades, so that the axis seldom moves in a drag.
    low = 10.0 ** math.floor(math.log10(min(ends) / 1.2))
    high = 10.0 ** math.ceil(math.log10(1.2 * max(ends)))
    attacked = [each for each in drawn if each.lower]

    def dots(rows: list[Sampler], x: list[Any], **more: Any) -> dict[str, Any]:
        named = {"y": list(map(samplers.index, rows)), "meta": {"y": [r.bar.label for r in rows]}}
        return {"type": "scatter", "mode": "markers", "x": x, "cliponaxis": False, **named, **more}

    spans = (
        style.line(
            np.array([each.lower, each.bar.length]),
            np.full(2, samplers.index(each)),
            name="",
            colour=style.REFERENCE,
            showlegend=False,
        )
        for each in attacked
    )
    guarantees = dots(
        drawn,
        [each.bar.length for each in drawn],
        name="Guarantee",
        marker={"color": [style.HERE if s.bar.current else style.RUN for s in drawn], "size": 12},
        customdata=[{"sampling": each.name} for each in drawn],
        hoverinfo="none",
    )
    attacks = dots(
        attacked,
        [each.lower for each in attacked],
        name="Attack",
        marker={"color": style.REFERENCE, "size": 10, "symbol": "circle-open"},
        hoverinfo="skip",
    )
    edge = [high * (1 - 1e-6)] * len(samplers)  # Plotly drops text on the very edge.
    figures = style.labels(edge, range(len(samplers)), list(map(_figure, samplers)), size=13)
    figures["textfont"]["weight"] = [700 if each.bar.current else 400 for each in samplers]
    names = [each.bar.label.replace(", ", ",<br>") for each in samplers]
    return style.figure(
        [*spans, guarantees, attacks, figures],
        x={**style.log_range(low, high), **style.log_ticks(low, high), "title": style.title("ε")},
        y=style.rows_axis(names, size=12) | {"automargin": True},
        margin={"l": 120, "r": 84, "t": 26, "b": 40},
        legend=style.legend(x=1, xanchor="right", y=1, yanchor="bottom", orientation="h"),
        hovermode="y",
    )


def _figure(sampler: Sampler) -> str:
    bar = sampler.bar
    is_interval = sampler.lower and math.isfinite(bar.length)
    return f"{down(sampler.lower or 0)} to {up(bar.length)}" if is_interval else bar.figure
