"""What Streamlit runs for each viewer: the frame around the pages."""

import streamlit as st

from dpscope_assets import ASSETS
from dpscope_dashboard.pages import explore


def show() -> None:
    st.set_page_config(page_title="dpscope", page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(ASSETS / "logo.svg", size="large")
    st.navigation([st.Page(explore.show, title="Explore", default=True)], position="top").run()
