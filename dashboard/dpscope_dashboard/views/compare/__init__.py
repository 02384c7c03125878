"""The live part of Compare: a verdict, the two mechanisms, and one tab at a time."""

from dpscope.core import parameters
from dpscope_dashboard.live.cards import banner, examples_header, panel
from dpscope_dashboard.live.controls import button, tabs
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import COMMON_EPSILON, COMPARE_TAB
from dpscope_dashboard.state.worked_examples import WORKED_EXAMPLES
from dpscope_dashboard.views.compare import editor, pair, shortlist, sweep
from dpscope_dashboard.wording import compare_statements
from dpscope_dashboard.wording.compare_statements import fine
from dpscope_dashboard.wording.statements import NOT_COVERED
from dpscope_dashboard.work import comparing
from dpscope_dashboard.work.comparing import Comparison

_PAIR_TABS = {
    "curves": pair.curves_tab,
    "hyper_priors": pair.hyper_priors_tab,
    "composition": pair.composition_tab,
}
_OTHER_TABS = {"shortlist": shortlist.tab, "sweep": sweep.tab}


def header(scenario: Scenario) -> Node:
    shown = next((name for name, each in WORKED_EXAMPLES.items() if each.is_shown(scenario)), None)
    if shown:
        found = Comparison.of(scenario)
        lesson = WORKED_EXAMPLES[shown].lesson.format(
            candidate=fine(found.candidate_gap.size), baseline=fine(found.baseline_gap.size)
        )
    elif scenario.candidate.follows_the_run:
        lesson = "Δ estimates the most that choosing one can add to the best attacker’s success."
    else:
        lesson = "The training run’s sliders count only when a part of the candidate is “This run”."
    labels = {name: example.label for name, example in WORKED_EXAMPLES.items()}
    return examples_header("Which of two mechanisms is safer?", labels, shown, lesson)


def body(scenario: Scenario) -> Node:
    verdict, comparison = compare_statements.refusal(scenario), None
    if verdict is None:
        comparison = Comparison.of(scenario)
        verdict = compare_statements.verdict(comparison)
    return element(
        "div.answers.compared",
        banner(verdict, name="delta-divergence"),
        editor.both(scenario),
        *tabs(COMPARE_TAB, scenario, _tab(scenario, comparison)),
    )


def _tab(scenario: Scenario, comparison: Comparison | None) -> Node:
    if scenario.compare_tab in _OTHER_TABS:
        return _OTHER_TABS[scenario.compare_tab](scenario)
    if comparison is None:
        return panel(NOT_COVERED, element("p.note", "This tab needs both sides to be covered."))
    return _PAIR_TABS[scenario.compare_tab](comparison)


VIEW = View(
    header=header,
    body=body,
    boxes=(parameters.DELTA, COMMON_EPSILON),
    tools=(button("Calibrate both to this (ε, δ)", action="calibrate", main=True),),
    actions={
        "calibrate": comparing.calibrated,
        **{name: example.load for name, example in WORKED_EXAMPLES.items()},
        **editor.ACTIONS,
        **shortlist.ACTIONS,
    },
    fields={**editor.FIELDS, **shortlist.FIELDS},
)
