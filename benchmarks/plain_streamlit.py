"""Explore with Streamlit's own widgets and charts, for `benchmarks.latency` to compare with."""

import streamlit as st

from dpscope.core import parameters
from dpscope_dashboard.answers import divergence_statements, floor_statements, statements
from dpscope_dashboard.answers.answers import Answers
from dpscope_dashboard.pages.explore.divergence_figure import divergence_figure
from dpscope_dashboard.pages.explore.examples import EXAMPLES
from dpscope_dashboard.pages.explore.tradeoff_figure import tradeoff_figure
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.scenario.scenario import Scenario

SPANS = {
    parameters.SAMPLING_RATE: (0.001, 0.1),
    parameters.NOISE_MULTIPLIER: (0.7, 5.0),
    parameters.EPOCHS: (1.0, 1000.0),
}


def chosen(parameter, opening):
    value = float(getattr(opening, parameter.name))
    if parameter in SPANS:
        value = st.slider(parameter.label, *SPANS[parameter], value, format="%g")
    else:
        value = st.number_input(parameter.label, value=value, format="%g")
    st.caption(parameter.help)
    return value


def card(column, statement):
    box = column.container(border=True)
    box.metric(statement.title, f"{statement.lead} {statement.figure} {statement.unit}")
    box.write(statement.sentence)
    box.caption(statement.assumptions)
    return box


st.set_page_config(layout="wide")
st.subheader("What does this training run protect?")
st.pills("Examples", [example.label for example in EXAMPLES.values()])
with st.sidebar:
    opening = Scenario()
    values = {each.name: chosen(each, opening) for each in (*SPANS, *PAGES["explore"].boxes)}
    del values["batch_size"]  # The sampling rate decides it.
    answers = Answers(opening.changed(**values))
    st.write(f"Steps: {answers.scenario.steps:,}")

meters = {
    statements.privacy: min(answers.epsilon / 100, 1),
    floor_statements.reconstruction: answers.floor.relative_error,
    statements.generalization: answers.record.risk,
}
for column, (wording, share) in zip(st.columns(3), meters.items(), strict=True):
    card(column, wording(answers)).progress(share)
charts = {
    statements.membership: tradeoff_figure(answers, log=False),
    divergence_statements.comparison: divergence_figure(answers),
}
for column, (wording, figure) in zip(st.columns(2), charts.items(), strict=True):
    card(column, wording(answers)).plotly_chart(figure, height=280)
with st.expander("The maths behind these answers"):
    st.markdown(PAGES["explore"].methods)
