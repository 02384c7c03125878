"""What Streamlit runs for each viewer: the frame around the pages."""

import streamlit as st

from dpscope_assets import ASSETS
from dpscope_dashboard.pages import (
    brief,
    compare,
    design,
    explore,
    generalization,
    learn,
    privacy,
    reconstruction,
)


def show() -> None:
    st.set_page_config(page_title="dpscope", page_icon=ASSETS / "icon.svg", layout="wide")
    st.logo(ASSETS / "logo.svg", size="large")
    pages = [
        st.Page(explore.show, title="Explore", default=True),
        st.Page(privacy.show, title="Privacy", url_path="privacy"),
        st.Page(reconstruction.show, title="Reconstruction", url_path="reconstruction"),
        st.Page(generalization.show, title="Generalization", url_path="generalization"),
        st.Page(compare.show, title="Compare", url_path="compare"),
        st.Page(brief.show, title="Brief", url_path="brief"),
        st.Page(learn.show, title="Learn", url_path="learn"),
        st.Page(design.show, title="Mechanism design", url_path="design"),
    ]
    st.navigation(pages, position="top").run()
