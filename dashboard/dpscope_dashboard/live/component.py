"""The Streamlit side of the live component."""

from urllib.parse import urlencode

import streamlit as st

from dpscope_dashboard.link import MAX_LENGTH
from dpscope_dashboard.live.routes import STATIC

LINK = "link"
"""The session's scenario, as a link. It carries the scenario from page to page."""

_CSS = (STATIC / "live.css").read_text(encoding="utf-8")
_LOADER = (STATIC / "loader.js").read_text(encoding="utf-8")


def live_view(name: str) -> None:
    """Show the view that is registered as `name`, beside the shared controls.

    While a slider moves, the browser fetches frames from a route and Streamlit does not rerun.
    On release the browser writes the link into the address bar and commits it to the session.
    """
    if LINK not in st.session_state:
        pairs = [(key, value) for key in st.query_params for value in st.query_params.get_all(key)]
        st.session_state[LINK] = urlencode(pairs)[: MAX_LENGTH + 1]
    key = f"live-{name}"

    def commit() -> None:
        st.session_state[LINK] = st.session_state[key]["commit"]

    # Plotly's styles do not reach into a shadow root, so ours are prefixed instead.
    mount = st.components.v2.component("dpscope_live", css=_CSS, js=_LOADER, isolate_styles=False)
    mount(key=key, data={"view": name, "link": st.session_state[LINK]}, on_commit_change=commit)
