"""The dashboard with a second page, added as docs/architecture.md describes."""

import itertools

import streamlit as st

from dpscope_dashboard import cli
from dpscope_dashboard.live.component import LINK, live_view
from dpscope_dashboard.live.nodes import chart, element
from dpscope_dashboard.live.view import View
from dpscope_dashboard.pages import explore
from dpscope_dashboard.serving import server
from dpscope_dashboard.views import VIEWS

FRAMES = itertools.count()


def body(scenario):
    point = {"x": [0], "y": [0], "customdata": [{"epochs": 2, "delta": 1e-7}]}
    working = next(FRAMES) < 3
    return element(
        "section.card",
        element("p", f"The noise is {scenario.noise_multiplier}"),
        element("p", "Working" if working else "Finished", aria_busy=working),
        chart({"data": [point], "layout": {}}, label="One point"),
    )


def second():
    live_view("second")


def show():
    pages = [st.Page(explore.show, title="Explore"), st.Page(second, title="Second")]
    st.navigation(pages, position="top").run()
    st.button("Start again", on_click=lambda: st.session_state.update({LINK: "epochs=60"}))


if __name__ == "__main__":
    VIEWS["second"] = View(
        header=lambda _: element("h1.header", "Second page"),
        body=body,
    )
    server.show = show
    cli.main()
