"""The live part of Brief: a presentation, and its exports."""

import dataclasses
from collections.abc import Callable
from functools import partial

from dpscope.reconstruction.catalogue import SOURCES
from dpscope_dashboard.brief import exports, layout
from dpscope_dashboard.brief.figures import Figures, figures_of
from dpscope_dashboard.live.cards import panel
from dpscope_dashboard.live.controls import button, download_button, switch, text_box, upload_button
from dpscope_dashboard.live.nodes import Child, Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.kept import KEPT_RULES, MAX_KEPT, TITLE, as_settings
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.scenario_file import scenario_text
from dpscope_dashboard.state.settings import BRIEF_TAB
from dpscope_dashboard.views import uploads, waiting
from dpscope_dashboard.work import attacking
from dpscope_dashboard.work.answers import Answers, answer
from dpscope_dashboard.work.data import data_of


def header(scenario: Scenario) -> Node:
    room = len(scenario.kept) < MAX_KEPT
    tools = element(
        "div.examples.titling",
        text_box(TITLE.name, TITLE.label, scenario.title, ""),
        button("Keep it, and compare another", action="keep") if room else None,
        switch(BRIEF_TAB, scenario),
    )
    return element("header.header", element("h1", "What does this mean for people?"), tools)


def body(scenario: Scenario) -> Node:
    every = figures_of(answer(scenario))
    return _presentation(every) if scenario.brief_tab == "present" else _exports(every)


def _presentation(every: list[Figures]) -> Node:
    def tool(place: int) -> Child:
        if place == len(every) - 1:
            return None
        edit, drop = (f"kept.{place}.{name}" for name in ("edit", "drop"))
        return element("div.switch", button("Edit", action=edit), button("Remove", action=drop))

    cards = (layout.summary(figures, tool=tool(place)) for place, figures in enumerate(every))
    return element(
        "div.answers.presented",
        element(f"div.summaries.of-{len(every)}", *cards),
        element("div.row.tall", _gallery(every[-1]), layout.limits(every)),
    )


def _gallery(figures: Figures) -> Child:
    scenario = figures.answers.scenario
    if not attacking.has_gallery(scenario):
        return None
    own, shown = scenario.profile not in SOURCES, scenario.desk.presents_images
    opt_in = button("Show my own images here", action="present", pressed=shown) if own else None
    if own and not shown:
        note = "This gallery would show some of your records to everyone who sees this screen."
        return panel("What our attacks recover", element("p.note", note), tool=opt_in)
    status = attacking.trial_of(scenario)
    if status.result is None:
        return waiting.stand_in("Attacking", status)
    return panel(
        f"What our attacks recover: {figures.title}",
        layout.gallery(status.result, scenario.noise_multiplier),
        element("p.assumptions", f"{figures.answers.data_name}. {data_of(scenario).credit}"),
        tool=opt_in,
    )


def _exports(every: list[Figures]) -> Node:
    answers = every[-1].answers
    scenario = answers.scenario
    saved = scenario_text(scenario, answers.profile.result)
    keeping = panel(
        "Save or open the scenario",
        element(
            "div.switch",
            download_button("Save the scenario", "scenario.json", "application/json", saved),
            upload_button("Open a scenario"),
        ),
        element(
            "p.assumptions",
            "The file holds every setting, and your data’s profile. It holds no record.",
        ),
    )
    top = element("div.row", _files(every, answers), keeping)
    return element("div.answers", top, layout.statement(every))


def _files(every: list[Figures], answers: Answers) -> Node:
    scenario = answers.scenario
    own = scenario.profile not in SOURCES and attacking.has_gallery(scenario)
    status = attacking.exported_trial(scenario)
    if answers.profile.busy:
        return waiting.stand_in("Profiling", answers.profile)
    if status and status.busy:
        page = element(
            "span.detail", f"HTML: drawing its gallery, {status.progress:.0%}", aria_busy=True
        )
    else:
        markup = exports.as_html(every, status.result if status else None)
        page = download_button("HTML", "brief.html", "text/html", markup)
    files = element(
        "div.switch",
        page,
        download_button(
            "Markdown", "privacy-statement.md", "text/markdown", exports.as_markdown(every)
        ),
        download_button("JSON", "brief.json", "application/json", exports.as_json(every)),
        download_button("CSV", "brief.csv", "text/csv", exports.as_csv(every)),
    )
    shared = scenario.desk.shares_images
    opt_in = (
        button("Put my own images in the HTML", action="share", pressed=shared) if own else None
    )
    note = "The HTML file opens offline, and prints on one or two pages."
    if own:
        note += " It shows some of your records." if shared else " It shows none of your records."
    return panel("Export", files, element("p.assumptions", note), tool=opt_in)


def _as_kept(scenario: Scenario) -> tuple[object, ...]:
    return tuple(getattr(scenario, rule.name) for rule in KEPT_RULES)


def _keep(scenario: Scenario) -> Scenario:
    return scenario.changed(kept=(*scenario.kept, _as_kept(scenario)), title="")


def _drop(place: int, scenario: Scenario) -> Scenario:
    return scenario.changed(kept=(*scenario.kept[:place], *scenario.kept[place + 1 :]))


def _edit(place: int, scenario: Scenario) -> Scenario:
    """Swap a kept run with the one on the sliders."""
    if place >= len(scenario.kept):
        raise ValueError("That scenario is no longer kept.")
    kept = (*scenario.kept[:place], _as_kept(scenario), *scenario.kept[place + 1 :])
    return dataclasses.replace(scenario, **as_settings(scenario.kept[place]), kept=kept)


def _share(scenario: Scenario) -> Scenario:
    scenario.desk.shares_images = not scenario.desk.shares_images
    return scenario


def _present(scenario: Scenario) -> Scenario:
    scenario.desk.presents_images = not scenario.desk.presents_images
    return scenario


_ACTIONS: dict[str, Callable[[Scenario], Scenario]] = {
    f"kept.{place}.{name}": partial(action, place)
    for place in range(MAX_KEPT)
    for name, action in (("edit", _edit), ("drop", _drop))
}
VIEW = View(
    header=header,
    body=body,
    actions={
        "keep": _keep,
        "share": _share,
        "present": _present,
        **_ACTIONS,
        **uploads.ACTIONS,
        **waiting.ACTIONS,
    },
)
