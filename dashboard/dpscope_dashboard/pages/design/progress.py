"""A chart that stays on show while its work goes on."""

from typing import Any

from dpscope_dashboard.session.jobs import Status
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import button
from dpscope_dashboard.ui.nodes import Figure, Node, chart, element


def filling(title: str, figure: Figure, note: str, status: Status[Any]) -> Node:
    tool = element("div.working")
    if status.busy:
        bar = element("progress", value=status.progress, aria_label="Progress", aria_busy=True)
        tool = element("div.working", bar, button("Cancel", action="cancel"))
    elif status.result is None:
        reason = element("span.detail", str(status.error or "Cancelled."), data_testid="reason")
        tool = element("div.working", reason, button("Try again", action="retry"))
    return panel(
        title, chart(figure, label=f"Chart. {title}."), element("p.assumptions", note), tool=tool
    )
