"""Building blocks for a page's answers."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dpscope_dashboard.text.statement import Statement
from dpscope_dashboard.ui.controls import button
from dpscope_dashboard.ui.nodes import Child, Figure, Node, chart, element


class Mark(NamedTuple):
    share: float
    label: str


class Bar(NamedTuple):
    label: str
    length: float
    figure: str
    current: bool


def examples_header(title: str, labels: Mapping[str, str], shown: str | None, lesson: str) -> Node:
    """A page's title, with a button for each example's action, and a line under them."""
    buttons = (button(label, action=name, pressed=name == shown) for name, label in labels.items())
    examples = element(
        "div.examples", element("span", "Examples"), *buttons, role="group", aria_label="Examples"
    )
    return element("header.header", element("h1", title), examples, element("p.lesson", lesson))


def card(statement: Statement, picture: Child, *, name: str, tool: Child = None) -> Node:
    """The answer, then its sentence, then its picture, then its assumptions."""
    detail = element("span.detail", statement.detail) if statement.detail else None
    return element(
        "section.card.answer",
        element("div.card-top", element("h2", statement.title), detail, tool),
        _headline(statement, name),
        element("p.sentence", statement.sentence),
        _warning(statement),
        picture,
        element("p.assumptions", statement.assumptions),
        aria_label=statement.title,
    )


def banner(statement: Statement, *, name: str) -> Node:
    """An answer in one wide strip."""
    words = element(
        "div",
        element("p.sentence", statement.sentence),
        element("p.assumptions", statement.assumptions),
        _warning(statement),
    )
    return element(
        "section.card.banner", _headline(statement, name), words, aria_label=statement.title
    )


def panel(title: str, *content: Child, tool: Child = None) -> Node:
    top = element("div.card-top", element("h2", title), tool)
    return element("section.card", top, *content, aria_label=title)


def pictured(title: str, figure: Figure) -> Node:
    """A chart under a title that states what it shows."""
    return panel(title, chart(figure, label=f"Chart. {title}."))


def table(
    headings: Sequence[Child],
    rows: Iterable[Sequence[Child]],
    *,
    style: str,
    explained: bool = False,
) -> Node:
    """`style` sets the widths in `--columns`, so that they hold still as the figures change.

    An `explained` table ends in a column of prose, which a phone shows under the others.
    """
    head = element("tr", *(element("th", heading, scope="col") for heading in headings))
    body = (element("tr", *(element("td", cell) for cell in row)) for row in rows)
    parts = element("thead", head), element("tbody", *body)
    selector = "table.table.explained" if explained else "table.table"
    return element("div.scroll", element(selector, *parts, style=style))


def bars(rows: Sequence[Bar], *, wide: bool = False) -> Node:
    longest = max((row.length for row in rows if math.isfinite(row.length)), default=0) or 1
    return element(
        "div.bars.wide" if wide else "div.bars",
        *(
            element(
                "div.bar",
                element("span", row.label),
                element("div.track", element("div.fill", style=f"width:{share}"), aria_hidden=True),
                element("span", row.figure),
                aria_current=row.current,
            )
            for row in rows
            for share in [_percent(row.length / longest)]
        ),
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


def _headline(statement: Statement, name: str) -> Node:
    if statement.figure is None:
        return element(
            "p.headline",
            element("span.vacuous", statement.absent, data_testid=name),
            aria_busy=statement.busy,
        )
    return element(
        "p.headline",
        element("span.lead", f"{statement.lead} "),
        element("span.figure", statement.figure, data_testid=name),
        element("span.unit", f" {statement.unit}"),
    )


def _warning(statement: Statement) -> Child:
    return (
        element("p.warning", " ".join(statement.warnings), role="alert")
        if statement.warnings
        else None
    )


def _percent(share: float) -> str:
    return f"{100 * min(max(share, 0), 1):.1f}%"
