"""Starting the dashboard: Streamlit, the live routes, and settings that keep it private."""

import contextlib
import importlib
import signal
import threading
import webbrowser
from collections.abc import AsyncIterator, Sequence
from types import FrameType
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Receive, Scope, Send

from dpscope.core.threads import cores
from dpscope_assets import ASSETS
from dpscope_dashboard.app import show
from dpscope_dashboard.pages.registry import PAGES
from dpscope_dashboard.server.drawing import Drawing
from dpscope_dashboard.server.guard import WILDCARDS, SameOriginOnly
from dpscope_dashboard.server.routes import live_routes
from dpscope_dashboard.session.jobs import CLOSING
from dpscope_dashboard.session.priority import collect_seldom, favour_frames

LOOPBACK = ("127.0.0.1", "::1", "localhost")
MOST_WORKERS = 8
"""By default. Each takes up to 250 MB."""
CONFIG: dict[str, Any] = {
    "theme.base": str(ASSETS / "theme.toml"),
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    # The welcome message looks up this machine's public address.
    "logger.hideWelcomeMessage": True,
    # A full garbage collection after every rerun would stall the sliders for about 100 ms.
    "runner.postScriptGC": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
}


def _plain_on_loopback(app: ASGIApp) -> ASGIApp:
    """Within one machine, compressing a reply takes longer than sending it."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (scope["client"] or [""])[0] in LOOPBACK:
            others = [header for header in scope["headers"] if header[0] != b"accept-encoding"]
            scope = {**scope, "headers": others}
        await app(scope, receive, send)

    return handle


def _close_on_signals() -> None:
    """uvicorn waits for every request before it says that it stops, so hear its signals too."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if callable(theirs := signal.getsignal(number)):

            def both(number: int, frame: FrameType | None, theirs: Any = theirs) -> None:
                CLOSING.set()
                theirs(number, frame)

            signal.signal(number, both)


def serve(
    *,
    host: str,
    port: int | None,
    open_browser: bool,
    names: Sequence[str] = (),
    workers: int | None = None,
) -> None:
    """Run until interrupted. Viewers may also reach it under `names`."""
    is_shared = bool(names) or host not in LOOPBACK
    if workers is None:
        workers = min(cores(), MOST_WORKERS) if cores() > 1 else 0
    drawing = Drawing(PAGES, workers)

    @contextlib.asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        _close_on_signals()
        if is_shared:
            await drawing.workers.started()
        collect_seldom()
        name = "localhost" if host in WILDCARDS else f"[{host}]" if ":" in host else host
        url = f"http://{name}:{st.get_option('server.port')}"
        print(f"dpscope is at {url} (Ctrl+C stops it)", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield
        CLOSING.set()
        await drawing.workers.stop()

    favour_frames()
    if is_shared:
        # Loading torch takes seconds and cannot pause, so the first job would stall a whole class.
        importlib.import_module("torch")
    app = st.App(
        show,
        lifespan=announce,
        routes=live_routes(PAGES, drawing),
        middleware=[
            Middleware(SameOriginOnly, host=host, names=names),
            Middleware(_plain_on_loopback),
        ],
    )
    config = CONFIG | {"server.address": host, "server.enableWebsocketCompression": is_shared}
    with contextlib.suppress(KeyboardInterrupt):
        app.run(config=config | ({"server.port": port} if port else {}))
