"""The live part of Compare: a verdict, the two mechanisms, and one tab at a time."""

from dpscope import parameters
from dpscope_dashboard.live.cards import banner, examples_header, panel
from dpscope_dashboard.live.controls import button, in_page_words, tabs
from dpscope_dashboard.live.nodes import Node, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.state.scenario import Scenario
from dpscope_dashboard.state.settings import COMMON_EPSILON, COMPARE_TAB
from dpscope_dashboard.state.worked_examples import WORKED_EXAMPLES
from dpscope_dashboard.views.compare import editor, pair, shortlist, sweep
from dpscope_dashboard.wording import compare_statements
from dpscope_dashboard.wording.compare_statements import fine
from dpscope_dashboard.work import comparing
from dpscope_dashboard.work.comparing import Comparison

_TABS = {
    "curves": pair.curves_tab,
    "hyper_priors": pair.hyper_priors_tab,
    "shortlist": shortlist.tab,
    "sweep": sweep.tab,
    "composition": pair.composition_tab,
}


def header(scenario: Scenario) -> Node:
    shown = next((name for name, each in WORKED_EXAMPLES.items() if each.is_shown(scenario)), None)
    if shown:
        found = Comparison.of(scenario)
        lesson = WORKED_EXAMPLES[shown].lesson.format(
            candidate=fine(found.candidate_gap.size), baseline=fine(found.baseline_gap.size)
        )
    elif scenario.candidate.follows_the_run:
        lesson = "Δ is the most that choosing one over the other can add to any attacker’s success."
    else:
        lesson = "The training run’s sliders count only when a part of the candidate is “This run”."
    labels = {name: example.label for name, example in WORKED_EXAMPLES.items()}
    return examples_header("Which of two mechanisms is safer?", labels, shown, lesson)


def body(scenario: Scenario) -> Node:
    try:
        comparison = Comparison.of(scenario)
    except ValueError as error:
        reason = element("p.problem", in_page_words(str(error)), role="alert")
        problem = panel("The candidate cannot be worked out", reason)
        return element("div.answers.compared", problem, editor.both(scenario))
    return element(
        "div.answers.compared",
        banner(compare_statements.verdict(comparison), name="delta-divergence"),
        editor.both(scenario),
        *tabs(COMPARE_TAB, scenario, _TABS[scenario.compare_tab](comparison)),
    )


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
