"""Explore with Streamlit's own sliders and charts, for `benchmarks.latency` to compare with."""

import streamlit as st

from dpscope_dashboard import floor_statements, statements
from dpscope_dashboard.answers import answer
from dpscope_dashboard.figures.divergence import divergence_figure
from dpscope_dashboard.figures.tradeoff import tradeoff_figure
from dpscope_dashboard.scenario import Scenario


def show(column, statement):
    column.metric(statement.title, f"{statement.lead} {statement.figure} {statement.unit}")
    column.write(statement.sentence)
    column.caption(statement.assumptions)


st.set_page_config(layout="wide")
scenario = Scenario(
    sampling_rate=st.sidebar.slider("Sampling rate", 0.001, 0.1, Scenario.sampling_rate, 0.001),
    noise_multiplier=st.sidebar.slider("Noise multiplier", 0.7, 5.0, Scenario.noise_multiplier),
    epochs=st.sidebar.slider("Epochs", 1, 1000, 60),
)
answers = answer(scenario)
wordings = statements.privacy, floor_statements.reconstruction, statements.generalization
for column, wording in zip(st.columns(3), wordings, strict=True):
    show(column, wording(answers))
charts = (statements.membership, tradeoff_figure), (statements.comparison, divergence_figure)
for column, (wording, figure) in zip(st.columns(2), charts, strict=True):
    show(column, wording(answers))
    column.plotly_chart(figure(answers), height=280)
