"""The Streamlit side of the live component."""

import streamlit as st

from dpscope_dashboard.live.routes import STATIC

LINK = "link"
"""The session's scenario, as a link. It carries the scenario from page to page, and a page
that sets it moves the sliders."""

_STYLES = (
    *("page", "cards", "tabs", "editor", "pictures", "controls", "data", "brief"),
    "generalization",
    "learn",
    "design",
    "narrow",
)
_CSS = "".join((STATIC / "styles" / f"{name}.css").read_text(encoding="utf-8") for name in _STYLES)
_LOADER = (STATIC / "loader.js").read_text(encoding="utf-8")


def live_view(name: str) -> None:
    """Show the view that is registered as `name`, beside the shared controls.

    While a slider moves, the browser fetches frames from a route and Streamlit does not rerun.
    On release the browser writes the link into the address bar and commits it to the session.
    It also reads the address bar itself, because `st.query_params` does not see those writes.
    """
    key = f"live-{name}"

    def commit() -> None:
        if key in st.session_state:  # It is gone if a move to another page shares this rerun.
            st.session_state[LINK] = st.session_state[key]["commit"]

    # Plotly's styles do not reach into a shadow root, so ours are prefixed instead.
    mount = st.components.v2.component("dpscope_live", css=_CSS, js=_LOADER, isolate_styles=False)
    mount(
        key=key,
        data={"view": name, "link": st.session_state.get(LINK, "")},
        on_commit_change=commit,
    )
