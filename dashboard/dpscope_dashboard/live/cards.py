"""Building blocks for a view's answers."""

from typing import NamedTuple

from dpscope_dashboard.live.nodes import Child, Node, element
from dpscope_dashboard.statements import NO_GUARANTEE, Statement


class Mark(NamedTuple):
    share: float
    label: str


def card(statement: Statement, picture: Child, *, name: str, tool: Child = None) -> Node:
    """The answer, then its sentence, then its picture, then its assumptions."""
    if statement.figure is None:
        headline = element("p.headline", element("span.vacuous", NO_GUARANTEE, data_testid=name))
    else:
        headline = element(
            "p.headline",
            element("span.lead", f"{statement.lead} "),
            element("span.figure", statement.figure, data_testid=name),
            element("span.unit", f" {statement.unit}"),
        )
    detail = element("span.detail", statement.detail) if statement.detail else None
    return element(
        "section.card.answer",
        element("div.card-top", element("h2", statement.title), detail, tool),
        headline,
        element("p.sentence", statement.sentence),
        element("p.warning", statement.warning, role="alert") if statement.warning else None,
        picture,
        element("p.assumptions", statement.assumptions),
        aria_label=statement.title,
    )


def meter(share: float, *, scale: list[Mark], pins: tuple[Mark, ...] = ()) -> Node:
    """A bar filled to `share`, with a labelled scale below and a legend of `pins`."""
    track = element(
        "div.track",
        element("div.fill", style=f"width:{_percent(share)}"),
        *(
            element(f"div.pin.pin-{number}", style=f"left:{_percent(pin.share)}")
            for number, pin in enumerate(pins)
        ),
    )
    labels = (element("span", mark.label, style=f"--at:{_percent(mark.share)}") for mark in scale)
    legend = (
        element("span", element(f"i.pin.pin-{number}"), pin.label)
        for number, pin in enumerate(pins)
    )
    return element(
        "div.meter",
        element("div.legend", *legend) if pins else None,
        track,
        element("div.scale", *labels),
        aria_hidden=True,
    )


def _percent(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.1f}%"
