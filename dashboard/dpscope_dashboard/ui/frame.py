"""One exchange with the browser: apply a change to a link's settings, and draw the result.

The link is all of the state, but for the viewer's own `Session`.
"""

from typing import Any, TypedDict

from dpscope.core.precision import drafting
from dpscope_dashboard.scenario.choices import Choices
from dpscope_dashboard.scenario.link import read_link, write_link
from dpscope_dashboard.session.reach import reaching
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.ui import notices
from dpscope_dashboard.ui.cards import echo
from dpscope_dashboard.ui.changes import ACCEPT_LINK, Change, meaning
from dpscope_dashboard.ui.controls import button
from dpscope_dashboard.ui.nodes import Node, element
from dpscope_dashboard.ui.page import Pages
from dpscope_dashboard.ui.refusals import in_page_words, show_refusal
from dpscope_dashboard.ui.run_controls import run_controls
from dpscope_dashboard.ui.slow_answers import body_in_time
from dpscope_dashboard.ui.state import State


class Frame(TypedDict):
    link: str
    tree: Node
    notice: notices.Notice | None
    only_looked: bool
    """Whether the change only moved to another tab or lesson. An earlier notice then stays."""
    new_place: bool
    """Whether the change earns an entry in the browser's history, as a move to a lesson does."""
    kept: dict[str, Any]
    """By key, the work of which the browser keeps a copy. A slider changes none of it."""


def draw(
    pages: Pages,
    name: str,
    link: str,
    change: Change | None = None,
    session: Session | None = None,
    patience: float | None = None,
) -> Frame:
    """Raise `ValueError` only for a change that no control of the page could have sent.

    Answers that take more than `patience` seconds move to a job.
    """
    link = link.encode(errors="backslashreplace").decode()  # A faulty one is sent back.
    page, (before, problems) = pages[name], read_link(link, pages.opening)
    state = State(before, session or Session(), page.settings, titles=pages.titles)
    notice, refusal, is_drag = None, None, change is not None and change.kind == "slider"
    only_looked = change is not None and change.only_looks(before)
    if change is not None:
        apply = meaning(change, page, pages.opening)
        try:
            state = apply(state)
        except ValueError as error:
            refusal = in_page_words(str(error), before)
            notice = notices.refusal(refusal)
        else:
            notice = notices.notice_of(change, before, state.choices, page.irreversible)
            problems = problems if only_looked else []
    link = link if problems else write_link(state.choices)
    with drafting(is_drag) as draft, reaching() as reach:
        if problems:
            body = _link_problems(problems)
        elif patience is None:
            body = page.body(state)
        else:
            body = body_in_time(page, state, (name, link), patience)
        header = page.header(state)
    controls = (
        page.controls(state) if page.controls else run_controls(state, page.boxes, page.tools)
    )
    bars = [] if problems else [each.bar(state, name, header) for each in pages.companions]
    parts = header, echo(body), controls, body, *filter(None, bars)
    tree = element("div.page", *parts, data_draft=draft.is_coarse or reach.unfinished)
    if change and refusal:
        show_refusal(tree, change.name, refusal)
    is_chosen = change is not None and change.kind == "text" and not problems
    return Frame(
        link=link,
        tree=tree,
        notice=notice,
        only_looked=only_looked,
        new_place=is_chosen and _places(before) != _places(state.choices),
        kept={} if is_drag else {each.key: each.saved() for each in state.session.kept},
    )


def _places(choices: Choices) -> list[object]:
    return [each.place(choices[key]) for key, each in choices.settings.items() if each.place]


def _link_problems(problems: list[str]) -> Node:
    """A faulty link gets no answers: they would be about a run that its sender never chose."""
    return element(
        "section.card.link-problems",
        element("h2", "This link cannot be opened as it is"),
        element("ul", *(element("li", problem) for problem in problems)),
        element(
            "p",
            "The link’s other settings are kept, and the opening run’s stand in for the faulty "
            "ones. Change a setting to see the answers, or go on with those shown.",
        ),
        button("Go on with these settings", action=ACCEPT_LINK),
        role="alert",
    )
