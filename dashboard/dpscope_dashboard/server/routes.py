"""The live component's private routes."""

import asyncio
import contextlib
import re
from collections.abc import Awaitable, Callable
from importlib.resources import files
from importlib.util import find_spec

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import Scope
from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from dpscope_assets import ASSETS
from dpscope_dashboard.server.bodies import (
    MAX_REQUEST_BYTES,
    RefusedError,
    Unpacker,
    chunks,
    declared_size,
    link_and_change,
)
from dpscope_dashboard.server.drags import Drag
from dpscope_dashboard.server.drawing import AbandonedError, Drawing, Order
from dpscope_dashboard.session.session import Session
from dpscope_dashboard.session.sessions import Sessions
from dpscope_dashboard.ui import uploads
from dpscope_dashboard.ui.nodes import STATIC
from dpscope_dashboard.ui.page import Pages, Receiver

TOKEN_HEADER = "X-Dpscope-Viewer"
KEPT_HEADER = "X-Dpscope-Kept"
"""The keys of the work of which the browser has a copy."""
BASE_HEADER = "X-Dpscope-Base"
"""Asks for the difference from the frame that it names."""
LARGE_UPLOAD = 2**24
"""Larger ones are decoded one at a time, and smaller ones two at a time beside them."""
RECORDS = "records"
"""The purpose of an upload that names none."""
_FLUSH = {} if find_spec("uvloop") else {"Connection": "close"}
"""On Streamlit's socket asyncio leaves Nagle's algorithm on, which holds each reply back by 40 ms.
uvloop turns it off. Where there is none, as on Windows, closing the connection sends the reply."""

Handler = Callable[[Request], Awaitable[Response]]


class _Revalidated(StaticFiles):
    """Files that a browser checks before each use, so that an upgrade never mixes versions."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def live_routes(pages: Pages, drawing: Drawing) -> list[BaseRoute]:
    sessions = Sessions()
    receivers = {RECORDS: uploads.data_receiver(pages, sessions.room)}
    receivers |= uploads.copy_receivers(pages)
    for page in pages.values():
        receivers |= page.receivers
    small_lane, large_lane = asyncio.Semaphore(2), asyncio.Semaphore(1)

    async def order_in(request: Request) -> tuple[Order, Session]:
        if (name := request.path_params["page"]) not in pages:
            raise RefusedError(404, "There is no such page.")
        session = sessions.get(_token(request)) if TOKEN_HEADER in request.headers else Session()
        body = b"".join([chunk async for chunk in chunks(request, MAX_REQUEST_BYTES)])
        return Order(name, *link_and_change(body), request.is_disconnected), session

    async def frame(request: Request) -> Response:
        order, session = await order_in(request)
        if set(request.headers.get(KEPT_HEADER, "").split()) - {work.key for work in session.kept}:
            raise RefusedError(409, "Send the copies of this tab’s work first.")
        asked, content = order.change, await drawing.frame(order, session)
        headers = _FLUSH | (
            {"X-Dpscope-Drawn": order.change.value}
            if order.change and order.change != asked
            else {}
        )
        if (base := request.headers.get(BASE_HEADER)) is None:
            return Response(content, media_type="application/json", headers=headers)
        difference = drawing.tab_of(session).sent.difference(content, base)
        return Response(difference, media_type="text/plain", headers=headers)

    async def newer(request: Request) -> Response:
        order, session = await order_in(request)
        if order.change and re.fullmatch(r"[0-9]{1,9}", order.change.value):
            drawing.tab_of(session).supersede(order.page, order.change)
        return Response(status_code=204, headers=_FLUSH)

    async def drag(socket: WebSocket) -> None:
        """Any fault closes the socket. The browser then asks the frame route, which names it."""
        if (name := socket.path_params["page"]) not in pages:
            await socket.close()
            return
        await socket.accept()
        with contextlib.suppress(WebSocketDisconnect):
            with contextlib.suppress(ValueError, KeyError, AbandonedError):
                session = sessions.get(_checked(await socket.receive_text()))
                await Drag(socket, name, drawing, session).follow()
            if socket.client_state is WebSocketState.CONNECTED:
                await socket.close()

    async def upload(request: Request) -> Response:
        """The frame that follows, with the same ticket, tells the viewer how it went."""
        session, ticket = sessions.get(_token(request)), request.query_params.get("ticket", "")
        if (receiver := receivers.get(request.query_params.get("purpose", RECORDS))) is None:
            raise ValueError(f"The purpose of an upload must be {' or '.join(receivers)}.")
        session.arrivals.pop(ticket, None)
        try:
            problem = await receive(request, receiver, session, ticket)
        except RefusedError as refusal:
            if refusal.status == 413:
                uploads.leave(uploads.refused(receiver.too_large), session, ticket)
            raise
        except ValueError as error:
            uploads.leave(uploads.refused(problem := str(error)), session, ticket)
        return JSONResponse({"error": problem}, status_code=400 if problem else 200)

    async def receive(
        request: Request, receiver: Receiver, session: Session, ticket: str
    ) -> str | None:
        size, unpacker = declared_size(request, receiver.most_bytes), Unpacker()
        with sessions.reserving(session, size):
            async for chunk in chunks(request, size):
                unpacker.add(chunk)
            async with large_lane if size > LARGE_UPLOAD else small_lane:
                if await request.is_disconnected():
                    raise AbandonedError
                given = receiver, unpacker.files(), session, ticket
                return await run_in_threadpool(uploads.receive, *given)

    return [
        Route("/dpscope/frame/{page}", _refusing(frame), methods=["POST"]),
        Route("/dpscope/newer/{page}", _refusing(newer), methods=["POST"]),
        WebSocketRoute("/dpscope/drag/{page}", drag),
        Route("/dpscope/upload", _refusing(upload), methods=["POST"]),
        Mount("/dpscope/static", _Revalidated(directory=STATIC)),
        Mount("/dpscope/assets", _Revalidated(directory=ASSETS)),
        Mount("/dpscope/plotly", _Revalidated(directory=str(files("plotly") / "package_data"))),
    ]


def _refusing(handler: Handler) -> Handler:
    async def handle(request: Request) -> Response:
        try:
            return await handler(request)
        except RefusedError as refusal:
            return _refuse(refusal.status, refusal.message)
        except ValueError as error:
            return _refuse(400, str(error))
        except AbandonedError:
            return _refuse(503, "dpscope is stopping.")

    return handle


def _token(request: Request) -> str:
    return _checked(request.headers.get(TOKEN_HEADER, ""))


def _checked(token: str) -> str:
    if not re.fullmatch("[0-9a-f]{32}", token):
        raise ValueError(f"The header {TOKEN_HEADER} must be 32 hexadecimal digits.")
    return token


def _refuse(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status_code=status)
