"""A map of ε or the advantage over two of the sliders."""

from dpscope_dashboard.pages.privacy import mapping
from dpscope_dashboard.pages.privacy.map_figure import map_figure
from dpscope_dashboard.pages.privacy.settings import MAP_MEASURE, MAP_PLANE, PrivacyState
from dpscope_dashboard.text.rounding import setting
from dpscope_dashboard.ui.controls import switch
from dpscope_dashboard.ui.nodes import Node, chart, element


def tab(state: PrivacyState) -> Node:
    scenario, settings = state.scenario, state.settings
    shown, fine = mapping.map_of(scenario, settings)
    held = mapping.PLANES[settings.map_plane][2]
    measure = "ε" if settings.map_measure == "epsilon" else "Advantage in %"
    title = f"{measure}, with {held.label.lower()} at {setting(getattr(scenario, held.name))}"
    if fine.result:
        status = f"{mapping.FINE} × {mapping.FINE} upper bounds, computed {fine.result.device}."
    else:
        status = "A coarse map, until the fine one is ready" if shown else "Working"
        status += f": {fine.progress:.0%}."
    return element(
        "section.card",
        element(
            "div.card-top",
            element("h2", title),
            switch(MAP_MEASURE, state),
            switch(MAP_PLANE, state),
        ),
        chart(map_figure(scenario, settings, shown), label=f"Contour map. {title}."),
        element(
            "p.assumptions",
            f"Click to move the sliders there. {status} Contours are interpolated.",
            aria_busy=fine.busy,
            data_testid="map-status",
        ),
        aria_label="What-if map",
    )
