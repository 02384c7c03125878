"""Up to six pinned mechanisms: Δ between each two, and accuracy against risk."""

import dataclasses
import math
from collections.abc import Callable
from functools import partial

import dpscope
from dpscope import Mechanism
from dpscope.core.progress import counted_off
from dpscope_dashboard.answers.accuracy import estimate_of_spec, source
from dpscope_dashboard.answers.divergence_statements import UNSEEN
from dpscope_dashboard.pages.compare.comparing import efficient, epsilon_of
from dpscope_dashboard.pages.compare.settings import MAX_SHORTLIST, CompareState
from dpscope_dashboard.pages.compare.shortlist_figure import Point, pareto_figure
from dpscope_dashboard.pages.compare.wording import NEEDS_BASELINE, fine
from dpscope_dashboard.scenario.mechanism_spec import ACCURACY, MechanismSpec
from dpscope_dashboard.text.statement import NOT_COVERED, bounded
from dpscope_dashboard.ui.cards import panel, pictured, table
from dpscope_dashboard.ui.controls import button, field
from dpscope_dashboard.ui.nodes import Child, Node, element
from dpscope_dashboard.ui.page import Field

LETTERS = "ABCDEF"


class _Percentage:
    """An accuracy as people type it, or nothing."""

    name, label = ACCURACY.name, ACCURACY.label

    def check(self, value: object) -> float | None:
        return None if value is None else ACCURACY.check(value)

    def parse(self, text: str) -> float | None:
        return ACCURACY.parse(text.strip().removesuffix("%")) if text.strip() else None


def tab(state: CompareState) -> Node:
    if not state.settings.shortlist:
        advice = (
            f"It compares up to {MAX_SHORTLIST} mechanisms, each with every other. Press “Pin to "
            "shortlist” on the candidate, change the candidate, and pin it again."
        )
        return panel("The shortlist is empty", element("p.note", advice))
    entries = dict(zip(LETTERS, state.settings.shortlist, strict=False))
    problems = {letter: state.scenario.problem_with(spec) for letter, spec in entries.items()}
    built = {k: state.scenario.built(spec) for k, spec in entries.items() if not problems[k]}
    for each in counted_off(built.values()):  # The slow part. All that follows finds it cached.
        epsilon_of(each, state.scenario)
        dpscope.advantage(each)
    costs = {
        letter: dpscope.delta_divergence(state.scenario.baseline_mechanism, each)
        for letter, each in built.items()
        if not state.scenario.baseline_problem
    }
    estimates = _estimates(state, {letter: entries[letter] for letter in built})
    scores = {letter: spec.accuracy for letter, spec in entries.items()} | estimates
    measured = {k: (costs[k], score) for k in costs if (score := scores[k]) is not None}
    best = dict(zip(measured, efficient(list(measured.values())), strict=True))

    def row(letter: str) -> list[Child]:
        place, accuracy, problem = LETTERS.index(letter), entries[letter].accuracy, problems[letter]
        hint = f"≈ {estimates[letter]}" if letter in estimates else None
        name = f"shortlist.{place}"
        return [
            element("b", letter),
            entries[letter].describe() + (f". {problem}" if problem else ""),
            NOT_COVERED if problem else bounded(epsilon_of(built[letter], state.scenario)),
            fine(costs[letter]) if letter in costs else NOT_COVERED,
            field(ACCURACY, accuracy, name=name, owner=letter, bare=True, placeholder=hint),
            element("b", "Efficient" if best.get(letter) else "", data_testid=f"pareto-{letter}"),
            element(
                "div.switch",
                button("As baseline", action=f"shortlist.{place}.baseline"),
                button("Remove", action=f"shortlist.{place}.remove"),
            ),
        ]

    listing = table(
        ["", "Mechanism", "Budget", "Δ from baseline", "Accuracy %", "Pareto", ""],
        map(row, entries),
        style="--columns:16px 1fr 80px 110px 90px 66px 190px",
    )
    points = [Point(*measured[k], k, best[k], k in estimates) for k in measured]
    title = "What accuracy costs in risk"
    advice = "Enter the accuracy that you measured with each."
    note = element("p.note", NEEDS_BASELINE if state.scenario.baseline_problem else advice)
    plot = pictured(title, pareto_figure(points)) if points else panel(title, note)
    basis = f"≈ marks an estimate from {source(state.scenario.pilots)}. Type over it once measured."
    footnote = element("p.assumptions", basis) if estimates else None
    top = element("section.card", listing, footnote, aria_label="Shortlist")
    return element("div.stack", top, element("div.row.tall", _matrix(built), plot))


def _estimates(state: CompareState, entries: dict[str, MechanismSpec]) -> dict[str, float]:
    """Accuracy in percent, for the entries that have none and lie among the pilots."""
    if state.scenario.pilots.metric != "accuracy":
        return {}
    return {
        letter: round(100 * score, 1)
        for letter, spec in entries.items()
        if spec.accuracy is None and (score := estimate_of_spec(state.scenario, spec)) is not None
    }


def _matrix(built: dict[str, Mechanism]) -> Node:
    def cell(row: str, chosen: str) -> Node:
        cost = dpscope.delta_divergence(built[row], built[chosen])
        shade = f"--share:{min(100 * math.sqrt(cost), 50):.0f}%"
        return element("span.shaded", fine(cost), style=shade, data_testid=f"{row}-{chosen}")

    return panel(
        "Δ: the cost of choosing the column over the row",
        table(
            ["", *built],
            ([element("b", row), *(cell(row, chosen) for chosen in built)] for row in built),
            style=f"--columns:16px repeat({MAX_SHORTLIST}, 1fr);min-width:420px",
        ),
        element(
            "p.assumptions",
            f"A column of zeros costs under {UNSEEN} over any other entry. Δ misses rarer events, "
            "so compare the budgets too.",
        ),
    )


def _entry(state: CompareState, place: int) -> MechanismSpec:
    if place >= len(state.settings.shortlist):
        raise ValueError(f"The shortlist has no entry {LETTERS[place]}.")
    return state.settings.shortlist[place]


def _replaced(state: CompareState, place: int, *entries: MechanismSpec) -> CompareState:
    shortlist = state.settings.shortlist
    return state.changed(shortlist=(*shortlist[:place], *entries, *shortlist[place + 1 :]))


def _score(place: int, state: CompareState, accuracy: float | None) -> CompareState:
    entry = dataclasses.replace(_entry(state, place), accuracy=accuracy)
    return _replaced(state, place, entry)


def _as_baseline(place: int, state: CompareState) -> CompareState:
    return state.changed(baseline=dataclasses.replace(_entry(state, place), accuracy=None))


ACTIONS: dict[str, Callable[[CompareState], CompareState]] = {
    f"shortlist.{place}.{name}": action
    for place in range(MAX_SHORTLIST)
    for name, action in (
        ("baseline", partial(_as_baseline, place)),
        ("remove", partial(_replaced, place=place)),
    )
}
FIELDS = {
    f"shortlist.{place}": Field(_Percentage(), partial(_score, place))
    for place in range(MAX_SHORTLIST)
}
