"""The run as code for other libraries."""

from dpscope_dashboard.live.cards import panel
from dpscope_dashboard.live.controls import copy_button
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.wording import snippets
from dpscope_dashboard.work.answers import Answers


def tab(answers: Answers) -> Node:
    differences = panel(
        "Why they can print another ε than this page",
        *(element("p.note", reason) for reason in snippets.DIFFERENCES),
    )
    check = _program("Check ε with dp-accounting", snippets.dp_accounting(answers))
    return element(
        "div.row",
        _program("Train it with Opacus", snippets.opacus(answers)),
        element("div.column", check, differences),
    )


def _program(title: str, program: str) -> Node:
    return panel(title, element("pre.code", program, tabindex=0), tool=copy_button())
