"""The Streamlit side of the live component."""

import streamlit as st

from dpscope_dashboard.ui.nodes import STATIC
from dpscope_dashboard.ui.page import Pages

_BEFORE_PAGES, _AFTER_PAGES = (
    "".join((STATIC / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in names)
    for names in (
        ("page", "cards", "tabs", "pictures", "controls", "data"),
        ("narrow", "handout"),
    )
)
_LOADER = (STATIC / "loader.js").read_text(encoding="utf-8")


def show_page(pages: Pages, name: str) -> None:
    """Mount the component for one page.

    From then on the browser fetches frames from a route, and Streamlit does not rerun. The
    settings stay in the browser's tab, so Streamlit's session holds nothing that could be lost.
    """
    styles = _BEFORE_PAGES + "".join(page.styles for page in pages.values()) + _AFTER_PAGES
    # Plotly's styles do not reach into a shadow root, so ours are prefixed instead.
    mount = st.components.v2.component("dpscope_live", css=styles, js=_LOADER, isolate_styles=False)
    mount(key=f"live-{name}", data={"page": name})
    if methods := pages[name].methods:
        _show_methods(methods)


@st.fragment
def _show_methods(methods: str) -> None:
    """Only once they are unfolded: typesetting them would hold up the page's first answer."""
    fold = st.expander("The maths behind these answers", on_change="rerun")
    if fold.open:
        fold.markdown(methods)
