"""How the loader makes batches, beside the ε of every other way."""

import dataclasses

from dpscope.mechanisms.sampling import SAMPLING, SCHEMES, STAND_INS, scheme_of
from dpscope.mechanisms.sampling.scheme import Topic
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.answers.assumptions import batches
from dpscope_dashboard.pages.privacy.real_run.costs import cost
from dpscope_dashboard.pages.privacy.real_run.samplers_figure import Sampler, samplers_figure
from dpscope_dashboard.pages.privacy.settings import PrivacyState
from dpscope_dashboard.scenario.scenario import Scenario
from dpscope_dashboard.ui.cards import panel
from dpscope_dashboard.ui.controls import box, options
from dpscope_dashboard.ui.nodes import Node, chart, element


def tab(state: PrivacyState) -> Node:
    scenario, say = state.scenario, state.scenario.words.say
    loader = scenario.loader
    labels = {name: say(label) for name, label in SAMPLING.options.items()}
    question = panel(
        say("How does your loader make batches?"),
        options(
            dataclasses.replace(SAMPLING, options=labels),
            state,
            {scheme.name: scheme.used_by for scheme in SCHEMES},
        ),
        element("p.note.chosen", element("b", f"{batches(scenario)}. "), say(loader.help)),
        *(box(rule, state) for rule in loader.asks),
    )
    # A ρ has no loader, and its σ would mean something else under one.
    alike = [each for each in SCHEMES if (each in STAND_INS) == (loader in STAND_INS)]
    samplers = [_sampler(scenario, each.name, labels[each.name]) for each in alike]
    compared = panel(
        say("The same settings under every loader"),
        chart(samplers_figure(samplers), label=say("Chart of ε under every loader.")),
        element(
            "p.assumptions",
            "Where an attack is marked, the true ε lies between it and the guarantee. Quote only "
            "the guarantee.",
        ),
    )
    return element("div.grid", question, compared)


def _sampler(scenario: Scenario, name: str, label: str) -> Sampler:
    bar = cost(scenario, label, sampling=name)
    has_interval = bar.length and Topic.INTERVAL in scheme_of(name).topics
    lower = Answers(scenario.changed(sampling=name)).reached_epsilon if has_interval else None
    return Sampler(name, bar, lower)
