"""The live component's private routes."""

import json
import re
from collections.abc import Awaitable, Callable
from importlib.resources import files
from importlib.util import find_spec

import orjson
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from dpscope_assets import ASSETS
from dpscope_dashboard.server.frame_queue import FrameQueue
from dpscope_dashboard.session.sessions import Sessions
from dpscope_dashboard.ui import uploads
from dpscope_dashboard.ui.changes import Change
from dpscope_dashboard.ui.frame import draw
from dpscope_dashboard.ui.nodes import STATIC
from dpscope_dashboard.ui.page import Pages

MAX_REQUEST_BYTES = 32_768
"""Room for a link, and for another in a change."""
TOKEN_HEADER = "X-Dpscope-Viewer"
KEPT_HEADER = "X-Dpscope-Kept"
"""The keys of the work of which the browser has a copy."""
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


class _RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def live_routes(pages: Pages) -> list[BaseRoute]:
    sessions, queue = Sessions(), FrameQueue()
    receivers = {RECORDS: uploads.data_receiver(pages, sessions.room)}
    receivers |= uploads.copy_receivers(pages)
    for page in pages.values():
        receivers |= page.receivers

    async def frame(request: Request) -> Response:
        if (name := request.path_params["page"]) not in pages:
            raise _RefusedError(404, "There is no such page.")
        session = sessions.get(_token(request)) if TOKEN_HEADER in request.headers else None
        link, change = _parse(await _body(request, MAX_REQUEST_BYTES))
        kept = set(request.headers.get(KEPT_HEADER, "").split())
        if session and kept - {work.key for work in session.all_work}:
            raise _RefusedError(409, "Send the copies of this tab’s work first.")
        drawn = await queue.run(lambda: draw(pages, name, link, change, session))
        # The standard library would take a tenth of the frame's time to write its numbers.
        content = orjson.dumps(drawn, option=orjson.OPT_SERIALIZE_NUMPY)
        return Response(content, media_type="application/json", headers=_FLUSH)

    async def upload(request: Request) -> Response:
        """The frame that follows, with the same ticket, tells the viewer how it went."""
        session, ticket = sessions.get(_token(request)), request.query_params.get("ticket", "")
        if (receiver := receivers.get(request.query_params.get("purpose", RECORDS))) is None:
            raise ValueError(f"The purpose of an upload must be {' or '.join(receivers)}.")
        session.arrivals.pop(ticket, None)
        try:
            files = _files(await _body(request, receiver.most_bytes))
        except _RefusedError:
            uploads.leave(uploads.refused(receiver.too_large), session, ticket)
            raise
        problem = await run_in_threadpool(uploads.receive, receiver, files, session, ticket)
        return JSONResponse({"error": problem}, status_code=400 if problem else 200)

    return [
        Route("/dpscope/frame/{page}", _refusing(frame), methods=["POST"]),
        Route("/dpscope/upload", _refusing(upload), methods=["POST"]),
        Mount("/dpscope/static", _Revalidated(directory=STATIC)),
        Mount("/dpscope/assets", _Revalidated(directory=ASSETS)),
        Mount("/dpscope/plotly", _Revalidated(directory=str(files("plotly") / "package_data"))),
    ]


def _refusing(handler: Handler) -> Handler:
    async def handle(request: Request) -> Response:
        try:
            return await handler(request)
        except _RefusedError as refusal:
            return _refuse(refusal.status, refusal.message)
        except ValueError as error:
            return _refuse(400, str(error))
        except ClientDisconnect:
            return _refuse(400, "The request was cut short.")

    return handle


def _token(request: Request) -> str:
    if not re.fullmatch("[0-9a-f]{32}", token := request.headers.get(TOKEN_HEADER, "")):
        raise ValueError(f"The header {TOKEN_HEADER} must be 32 hexadecimal digits.")
    return token


async def _body(request: Request, limit: int) -> bytearray:
    """In memory. Starlette's own forms would spool a large upload to disk."""
    refusal = _RefusedError(413, f"The request is over {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise refusal
    return body


def _files(body: bytearray) -> list[tuple[str, bytes]]:
    """One line of JSON with each file's name and size, and then their contents."""
    start = body.find(b"\n") + 1
    manifest, files = _json(body[:start]), []
    for entry in manifest if isinstance(manifest, list) else [None]:
        match entry:
            case [str(name), int(size)] if size >= 0:
                files.append((name, bytes(memoryview(body)[start : start + size])))
                start += size
            case _:
                raise ValueError("The upload must list each file's name and size.")
    if start != len(body) or not files:
        raise ValueError("The upload does not match its list of files.")
    return files


def _json(text: bytearray) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("The request is not valid JSON.") from None


def _parse(body: bytearray) -> tuple[str, Change | None]:
    match _json(body):
        case {"link": str(link), "change": None}:
            return link, None
        case {
            "link": str(link),
            "change": {"kind": str(kind), "name": str(name), "value": str(value)},
        }:
            return link, Change(kind, name, value)
    raise ValueError("The request needs a link, and a change with a kind, a name and a value.")


def _refuse(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status_code=status)
