"""What every lesson shows: its figures, its pictures and its takeaway."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from dpscope.core.arrays import Floats
from dpscope.lessons.scoring import Attack, Share
from dpscope_dashboard.answers.statements import VACUOUS_TPR
from dpscope_dashboard.session.jobs import Status
from dpscope_dashboard.text.rounding import percent_up
from dpscope_dashboard.ui.cards import small_print
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.pictures import strip_url
from dpscope_dashboard.ui.waiting import stand_in

BANDS = "Measured attacks, with 95% bands"


class Fact(NamedTuple):
    label: str
    figure: str
    note: str
    """Says whether the figure is measured or a bound, and what it rests on."""


def slide(facts: Sequence[Fact], pictures: Sequence[Node], takeaway: str, method: str) -> Node:
    cards = (
        element(
            "section.card.fact",
            element("h2", fact.label),
            element("p.figure", fact.figure),
            element("p.unit", fact.note),
        )
        for fact in facts
    )
    return element(
        "div.answers.slide",
        element(
            "section.card.takeaway",
            element("p", takeaway, data_testid="takeaway"),
            small_print(method),
            aria_label="Takeaway",
        ),
        element("div.readings", *cards),
        element("div.row", *pictures),
        data_echo=f"{facts[0].label}: {facts[0].figure}",
    )


def strips(*rows: tuple[str, Floats]) -> Node:
    return element(
        "div.stages",
        *(
            element("div", element("span", label), element("img", src=strip_url(images), alt=label))
            for label, images in rows
        ),
    )


def percent(share: float) -> str:
    """For measured shares only."""
    return f"{share:.1%}".replace("100.0", "100")


def points(margin: float) -> float:
    return math.ceil(1000 * margin) / 10


def measured(label: str, result: Attack | Share) -> Fact:
    note = f"right, measured, ± {points(result.margin)} points"
    return Fact(label, percent(result.accuracy), note)


def ceiling(label: str, accuracy: float) -> Fact:
    if accuracy > VACUOUS_TPR:
        return Fact(label, "No guarantee", "at these settings: lower ε")
    return Fact(label, f"≤ {percent_up(accuracy)}", "right, for any attacker")


def against(result: Attack | Share, limit: float) -> str:
    """A measured rate beside its ceiling. Chance can put it on either side."""
    rate, most = f"{percent(result.accuracy)} of the time", percent_up(limit)
    if limit > VACUOUS_TPR:
        return f"{rate}, and so large an ε sets no useful limit"
    if result.accuracy <= limit:
        return f"{rate}, within the limit of {most}"
    if result.accuracy - result.margin <= limit:
        return f"{rate}, level with the limit of {most} up to sampling error"
    return f"{rate}, over the limit of {most} by a fluke that under 1 draw in 20 shows"


def waiting(title: str, status: Status[Any]) -> Node:
    return element("div.answers", stand_in(title, status))
