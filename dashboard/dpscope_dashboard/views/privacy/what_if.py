"""A map of ε or the advantage over two of the sliders."""

from dpscope_dashboard.figures.what_if import map_figure
from dpscope_dashboard.live.controls import switch
from dpscope_dashboard.live.nodes import Node, chart, element
from dpscope_dashboard.state.settings import MAP_MEASURE, MAP_PLANE
from dpscope_dashboard.wording.rounding import setting
from dpscope_dashboard.work import what_if
from dpscope_dashboard.work.answers import Answers


def tab(answers: Answers) -> Node:
    scenario = answers.scenario
    shown, fine = what_if.map_of(scenario)
    held = what_if.PLANES[scenario.map_plane][2]
    measure = "ε" if scenario.map_measure == "epsilon" else "Advantage in %"
    title = f"{measure}, with {held.label.lower()} at {setting(getattr(scenario, held.name))}"
    if fine.result:
        status = f"{what_if.FINE} × {what_if.FINE} upper bounds, computed {fine.result.device}."
    else:
        status = "A coarse map, until the fine one is ready" if shown else "Working"
        status += f": {fine.progress:.0%}."
    return element(
        "section.card",
        element(
            "div.card-top",
            element("h2", title),
            switch(MAP_MEASURE, scenario),
            switch(MAP_PLANE, scenario),
        ),
        chart(map_figure(scenario, shown), label=f"Contour map. {title}."),
        element(
            "p.assumptions",
            f"Click to move the sliders there. {status} Contours are interpolated.",
            aria_busy=fine.busy,
            data_testid="map-status",
        ),
        aria_label="What-if map",
    )
