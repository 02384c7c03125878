"""Turns away requests that another website could have made on the viewer's behalf."""

import ipaddress
import socket
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

WILDCARDS = ("0.0.0.0", "::")


class SameOriginOnly:
    """Admit only this server's own names as Host, and only that Host as Origin.

    It runs before Streamlit, which would answer a foreign Origin by asking an outside service
    for this machine's address. Starlette's own host check cannot admit every IP address, which
    a wildcard listener needs and which is safe: DNS rebinding takes a name.
    """

    def __init__(self, app: ASGIApp, host: str, names: Iterable[str] = ()) -> None:
        self.app = app
        self.names = {name.lower() for name in ("localhost", host, *names)}
        if host in WILDCARDS:
            machine = socket.gethostname().lower()
            self.names |= {machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._admits(Headers(scope=scope)):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            message = (
                "dpscope answers only at its own address, and only to its own pages. To serve it "
                "under another name, start it with --allow-host NAME."
            )
            await PlainTextResponse(message, status_code=403)(scope, receive, send)

    def _admits(self, headers: Headers) -> bool:
        host = headers.get("host", "")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return False
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name not in self.names:
                ipaddress.ip_address(name)
        except ValueError:
            return False
        return True
